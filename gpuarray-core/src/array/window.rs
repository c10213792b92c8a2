//! Shifts an array along its axes: the step from which `roll`, `pad` and `concat` are made.

use std::sync::Arc;

use smallvec::smallvec;

use super::{Arg, Array};
use crate::dtype::{Constant, DType};
use crate::error::Result;
use crate::graph::{Input, Inputs, Op, Recipe, Window};
use crate::layout::{Boundary, Layout};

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
        self.framed(layout, starts, boundary, (fill.map(Arg::Scalar), self.dtype))
    }

    /// A new array like the dense `background`, with this one over it from `starts` on. It is not empty.
    pub(crate) fn laid_over(&self, background: &Array, starts: &[usize]) -> Result<Array> {
        let fill = (Some(Arg::Array(background)), background.dtype);
        self.framed(background.layout.clone(), starts, Boundary::Fill, fill)
    }

    fn framed(
        &self,
        layout: Layout,
        starts: &[usize],
        boundary: Boundary,
        (fill, dtype): (Option<Arg>, DType),
    ) -> Result<Array> {
        let kept = || (0..self.ndim()).filter(|&axis| layout.shape[axis] != 1);
        let mut engine = self.device().lock_to_add()?;
        let fill = fill.map(|fill| match fill {
            Arg::Array(array) => array.as_input(&engine),
            Arg::Scalar(constant) => Input::Scalar(constant),
        });
        let source = engine.input(self.cell(), self.dtype, self.layout.permuted(kept()));
        let recipe = if self.size() == 0 {
            Recipe::copy(fill.unwrap_or(source), dtype)
        } else {
            let axes = kept().map(|axis| (starts[axis] as isize, self.shape()[axis])).collect();
            let mut inputs: Inputs = smallvec![source];
            inputs.extend(fill);
            Recipe { op: Op::Window(Arc::new(Window { axes, boundary })), inputs, dtype }
        };
        Ok(Array::new(self.device(), engine.defer(recipe, layout.squeezed()), layout, dtype))
    }
}
