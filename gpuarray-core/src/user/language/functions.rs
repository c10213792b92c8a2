//! The built-in functions: those of C, and every row of the library's tables.
//!
//! Each of C's takes the common type of its arguments, as with `<tgmath.h>`. Its names for one type,
//! such as `sinf`, `csin` and `csinf`, convert to that type first.

use super::arithmetic::{balance, convert, promote};
use super::draws::is_draw;
use super::{Parsed, fault};
use crate::dtype::DType;
use crate::expr::{BinaryOp, Formula, Instr, Role, Takes, Ufunc, UnaryOp};

/// What a function makes of its arguments, once they have one type.
#[derive(Clone, Copy)]
enum Function {
    Row(Ufunc),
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

/// The rows that C has too, with the same meaning.
#[rustfmt::skip]
const SHARED_WITH_C: &[&str] = &[
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "conj", "copysign",
    "cos", "cosh", "erf", "erfc", "exp", "exp2", "expm1", "floor", "frexp", "hypot", "imag",
    "isfinite", "isinf", "isnan", "ldexp", "log", "log10", "log1p", "log2", "modf", "nextafter",
    "pow", "real", "signbit", "sin", "sinh", "sqrt", "tan", "tanh", "trunc",
];

fn function(name: &str) -> Option<Function> {
    use Domain::{Any, IntegerOrReal, Real, RealOrComplex};
    use UnaryOp::{Abs, Cos, Imag, Sin, Sqrt, Square};
    let formula = Function::Formula;
    Some(match name {
        "fabs" => Function::Row(Ufunc::Abs),
        "rint" | "nearbyint" => Function::Row(Ufunc::Round),
        "abs" | "labs" | "llabs" => formula(1, Any, |x| x[0].unary(Abs)),
        "min" => formula(2, IntegerOrReal, |x| x[0].binary(BinaryOp::FMin, x[1])),
        "max" => formula(2, IntegerOrReal, |x| x[0].binary(BinaryOp::FMax, x[1])),
        "clamp" => formula(3, IntegerOrReal, |x| {
            x[0].binary(BinaryOp::FMax, x[1]).binary(BinaryOp::FMin, x[2])
        }),
        "clip" => formula(3, IntegerOrReal, |x| {
            x[0].binary(BinaryOp::Maximum, x[1]).binary(BinaryOp::Minimum, x[2])
        }),
        "remainder" => formula(2, Real, |x| remainder_to_nearest(x[0], x[1])),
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
        _ if SHARED_WITH_C.contains(&name) => Function::Row(row(name)?),
        _ => return None,
    })
}

/// The row that has `name` in Rust or in Python.
fn row(name: &str) -> Option<Ufunc> {
    Ufunc::all().find(|ufunc| ufunc.name() == name || ufunc.row().numpy_names.contains(&name))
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

/// How many results the function has after its value. Each goes to an argument.
pub(super) fn further_results(name: &str) -> usize {
    match resolve(name) {
        Some((Function::Row(ufunc), _)) => ufunc.nout() - 1,
        Some(_) => 0,
        None => row(name).map_or(0, |ufunc| ufunc.nout() - 1),
    }
}

pub(super) fn call<'b>(
    name: &str,
    arguments: &[Formula<'b>],
    at: usize,
) -> Parsed<Vec<Formula<'b>>> {
    let converted = |value, from, to| Ok(vec![convert(value, from, at)?.cast(to)]);
    match (name, arguments) {
        ("ga_half2float", &[half]) => return converted(half, DType::F16, DType::F32),
        ("ga_float2half", &[float]) => return converted(float, DType::F32, DType::F16),
        _ => {}
    }
    let in_c = resolve(name);
    let Some((function, named)) = in_c.or_else(|| Some((Function::Row(row(name)?), None))) else {
        if is_draw(name) {
            fault!(at, "`{name}` takes a generator first");
        }
        fault!(at, "there is no function `{name}`")
    };
    let roles = match function {
        Function::Row(ufunc) => ufunc.row().operands,
        Function::Formula(count, ..) => &[Role::Number; 3][..count],
    };
    if arguments.len() != roles.len() {
        let further = further_results(name);
        fault!(
            at,
            "`{name}` takes {} arguments, not {}",
            roles.len() + further,
            arguments.len() + further
        );
    }
    let numbers = arguments.iter().zip(roles).filter(|(_, role)| **role != Role::Integer);
    let numbers: Vec<_> = numbers.map(|(&number, _)| number).collect();
    let mut common = numbers[0];
    for &number in &numbers {
        common = balance([common, number], at)?[0];
    }
    let common = common.dtype();
    let inexact = if common.is_inexact() { common } else { DType::F64 };
    let dtype = named.unwrap_or(match function {
        Function::Formula(_, Domain::Any | Domain::IntegerOrReal, _) => common,
        Function::Row(ufunc) if in_c.is_none() => {
            // Arguments of one type keep it, as arrays do.
            let own = numbers[0].dtype();
            let given = if numbers.iter().all(|it| it.dtype() == own) { own } else { common };
            let takes = ufunc.row().takes;
            if takes == Takes::Inexact { inexact } else { takes.dtype(given, given) }
        }
        _ => inexact,
    });
    let is_taken = match function {
        Function::Row(ufunc) => ufunc.is_defined_for(dtype),
        Function::Formula(_, Domain::Real | Domain::IntegerOrReal, _) => !dtype.is_complex(),
        Function::Formula(..) => true,
    };
    if !is_taken {
        fault!(at, "`{name}` does not take {}", dtype.c_name());
    }
    let operands = arguments.iter().zip(roles).map(|(&argument, role)| match role {
        Role::Integer => exponent(argument, at),
        _ if dtype == DType::Bool => Ok(argument.cast(dtype)),
        _ => convert(argument, dtype, at),
    });
    let operands = operands.collect::<Parsed<Vec<_>>>()?;
    Ok(match function {
        Function::Formula(.., formula) => vec![formula(&operands)],
        Function::Row(ufunc) => {
            let regs: Vec<_> = operands.iter().map(|operand| operand.reg).collect();
            let results = ufunc.append(&mut operands[0].builder.borrow_mut(), dtype, &regs);
            results.into_iter().map(|reg| operands[0].with_reg(reg)).collect()
        }
    })
}

/// An operand that must be an integer, as i64.
fn exponent(value: Formula<'_>, at: usize) -> Parsed<Formula<'_>> {
    match promote(value, at)?.dtype() {
        DType::U64 => Ok(value.binary(BinaryOp::Minimum, i64::MAX).cast(DType::I64)),
        dtype if dtype.is_integer() => Ok(value.cast(DType::I64)),
        dtype => fault!(at, "the exponent must be an integer, not {}", dtype.c_name()),
    }
}

/// What is left of `x` after the nearest multiple of `y`, or the even one of two. It is exact.
fn remainder_to_nearest<'b>(x: Formula<'b>, y: Formula<'b>) -> Formula<'b> {
    let step = y.unary(UnaryOp::Abs);
    // This takes away an even multiple, and leaves less than two steps.
    let rest = x.binary(BinaryOp::FMod, step + step).unary(UnaryOp::Abs);
    let less_one = rest - step;
    let lowered = (less_one + less_one).lt(step).select(less_one, less_one - step);
    let nearest = (rest + rest).gt(step).select(lowered, rest);
    x.unary(UnaryOp::SignBit).select(-nearest, nearest)
}

fn round_half_away(x: Formula<'_>) -> Formula<'_> {
    let whole = x.unary(UnaryOp::Trunc);
    let away = whole + x.constant(1, x.dtype()).binary(BinaryOp::CopySign, x);
    (x - whole).unary(UnaryOp::Abs).binary(BinaryOp::GreaterEqual, 0.5).select(away, whole)
}
