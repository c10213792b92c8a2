//! Gathers and scatters, and the offsets that they take.
//!
//! No kernel checks an offset. So the host knows the range of every [`Offsets`], and compares it
//! with the array's. Only this folder, which checks users' indices on the device, goes without.

use smallvec::smallvec;

use crate::array::{Arg, Array, Call};
use crate::device::Device;
use crate::dtype::{Constant, DType};
use crate::error::Result;
use crate::graph::{Expansion, Op, Primitive, Prologue, Recipe};
use crate::layout::{Dims, Layout, checked_size, reach};
use crate::ops::elementwise::functions as f;
use crate::task::{Map, Task};

/// Integers whose range is known from how they were made. They count from an array's first element
/// as its strides do, so those of a dense vector are its positions.
pub(crate) struct Offsets {
    array: Array,
    range: (isize, isize),
}

impl Offsets {
    /// `offset + coordinates · strides`, as i64.
    pub fn linear(
        device: Device,
        shape: &[usize],
        offset: isize,
        strides: &[isize],
    ) -> Result<Self> {
        let (low, high) = reach(shape, strides);
        Ok(Self {
            array: device.linear(shape, offset, strides)?,
            range: (offset + low, offset + high),
        })
    }

    /// The nearest of `0..extent` to each of these i32 or i64 `positions`.
    pub fn clamped(positions: &Array, extent: usize) -> Result<Self> {
        let last = extent.saturating_sub(1);
        Ok(Self { array: f::minimum(f::maximum(positions, 0)?, last)?, range: (0, last as isize) })
    }

    /// Those of the elements of `source` at the clamped `positions` along `axis`, which broadcast
    /// against its other axes to `shape`.
    pub fn along(source: &Array, axis: usize, positions: &Array, shape: &[usize]) -> Result<Self> {
        let within = Self::clamped(positions, source.shape()[axis])?;
        source.line_starts(axis, shape)?.plus(&within.times(source.strides()[axis])?)
    }

    pub fn array(&self) -> &Array {
        &self.array
    }

    pub fn times(&self, stride: isize) -> Result<Self> {
        let (first, last) = (self.range.0 * stride, self.range.1 * stride);
        let range = (first.min(last), first.max(last));
        Ok(Self { array: f::multiply(&self.array, stride)?, range })
    }

    pub fn plus(&self, other: &Self) -> Result<Self> {
        let range = (self.range.0 + other.range.0, self.range.1 + other.range.1);
        Ok(Self { array: f::add(&self.array, &other.array)?, range })
    }

    /// The same in a dense `layout` and an integer `dtype` that holds them.
    pub(super) fn spread(&self, layout: Layout, dtype: DType) -> Result<Self> {
        let copy = Call::new(Op::Copy, [Arg::Array(&self.array)], dtype);
        Ok(Self { array: copy.defer_as(self.array.device(), layout)?, range: self.range })
    }

    /// These where `condition` holds. Elsewhere the first element's, which stays in the cache.
    pub fn or_first(&self, condition: &Array) -> Result<Self> {
        let array = self.array.or_fill(condition, Constant::cast(0, self.array.dtype()))?;
        Ok(Self { array, range: (self.range.0.min(0), self.range.1.max(0)) })
    }

    fn within(&self, source: &Array) -> &Array {
        let (low, high) = reach(source.shape(), source.strides());
        let is_unused = source.size() == 0 || self.array.size() == 0;
        let is_within = low <= self.range.0 && self.range.1 <= high;
        assert!(is_unused || is_within, "offsets {:?} leave {low}..={high}", self.range);
        &self.array
    }
}

impl Array {
    /// The offset of the first element of each line along `axis`, broadcast to `shape`.
    pub(crate) fn line_starts(&self, axis: usize, shape: &[usize]) -> Result<Offsets> {
        let mut starts = self.layout().clone();
        starts.shape[axis] = 1;
        Offsets::linear(self.device(), shape, 0, &starts.broadcast_to(shape)?.strides)
    }

    /// The elements at `offsets`. An empty array gives zeros.
    pub(crate) fn gather(&self, offsets: &Offsets) -> Result<Array> {
        self.gather_unchecked(offsets.within(self))
    }

    /// The elements of a vector at the nearest of its positions to these i32 or i64 ones.
    pub(crate) fn gather_clamped(&self, positions: &Array) -> Result<Array> {
        let stride = if self.size() > 1 { self.strides()[0] } else { 0 };
        self.gather(&Offsets::clamped(positions, self.size())?.times(stride)?)
    }

    /// Writes `values` at `offsets` where `condition` holds. That must give no element two values.
    /// The three have one shape.
    pub(crate) fn scatter_where(
        &self,
        condition: &Array,
        offsets: &Offsets,
        values: &Array,
    ) -> Result<()> {
        assert!(self.size() > 0 || values.size() == 0, "an empty array has no offsets");
        self.scatter_unchecked(condition, offsets.within(self), values)
    }

    /// Each of `offsets` must be that of an element, even where the result is then discarded.
    pub(super) fn gather_unchecked(&self, offsets: &Array) -> Result<Array> {
        offsets.check_on(self.device())?;
        checked_size(offsets.shape(), self.dtype())?;
        let layout = Layout::dense_like(offsets.shape(), &[offsets.strides()]);
        let mut engine = self.device().lock_to_add()?;
        let [source, offsets] = [self, offsets].map(|array| array.as_input(&engine));
        let recipe = Recipe {
            op: Op::Gather,
            inputs: smallvec![source.gathered(), offsets],
            dtype: self.dtype(),
        };
        let cell = engine.defer(recipe, layout.squeezed());
        Ok(Array::new(self.device(), cell, layout, self.dtype()))
    }

    /// Where `condition` holds, each of `offsets` must be that of an element.
    pub(super) fn scatter_unchecked(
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
