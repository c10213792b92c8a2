//! The task that factorises each matrix of a stack, or solves with it.

use std::ops::Range;

use smallvec::SmallVec;

use super::merge::{keep_axes, merge_axes};
use super::{Map, Operand, Stage, StageBuilder, Task};
use crate::dtype::DType;
use crate::expr::{Instr, Reg, UnaryOp};
use crate::layout::{Dims, Layout, Order};

/// What is done to the matrices `a` and `b`. Results are as LAPACK's routine of the given name leaves
/// them. `a` is square, except for `Qr` and `FormQ`.
///
/// From `Qr` on, elements must be scaled so that their squares stay in range. From `Tridiagonal` on,
/// they must be finite too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// `getrf`. The vector takes the pivots, counted from 1.
    Lu,
    /// `gesv`. `b` becomes the solution, `a` and the vector are spoilt, and a zero pivot sets the status.
    Solve,
    /// `trsm`, which leaves `a` alone.
    Triangular { is_upper: bool, is_unit: bool },
    /// `potrf` of the lower triangle, which spoils the upper. A failure sets the status.
    Cholesky,
    /// `geqrf`. The vector takes tau.
    Qr,
    /// `orgqr`, where `a` is the identity but for its Householder vectors.
    FormQ,
    /// `hetrd` of a whole Hermitian matrix. The vector takes tau, and a last 0.
    Tridiagonal,
    /// `heev` of the lower triangle. The vector takes the eigenvalues, and any `b` the eigenvectors.
    Eigh,
    /// `gesvd`. The vector takes the singular values. If there is a `b` it takes V, and `a` takes U.
    Svd,
}

impl Routine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lu => "lu",
            Self::Solve => "solve",
            Self::Triangular { .. } => "solve_triangular",
            Self::Cholesky => "cholesky",
            Self::Qr => "qr",
            Self::FormQ => "form_q",
            Self::Tridiagonal => "tridiagonal",
            Self::Eigh => "eigh",
            Self::Svd => "svd",
        }
    }
}

/// Matrices in a buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    pub operand: Operand,
    /// The batch axes, the rows and the columns.
    pub shape: Dims,
    /// Whether its elements stand for their conjugates.
    is_conjugate: bool,
}

impl Stack {
    /// Dense and column-major, in a buffer that `allocate` makes of so many bytes.
    pub(crate) fn dense(
        dtype: DType,
        shape: &[usize],
        allocate: impl FnOnce(usize) -> usize,
    ) -> Self {
        let (mut layout, m) = (Layout::contiguous(shape, Order::C), shape.len() - 2);
        layout.strides[m..].copy_from_slice(&[1, shape[m] as isize]);
        let operand = Operand::of(allocate(layout.size() * dtype.itemsize()), dtype, &layout);
        Self { operand, shape: shape.into(), is_conjugate: false }
    }

    pub fn extents(&self) -> [usize; 2] {
        *self.shape.last_chunk().expect("it has rows and columns")
    }

    /// The steps to the next row and the next column.
    pub fn steps(&self) -> [isize; 2] {
        *self.operand.strides.last_chunk().expect("it has rows and columns")
    }

    /// The offset of the first element of matrix number `index`.
    pub fn offset_of(&self, mut index: usize) -> usize {
        let batch = self.shape.iter().zip(&self.operand.strides).rev().skip(2);
        let step = |(&extent, &stride): (&usize, &isize)| {
            let coordinate = index % extent;
            index /= extent;
            coordinate as isize * stride
        };
        (self.operand.offset + batch.map(step).sum::<isize>()) as usize
    }

    pub(crate) fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let (mut block, m, [down, across]) = (self.clone(), self.shape.len() - 2, self.steps());
        block.operand.offset += rows.start as isize * down + columns.start as isize * across;
        block.shape[m..].copy_from_slice(&[rows.len(), columns.len()]);
        block
    }

    /// The diagonal, as one column.
    pub(crate) fn diagonal(&self) -> Self {
        let ([rows, columns], [down, across]) = (self.extents(), self.steps());
        let mut diagonal = self.block(0..rows.min(columns), 0..1);
        diagonal.operand.strides[self.shape.len() - 2] = down + across;
        diagonal
    }

    pub(crate) fn transposed(&self) -> Self {
        let (mut transposed, m) = (self.clone(), self.shape.len() - 2);
        transposed.shape.swap(m, m + 1);
        transposed.operand.strides.swap(m, m + 1);
        transposed
    }

    /// For reading only.
    pub(crate) fn conjugate(&self) -> Self {
        Self { is_conjugate: self.operand.dtype.is_complex() && !self.is_conjugate, ..self.clone() }
    }

    pub(crate) fn read(&self, stage: &mut StageBuilder) -> Reg {
        let element = stage.read(self.operand.clone());
        if self.is_conjugate { stage.expr.unary(UnaryOp::Conj, element) } else { element }
    }

    /// The stage whose result is an element.
    pub(crate) fn load(&self) -> Stage {
        let mut stage = StageBuilder::default();
        let element = self.read(&mut stage);
        stage.finish(vec![element])
    }

    /// The stage that stores its argument.
    pub(crate) fn store(&self) -> Stage {
        let mut stage = StageBuilder::default();
        let element = stage.expr.arguments([self.operand.dtype].into_iter())[0];
        stage.write(self.operand.clone(), element);
        stage.finish(Vec::new())
    }
}

/// The number of an element's row, less that of its column, in matrices of this `shape`.
pub(crate) fn rows_below_diagonal(stage: &mut StageBuilder, shape: &[usize]) -> Reg {
    let strides = shape[2..].iter().map(|_| 0).chain([1, -1]).collect();
    stage.read(Operand { buffer: None, dtype: DType::I64, offset: 0, strides })
}

/// A matrix that a routine works on. A vector is one column, and a status is one element.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub dtype: DType,
    /// The batch axes, the rows and the columns.
    pub shape: Dims,
    /// Gives each element that it starts with.
    pub load: Option<Stage>,
    /// Takes each element that it ends with, or each on its diagonal.
    pub store: Option<Stage>,
    /// The shape over which `store` runs.
    pub kept: Dims,
    pub keeps_diagonal: bool,
}

impl Slot {
    /// One that is worked on where it lies.
    pub(crate) fn at(stack: &Stack, (is_read, is_written): (bool, bool)) -> Self {
        Self {
            dtype: stack.operand.dtype,
            shape: stack.shape.clone(),
            load: is_read.then(|| stack.load()),
            store: is_written.then(|| stack.store()),
            kept: stack.shape.clone(),
            keeps_diagonal: false,
        }
    }

    pub fn extents(&self) -> [usize; 2] {
        *self.shape.last_chunk().expect("it has rows and columns")
    }

    /// Where it lies, in a task that works in place.
    pub fn stack(&self) -> Stack {
        let stored = self.store.as_ref().map(|store| &store.outputs[0]);
        let operand = stored.or_else(|| Some(&self.load.as_ref()?.inputs[0]));
        let operand = operand.expect("it is read or written").clone();
        Stack { operand, shape: self.shape.clone(), is_conjugate: false }
    }

    /// Whether it only loads matrices that BLAS could read.
    fn is_plain(&self) -> bool {
        let loads = |load: &Stage| matches!(load.program.nodes[..], [node] if matches!(node.instr, Instr::Load(_)));
        let n = self.extents()[0] as isize;
        self.load.as_ref().is_some_and(loads)
            && matches!(self.stack().steps(), [1, pitch] | [pitch, 1] if pitch >= n)
    }
}

/// Runs a routine on each matrix of a stack. No extent is 0, or more than `i32::MAX`.
#[derive(Clone, Debug, PartialEq)]
pub struct Linalg {
    pub routine: Routine,
    /// `a`, `b`, the vector and the status, where the routine has them. They have the same batch axes.
    pub slots: [Option<Slot>; 4],
    /// Whether each slot's stages only move one operand, which has the slot's dtype. It is then dense
    /// and column-major, except that the `a` of `Triangular` may be anything that BLAS reads.
    pub is_in_place: bool,
    /// Whether a backend's library may take it. It then works in place.
    pub is_for_library: bool,
}

impl Linalg {
    /// Merges the batch axes.
    pub(crate) fn new(routine: Routine, slots: [Option<Slot>; 4]) -> Self {
        let mut task = Self { routine, slots, is_in_place: false, is_for_library: false };
        let (shape, m) = (task.a().shape.clone(), task.batch_shape().len());
        let stages = task.stages();
        let batch =
            merge_axes(&shape, (0..m).collect(), stages.iter().flat_map(|it| it.0.operands()));
        drop(stages);
        for slot in task.slots.iter_mut().flatten() {
            for shape in [&mut slot.shape, &mut slot.kept] {
                *shape =
                    batch.iter().map(|axis| axis.extent).chain([shape[m], shape[m + 1]]).collect();
            }
            for operand in slot.load.iter_mut().chain(&mut slot.store).flat_map(Stage::operands_mut)
            {
                let within = [operand.strides[m], operand.strides[m + 1]];
                keep_axes(operand, &batch);
                operand.strides.extend(within);
            }
        }
        task
    }

    pub fn a(&self) -> &Slot {
        self.slots[0].as_ref().expect("every routine has it")
    }

    pub fn batch_shape(&self) -> &[usize] {
        &self.a().shape[..self.a().shape.len() - 2]
    }

    /// How many matrices there are.
    pub fn count(&self) -> usize {
        self.batch_shape().iter().product()
    }

    /// The rows and columns of `a`, and the columns of `b`.
    pub fn extents(&self) -> [usize; 3] {
        let [rows, columns] = self.a().extents();
        [rows, columns, self.slots[1].as_ref().map_or(0, |b| b.extents()[1])]
    }

    /// Roughly how many real multiplications it takes.
    pub fn multiplications(&self) -> f64 {
        let [rows, columns, right] = self.extents().map(|extent| extent as f64);
        let each = match self.routine {
            Routine::Triangular { .. } => rows * columns * right / 2.0,
            Routine::Cholesky => rows * columns * columns / 6.0,
            Routine::Lu | Routine::Solve => rows * columns * (columns / 3.0 + right),
            Routine::Qr | Routine::FormQ | Routine::Tridiagonal => {
                rows * columns * rows.min(columns)
            }
            Routine::Eigh | Routine::Svd => 8.0 * rows * columns * columns,
        };
        each * self.count() as f64 * if self.a().dtype.is_complex() { 4.0 } else { 1.0 }
    }

    pub(super) fn stages(&self) -> SmallVec<[(&Stage, &[usize]); 2]> {
        let slots = self.slots.iter().flatten();
        let stages = slots.flat_map(|it| [(&it.load, &it.shape[..]), (&it.store, &it.kept[..])]);
        stages.filter_map(|(stage, shape)| Some((stage.as_ref()?, shape))).collect()
    }

    /// The same work as tasks that fill workspace, work in place there, and store the results.
    pub(crate) fn staged(
        &self,
        is_for_library: bool,
        mut allocate: impl FnMut(usize) -> usize,
    ) -> Vec<Task> {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let mut stage = |slot: &Slot, may_stay: bool| {
            if may_stay && slot.is_plain() {
                return slot.clone();
            }
            let stack = Stack::dense(slot.dtype, &slot.shape, &mut allocate);
            if let Some(load) = &slot.load {
                let (mut copy, element) = StageBuilder::continuing(load, &[]);
                copy.write(stack.operand.clone(), element[0]);
                before.push(Task::Map(Map::new(&slot.shape, copy.finish(Vec::new()))));
            }
            if let Some(store) = &slot.store {
                let from = if slot.keeps_diagonal { stack.diagonal() } else { stack.clone() };
                let (copy, _) = StageBuilder::continuing(store, &[from.operand]);
                after.push(Task::Map(Map::new(&slot.kept, copy.finish(Vec::new()))));
            }
            Slot::at(&stack, (slot.load.is_some(), true))
        };
        let keeps_a = matches!(self.routine, Routine::Triangular { .. });
        let slots = std::array::from_fn(|n| {
            self.slots[n].as_ref().map(|slot| stage(slot, n == 0 && keeps_a))
        });
        let task = Self { routine: self.routine, slots, is_in_place: true, is_for_library };
        before.into_iter().chain([Task::Linalg(Box::new(task))]).chain(after).collect()
    }
}
