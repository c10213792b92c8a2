//! Moves elementwise work from after a small write to before it, where it fuses.
//!
//! In `y = f(x); y[i] = v; y *= c`, the write needs `y` in a buffer, and the product would take a
//! second pass over it. Writing `v * c` into `f(x) * c` gives the same bits in one.

use super::{Edge, Graph, Input, Op, Pending, Recipe, ValueId};
use crate::layout::{Dims, Layout, Order};

impl Graph {
    /// Whether `write` replaces some elements of a value that is still to be computed, after any
    /// other writes into that.
    pub fn writes_into_fusible(&self, write: ValueId) -> bool {
        let mut below = write;
        while let Some(base) = self.pending(below).and_then(Pending::base) {
            below = base.value;
        }
        below != write && self.pending(below).is_some() && !self.is_barrier(below)
    }

    /// Swaps `write` with its only reader if that has no other array for an input, and so on.
    pub fn hoist_above(&mut self, write: ValueId) {
        let mut writes = vec![write];
        while let Some(write) = writes.pop() {
            let Some((reader, shape)) = self.swappable(write) else { continue };
            let (old, outer) = (self.recipe(write), self.recipe(reader));
            let (born, mut inputs) = (self.born(write), old.inputs);
            writes.extend(inputs[0].edge().map(|base| base.value));
            let layouts = [self[write].layout.clone(), Layout::contiguous(&shape, Order::C)];
            for (slot, layout) in [0, inputs.len() - 1].into_iter().zip(layouts) {
                let operand = |it: &Input| it.edge().map_or(it, |_| &inputs[slot]).clone();
                let (op, operands) = (outer.op.clone(), outer.inputs.iter().map(operand).collect());
                let id = self
                    .add_pending(Recipe { op, inputs: operands, dtype: old.dtype }, layout.clone());
                // What reads a value must stay the newer.
                self.pending_mut(id).expect("just added").born = born;
                inputs[slot] = Input::View(Edge::new(id, old.dtype, layout));
            }
            self.replace_recipe(reader, Recipe { inputs, ..old });
            writes.push(reader);
        }
    }

    fn recipe(&self, id: ValueId) -> Recipe {
        let Pending { op, inputs, .. } = self.pending(id).expect("it is being swapped");
        Recipe { op: op.clone(), inputs: inputs.clone(), dtype: self[id].dtype }
    }

    /// The reader that `write` can be swapped with, and the shape of the elements that it writes.
    fn swappable(&self, write: ValueId) -> Option<(ValueId, Dims)> {
        let (pending, value) = (self.pending(write)?, &self[write]);
        let (dtype, shape) = match &pending.op {
            Op::Update(update) if self.is_barrier(write) => {
                (update.dtype, update.region.shape.clone())
            }
            Op::Primitive(applied) if applied.primitive.only_replaces() => {
                let extents = applied.prologues[0].0.iter().copied().filter(|&extent| extent != 1);
                (applied.results[0].0, extents.collect())
            }
            _ => return None,
        };
        let written = match pending.inputs.last()? {
            Input::Scalar(value) => value.dtype,
            Input::View(edge) => edge.dtype,
            Input::Position { .. } => return None,
        };
        let (reader, _) = self.readers(write).next()?;
        let (after, outer) = (&self[reader], self.pending(reader)?);
        let is_plain = |input: &Input| match input {
            Input::View(edge) => edge.value == write && edge.is_whole,
            other => matches!(other, Input::Scalar(_)),
        };
        let fits = value.is_private()
            && self.readers(write).all(|(other, _)| other == reader)
            && [dtype, written, after.dtype] == [value.dtype; 3]
            && after.layout == value.layout
            && outer.op.is_basic()
            && outer.inputs.iter().all(is_plain);
        (fits && self.writes_into_fusible(write)).then_some((reader, shape))
    }
}
