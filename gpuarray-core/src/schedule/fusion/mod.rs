//! Plans the one kernel that computes a pending value.
//!
//! It walks down from the root and inlines what it can. Where it meets a value that only another
//! kind of kernel could inline, it starts again with another [`Attempt`].

mod inline;
mod operands;
mod pieces;
mod primitives;
mod reductions;
mod stores;
mod windows;
mod writes;

pub(crate) use primitives::plan_task;
use smallvec::{SmallVec, smallvec};
use writes::Route;

use super::index_map::{Domain, IndexMap};
use super::{Binding, Effects, Reason, Target};
use crate::expr::Reg;
use crate::graph::{Edge, Graph, Reducing, ValueId};
use crate::task::{Map, Operand, StageBuilder, Task, Total};

/// Values that must be ready before a kernel, each with the reason.
pub(crate) type Obstacles = Vec<(ValueId, Reason)>;
type Tasks = SmallVec<[Task; 1]>;

#[allow(clippy::large_enum_variant, reason = "boxing would cost every launch an allocation")]
pub(crate) enum Outcome<K = Kernel> {
    Run(K),
    First(Obstacles),
}

pub(crate) struct Kernel {
    /// Several only for a primitive with sub-tasks, or for a write onto a copy.
    pub tasks: Tasks,
    pub effects: Effects,
    /// For each binding of a slice, the slice's offset. No other operand has that buffer number.
    pub origins: SmallVec<[Option<usize>; 8]>,
    /// All that it computes, with the root last.
    pub fused: Vec<ValueId>,
}

/// What kind of kernel is being tried.
#[derive(Clone, Copy)]
enum Mode<'g> {
    /// Elementwise work alone.
    Map,
    /// The root's stage may become the epilogue of a primitive, or of reductions, that it reads.
    Adopting,
    /// The rows that this reduction folds stay on chip, so their totals can be broadcast back.
    Rows(&'g Reducing),
    /// One thread takes all the results of this reduction along this short axis of its input.
    Unrolling(ValueId, usize),
}

#[derive(Clone, Copy)]
struct Attempt<'g> {
    graph: &'g Graph,
    target: Target,
    root: ValueId,
    mode: Mode<'g>,
    route: Route,
    /// Other values to compute on the way. `None` also leaves out sibling reductions.
    passengers: Option<&'g [ValueId]>,
}

/// Plans `root`, with any of `passengers` that need nothing more than it does. Also says whether
/// moving some operands is all that slices at other offsets would change.
pub(super) fn plan(
    graph: &Graph,
    target: Target,
    root: ValueId,
    passengers: &[ValueId],
) -> (Outcome, bool) {
    let (mode, route, passengers) = (Mode::Adopting, Route::first(graph, root), Some(passengers));
    let mut attempt = Attempt { graph, target, root, mode, route, passengers };
    let (mut otherwise, mut is_relocatable) = (Obstacles::new(), true);
    loop {
        let mut fusion = Fusion::new(attempt);
        let tasks = fusion.tasks();
        is_relocatable &= fusion.is_relocatable;
        let outcome = match (tasks, fusion.retry) {
            (Some(tasks), _) => Outcome::Run(fusion.into_kernel(tasks)),
            (None, None) if fusion.first.is_empty() => Outcome::First(otherwise),
            (None, None) => Outcome::First(fusion.first),
            (None, Some(better)) => {
                (attempt, otherwise) = (better, fusion.first);
                continue;
            }
        };
        return (outcome, is_relocatable);
    }
}

/// A value that a kernel computes on the way to its root.
#[derive(Clone)]
struct Inlined {
    id: ValueId,
    reg: Reg,
    /// 0 for the stage that has the root, and then the number of a prologue.
    stage_number: usize,
    /// The number of that stage's axes.
    rank: usize,
    map: IndexMap,
    /// How many of its elements are computed that way, with repeats.
    evaluations: usize,
    /// Whether that is each of them once, so that they can be stored.
    is_whole: bool,
}

struct Fusion<'g> {
    graph: &'g Graph,
    attempt: Attempt<'g>,
    /// An attempt that might get past what stopped this one.
    retry: Option<Attempt<'g>>,
    /// The view that the root overwrites in place.
    destination: Option<(Edge, Operand)>,
    stage: StageBuilder,
    stage_number: usize,
    domain: Domain,
    /// The maps that took a division to split into coordinates, each with the result.
    unravelled: Vec<(IndexMap, IndexMap)>,
    /// Whether some element's source depends on which side of a boundary it lies.
    has_seams: bool,
    primitive: Option<ValueId>,
    /// Those whose passes the kernel makes.
    reductions: SmallVec<[ValueId; 2]>,
    /// What is folded along each row.
    totals: Vec<Total>,
    /// Each operand that is loaded, and as `None` each gather, with its value.
    reads: SmallVec<[(ValueId, Option<Operand>); 4]>,
    inlined: SmallVec<[Inlined; 16]>,
    size: inline::Size,
    first: Obstacles,
    overlaps: bool,
    effects: Effects,
    origins: SmallVec<[Option<usize>; 8]>,
    is_relocatable: bool,
}

impl<'g> Fusion<'g> {
    fn new(attempt: Attempt<'g>) -> Self {
        Self {
            graph: attempt.graph,
            attempt,
            retry: None,
            destination: None,
            stage: StageBuilder::default(),
            stage_number: 0,
            domain: Domain::default(),
            unravelled: Vec::new(),
            has_seams: false,
            primitive: None,
            reductions: SmallVec::new(),
            totals: Vec::new(),
            reads: SmallVec::new(),
            inlined: SmallVec::new(),
            size: inline::Size::default(),
            first: Obstacles::new(),
            overlaps: false,
            effects: Effects::default(),
            origins: SmallVec::new(),
            is_relocatable: true,
        }
    }

    /// `None` if something goes first, or if the attempt does not suit after all.
    fn tasks(&mut self) -> Option<Tasks> {
        let root = self.attempt.root;
        if self.graph[root].applied().is_some_and(|applied| !applied.fusing.has_epilogue()) {
            self.attempt.mode = Mode::Map;
            return self.primitive_tasks(root, None);
        }
        self.start_root();
        let task = match self.attempt.mode {
            Mode::Rows(rows) => self.rows_task(rows),
            Mode::Unrolling(id, axis) => self.unrolled_task(id, axis),
            Mode::Map | Mode::Adopting => {
                let result = self.root_element(&IndexMap::IDENTITY)?;
                match self.primitive {
                    _ if !self.first.is_empty() => None,
                    Some(primitive) => return self.primitive_tasks(primitive, Some(result)),
                    None if self.reductions.is_empty() => self.map_task(result),
                    None => self.reduce_task(result),
                }
            }
        }?;
        Some(self.after_any_copy(smallvec![task]))
    }

    fn into_kernel(mut self, tasks: Tasks) -> Kernel {
        if tasks[0].is_preliminary() {
            self.effects.passed_over.clear();
        }
        let inlined = self.inlined.iter().map(|inlined| inlined.id);
        let fused = inlined.chain([self.attempt.root]).collect();
        let Self { effects, origins, .. } = self;
        Kernel { tasks, effects, origins, fused }
    }

    /// Starts a prologue over `shape`, and gives the stage so far.
    fn next_stage(&mut self, shape: &[usize]) -> StageBuilder {
        self.stage_number += 1;
        self.domain = Domain::new(shape);
        self.unravelled.clear();
        std::mem::take(&mut self.stage)
    }

    /// The number of a buffer: that of a value, of a slice of it from `origin`, or a new one.
    fn bind(&mut self, binding: Binding, origin: Option<usize>) -> usize {
        let bindings = &mut self.effects.bindings;
        let is_same = |bound| bound == (&binding, &origin) && matches!(binding, Binding::Of(_));
        bindings.iter().zip(&self.origins).position(is_same).unwrap_or_else(|| {
            bindings.push(binding);
            self.origins.push(origin);
            bindings.len() - 1
        })
    }

    /// Gives up on the values that were only invited. Nothing is evaluated for their sake.
    fn retry_alone(&mut self, alone: Attempt<'g>) {
        self.retry = Some(Attempt { passengers: None, ..alone });
    }

    fn map_task(&mut self, result: Reg) -> Option<Task> {
        let (attempt, passengers) = (self.attempt, self.attempt.passengers.unwrap_or_default());
        self.attempt.mode = Mode::Map;
        for &passenger in passengers {
            self.element_of(passenger, &IndexMap::IDENTITY);
        }
        let Some(kept) = self.choose_stores(|_| true) else {
            if !passengers.is_empty() {
                self.retry_alone(attempt);
            }
            return None;
        };
        self.store_root(result, &IndexMap::IDENTITY);
        kept.iter().for_each(|kept| self.store(kept));
        let stage = std::mem::take(&mut self.stage).finish(Vec::new());
        Some(match self.splits() {
            true => self.split(stage, &kept),
            false => Task::Map(Map::new(&self.domain.shape, stage)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dtype::DType;
    use crate::expr::UnaryOp;
    use crate::graph::{Input, Op, Recipe, State};
    use crate::layout::{Layout, Order};

    const GPU: Target = Target { compiles: true, argument_bytes: 4096 };

    fn square() -> Layout {
        Layout::contiguous(&[4, 4], Order::C)
    }

    fn ready(graph: &mut Graph) -> ValueId {
        graph.add(DType::F32, square(), State::Ready(Default::default()))
    }

    fn negative(graph: &mut Graph, value: ValueId, layout: Layout) -> ValueId {
        let inputs = smallvec![Input::View(Edge::new(value, DType::F32, layout))];
        let op = Op::Unary(UnaryOp::Negative, DType::F32);
        graph.add_pending(Recipe { op, inputs, dtype: DType::F32 }, square())
    }

    fn bindings(graph: &Graph, root: ValueId) -> Vec<Binding> {
        match plan(graph, GPU, root, &[]).0 {
            Outcome::Run(kernel) => kernel.effects.bindings.to_vec(),
            Outcome::First(_) => panic!("the value can be computed at once"),
        }
    }

    #[test]
    fn only_a_buffer_that_nothing_else_can_read_is_donated() {
        let mut graph = Graph::default();
        let input = ready(&mut graph);
        let inner = negative(&mut graph, input, square());
        let root = negative(&mut graph, inner, square());
        assert_eq!(bindings(&graph, root), [Binding::Of(input)]);

        let with_new_buffer = [Binding::Of(input), Binding::New { bytes: 64 }];
        for held in [input, inner] {
            graph.set_held(held, true);
            assert_eq!(bindings(&graph, root), with_new_buffer);
            graph.set_held(held, false);
        }
    }

    #[test]
    fn a_buffer_is_donated_only_if_the_maps_to_it_compose_into_the_outputs_own() {
        let mut graph = Graph::default();
        let input = ready(&mut graph);
        let inner = negative(&mut graph, input, square());
        let turned = negative(&mut graph, inner, square().transposed());
        assert_eq!(bindings(&graph, turned), [Binding::Of(input), Binding::New { bytes: 64 }]);
        let turned_back = negative(&mut graph, turned, square().transposed());
        assert_eq!(bindings(&graph, turned_back), [Binding::Of(input)]);
    }
}
