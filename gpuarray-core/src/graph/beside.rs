//! Writes into most of an array by making its new contents in another buffer.
//!
//! Where the old contents must stay readable, that moves each element once. Copying the array
//! first, or the source afterwards, would move most of them twice.

use smallvec::smallvec;

use super::{CellId, Edge, Engine, Input, Op, Recipe, ValueId};
use crate::error::Result;
use crate::layout::{Layout, Region};

/// In a smaller array, a second pass costs less than the launches for several margins.
const MANY_MARGINS_FROM: usize = 1 << 20;

impl Engine {
    /// The views around `destination`, if writing beside its value is worth their launches.
    pub(super) fn margins(&self, destination: &Edge) -> Option<Vec<Layout>> {
        let target = &self.graph[destination.value];
        if target.is_shared() || target.dtype != destination.dtype {
            return None;
        }
        let margins = Region::of(&destination.layout, target.layout.size())?.margins();
        (margins.len() <= 1 || target.bytes() >= MANY_MARGINS_FROM).then_some(margins)
    }

    /// Whether any part of the pending value `id` can be had without computing the rest, and
    /// storing it all would be wasted: nothing reads it, and it is filled or a plain copy.
    pub(super) fn is_unread_copy(&self, id: ValueId) -> bool {
        self.graph[id].readers.is_empty()
            && self.copied(id).is_some()
            && self.spare_original(id).is_none()
    }

    /// What the pending value `id` is a copy of, with the same dtype and layout.
    fn copied(&self, id: ValueId) -> Option<&Input> {
        let (value, pending) = (&self.graph[id], self.graph.pending(id)?);
        let (Op::Copy, [input]) = (&pending.op, &pending.inputs[..]) else { return None };
        let is_exact = match input {
            Input::Scalar(_) => true,
            Input::View(edge) => {
                (edge.dtype, &edge.layout) == (value.dtype, &value.layout)
                    && self.graph[edge.value].buffer().is_some()
            }
            Input::Position { .. } => false,
        };
        is_exact.then_some(input)
    }

    /// Gives `cell` a new buffer, with `source` in the view `layout` and its old elements in
    /// `margins`. After a failure it has its old contents.
    pub(super) fn write_beside(
        &mut self,
        cell: CellId,
        (layout, margins): (&Layout, Vec<Layout>),
        source: ValueId,
    ) -> Result<()> {
        let old = self.cells[cell];
        let (dtype, bytes) = (self.graph[old].dtype, self.graph[old].bytes());
        let buffer = self.with_memory(|engine| engine.executor.allocate(bytes))?;
        let new = self.graph.add_ready(dtype, self.graph[old].layout.clone(), buffer);
        self.graph.values[new].held = true;
        let written =
            self.write_into(&Edge::new(new, dtype, layout.clone()), source).and_then(|()| {
                margins.into_iter().try_for_each(|margin| {
                    let elements = match self.copied(old) {
                        Some(Input::View(edge)) => {
                            Input::View(Edge::new(edge.value, dtype, margin.clone()))
                        }
                        Some(filled) => filled.clone(),
                        None => Input::View(Edge::new(old, dtype, margin.clone())),
                    };
                    let copy = self
                        .pin(Recipe { op: Op::Copy, inputs: smallvec![elements], dtype }, &margin);
                    let written = self.write_into(&Edge::new(new, dtype, margin), copy);
                    self.let_go(copy);
                    written
                })
            });
        let unwanted = if written.is_ok() { self.cells.replace(cell, new) } else { new };
        self.let_go(unwanted);
        written
    }
}
