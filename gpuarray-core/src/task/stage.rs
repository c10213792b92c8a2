//! A program with the operands that it reads and writes.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::dtype::{Constant, DType};
use crate::expr::{BinaryOp, Builder, Instr, Program, Reg, Scatter};
use crate::layout::{Dims, Strides, memory_order, reach};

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
    /// The buffer of each of the program's gathers.
    pub gathered: Vec<usize>,
    /// The buffer of each of the program's scatters.
    pub scattered: Vec<usize>,
}

impl Stage {
    pub fn operands(&self) -> impl Iterator<Item = &Operand> + Clone {
        self.inputs.iter().chain(&self.outputs)
    }

    /// The axes of `shape` from outermost to innermost, as the operands in memory have them.
    pub(super) fn memory_order(&self, shape: &[usize]) -> Dims {
        let in_memory = self.operands().filter(|operand| operand.buffer.is_some());
        let strides: SmallVec<[_; 8]> = in_memory.map(|operand| &operand.strides[..]).collect();
        memory_order(shape, &strides)
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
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
    gathered: Vec<usize>,
    scattered: Vec<usize>,
}

impl StageBuilder {
    /// Gives the inputs so far a stride for each axis of `shape`, where they had none for its axes
    /// of length 1.
    pub fn unsqueeze(&mut self, shape: &[usize]) {
        for input in &mut self.inputs {
            let mut strides = input.strides.iter().copied();
            let stride = |&extent: &usize| if extent == 1 { Some(0) } else { strides.next() };
            input.strides = shape.iter().filter_map(stride).collect();
        }
    }

    /// The element that lies `offset` elements from the first of `source`, which must be one of it.
    pub fn gather(&mut self, source: &Operand, offset: Reg) -> Reg {
        let offset = self.offset_in_buffer(source, offset);
        self.gathered.extend(source.buffer);
        self.expr.push(Instr::Gather(self.gathered.len() - 1, offset), source.dtype)
    }

    /// Where `condition` holds, writes `value` at `offset` elements from the first of `target`.
    pub fn scatter(&mut self, target: &Operand, condition: Reg, offset: Reg, value: Reg) {
        let (offset, value) =
            (self.offset_in_buffer(target, offset), self.expr.cast(value, target.dtype));
        self.scattered.extend(target.buffer);
        self.expr.scatter(Scatter { condition, offset, value });
    }

    pub(super) fn offset_in_buffer(&mut self, array: &Operand, offset: Reg) -> Reg {
        let first = self.expr.scalar(Constant::cast(array.offset, DType::I64));
        let offset = self.expr.cast(offset, DType::I64);
        self.expr.binary(BinaryOp::Add, first, offset)
    }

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
        let Self { inputs, outputs, gathered, scattered, .. } = self;
        Stage { program, inputs, scalars, outputs, gathered, scattered }
    }
}
