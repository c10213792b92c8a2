//! Maps array indices to buffer offsets. Never touches a device.
//!
//! Invariant: every index within a [`Layout`]'s shape lands inside the buffer that it was made
//! for. Constructors start dense and views preserve this, so kernels check no strided access.

mod axes;
mod integers;
mod order;
mod overlap;
mod shape;
mod views;

pub use axes::{Axes, Integer};
pub(crate) use axes::{AxisSet, resolve_axis};
pub use integers::Integers;
pub(crate) use order::memory_order;
pub(crate) use overlap::{may_overlap, may_repeat};
pub use shape::{Order, Shape};
pub(crate) use shape::{Tuple, broadcast_shapes, checked_size};
use smallvec::{SmallVec, smallvec};

/// The most axes that an array may have, as in NumPy.
pub(crate) const MAX_AXES: usize = 64;

/// An extent, or an axis number, for each axis.
pub type Dims = SmallVec<[usize; 4]>;
/// A step, in elements, for each axis.
pub type Strides = SmallVec<[isize; 4]>;

/// Where an array's elements lie in a buffer. Strides and offset count elements, not bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub shape: Dims,
    pub strides: Strides,
    pub offset: usize,
}

impl Layout {
    /// A gapless layout whose axes lie in memory as `outermost_first` lists them.
    pub fn dense(shape: &[usize], outermost_first: impl DoubleEndedIterator<Item = usize>) -> Self {
        let mut strides: Strides = smallvec![0; shape.len()];
        let mut stride = 1;
        for axis in outermost_first.rev() {
            strides[axis] = stride;
            stride *= shape[axis].max(1) as isize;
        }
        Self { shape: Dims::from_slice(shape), strides, offset: 0 }
    }

    pub fn contiguous(shape: &[usize], order: Order) -> Self {
        match order {
            Order::C => Self::dense(shape, 0..shape.len()),
            Order::F => Self::dense(shape, (0..shape.len()).rev()),
        }
    }

    /// A gapless layout in the memory order that `operands` of this shape share: NumPy's `K`.
    pub fn dense_like(shape: &[usize], operands: &[&[isize]]) -> Self {
        Self::dense(shape, memory_order(shape, operands).into_iter())
    }

    /// Collects `(extent, stride)` pairs.
    pub fn from_axes(axes: impl IntoIterator<Item = (usize, isize)>, offset: usize) -> Self {
        let (shape, strides) = axes.into_iter().unzip();
        Self { shape, strides, offset }
    }

    /// The `(extent, stride)` of each axis.
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> + Clone + '_ {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    pub fn ndim(&self) -> usize {
        self.shape.len()
    }

    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn is_contiguous(&self, order: Order) -> bool {
        self.size() == 0
            || match order {
                Order::C => is_gapless(self.axes().rev()),
                Order::F => is_gapless(self.axes()),
            }
    }

    /// Whether the elements are the first `size()` of the buffer, in any order of the axes.
    pub fn is_dense(&self) -> bool {
        let mut axes: SmallVec<[_; 4]> = self.axes().collect();
        axes.sort_unstable_by_key(|&(_, stride)| stride);
        self.offset == 0 && is_gapless(axes.into_iter())
    }

    /// The same elements without the axes of length 1, the form in which layouts are compared.
    pub fn squeezed(&self) -> Self {
        Self::from_axes(self.axes().filter(|&(extent, _)| extent != 1), self.offset)
    }
}

fn is_gapless(innermost_first: impl Iterator<Item = (usize, isize)>) -> bool {
    let mut expected = 1;
    innermost_first.filter(|&(extent, _)| extent != 1).all(|(extent, stride)| {
        let fits = stride == expected;
        expected *= extent as isize;
        fits
    })
}

/// The least and greatest offsets, from the first element, of a non-empty strided array.
pub fn reach(shape: &[usize], strides: &[isize]) -> (isize, isize) {
    shape.iter().zip(strides).fold((0, 0), |(low, high), (&extent, &stride)| {
        let step = extent.saturating_sub(1) as isize * stride;
        (low + step.min(0), high + step.max(0))
    })
}
