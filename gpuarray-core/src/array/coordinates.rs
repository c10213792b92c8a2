//! Each element's position, as an array that takes no memory.

use smallvec::smallvec;

use super::Array;
use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{Input, Op, Recipe};
use crate::layout::{Layout, Order, Strides, checked_size};

impl Device {
    /// The C-ordered i64 array of `offset + coordinates · strides`. It takes no memory when fused.
    pub(crate) fn linear(
        &self,
        shape: &[usize],
        offset: isize,
        strides: &[isize],
    ) -> Result<Array> {
        checked_size(shape, DType::I64)?;
        let layout = Layout::contiguous(shape, Order::C);
        let strides = Layout::from_axes(shape.iter().copied().zip(strides.iter().copied()), 0)
            .squeezed()
            .strides;
        let recipe = Recipe {
            op: Op::Copy,
            inputs: smallvec![Input::Position { offset, strides }],
            dtype: DType::I64,
        };
        let cell = self.lock_to_add()?.defer(recipe, layout.squeezed());
        Ok(Array::new(*self, cell, layout, DType::I64))
    }

    /// Each element's position along `axis`, as i64.
    pub(crate) fn coordinates(&self, shape: &[usize], axis: usize) -> Result<Array> {
        let strides: Strides = (0..shape.len()).map(|other| (other == axis).into()).collect();
        self.linear(shape, 0, &strides)
    }

    /// Each element's position in C order, as i64.
    pub(crate) fn flat_positions(&self, shape: &[usize]) -> Result<Array> {
        self.linear(shape, 0, &Layout::contiguous(shape, Order::C).strides)
    }
}
