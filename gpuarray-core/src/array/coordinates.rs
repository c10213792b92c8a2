//! Positions, gathers and scatters: the unchecked steps from which rearranging is built.

use smallvec::smallvec;

use super::Array;
use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{Expansion, Input, Op, Primitive, Prologue, Recipe};
use crate::layout::{Dims, Layout, Order, Strides, checked_size};
use crate::task::{Map, Task};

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

impl Array {
    /// The offset of the first element of each line along `axis`, broadcast to `shape`.
    pub(crate) fn line_starts(&self, axis: usize, shape: &[usize]) -> Result<Array> {
        let mut starts = self.layout.clone();
        starts.shape[axis] = 1;
        self.device().linear(shape, 0, &starts.broadcast_to(shape)?.strides)
    }

    /// The elements that lie `offsets` (i64) from this array's first, counted as its strides are.
    ///
    /// Nothing checks them: each must be the offset of one of this array's elements, even where the
    /// result is then discarded. Only an empty array takes any, and gives zeros.
    pub(crate) fn gather(&self, offsets: &Array) -> Result<Array> {
        offsets.check_on(self.device())?;
        checked_size(offsets.shape(), self.dtype)?;
        let layout = Layout::dense_like(offsets.shape(), &[offsets.strides()]);
        let mut engine = self.device().lock_to_add()?;
        let [source, offsets] = [self, offsets].map(|array| array.as_input(&engine));
        let recipe = Recipe {
            op: Op::Gather,
            inputs: smallvec![source.gathered(), offsets],
            dtype: self.dtype,
        };
        let cell = engine.defer(recipe, layout.squeezed());
        Ok(Array::new(self.device(), cell, layout, self.dtype))
    }

    /// Writes `values` at `offsets` where `condition` holds, and there they must be valid, and
    /// give no element two values. The three have one shape.
    pub(crate) fn scatter_where(
        &self,
        condition: &Array,
        offsets: &Array,
        values: &Array,
    ) -> Result<()> {
        self.scatter(Put(condition.shape().into()), &[condition, offsets, values])
    }
}

/// Takes a condition, offsets and values of this shape.
#[derive(Hash)]
struct Put(Dims);

impl Primitive for Put {
    fn name(&self) -> &'static str {
        "put"
    }

    fn only_replaces(&self) -> bool {
        true
    }

    fn expand(&self, into: &mut Expansion) {
        let Prologue { mut stage, values } = into.prologue();
        stage.scatter(&into.result(), values[0], values[1], values[2]);
        into.tasks.push(Task::Map(Map::new(&self.0, stage.finish(Vec::new()))));
    }
}
