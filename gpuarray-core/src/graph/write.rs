//! Writes into arrays, without changing what any pending value means.

use rustc_hash::FxHashSet;

use super::fusion::Step;
use super::value::Value;
use super::{CellId, Edge, Engine, Input, Op, Recipe, ValueId};
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::{Layout, Region};
use crate::runtime::BufferId;

/// A write into part of an array, whose source is pinned until [`Engine::finish_write`].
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
        let target = self.cells[cell];
        let is_destination =
            |edge: &Edge| (edge.value, edge.dtype, &edge.layout) == (target, recipe.dtype, &layout);
        let assigns_to_itself = matches!(
            (&recipe.op, &recipe.inputs[..]), (Op::Copy, [Input::View(edge)]) if is_destination(edge)
        );
        if layout.size() == 0 || assigns_to_itself {
            return None;
        }
        let may_defer = self.may_defer(target, &recipe.inputs);
        if may_defer && self.covers(target, recipe.dtype, &layout) {
            self.defer_write(cell, recipe, layout);
            return None;
        }
        if may_defer && let Some((recipe, whole)) = self.masked_write(cell, &layout, &recipe) {
            self.defer_write(cell, recipe, whole);
            return None;
        }
        let source = self.pin(recipe, &layout);
        self.keep_within_limits(source);
        Some(PartialWrite { cell, layout, source })
    }

    /// Whether a write of `source` into this view of `cell` is only deferred, and so cannot fail.
    pub fn write_is_sure(
        &self,
        cell: CellId,
        dtype: DType,
        layout: &Layout,
        source: Input,
    ) -> bool {
        let target = self.cells[cell];
        self.may_defer(target, &[source]) && self.covers(target, dtype, layout)
    }

    #[inline]
    fn may_defer(&self, target: ValueId, inputs: &[Input]) -> bool {
        !(self.graph[target].is_shared() || self.graph.must_read_at_once(inputs))
    }

    #[inline]
    fn covers(&self, target: ValueId, dtype: DType, layout: &Layout) -> bool {
        layout.size() * dtype.itemsize() == self.graph[target].bytes() && layout.is_dense()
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
        let inputs = smallvec::smallvec![self.input(cell, dtype, layout.clone())];
        (Recipe { op: Op::Copy, inputs, dtype }, layout.clone())
    }

    #[inline]
    fn defer_write(&mut self, cell: CellId, recipe: Recipe, layout: Layout) {
        let id = self.replace(cell, recipe, layout);
        self.keep_within_limits(id);
    }

    /// The contents of `cell` after the write, and their layout, if that spares storing the old.
    fn masked_write(
        &mut self,
        cell: CellId,
        layout: &Layout,
        source: &Recipe,
    ) -> Option<(Recipe, Layout)> {
        let target = &self.graph[self.cells[cell]];
        if !self.masks_writes || target.pending().is_none() || target.dtype != source.dtype {
            return None;
        }
        let region = Region::of(layout, target.layout.size())?;
        let old = self.input(cell, source.dtype, region.whole.clone());
        if matches!(&old, Input::View(edge) if target.inline_for(edge).is_none()) {
            return None;
        }
        Some((self.graph.masked(&region, source, old)?, region.whole))
    }

    /// Adds the source of a write into the view `layout`, which lives until it is let go.
    pub(super) fn pin(&mut self, recipe: Recipe, layout: &Layout) -> ValueId {
        let own_layout = Layout::dense_like(&layout.shape, &[&layout.strides]);
        let source = self.graph.add_pending(recipe, own_layout);
        self.graph.values[source].pinned = true;
        source
    }

    pub fn finish_write(&mut self, write: PartialWrite) -> Result<()> {
        let PartialWrite { cell, layout, source } = write;
        let destination = Edge::new(self.cells[cell], self.graph[source].dtype, layout);
        let result = self.write_part(cell, destination, source);
        self.let_go(source);
        result
    }

    fn write_part(&mut self, cell: CellId, mut destination: Edge, source: ValueId) -> Result<()> {
        let target = destination.value;
        let Some(margins) = self.margins(&destination) else {
            destination.value = self.make_writable(cell)?;
            return self.write_into(&destination, source);
        };
        if !self.is_unread_copy(target) {
            self.evaluate(target)?;
            if self.clear_of_dependents(target)?
                && self.write_unless_overlapping(&destination, source)?
            {
                return Ok(());
            }
        }
        self.write_beside(cell, (&destination.layout, margins), source)
    }

    /// Gives `cell` new, pending contents.
    fn replace(&mut self, cell: CellId, recipe: Recipe, layout: Layout) -> ValueId {
        let id = self.add_held(recipe, layout);
        self.graph.pending_mut(id).expect("just added").in_place = true;
        let old = self.cells.replace(cell, id);
        self.let_go(old);
        id
    }

    /// Leaves in `cell` a ready value that no user's array is waiting to read.
    pub(super) fn make_writable(&mut self, cell: CellId) -> Result<ValueId> {
        let target = self.cells[cell];
        self.evaluate(target)?;
        if self.clear_of_dependents(target)? {
            return Ok(target);
        }
        let (recipe, layout) = self.copy_of(cell);
        let copy = self.replace(cell, recipe, layout);
        self.evaluate(copy)?;
        Ok(copy)
    }

    /// Readies `target` for a write in place. False, with nothing done, if copying it is cheaper.
    fn clear_of_dependents(&mut self, target: ValueId) -> Result<bool> {
        let Some(dependents) = self.small_dependents(target) else { return Ok(false) };
        self.evaluate_all(dependents)?;
        self.graph.values[target].stamp = 0;
        Ok(true)
    }

    /// The buffer of each cell, for a kernel that may change those marked `true`. A cell that is
    /// named twice gives one buffer. They are to be used before the lock is released.
    pub fn lend(&mut self, cells: &[(CellId, bool)]) -> Result<Vec<BufferId>> {
        // Inputs go first: one that is waiting to read an output would force a copy of it.
        cells.iter().try_for_each(|&(cell, _)| self.evaluate(self.cells[cell]))?;
        for &(cell, _) in cells.iter().filter(|(_, is_written)| *is_written) {
            self.make_writable(cell)?;
        }
        cells.iter().map(|&(cell, _)| self.buffer(cell)).collect()
    }

    /// The held values that depend on `target`, unless copying `target` would be cheaper.
    fn small_dependents(&self, target: ValueId) -> Option<Vec<ValueId>> {
        let mut budget = self.graph[target].bytes() / 2;
        let (mut seen, mut held, mut stack) = (FxHashSet::default(), Vec::new(), vec![target]);
        while let Some(id) = stack.pop() {
            for &(reader, _) in &self.graph[id].readers {
                if !seen.insert(reader) {
                    continue;
                }
                if self.graph[reader].held {
                    budget = budget.checked_sub(self.graph[reader].bytes())?;
                    held.push(reader);
                }
                stack.push(reader);
            }
        }
        Some(held)
    }

    pub(super) fn write_into(&mut self, destination: &Edge, source: ValueId) -> Result<()> {
        while !self.write_unless_overlapping(destination, source)? {
            self.evaluate(source)?;
        }
        Ok(())
    }

    /// False, with nothing written, if the kernel would read what it overwrites.
    fn write_unless_overlapping(&mut self, destination: &Edge, source: ValueId) -> Result<bool> {
        loop {
            match self.with_memory(|engine| engine.advance(source, Some(destination)))? {
                None => return Ok(true),
                Some(Step::First(first)) => self.evaluate_all(first)?,
                Some(_) => return Ok(false),
            }
        }
    }
}
