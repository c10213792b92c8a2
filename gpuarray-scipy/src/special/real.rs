//! Short spellings for formulas of f32 or f64.

use gpuarray_core::DType;
use gpuarray_core::internal::{Beside, BinaryOp, Formula, UnaryOp};

use super::coefficients::SINC;

/// A polynomial in `x - center`, lowest power first, for each precision.
pub struct Fit {
    pub center: f64,
    pub single: &'static [f64],
    pub double: &'static [f64],
}

impl Fit {
    pub fn at<'b>(&self, x: Formula<'b>) -> Formula<'b> {
        let offset = if self.center == 0.0 { x } else { x - self.center };
        offset.polynomial(x.by_precision(self.single, self.double))
    }
}

macro_rules! unary {
    ($($method:ident $op:ident)*) => {$(
        fn $method(self) -> Formula<'b> {
            self.into().unary(UnaryOp::$op)
        }
    )*};
}

macro_rules! binary {
    ($($method:ident $op:ident)*) => {$(
        fn $method(self, other: impl Beside<'b>) -> Formula<'b> {
            self.into().binary(BinaryOp::$op, other)
        }
    )*};
}

pub trait Real<'b>: Into<Formula<'b>> {
    unary! {
        abs Abs  cos Cos  exp Exp  exp_m1 Expm1  isfinite IsFinite  isnan IsNan  ln Log  ln_1p Log1p
        log2 Log2  recip Reciprocal  round Round  sin Sin  sqrt Sqrt  square Square
    }
    binary! { at_least Maximum  at_most Minimum  copysign CopySign  ge GreaterEqual  le LessEqual }

    /// A constant of the same dtype.
    fn number(self, value: f64) -> Formula<'b> {
        value.beside(self.into())
    }

    fn by_precision<T>(self, single: T, double: T) -> T {
        if self.into().dtype() == DType::F32 { single } else { double }
    }

    /// `value` where `condition` holds, and else this.
    fn unless(self, condition: Formula<'b>, value: impl Beside<'b>) -> Formula<'b> {
        let x = self.into();
        condition.select(value.beside(x), x)
    }

    /// True of infinities too.
    fn whole(self) -> Formula<'b> {
        let x = self.into();
        x.round().equals(x)
    }

    /// -1 to this whole power.
    fn parity(self) -> Formula<'b> {
        let x = self.into();
        x.number(-1.0).unless((x * 0.5).whole(), 1)
    }

    /// `sin(πx) / π`, from -1/2 to 1/2.
    fn sine_near_zero(self) -> Formula<'b> {
        let x = self.into();
        (x * x.square()).mul_add(SINC.at(x.square()), x)
    }

    /// `sin(πx) / π`, which is exactly 0 at integers.
    fn sine(self) -> Formula<'b> {
        let x = self.into();
        (x - x.round()).sine_near_zero() * x.round().parity()
    }
}

impl<'b> Real<'b> for Formula<'b> {}
