//! The coordinates of a result whose elements are picked from other arrays.
//!
//! All that is made here is deferred at the result's full shape, so it fuses into one kernel.
//! Extents and shifts enter as scalars, so new ones compile nothing.

use smallvec::SmallVec;

use super::offsets::Offsets;
use crate::array::{Arg, Array, Call};
use crate::device::Device;
use crate::dtype::{Constant, DType};
use crate::error::Result;
use crate::graph::Op;
use crate::layout::{Layout, Order, Strides, checked_size, reach};

/// 32-bit coordinates leave room to add a period of twice the extent.
const NARROW_EXTENT: usize = i32::MAX as usize / 3;

pub(crate) struct Grid {
    device: Device,
    layout: Layout,
    /// Of coordinates and offsets: i32 where they fit, which halves a GPU's arithmetic.
    dtype: DType,
}

impl Grid {
    /// The grid of a result of `shape` and `dtype` that reads `sources`. It takes the memory order
    /// of those that have its rank, so that they are read in order.
    pub fn new(device: Device, shape: &[usize], dtype: DType, sources: &[&Array]) -> Result<Self> {
        checked_size(shape, dtype)?;
        let alike = sources.iter().filter(|source| source.ndim() == shape.len());
        let strides: SmallVec<[_; 4]> = alike.map(|source| moving_strides(source)).collect();
        let strides: SmallVec<[_; 4]> = strides.iter().map(|strides| &strides[..]).collect();
        let is_short = |shape: &[usize]| shape.iter().all(|&extent| extent <= NARROW_EXTENT);
        let is_near = |source: &&Array| {
            let (low, high) = reach(source.shape(), source.strides());
            is_short(source.shape()) && i32::try_from(high - low).is_ok()
        };
        let is_narrow = is_short(shape) && sources.iter().all(is_near);
        let dtype = if is_narrow { DType::I32 } else { DType::I64 };
        Ok(Self { device, layout: Layout::dense_like(shape, &strides), dtype })
    }

    /// The grid of a result of `shape` made of the elements of `source`.
    pub fn over(source: &Array, shape: &[usize]) -> Result<Self> {
        Self::new(source.device(), shape, source.dtype(), &[source])
    }

    /// The same grid in another memory order, where NumPy's result has that whatever its source's.
    pub fn in_order(self, order: Order) -> Self {
        Self { layout: Layout::contiguous(&self.layout.shape, order), ..self }
    }

    /// The same grid in the memory order that arrays with these strides share.
    pub fn in_order_of(self, strides: &[&[isize]]) -> Self {
        Self { layout: Layout::dense_like(&self.layout.shape, strides), ..self }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// A copy of `array`, broadcast over the grid and cast to `dtype`.
    pub fn spread(&self, array: &Array, dtype: DType) -> Result<Array> {
        Call::new(Op::Copy, [Arg::Array(array)], dtype).defer_as(self.device, self.layout.clone())
    }

    /// `coordinates · strides`.
    pub fn offsets(&self, strides: &[isize]) -> Result<Offsets> {
        let offsets = Offsets::linear(self.device, &self.layout.shape, 0, strides)?;
        offsets.spread(self.layout.clone(), self.dtype)
    }

    /// `offset + coordinates · strides`.
    pub fn linear(&self, offset: isize, strides: &[isize]) -> Result<Array> {
        self.spread(&self.device.linear(&self.layout.shape, offset, strides)?, self.dtype)
    }

    /// Each element's position along `axis`.
    pub fn coordinate(&self, axis: usize) -> Result<Array> {
        self.spread(&self.device.coordinates(&self.layout.shape, axis)?, self.dtype)
    }

    /// The entry of the vector `table` at each element's position along `axis`.
    pub fn look_up(&self, table: &Array, axis: usize) -> Result<Array> {
        let step = |(a, &extent)| (extent, if a == axis { table.strides()[0] } else { 0 });
        let axes = self.layout.shape.iter().enumerate().map(step);
        self.spread(&table.with_axes(axes), self.dtype)
    }

    /// The elements of `source` at the given positions along some axes.
    /// Its other axes broadcast to the grid's.
    pub fn pick(&self, source: &Array, positions: Vec<(usize, Offsets)>) -> Result<Array> {
        if positions.is_empty() {
            return self.spread(source, source.dtype());
        }
        let strides = moving_strides(source);
        let mut others = strides.clone();
        positions.iter().for_each(|&(axis, _)| others[axis] = 0);
        let mut offsets = self.offsets(&others)?;
        for (axis, position) in positions {
            offsets = offsets.plus(&position.times(strides[axis])?)?;
        }
        source.gather(&offsets)
    }
}

/// The strides, with 0 for those that are never taken.
fn moving_strides(array: &Array) -> Strides {
    array.layout().axes().map(|(extent, stride)| if extent > 1 { stride } else { 0 }).collect()
}

impl Array {
    /// Whether the contents are still to be computed, so that a gather would first store them.
    pub(crate) fn needs_computing(&self) -> bool {
        self.device().lock().needs_computing(self.cell())
    }

    /// This array where `condition` holds, and `fill` elsewhere.
    pub(crate) fn or_fill(&self, condition: &Array, fill: Constant) -> Result<Array> {
        let args = [Arg::Array(condition), Arg::Array(self), Arg::Scalar(fill)];
        Call::new(Op::Select, args, self.dtype()).defer()
    }
}
