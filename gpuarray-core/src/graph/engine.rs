//! A device's state, and how arrays enter and leave it.

use std::collections::VecDeque;
use std::sync::Arc;

use slotmap::SlotMap;
use smallvec::SmallVec;

use super::cells::Cells;
use super::checked::PassedChecks;
use super::plans::Plans;
use super::shared::Leaving;
use super::value::{State, Value};
use super::{CellId, Edge, Graph, Input, Inputs, Op, Recipe, ValueId};
use crate::dtype::{Constant, DType};
use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::runtime::{Executor, Settings};

/// All of a device's state, which its lock guards.
pub(crate) struct Engine {
    pub executor: Box<dyn Executor>,
    pub(super) graph: Graph,
    pub(super) cells: Cells,
    /// In the order of their fences.
    pub(super) leaving: VecDeque<Leaving>,
    /// Held pending values that keep much larger buffers alive, oldest first.
    pub(super) hoarders: Vec<ValueId>,
    pub(super) plans: Plans,
    pub(super) passed: PassedChecks,
    pub(super) fuse: bool,
    /// Whether a write into most of a pending array is deferred. Its gathers are slow on a CPU.
    pub(super) masks_writes: bool,
    pub(super) reclaiming: bool,
}

impl Engine {
    pub fn new(executor: Box<dyn Executor>, settings: &Settings, is_gpu: bool) -> Self {
        let (graph, cells) = (Graph::default(), Cells::Live(SlotMap::with_key()));
        let (leaving, hoarders) = (VecDeque::new(), Vec::new());
        Self {
            executor,
            graph,
            cells,
            leaving,
            hoarders,
            plans: Plans::new(settings.remembered_plans),
            passed: PassedChecks::default(),
            fuse: settings.fuse,
            masks_writes: settings.fuse && (is_gpu || settings.always_mask_writes),
            reclaiming: false,
        }
    }

    /// An engine on which whatever needs the contents of any cell fails with `error`.
    pub fn lost(executor: Box<dyn Executor>, error: Error) -> Self {
        let mut engine = Self::new(executor, &Settings::default(), false);
        let mut value = Value::new(DType::U8, Layout::from_axes([(0, 1)], 0), State::Lost(error));
        value.held = true;
        engine.cells = Cells::Lost(engine.graph.values.insert(value));
        engine
    }

    /// A view of the cell's present contents, to be used before the lock is released.
    #[inline]
    pub fn input(&self, cell: CellId, dtype: DType, layout: Layout) -> Input {
        if layout.size() == 0 {
            return Input::Scalar(Constant::cast(0, dtype));
        }
        let id = self.cells[cell];
        // A filled array is its scalar, however it is viewed.
        if let Some(pending) = self.graph.pending(id)
            && let (Op::Copy, [Input::Scalar(fill)]) = (&pending.op, &pending.inputs[..])
            && (fill.dtype, self.graph[id].dtype) == (dtype, dtype)
        {
            return Input::Scalar(*fill);
        }
        Input::View(Edge::new(id, dtype, layout))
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

    /// A cell whose contents, laid out densely as `layout`, will be computed when needed.
    #[inline]
    pub fn defer(&mut self, recipe: Recipe, layout: Layout) -> CellId {
        let id = self.add_held(recipe, layout);
        self.settle(&[id]);
        self.cells.insert(id)
    }

    /// The same for an operation with any number of results, which one kernel computes together.
    pub fn defer_all(
        &mut self,
        op: Op,
        inputs: Inputs,
        results: impl ExactSizeIterator<Item = (DType, Layout)>,
    ) -> SmallVec<[CellId; 2]> {
        let recipes = std::iter::repeat_n((op, inputs), results.len()).zip(results);
        let add =
            |((op, inputs), (dtype, layout))| self.add_held(Recipe { op, inputs, dtype }, layout);
        let ids: SmallVec<[ValueId; 2]> = recipes.map(add).collect();
        let siblings = (ids.len() > 1).then(|| Arc::from(&ids[..]));
        for &id in &ids {
            self.graph.pending_mut(id).expect("just added").siblings = siblings.clone();
        }
        self.settle(&ids);
        ids.into_iter().map(|id| self.cells.insert(id)).collect()
    }

    #[inline]
    pub(super) fn add_held(&mut self, recipe: Recipe, layout: Layout) -> ValueId {
        let id = self.graph.add_pending(recipe, layout);
        self.graph.values[id].held = true;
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
        let bytes = layout.size() * dtype.itemsize();
        let buffer = self.with_memory(|engine| engine.executor.allocate(bytes))?;
        let id = self.graph.add_ready(dtype, layout, buffer);
        self.graph.values[id].held = true;
        Ok(self.cells.insert(id))
    }

    /// Forgets a cell whose last view has been dropped.
    #[inline]
    pub fn release(&mut self, cell: CellId) {
        if let Some(id) = self.cells.remove(cell) {
            self.let_go(id);
        }
    }

    pub(super) fn let_go(&mut self, id: ValueId) {
        let value = &mut self.graph.values[id];
        (value.held, value.pinned) = (false, false);
        self.graph.drop_if_unused(id);
        self.release_freed();
    }

    pub(super) fn release_freed(&mut self) {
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
