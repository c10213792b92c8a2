//! Writes programs as Rust expressions, for formulas too long to read as builder calls.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Shr, Sub};

use super::{BinaryOp, Builder, Instr, Reg, UnaryOp};
use crate::dtype::{DType, Scalar};

/// A value in a program under construction.
#[derive(Clone, Copy)]
pub struct Formula<'b> {
    pub builder: &'b RefCell<Builder>,
    pub reg: Reg,
}

/// A right operand: another value, or a number that takes the left one's dtype.
pub trait Beside<'b> {
    fn beside(self, other: Formula<'b>) -> Formula<'b>;
}

impl<'b> Beside<'b> for Formula<'b> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'b, S: Into<Scalar>> Beside<'b> for S {
    fn beside(self, other: Formula<'b>) -> Formula<'b> {
        other.constant(self, other.dtype())
    }
}

impl<'b> Formula<'b> {
    /// Another value in the same program.
    pub fn with(self, step: impl FnOnce(&mut Builder) -> Reg) -> Self {
        Self { reg: step(&mut self.builder.borrow_mut()), ..self }
    }

    /// An earlier value of the same program.
    pub fn with_reg(self, reg: Reg) -> Self {
        Self { reg, ..self }
    }

    pub fn constant(self, value: impl Into<Scalar>, dtype: DType) -> Self {
        self.with(|builder| builder.constant(value, dtype))
    }

    pub fn dtype(self) -> DType {
        self.builder.borrow().dtype(self.reg)
    }

    pub fn cast(self, dtype: DType) -> Self {
        self.with(|builder| builder.cast(self.reg, dtype))
    }

    pub fn bitcast(self, dtype: DType) -> Self {
        self.with(|builder| builder.bitcast(self.reg, dtype))
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        self.with(|builder| builder.unary(op, self.reg))
    }

    pub fn binary(self, op: BinaryOp, other: impl Beside<'b>) -> Self {
        let other = other.beside(self);
        self.with(|builder| builder.binary(op, self.reg, other.reg))
    }

    pub fn lt(self, other: impl Beside<'b>) -> Self {
        self.binary(BinaryOp::Less, other)
    }

    pub fn gt(self, other: impl Beside<'b>) -> Self {
        self.binary(BinaryOp::Greater, other)
    }

    pub fn equals(self, other: impl Beside<'b>) -> Self {
        self.binary(BinaryOp::Equal, other)
    }

    /// The complex number with this real part.
    pub fn complex(self, imaginary: Self) -> Self {
        let dtype = self.dtype().promote(DType::ComplexF32);
        self.with(|builder| builder.push(Instr::Complex(self.reg, imaginary.reg), dtype))
    }

    /// `a` where this is true, else `b`.
    pub fn select(self, a: Self, b: impl Beside<'b>) -> Self {
        let b = b.beside(a);
        self.with(|builder| builder.select(self.reg, a.reg, b.reg))
    }

    /// As [`select`](Self::select), but `a` is computed only where it is needed. That pays if it
    /// is costly, and if neighbours mostly agree. It is a loop of at most one round.
    pub fn then_or(self, a: impl FnOnce() -> Self, b: Self) -> Self {
        let done = self.constant(false, DType::Bool);
        repeat_while([b, self], |[_, is_due]| is_due, |_| [a(), done])[0]
    }

    /// `self * factor + term` for f32 or f64, rounded once.
    pub fn mul_add(self, factor: Self, term: impl Beside<'b>) -> Self {
        let (dtype, term) = (self.dtype(), term.beside(self));
        self.with(|builder| builder.push(Instr::MultiplyAdd(self.reg, factor.reg, term.reg), dtype))
    }

    /// The polynomial with these coefficients, lowest power first, of an f32 or f64. Each step of
    /// Horner's rule rounds once.
    pub fn polynomial(self, coefficients: &[f64]) -> Self {
        let terms = coefficients.iter().rev().map(|&coefficient| coefficient.beside(self));
        let total = terms.reduce(|total, term| total.mul_add(self, term));
        total.unwrap_or_else(|| 0.beside(self))
    }
}

/// What variables that begin as `first` come to, if they are stepped for as long as `goes_on` holds.
/// That must be a bounded number of times.
pub fn repeat_while<'b, const N: usize>(
    first: [Formula<'b>; N],
    goes_on: impl FnOnce([Formula<'b>; N]) -> Formula<'b>,
    step: impl FnOnce([Formula<'b>; N]) -> [Formula<'b>; N],
) -> [Formula<'b>; N] {
    let builder = first[0].builder;
    let regs = builder.borrow_mut().start_loop(&first.map(|value| value.reg));
    let variables = std::array::from_fn(|place| Formula { builder, reg: regs[place] });
    let goes_on = goes_on(variables).reg;
    builder.borrow_mut().leave_unless(goes_on);
    let next = step(variables).map(|value| value.reg);
    builder.borrow_mut().end_loop(goes_on, &regs, &next);
    variables
}

macro_rules! operators {
    ($($Trait:ident $method:ident $op:ident)*) => {$(
        impl<'b, B: Beside<'b>> $Trait<B> for Formula<'b> {
            type Output = Self;

            fn $method(self, other: B) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }
    )*};
}

operators! {
    Add add Add
    Sub sub Subtract
    Mul mul Multiply
    Div div Divide
    BitAnd bitand BitwiseAnd
    BitOr bitor BitwiseOr
    Shr shr BitwiseRightShift
}

impl Neg for Formula<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::Negative)
    }
}

impl Not for Formula<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(UnaryOp::BitwiseInvert)
    }
}
