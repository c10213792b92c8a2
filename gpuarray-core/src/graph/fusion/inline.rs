//! Turns the pending values below a root into one stage's program.

use super::{Binding, Frame, Fusion, Inlined, Mode, operand};
use crate::dtype::DType;
use crate::expr::{Instr, Program, Reg, Regs};
use crate::graph::limits::{MAX_LOADS, MAX_OPS};
use crate::graph::value::{Inline, Pending};
use crate::graph::{Edge, Fusing, Input, Op, ValueId};
use crate::layout::{Layout, may_overlap};
use crate::task::{Operand, Source};

impl<'g> Fusion<'g> {
    /// The element of the pending value `id`, unless this kernel cannot compute it.
    pub(super) fn compute(&mut self, id: ValueId, frame: &Frame) -> Option<Reg> {
        let value = &self.graph[id];
        let pending = value.pending().expect("only pending values are inlined");
        self.visited += pending.op.weight();
        let results = match (&pending.op, &pending.inputs[..]) {
            (Op::Gather, [Input::View(source), offsets]) => {
                let (offset, source) = (self.input(offsets, frame), self.source(source));
                return Some(self.stage.gather(&source, offset));
            }
            (Op::Call(function), inputs) => self.call(function, inputs, frame),
            (Op::Reduce(reducing), inputs) => self.reduce(id, reducing, inputs, frame)?,
            (Op::Produce(work), _) => {
                let is_first = self.is_storing(frame) && self.reductions.is_empty();
                if !is_first || work.fusing == Fusing::Plain && id != self.root {
                    return None;
                }
                self.producer = Some(id);
                work.producer.results(&mut self.stage.expr)
            }
            _ => return Some(self.elementwise(pending, value.dtype, frame)),
        };
        Some(self.share_results(id, pending, &results, frame))
    }

    /// Whether a value in `frame` is in a stage that can still become some template's store stage.
    pub(super) fn is_storing(&self, frame: &Frame) -> bool {
        matches!(self.mode, Mode::Adopting { .. })
            && self.stage_number == 0
            && self.producer.is_none()
            && frame.is_whole()
    }

    fn elementwise(&mut self, pending: &'g Pending, dtype: DType, frame: &Frame) -> Reg {
        let inputs = self.inputs(&pending.inputs, frame);
        let expr = &mut self.stage.expr;
        let result = match pending.op {
            // What is gathered from a filled array is its scalar.
            Op::Copy | Op::Gather => inputs[0],
            Op::Unary(op, operands) => {
                let a = expr.cast(inputs[0], operands);
                expr.unary(op, a)
            }
            Op::Binary(op, operands) => {
                let (a, b) = (expr.cast(inputs[0], operands), expr.cast(inputs[1], operands));
                expr.binary(op, a, b)
            }
            Op::CompareAcrossSigns(op) => expr.compare_across_signs(op, inputs[0], inputs[1]),
            Op::Select => {
                let condition = expr.cast(inputs[0], DType::Bool);
                let (a, b) = (expr.cast(inputs[1], dtype), expr.cast(inputs[2], dtype));
                expr.select(condition, a, b)
            }
            Op::Complex => expr.push(Instr::Complex(inputs[0], inputs[1]), dtype),
            Op::Call(_) | Op::Reduce(_) | Op::Produce(_) | Op::Hold => {
                unreachable!("it is not elementwise")
            }
        };
        expr.cast(result, dtype)
    }

    fn call(&mut self, function: &Program, inputs: &'g [Input], frame: &Frame) -> Regs {
        let (arguments, sources) = inputs.split_at(function.arguments.len());
        let arguments = self.inputs(arguments, frame);
        let source = |input: &'g Input| match input {
            Input::View(edge) => Source::Stored(self.source(edge)),
            filled => Source::Filled(self.input(filled, frame)),
        };
        let sources: Vec<_> = sources.iter().map(source).collect();
        self.stage.call(function, &arguments, &sources)
    }

    /// Gives the result that is `id`, and notes that its siblings are computed too.
    fn share_results(&mut self, id: ValueId, of: &Pending, results: &[Reg], frame: &Frame) -> Reg {
        let mut own = None;
        for (&sibling, &result) in of.siblings.as_deref().unwrap_or(&[id]).iter().zip(results) {
            if self.graph.pending(sibling).is_some() {
                let reg = self.stage.expr.cast(result, self.graph[sibling].dtype);
                match sibling == id {
                    true => own = Some(reg),
                    false => self.note_inlined(sibling, reg, frame),
                }
            }
        }
        own.expect("a value is among its siblings")
    }

    fn note_inlined(&mut self, id: ValueId, reg: Reg, frame: &Frame) {
        let (stage_number, frame) = (self.stage_number, frame.clone());
        self.inlined.push(Inlined { id, reg, stage_number, frame });
    }

    pub(super) fn inputs(&mut self, inputs: &'g [Input], frame: &Frame) -> Regs {
        inputs.iter().map(|input| self.input(input, frame)).collect()
    }

    pub(super) fn input(&mut self, input: &'g Input, frame: &Frame) -> Reg {
        match input {
            Input::Scalar(value) => self.stage.expr.scalar(*value),
            Input::Position { offset, strides } => {
                let (offset, strides) = (*offset, strides.clone());
                let positions = Operand { buffer: None, dtype: DType::I64, offset, strides };
                self.stage.read(frame.project(positions))
            }
            Input::View(edge) if self.graph[edge.value].pending().is_none() => {
                self.load(edge.value, edge.dtype, &edge.layout, frame)
            }
            Input::View(edge) => self.view(edge, frame).unwrap_or_else(|| {
                self.first.push(edge.value);
                self.stage.expr.constant(0, edge.dtype)
            }),
        }
    }

    /// The element of a view of a pending value, if each is computed just once that way.
    fn view(&mut self, edge: &'g Edge, frame: &Frame) -> Option<Reg> {
        let value = &self.graph[edge.value];
        match value.matching(edge) {
            Some(Inline::Whole) => self.inline(edge.value, frame),
            Some(Inline::Part(part)) => {
                let whole = self.inline(edge.value, frame)?;
                Some(self.stage.expr.unary(part, whole))
            }
            None if value.is_broadcast_by(edge) => self.broadcast(edge, frame),
            None => None,
        }
    }

    /// As [`compute`](Self::compute), but only once for each stage and frame.
    pub(super) fn inline(&mut self, id: ValueId, frame: &Frame) -> Option<Reg> {
        let is_here = |inlined: &&Inlined| {
            inlined.id == id && inlined.stage_number == self.stage_number && inlined.frame == *frame
        };
        if let Some(known) = self.inlined.iter().find(is_here) {
            return Some(known.reg);
        }
        // The graph's limits leave room, unless evaluations failed or axes are unrolled.
        let views = self.loads.len() + self.read_apart.len();
        self.ran_out_of_room |= self.visited >= 2 * MAX_OPS || views >= 2 * MAX_LOADS;
        if self.ran_out_of_room {
            return None;
        }
        let reg = self.compute(id, frame)?;
        self.note_inlined(id, reg, frame);
        Some(reg)
    }

    /// The operand for gathering from `edge`.
    fn source(&mut self, edge: &Edge) -> Operand {
        let Edge { value: id, dtype, layout, .. } = edge;
        if self.graph[*id].pending().is_some() {
            self.first.push(*id);
        }
        self.overlaps |= self.meets_destination(*id, *dtype, layout);
        self.read_apart.push(*id);
        operand(self.bind(Binding::Of(*id)), *dtype, layout)
    }

    fn meets_destination(&self, id: ValueId, dtype: DType, layout: &Layout) -> bool {
        self.destination.is_some_and(|to| {
            to.value == id
                && may_overlap((layout, dtype.itemsize()), (&to.layout, to.dtype.itemsize()))
                || self.graph.are_aliases(to.value, id)
        })
    }

    pub(super) fn load(
        &mut self,
        id: ValueId,
        dtype: DType,
        layout: &'g Layout,
        frame: &Frame,
    ) -> Reg {
        let is_destination = |to: &Edge| (id, dtype, layout) == (to.value, to.dtype, &to.layout);
        let is_own_element = frame.is_whole() && self.destination.is_some_and(is_destination);
        self.overlaps |= !is_own_element && self.meets_destination(id, dtype, layout);
        if !frame.is_whole() {
            self.read_apart.push(id);
        } else if !self.loads.contains(&(id, dtype, layout)) {
            self.loads.push((id, dtype, layout));
        }
        let buffer = self.bind(Binding::Of(id));
        self.stage.read(frame.project(operand(buffer, dtype, layout)))
    }
}
