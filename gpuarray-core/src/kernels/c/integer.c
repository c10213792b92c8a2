// NumPy's integer arithmetic, with every case defined. `library.rs` explains the format.

//: floor_divide
WITHIN_KERNEL $T ga_floor_divide_$t($T a, $T b) {
  if (b == 0) return 0;
  if (b == -1) return ($T)(0 - ($U)a);
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

//: remainder
WITHIN_KERNEL $T ga_remainder_$t($T a, $T b) {
  if (b == 0 || b == -1) return 0;
  $T truncated = a % b;
  return truncated != 0 && (truncated < 0) != (b < 0) ? truncated + b : truncated;
}

//: pow
WITHIN_KERNEL $T ga_pow_$t($T a, $T b) {
  if (b != 0 && !(b > 0)) return a == 1 || a == ($T)-1 ? (b & 1 ? a : 1) : 0;
  $U power = 1;
  for ($U base = a, exponent = b; exponent != 0; base *= base, exponent >>= 1) {
    if (exponent & 1) power *= base;
  }
  return ($T)power;
}
