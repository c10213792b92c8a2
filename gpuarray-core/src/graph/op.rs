//! What a pending value computes.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Applied, MAX_OPS, Reducing};
use crate::dtype::DType;
use crate::expr::{BinaryOp, Builder, FormulaOp, Instr, Program, Reg, UnaryOp};
use crate::layout::{Boundary, Layout};

/// The result is then cast to the value's dtype.
#[derive(Clone)]
pub(crate) enum Op {
    Copy,
    /// The operands are cast to the dtype first.
    Unary(UnaryOp, DType),
    Binary(BinaryOp, DType),
    /// One of its results, computed in the dtype.
    Formula(FormulaOp, DType),
    /// Compares a signed integer with a u64 exactly, though no dtype holds both.
    CompareAcrossSigns(BinaryOp),
    Select,
    /// Joins real and imaginary parts.
    Complex,
    /// The elements of the first input, a gathered edge, at the offsets in the second.
    Gather,
    /// A result of a program. The first inputs are its arguments, and it gathers from the rest.
    Call(Arc<Program>),
    /// The first input seen through a window. The second, if any, is the fill around it.
    Window(Arc<Window>),
    /// The first input, with the second written into part of it.
    Update(Arc<Update>),
    Primitive(Arc<Applied>),
    Reduce(Arc<Reducing>),
    /// The elements of the first input where the second is true, whose number is not yet known.
    /// Nothing reads it, and the engine counts them before it schedules it.
    Uncounted,
    /// Only holds the inputs of a task that is about to run. It is never evaluated.
    Hold,
}

/// Shifts an array along each axis, as `roll` and `pad` do.
#[derive(Debug, Hash)]
pub(crate) struct Window {
    /// For each axis of the result, where the array starts and its extent, which may be 1.
    pub axes: SmallVec<[(isize, usize); 4]>,
    pub boundary: Boundary,
}

/// A write into a view.
pub(crate) struct Update {
    pub region: Layout,
    /// The view's, which may differ from the value's.
    pub dtype: DType,
    /// Where the region lies in the value, if it is a box with at least half of the elements. The
    /// write can then be a select, which fuses.
    pub window: Option<Window>,
    /// Whether it overwrites its base where that lies, and has no result of its own.
    pub is_immediate: bool,
}

impl Op {
    /// How many operations it counts as. A large function still leaves room to fuse others. Large
    /// work with a kernel of its own gains nothing by waiting, while the device could be busy.
    #[inline]
    pub(super) fn weight(&self) -> usize {
        let of_kernel = |shape: &[usize]| {
            if shape.iter().product::<usize>() >= 1 << 16 { MAX_OPS / 10 } else { 1 }
        };
        let of_function = |function: &Program| (function.nodes.len() / 4).clamp(1, MAX_OPS / 4);
        match self {
            Self::Call(function) => of_function(function),
            Self::Formula(op, dtype) => of_function(op.program(*dtype)),
            Self::Reduce(reducing) if !reducing.is_short() => of_kernel(&reducing.shape),
            Self::Primitive(applied) => of_kernel(&applied.prologues[0].0),
            _ => 1,
        }
    }

    /// The result in `dtype`, if it is an elementwise operation with no program of its own.
    pub fn element(&self, expr: &mut Builder, inputs: &[Reg], dtype: DType) -> Reg {
        let result = match *self {
            // What is gathered from a filled array is its scalar.
            Self::Copy | Self::Gather => inputs[0],
            Self::Unary(op, operands) => {
                let a = expr.cast(inputs[0], operands);
                expr.unary(op, a)
            }
            Self::Binary(op, operands) => {
                let (a, b) = (expr.cast(inputs[0], operands), expr.cast(inputs[1], operands));
                expr.binary(op, a, b)
            }
            Self::CompareAcrossSigns(op) => expr.compare_across_signs(op, inputs[0], inputs[1]),
            Self::Select => {
                let condition = expr.cast(inputs[0], DType::Bool);
                let (a, b) = (expr.cast(inputs[1], dtype), expr.cast(inputs[2], dtype));
                expr.select(condition, a, b)
            }
            Self::Complex => expr.push(Instr::Complex(inputs[0], inputs[1]), dtype),
            _ => unreachable!("{} is not elementwise", self.name()),
        };
        expr.cast(result, dtype)
    }

    /// Its kind and small parameters.
    #[inline]
    pub fn code(&self) -> [u8; 4] {
        match *self {
            Self::Copy => [0; 4],
            Self::Unary(op, dtype) => [1, op as u8, dtype as u8, 0],
            Self::Binary(op, dtype) => [2, op as u8, dtype as u8, 0],
            Self::CompareAcrossSigns(op) => [3, op as u8, 0, 0],
            Self::Select => [4, 0, 0, 0],
            Self::Complex => [5, 0, 0, 0],
            Self::Gather => [6, 0, 0, 0],
            Self::Call(_) => [7, 0, 0, 0],
            Self::Window(_) => [8, 0, 0, 0],
            Self::Update(ref update) => [9, update.dtype as u8, update.is_immediate.into(), 0],
            Self::Primitive(_) => [10, 0, 0, 0],
            Self::Reduce(_) => [11, 0, 0, 0],
            Self::Uncounted => [12, 0, 0, 0],
            Self::Hold => [13, 0, 0, 0],
            Self::Formula(op, dtype) => [14, op as u8, dtype as u8, 0],
        }
    }

    /// Whether its [`code`](Self::code) says all that there is to say of it.
    pub fn is_basic(&self) -> bool {
        match self {
            Self::Formula(op, _) => op.row().gives.len() == 1,
            _ => self.code()[0] <= Self::Complex.code()[0],
        }
    }

    /// Hashes the parameters that the code leaves out, but for an update's region.
    pub fn hash_parameters(&self, state: &mut impl Hasher) {
        match self {
            Self::Call(function) => function.hash(state),
            Self::Window(window) => window.hash(state),
            Self::Update(update) => update.window.hash(state),
            Self::Reduce(reducing) => reducing.hash(state),
            Self::Primitive(applied) => applied.describe(state),
            _ => {}
        }
    }

    /// What users would call it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Copy => "copy",
            Self::Hold => "store",
            Self::Unary(op, _) => op.name(),
            Self::Binary(op, _) | Self::CompareAcrossSigns(op) => op.name(),
            Self::Formula(op, _) => op.row().name,
            Self::Select => "where",
            Self::Complex => "complex",
            Self::Gather => "gather",
            Self::Call(_) => "function",
            Self::Window(window) if window.boundary == Boundary::Wrap => "roll",
            Self::Window(_) => "pad",
            Self::Update(_) => "write",
            Self::Primitive(applied) => applied.primitive.name(),
            Self::Reduce(reducing) => reducing.name(),
            Self::Uncounted => "mask",
        }
    }
}
