//! Sine, cosine and tangent, and the modulus.

use super::real::{Real, polynomial, reciprocal_factorials};

/// `(r - sin(r)) / r³` is `1/3! - r²/5! + ...`.
const SIN_SERIES: [f64; 8] = reciprocal_factorials(3, 2, -1.0);
/// `(1 - cos(r)) / r²` is `1/2! - r²/4! + ...`.
const COS_SERIES: [f64; 8] = reciprocal_factorials(2, 2, -1.0);
/// The bits of `π / 2`, cut after each 33 of them, so that products with a count of up to 2^20
/// quarter turns are exact.
const QUARTER_TURN: [f64; 4] = [
    1.570_796_326_734_125_6,
    6.077_100_506_303_966e-11,
    2.022_266_248_711_166_5e-21,
    8.478_427_660_368_9e-32,
];

/// Whether the functions here take the angle `x`.
#[inline(always)]
pub(super) fn is_few_turns<T: Real>(x: T) -> bool {
    x.abs() < T::of(f64::from(if T::IS_DOUBLE { 1 << 20 } else { 1 << 17 }))
}

/// `k + ROUNDER`, and the sine and cosine of what is left of `x` after `k` quarter turns.
#[inline(always)]
fn reduced<T: Real>(x: T) -> (T, T, T) {
    let rounded = x * T::FRAC_2_PI() + T::ROUNDER;
    let (k, [a, b, c, d]) = ((rounded - T::ROUNDER).wide(), QUARTER_TURN);
    let left = x.wide() - k * a;
    let r = T::of(if T::IS_DOUBLE { left - k * b - k * c - k * d } else { left - k * (b + c) });
    let square = r * r;
    let sin = r - r * square * polynomial(square, &SIN_SERIES, if T::IS_DOUBLE { 8 } else { 4 });
    let cos = T::one() - square * polynomial(square, &COS_SERIES, if T::IS_DOUBLE { 8 } else { 5 });
    (rounded, sin.copysign(r), cos)
}

#[inline(always)]
pub(super) fn sin_cos<T: Real>(x: T) -> (T, T) {
    let (turns, sin, cos) = reduced(x);
    let (sin, cos) = if turns.is_odd() { (cos, sin) } else { (sin, cos) };
    (turns.flipping(1, sin), (turns + T::one()).flipping(1, cos))
}

#[inline(always)]
pub(super) fn tan<T: Real>(x: T) -> T {
    let (turns, sin, cos) = reduced(x);
    let (rise, run) = if turns.is_odd() { (-cos, sin) } else { (sin, cos) };
    rise / run
}

/// Whether the sum of the squares is within the range of f64, with its precision.
#[inline(always)]
pub(super) fn has_plain_squares<T: Real>(x: T, y: T) -> bool {
    let sum = x.abs() + y.abs();
    match T::IS_DOUBLE {
        true => (sum < T::of(1e150)) & ((sum > T::of(1e-140)) | sum.is_zero()),
        false => sum <= T::max_value(),
    }
}

#[inline(always)]
pub(super) fn hypot<T: Real>(x: T, y: T) -> T {
    T::of((x.wide() * x.wide() + y.wide() * y.wide()).sqrt())
}
