//! C's conversions and operators, with a result for every case that C leaves undefined.

use super::{Parsed, fault};
use crate::dtype::{DType, Kind};
use crate::expr::{BinaryOp, Formula, UnaryOp};

fn check_not_half(dtype: DType, at: usize) -> Parsed<()> {
    if dtype.is_half() {
        fault!(at, "{} has no arithmetic or conversions; cast, or use convert_f16", dtype.c_name());
    }
    Ok(())
}

/// Converts as an assignment does, except that it drops no imaginary part.
pub(super) fn convert(value: Formula<'_>, to: DType, at: usize) -> Parsed<Formula<'_>> {
    let from = value.dtype();
    if from != to {
        check_not_half(from, at).and(check_not_half(to, at))?;
    }
    if from.is_complex() && !to.is_complex() {
        fault!(at, "{} would lose its imaginary part as {}; take `.x`", from.c_name(), to.c_name());
    }
    Ok(value.cast(to))
}

pub(super) fn truth(value: Formula<'_>, at: usize) -> Parsed<Formula<'_>> {
    check_not_half(value.dtype(), at).map(|()| value.cast(DType::Bool))
}

/// The integer promotions.
pub(super) fn promote(value: Formula<'_>, at: usize) -> Parsed<Formula<'_>> {
    check_not_half(value.dtype(), at)?;
    Ok(if value.dtype().itemsize() < 4 { value.cast(DType::I32) } else { value })
}

/// The usual arithmetic conversions.
pub(super) fn balance<const N: usize>(
    mut values: [Formula<'_>; N],
    at: usize,
) -> Parsed<[Formula<'_>; N]> {
    for value in &mut values {
        *value = promote(*value, at)?;
    }
    let dtypes = values.map(Formula::dtype).into_iter();
    let inexact = dtypes.clone().filter(|dtype| dtype.is_inexact()).reduce(DType::promote);
    let widest = dtypes.max_by_key(|dtype| (dtype.itemsize(), dtype.kind() == Kind::Unsigned));
    Ok(values.map(|value| inexact.or(widest).map_or(value, |common| value.cast(common))))
}

pub(super) fn prefix<'b>(operator: &str, a: Formula<'b>, at: usize) -> Parsed<Formula<'b>> {
    if operator == "!" {
        return truth(a, at).map(|a| !a);
    } else if operator == "&" {
        fault!(at, "there are no pointers; `&` only marks a second result, as in `frexp(x, &e)`");
    }
    let a = promote(a, at)?;
    match operator {
        "+" => Ok(a),
        "-" => Ok(-a),
        _ if a.dtype().is_integer() => Ok(!a),
        _ => fault!(at, "`~` does not take {}", a.dtype().c_name()),
    }
}

pub(super) fn infix<'b>(
    operator: &str,
    left: Formula<'b>,
    right: Formula<'b>,
    at: usize,
) -> Parsed<Formula<'b>> {
    let [a, b] = balance([left, right], at)?;
    let dtype = a.dtype();
    let op = match operator {
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Subtract,
        "==" => BinaryOp::Equal,
        "!=" => BinaryOp::NotEqual,
        // A real factor is not made complex first, which would turn an infinity into NaN.
        "*" | "/" if dtype.is_complex() && !right.dtype().is_complex() => {
            let op = if operator == "*" { BinaryOp::Multiply } else { BinaryOp::Divide };
            let part = |part| a.unary(part).binary(op, right.cast(dtype.real_part()));
            return Ok(part(UnaryOp::Real).complex(part(UnaryOp::Imag)));
        }
        "*" if dtype.is_complex() && !left.dtype().is_complex() => {
            return infix("*", right, left, at);
        }
        "*" => BinaryOp::Multiply,
        "/" if dtype.is_inexact() => BinaryOp::Divide,
        _ if dtype.is_complex() => fault!(at, "`{operator}` does not take {}", dtype.c_name()),
        "<" => BinaryOp::Less,
        "<=" => BinaryOp::LessEqual,
        ">" => BinaryOp::Greater,
        ">=" => BinaryOp::GreaterEqual,
        "^" if dtype.is_inexact() => fault!(at, "`^` is for the bits of integers; use `pow`"),
        _ if dtype.is_inexact() => fault!(at, "`{operator}` does not take {}", dtype.c_name()),
        "&" => BinaryOp::BitwiseAnd,
        "|" => BinaryOp::BitwiseOr,
        "^" => BinaryOp::BitwiseXor,
        "/" => return Ok(divide(a, b).0),
        "%" => return Ok(divide(a, b).1),
        _ => return Ok(shift(operator, promote(left, at)?, right)),
    };
    Ok(a.binary(op, b))
}

/// The quotient rounded toward zero, and its remainder. Both are 0 where `b` is.
fn divide<'b>(a: Formula<'b>, b: Formula<'b>) -> (Formula<'b>, Formula<'b>) {
    let (floor, rest) = (a.binary(BinaryOp::FloorDivide, b), a.binary(BinaryOp::Remainder, b));
    let was_lowered = rest.cast(DType::Bool) & a.binary(BinaryOp::BitwiseXor, b).lt(0);
    (was_lowered.select(floor + 1, floor), was_lowered.select(rest - b, rest))
}

/// A negative count, or one of the width or more, shifts every bit out.
fn shift<'b>(operator: &str, a: Formula<'b>, count: Formula<'b>) -> Formula<'b> {
    let count = count.cast(DType::U64).binary(BinaryOp::Minimum, 64).cast(a.dtype());
    if operator == "<<" { a.binary(BinaryOp::BitwiseLeftShift, count) } else { a >> count }
}
