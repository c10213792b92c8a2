//! Exponentials and logarithms, and the functions that follow from them.

use std::f64::consts::{LN_2, LOG2_E};

use super::real::{Real, clamped, polynomial, reciprocal_factorials};

/// `(exp(r) - 1 - r) / r²` is `1/2! + r/3! + ...`.
const EXP_SERIES: [f64; 12] = reciprocal_factorials(2, 1, 1.0);
/// `(2 atanh(s) - 2s) / s³` is `2/3 + 2s²/5 + ...`.
const ATANH_SERIES: [f64; 10] = {
    let (mut terms, mut term) = ([0.0; 10], 0);
    while term < terms.len() {
        terms[term] = 2.0 / (2 * term + 3) as f64;
        term += 1;
    }
    terms
};

/// Two parts of `log10(2)`. The first is short, so that its product with an exponent is exact.
const LOG10_2_PARTS: [f64; 2] = [0.301_025_390_625, 4.605_038_981_195_214e-6];

/// Whether `exp(x)` and `exp(-x)` are both normal numbers, with some room.
#[inline(always)]
pub(super) fn is_moderate<T: Real>(x: T) -> bool {
    x.abs() < T::of(if T::IS_DOUBLE { 700.0 } else { 80.0 })
}

/// Whether `x` is a positive normal number.
#[inline(always)]
pub(super) fn has_plain_log<T: Real>(x: T) -> bool {
    (x >= T::min_positive_value()) & (x <= T::max_value())
}

/// `exp(r) - 1` within `ln(2) / 2` of zero, where the terms left out are below a tenth of an ULP.
#[inline(always)]
fn near_zero<T: Real>(r: T) -> T {
    r + r * r * polynomial(r, &EXP_SERIES, if T::IS_DOUBLE { 12 } else { 6 })
}

/// `k + ROUNDER` and `p`, such that `exp(x)` is `2^k (1 + p)`.
#[inline(always)]
fn reduced<T: Real>(x: T) -> (T, T) {
    let rounded = x * T::LOG2_E() + T::ROUNDER;
    let (k, [high, low]) = (rounded - T::ROUNDER, T::LN_2_PARTS);
    (rounded, near_zero(x - k * high - k * low))
}

/// `2^k (1 + p)`. Two factors reach the subnormals and infinity, and still round only once.
#[inline(always)]
fn scaled<T: Real>((rounded, p): (T, T)) -> T {
    let half = (rounded - T::ROUNDER) * T::of(0.5) + T::ROUNDER;
    (T::one() + p) * half.power_of_two() * (rounded - half + T::ROUNDER).power_of_two()
}

/// For any `x`.
#[inline(always)]
pub(super) fn exp<T: Real>(x: T) -> T {
    scaled(reduced(clamped(x, if T::IS_DOUBLE { 750.0 } else { 105.0 })))
}

/// For any `x`.
#[inline(always)]
pub(super) fn exp2<T: Real>(x: T) -> T {
    let x = clamped(x, if T::IS_DOUBLE { 1080.0 } else { 152.0 });
    let rounded = x + T::ROUNDER;
    scaled((rounded, near_zero((x - (rounded - T::ROUNDER)) * T::LN_2())))
}

/// For moderate `x`.
#[inline(always)]
pub(super) fn expm1<T: Real>(x: T) -> T {
    let (rounded, p) = reduced(x);
    let scale = rounded.power_of_two();
    (scale * p + (scale - T::one())).copysign(x)
}

/// For moderate `x`.
#[inline(always)]
pub(super) fn sinh<T: Real>(x: T) -> T {
    let t = expm1(x.abs());
    (T::of(0.5) * (t + t / (t + T::one()))).copysign(x)
}

/// For moderate `x`.
#[inline(always)]
pub(super) fn cosh<T: Real>(x: T) -> T {
    let e = exp(x.abs());
    T::of(0.5) * (e + e.recip())
}

/// For any `x`.
#[inline(always)]
pub(super) fn tanh<T: Real>(x: T) -> T {
    let t = expm1(clamped(x + x, 40.0).abs());
    (t / (t + T::of(2.0))).copysign(x)
}

/// `f` and a small `c`, such that `ln(m)` is `f - c`, by `terms` of the series.
#[inline(always)]
fn log_near_one<T: Real>(m: T, terms: usize) -> (T, T) {
    // ln(1 + f) is 2 atanh(s), and 2s is f - sf.
    let f = m - T::one();
    let s = f / (f + T::of(2.0));
    (f, s * (f - s * s * polynomial(s * s, &ATANH_SERIES, terms)))
}

const fn log_terms<T: Real>() -> usize {
    if T::IS_DOUBLE { 10 } else { 4 }
}

/// `ln(x) + small`.
#[inline(always)]
fn log_plus<T: Real>(x: T, small: T) -> T {
    let ((m, e), [high, low]) = (x.split(), T::LN_2_PARTS);
    let (f, c) = log_near_one(m, log_terms::<T>());
    e * high + (f - (c - (e * low + small)))
}

/// For `x` with a plain logarithm.
#[inline(always)]
pub(super) fn log<T: Real>(x: T) -> T {
    log_plus(x, T::neg_zero())
}

/// For `1 + x` with a plain logarithm.
#[inline(always)]
pub(super) fn log1p<T: Real>(x: T) -> T {
    let sum = T::one() + x;
    log_plus(sum, (x - (sum - T::one())) / sum).copysign(x)
}

/// For `x` with a plain logarithm.
#[inline(always)]
pub(super) fn log2<T: Real>(x: T) -> T {
    let (m, e) = x.split();
    let (f, c) = log_near_one(m, log_terms::<T>());
    e + (f - c) * T::LOG2_E()
}

/// For `x` with a plain logarithm. Powers of ten come out whole.
#[inline(always)]
pub(super) fn log10<T: Real>(x: T) -> T {
    let (m, e) = x.split();
    let (f, c) = log_near_one(m, log_terms::<T>());
    let [high, low] = LOG10_2_PARTS.map(T::of);
    e * high + (f * T::LOG10_E() + (e * low - c * T::LOG10_E()))
}

/// For `x` whose size has a plain logarithm. Exact roots come out exact.
#[inline(always)]
pub(super) fn cbrt<T: Real>(x: T) -> T {
    let size = x.abs().wide();
    // A guess of 22 bits has an exact square, and one step of Halley's method triples those.
    let (m, e) = size.split();
    let (f, c) = log_near_one(m, 5);
    let exponent = (e + (f - c) * LOG2_E) * (1.0 / 3.0);
    let rounded = exponent + f64::ROUNDER;
    let r = (exponent - (rounded - f64::ROUNDER)) * LN_2;
    let guess = (1.0 + r + r * r * polynomial(r, &EXP_SERIES, 6)) * rounded.power_of_two();
    let guess = f64::from_bits(guess.to_bits().wrapping_add(1 << 30) >> 31 << 31);
    let other = size / (guess * guess);
    T::of(guess + guess * ((other - guess) / (guess + guess + other))).copysign(x)
}

/// Whether the power is real, and neither operand is extreme.
#[inline(always)]
pub(super) fn is_plain_power(x: f32, y: f32) -> bool {
    let is_whole = y + f32::ROUNDER - f32::ROUNDER == y;
    has_plain_log(x.abs()) & (y.abs() < f32::ROUNDER / 4.0) & ((x > 0.0) | is_whole)
}

/// For a plain power. It is good to 30 bits before it rounds, so exact powers come out exact.
#[inline(always)]
pub(super) fn pow(x: f32, y: f32) -> f32 {
    let (m, e) = x.abs().split();
    let (f, c) = log_near_one(m.wide(), 6);
    let exponent = clamped(y.wide() * (e.wide() + (f - c) * LOG2_E), 152.0);
    let rounded = exponent + f64::ROUNDER;
    let r = (exponent - (rounded - f64::ROUNDER)) * LN_2;
    let power = ((1.0 + r + r * r * polynomial(r, &EXP_SERIES, 7)) * rounded.power_of_two()) as f32;
    if x < 0.0 { (y + f32::ROUNDER).flipping(0, power) } else { power }
}

/// Whether the power is real and moderate, and its exponent does not magnify the logarithm's error
/// beyond a fifth of an ULP.
#[inline(always)]
pub(super) fn is_plain_double_power(x: f64, y: f64) -> bool {
    let is_real = (x > 0.0) | (y + f64::ROUNDER - f64::ROUNDER == y);
    let binary_digits = (x.abs().split().1.abs() + 0.5) * y.abs();
    has_plain_log(x.abs()) & is_real & (y.abs() <= 32.0) & (binary_digits < 1000.0)
}

/// The first 26 bits of `x`. The product of two such numbers is exact.
#[inline(always)]
fn leading(x: f64) -> f64 {
    f64::from_bits(x.to_bits() >> 27 << 27)
}

/// `ln(x)` as its [`leading`] bits and the rest.
#[inline(always)]
fn log_in_parts(x: f64) -> (f64, f64) {
    let ((m, e), [high, low]) = (x.split(), f64::LN_2_PARTS);
    // ln(m) is 2 atanh(s) for s = (m - 1) / (m + 1), which is found in two parts.
    let (over, under, reciprocal) = (m - 1.0, leading(m + 1.0), 1.0 / (m + 1.0));
    let first = leading(over * reciprocal);
    let second = (over - first * under - first * (m - (under - 1.0))) * reciprocal;
    let s = first + second;
    let small = 2.0 * second + s * s * s * polynomial(s * s, &ATANH_SERIES, 10);
    let log = leading(e * high + 2.0 * first + small);
    (log, e * high - log + 2.0 * first + small + e * low)
}

/// For a plain power. It is within half an ULP before it rounds, so exact powers come out exact.
#[inline(always)]
pub(super) fn double_pow(x: f64, y: f64) -> f64 {
    let ((log, log_rest), [high, low]) = (log_in_parts(x.abs()), f64::LN_2_PARTS);
    let (product, product_rest) = (leading(y) * log, (y - leading(y)) * log + y * log_rest);
    let rounded = product * LOG2_E + f64::ROUNDER;
    let k = rounded - f64::ROUNDER;
    let (first, second) = (product - k * high, product_rest - k * low);
    let (r, sum) = (first + second, 1.0 + first);
    let rest = (1.0 - sum + first) + second + r * r * polynomial(r, &EXP_SERIES, 12);
    let power = (sum + rest) * rounded.power_of_two();
    if x < 0.0 { (y + f64::ROUNDER).flipping(0, power) } else { power }
}

/// Whether the fourth power of `x` and its reciprocal are normal numbers.
#[inline(always)]
pub(super) fn has_plain_products<T: Real>(x: T) -> bool {
    let limit = if T::IS_DOUBLE { 1e75 } else { 1e9 };
    (x.abs() < T::of(limit)) & (x.abs() > T::of(1.0 / limit))
}

/// For `x` with plain products, and a multiple `y` of a half from -4 to 4.
#[inline(always)]
pub(super) fn by_products<T: Real>(x: T, y: T) -> T {
    let from = |least: f64, factor: T| if y.abs() >= T::of(least) { factor } else { T::one() };
    let root = if (y + y + T::ROUNDER).is_odd() { x.sqrt() } else { T::one() };
    let power = from(1.0, x) * from(2.0, x) * (from(3.0, x) * from(4.0, x)) * root;
    if y < T::zero() { power.recip() } else { power }
}
