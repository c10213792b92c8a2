//! Settles the dtypes of the table's operations.

// In the order in which rustdoc shows their methods.
pub(crate) mod functions;
pub(crate) mod composite;
pub(crate) mod closeness;
mod formulas;

mod folds;
pub(crate) mod operators;
pub(crate) mod powers;
mod ufunc;

use std::cmp::Ordering;

use crate::array::{Arg, Array, Call, Operand, Term};
use crate::dtype::{Casting, DType, Kind, Scalar};
use crate::error::{During, Result, bail};
use crate::expr::{BinaryOp, UnaryOp};
use crate::graph::Op;

/// Applies a row of the table to an array.
pub fn unary(op: UnaryOp, x: &Array) -> Result<Array> {
    checked_unary_call(op, x).and_then(Call::defer).during(op.name())
}

fn checked_unary_call(op: UnaryOp, x: &Array) -> Result<Call<'_>> {
    let dtype = x.inferred(op.takes().dtype(x.dtype(), x.dtype()));
    if op.device_text(dtype).is_none() {
        bail!(DType, "not defined for {dtype}{}", remedy(dtype));
    }
    Ok(unary_call(op, x, dtype))
}

/// Applies a row of the table to two operands.
pub fn binary<'a, 'b>(
    op: BinaryOp,
    a: impl Into<Operand<'a>>,
    b: impl Into<Operand<'b>>,
) -> Result<Array> {
    binary_terms(op, a.into().term(), b.into().term())
}

fn binary_terms(op: BinaryOp, a: Term, b: Term) -> Result<Array> {
    binary_call(op, a, b).and_then(Call::defer).during(op.name())
}

/// `target op= value`.
pub fn in_place(op: BinaryOp, target: &Array, value: Operand) -> Result<()> {
    target.write(value, |target, value| update_call(op, target, value)).during(op.name())
}

/// `old op value`, if its dtype can go back into `old`.
pub(crate) fn update_call<'a>(op: BinaryOp, old: &'a Array, value: Term<'a>) -> Result<Call<'a>> {
    let call = binary_call(op, Term::Array(old), value)?;
    if !call.dtype.can_cast(old.dtype(), Casting::SameKind) {
        let remedy = match op {
            BinaryOp::Divide if !call.dtype.is_complex() => "`floor_divide` for a whole number",
            _ => "`set` to cast it",
        };
        bail!(
            DType,
            "the {} result cannot go into an array of {} under the same_kind rule; use {remedy}",
            call.dtype,
            old.dtype()
        );
    }
    Ok(call)
}

fn remedy(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool => "; use the logical functions, or `astype` to an integer dtype",
        _ => "",
    }
}

fn unary_call(op: UnaryOp, x: &Array, dtype: DType) -> Call<'_> {
    Call::new(Op::Unary(op, dtype), [Arg::Array(x)], op.gives(dtype))
}

fn binary_call<'a>(op: BinaryOp, a: Term<'a>, b: Term<'a>) -> Result<Call<'a>> {
    let (a_dtype, b_dtype) = (a.dtype_beside(b), b.dtype_beside(a));
    let in_numpy = op.takes().dtype(a_dtype, b_dtype);
    let dtype = match (a, b) {
        (Term::Array(array), _) | (_, Term::Array(array)) => array.inferred(in_numpy),
        _ => in_numpy,
    };
    if op.device_text(dtype).is_none() {
        bail!(DType, "not defined for {a_dtype} and {b_dtype}{}", remedy(dtype));
    }
    if let (BinaryOp::Pow, Term::Array(base), Term::Scalar(exponent)) = (op, a, b)
        && let Some(shortcut) = power_shortcut(exponent, dtype)?
    {
        return Ok(unary_call(shortcut, base, dtype));
    }
    if let (BinaryOp::Pow, Term::Array(base), Term::Scalar(exponent)) = (op, a, b)
        && let Some(power) = crate::ops::elementwise::powers::fixed_power(exponent, dtype)
    {
        return Ok(Call::new(Op::Call(power), [Arg::Array(base)], dtype));
    }
    if op.holds_for(Ordering::Equal).is_some() {
        if dtype != in_numpy
            && let Some((a, b)) = as_integers(op, a, b)
        {
            return binary_call(op, a, b);
        } else if let Some(call) = integer_comparison(op, a, b) {
            return Ok(call);
        }
    }
    Ok(Call::new(Op::Binary(op, dtype), [a.to_arg(dtype)?, b.to_arg(dtype)?], op.gives(dtype)))
}

/// The cheaper operation that NumPy, too, runs for these exponents.
fn power_shortcut(exponent: Scalar, dtype: DType) -> Result<Option<UnaryOp>> {
    Ok(match exponent {
        // As in NumPy, the error is that the exponent does not fit.
        Scalar::Int(..0) if dtype.kind() == Kind::Unsigned => None,
        Scalar::Int(..0) if dtype.is_integer() => {
            bail!(Value, "integers cannot be raised to the power {exponent}; `astype` to a float")
        }
        Scalar::Int(2) | Scalar::Float(2.0) => Some(UnaryOp::Square),
        Scalar::Int(-1) | Scalar::Float(-1.0) => Some(UnaryOp::Reciprocal),
        Scalar::Float(0.5) => Some(UnaryOp::Sqrt),
        _ => None,
    })
}

/// Integers that compare as an array of integers and a float do. f32 would round the array.
fn as_integers<'a>(op: BinaryOp, a: Term<'a>, b: Term<'a>) -> Option<(Term<'a>, Term<'a>)> {
    let (bound, array_is_less) = match (a, b) {
        (Term::Array(_), Term::Scalar(Scalar::Float(bound))) => (bound, Ordering::Less),
        (Term::Scalar(Scalar::Float(bound)), Term::Array(_)) => (bound, Ordering::Greater),
        _ => return None,
    };
    // The bound moves to the neighbouring integer on whose side of it the test puts a tie.
    let as_tie = |side: Ordering| op.holds_for(side) == op.holds_for(Ordering::Equal);
    let whole = Term::Scalar(Scalar::Int(match bound {
        _ if bound.is_nan() => return None,
        _ if as_tie(array_is_less) => bound.floor() as i128,
        _ if as_tie(array_is_less.reverse()) || bound.fract() == 0.0 => bound.ceil() as i128,
        _ => i128::MAX,
    }));
    Some(if array_is_less == Ordering::Less { (a, whole) } else { (whole, b) })
}

/// A comparison of integers that no one dtype holds, which must still be exact.
fn integer_comparison<'a>(op: BinaryOp, a: Term<'a>, b: Term<'a>) -> Option<Call<'a>> {
    let (array, scalar, array_is_first) = match (a, b) {
        (Term::Array(a), Term::Array(b)) => {
            let crosses =
                |x: &Array, y: &Array| x.dtype() == DType::U64 && y.dtype().kind() == Kind::Signed;
            let args = [Arg::Array(a), Arg::Array(b)];
            return (crosses(a, b) || crosses(b, a))
                .then(|| Call::new(Op::CompareAcrossSigns(op), args, DType::Bool));
        }
        (Term::Array(array), Term::Scalar(Scalar::Int(scalar))) => (array, scalar, true),
        (Term::Scalar(Scalar::Int(scalar)), Term::Array(array)) => (array, scalar, false),
        _ => return None,
    };
    let (min, max) = array.dtype().integer_range();
    if (min..=max).contains(&scalar) {
        return None;
    }
    // Every element lies on the same side of the scalar as zero does.
    let holds = op.holds_for(if array_is_first { 0.cmp(&scalar) } else { scalar.cmp(&0) })?;
    let constant = if holds { BinaryOp::Equal } else { BinaryOp::NotEqual };
    Some(Call::new(Op::Binary(constant, array.dtype()), [Arg::Array(array); 2], DType::Bool))
}
