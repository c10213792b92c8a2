//! Shifts an array along its axes: the step from which `roll` and `pad` are made.

use std::sync::Arc;

use smallvec::smallvec;

use super::Array;
use crate::dtype::Constant;
use crate::error::Result;
use crate::graph::{Boundary, Input, Inputs, Op, Recipe, Window};
use crate::layout::Layout;

impl Array {
    /// A new array with the dense `layout`, in which this one's first element is at `starts`. Only a
    /// boundary of `fill` can surround an empty array.
    pub(crate) fn windowed(
        &self,
        layout: Layout,
        starts: &[usize],
        boundary: Boundary,
        fill: Option<Constant>,
    ) -> Result<Array> {
        let kept = || (0..self.ndim()).filter(|&axis| layout.shape[axis] != 1);
        let mut engine = self.device().lock_to_add()?;
        let source = engine.input(self.cell(), self.dtype, self.layout.permuted(kept()));
        let recipe = if self.size() == 0 {
            Recipe::copy(fill.map_or(source, Input::Scalar), self.dtype)
        } else {
            let axes = kept().map(|axis| (starts[axis] as isize, self.shape()[axis])).collect();
            let mut inputs: Inputs = smallvec![source];
            inputs.extend(fill.map(Input::Scalar));
            Recipe {
                op: Op::Window(Arc::new(Window { axes, boundary })),
                inputs,
                dtype: self.dtype,
            }
        };
        Ok(Array::new(self.device(), engine.defer(recipe, layout.squeezed()), layout, self.dtype))
    }
}
