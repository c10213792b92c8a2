//! The scheduler: a pure function from a pending value to the one task that computes it.

use smallvec::SmallVec;

use super::limits::{MAX_LOADS, MAX_OPS};
use super::value::{Inline, Pending};
use super::{Edge, Fusing, Graph, Input, Load, Loads, Op, ValueId};
use crate::dtype::DType;
use crate::expr::{Instr, Program, Reg, Regs};
use crate::layout::{Layout, may_overlap};
use crate::task::{Map, Operand, Source, StageBuilder, Task};

/// What must happen next for a value to be computed.
#[allow(clippy::large_enum_variant, reason = "boxing would cost every launch an allocation")]
#[derive(PartialEq)]
pub(super) enum Step {
    Run(Kernel),
    /// These inputs cannot be inlined, and must be evaluated.
    First(Vec<ValueId>),
    /// The kernel would read what it overwrites, so the source needs a buffer of its own.
    Overlaps,
}

/// One of a task's buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Binding {
    Of(ValueId),
    New { bytes: usize },
}

#[derive(PartialEq)]
pub(super) struct Kernel {
    pub task: Task,
    pub bindings: SmallVec<[Binding; 8]>,
    /// The values that become ready, each with its place in `bindings`.
    pub stored: SmallVec<[(ValueId, usize); 2]>,
    /// The values that the kernel computes and leaves pending.
    pub passed_over: SmallVec<[ValueId; 4]>,
}

/// Plans `root`: into a buffer of its own, or else into `destination`, a view of a ready value.
pub(super) fn plan(graph: &Graph, root: ValueId, destination: Option<&Edge>) -> Step {
    let mut fusion = Fusion::new(graph, root, destination);
    fusion.may_adopt = destination.is_none();
    let value = &graph[root];
    let result = match value.pending() {
        Some(_) => fusion.compute(root),
        None => fusion.load(root, value.dtype, &value.layout),
    };
    if !fusion.first.is_empty() {
        return Step::First(fusion.first);
    }
    if fusion.overlaps {
        return Step::Overlaps;
    }
    let task = match fusion.producer {
        Some(producer) => fusion.finish_producer(producer, result),
        None => Some(fusion.finish_map(result)),
    };
    let Some(task) = task else { return Step::First(fusion.first) };
    let Fusion { bindings, stored, passed_over, .. } = fusion;
    Step::Run(Kernel { task, bindings, stored, passed_over })
}

/// Plans the task that `build` makes of what `root` holds. It also gets the place among the
/// task's buffers of each of `whole`, ready values that it reads or, from `written` on, writes.
pub(super) fn plan_task(
    graph: &Graph,
    root: ValueId,
    (whole, written): (&[ValueId], usize),
    build: impl FnOnce(StageBuilder, &[Reg], &[usize]) -> Task,
) -> Step {
    let mut fusion = Fusion::new(graph, root, None);
    let inputs = &graph.pending(root).expect("it is never evaluated").inputs;
    let values: SmallVec<[Reg; 3]> = inputs.iter().map(|input| fusion.input(input)).collect();
    if !fusion.first.is_empty() {
        return Step::First(fusion.first);
    }
    // Such a task may run its load program several times, so that program stores nothing.
    let to_store = fusion.choose_stores();
    if !to_store.is_empty() {
        return Step::First(to_store.iter().map(|inlined| inlined.id).collect());
    }
    let is_read = |target: ValueId| {
        let meets = |id| id == target || graph.are_aliases(id, target);
        fusion.bindings.iter().any(|binding| matches!(*binding, Binding::Of(id) if meets(id)))
    };
    if whole[written..].iter().copied().any(is_read) {
        return Step::Overlaps;
    }
    let places: SmallVec<[usize; 4]> =
        whole.iter().map(|&id| fusion.bind(Binding::Of(id))).collect();
    let Fusion { stage, bindings, stored, passed_over, .. } = fusion;
    Step::Run(Kernel { task: build(stage, &values, &places), bindings, stored, passed_over })
}

/// A value that a kernel computes on the way to its root.
#[derive(Clone, Copy)]
pub(super) struct Inlined {
    pub id: ValueId,
    pub reg: Reg,
    /// 0 for the stage that has the root, and then the number of a producer's load.
    pub stage_number: usize,
}

pub(super) struct Fusion<'g> {
    pub graph: &'g Graph,
    pub root: ValueId,
    destination: Option<&'g Edge>,
    stage: StageBuilder,
    stage_number: usize,
    /// Whether the root's stage can still become the store stage of a producer that it reads.
    may_adopt: bool,
    pub producer: Option<ValueId>,
    pub bindings: SmallVec<[Binding; 8]>,
    pub loads: SmallVec<[(ValueId, DType, &'g Layout); 8]>,
    pub gathered: SmallVec<[ValueId; 2]>,
    pub inlined: SmallVec<[Inlined; 16]>,
    visited: usize,
    first: Vec<ValueId>,
    overlaps: bool,
    pub stored: SmallVec<[(ValueId, usize); 2]>,
    pub passed_over: SmallVec<[ValueId; 4]>,
}

impl<'g> Fusion<'g> {
    fn new(graph: &'g Graph, root: ValueId, destination: Option<&'g Edge>) -> Self {
        Self {
            graph,
            root,
            destination,
            stage: StageBuilder::default(),
            stage_number: 0,
            may_adopt: false,
            producer: None,
            bindings: SmallVec::new(),
            loads: SmallVec::new(),
            gathered: SmallVec::new(),
            inlined: SmallVec::new(),
            visited: 0,
            first: Vec::new(),
            overlaps: false,
            stored: SmallVec::new(),
            passed_over: SmallVec::new(),
        }
    }

    fn compute(&mut self, id: ValueId) -> Reg {
        let value = &self.graph[id];
        let pending = value.pending().expect("only pending values are inlined");
        self.visited += pending.op.weight();
        match (&pending.op, &pending.inputs[..]) {
            (Op::Gather, [Input::View(source), offsets]) => {
                let (offset, source) = (self.input(offsets), self.source(source));
                return self.stage.gather(&source, offset);
            }
            (Op::Call(function), inputs) => {
                let results = self.call(function, inputs);
                return self.share_results(id, pending, &results);
            }
            (Op::Produce(work), _) => {
                (self.producer, self.may_adopt) = (Some(id), false);
                let results = work.producer.results(&mut self.stage.expr);
                return self.share_results(id, pending, &results);
            }
            _ => {}
        }
        let inputs: SmallVec<[Reg; 3]> = pending.inputs.iter().map(|i| self.input(i)).collect();
        let expr = &mut self.stage.expr;
        let result = match pending.op {
            // What is gathered from a filled array is its scalar.
            Op::Copy | Op::Gather => inputs[0],
            Op::Unary(op, dtype) => {
                let a = expr.cast(inputs[0], dtype);
                expr.unary(op, a)
            }
            Op::Binary(op, dtype) => {
                let (a, b) = (expr.cast(inputs[0], dtype), expr.cast(inputs[1], dtype));
                expr.binary(op, a, b)
            }
            Op::CompareAcrossSigns(op) => expr.compare_across_signs(op, inputs[0], inputs[1]),
            Op::Select => {
                let condition = expr.cast(inputs[0], DType::Bool);
                let (a, b) = (expr.cast(inputs[1], value.dtype), expr.cast(inputs[2], value.dtype));
                expr.select(condition, a, b)
            }
            Op::Complex => expr.push(Instr::Complex(inputs[0], inputs[1]), value.dtype),
            Op::Call(_) | Op::Produce(_) | Op::Hold => unreachable!("done above, or never"),
        };
        expr.cast(result, value.dtype)
    }

    fn call(&mut self, function: &Program, inputs: &'g [Input]) -> Regs {
        let (arguments, sources) = inputs.split_at(function.arguments.len());
        let arguments: Regs = arguments.iter().map(|input| self.input(input)).collect();
        let source = |input: &'g Input| match input {
            Input::View(edge) => Source::Stored(self.source(edge)),
            filled => Source::Filled(self.input(filled)),
        };
        let sources: Vec<_> = sources.iter().map(source).collect();
        self.stage.call(function, &arguments, &sources)
    }

    /// Gives the result that is `id`, and notes that its siblings are computed too.
    fn share_results(&mut self, id: ValueId, pending: &Pending, results: &[Reg]) -> Reg {
        let mut own = None;
        for (&sibling, &result) in pending.siblings.as_deref().unwrap_or(&[id]).iter().zip(results)
        {
            if self.graph.pending(sibling).is_some() {
                let reg = self.stage.expr.cast(result, self.graph[sibling].dtype);
                match sibling == id {
                    true => own = Some(reg),
                    false => self.note_inlined(sibling, reg),
                }
            }
        }
        own.expect("a value is among its siblings")
    }

    fn note_inlined(&mut self, id: ValueId, reg: Reg) {
        self.inlined.push(Inlined { id, reg, stage_number: self.stage_number });
    }

    fn input(&mut self, input: &'g Input) -> Reg {
        match input {
            Input::Scalar(value) => self.stage.expr.scalar(*value),
            Input::Position { offset, strides } => {
                let (offset, strides) = (*offset, strides.clone());
                self.stage.read(Operand { buffer: None, dtype: DType::I64, offset, strides })
            }
            Input::View(edge) => self.view(edge),
        }
    }

    fn view(&mut self, edge: &'g Edge) -> Reg {
        let value = &self.graph[edge.value];
        if value.pending().is_none() {
            return self.load(edge.value, edge.dtype, &edge.layout);
        }
        let is_here = |i: &&Inlined| (i.id, i.stage_number) == (edge.value, self.stage_number);
        let known = self.inlined.iter().find(is_here).map(|inlined| inlined.reg);
        // The limits hold unless earlier evaluations failed, and then the graph is cut here.
        let has_room = self.visited < 2 * MAX_OPS && self.loads.len() < 2 * MAX_LOADS;
        let can_join =
            value.producing().is_none_or(|w| self.may_adopt && w.fusing != Fusing::Plain);
        let Some(inline) = value.matching(edge).filter(|_| known.is_some() || has_room && can_join)
        else {
            self.first.push(edge.value);
            return self.stage.expr.constant(0, edge.dtype);
        };
        let whole = known.unwrap_or_else(|| {
            let reg = self.compute(edge.value);
            self.note_inlined(edge.value, reg);
            reg
        });
        match inline {
            Inline::Whole => whole,
            Inline::Part(part) => self.stage.expr.unary(part, whole),
        }
    }

    /// The operand for gathering from `edge`.
    fn source(&mut self, edge: &Edge) -> Operand {
        let Edge { value: id, dtype, layout, .. } = edge;
        if self.graph[*id].pending().is_some() {
            self.first.push(*id);
        }
        self.overlaps |= self.meets_destination(*id, *dtype, layout);
        self.gathered.push(*id);
        operand(self.bind(Binding::Of(*id)), *dtype, layout)
    }

    fn meets_destination(&self, id: ValueId, dtype: DType, layout: &Layout) -> bool {
        self.destination.is_some_and(|to| {
            to.value == id
                && may_overlap((layout, dtype.itemsize()), (&to.layout, to.dtype.itemsize()))
                || self.graph.are_aliases(to.value, id)
        })
    }

    fn load(&mut self, id: ValueId, dtype: DType, layout: &'g Layout) -> Reg {
        let is_destination = self
            .destination
            .is_some_and(|to| (id, dtype, layout) == (to.value, to.dtype, &to.layout));
        self.overlaps |= !is_destination && self.meets_destination(id, dtype, layout);
        if !self.loads.contains(&(id, dtype, layout)) {
            self.loads.push((id, dtype, layout));
        }
        let buffer = self.bind(Binding::Of(id));
        self.stage.read(operand(buffer, dtype, layout))
    }

    pub fn bind(&mut self, binding: Binding) -> usize {
        let shared = |bound: &Binding| *bound == binding && matches!(binding, Binding::Of(_));
        self.bindings.iter().position(shared).unwrap_or_else(|| {
            self.bindings.push(binding);
            self.bindings.len() - 1
        })
    }

    fn finish_map(&mut self, result: Reg) -> Task {
        let kept = self.choose_stores();
        match self.destination {
            Some(to) => {
                let buffer = self.bind(Binding::Of(to.value));
                self.stage.write(operand(buffer, to.dtype, &to.layout), result);
            }
            None => self.store(self.root, result),
        }
        kept.into_iter().for_each(|kept| self.store(kept.id, kept.reg));
        let stage = std::mem::take(&mut self.stage).finish(Vec::new());
        Task::Map(Map::new(&self.graph[self.root].layout.shape, stage))
    }

    /// Makes the stage so far the store stage of the producer `id`, unless something goes first.
    fn finish_producer(&mut self, id: ValueId, result: Reg) -> Option<Task> {
        /// The greatest cost of a [`Fusing::Cheap`] load.
        const CHEAP: usize = 8;
        let work = self.graph[id].producing().expect("only producers are adopted");
        self.store(self.root, result);
        let (mut store, mut loads) = (std::mem::take(&mut self.stage), Loads::new());
        let mut inputs = self.graph.pending(id).expect("it is producing").inputs.iter();
        for (_, count) in &work.loads {
            self.stage_number += 1;
            let start = self.inlined.len();
            let values = inputs.by_ref().take(*count).map(|input| self.input(input)).collect();
            if work.fusing == Fusing::Cheap && self.stage.cost() > CHEAP {
                self.first.extend(self.inlined[start..].last().map(|input| input.id));
            }
            loads.push(Load { stage: std::mem::take(&mut self.stage), values });
        }
        for kept in self.choose_stores() {
            match kept.stage_number.checked_sub(1) {
                None => store.write(self.output(kept.id), kept.reg),
                Some(load) if work.fusing == Fusing::Once => {
                    loads[load].stage.write(self.output(kept.id), kept.reg);
                }
                Some(_) => self.first.push(kept.id),
            }
        }
        if !self.first.is_empty() {
            return None;
        }
        loads
            .iter_mut()
            .zip(&work.loads)
            .for_each(|(load, (shape, _))| load.stage.unsqueeze(shape));
        store.unsqueeze(&work.shape);
        Some(work.producer.task(loads, store.finish(Vec::new())))
    }

    fn store(&mut self, id: ValueId, reg: Reg) {
        let output = self.output(id);
        self.stage.write(output, reg);
    }
}

pub(super) fn operand(buffer: usize, dtype: DType, layout: &Layout) -> Operand {
    let (offset, strides) = (layout.offset as isize, layout.strides.clone());
    Operand { buffer: Some(buffer), dtype, offset, strides }
}

#[cfg(test)]
mod tests {
    use smallvec::smallvec;

    use super::*;
    use crate::backend::BufferId;
    use crate::expr::UnaryOp;
    use crate::graph::Recipe;
    use crate::layout::Order;

    fn square() -> Layout {
        Layout::contiguous(&[4, 4], Order::C)
    }

    fn negative(graph: &mut Graph, value: ValueId, layout: Layout) -> ValueId {
        let inputs = smallvec![Input::View(Edge::new(value, DType::F32, layout))];
        let op = Op::Unary(UnaryOp::Negative, DType::F32);
        graph.add_pending(Recipe { op, inputs, dtype: DType::F32 }, square())
    }

    fn bindings(graph: &Graph, root: ValueId) -> Vec<Binding> {
        match plan(graph, root, None) {
            Step::Run(kernel) => kernel.bindings.to_vec(),
            _ => panic!("the value can be computed at once"),
        }
    }

    #[test]
    fn an_output_takes_over_only_a_buffer_that_nothing_else_can_read() {
        let mut graph = Graph::default();
        let input = graph.add_ready(DType::F32, square(), BufferId::default());
        let inner = negative(&mut graph, input, square());
        let root = negative(&mut graph, inner, square());
        assert_eq!(bindings(&graph, root), [Binding::Of(input)]);

        let with_new_buffer = [Binding::Of(input), Binding::New { bytes: 64 }];
        for held in [input, inner] {
            graph.values[held].held = true;
            assert_eq!(bindings(&graph, root), with_new_buffer);
            graph.values[held].held = false;
        }
        let other = graph.add_ready(DType::F32, square(), BufferId::default());
        let turned = negative(&mut graph, other, square().transposed());
        assert_eq!(bindings(&graph, turned), [Binding::Of(other), Binding::New { bytes: 64 }]);
    }

    #[test]
    fn a_value_read_through_another_layout_goes_first() {
        let mut graph = Graph::default();
        let input = graph.add_ready(DType::F32, square(), BufferId::default());
        let inner = negative(&mut graph, input, square());
        let root = negative(&mut graph, inner, square().transposed());
        assert!(matches!(plan(&graph, root, None), Step::First(first) if first == [inner]));
    }
}
