// NumPy's functions of real floating-point numbers. `library.rs` explains the format.

//: remainder
WITHIN_KERNEL $T ga_remainder_$t($T a, $T b) {
  $T truncated = fmod(a, b);
  if (truncated == 0) return copysign(0.0$f, b);
  return (truncated < 0) != (b < 0) ? truncated + b : truncated;
}

//: floor_divide
// The quotient that goes with the remainder. floor(a / b) would not: 1 / 0.1 rounds up to 10.
WITHIN_KERNEL $T ga_floor_divide_$t($T a, $T b) {
  if (b == 0) return a / b;
  $T truncated = fmod(a, b);
  $T quotient = (a - truncated) / b;
  if (truncated != 0 && (truncated < 0) != (b < 0)) quotient -= 1;
  if (quotient == 0) return copysign(0.0$f, a / b);
  // The division may have landed just beside the integer.
  $T below = floor(quotient);
  return quotient - below > 0.5$f ? below + 1 : below;
}

//: hypot
// CUDA's own overflows on the greatest finite number, however small the other side is.
WITHIN_KERNEL $T ga_hypot_$t($T a, $T b) {
  $T x = fabs(a), y = fabs(b);
  return y < x * $EPS ? x : x < y * $EPS ? y : hypot(x, y);
}

//: logaddexp
WITHIN_KERNEL $T ga_logaddexp_$t($T a, $T b) {
  // Equal infinities would give NaN below.
  if (a == b) return a + 0.69314718055994530942$f;
  return ga_maximum_$t(a, b) + log1p(exp(-fabs(a - b)));
}

//: pow_halves
// `a` to the power `halves / 2`, for the constants in `HALVES`.
WITHIN_KERNEL $T ga_pow_halves_$t($T a, int halves) {
  int whole = (halves < 0 ? -halves : halves) / 2;
  $T factor = a;
  if (halves % 2 == 0) {
    // Scaling by a power of two keeps a divisor in range where the quotient is.
    $T scale = halves > 0 ? 1 : fabs(a) > 1 ? $EPS : 1 / $EPS, scale2 = scale * scale;
    factor *= scale;
    $T power = factor * factor * (whole == 2 ? 1 : whole == 3 ? factor : factor * factor);
    return halves > 0 ? power : scale2 * (whole == 2 ? 1 : whole == 3 ? scale : scale2) / power;
  }
  // Two negative numbers have such powers: -0, which adding 0 makes +0, and -inf.
  factor = a == -INFINITY ? INFINITY : a + GA_OPAQUE_$t(($T)0);
  if (halves > 0) {
    return sqrt(factor) * factor * (whole == 1 ? 1 : whole == 2 ? factor : factor * factor);
  }
  $T root = rsqrt(factor), square = root * root;
  if (whole == 0) return root;
  // A step of Newton's method removes the root's error, which the products would multiply.
  $T rough = root * square * (whole == 1 ? 1 : square);
  $T power = fma(rough, -0.5$f * halves * fma(-factor, square, ($T)1), rough);
  return power != power ? rough : power;
}

//: maximum
// IEEE 754's maximum: -0 is below +0, so that a reduction's order cannot show.
WITHIN_KERNEL $T ga_maximum_$t($T a, $T b) {
#ifdef GA_HAS_EXTREMES_$t
  return ga_hardware_maximum(a, b);
#else
  return (a > b) | (a != a) | ((a == b) & (signbit(b) != 0)) ? a : b;
#endif
}

//: minimum
WITHIN_KERNEL $T ga_minimum_$t($T a, $T b) {
#ifdef GA_HAS_EXTREMES_$t
  return ga_hardware_minimum(a, b);
#else
  return (a < b) | (a != a) | ((a == b) & (signbit(a) != 0)) ? a : b;
#endif
}

//: round_to_odd
// Narrows to f32 so that rounding on to 16 bits gives what one rounding would: an inexact
// result keeps an odd last bit, and so never looks like a tie.
WITHIN_KERNEL ga_float ga_round_to_odd_$t($T a) {
  ga_float nearest = GA_OPAQUE_f32((ga_float)a);
  if (nearest == a || a != a) return nearest;
  return ga_f32_from_bits((ga_f32_to_bits(nearest) - (fabs(($T)nearest) > fabs(a))) | 1);
}

//: round_to_bfloat
WITHIN_KERNEL ga_ushort ga_round_to_bfloat_$t($T a) {
  ga_uint bits = ga_f32_to_bits(a);
  return a != a ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
