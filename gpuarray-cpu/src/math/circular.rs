//! Sine, cosine and tangent, their inverses, and the modulus.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use super::real::{Real, polynomial, reciprocal_factorials};

/// `(r - sin(r)) / r³` is `1/3! - r²/5! + ...`.
const SIN_SERIES: [f64; 8] = reciprocal_factorials(3, 2, -1.0);
/// `(1 - cos(r)) / r²` is `1/2! - r²/4! + ...`.
const COS_SERIES: [f64; 8] = reciprocal_factorials(2, 2, -1.0);
/// `(r - atan(r)) / r³` is `1/3 - r²/5 + ...`.
const ATAN_SERIES: [f64; 12] = {
    let (mut terms, mut term) = ([0.0; 12], 0);
    while term < terms.len() {
        terms[term] = [1.0, -1.0][term % 2] / (2 * term + 3) as f64;
        term += 1;
    }
    terms
};
/// `atan(1/2)` and `π / 4`, each with what an f64 lacks of it.
const ATAN_HALF: [f64; 2] = [0.463_647_609_000_806_1, 2.269_877_745_296_168_7e-17];
const EIGHTH_TURN: [f64; 2] = [FRAC_PI_4, 3.061_616_997_868_383e-17];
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

/// Whether the point is far from both the origin and overflow.
#[inline(always)]
pub(super) fn has_plain_angle<T: Real>(y: T, x: T) -> bool {
    let sum = x.abs() + y.abs();
    (sum > T::min_positive_value() / T::epsilon()) & (sum < T::max_value() * T::of(0.25))
}

/// `atan2`, for a plain angle. It turns the point into the first eighth of a turn, and then back by
/// the angle of a nearby slope, so that at most `atan(1/4)` is left for the series.
#[inline(always)]
pub(super) fn angle<T: Real>(y: T, x: T) -> T {
    let (is_steep, is_left) = (y.abs() > x.abs(), x.is_sign_negative());
    let (rise, run) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let pick = |[middle, top]: [T; 2]| {
        let low = if rise > run * T::of(0.25) { middle } else { T::zero() };
        if rise > run * T::of(0.72) { top } else { low }
    };
    let parts = |[high, low]: [f64; 2]| [T::of(high), T::of(high - T::of(high).wide() + low)];
    let (middle, top, slope) = (parts(ATAN_HALF), parts(EIGHTH_TURN), pick([T::of(0.5), T::one()]));
    let r = (rise - slope * run) / (run + slope * rise);
    let series = r * (r * r) * polynomial(r * r, &ATAN_SERIES, if T::IS_DOUBLE { 12 } else { 5 });
    let small = pick([middle[0], top[0]]) + (r - (series - pick([middle[1], top[1]])));
    let quarters = if is_steep {
        T::one()
    } else if is_left {
        T::of(2.0)
    } else {
        T::zero()
    };
    let small = if is_steep != is_left { -small } else { small };
    (quarters * T::of(FRAC_PI_2) + (small + quarters * (top[1] + top[1]))).copysign(y)
}

#[inline(always)]
pub(super) fn is_sine<T: Real>(x: T) -> bool {
    x.abs() <= T::one()
}

/// The other short side of a right triangle whose longest is 1.
#[inline(always)]
pub(super) fn other_side<T: Real>(x: T) -> T {
    ((T::one() - x) * (T::one() + x)).sqrt()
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
