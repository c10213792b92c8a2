// Roots of unity, and products with them. They are computed where they are needed, so there is no
// table to upload or to keep.

#if IS_DOUBLE
#define LITERAL(x) x
#define make_complex ga_make_c128
#else
#define LITERAL(x) x##f
#define make_complex ga_make_c64
#endif

#if GA_INDEX_BITS == 64
typedef ga_ulong wrapping;
#else
typedef ga_uint wrapping;
#endif

#define LARGEST_RADIX 16

WITHIN_KERNEL ga_complex times(ga_complex a, ga_complex b) {
  return make_complex(fma(a.x, b.x, -(a.y * b.y)), fma(a.x, b.y, a.y * b.x));
}

// exp(-2 pi i n / d), for n up to a few times d. Whole quarter turns come off in integers, so the
// error is about one rounding however large d is.
WITHIN_KERNEL ga_complex root(wrapping n, wrapping d) {
  ga_uint quarters = (ga_uint)fma((ga_real)n, 4 / (ga_real)d, LITERAL(0.5));
  ga_index rest = (ga_index)(4 * n - quarters * d);
  ga_real x = (ga_real)rest * (LITERAL(1.5707963267948966) / (ga_real)d), square = x * x;

  // Taylor's series, which need few terms within an eighth of a turn.
#define TERM(sum, factorial) sum = fma(sum, square, 1 / LITERAL(factorial))
#if IS_DOUBLE
  ga_real s = 1 / 355687428096000.0, c = 1 / 20922789888000.0;
  TERM(s, -1307674368000.0), TERM(c, -87178291200.0);
  TERM(s, 6227020800.0), TERM(c, 479001600.0);
  TERM(s, -39916800.0), TERM(c, -3628800.0);
  TERM(s, 362880.0);
#else
  ga_real s = 1 / 362880.0f, c = 1 / -3628800.0f;
#endif
  TERM(s, -5040.0), TERM(c, 40320.0);
  TERM(s, 120.0), TERM(c, -720.0);
  TERM(s, -6.0), TERM(c, 24.0);
  TERM(c, -2.0), TERM(c, 1.0);
  s = fma(s * square, x, x);

  ga_real re = quarters & 1 ? -s : c, im = quarters & 1 ? -c : -s;
  return make_complex(quarters & 2 ? -re : re, quarters & 2 ? -im : im);
}

// The same, correctly rounded, for the constants that the butterflies use.
WITHIN_KERNEL ga_complex constant_root(int n, int d) {
#define ROOT(n, d, cosine, sine) \
  case d * LARGEST_RADIX + n: c = LITERAL(cosine), s = LITERAL(sine); break
  ga_real c = 1, s = 0;
  switch (d * LARGEST_RADIX + (2 * n > d ? d - n : n)) {
    ROOT(1, 3, -0.5, 0.8660254037844386);
    ROOT(1, 5, 0.30901699437494745, 0.9510565162951535);
    ROOT(2, 5, -0.8090169943749475, 0.5877852522924731);
    ROOT(1, 7, 0.6234898018587335, 0.7818314824680298);
    ROOT(2, 7, -0.2225209339563144, 0.9749279121818236);
    ROOT(3, 7, -0.9009688679024191, 0.4338837391175581);
    ROOT(1, 8, 0.7071067811865476, 0.7071067811865476);
    ROOT(3, 8, -0.7071067811865476, 0.7071067811865476);
    ROOT(1, 9, 0.766044443118978, 0.6427876096865394);
    ROOT(2, 9, 0.17364817766693036, 0.984807753012208);
    ROOT(4, 9, -0.9396926207859084, 0.3420201433256687);
    ROOT(1, 11, 0.8412535328311812, 0.5406408174555976);
    ROOT(2, 11, 0.41541501300188644, 0.9096319953545183);
    ROOT(3, 11, -0.14231483827328514, 0.9898214418809327);
    ROOT(4, 11, -0.6548607339452851, 0.7557495743542583);
    ROOT(5, 11, -0.9594929736144974, 0.28173255684142967);
    ROOT(1, 13, 0.8854560256532099, 0.46472317204376856);
    ROOT(2, 13, 0.5680647467311558, 0.8229838658936564);
    ROOT(3, 13, 0.12053668025532305, 0.992708874098054);
    ROOT(4, 13, -0.3546048870425356, 0.9350162426854148);
    ROOT(5, 13, -0.7485107481711011, 0.6631226582407952);
    ROOT(6, 13, -0.970941817426052, 0.23931566428755777);
    ROOT(1, 16, 0.9238795325112867, 0.3826834323650898);
    ROOT(2, 16, 0.7071067811865476, 0.7071067811865476);
    ROOT(3, 16, 0.3826834323650898, 0.9238795325112867);
    ROOT(6, 16, -0.7071067811865476, 0.7071067811865476);
    ROOT(7, 16, -0.9238795325112867, 0.3826834323650898);
  }
  return make_complex(c, 2 * n > d ? s : -s);
}

// Multiplies each v[q] by root(first + q * n, d), where `first` counts only if `is_offset`. Just
// the powers of two are computed afresh, so no factor is a product of more than five roots.
WITHIN_KERNEL void twiddle(
    ga_complex* v, int radix, bool is_offset, wrapping first, wrapping n, wrapping d) {
  ga_complex w[LARGEST_RADIX], power;
  if (is_offset) {
    w[0] = root(first, d);
    v[0] = times(v[0], w[0]);
  }
  UNROLLED for (int q = 1; q < radix; q++) {
    int top_bit = q >= 8 ? 8 : q >= 4 ? 4 : q >= 2 ? 2 : 1;
    if (q == top_bit) power = root(q * n, d);
    if (q == top_bit && !is_offset) w[q] = power;
    else w[q] = times(w[q - top_bit], power);
    v[q] = times(v[q], w[q]);
  }
}

