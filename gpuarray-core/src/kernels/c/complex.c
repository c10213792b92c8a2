// NumPy's complex functions, with C99's branch cuts and special values. `library.rs` explains
// the format.

//: multiply
WITHIN_KERNEL $T ga_multiply_$t($T a, $T b) {
  return ga_make_$t(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

//: divide
// Smith's method, rounded at the same steps as NumPy's.
WITHIN_KERNEL $T ga_divide_$t($T a, $T b) {
  if (b.x == 0 && b.y == 0) return ga_make_$t(a.x * INFINITY, a.y * INFINITY);
  bool is_wide = fabs(b.x) >= fabs(b.y);
  $R larger = is_wide ? b.x : b.y, smaller = is_wide ? b.y : b.x;
  $R ratio = smaller / larger, scale = 1 / (larger + smaller * ratio);
  return ga_make_$t((is_wide ? a.x + a.y * ratio : a.x * ratio + a.y) * scale,
                    (is_wide ? a.y - a.x * ratio : a.y * ratio - a.x) * scale);
}

//: reciprocal
WITHIN_KERNEL $T ga_reciprocal_$t($T a) {
  bool is_wide = fabs(a.x) >= fabs(a.y);
  $R larger = is_wide ? a.x : a.y, smaller = is_wide ? a.y : a.x;
  $R ratio = smaller / larger, denominator = larger + smaller * ratio;
  return ga_make_$t((is_wide ? 1 : ratio) / denominator, -(is_wide ? ratio : 1) / denominator);
}

//: less
// By real part, then by imaginary part. False if any part is NaN.
WITHIN_KERNEL bool ga_less_$t($T a, $T b) {
  return a.x == b.x ? a.y < b.y : a.x < b.x && a.y == a.y && b.y == b.y;
}

//: less_equal
WITHIN_KERNEL bool ga_less_equal_$t($T a, $T b) {
  return a.x == b.x ? a.y <= b.y : a.x < b.x && a.y == a.y && b.y == b.y;
}

//: maximum
WITHIN_KERNEL $T ga_maximum_$t($T a, $T b) {
  if (a.x != a.x || a.y != a.y || ga_less_equal_$t(b, a)) return a;
  return b;
}

//: minimum
WITHIN_KERNEL $T ga_minimum_$t($T a, $T b) {
  if (a.x != a.x || a.y != a.y || ga_less_equal_$t(a, b)) return a;
  return b;
}

//: pow
WITHIN_KERNEL $T ga_pow_$t($T a, $T b) {
  $T one = ga_make_$t(1, 0);
  if (b.x == 0 && b.y == 0) return one;
  if (a.x == 0 && a.y == 0) return ga_make_$t(b.x > 0 ? 0 : NAN, b.x > 0 ? 0 : NAN);
  if (b.y != 0 || b.x != rint(b.x) || fabs(b.x) >= 100) {
    return ga_exp_$t(ga_multiply_$t(b, ga_log_$t(a)));
  }
  // Multiplying by 1 first would turn an infinite part into NaN.
  if (b.x == 1) return a;
  if (b.x == 2) return ga_multiply_$t(a, a);
  if (b.x == 3) return ga_multiply_$t(a, ga_multiply_$t(a, a));
  $T power = one;
  for (int exponent = (int)fabs(b.x); exponent != 0; exponent >>= 1) {
    if (exponent & 1) power = ga_multiply_$t(power, a);
    a = ga_multiply_$t(a, a);
  }
  if (b.x < 0) return ga_divide_$t(one, power);
  return power;
}

//: safe_scale
// 2^-64, 1 or 2^64: brings a to where its modulus neither overflows nor is subnormal.
WITHIN_KERNEL $R ga_safe_scale_$t($T a) {
  $R larger = fmax(fabs(a.x), fabs(a.y)), up = 18446744073709551616.0$f;
  return larger > $MAX / 4 ? 1 / up : larger < $MIN * 4 ? up : 1;
}

//: is_large
// Whether 1 is lost beside a.
WITHIN_KERNEL bool ga_is_large_$t($T a) {
  return fabs(a.x) > 1 / $EPS || fabs(a.y) > 1 / $EPS;
}

//: sign
WITHIN_KERNEL $T ga_sign_$t($T a) {
  if (isinf(a.x) && isinf(a.y)) return ga_make_$t(NAN, NAN);
  if (isinf(a.x)) return ga_make_$t(copysign(1.0$f, a.x), 0);
  if (isinf(a.y)) return ga_make_$t(0, copysign(1.0$f, a.y));
  if (a.x == 0 && a.y == 0) return ga_make_$t(0, 0);
  $R scale = ga_safe_scale_$t(a), x = a.x * scale, y = a.y * scale, modulus = hypot(x, y);
  return ga_make_$t(x / modulus, y / modulus);
}

//: sqrt
WITHIN_KERNEL $T ga_sqrt_$t($T a) {
  if (isinf(a.y) || (a.x == 0 && a.y == 0)) return ga_make_$t(fabs(a.y), a.y);
  $R scale = ga_safe_scale_$t(a), x = fabs(a.x) * scale;
  $R unscale = scale == 1 ? 1 : scale < 1 ? 4294967296.0$f : 1 / 4294967296.0$f;
  $R larger = sqrt((x + hypot(x, a.y * scale)) / 2) * unscale, smaller = fabs(a.y) / (2 * larger);
  return ga_make_$t(a.x >= 0 ? larger : smaller, copysign(a.x >= 0 ? smaller : larger, a.y));
}

//: exp
WITHIN_KERNEL $T ga_exp_$t($T a) {
  $R modulus = exp(a.x);
  if (a.y == 0) return ga_make_$t(modulus, a.y);
  if (isinf(a.x) && !isfinite(a.y)) {
    return ga_make_$t(modulus, a.x < 0 ? copysign(0.0$f, a.y) : NAN);
  }
  $R x = cos(a.y), y = sin(a.y);
  if (!isinf(modulus)) return ga_make_$t(modulus * x, modulus * y);
  // A part may be finite though the modulus is not.
  $R root = exp(a.x / 4);
  return ga_make_$t(x * root * root * root * root, y * root * root * root * root);
}

//: exp2
WITHIN_KERNEL $T ga_exp2_$t($T a) {
  // Scaling by the whole part is exact; multiplying it by ln 2 would not be.
  int whole = (int)fmin(fmax(a.x, -2200.0$f), 2200.0$f);
  $R ln2 = 0.69314718055994530942$f;
  $T w = ga_exp_$t(ga_make_$t((a.x - whole) * ln2, a.y * ln2));
  return ga_make_$t(ldexp(w.x, whole), ldexp(w.y, whole));
}

//: expm1
WITHIN_KERNEL $T ga_expm1_$t($T a) {
  $T w = ga_exp_$t(a);
  if (!(fabs(a.x) < 1)) return ga_make_$t(w.x - 1, w.y);
  $R sine = sin(a.y / 2), versine = 2 * sine * sine;
  return ga_make_$t(expm1(a.x) * (1 - versine) - versine, w.y);
}

//: log1p_modulus
// ln |1 + x + iy| for |x| <= 2. The squares' rounding errors are added back, since
// 2x + x^2 + y^2 cancels near the unit circle.
WITHIN_KERNEL $R ga_log1p_modulus_$t($R x, $R y) {
  $R xx = x * x, yy = y * y, partial = 2 * x + xx;
  $R lost = (2 * x - partial + xx) + fma(x, x, -xx) + fma(y, y, -yy);
  return log1p(partial + yy + lost) / 2;
}

//: log_far
// ln |a|, accurate away from the unit circle.
WITHIN_KERNEL $R ga_log_far_$t($T a) {
  $R scale = ga_safe_scale_$t(a);
  $R shift = ((scale < 1) - (scale > 1)) * (64 * 0.69314718055994530942$f);
  return log(hypot(a.x * scale, a.y * scale)) + shift;
}

//: log
WITHIN_KERNEL $T ga_log_$t($T a) {
  $R x = fabs(a.x), y = fabs(a.y), larger = x < y ? y : x, smaller = x < y ? x : y;
  bool is_near = larger >= 0.5$f && larger < 2;
  $R re = is_near ? ga_log1p_modulus_$t(larger - 1, smaller) : ga_log_far_$t(a);
  return ga_make_$t(re, atan2(a.y, a.x));
}

//: log2
WITHIN_KERNEL $T ga_log2_$t($T a) {
  $T w = ga_log_$t(a);
  return ga_make_$t(w.x * 1.44269504088896340736$f, w.y * 1.44269504088896340736$f);
}

//: log10
WITHIN_KERNEL $T ga_log10_$t($T a) {
  $T w = ga_log_$t(a);
  return ga_make_$t(w.x * 0.43429448190325182765$f, w.y * 0.43429448190325182765$f);
}

//: log1p
WITHIN_KERNEL $T ga_log1p_$t($T a) {
  $T w = ga_log_$t(ga_make_$t(1 + a.x, a.y));
  bool is_near = a.x >= -0.5$f && a.x < 1 && fabs(a.y) < 2;
  return ga_make_$t(is_near ? ga_log1p_modulus_$t(a.x, a.y) : w.x, w.y);
}

//: times_cosh_sinh
// (p cosh x, q sinh x), which may be finite though cosh x is not.
WITHIN_KERNEL $T ga_times_cosh_sinh_$t($R x, $R p, $R q) {
  $R even = cosh(x);
  if (!isinf(even)) return ga_make_$t(p * even, q * sinh(x));
  $R root = exp(fabs(x) / 4);
  return ga_make_$t(p * root * (root / 2) * root * root,
                    q * copysign(root, x) * (root / 2) * root * root);
}

//: sinh
WITHIN_KERNEL $T ga_sinh_$t($T a) {
  if (!isfinite(a.y)) return ga_make_$t(a.x == 0 || isinf(a.x) ? a.x : NAN, NAN);
  $T w = ga_times_cosh_sinh_$t(a.x, sin(a.y), cos(a.y));
  return ga_make_$t(w.y, a.y == 0 ? a.y : w.x);
}

//: cosh
WITHIN_KERNEL $T ga_cosh_$t($T a) {
  if (!isfinite(a.y)) return ga_make_$t(isinf(a.x) ? INFINITY : NAN, a.x == 0 ? 0 : NAN);
  $T w = ga_times_cosh_sinh_$t(a.x, cos(a.y), sin(a.y));
  return ga_make_$t(w.x, a.y == 0 ? a.y * copysign(1.0$f, a.x) : w.y);
}

//: tanh
WITHIN_KERNEL $T ga_tanh_$t($T a) {
  if (isinf(a.x) && !isfinite(a.y)) return ga_make_$t(copysign(1.0$f, a.x), copysign(0.0$f, a.y));
  $R cosine = cos(a.y), product = sin(a.y) * cosine, re, im;
  if (fabs(a.x) > 20 && isfinite(a.y)) {
    $R decay = exp(-fabs(a.x));
    re = copysign(1.0$f, a.x);
    im = 4 * product * decay * decay;
  } else {
    $R odd = sinh(a.x), denominator = odd * odd + cosine * cosine;
    re = odd * sqrt(1 + odd * odd) / denominator;
    im = product / denominator;
  }
  return ga_make_$t(a.x == 0 ? a.x : re, a.y == 0 ? a.y : im);
}

//: sin
WITHIN_KERNEL $T ga_sin_$t($T a) {
  $T w = ga_sinh_$t(ga_make_$t(-a.y, a.x));
  return ga_make_$t(w.y, -w.x);
}

//: cos
WITHIN_KERNEL $T ga_cos_$t($T a) {
  return ga_cosh_$t(ga_make_$t(-a.y, a.x));
}

//: tan
WITHIN_KERNEL $T ga_tan_$t($T a) {
  $T w = ga_tanh_$t(ga_make_$t(-a.y, a.x));
  return ga_make_$t(w.y, -w.x);
}

//: asin
// Kahan's formula, from sqrt(1 - a) and sqrt(1 + a).
WITHIN_KERNEL $T ga_asin_$t($T a) {
  if (ga_is_large_$t(a)) {
    $R height = ga_log_far_$t(a) + 0.69314718055994530942$f;
    return ga_make_$t(atan2(a.x, fabs(a.y)), copysign(height, a.y));
  }
  $T minus = ga_sqrt_$t(ga_make_$t(1 - a.x, -a.y)), plus = ga_sqrt_$t(ga_make_$t(1 + a.x, a.y));
  return ga_make_$t(a.x == 0 ? a.x : atan2(a.x, minus.x * plus.x - minus.y * plus.y),
                    asinh(minus.x * plus.y - minus.y * plus.x));
}

//: acos
WITHIN_KERNEL $T ga_acos_$t($T a) {
  if (ga_is_large_$t(a)) {
    $R height = ga_log_far_$t(a) + 0.69314718055994530942$f;
    return ga_make_$t(atan2(fabs(a.y), a.x), copysign(height, -a.y));
  }
  $T minus = ga_sqrt_$t(ga_make_$t(1 - a.x, -a.y)), plus = ga_sqrt_$t(ga_make_$t(1 + a.x, a.y));
  return ga_make_$t(a.x == 0 ? 1.57079632679489661923$f : 2 * atan2(minus.x, plus.x),
                    asinh(minus.y * plus.x - minus.x * plus.y));
}

//: atan
WITHIN_KERNEL $T ga_atan_$t($T a) {
  $T w = ga_atanh_$t(ga_make_$t(-a.y, a.x));
  // Negating a NaN need not flip its sign on a GPU, so the sign is taken afresh.
  return ga_make_$t(w.y, copysign(w.x, a.y));
}

//: asinh
WITHIN_KERNEL $T ga_asinh_$t($T a) {
  $T w = ga_asin_$t(ga_make_$t(-a.y, a.x));
  return ga_make_$t(w.y, -w.x);
}

//: acosh
WITHIN_KERNEL $T ga_acosh_$t($T a) {
  $T w = ga_acos_$t(a);
  return ga_make_$t(fabs(w.y), copysign(w.x, a.y));
}

//: atanh
WITHIN_KERNEL $T ga_atanh_$t($T a) {
  $R x = fabs(a.x), y = fabs(a.y), re, im;
  if (ga_is_large_$t(a)) {
    $R half_modulus = hypot(x / 2, y / 2);
    re = isinf(half_modulus) ? 0 : x / half_modulus / half_modulus / 4;
    im = half_modulus != half_modulus || y != y ? NAN : 1.57079632679489661923$f;
  } else {
    // Beside the pole y * y may underflow.
    if (x == 1 && y < $EPS) re = (0.69314718055994530942$f - log(y)) / 2;
    else re = x == 0 ? 0 : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    im = atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2;
  }
  return ga_make_$t(copysign(re, a.x), copysign(im, a.y));
}
