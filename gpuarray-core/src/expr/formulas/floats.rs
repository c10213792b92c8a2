//! The parts of floating-point numbers, and short functions of them.

use std::f64::consts::{LOG2_E, PI};

use crate::dtype::DType;
use crate::expr::BinaryOp::{CopySign, FMod, FloorDivide, Maximum, Minimum, NextAfter, Remainder};
use crate::expr::UnaryOp::{Abs, Exp2, Floor, IsFinite, IsInf, Log1p, Sin, Trunc};
use crate::expr::{Formula, Scaled};

/// The bits of `FloorDivide` and `Remainder`. Floats share the one costly step of the two.
pub fn divmod<'b>([a, b]: [Formula<'b>; 2]) -> [Formula<'b>; 2] {
    if a.dtype().is_integer() {
        return [a.binary(FloorDivide, b), a.binary(Remainder, b)];
    }
    let (truncated, zero) = (a.binary(FMod, b), a.constant(0, a.dtype()));
    let is_exact = truncated.equals(0);
    let is_short = !is_exact & !truncated.lt(0).equals(b.lt(0));
    let remainder = is_short.select(truncated + b, truncated);
    let quotient = (a - truncated) / b;
    let quotient = is_short.select(quotient - 1, quotient);
    // The division may have landed just beside the integer.
    let below = quotient.unary(Floor);
    let whole = (quotient - below).gt(0.5).select(below + 1, below);
    // Products stand in for `a / b` where only its sign matters.
    let whole = quotient.equals(0).select(zero.binary(CopySign, a * unit(b)), whole);
    let whole = b.equals(0).select(a * (unit(b) * f64::INFINITY), whole);
    [whole, is_exact.select(zero.binary(CopySign, b), remainder)]
}

/// 1 with the sign of `x`.
fn unit(x: Formula) -> Formula {
    x.constant(1, x.dtype()).binary(CopySign, x)
}

pub fn frexp([x]: [Formula; 1]) -> [Formula; 2] {
    let (word, places, bias) = match x.dtype() {
        DType::F32 => (DType::I32, 23, 127),
        _ => (DType::I64, 52, 1023),
    };
    let field = i64::from(2 * bias + 1) << places;
    let is_subnormal = (x.bitcast(word) & field).equals(0);
    let bits = is_subnormal.select(x * 2f64.powi(places), x).bitcast(word);
    let biased = ((bits & field) >> places).cast(DType::I32);
    let exponent = is_subnormal.select(biased - places, biased) - (bias - 1);
    let fraction = ((bits & !field) | (i64::from(bias - 1) << places)).bitcast(x.dtype());
    let is_regular = x.unary(IsFinite) & !x.equals(0);
    [is_regular.select(fraction, x), is_regular.select(exponent, 0)]
}

pub fn ldexp<'b>([x, exponent]: [Formula<'b>; 2]) -> [Formula<'b>; 1] {
    // This leaves room to add the exponent of `x`.
    let exponent = exponent.binary(Minimum, i32::MAX).binary(Maximum, i32::MIN);
    [x.with(|builder| Scaled::from(&[x.reg, exponent.reg][..]).value(builder))]
}

pub fn modf([x]: [Formula; 1]) -> [Formula; 2] {
    let whole = x.unary(Trunc);
    [(!x.unary(IsInf)).select(x - whole, 0).binary(CopySign, x), whole]
}

pub fn spacing([x]: [Formula; 1]) -> [Formula; 1] {
    let above = x.constant(f64::INFINITY, x.dtype());
    let toward = if x.dtype() == DType::F16 { above } else { x.lt(0).select(-above, above) };
    [x.unary(IsFinite).select(x.binary(NextAfter, toward) - x, f64::NAN)]
}

pub fn logaddexp2<'b>([a, b]: [Formula<'b>; 2]) -> [Formula<'b>; 1] {
    let share = (-(a - b).unary(Abs)).unary(Exp2);
    // Equal infinities have no difference.
    [a.equals(b).select(a + 1, a.binary(Maximum, b) + share.unary(Log1p) * LOG2_E)]
}

pub fn sinc([x]: [Formula; 1]) -> [Formula; 1] {
    let angle = x * PI;
    // The result has long been 1 by then, and a complex quotient of subnormals would overflow.
    [(!x.unary(Abs).lt(1e-30)).select(angle.unary(Sin) / angle, 1)]
}
