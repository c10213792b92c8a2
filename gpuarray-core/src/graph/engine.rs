//! Evaluates values: asks the scheduler for tasks, runs them, and records what became ready.
//!
//! The graph changes only after a task has been accepted, so a failure leaves every value
//! pending and every input intact.

use std::collections::VecDeque;
use std::ops::DerefMut;
use std::sync::Arc;

use slotmap::SlotMap;
use smallvec::SmallVec;

use super::cells::Cells;
use super::checked::PassedChecks;
use super::fusion::{self, Binding, Kernel, Step};
use super::plans::Plans;
use super::shared::Leaving;
use super::value::{State, Value};
use super::{CellId, Edge, Fusing, Graph, Input, Inputs, Op, Recipe, ValueId};
use crate::backend::{BufferId, Executor, Prepared};
use crate::dtype::{Constant, DType};
use crate::error::{Error, ErrorKind, Result};
use crate::layout::Layout;

/// All of a device's state, which its lock guards.
pub(crate) struct Engine {
    pub executor: Box<dyn Executor>,
    pub(super) graph: Graph,
    pub(super) cells: Cells,
    /// In the order of their fences.
    pub(super) leaving: VecDeque<Leaving>,
    /// Held pending values that keep much larger buffers alive, oldest first.
    pub(super) hoarders: Vec<ValueId>,
    plans: Plans,
    pub(super) passed: PassedChecks,
    pub(super) fuse: bool,
    /// Whether a write into most of a pending array is deferred. Its gathers are slow on a CPU.
    pub(super) masks_writes: bool,
    reclaiming: bool,
}

impl Engine {
    pub fn new(executor: Box<dyn Executor>, fuse: bool, masks_writes: bool) -> Self {
        let (graph, cells) = (Graph::default(), Cells::Live(SlotMap::with_key()));
        let (leaving, hoarders) = (VecDeque::new(), Vec::new());
        Self {
            executor,
            graph,
            cells,
            leaving,
            hoarders,
            plans: Plans::new(),
            passed: PassedChecks::default(),
            fuse,
            masks_writes,
            reclaiming: false,
        }
    }

    /// An engine on which whatever needs the contents of any cell fails with `error`.
    pub fn lost(executor: Box<dyn Executor>, error: Error) -> Self {
        let mut engine = Self::new(executor, true, false);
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

    /// Evaluates the cell's contents, and gives their buffer.
    pub fn buffer(&mut self, cell: CellId) -> Result<BufferId> {
        let id = self.cells[cell];
        self.evaluate(id)?;
        Ok(self.graph[id].buffer().expect("just evaluated"))
    }

    /// A buffer that has the cell's contents, and the byte at which they start. A plain copy of
    /// a stretch of a ready value is read from there, and stays deferred.
    pub fn readable(&mut self, cell: CellId) -> Result<(BufferId, usize)> {
        let value = &self.graph[self.cells[cell]];
        if let Some(pending) = value.pending()
            && let (Op::Copy, [Input::View(edge)]) = (&pending.op, &pending.inputs[..])
            && (edge.dtype, &edge.layout.strides) == (value.dtype, &value.layout.strides)
            && let Some(buffer) = self.graph[edge.value].buffer()
        {
            return Ok((buffer, edge.layout.offset * edge.dtype.itemsize()));
        }
        Ok((self.buffer(cell)?, 0))
    }

    /// Evaluates what users hold, and waits, so that a plain timing is honest.
    pub fn synchronize(&mut self) -> Result<()> {
        let held = self.graph.held_pending();
        for &id in held.iter().skip(1) {
            if !self.graph.outweighs_its_buffers(id) {
                self.graph.mark_due(id);
            }
        }
        for id in held {
            // An outer difference that has served its purpose need never be stored.
            let has_served = self.graph.pending(id).is_some_and(|pending| pending.computed > 0);
            if !(has_served && self.graph.outweighs_its_buffers(id)) {
                self.evaluate(id)?;
            }
        }
        self.executor.synchronize()
    }

    pub(super) fn evaluate(&mut self, id: ValueId) -> Result<()> {
        let mut stack: SmallVec<[ValueId; 8]> = smallvec::smallvec![id];
        while let Some(&next) = stack.last() {
            let first = self.with_memory(|engine| engine.try_evaluate(next))?;
            if first.is_empty() {
                stack.pop();
            }
            stack.extend(first.into_iter().rev());
        }
        Ok(())
    }

    pub fn evaluate_cells(&mut self, cells: impl Iterator<Item = CellId>) -> Result<()> {
        self.evaluate_all(cells.map(|cell| self.cells[cell]).collect::<SmallVec<[_; 4]>>())
    }

    pub(super) fn evaluate_all(
        &mut self,
        mut ids: impl DerefMut<Target = [ValueId]>,
    ) -> Result<()> {
        self.graph.sort_newest_first(&mut ids);
        ids.iter().skip(1).for_each(|&id| self.graph.mark_due(id));
        ids.iter().try_for_each(|&id| self.evaluate(id))
    }

    /// Runs the kernel of `step`, or else hands back the obstacle that it is.
    pub(super) fn take(&mut self, step: Step) -> Result<Option<Step>> {
        let Step::Run(kernel) = &step else { return Ok(Some(step)) };
        self.graph.run(kernel, &mut Prepared::default(), &mut *self.executor)?;
        self.release_freed();
        Ok(None)
    }

    /// Takes the step that [`fusion::plan`] gives, without planning it if it is remembered.
    pub(super) fn advance(
        &mut self,
        root: ValueId,
        destination: Option<&Edge>,
    ) -> Result<Option<Step>> {
        let Some(known) = self.plans.recall(&mut self.graph, root, destination) else {
            return self.take(fusion::plan(&self.graph, root, destination));
        };
        match &known.step {
            Step::Run(kernel) => {
                self.graph.run(kernel, &mut known.prepared, &mut *self.executor)?
            }
            Step::First(first) => return Ok(Some(Step::First(first.clone()))),
            Step::Overlaps => return Ok(Some(Step::Overlaps)),
        }
        self.release_freed();
        Ok(None)
    }

    /// Makes `id` ready, or else says what must be ready before it.
    fn try_evaluate(&mut self, id: ValueId) -> Result<Vec<ValueId>> {
        if self.graph.pending(id).is_none() {
            self.graph.values.get(id).map_or(Ok(()), Value::check_not_lost)?;
            return Ok(Vec::new());
        }
        if self.graph[id].bytes() == 0 {
            self.graph.finish(id, self.executor.allocate(0)?);
            self.release_freed();
            return Ok(Vec::new());
        }
        if let Some(original) = self.spare_original(id) {
            let Some(buffer) = self.graph[original].buffer() else { return Ok(vec![original]) };
            self.graph.values[original].state = State::Spent;
            self.graph.finish(id, buffer);
            return Ok(Vec::new());
        }
        match self.advance(id, None)? {
            None => Ok(Vec::new()),
            Some(Step::First(mut first)) => {
                self.graph.sort_newest_first(&mut first);
                Ok(first)
            }
            Some(_) => unreachable!("a buffer of its own overlaps nothing"),
        }
    }

    /// The value of which `id` is an exact copy, if nothing else needs it and it cannot be computed
    /// straight into the copy. The copy then takes its buffer.
    pub(super) fn spare_original(&self, id: ValueId) -> Option<ValueId> {
        let (copy, pending) = (&self.graph[id], self.graph.pending(id)?);
        let (Op::Copy, [Input::View(edge)]) = (&pending.op, &pending.inputs[..]) else {
            return None;
        };
        let original = &self.graph[edge.value];
        let is_alike = |dtype, layout| (dtype, layout) == (copy.dtype, &copy.layout);
        let is_plain = original.producing().is_some_and(|work| work.fusing == Fusing::Plain);
        let is_spare = (is_plain || original.pending().is_none())
            && !(original.held || original.pinned || original.is_shared())
            && original.readers.len() == 1
            && is_alike(edge.dtype, &edge.layout)
            && is_alike(original.dtype, &original.layout);
        is_spare.then_some(edge.value)
    }

    /// Runs `attempt`, and once more after freeing what can be freed if it lacked memory.
    pub(super) fn with_memory<T>(&mut self, attempt: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        match attempt(self) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory && !self.reclaiming => {
                self.reclaim();
                attempt(self)
            }
            result => result,
        }
    }

    /// A pending value keeps its inputs alive, so evaluating a small one can free large buffers.
    fn reclaim(&mut self) {
        self.reclaiming = true;
        for id in self.graph.held_pending() {
            if self.graph.pending(id).is_some() && !self.graph.outweighs_its_buffers(id) {
                // One that does not fit stays pending, and the next may still help.
                let _ = self.evaluate(id);
            }
        }
        self.reclaiming = false;
        self.executor.empty_pool();
    }
}

impl Graph {
    /// Runs `kernel`, and records what it stored. The caller releases what that freed.
    fn run(
        &mut self,
        kernel: &Kernel,
        prepared: &mut Prepared,
        executor: &mut dyn Executor,
    ) -> Result<()> {
        let mut buffers = SmallVec::<[BufferId; 24]>::new();
        let bound = kernel.bindings.iter().try_for_each(|binding| {
            buffers.push(match *binding {
                Binding::Of(id) => {
                    self[id].check_not_lost()?;
                    self[id].buffer().expect("no pending value is bound")
                }
                Binding::New { bytes } => executor.allocate(bytes)?,
            });
            Ok(())
        });
        if let Err(error) = bound.and_then(|()| executor.run(&kernel.task, prepared, &buffers)) {
            for (binding, buffer) in kernel.bindings.iter().zip(buffers) {
                if matches!(binding, Binding::New { .. }) {
                    executor.release(buffer);
                }
            }
            return Err(error);
        }
        for &id in kernel.passed_over.iter().filter(|_| !kernel.task.is_preliminary()) {
            self.pending_mut(id).expect("passed over, so pending").computed += 1;
        }
        for &(_, place) in &kernel.stored {
            if let Binding::Of(taken_over) = kernel.bindings[place] {
                self.values[taken_over].state = State::Spent;
            }
        }
        for &(id, place) in &kernel.stored {
            self.finish(id, buffers[place]);
        }
        Ok(())
    }
}
