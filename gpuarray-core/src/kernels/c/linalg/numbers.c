// Arithmetic on ga_number, which is real or complex, and whose parts are ga_real.

#if REAL_BYTES == 8
#define EPSILON 2.220446049250313e-16
#define LEAST_NORMAL 2.2250738585072014e-308
// A sum of squares below this has lost digits. Callers scale their matrices so that it is noise.
#define NEGLIGIBLE 1e-280
#else
#define EPSILON 1.1920929e-7f
#define LEAST_NORMAL 1.17549435e-38f
#define NEGLIGIBLE 1e-28f
#endif

#if IS_COMPLEX
WITHIN_KERNEL ga_number number(ga_real re, ga_real im) {
  ga_number z;
  z.x = re;
  z.y = im;
  return z;
}
#define RE(z) ((z).x)
#define IM(z) ((z).y)
#else
#define number(re, im) ((ga_real)(re))
#define RE(z) (z)
#define IM(z) ((ga_real)0)
#endif

#define ZERO number(0, 0)
#define ONE number(1, 0)

WITHIN_KERNEL ga_number conjugate(ga_number z) {
  return number(RE(z), -IM(z));
}

WITHIN_KERNEL ga_number scaled(ga_number z, ga_real factor) {
  return number(RE(z) * factor, IM(z) * factor);
}

WITHIN_KERNEL ga_number plus(ga_number a, ga_number b) {
  return number(RE(a) + RE(b), IM(a) + IM(b));
}

// sum + a b
WITHIN_KERNEL ga_number plus_product(ga_number sum, ga_number a, ga_number b) {
#if IS_COMPLEX
  return number(fma(-a.y, b.y, fma(a.x, b.x, sum.x)), fma(a.y, b.x, fma(a.x, b.y, sum.y)));
#else
  return fma(a, b, sum);
#endif
}

WITHIN_KERNEL ga_number less_product(ga_number sum, ga_number a, ga_number b) {
  return plus_product(sum, number(-RE(a), -IM(a)), b);
}

WITHIN_KERNEL ga_number times(ga_number a, ga_number b) {
  return plus_product(ZERO, a, b);
}

// Smith's method, with no reciprocal that could overflow.
WITHIN_KERNEL ga_number over(ga_number a, ga_number b) {
#if IS_COMPLEX
  bool is_wide = fabs(b.x) >= fabs(b.y);
  ga_real larger = is_wide ? b.x : b.y, smaller = is_wide ? b.y : b.x;
  ga_real ratio = smaller / larger, divisor = fma(smaller, ratio, larger);
  return number((is_wide ? fma(a.y, ratio, a.x) : fma(a.x, ratio, a.y)) / divisor,
                (is_wide ? fma(-a.x, ratio, a.y) : fma(a.y, ratio, -a.x)) / divisor);
#else
  return a / b;
#endif
}

WITHIN_KERNEL ga_real squared(ga_number z) {
  return IS_COMPLEX ? fma(RE(z), RE(z), IM(z) * IM(z)) : RE(z) * RE(z);
}

// The magnitude by which LAPACK pivots.
WITHIN_KERNEL ga_real size_of(ga_number z) {
  return IS_COMPLEX ? fabs(RE(z)) + fabs(IM(z)) : fabs(RE(z));
}

