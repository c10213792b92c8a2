//! The scheduler: a pure function from a pending value to the one task that computes it.
//!
//! It walks down from the root and inlines what it can. Where it meets a value that only another
//! kind of kernel could inline, it starts again in that [`Mode`].

mod frame;
mod inline;
mod reductions;
mod stores;

use frame::Frame;
use smallvec::SmallVec;

use super::{Edge, Fusing, Graph, Load, Loads, Reducing, ValueId};
use crate::dtype::DType;
use crate::expr::Reg;
use crate::layout::Layout;
use crate::task::{Map, Operand, StageBuilder, Task, Total};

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

/// What kind of kernel is being tried.
#[derive(Clone, Copy)]
enum Mode<'g> {
    /// Elementwise work alone.
    Map,
    /// The root's stage may become the store stage of a producer, or of reductions, that it reads.
    Adopting { with_companions: bool },
    /// The rows that this reduction folds stay on chip, so their totals can be broadcast back.
    Rows(&'g Reducing),
    /// One thread takes all the results of this reduction along this short axis of its input.
    Unrolling(ValueId, usize),
}

/// Plans `root`: into a buffer of its own, or else into `destination`, a view of a ready value.
pub(super) fn plan(graph: &Graph, root: ValueId, destination: Option<&Edge>) -> Step {
    let mut mode = match destination {
        Some(_) => Mode::Map,
        None => Mode::Adopting { with_companions: true },
    };
    let mut otherwise = Vec::new();
    loop {
        let mut fusion = Fusion::new(graph, root, destination, mode);
        match (fusion.task(), fusion.better_mode) {
            (Some(task), _) => return fusion.into_step(task),
            (None, Some(better)) => (mode, otherwise) = (better, fusion.first),
            (None, None) if !fusion.first.is_empty() => return Step::First(fusion.first),
            (None, None) if fusion.overlaps => return Step::Overlaps,
            (None, None) => return Step::First(otherwise),
        }
    }
}

/// Plans the task that `build` makes of what `root` holds. It also gets the place among the
/// task's buffers of each of `whole`, ready values that it reads or, from `written` on, writes.
pub(super) fn plan_task(
    graph: &Graph,
    root: ValueId,
    (whole, written): (&[ValueId], usize),
    build: impl FnOnce(StageBuilder, &[Reg], &[usize]) -> Task,
) -> Step {
    let mut fusion = Fusion::new(graph, root, None, Mode::Map);
    let inputs = &graph.pending(root).expect("it is never evaluated").inputs;
    let values = fusion.inputs(inputs, &Frame::WHOLE);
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
    let task = build(std::mem::take(&mut fusion.stage), &values, &places);
    fusion.into_step(task)
}

/// A value that a kernel computes on the way to its root.
#[derive(Clone)]
struct Inlined {
    id: ValueId,
    reg: Reg,
    /// 0 for the stage that has the root, and then the number of a load stage.
    stage_number: usize,
    frame: Frame,
}

struct Fusion<'g> {
    graph: &'g Graph,
    root: ValueId,
    destination: Option<&'g Edge>,
    mode: Mode<'g>,
    /// A mode that might inline something in `first`.
    better_mode: Option<Mode<'g>>,
    stage: StageBuilder,
    stage_number: usize,
    producer: Option<ValueId>,
    /// Those whose passes the kernel makes.
    reductions: SmallVec<[ValueId; 2]>,
    /// What is folded along each row.
    totals: Vec<Total>,
    bindings: SmallVec<[Binding; 8]>,
    /// The views that are read at the stage's own coordinates.
    loads: SmallVec<[(ValueId, DType, &'g Layout); 8]>,
    /// The value behind each gather, and behind each load in a frame that is not whole.
    read_apart: SmallVec<[ValueId; 2]>,
    inlined: SmallVec<[Inlined; 16]>,
    visited: usize,
    ran_out_of_room: bool,
    first: Vec<ValueId>,
    overlaps: bool,
    stored: SmallVec<[(ValueId, usize); 2]>,
    passed_over: SmallVec<[ValueId; 4]>,
}

impl<'g> Fusion<'g> {
    fn new(graph: &'g Graph, root: ValueId, destination: Option<&'g Edge>, mode: Mode<'g>) -> Self {
        Self {
            graph,
            root,
            destination,
            mode,
            better_mode: None,
            stage: StageBuilder::default(),
            stage_number: 0,
            producer: None,
            reductions: SmallVec::new(),
            totals: Vec::new(),
            bindings: SmallVec::new(),
            loads: SmallVec::new(),
            read_apart: SmallVec::new(),
            inlined: SmallVec::new(),
            visited: 0,
            ran_out_of_room: false,
            first: Vec::new(),
            overlaps: false,
            stored: SmallVec::new(),
            passed_over: SmallVec::new(),
        }
    }

    /// `None` if something goes first or overlaps, or else if the mode does not suit after all.
    fn task(&mut self) -> Option<Task> {
        match self.mode {
            Mode::Rows(rows) => return self.rows_task(rows),
            Mode::Unrolling(id, axis) => return self.unrolled_task(id, axis),
            Mode::Map | Mode::Adopting { .. } => {}
        }
        let value = &self.graph[self.root];
        let result = match value.pending() {
            Some(_) => self.compute(self.root, &Frame::WHOLE).expect("a root is always adopted"),
            None => self.load(self.root, value.dtype, &value.layout, &Frame::WHOLE),
        };
        match self.producer {
            _ if !self.first.is_empty() || self.overlaps => None,
            Some(producer) => self.producer_task(producer, result),
            None if self.reductions.is_empty() => self.map_task(result),
            None => self.reduce_task(result),
        }
    }

    fn into_step(self, task: Task) -> Step {
        let Self { bindings, stored, passed_over, .. } = self;
        Step::Run(Kernel { task, bindings, stored, passed_over })
    }

    fn bind(&mut self, binding: Binding) -> usize {
        let shared = |bound: &Binding| *bound == binding && matches!(binding, Binding::Of(_));
        self.bindings.iter().position(shared).unwrap_or_else(|| {
            self.bindings.push(binding);
            self.bindings.len() - 1
        })
    }

    fn map_task(&mut self, result: Reg) -> Option<Task> {
        let kept = self.choose_stores_among(|inlined| inlined.frame.is_whole())?;
        match self.destination {
            Some(to) => {
                let buffer = self.bind(Binding::Of(to.value));
                self.stage.write(operand(buffer, to.dtype, &to.layout), result);
            }
            None => self.store(self.root, result, &Frame::WHOLE),
        }
        kept.into_iter().for_each(|kept| self.store(kept.id, kept.reg, &kept.frame));
        let stage = std::mem::take(&mut self.stage).finish(Vec::new());
        Some(Task::Map(Map::new(&self.graph[self.root].layout.shape, stage)))
    }

    /// Makes the stage so far the store stage of the producer `id`.
    fn producer_task(&mut self, id: ValueId, result: Reg) -> Option<Task> {
        /// The greatest cost of a [`Fusing::Cheap`] load.
        const CHEAP: usize = 8;
        let work = self.graph[id].producing().expect("only producers are adopted");
        self.store(self.root, result, &Frame::WHOLE);
        let (mut store, mut loads) = (std::mem::take(&mut self.stage), Loads::new());
        let mut inputs = &self.graph.pending(id).expect("it is producing").inputs[..];
        for &(_, count) in &work.loads {
            self.stage_number += 1;
            let start = self.inlined.len();
            let values = self.inputs(&inputs[..count], &Frame::WHOLE);
            inputs = &inputs[count..];
            if work.fusing == Fusing::Cheap && self.stage.cost() > CHEAP {
                self.first.extend(self.inlined[start..].last().map(|input| input.id));
            }
            loads.push(Load { stage: std::mem::take(&mut self.stage), values });
        }
        // An element may be loaded many times, so a load stage stores nothing.
        for kept in self.choose_stores_among(|i| i.stage_number == 0 && i.frame.is_whole())? {
            store.write(self.output(kept.id), kept.reg);
        }
        loads
            .iter_mut()
            .zip(&work.loads)
            .for_each(|(load, (shape, _))| load.stage.unsqueeze(shape));
        store.unsqueeze(&work.shape);
        Some(work.producer.task(loads, store.finish(Vec::new())))
    }

    fn store(&mut self, id: ValueId, reg: Reg, frame: &Frame) {
        let output = frame.project(self.output(id));
        self.stage.write(output, reg);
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
    use crate::expr::UnaryOp;
    use crate::graph::{Input, Op, Recipe};
    use crate::layout::Order;
    use crate::runtime::BufferId;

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
