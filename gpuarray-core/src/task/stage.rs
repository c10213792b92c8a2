//! A program with the operands that it reads and writes.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::dtype::{Constant, DType};
use crate::expr::{BinaryOp, Builder, Instr, Node, Program, Reg, Regs, Scatter};
use crate::layout::{Dims, Layout, Strides, memory_order, reach};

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
    /// The view `layout` of a buffer.
    pub(crate) fn of(buffer: usize, dtype: DType, layout: &Layout) -> Self {
        let (offset, strides) = (layout.offset as isize, layout.strides.clone());
        Self { buffer: Some(buffer), dtype, offset, strides }
    }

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
#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    pub program: Arc<Program>,
    pub inputs: Vec<Operand>,
    pub scalars: Vec<Constant>,
    pub outputs: Vec<Operand>,
    /// The buffers that the program gathers from, in the order of their first use.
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
    /// Starts with all that `stage` does, and gives its results. Its arguments are read from `arguments`.
    pub(super) fn continuing(stage: &Stage, arguments: &[Operand]) -> (Self, Regs) {
        debug_assert!(stage.scattered.is_empty());
        let (mut builder, mut moved) = (Self::default(), Vec::<Reg>::new());
        for &node in &stage.program.nodes {
            moved.push(match node.instr {
                Instr::Argument(slot) => builder.read(arguments[slot].clone()),
                _ => builder.copy(stage, node, Operand::clone, |reg| moved[reg.index()]),
            });
        }
        for (output, value) in stage.outputs.iter().zip(&stage.program.stores) {
            builder.write(output.clone(), moved[value.index()]);
        }
        (builder, stage.program.results.iter().map(|result| moved[result.index()]).collect())
    }

    /// Gives the operands so far a stride for each axis of `shape`, where they had none for its axes
    /// of length 1.
    pub fn unsqueeze(&mut self, shape: &[usize]) {
        for operand in self.inputs.iter_mut().chain(&mut self.outputs) {
            let mut strides = operand.strides.iter().copied();
            let stride = |&extent: &usize| if extent == 1 { Some(0) } else { strides.next() };
            operand.strides = shape.iter().filter_map(stride).collect();
        }
    }

    /// Roughly how many machine instructions an element takes, beyond one load.
    pub fn cost(&self) -> usize {
        let further_loads = (self.inputs.len() + 2 * self.gathered.len()).saturating_sub(1);
        self.expr.cost() + 4 * further_loads
    }

    /// The results of `function`, whose gathers read `sources`.
    pub fn call(&mut self, function: &Program, arguments: &[Reg], sources: &[Source]) -> Regs {
        // A source takes one kernel parameter, however many gathers read it.
        let mut slots = vec![None; sources.len()];
        self.expr.inline(function, arguments, |expr, number, offset| match &sources[number] {
            Source::Filled(value) => *value,
            Source::Stored(source) => {
                let slot = *slots[number].get_or_insert_with(|| {
                    self.gathered.extend(source.buffer);
                    self.gathered.len() - 1
                });
                gather(expr, slot, source, offset)
            }
        })
    }

    /// The element that lies `offset` elements from the first of `source`, which must be one of it.
    pub fn gather(&mut self, source: &Operand, offset: Reg) -> Reg {
        self.gathered.extend(source.buffer);
        gather(&mut self.expr, self.gathered.len() - 1, source, offset)
    }

    /// The same, with `offset` counted from the start of the buffer.
    pub fn gather_from_start(&mut self, source: &Operand, offset: Reg) -> Reg {
        self.gathered.extend(source.buffer);
        let offset = self.expr.cast(offset, DType::I64);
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
        offset_in_buffer(&mut self.expr, array, offset)
    }

    /// Appends a node of another stage, which is no argument, with its operand and reads replaced.
    pub(super) fn copy(
        &mut self,
        from: &Stage,
        Node { mut instr, dtype }: Node,
        operand: impl Fn(&Operand) -> Operand,
        moved: impl Fn(Reg) -> Reg,
    ) -> Reg {
        instr.reads_mut().into_iter().flatten().for_each(|reg| *reg = moved(*reg));
        match instr {
            Instr::Load(slot) | Instr::Position(slot) => self.read(operand(&from.inputs[slot])),
            Instr::Scalar(slot) => self.expr.scalar(from.scalars[slot]),
            Instr::Gather(slot, offset) => {
                self.gathered.push(from.gathered[slot]);
                self.expr.push(Instr::Gather(self.gathered.len() - 1, offset), dtype)
            }
            _ => self.expr.push(instr, dtype),
        }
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

/// An array from which a function gathers.
pub(crate) enum Source {
    Stored(Operand),
    /// Every element is in this register.
    Filled(Reg),
}

fn gather(expr: &mut Builder, slot: usize, source: &Operand, offset: Reg) -> Reg {
    let offset = offset_in_buffer(expr, source, offset);
    expr.push(Instr::Gather(slot, offset), source.dtype)
}

fn offset_in_buffer(expr: &mut Builder, array: &Operand, offset: Reg) -> Reg {
    let first = expr.scalar(Constant::cast(array.offset, DType::I64));
    let offset = expr.cast(offset, DType::I64);
    expr.binary(BinaryOp::Add, first, offset)
}
