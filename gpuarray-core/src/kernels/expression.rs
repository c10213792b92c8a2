//! A program's nodes as C statements.

use std::fmt::Write;

use super::library::{c_type, instantiate};
use crate::dtype::{Constant, DType, Kind};
use crate::expr::{BinaryOp, Instr, Program, Reg};

pub(super) fn name(reg: Reg) -> String {
    format!("v{}", reg.index())
}

/// One declaration for each node. `outside` gives the values that come from beyond the program.
pub(super) fn statements(program: &Program, outside: impl Fn(Instr, DType) -> String) -> String {
    statements_where(program, |_| true, outside)
}

/// The same for the nodes whose numbers are `wanted`.
pub(super) fn statements_where(
    program: &Program,
    wanted: impl Fn(usize) -> bool,
    outside: impl Fn(Instr, DType) -> String,
) -> String {
    const DEFINED: &str = "an operation's dtype is checked at the call";
    let mut text = String::new();
    for (number, node) in program.nodes.iter().enumerate().filter(|node| wanted(node.0)) {
        let value = match node.instr {
            Instr::Constant(value)
                if node.dtype.widened() == node.dtype && is_float_zero(value) =>
            {
                zero(node.dtype)
            }
            Instr::Constant(value) => constant(value),
            Instr::Cast(a) => cast(&name(a), program.dtype(a), node.dtype),
            Instr::Bitcast(a) => from_bits(&to_bits(&name(a), program.dtype(a)), node.dtype),
            Instr::Unary(op, a) => {
                let row = op.device_text(program.dtype(a)).expect(DEFINED);
                instantiate(row, program.dtype(a)).replace("$a", &name(a))
            }
            Instr::Binary(BinaryOp::Pow, a, b) if program.halves(b).is_some() => {
                let halves = program.halves(b).expect("just seen");
                format!("ga_pow_halves_{}({}, {halves})", node.dtype.suffix(), name(a))
            }
            Instr::Binary(op, a, b) => {
                let row = op.device_text(program.dtype(a)).expect(DEFINED);
                instantiate(row, program.dtype(a)).replace("$a", &name(a)).replace("$b", &name(b))
            }
            Instr::Complex(a, b) => {
                format!("ga_make_{}({}, {})", node.dtype.suffix(), name(a), name(b))
            }
            Instr::Select(condition, a, b) => {
                format!("{} ? {} : {}", name(condition), name(a), name(b))
            }
            Instr::MultiplyAdd(a, b, c) => format!("fma({})", [a, b, c].map(name).join(", ")),
            Instr::MultiplyHigh(a, b) => format!("ga_mul_hi_u64({}, {})", name(a), name(b)),
            Instr::Philox { upper, operands } => {
                format!("ga_philox_u64({upper}, {})", operands.map(name).join(", "))
            }
            Instr::Variable(first) => name(first),
            Instr::Loop | Instr::While(_) | Instr::Assign(..) | Instr::Repeat => {
                text += &control(node.instr);
                continue;
            }
            Instr::Load(_)
            | Instr::Gather(..)
            | Instr::Position(_)
            | Instr::Scalar(_)
            | Instr::Argument(_) => outside(node.instr, node.dtype),
        };
        let _ = writeln!(text, "  {} v{number} = {value};", c_type(node.dtype));
    }
    text
}

fn control(instr: Instr) -> String {
    match instr {
        Instr::Loop => "  for (;;) {\n".into(),
        Instr::While(condition) => format!("  if (!{}) break;\n", name(condition)),
        Instr::Assign(variable, value) => format!("  {} = {};\n", name(variable), name(value)),
        _ => "  }\n".into(),
    }
}

fn is_float_zero(value: Constant) -> bool {
    value.dtype.is_inexact() && value.words().iter().all(|&word| word == 0)
}

/// A +0 that no compiler drops from a sum, in which it turns -0 into +0.
fn zero(dtype: DType) -> String {
    let part =
        format!("GA_OPAQUE_{}({})", dtype.real_part().suffix(), from_bits("0", dtype.real_part()));
    if dtype.is_complex() { format!("ga_make_{}({part}, {part})", dtype.suffix()) } else { part }
}

pub(super) fn constant(value: Constant) -> String {
    from_words(value.dtype, |word| format!("(ga_ulong){:#x}u", value.words()[word]))
}

/// A value of `dtype` from the 64-bit words that hold its bytes.
pub(super) fn from_words(dtype: DType, word: impl Fn(usize) -> String) -> String {
    let (real, imaginary) = match dtype {
        DType::ComplexF32 => (word(0), format!("({} >> 32)", word(0))),
        DType::ComplexF64 => (word(0), word(1)),
        _ => return from_bits(&word(0), dtype),
    };
    let part = |bits: String| from_bits(&bits, dtype.real_part());
    format!("ga_make_{}({}, {})", dtype.suffix(), part(real), part(imaginary))
}

fn from_bits(bits: &str, dtype: DType) -> String {
    match dtype {
        DType::F32 => format!("ga_f32_from_bits((ga_uint){bits})"),
        DType::F64 => format!("ga_f64_from_bits({bits})"),
        _ => format!("({}){bits}", c_type(dtype)),
    }
}

fn to_bits(value: &str, dtype: DType) -> String {
    match dtype {
        DType::F32 | DType::F64 => format!("ga_{}_to_bits({value})", dtype.suffix()),
        _ => value.into(),
    }
}

/// The casts that `Builder::cast` leaves: 16-bit floats meet only f32, and f64 when narrowing.
fn cast(a: &str, from: DType, to: DType) -> String {
    let part = to.real_part();
    // A compiler must not join a cast that rounds with the next one.
    let (from_size, size) = (from.real_part().itemsize(), part.itemsize());
    let rounds = part.is_inexact() && (from_size > size || from_size == size && from.is_integer());
    let to_part = |x: &str| match rounds {
        true => format!("GA_OPAQUE_{}(({}){x})", part.suffix(), c_type(part)),
        false => format!("({}){x}", c_type(part)),
    };
    match (from, to) {
        (DType::F16, _) => format!("ga_f16_to_f32({a})"),
        (DType::BF16, _) => format!("ga_f32_from_bits((ga_uint){a} << 16)"),
        (DType::F64, _) if to.is_half() => {
            cast(&format!("ga_round_to_odd_f64({a})"), DType::F32, to)
        }
        (_, DType::F16) => format!("ga_f32_to_f16({a})"),
        (_, DType::BF16) => format!("ga_round_to_bfloat_f32({a})"),
        _ => match (from.kind(), to.kind()) {
            (Kind::Complex, Kind::Bool) => format!("{a}.x != 0 || {a}.y != 0"),
            (_, Kind::Bool) => format!("{a} != 0"),
            (Kind::Complex, _) => {
                let [x, y] = ["x", "y"].map(|field| to_part(&format!("{a}.{field}")));
                format!("ga_make_{}({x}, {y})", to.suffix())
            }
            (_, Kind::Complex) => format!("ga_make_{}({}, 0)", to.suffix(), to_part(a)),
            (Kind::Float, Kind::Signed | Kind::Unsigned) => saturate(a, from, to),
            _ => to_part(a),
        },
    }
}

/// C leaves a float outside the integer's range undefined, so those are picked off first.
fn saturate(a: &str, from: DType, to: DType) -> String {
    let (min, max) = to.integer_range();
    // Zero and powers of two, which every float holds exactly.
    let bound = |value: i128| instantiate(&format!("{value}.0$f"), from);
    let limit = |value: i128| constant(Constant::cast(crate::Scalar::Int(value), to));
    format!(
        "{a} != {a} ? 0 : {a} <= {} ? {} : {a} >= {} ? {} : ({}){a}",
        bound(min),
        limit(min),
        bound(max + 1),
        limit(max),
        // Mesa 25 crashes on a cast straight to 8 bits.
        c_type(if to.itemsize() < 4 { DType::I32 } else { to })
    )
}
