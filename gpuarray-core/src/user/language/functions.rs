//! The math and complex functions.
//!
//! Each takes the common type of its arguments, as with `<tgmath.h>`. C's names for one type, such
//! as `sinf`, `csin` and `csinf`, convert to that type first.

use super::arithmetic::{balance, convert};
use super::{Parsed, fault};
use crate::dtype::DType;
use crate::expr::{BinaryOp, Formula, Instr, UnaryOp};

/// What a function makes of its arguments, once they have one type.
#[derive(Clone, Copy)]
enum Function {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Formula(usize, Domain, for<'b> fn(&[Formula<'b>]) -> Formula<'b>),
}

/// The types that a function takes. Where it does not take integers, they become `double`.
#[derive(Clone, Copy, PartialEq)]
enum Domain {
    Any,
    IntegerOrReal,
    RealOrComplex,
    Real,
}

/// The rows of the op table that mean in C what their name says.
const FROM_TABLE: &[&str] = &[
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "ceil",
    "conj",
    "copysign",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "exp2",
    "expm1",
    "floor",
    "hypot",
    "imag",
    "isfinite",
    "isinf",
    "isnan",
    "log",
    "log10",
    "log1p",
    "log2",
    "nextafter",
    "pow",
    "real",
    "signbit",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "trunc",
];

fn function(name: &str) -> Option<Function> {
    use Domain::{Any, IntegerOrReal, Real, RealOrComplex};
    use UnaryOp::{Abs, Cos, Imag, Sin, Sqrt, Square};
    let formula = Function::Formula;
    Some(match name {
        "fabs" => Function::Unary(Abs),
        "rint" | "nearbyint" => Function::Unary(UnaryOp::Round),
        "abs" | "labs" | "llabs" => formula(1, Any, |x| x[0].unary(Abs)),
        "min" => formula(2, IntegerOrReal, |x| x[0].binary(BinaryOp::FMin, x[1])),
        "max" => formula(2, IntegerOrReal, |x| x[0].binary(BinaryOp::FMax, x[1])),
        "fmin" => formula(2, Real, |x| x[0].binary(BinaryOp::FMin, x[1])),
        "fmax" => formula(2, Real, |x| x[0].binary(BinaryOp::FMax, x[1])),
        "fdim" => {
            formula(2, Real, |x| (!x[0].binary(BinaryOp::LessEqual, x[1])).select(x[0] - x[1], 0))
        }
        "rsqrt" => formula(1, Real, |x| x[0].unary(Sqrt).unary(UnaryOp::Reciprocal)),
        "round" => formula(1, Real, |x| round_half_away(x[0])),
        "fmod" => formula(2, Real, |x| x[0].binary(BinaryOp::FMod, x[1])),
        "fma" => formula(3, Real, |x| {
            let (instr, dtype) = (Instr::MultiplyAdd(x[0].reg, x[1].reg, x[2].reg), x[0].dtype());
            x[0].with(|builder| builder.push(instr, dtype))
        }),
        "arg" => formula(1, RealOrComplex, |x| {
            x[0].unary(Imag).binary(BinaryOp::Atan2, x[0].unary(UnaryOp::Real))
        }),
        "norm" => formula(1, RealOrComplex, |x| {
            x[0].unary(UnaryOp::Real).unary(Square) + x[0].unary(Imag).unary(Square)
        }),
        "complex" => formula(2, Real, |x| x[0].complex(x[1])),
        "polar" => formula(2, Real, |x| (x[0] * x[1].unary(Cos)).complex(x[0] * x[1].unary(Sin))),
        "polar_unit" => formula(1, Real, |x| x[0].unary(Cos).complex(x[0].unary(Sin))),
        _ if !FROM_TABLE.contains(&name) => return None,
        _ => match UnaryOp::ALL.iter().find(|op| op.name() == name) {
            Some(&op) => Function::Unary(op),
            None => Function::Binary(*BinaryOp::ALL.iter().find(|op| op.name() == name)?),
        },
    })
}

/// The function, and the type to which its name converts the arguments.
fn resolve(name: &str) -> Option<(Function, Option<DType>)> {
    let (single, complex) = (name.strip_suffix('f'), name.strip_prefix('c'));
    let readings = [
        (Some(name), None),
        (single, Some(if name == "conjf" { DType::ComplexF32 } else { DType::F32 })),
        (complex, Some(DType::ComplexF64)),
        (complex.and_then(|name| name.strip_suffix('f')), Some(DType::ComplexF32)),
    ];
    readings.into_iter().find_map(|(name, dtype)| Some((function(name?)?, dtype)))
}

pub(super) fn call<'b>(name: &str, arguments: &[Formula<'b>], at: usize) -> Parsed<Formula<'b>> {
    match (name, arguments) {
        ("ga_half2float", [half]) => return Ok(convert(*half, DType::F16, at)?.cast(DType::F32)),
        ("ga_float2half", [float]) => return Ok(convert(*float, DType::F32, at)?.cast(DType::F16)),
        _ => {}
    }
    let Some((function, named)) = resolve(name) else {
        fault!(at, "there is no function `{name}`")
    };
    let domain_of = |complex: Option<_>| complex.map_or(Domain::Real, |_| Domain::RealOrComplex);
    let (count, domain) = match function {
        Function::Unary(op) => (1, domain_of(op.device_text(DType::ComplexF32))),
        Function::Binary(op) => (2, domain_of(op.device_text(DType::ComplexF32))),
        Function::Formula(count, domain, _) => (count, domain),
    };
    if arguments.len() != count {
        fault!(at, "`{name}` takes {count} arguments, not {}", arguments.len());
    }
    let common =
        balance([arguments[0], arguments[count / 2], arguments[count - 1]], at)?[0].dtype();
    let keeps_integers = matches!(domain, Domain::Any | Domain::IntegerOrReal);
    let dtype =
        named.unwrap_or(if common.is_inexact() || keeps_integers { common } else { DType::F64 });
    if dtype.is_complex() && matches!(domain, Domain::Real | Domain::IntegerOrReal) {
        fault!(at, "`{name}` does not take {}", dtype.c_name());
    }
    let arguments = arguments.iter().map(|&argument| convert(argument, dtype, at));
    let arguments = arguments.collect::<Parsed<Vec<_>>>()?;
    Ok(match function {
        Function::Unary(op) => arguments[0].unary(op),
        Function::Binary(op) => arguments[0].binary(op, arguments[1]),
        Function::Formula(.., formula) => formula(&arguments),
    })
}

fn round_half_away(x: Formula<'_>) -> Formula<'_> {
    let whole = x.unary(UnaryOp::Trunc);
    let away = whole + x.constant(1, x.dtype()).binary(BinaryOp::CopySign, x);
    (x - whole).unary(UnaryOp::Abs).binary(BinaryOp::GreaterEqual, 0.5).select(away, whole)
}
