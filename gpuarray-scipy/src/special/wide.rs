//! Double-word arithmetic: a number as the sum of two floats.
//!
//! An exponent of 700 needs ten more bits than its exponential has. These sums supply them in f64,
//! and in f32 without the use of f64. An overflow gives NaN.

use std::ops::{Add, Div, Mul, Neg, Sub};

use gpuarray_core::DType::{I32, I64};
use gpuarray_core::internal::BinaryOp::BitwiseLeftShift;
use gpuarray_core::internal::{Formula, repeat_while};

use super::coefficients::{ATANH, LN_2, THIRD};
use super::real::Real;

/// No float holds the exponential of this, or of its negative, times any other float.
pub const VAST: f64 = 4096.0;

#[derive(Clone, Copy)]
pub struct Wide<'b> {
    pub high: Formula<'b>,
    pub low: Formula<'b>,
}

impl<'b> From<Formula<'b>> for Wide<'b> {
    fn from(high: Formula<'b>) -> Self {
        Self { high, low: high.number(0.0) }
    }
}

impl<'b> Wide<'b> {
    /// The sum of two f64, in the dtype of `like`.
    pub fn constant([high, low]: [f64; 2], like: Formula<'b>) -> Self {
        let rounded = like.by_precision(f64::from(high as f32), high);
        Self { high: like.number(rounded), low: like.number(high - rounded + low) }
    }

    /// Knuth's exact sum.
    pub fn sum(a: Formula<'b>, b: Formula<'b>) -> Self {
        let high = a + b;
        let part = high - a;
        Self { high, low: (a - (high - part)) + (b - part) }
    }

    pub fn product(a: Formula<'b>, b: Formula<'b>) -> Self {
        let high = a * b;
        Self { high, low: a.mul_add(b, -high) }
    }

    /// The sum of a number and a small correction.
    fn corrected(first: Formula<'b>, correction: Formula<'b>) -> Self {
        let high = first + correction;
        Self { high, low: correction - (high - first) }
    }

    /// The product with a power of two, or with its negative.
    pub fn scaled(self, factor: Formula<'b>) -> Self {
        Self { high: self.high * factor, low: self.low * factor }
    }

    /// `other` where `condition` holds, and else this.
    pub fn unless(self, condition: Formula<'b>, other: Self) -> Self {
        let pick = |own: Formula<'b>, other| condition.select(other, own);
        Self { high: pick(self.high, other.high), low: pick(self.low, other.low) }
    }

    /// The same, where `other` is computed only if it is needed.
    pub fn unless_then(self, condition: Formula<'b>, other: impl FnOnce() -> Self) -> Self {
        let done = condition.constant(false, condition.dtype());
        let step = |_| {
            let other = other();
            [other.high, other.low, done]
        };
        let [high, low, _] = repeat_while([self.high, self.low, condition], |it| it[2], step);
        Self { high, low }
    }

    /// `factor * exp(self)`, which overflows or underflows only if the result does.
    pub fn exp_times(self, factor: Formula<'b>) -> Formula<'b> {
        let (root, low) = ((self.high * 0.5).exp(), self.high.abs().lt(VAST).select(self.low, 0));
        root * factor.mul_add(low, factor) * root
    }

    /// `atanh(s) - s`, for magnitudes up to 0.176.
    pub fn atanh_excess(self) -> Self {
        let square = self * self;
        square * self * (Self::constant(THIRD, self.high) + square.high * ATANH.at(square.high))
    }

    /// `log(1 + self) + twos * log(2)`, from -0.299 to 0.427.
    fn ln_reduced(self, twos: Formula<'b>) -> Self {
        let s = self / (self + twos.number(2.0));
        (s + s.atanh_excess()).scaled(twos.number(2.0)) + Self::constant(LN_2, twos) * twos
    }

    /// `log(1 + self)`, from 0 to 1.
    pub fn ln_1p(self) -> Self {
        let (is_large, one) = (self.high.gt(0.41), self.high.number(1.0));
        let reduced = self.unless(is_large, (self - one).scaled(one.number(0.5)));
        reduced.ln_reduced(is_large.select(one, 0))
    }

    /// The logarithm of a finite positive number.
    pub fn ln(self) -> Self {
        let twos = self.high.log2().round();
        // One power of two could not bring a subnormal number to 1.
        let half = (twos * 0.5).round();
        let near_one = self.scaled(power_of_two(-half)).scaled(power_of_two(half - twos));
        Self::sum(near_one.high - 1, near_one.low).ln_reduced(twos)
    }
}

/// A device's `exp2` need not be exact.
fn power_of_two(exponent: Formula) -> Formula {
    let (integer, bias, shift) = exponent.by_precision((I32, 127, 23), (I64, 1023, 52));
    (exponent + bias).cast(integer).binary(BitwiseLeftShift, shift).bitcast(exponent.dtype())
}

impl Neg for Wide<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl Add for Wide<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = Self::sum(self.high, other.high);
        Self::corrected(sum.high, sum.low + (self.low + other.low))
    }
}

impl<'b> Add<Formula<'b>> for Wide<'b> {
    type Output = Self;

    fn add(self, other: Formula<'b>) -> Self {
        let sum = Self::sum(self.high, other);
        Self::corrected(sum.high, sum.low + self.low)
    }
}

impl<T: Neg<Output = T>> Sub<T> for Wide<'_>
where
    Self: Add<T, Output = Self>,
{
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.add(-other)
    }
}

impl Mul for Wide<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let Self { high, low } = Self::product(self.high, other.high);
        Self::corrected(high, self.high.mul_add(other.low, self.low.mul_add(other.high, low)))
    }
}

impl<'b> Mul<Formula<'b>> for Wide<'b> {
    type Output = Self;

    fn mul(self, other: Formula<'b>) -> Self {
        let Self { high, low } = Self::product(self.high, other);
        Self::corrected(high, self.low.mul_add(other, low))
    }
}

impl Div for Wide<'_> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let first = self.high / other.high;
        let rest = (-first).mul_add(other.low, (-first).mul_add(other.high, self.high) + self.low);
        Self::corrected(first, rest / other.high)
    }
}
