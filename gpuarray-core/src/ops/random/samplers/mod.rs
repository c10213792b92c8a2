//! The programs that turn an element's random bits into a draw from a distribution.
//!
//! A sampler takes its real parameters in f32 or f64, each within its domain or NaN, which must
//! give NaN. A sampler of counts takes only valid parameters, and gives u64.

pub(super) mod continuous;
pub(super) mod discrete;
pub(super) mod gamma;
mod log_concave;
pub(super) mod uniform;

use super::bits::Bits;
use crate::dtype::{DType, Scalar};
use crate::expr::{BinaryOp, Formula, Instr, UnaryOp};

/// Takes the dtype of the array that is drawn, and the parameters.
pub(super) type Sampler<const N: usize> =
    for<'b> fn(&mut Bits<'b>, DType, [Formula<'b>; N]) -> Formula<'b>;

/// Shorthands for what the samplers often write.
pub(super) trait Shorthand<'b> {
    /// This, or `least` if that is greater. NaN stays.
    fn raised_to(self, least: impl Into<Scalar>) -> Self;
    /// This, or `most` if that is less. NaN stays.
    fn capped_at(self, most: impl Into<Scalar>) -> Self;
    fn inverted(self) -> Self;
    /// The upper 64 bits of the product of two u64.
    fn upper_product(self, other: Self) -> Self;
}

impl<'b> Shorthand<'b> for Formula<'b> {
    fn raised_to(self, least: impl Into<Scalar>) -> Self {
        self.binary(BinaryOp::Maximum, least.into())
    }

    fn capped_at(self, most: impl Into<Scalar>) -> Self {
        self.binary(BinaryOp::Minimum, most.into())
    }

    fn inverted(self) -> Self {
        self.unary(UnaryOp::Reciprocal)
    }

    fn upper_product(self, other: Self) -> Self {
        self.with(|builder| builder.push(Instr::MultiplyHigh(self.reg, other.reg), DType::U64))
    }
}
