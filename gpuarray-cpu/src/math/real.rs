//! What the elementary functions need to know of f32 and f64.

use std::f64::consts::LN_2;

use bytemuck::Pod;
use num_traits::{Float, FloatConst};

/// The true `ln(2)`, less `LN_2`.
const LN_2_TAIL: f64 = 2.319_046_813_846_299_6e-17;

pub(crate) trait Real: Float + FloatConst + Pod {
    const IS_DOUBLE: bool;
    /// Adding this rounds a small number to a whole one, which ends up in the lowest bits.
    const ROUNDER: Self;
    /// Two parts of `ln(2)`. The first is short, so that its product with an exponent is exact.
    const LN_2_PARTS: [Self; 2];

    fn of(value: f64) -> Self;
    fn wide(self) -> f64;
    /// `2^k` for `k + ROUNDER`, if that is a normal number.
    fn power_of_two(self) -> Self;
    /// Whether `k` is odd, for `k + ROUNDER`.
    fn is_odd(self) -> bool;
    /// `x` with its sign flipped if the given bit of `k` is set, for `k + ROUNDER`.
    fn flipping(self, bit: u32, x: Self) -> Self;
    /// `m` from `sqrt(1/2)` to `sqrt(2)`, and `e`, such that a positive normal number is `m 2^e`.
    fn split(self) -> (Self, Self);
    /// IEEE 754's `minimum`, in which NaN wins and -0 is below +0.
    fn least(self, other: Self) -> Self;
}

macro_rules! real {
    ($T:ident $Bits:ident, exponent bits $exponent:literal) => {
        const _: () = {
            const FRACTION: u32 = $T::MANTISSA_DIGITS - 1;
            const BIAS: $Bits = $T::MAX_EXP as $Bits - 1;
            const LN_2_HIGH: $T = $T::from_bits((LN_2 as $T).to_bits() >> $exponent << $exponent);

            #[allow(clippy::unnecessary_cast)]
            impl Real for $T {
                const IS_DOUBLE: bool = $Bits::BITS == 64;
                const ROUNDER: Self = ((3 as $Bits) << (FRACTION - 1)) as $T;
                const LN_2_PARTS: [Self; 2] =
                    [LN_2_HIGH, (LN_2 - LN_2_HIGH as f64 + LN_2_TAIL) as $T];

                #[inline(always)]
                fn of(value: f64) -> Self {
                    value as $T
                }

                #[inline(always)]
                fn wide(self) -> f64 {
                    self as f64
                }

                #[inline(always)]
                fn power_of_two(self) -> Self {
                    Self::from_bits(self.to_bits().wrapping_add(BIAS) << FRACTION)
                }

                #[inline(always)]
                fn is_odd(self) -> bool {
                    self.to_bits() & 1 == 1
                }

                #[inline(always)]
                fn flipping(self, bit: u32, x: Self) -> Self {
                    Self::from_bits(x.to_bits() ^ (self.to_bits() >> bit << ($Bits::BITS - 1)))
                }

                #[inline(always)]
                fn least(self, other: Self) -> Self {
                    // They differ only for a NaN or two zeros, and then the winner's bits survive.
                    let lesser = |a: Self, b: Self| if a < b { a } else { b }.to_bits();
                    Self::from_bits(lesser(self, other) | lesser(other, self))
                }

                #[inline(always)]
                fn split(self) -> (Self, Self) {
                    let least = std::$T::consts::FRAC_1_SQRT_2.to_bits();
                    let moved = self.to_bits().wrapping_add((BIAS << FRACTION) - least);
                    let biased = Self::from_bits(Self::ROUNDER.to_bits() | moved >> FRACTION);
                    let fraction = moved & ((1 << FRACTION) - 1);
                    (Self::from_bits(fraction + least), biased - (Self::ROUNDER + BIAS as $T))
                }
            }
        };
    };
}
real!(f32 u32, exponent bits 8);
real!(f64 u64, exponent bits 11);

/// `1 / first!`, `1 / (first + step)!` and so on, each `sign` times the sign of the one before.
pub(super) const fn reciprocal_factorials<const N: usize>(
    first: usize,
    step: usize,
    sign: f64,
) -> [f64; N] {
    let (mut terms, mut factorial, mut n, mut term) = ([0.0; N], 1.0, 1, 0);
    while term < N {
        factorial *= n as f64;
        if n == first + term * step {
            terms[term] = 1.0 / factorial;
            factorial *= sign;
            term += 1;
        }
        n += 1;
    }
    terms
}

/// The polynomial with the first `count` of up to 12 `coefficients`, lowest first. Estrin's scheme
/// keeps the chains of dependent operations short.
#[inline(always)]
pub(super) fn polynomial<T: Real>(x: T, coefficients: &[f64], count: usize) -> T {
    macro_rules! joined {
        ($low:expr, $power:expr, $high:expr, if has $first:expr) => {
            if $first < count { $low + $power * $high } else { $low }
        };
    }
    macro_rules! two {
        ($at:expr) => {
            joined!(T::of(coefficients[$at]), x, T::of(coefficients[$at + 1]), if has $at + 1)
        };
    }
    let (square, fourth) = (x * x, x * x * (x * x));
    macro_rules! four {
        ($at:expr) => {
            joined!(two!($at), square, two!($at + 2), if has $at + 2)
        };
    }
    joined!(four!(0), fourth, joined!(four!(4), fourth, four!(8), if has 8), if has 4)
}

/// `x` brought within `limit` of zero. NaN stays.
#[inline(always)]
pub(super) fn clamped<T: Real>(x: T, limit: f64) -> T {
    let x = if x > T::of(limit) { T::of(limit) } else { x };
    if x < T::of(-limit) { T::of(-limit) } else { x }
}
