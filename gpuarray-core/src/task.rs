//! One family of work on laid-out operands: all that a backend is ever asked to compute.
//!
//! A task names buffers by number and is plain data. Its constructor puts the axes in memory
//! order and merges those that it can, since every axis left costs a division per element.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::dtype::{Constant, DType};
use crate::expr::{Builder, Fold, Instr, Program, Reg};
use crate::layout::{AxisSet, Dims, Strides, memory_order, reach};

/// An array as a task sees it: one stride for each axis of the task's shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    /// `None` for an input that only [`Instr::Position`] reads.
    pub buffer: Option<usize>,
    pub dtype: DType,
    pub offset: isize,
    pub strides: Strides,
}

impl Operand {
    /// The least and greatest offsets that it visits, if `shape` is not empty.
    pub fn bounds(&self, shape: &[usize]) -> (isize, isize) {
        let (low, high) = reach(shape, &self.strides);
        (self.offset + low, self.offset + high)
    }

    /// The bytes that it moves over `shape`, counting a broadcast element once.
    pub fn traffic(&self, shape: &[usize]) -> usize {
        let moving = shape.iter().zip(&self.strides).filter(|&(_, &stride)| stride != 0);
        let elements: usize = moving.map(|(extent, _)| extent).product();
        if self.buffer.is_some() { elements * self.dtype.itemsize() } else { 0 }
    }

    /// The axis along which its neighbours in memory lie.
    pub fn inner_axis(&self) -> Option<usize> {
        let moving = (0..self.strides.len()).filter(|&axis| self.strides[axis] != 0);
        moving.min_by_key(|&axis| self.strides[axis].unsigned_abs())
    }
}

/// A program with all that it reads and writes.
#[derive(Clone, Debug)]
pub struct Stage {
    pub program: Arc<Program>,
    pub inputs: Vec<Operand>,
    pub scalars: Vec<Constant>,
    pub outputs: Vec<Operand>,
}

impl Stage {
    pub fn operands(&self) -> impl Iterator<Item = &Operand> + Clone {
        self.inputs.iter().chain(&self.outputs)
    }

    fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.inputs.iter_mut().chain(&mut self.outputs)
    }
}

/// A [`Stage`] under construction.
#[derive(Default)]
pub(crate) struct StageBuilder {
    pub expr: Builder,
    inputs: Vec<Operand>,
    input_regs: SmallVec<[Reg; 8]>,
    outputs: Vec<Operand>,
}

impl StageBuilder {
    /// The operand's element, or its position if it has no buffer. Equal operands share a load.
    pub fn read(&mut self, operand: Operand) -> Reg {
        if let Some(slot) = self.inputs.iter().position(|input| *input == operand) {
            return self.input_regs[slot];
        }
        let slot = self.inputs.len();
        let instr =
            if operand.buffer.is_some() { Instr::Load(slot) } else { Instr::Position(slot) };
        self.input_regs.push(self.expr.push(instr, operand.dtype));
        self.inputs.push(operand);
        self.input_regs[slot]
    }

    pub fn write(&mut self, operand: Operand, value: Reg) {
        let value = self.expr.cast(value, operand.dtype);
        self.expr.store(value);
        self.outputs.push(operand);
    }

    pub fn finish(self, results: Vec<Reg>) -> Stage {
        let (program, scalars) = self.expr.finish(results);
        Stage { program, inputs: self.inputs, scalars, outputs: self.outputs }
    }
}

/// Work for a device.
///
/// An output shares elements with an input only if the two operands are equal, and never with
/// another output. No task is without outputs, though a reduction may have no elements to read.
#[derive(Clone, Debug)]
pub enum Task {
    Map(Map),
    Reduce(Reduce),
}

impl Task {
    /// Each stage, with the shape over which it runs.
    pub fn stages(&self) -> SmallVec<[(&Stage, &[usize]); 2]> {
        match self {
            Self::Map(map) => [(&map.stage, &map.shape[..])].into_iter().collect(),
            Self::Reduce(reduce) => {
                [(&reduce.load, &reduce.shape[..]), (&reduce.store, reduce.kept_shape())].into()
            }
        }
    }
}

/// Runs a stage once for each element of a shape.
#[derive(Clone, Debug)]
pub struct Map {
    pub shape: Dims,
    pub stage: Stage,
}

impl Map {
    pub(crate) fn new(shape: &[usize], mut stage: Stage) -> Self {
        // Writes suffer most from scattering, so the first output decides the order.
        let order = memory_order(shape, &[&stage.outputs[0].strides]);
        let merged = merge_axes(shape, order, stage.operands());
        stage.operands_mut().for_each(|operand| keep_axes(operand, &merged));
        Self { shape: merged.iter().map(|axis| axis.extent).collect(), stage }
    }
}

/// Folds the results of `load` along the last axes, and hands each total to `store`.
#[derive(Clone, Debug)]
pub struct Reduce {
    /// The kept axes, then the reduced ones.
    pub shape: Dims,
    pub kept: usize,
    pub load: Stage,
    pub fold: Fold,
    /// Runs over the kept axes only.
    pub store: Stage,
}

impl Reduce {
    /// Both stages' operands come with a stride for every axis of `shape`.
    pub(crate) fn new(
        shape: &[usize],
        reduced: AxisSet,
        mut load: Stage,
        fold: Fold,
        mut store: Stage,
    ) -> Self {
        let in_memory = load.operands().filter(|operand| operand.buffer.is_some());
        let strides: SmallVec<[_; 8]> = in_memory.map(|operand| &operand.strides[..]).collect();
        let order = memory_order(shape, &strides);
        drop(strides);
        let (inner, outer): (Dims, Dims) =
            order.into_iter().partition(|&axis| reduced.contains(axis));
        let mut merged = merge_axes(shape, outer, load.operands().chain(store.operands()));
        let kept = merged.len();
        merged.extend(merge_axes(shape, inner, load.operands()));
        load.operands_mut().for_each(|operand| keep_axes(operand, &merged));
        store.operands_mut().for_each(|operand| keep_axes(operand, &merged[..kept]));
        Self { shape: merged.iter().map(|axis| axis.extent).collect(), kept, load, fold, store }
    }

    pub fn kept_shape(&self) -> &[usize] {
        &self.shape[..self.kept]
    }

    /// How many elements go into each total.
    pub fn length(&self) -> usize {
        self.shape[self.kept..].iter().product()
    }
}

/// A run of axes that every operand steps through evenly, at the stride of its `innermost`.
#[derive(Clone, Copy)]
struct MergedAxis {
    extent: usize,
    innermost: usize,
}

fn merge_axes<'a>(
    shape: &[usize],
    order: Dims,
    operands: impl Iterator<Item = &'a Operand> + Clone,
) -> SmallVec<[MergedAxis; 4]> {
    let mut merged = SmallVec::<[MergedAxis; 4]>::new();
    for axis in order.into_iter().filter(|&axis| shape[axis] != 1) {
        let extent = shape[axis];
        let continues = |outer: &MergedAxis| {
            let mut strides = operands.clone().map(|operand| &operand.strides);
            strides.all(|s| s[outer.innermost] == s[axis] * extent as isize)
        };
        match merged.last_mut() {
            Some(outer) if continues(outer) => {
                *outer = MergedAxis { extent: outer.extent * extent, innermost: axis };
            }
            _ => merged.push(MergedAxis { extent, innermost: axis }),
        }
    }
    merged
}

fn keep_axes(operand: &mut Operand, axes: &[MergedAxis]) {
    operand.strides = axes.iter().map(|axis| operand.strides[axis.innermost]).collect();
}
