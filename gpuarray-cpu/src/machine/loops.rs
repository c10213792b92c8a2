//! The loop over the lanes for each operation.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gpuarray_core::internal::{
    BinaryOp, BinaryVisitor, Instr, Native, Node, Program, UnaryVisitor, philox,
};
use gpuarray_core::{Complex, DType, Element, f16, with_element};
use half::slice::HalfFloatSliceExt;

use crate::math::{self, Real};
use crate::memory::with_size;
use crate::simd::{for_lanes, vectorised};

/// A closure, less the two other ways to call one that each `dyn Fn` has compiled for it.
pub(super) trait Body: Send + Sync {
    fn run(&self, operands: [&[u8]; 3], out: &mut [u8]);
}

impl<F: Fn([&[u8]; 3], &mut [u8]) + Send + Sync> Body for F {
    fn run(&self, operands: [&[u8]; 3], out: &mut [u8]) {
        self(operands, out);
    }
}

/// Fills the output's lanes from those of up to three inputs.
pub(super) struct Loop {
    pub body: Box<dyn Body>,
    /// A bit for each input that may have one lane that stands for all, as long as no other does.
    pub takes_uniform: u8,
}

impl Loop {
    fn new(run: impl Fn([&[u8]; 3], &mut [u8]) + Send + Sync + 'static) -> Self {
        Self { body: Box::new(run), takes_uniform: 0 }
    }
}

/// The loop of a node that computes from other nodes alone.
pub(super) fn loop_for(program: &Program, node: &Node) -> Loop {
    const DEFINED: &str = "an operation's dtype is checked at the call";
    match node.instr {
        Instr::Cast(a) => cast(program.dtype(a), node.dtype),
        Instr::Bitcast(_) => same_bits(),
        Instr::Unary(op, a) => match math::unary(op, program.dtype(a)) {
            Some(function) => Loop::new(function),
            None => op.visit_host(program.dtype(a), Looped).expect(DEFINED),
        },
        Instr::Binary(BinaryOp::Pow, _, exponent)
            if let Instr::Constant(exponent) = program.nodes[exponent.index()].instr
                && let Some(function) = math::small_power(exponent) =>
        {
            Loop::new(function)
        }
        Instr::Binary(op, a, _) => arithmetic(op, program.dtype(a))
            .or_else(|| division(op, program.dtype(a)))
            .or_else(|| math::binary(op, program.dtype(a)).map(Loop::new))
            .or_else(|| op.visit_host(program.dtype(a), Looped))
            .expect(DEFINED),
        Instr::MultiplyHigh(..) => {
            BinaryVisitor::visit(Looped, |a: u64, b| ((u128::from(a) * u128::from(b)) >> 64) as u64)
        }
        Instr::MultiplyAdd(..) if node.dtype == DType::F32 => multiply_add(f32::mul_add),
        Instr::MultiplyAdd(..) => multiply_add(f64::mul_add),
        Instr::Philox { upper: false, .. } => random_words::<0>(),
        Instr::Philox { upper: true, .. } => random_words::<1>(),
        Instr::Complex(..) if node.dtype == DType::ComplexF32 => {
            BinaryVisitor::visit(Looped, Complex::<f32>::new)
        }
        Instr::Complex(..) => BinaryVisitor::visit(Looped, Complex::<f64>::new),
        Instr::Select(..) => select(node.dtype),
        other => unreachable!("{other:?} is no computation"),
    }
}

/// Whether loops from `A` to `R` are common enough to have a copy for each instruction set.
const fn is_hot<A: Element, R: Element>() -> bool {
    use DType::{Bool, ComplexF32, ComplexF64, F32, F64, I32, I64, U8, U64};
    matches!(
        (A::DTYPE, R::DTYPE),
        (F32 | F64 | I32 | I64, Bool | F32 | F64 | I32 | I64)
            | (Bool | ComplexF32 | ComplexF64, F32 | F64)
            | (F32, ComplexF32)
            | (Bool | U8 | U64, I64)
            | (U8 | U64, F32 | F64)
            | (U64, U64 | Bool)
    )
}

/// Wraps a scalar function in a loop, into which the compiler inlines and vectorises it.
struct Looped;

impl UnaryVisitor for Looped {
    type Output = Loop;

    fn visit<A: Element, R: Element>(self, f: impl Fn(A) -> R + Send + Sync + 'static) -> Loop {
        Loop::new(move |[a, ..], out| {
            let (a, out) = (cast_slice::<u8, A::Stored>(a), cast_slice_mut::<u8, R::Stored>(out));
            vectorised!(
                is_hot::<A, R>(),
                for_lanes!(at in out; a => {
                    out[at] = f(A::from_stored(a[at])).to_stored();
                })
            );
        })
    }
}

impl BinaryVisitor for Looped {
    type Output = Loop;

    fn visit<A: Element, R: Element>(self, f: impl Fn(A, A) -> R + Send + Sync + 'static) -> Loop {
        Loop::new(move |[a, b, _], out| {
            let (a, b) = (cast_slice::<u8, A::Stored>(a), cast_slice::<u8, A::Stored>(b));
            let out = cast_slice_mut::<u8, R::Stored>(out);
            vectorised!(
                is_hot::<A, R>(),
                for_lanes!(at in out; a, b => {
                    out[at] = f(A::from_stored(a[at]), A::from_stored(b[at])).to_stored();
                })
            );
        })
    }
}

/// The commonest operations, which take a uniform operand as it is.
fn arithmetic(op: BinaryOp, dtype: DType) -> Option<Loop> {
    macro_rules! looped {
        ($T:ty, |$x:ident, $y:ident| $result:expr $(, or $first:tt)?) => {{
            let looped = Loop::new(|[a, b, _], out| {
                let (a, b) = (cast_slice::<u8, $T>(a), cast_slice::<u8, $T>(b));
                let out = cast_slice_mut::<u8, $T>(out);
                vectorised!(match (a, b) {
                    $((&[$x], _) if $first > 0 => for_lanes!(at in out; b => { let $y = b[at]; out[at] = $result; }),)?
                    (_, &[$y]) => for_lanes!(at in out; a => { let $x = a[at]; out[at] = $result; }),
                    _ => for_lanes!(at in out; a, b => { let ($x, $y) = (a[at], b[at]); out[at] = $result; }),
                });
            });
            Loop { takes_uniform: 2 $(| $first)?, ..looped }
        }};
    }
    use BinaryOp::{Add, Divide, Maximum, Minimum, Multiply, Subtract};
    macro_rules! of_floats {
        ($T:ty) => {
            match op {
                Add => looped!($T, |x, y| x + y, or 1),
                Subtract => looped!($T, |x, y| x - y, or 1),
                Multiply => looped!($T, |x, y| x * y, or 1),
                Divide => looped!($T, |x, y| x / y, or 1),
                Maximum => looped!($T, |x, y| -(-x).least(-y)),
                Minimum => looped!($T, |x, y| x.least(y)),
                _ => return None,
            }
        };
    }
    macro_rules! of_integers {
        ($T:ty) => {
            match op {
                Add => looped!($T, |x, y| x.wrapping_add(y), or 1),
                Subtract => looped!($T, |x, y| x.wrapping_sub(y)),
                Multiply => looped!($T, |x, y| x.wrapping_mul(y)),
                Maximum => looped!($T, |x, y| x.max(y)),
                Minimum => looped!($T, |x, y| x.min(y)),
                _ => return None,
            }
        };
    }
    Some(match (dtype, op) {
        (DType::F32, _) => of_floats!(f32),
        (DType::F64, _) => of_floats!(f64),
        (DType::U8, _) => of_integers!(u8),
        (DType::I32, _) => of_integers!(i32),
        (DType::I64, _) => of_integers!(i64),
        (DType::ComplexF32, Multiply) => looped!(Complex<f32>, |x, y| x * y, or 1),
        (DType::ComplexF64, Multiply) => looped!(Complex<f64>, |x, y| x * y, or 1),
        _ => return None,
    })
}

/// Integer division by way of floats, for a tile whose numbers those can hold.
fn division(op: BinaryOp, dtype: DType) -> Option<Loop> {
    let (quick, exact) = (math::division(op, dtype)?, op.visit_host(dtype, Looped)?);
    let looped = Loop::new(move |operands, out| {
        if !quick(operands, out) {
            exact.body.run(operands, out);
        }
    });
    if (op, dtype) != (BinaryOp::FloorDivide, DType::U8) {
        return Some(looped);
    }
    // Bytes go faster still by one divisor's reciprocal, whose 16 bits leave every floor right.
    let by_reciprocal = Loop::new(move |operands @ [a, b, _], out| match *b {
        [0] => out.fill(0),
        [1] => out.copy_from_slice(a),
        [divisor] => {
            let reciprocal = u16::MAX / u16::from(divisor) + 1;
            vectorised!(for_lanes!(at in out; a => {
                out[at] = ((u32::from(a[at]) * u32::from(reciprocal)) >> 16) as u8;
            }));
        }
        _ => looped.body.run(operands, out),
    });
    Some(Loop { takes_uniform: 2, ..by_reciprocal })
}

/// `|x| x as i32`, in a form that vectorises.
macro_rules! truncate {
    ($T:ty) => {
        |x: $T| {
            let limit = -(i32::MIN as $T);
            let inside = if x.abs() < limit { x } else { 0.0 };
            // SAFETY: it is a number within the range of i32.
            let whole: i32 = unsafe { inside.to_int_unchecked() };
            whole | if x >= limit { i32::MAX } else { 0 } | if x <= -limit { i32::MIN } else { 0 }
        }
    };
}

fn same_bits() -> Loop {
    Loop::new(|[a, ..], out| out.copy_from_slice(a))
}

fn cast(from: DType, to: DType) -> Loop {
    match (from, to) {
        // These use the processor's conversions, several lanes at a time.
        (DType::F16, DType::F32) => Loop::new(|[a, ..], out| {
            cast_slice::<u8, f16>(a).convert_to_f32_slice(cast_slice_mut(out));
        }),
        (DType::F32, DType::F16) => Loop::new(|[a, ..], out| {
            cast_slice_mut::<u8, f16>(out).convert_from_f32_slice(cast_slice(a));
        }),
        (DType::I64, DType::U64) | (DType::U64, DType::I64) => same_bits(),
        (DType::I32, DType::U32) | (DType::U32, DType::I32) => same_bits(),
        (DType::F32, DType::I32) => UnaryVisitor::visit(Looped, truncate!(f32)),
        (DType::F64, DType::I32) => UnaryVisitor::visit(Looped, truncate!(f64)),
        _ => with_element!(from, A => {
            with_element!(to, R => UnaryVisitor::visit(Looped, A::cast::<R>))
        }),
    }
}

/// A polynomial's coefficient, or a filter's weight, is uniform.
fn multiply_add<T: Pod>(f: impl Fn(T, T, T) -> T + Send + Sync + 'static) -> Loop {
    let looped = Loop::new(move |operands, out| {
        let ([a, b, c], out) = (operands.map(cast_slice::<u8, T>), cast_slice_mut::<u8, T>(out));
        vectorised!(match (b, c) {
            (&[b], _) => for_lanes!(at in out; a, c => { out[at] = f(a[at], b, c[at]); }),
            (_, &[c]) => for_lanes!(at in out; a, b => { out[at] = f(a[at], b[at], c); }),
            _ => for_lanes!(at in out; a, b, c => { out[at] = f(a[at], b[at], c[at]); }),
        });
    });
    Loop { takes_uniform: 0b110, ..looped }
}

fn random_words<const HALF: usize>() -> Loop {
    Loop::new(|operands, out| {
        let ([low, high, keys], out) =
            (operands.map(cast_slice::<u8, u64>), cast_slice_mut::<u8, u64>(out));
        vectorised!(for_lanes!(at in out; low, high, keys => {
            out[at] = philox([low[at], high[at]], keys[at])[HALF];
        }));
    })
}

fn select(dtype: DType) -> Loop {
    with_size!(dtype.itemsize(), T => Loop::new(|[conditions, a, b], out| {
        let (a, b) = (cast_slice::<u8, T>(a), cast_slice::<u8, T>(b));
        let out = cast_slice_mut::<u8, T>(out);
        vectorised!(for_lanes!(at in out; conditions, a, b => {
            // With both loaded first, the choice needs no branch.
            let (a, b) = (a[at], b[at]);
            out[at] = if conditions[at] != 0 { a } else { b };
        }));
    }))
}
