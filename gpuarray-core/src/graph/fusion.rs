//! The scheduler: a pure function from a pending value to the one task that computes it.

use smallvec::SmallVec;

use super::limits::{MAX_LOADS, MAX_OPS};
use super::value::{Inline, Reducing};
use super::{Edge, Graph, Input, Op, ValueId};
use crate::dtype::DType;
use crate::expr::{Instr, Reg};
use crate::layout::{Layout, Strides, may_overlap};
use crate::task::{Map, Operand, Reduce, StageBuilder, Task};

/// What must happen next for a value to be computed.
#[allow(clippy::large_enum_variant, reason = "boxing would cost every launch an allocation")]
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
    let value = &graph[root];
    let (reducing, result) = match value.pending() {
        Some(pending) => match &pending.op {
            Op::Reduce(reducing) => (Some(reducing), fusion.input(&pending.inputs[0])),
            _ => (None, fusion.compute(root)),
        },
        None => (None, fusion.load(root, value.dtype, &value.layout)),
    };
    if !fusion.first.is_empty() {
        return Step::First(fusion.first);
    }
    if fusion.overlaps {
        return Step::Overlaps;
    }
    let task = match reducing {
        Some(reducing) => Task::Reduce(fusion.finish_reduce(reducing, result)),
        None => Task::Map(fusion.finish_map(result)),
    };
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
        return Step::First(to_store.iter().map(|&(id, _)| id).collect());
    }
    if whole[written..].iter().any(|&id| fusion.bindings.contains(&Binding::Of(id))) {
        return Step::Overlaps;
    }
    let places: SmallVec<[usize; 4]> =
        whole.iter().map(|&id| fusion.bind(Binding::Of(id))).collect();
    let Fusion { stage, bindings, stored, passed_over, .. } = fusion;
    Step::Run(Kernel { task: build(stage, &values, &places), bindings, stored, passed_over })
}

struct Fusion<'g> {
    graph: &'g Graph,
    root: ValueId,
    destination: Option<&'g Edge>,
    stage: StageBuilder,
    bindings: SmallVec<[Binding; 8]>,
    loads: SmallVec<[(ValueId, DType, &'g Layout); 8]>,
    gathered: SmallVec<[ValueId; 2]>,
    /// The values computed on the way to the root, each after its inputs.
    inlined: SmallVec<[(ValueId, Reg); 16]>,
    visited: usize,
    first: Vec<ValueId>,
    overlaps: bool,
    stored: SmallVec<[(ValueId, usize); 2]>,
    passed_over: SmallVec<[ValueId; 4]>,
}

impl<'g> Fusion<'g> {
    fn new(graph: &'g Graph, root: ValueId, destination: Option<&'g Edge>) -> Self {
        Self {
            graph,
            root,
            destination,
            stage: StageBuilder::default(),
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
        self.visited += 1;
        let value = &self.graph[id];
        let pending = value.pending().expect("only pending values are inlined");
        if let (Op::Gather, [Input::View(source), offsets]) = (&pending.op, &pending.inputs[..]) {
            return self.gather(source, offsets);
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
            Op::Reduce(_) | Op::Hold => unreachable!("{:?} is never inlined", pending.op),
        };
        expr.cast(result, value.dtype)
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
        let known = self.inlined.iter().find(|&&(id, _)| id == edge.value).map(|&(_, reg)| reg);
        // The limits hold unless earlier evaluations failed, and then the graph is cut here.
        let has_room = self.visited < 2 * MAX_OPS && self.loads.len() < 2 * MAX_LOADS;
        let Some(inline) = value.inline_for(edge).filter(|_| known.is_some() || has_room) else {
            self.first.push(edge.value);
            return self.stage.expr.constant(0, edge.dtype);
        };
        let whole = known.unwrap_or_else(|| {
            let reg = self.compute(edge.value);
            self.inlined.push((edge.value, reg));
            reg
        });
        match inline {
            Inline::Whole => whole,
            Inline::Part(part) => self.stage.expr.unary(part, whole),
        }
    }

    fn gather(&mut self, source: &Edge, offsets: &'g Input) -> Reg {
        let Edge { value: id, dtype, layout, .. } = source;
        let offset = self.input(offsets);
        if self.graph[*id].pending().is_some() {
            self.first.push(*id);
        }
        self.overlaps |= self.meets_destination(*id, *dtype, layout);
        self.gathered.push(*id);
        let buffer = self.bind(Binding::Of(*id));
        self.stage.gather(&operand(buffer, *dtype, layout), offset)
    }

    fn meets_destination(&self, id: ValueId, dtype: DType, layout: &Layout) -> bool {
        self.destination.is_some_and(|to| {
            to.value == id
                && may_overlap((layout, dtype.itemsize()), (&to.layout, to.dtype.itemsize()))
        })
    }

    fn load(&mut self, id: ValueId, dtype: DType, layout: &'g Layout) -> Reg {
        let is_destination =
            self.destination.is_some_and(|to| (dtype, layout) == (to.dtype, &to.layout));
        self.overlaps |= !is_destination && self.meets_destination(id, dtype, layout);
        if !self.loads.contains(&(id, dtype, layout)) {
            self.loads.push((id, dtype, layout));
        }
        let buffer = self.bind(Binding::Of(id));
        self.stage.read(operand(buffer, dtype, layout))
    }

    fn bind(&mut self, binding: Binding) -> usize {
        let shared = |bound: &Binding| *bound == binding && matches!(binding, Binding::Of(_));
        self.bindings.iter().position(shared).unwrap_or_else(|| {
            self.bindings.push(binding);
            self.bindings.len() - 1
        })
    }

    fn finish_map(&mut self, result: Reg) -> Map {
        let kept = self.choose_stores();
        match self.destination {
            Some(to) => {
                let buffer = self.bind(Binding::Of(to.value));
                self.stage.write(operand(buffer, to.dtype, &to.layout), result);
            }
            None => self.store(self.root, result, true),
        }
        kept.into_iter().for_each(|(id, reg)| self.store(id, reg, true));
        let stage = std::mem::take(&mut self.stage).finish(Vec::new());
        Map::new(&self.graph[self.root].layout.shape, stage)
    }

    fn finish_reduce(&mut self, reducing: &Reducing, element: Reg) -> Reduce {
        let Reducing { reduction, shape, axes } = reducing;
        // A reduction can take two launches, and its inputs must survive if the second fails.
        self.choose_stores().into_iter().for_each(|(id, reg)| self.store(id, reg, false));
        let position = reduction.position_dtype().map(|dtype| {
            let reduced = (0..shape.len()).filter(|&axis| axes.contains(axis));
            let strides = Layout::dense(shape, reduced).strides;
            self.stage.read(Operand { buffer: None, dtype, offset: 0, strides })
        });
        let state = reduction.lift(&mut self.stage.expr, element, position);
        let load = std::mem::take(&mut self.stage).finish(state);

        let (output, fold) = (&self.graph[self.root], reduction.fold());
        let mut own_strides = output.layout.strides.iter().copied();
        let stride = |axis| if axes.contains(axis) { Some(0) } else { own_strides.next() };
        let strides: Strides = (0..shape.len()).filter_map(stride).collect();
        let buffer = self.bind(Binding::New { bytes: output.bytes() });
        self.stored.push((self.root, buffer));
        let mut store = StageBuilder::default();
        let state = store.expr.arguments(fold.dtypes());
        let total = reduction.finish(&mut store.expr, &state);
        store.write(
            Operand { buffer: Some(buffer), dtype: output.dtype, offset: 0, strides },
            total,
        );
        Reduce::new(shape, *axes, load, fold, store.finish(Vec::new()))
    }

    fn is_computed_here(&self, id: ValueId) -> bool {
        id == self.root || self.inlined.iter().any(|&(inlined, _)| inlined == id)
    }

    /// Sorts the inlined values that outlive the kernel into those to store, which it returns,
    /// and those passed over. Storing spares a loop from recomputing its history, but a value
    /// that only a handle holds is often a temporary, which Rust keeps until the `;`.
    fn choose_stores(&mut self) -> SmallVec<[(ValueId, Reg); 4]> {
        let mut stores = SmallVec::new();
        for &(id, reg) in self.inlined.iter().rev() {
            let value = &self.graph[id];
            let pending = value.pending().expect("only pending values are inlined");
            let mut readers = value.readers.iter().map(|&(reader, _)| reader);
            let read_elsewhere = readers.clone().any(|reader| !self.is_computed_here(reader));
            if !(value.held || read_elsewhere || readers.any(|r| self.passed_over.contains(&r))) {
                continue;
            }
            let wanted = read_elsewhere || value.held && pending.in_place || pending.computed >= 1;
            if pending.computed >= 2 || wanted && !self.graph.outweighs_its_buffers(id) {
                stores.push((id, reg));
            } else {
                self.passed_over.push(id);
            }
        }
        stores
    }

    fn store(&mut self, id: ValueId, reg: Reg, may_take_over: bool) {
        let value = &self.graph[id];
        let spare = self.bindings.iter().enumerate().position(|(place, binding)| {
            may_take_over
                && matches!(*binding, Binding::Of(input) if self.can_take_over(input, id))
                && self.stored.iter().all(|&(_, taken)| taken != place)
        });
        let buffer = spare.unwrap_or_else(|| self.bind(Binding::New { bytes: value.bytes() }));
        self.stored.push((id, buffer));
        self.stage.write(operand(buffer, value.dtype, &value.layout), reg);
    }

    /// Whether `output` can overwrite `input`: each thread then reads only what it will write,
    /// and nothing can reach `input` afterwards.
    fn can_take_over(&self, input: ValueId, output: ValueId) -> bool {
        let (old, new) = (&self.graph[input], &self.graph[output]);
        let mut loads = self.loads.iter().filter(|load| load.0 == input);
        let ends_here = |id| self.is_computed_here(id) && !self.passed_over.contains(&id);
        !old.held
            && !old.pinned
            && !self.gathered.contains(&input)
            && old.bytes() == new.bytes()
            && loads.all(|&(_, dtype, layout)| dtype == new.dtype && *layout == new.layout)
            && old.readers.iter().all(|&(reader, _)| ends_here(reader))
    }
}

fn operand(buffer: usize, dtype: DType, layout: &Layout) -> Operand {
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
