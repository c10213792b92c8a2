//! A device's state: how arrays enter and leave the graph, and how its schedules are run.

mod bounds_checks;
mod eager;
mod evaluate;
mod explain;
mod immediate;
mod interruptible;
mod limits;
mod run;
mod selections;
mod shared;
mod transfer;
mod write;

use std::collections::VecDeque;
use std::sync::Arc;

pub(crate) use bounds_checks::IndexCheck;
use bounds_checks::PassedChecks;
pub(crate) use explain::Planned;
use immediate::Functions;
use shared::Leaving;
use slotmap::SlotMap;
use smallvec::{SmallVec, smallvec};
pub(crate) use write::PartialWrite;

use crate::backend::DeviceInfo;
use crate::dtype::{Constant, DType};
use crate::error::{Error, Result};
use crate::graph::{CellId, Cells, Edge, Graph, Input, Inputs, Op, Recipe, State, ValueId};
use crate::layout::Layout;
use crate::runtime::{Executor, Settings, Site};
use crate::schedule::{HeadStart, Planner, Target};

/// All of a device's state, which its lock guards.
pub(crate) struct Engine {
    pub executor: Box<dyn Executor>,
    graph: Graph,
    cells: Cells,
    /// In the order of their fences.
    leaving: VecDeque<Leaving>,
    planner: Planner,
    head_start: HeadStart,
    passed: PassedChecks,
    fuse: bool,
    /// `None` if no operation runs at the call.
    functions: Option<Functions>,
    /// The latest large values that writes made, each with the graph's births at the time.
    written: VecDeque<(ValueId, u64)>,
    /// The latest small writes into large pending values, whose readers may yet go before them.
    hoistable: Vec<ValueId>,
    /// Set while values are being evaluated to free memory.
    is_reclaiming: bool,
    /// Retained memory that could not be freed, and so is not held against new values.
    stuck_bytes: i128,
}

impl Engine {
    pub fn new(mut executor: Box<dyn Executor>, settings: &Settings, info: &DeviceInfo) -> Self {
        let compiles = info.compiles_kernels() || settings.schedules_as_gpu;
        let argument_bytes = if info.compiles_kernels() { info.max_argument_bytes } else { 4096 };
        let is_immediate = settings.fuse && !compiles && executor.is_immediate();
        Self {
            functions: is_immediate.then(Functions::default),
            executor,
            graph: Graph::default(),
            cells: Cells::Live(SlotMap::with_key()),
            leaving: VecDeque::new(),
            planner: Planner::new(Target { compiles, argument_bytes }, settings.remembered_plans),
            head_start: HeadStart::default(),
            passed: PassedChecks::default(),
            fuse: settings.fuse,
            written: VecDeque::new(),
            hoistable: Vec::new(),
            is_reclaiming: false,
            stuck_bytes: 0,
        }
    }

    /// An engine on which whatever needs the contents of any cell fails with `error`.
    pub fn lost(executor: Box<dyn Executor>, info: &DeviceInfo, error: Error) -> Self {
        let mut engine = Self::new(executor, &Settings::default(), info);
        let id = engine.graph.add(DType::U8, Layout::from_axes([(0, 1)], 0), State::Lost(error));
        engine.graph.set_held(id, true);
        engine.cells = Cells::Lost(id);
        engine
    }

    /// Checks that the host has room to record one more operation.
    #[inline]
    pub fn check_room(&mut self) -> Result<()> {
        self.graph.check_room().or_else(|_| {
            self.executor.empty_pool();
            self.graph.check_room()
        })
    }

    /// A view of the cell's present contents, to be used before the lock is released.
    #[inline]
    pub fn input(&self, cell: CellId, dtype: DType, layout: Layout) -> Input {
        if layout.size() == 0 {
            return Input::Scalar(Constant::cast(0, dtype));
        }
        let id = self.cells[cell];
        if let Some(pending) = self.graph.pending(id)
            && let (Op::Copy, [original]) = (&pending.op, &pending.inputs[..])
            && self.graph[id].dtype == dtype
        {
            match original {
                // A filled array is its scalar, however it is viewed.
                Input::Scalar(fill) if fill.dtype == dtype => return original.clone(),
                Input::View(edge) if edge.dtype == dtype && self.is_element_in_place(edge) => {
                    let axes = layout.shape.iter().map(|&extent| (extent, 0));
                    return Input::View(Edge::new(
                        edge.value,
                        dtype,
                        Layout::from_axes(axes, edge.layout.offset),
                    ));
                }
                _ => {}
            }
        }
        Input::View(Edge::new(id, dtype, layout))
    }

    /// Whether `edge` is one element of an array's present contents, which have a buffer or will.
    /// Reading it there and not through a copy halves the graph of a loop over elements.
    fn is_element_in_place(&self, edge: &Edge) -> bool {
        let is_stored =
            || self.graph.pending(edge.value).is_none() || self.graph.is_barrier(edge.value);
        edge.layout.ndim() == 0 && self.graph[edge.value].is_held() && is_stored()
    }

    /// The same as a view that is never inlined, even if the array is filled.
    pub fn stored_input(&self, cell: CellId, dtype: DType, layout: Layout) -> Input {
        match layout.size() {
            0 => self.input(cell, dtype, layout),
            _ => Input::View(Edge::new(self.cells[cell], dtype, layout)).gathered(),
        }
    }

    /// The size of the cell's contents.
    pub fn bytes(&self, cell: CellId) -> usize {
        self.graph[self.cells[cell]].bytes()
    }

    /// Whether reading the cell's contents takes more than a load or a scalar.
    pub fn needs_computing(&self, cell: CellId) -> bool {
        let pending = self.graph.pending(self.cells[cell]);
        pending.is_some_and(|p| !matches!((&p.op, &p.inputs[..]), (Op::Copy, [Input::Scalar(_)])))
    }

    /// True only if that is certain without computing them.
    pub fn have_same_elements(&self, a: &Input, b: &Input) -> bool {
        self.graph.have_same_elements(a, b)
    }

    /// A cell whose contents, laid out densely as `layout`, will be computed when needed.
    #[inline]
    pub fn defer(&mut self, recipe: Recipe, layout: Layout) -> CellId {
        if let Some(id) = self.compute_at_once(&recipe, &layout) {
            return self.cells.insert(id);
        }
        let id = self.add_held(recipe, layout);
        self.settle(&[id]);
        self.cells.insert(id)
    }

    /// The same for an operation with any number of results, which one kernel computes together.
    pub fn defer_all(
        &mut self,
        op: Op,
        inputs: Inputs,
        mut results: impl ExactSizeIterator<Item = (DType, Layout)>,
    ) -> SmallVec<[CellId; 2]> {
        if results.len() == 1 {
            let (dtype, layout) = results.next().expect("there is one");
            return smallvec![self.defer(Recipe { op, inputs, dtype }, layout)];
        }
        let recipes = std::iter::repeat_n((op, inputs), results.len()).zip(results);
        let add =
            |((op, inputs), (dtype, layout))| self.add_held(Recipe { op, inputs, dtype }, layout);
        let ids: SmallVec<[ValueId; 2]> = recipes.map(add).collect();
        let results = Some(Arc::from(&ids[..]));
        for &id in &ids {
            self.graph.pending_mut(id).expect("just added").results = results.clone();
        }
        self.settle(&ids);
        ids.into_iter().map(|id| self.cells.insert(id)).collect()
    }

    #[inline]
    fn add_held(&mut self, recipe: Recipe, layout: Layout) -> ValueId {
        let id = self.graph.add_pending(recipe, layout);
        self.graph.set_held(id, true);
        if self.executor.is_profiling() {
            self.graph.pending_mut(id).expect("just added").site = Site::here();
        }
        id
    }

    /// Adds a value that lives until it is let go, though no array holds it.
    fn add_pinned(&mut self, recipe: Recipe, layout: Layout) -> ValueId {
        let id = self.graph.add_pending(recipe, layout);
        self.graph[id].pinned = true;
        id
    }

    /// Evaluates what cannot stay deferred, now that `results` have been added.
    #[inline]
    fn settle(&mut self, results: &[ValueId]) {
        results.iter().for_each(|&id| self.evaluate_if_reading_shared(id));
        results.iter().for_each(|&id| self.keep_within_limits(id));
    }

    /// A cell with a buffer of unspecified contents.
    pub fn allocate(&mut self, dtype: DType, layout: Layout) -> Result<CellId> {
        self.limit_retained_memory();
        let bytes = layout.size() * dtype.itemsize();
        let buffer = self.with_memory(|engine| engine.executor.allocate(bytes))?;
        let id = self.graph.add(dtype, layout, State::Ready(buffer));
        self.graph.set_held(id, true);
        Ok(self.cells.insert(id))
    }

    /// Forgets a cell whose last view has been dropped.
    #[inline]
    pub fn release(&mut self, cell: CellId) {
        if let Some(id) = self.cells.remove(cell) {
            self.let_go(id);
        }
    }

    fn let_go(&mut self, id: ValueId) {
        self.graph.set_held(id, false);
        self.graph[id].pinned = false;
        self.graph.drop_if_unused(id);
        self.release_freed();
    }

    fn release_freed(&mut self) {
        if self.graph.freed.is_empty() {
            return;
        }
        let mut freed = std::mem::take(&mut self.graph.freed);
        for (buffer, shared) in freed.drain(..) {
            match shared {
                Some(shared) => self.release_shared(buffer, *shared),
                None => self.executor.release(buffer),
            }
        }
        self.graph.freed = freed;
    }
}
