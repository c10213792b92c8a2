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

//: philox
// Philox 4x32-10, as in expr/philox.rs. Calls for both halves share their work once inlined.
WITHIN_KERNEL $T ga_philox_$t(bool upper, $T low, $T high, $T key) {
  ga_uint a = low, b = low >> 32, c = high, d = high >> 32, key0 = key, key1 = key >> 32;
  UNROLLED for (int round = 0; round < 10; round++) {
    ga_ulong from_a = GA_MUL_WIDE(a, 0xd2511f53u), from_c = GA_MUL_WIDE(c, 0xcd9e8d57u);
    a = (ga_uint)(from_c >> 32) ^ b ^ key0;
    c = (ga_uint)(from_a >> 32) ^ d ^ key1;
    b = from_c;
    d = from_a;
    key0 += 0x9e3779b9u;
    key1 += 0xbb67ae85u;
  }
  return upper ? ($T)d << 32 | c : ($T)b << 32 | a;
}
