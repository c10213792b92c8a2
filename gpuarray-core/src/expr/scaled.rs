//! Products with the exponent kept apart, so that no grouping of the factors overflows.
//!
//! NumPy multiplies from left to right. In any other order a partial product can leave the range
//! where that loop does not, and an infinity that then meets a zero gives NaN.

use std::cell::RefCell;
use std::sync::Arc;

use super::{BinaryOp, Builder, Fold, Formula, Program, Reducer, Reduction, Reg, UnaryOp};
use crate::dtype::{Constant, DType};

/// The number `significand * 2^exponent`. The significand may be any float or complex number.
#[derive(Clone, Copy)]
pub(crate) struct Scaled {
    significand: Reg,
    /// An i64, which no array has enough factors to overflow.
    exponent: Reg,
}

impl Scaled {
    pub fn of(builder: &mut Builder, x: Reg) -> Self {
        Self { significand: x, exponent: builder.constant(0, DType::I64) }
    }

    /// The product of nothing, with a significand of `dtype`.
    pub fn identity(dtype: DType) -> Vec<Constant> {
        vec![Constant::cast(1, dtype), Constant::cast(0, DType::I64)]
    }

    /// The fold that multiplies such numbers.
    pub fn fold(dtype: DType) -> Fold {
        Reduction { reducer: Reducer::ScaledProduct, dtype, length: 0 }.fold()
    }

    /// Declares one as the program's next two arguments.
    pub fn arguments(builder: &mut Builder, dtype: DType) -> Self {
        builder.arguments([dtype, DType::I64].into_iter())[..].into()
    }

    /// The product or the quotient. Scaling is exact, so it rounds as the plain operation does.
    pub fn join(self, builder: &mut Builder, op: BinaryOp, other: Self) -> Self {
        let exponents = if op == BinaryOp::Divide { BinaryOp::Subtract } else { BinaryOp::Add };
        let [significand, exponent] = formulas(builder, self.significand, |a| {
            let (a, a_shift) = near_one(a);
            let (b, b_shift) = near_one(a.with_reg(other.significand));
            let given = a.with_reg(self.exponent).binary(exponents, a.with_reg(other.exponent));
            [a.binary(op, b), given + a_shift.binary(exponents, b_shift).cast(DType::I64)]
        });
        Self { significand, exponent }
    }

    /// A product of two that does not scale them, and then whether that was safe, as it mostly is.
    pub fn shortcut(dtype: DType) -> Arc<Program> {
        let mut builder = Builder::default();
        let [a, b] = [(); 2].map(|()| Self::arguments(&mut builder, dtype));
        let results = formulas(&mut builder, a.significand, |x| {
            let (product, format) = (x * x.with_reg(b.significand), Format::of(dtype));
            // The smaller part of a complex product needs room below the greater.
            let (size, least) = match dtype.is_complex() {
                true => {
                    let [re, im] = [UnaryOp::Real, UnaryOp::Imag].map(|part| product.unary(part));
                    (re.unary(UnaryOp::Abs) + im.unary(UnaryOp::Abs), -format.bias / 4)
                }
                false => (product.unary(UnaryOp::Abs), 1 - format.bias),
            };
            let is_safe = size.gt(2f64.powi(least)) & size.lt(f64::INFINITY);
            [product, x.with_reg(a.exponent) + x.with_reg(b.exponent), is_safe]
        });
        builder.finish(results.into()).0
    }

    /// The plain number.
    pub fn value(self, builder: &mut Builder) -> Reg {
        let [value] = formulas(builder, self.significand, |x| {
            let (format, (x, shift)) = (Format::of(x.dtype()), near_one(x));
            let exponent = x.with_reg(self.exponent) + shift.cast(DType::I64);
            // Each half is the exponent of a normal number, and the two span every result.
            let exponent = exponent.binary(BinaryOp::Minimum, 2 * format.bias);
            let exponent = exponent.binary(BinaryOp::Maximum, 2 - 2 * format.bias).cast(DType::I32);
            let half = exponent >> 1;
            let [first, second] = [half, exponent - half].map(|n| {
                format.power((n + format.bias).binary(BinaryOp::BitwiseLeftShift, format.shift))
            });
            [times_real(times_real(x, first), second)]
        });
        value
    }
}

impl From<&[Reg]> for Scaled {
    fn from(state: &[Reg]) -> Self {
        Self { significand: state[0], exponent: state[1] }
    }
}

impl From<Scaled> for Vec<Reg> {
    fn from(scaled: Scaled) -> Self {
        vec![scaled.significand, scaled.exponent]
    }
}

/// Appends to `builder` the formulas that `write` makes of `first`.
fn formulas<const N: usize>(
    builder: &mut Builder,
    first: Reg,
    write: impl FnOnce(Formula) -> [Formula; N],
) -> [Reg; N] {
    let lent = RefCell::new(std::mem::take(builder));
    let results = write(Formula { builder: &lent, reg: first }).map(|result| result.reg);
    *builder = lent.into_inner();
    results
}

/// Where a float keeps its exponent within its top 32 bits, which GPUs work on quickly.
#[derive(Clone, Copy)]
struct Format {
    dtype: DType,
    shift: i32,
    bias: i32,
}

impl Format {
    fn of(dtype: DType) -> Self {
        match dtype.real_part() {
            DType::F32 => Self { dtype: DType::F32, shift: 23, bias: 127 },
            dtype => Self { dtype, shift: 20, bias: 1023 },
        }
    }

    /// The biased exponent of the real `x` as an i32, not shifted down.
    fn field(self, x: Formula) -> Formula {
        let top = match self.dtype {
            DType::F32 => x.bitcast(DType::I32),
            _ => (x.bitcast(DType::I64) >> 32).cast(DType::I32),
        };
        top & ((2 * self.bias + 1) << self.shift)
    }

    /// The power of two that has this `field`.
    fn power(self, field: Formula) -> Formula {
        match self.dtype {
            DType::F32 => field,
            _ => field.cast(DType::I64).binary(BinaryOp::BitwiseLeftShift, 32),
        }
        .bitcast(self.dtype)
    }
}

/// `x` over a power of two that takes it below 4 and far from underflow, and that power's exponent.
/// Zeros, infinities and NaN stay what they are.
fn near_one(x: Formula) -> (Formula, Formula) {
    let format = Format::of(x.dtype());
    let field = match x.dtype().is_complex() {
        true => {
            let [re, im] = [UnaryOp::Real, UnaryOp::Imag].map(|part| format.field(x.unary(part)));
            re.binary(BinaryOp::Maximum, im)
        }
        false => format.field(x),
    };
    // The reciprocal of any greater power is not a normal number.
    let field = field.binary(BinaryOp::Minimum, (2 * format.bias - 1) << format.shift);
    let reciprocal =
        format.power(field.constant((2 * format.bias) << format.shift, DType::I32) - field);
    (times_real(x, reciprocal), (field >> format.shift) - format.bias)
}

/// A complex product would make NaN of an infinite part.
fn times_real<'b>(x: Formula<'b>, factor: Formula<'b>) -> Formula<'b> {
    match x.dtype().is_complex() {
        true => (x.unary(UnaryOp::Real) * factor).complex(x.unary(UnaryOp::Imag) * factor),
        false => x * factor,
    }
}
