//! The loop over the lanes for each operation.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gpuarray_core::internal::{
    BinaryOp, BinaryVisitor, Instr, Native, Node, Program, UnaryVisitor, philox,
};
use gpuarray_core::{Complex, DType, Element, f16, with_element};
use half::slice::HalfFloatSliceExt;

use crate::math;
use crate::memory::with_size;
use crate::simd::vectorised;

type Run = Box<dyn Fn([&[u8]; 3], &mut [u8]) + Send + Sync>;

/// Fills the output's lanes from those of up to three inputs.
pub(super) struct Loop {
    pub run: Run,
    /// Whether an input may have one lane that stands for all.
    pub takes_uniform: bool,
}

impl Loop {
    fn new(run: impl Fn([&[u8]; 3], &mut [u8]) + Send + Sync + 'static) -> Self {
        Self { run: Box::new(run), takes_uniform: false }
    }
}

/// The loop of a node that computes from other nodes alone.
pub(super) fn loop_for(program: &Program, node: &Node) -> Loop {
    const DEFINED: &str = "an operation's dtype is checked at the call";
    match node.instr {
        Instr::Cast(a) => cast(program.dtype(a), node.dtype),
        Instr::Bitcast(_) => Loop::new(|[a, ..], out| out.copy_from_slice(a)),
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
            .or_else(|| math::binary(op, program.dtype(a)).map(Loop::new))
            .or_else(|| op.visit_host(program.dtype(a), Looped))
            .expect(DEFINED),
        Instr::MultiplyHigh(..) => {
            BinaryVisitor::visit(Looped, |a: u64, b| ((u128::from(a) * u128::from(b)) >> 64) as u64)
        }
        Instr::MultiplyAdd(..) if node.dtype == DType::F32 => of_three(f32::mul_add),
        Instr::MultiplyAdd(..) => of_three(f64::mul_add),
        Instr::Philox { upper, .. } => {
            of_three(move |low, high, key| philox([low, high], key)[usize::from(upper)])
        }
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
    use DType::{Bool, ComplexF32, ComplexF64, F32, F64, I32, I64};
    matches!(
        (A::DTYPE, R::DTYPE),
        (F32 | F64 | I32 | I64, Bool | F32 | F64 | I32 | I64)
            | (Bool | ComplexF32 | ComplexF64, F32 | F64)
            | (F32, ComplexF32)
            | (Bool, I64)
    )
}

#[inline(always)]
fn each<A: Native, R: Native>(a: &[A::Stored], out: &mut [R::Stored], f: impl Fn(A) -> R) {
    for (out, &a) in out.iter_mut().zip(a) {
        *out = f(A::from_stored(a)).to_stored();
    }
}

#[inline(always)]
fn each_pair<A: Native, R: Native>(
    [a, b]: [&[A::Stored]; 2],
    out: &mut [R::Stored],
    f: impl Fn(A, A) -> R,
) {
    for (out, (&a, &b)) in out.iter_mut().zip(a.iter().zip(b)) {
        *out = f(A::from_stored(a), A::from_stored(b)).to_stored();
    }
}

/// Wraps a scalar function in a loop, into which the compiler inlines and vectorises it.
struct Looped;

impl UnaryVisitor for Looped {
    type Output = Loop;

    fn visit<A: Element, R: Element>(self, f: impl Fn(A) -> R + Send + Sync + 'static) -> Loop {
        Loop::new(move |[a, ..], out| {
            let (a, out) = (cast_slice(a), cast_slice_mut(out));
            vectorised!(is_hot::<A, R>(), each(a, out, &f));
        })
    }
}

impl BinaryVisitor for Looped {
    type Output = Loop;

    fn visit<A: Element, R: Element>(self, f: impl Fn(A, A) -> R + Send + Sync + 'static) -> Loop {
        Loop::new(move |[a, b, _], out| {
            let (operands, out) = ([cast_slice(a), cast_slice(b)], cast_slice_mut(out));
            vectorised!(is_hot::<A, R>(), each_pair(operands, out, &f));
        })
    }
}

/// The commonest operations, which take a uniform operand as it is.
fn arithmetic(op: BinaryOp, dtype: DType) -> Option<Loop> {
    fn looped<T: Native<Stored = T> + Pod>(f: impl Fn(T, T) -> T + Send + Sync + 'static) -> Loop {
        let run = move |[a, b, _]: [&[u8]; 3], out: &mut [u8]| {
            let (operands, out) = ([cast_slice(a), cast_slice(b)], cast_slice_mut(out));
            vectorised!(match operands {
                [&[a], b] => each(b, out, |b| f(a, b)),
                [a, &[b]] => each(a, out, |a| f(a, b)),
                _ => each_pair(operands, out, &f),
            });
        };
        Loop { takes_uniform: true, ..Loop::new(run) }
    }
    macro_rules! operators {
        ($T:ty: $($Op:ident $f:expr),*) => {
            match op {
                $(BinaryOp::$Op => Some(looped::<$T>($f)),)*
                _ => None,
            }
        };
    }
    use std::ops::{Add, Div, Mul, Sub};
    match dtype {
        DType::F32 => {
            operators!(f32: Add Add::add, Subtract Sub::sub, Multiply Mul::mul, Divide Div::div)
        }
        DType::F64 => {
            operators!(f64: Add Add::add, Subtract Sub::sub, Multiply Mul::mul, Divide Div::div)
        }
        DType::ComplexF32 => operators!(Complex<f32>: Multiply Mul::mul),
        DType::ComplexF64 => operators!(Complex<f64>: Multiply Mul::mul),
        DType::I64 => operators!(i64: Add i64::wrapping_add),
        _ => None,
    }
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

fn cast(from: DType, to: DType) -> Loop {
    match (from, to) {
        // These use the processor's conversions, several lanes at a time.
        (DType::F16, DType::F32) => Loop::new(|[a, ..], out| {
            cast_slice::<u8, f16>(a).convert_to_f32_slice(cast_slice_mut(out));
        }),
        (DType::F32, DType::F16) => Loop::new(|[a, ..], out| {
            cast_slice_mut::<u8, f16>(out).convert_from_f32_slice(cast_slice(a));
        }),
        (DType::F32, DType::I32) => UnaryVisitor::visit(Looped, truncate!(f32)),
        (DType::F64, DType::I32) => UnaryVisitor::visit(Looped, truncate!(f64)),
        _ => with_element!(from, A => {
            with_element!(to, R => UnaryVisitor::visit(Looped, A::cast::<R>))
        }),
    }
}

fn of_three<T: Pod>(f: impl Fn(T, T, T) -> T + Send + Sync + 'static) -> Loop {
    Loop::new(move |operands, out| {
        let ([a, b, c], out) = (operands.map(cast_slice::<u8, T>), cast_slice_mut(out));
        vectorised!(for (out, ((&a, &b), &c)) in out.iter_mut().zip(a.iter().zip(b).zip(c)) {
            *out = f(a, b, c);
        });
    })
}

fn select(dtype: DType) -> Loop {
    with_size!(dtype.itemsize(), T => Loop::new(|[conditions, a, b], out| {
        let (a, b, out) = (cast_slice::<u8, T>(a), cast_slice::<u8, T>(b), cast_slice_mut(out));
        vectorised!(for ((out, &holds), (&a, &b)) in out.iter_mut().zip(conditions).zip(a.iter().zip(b)) {
            *out = std::hint::select_unpredictable(holds != 0, a, b);
        });
    }))
}
