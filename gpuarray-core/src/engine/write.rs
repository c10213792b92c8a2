//! Writes into arrays, without changing what any pending value means.
//!
//! A write only gives the array's cell a new pending value. Shared memory is the exception: it is
//! overwritten where it lies, at once.

use std::sync::Arc;

use smallvec::smallvec;

use super::Engine;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{
    Applied, CellId, Edge, Input, Inputs, Op, Recipe, Update, Value, ValueId, Window,
};
use crate::layout::{Boundary, Layout, Region};
use crate::runtime::BufferId;
use crate::schedule::blockers;

/// A write that cannot be deferred, whose source is pinned until [`Engine::finish_write`].
#[must_use]
pub(crate) struct PartialWrite {
    cell: CellId,
    layout: Layout,
    source: ValueId,
}

impl Engine {
    /// Starts to write `recipe` into the view `layout` of `cell`. `None` means that it is done.
    ///
    /// Between the two steps the caller drops its temporaries, so that they are not evaluated
    /// as arrays that depend on the old contents.
    pub fn start_write(
        &mut self,
        cell: CellId,
        layout: Layout,
        recipe: Recipe,
    ) -> Option<PartialWrite> {
        let (target, dtype) = (self.cells[cell], recipe.dtype);
        let copied = match (&recipe.op, &recipe.inputs[..]) {
            (Op::Copy, [input]) => Some(input),
            _ => None,
        };
        let from_target = copied.and_then(Input::edge).filter(|edge| edge.value == target);
        if layout.size() == 0
            || from_target.is_some_and(|e| (e.dtype, &e.layout) == (dtype, &layout))
            || self.write_at_once(target, &layout, &recipe)
        {
            return None;
        }
        let covers =
            layout.size() * dtype.itemsize() == self.graph[target].bytes() && layout.is_dense();
        let may_defer = self.may_defer_write(cell, &recipe.inputs)
            || covers && self.only_is_lost(cell, &recipe);
        if !may_defer {
            let source = self.add_pinned(recipe, dense_like(&layout));
            self.keep_within_limits(source);
            return Some(PartialWrite { cell, layout, source });
        }
        if covers {
            self.defer_write(cell, recipe, layout);
            return None;
        }
        // A source that may overlap the region needs a value of its own, to be evaluated first.
        let source = match copied.filter(|_| from_target.is_none()) {
            Some(input) => input.clone(),
            None => self.add_input(recipe, dense_like(&layout)),
        };
        let streak = self.streak_after(target, &layout);
        let (recipe, whole) = self.update(target, (layout, dtype), source, false);
        self.defer_write(cell, recipe, whole);
        self.continue_streak(self.cells[cell], streak);
        None
    }

    /// Whether a write into `cell` from these `inputs` is only deferred, and so cannot fail.
    #[inline]
    pub fn may_defer_write(&self, cell: CellId, inputs: &[Input]) -> bool {
        let target = &self.graph[self.cells[cell]];
        !(target.is_shared() || target.is_lost() || self.graph.must_read_at_once(inputs))
    }

    /// Whether the old contents are lost, which does not matter if they are all replaced.
    fn only_is_lost(&self, cell: CellId, recipe: &Recipe) -> bool {
        self.graph[self.cells[cell]].is_lost() && !self.graph.must_read_at_once(&recipe.inputs)
    }

    /// Adds a value, for the caller to give a reader at once.
    pub(super) fn add_input(&mut self, recipe: Recipe, layout: Layout) -> Input {
        let dtype = recipe.dtype;
        Input::View(Edge::new(self.graph.add_pending(recipe, layout.clone()), dtype, layout))
    }

    /// The recipe and the layout of `base` with `source` written into a view of it.
    fn update(
        &self,
        base: ValueId,
        (region, dtype): (Layout, DType),
        source: Input,
        is_immediate: bool,
    ) -> (Recipe, Layout) {
        let old = &self.graph[base];
        let found = Region::of(&region, old.layout.size());
        let (window, whole) = match found.filter(|_| dtype == old.dtype && !is_immediate) {
            Some(Region { whole, start }) => {
                let axes = start.iter().map(|&at| at as isize).zip(region.shape.iter().copied());
                (Some(Window { axes: axes.collect(), boundary: Boundary::Fill }), whole)
            }
            None => (None, old.layout.clone()),
        };
        let inputs = smallvec![Input::View(Edge::new(base, old.dtype, whole.clone())), source];
        let op = Op::Update(Arc::new(Update { region, dtype, window, is_immediate }));
        (Recipe { op, inputs, dtype: old.dtype }, whole)
    }

    /// Defers a primitive that writes into `cell`, which [may be done](Self::may_defer_write).
    pub fn defer_scatter(&mut self, cell: CellId, applied: Arc<Applied>, others: Inputs) {
        let base = self.cells[cell];
        let (dtype, layout) = (self.graph[base].dtype, self.graph[base].layout.clone());
        let mut inputs: Inputs = smallvec![Input::View(Edge::new(base, dtype, layout.clone()))];
        for input in others {
            inputs.push(match input.edge().filter(|edge| edge.value == base) {
                Some(edge) => self
                    .add_input(Recipe::copy(input.clone(), edge.dtype), dense_like(&edge.layout)),
                None => input,
            });
        }
        self.defer_write(cell, Recipe { op: Op::Primitive(applied), inputs, dtype }, layout);
    }

    #[inline]
    fn defer_write(&mut self, cell: CellId, recipe: Recipe, layout: Layout) {
        let id = self.replace(cell, recipe, layout);
        self.keep_within_limits(id);
        self.note_write(id);
    }

    pub fn finish_write(&mut self, write: PartialWrite) -> Result<()> {
        let PartialWrite { cell, layout, source } = write;
        let write = self.make_writable(cell).map(|target| {
            let Value { dtype, layout: ref own, .. } = self.graph[source];
            let source = Input::View(Edge::new(source, dtype, own.clone()));
            let (recipe, whole) = self.update(target, (layout, dtype), source, true);
            self.add_pinned(recipe, whole)
        });
        self.let_go(source);
        let write = write?;
        let written = self.evaluate(write);
        self.let_go(write);
        written
    }

    /// Runs `writes`, and gives `cells` their old contents back if it fails. A write into part of
    /// one therefore copies it. Shared contents cannot be put back.
    pub fn undoing_on_failure(
        &mut self,
        cells: &[CellId],
        writes: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut kept = Vec::new();
        for &cell in cells {
            let old = &self.graph[self.cells[cell]];
            if !(old.is_shared() || old.is_lost()) {
                let (recipe, layout) = self.copy_of(cell);
                kept.push((cell, self.add_held(recipe, layout)));
            }
        }
        let written = writes(self);
        for (cell, old) in kept {
            let unwanted = if written.is_ok() { old } else { self.cells.replace(cell, old) };
            self.let_go(unwanted);
        }
        written
    }

    fn copy_of(&self, cell: CellId) -> (Recipe, Layout) {
        let Value { dtype, ref layout, .. } = self.graph[self.cells[cell]];
        (Recipe::copy(self.input(cell, dtype, layout.clone()), dtype), layout.clone())
    }

    /// Gives `cell` new, pending contents.
    fn replace(&mut self, cell: CellId, recipe: Recipe, layout: Layout) -> ValueId {
        let id = self.add_held(recipe, layout);
        self.graph.pending_mut(id).expect("just added").in_place = true;
        let old = self.cells.replace(cell, id);
        self.let_go(old);
        id
    }

    /// Leaves in `cell` a ready value that only the call in progress may still read.
    pub(super) fn make_writable(&mut self, cell: CellId) -> Result<ValueId> {
        loop {
            let target = self.cells[cell];
            self.evaluate(target)?;
            match blockers(&self.graph, target, None) {
                Some(readers) if readers.is_empty() => {
                    self.graph[target].stamp = 0;
                    return Ok(target);
                }
                Some(readers) => self.evaluate_all(&readers)?,
                None => {
                    let (recipe, layout) = self.copy_of(cell);
                    self.replace(cell, recipe, layout);
                }
            }
        }
    }

    /// The buffer of each cell, for a kernel that may change those marked `true`. A cell that is
    /// named twice gives one buffer. They are to be used before the lock is released.
    pub fn lend(&mut self, cells: &[(CellId, bool)]) -> Result<Vec<BufferId>> {
        // Inputs go first: one that is waiting to read an output would force a copy of it.
        self.evaluate_cells(cells.iter().map(|&(cell, _)| cell))?;
        for &(cell, _) in cells.iter().filter(|(_, is_written)| *is_written) {
            self.make_writable(cell)?;
        }
        cells.iter().map(|&(cell, _)| self.buffer(cell)).collect()
    }
}

pub(super) fn dense_like(view: &Layout) -> Layout {
    Layout::dense_like(&view.shape, &[&view.strides])
}
