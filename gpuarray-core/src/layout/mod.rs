//! Maps array indices to buffer offsets. Never touches a device.
//!
//! Invariant: every index within a [`Layout`]'s shape lands inside the buffer that it was made
//! for. Constructors start dense and views preserve this, so kernels check no strided access.

mod axes;
mod boundary;
mod integers;
mod order;
mod overlap;
mod region;
mod shape;
mod views;
mod short_sort;

pub use axes::Axes;
pub(crate) use axes::{AxisSet, resolve_axis};
pub use boundary::{Boundary, Stretch};
pub use integers::{Integer, Integers};
pub(crate) use order::memory_order;
pub(crate) use overlap::{may_meet, may_overlap, may_repeat};
pub(crate) use region::Region;
pub use shape::{Order, Shape};
pub(crate) use shape::{Tuple, broadcast_shapes, checked_size};
pub(crate) use short_sort::ShortSort;
use smallvec::SmallVec;
pub(crate) use views::diagonal_stride;

/// The most axes that an array may have, as in NumPy.
pub(crate) const MAX_AXES: usize = 64;

/// An extent, or an axis number, for each axis.
pub type Dims = SmallVec<[usize; 4]>;
/// A step, in elements, for each axis.
pub type Strides = SmallVec<[isize; 4]>;

/// Where an array's elements lie in a buffer. Strides and offset count elements, not bytes.
#[derive(Debug, Eq)]
pub(crate) struct Layout {
    pub shape: Dims,
    pub strides: Strides,
    pub offset: usize,
}

// Every operation clones and compares layouts. What `derive` writes would call out of line.
impl Clone for Layout {
    #[inline]
    fn clone(&self) -> Self {
        Self { shape: copied(&self.shape), strides: copied(&self.strides), offset: self.offset }
    }
}

impl PartialEq for Layout {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.offset, self.ndim()) == (other.offset, other.ndim())
            && self.axes().zip(other.axes()).all(|(ours, theirs)| ours == theirs)
    }
}

#[inline]
fn copied<T: Copy + Default>(items: &[T]) -> SmallVec<[T; 4]> {
    let item = |place| items.get(place).copied().unwrap_or_default();
    match items.len() {
        length @ ..=4 => SmallVec::from_buf_and_len(std::array::from_fn(item), length),
        _ => SmallVec::from_slice(items),
    }
}

impl Layout {
    /// A gapless layout whose axes lie in memory as `outermost_first` lists them.
    #[inline]
    pub fn dense(shape: &[usize], outermost_first: impl DoubleEndedIterator<Item = usize>) -> Self {
        let mut strides = match shape.len() {
            ndim @ ..=4 => Strides::from_buf_and_len([0; 4], ndim),
            ndim => Strides::from_elem(0, ndim),
        };
        let mut stride = 1;
        for axis in outermost_first.rev() {
            strides[axis] = stride;
            stride *= shape[axis].max(1) as isize;
        }
        Self { shape: copied(shape), strides, offset: 0 }
    }

    #[inline]
    pub fn contiguous(shape: &[usize], order: Order) -> Self {
        match order {
            Order::C => Self::dense(shape, 0..shape.len()),
            Order::F => Self::dense(shape, (0..shape.len()).rev()),
        }
    }

    /// Fortran order if this layout is contiguous in that alone, and else C order: NumPy's `A`.
    pub fn any_order(&self) -> Order {
        if self.is_contiguous(Order::F) && !self.is_contiguous(Order::C) {
            Order::F
        } else {
            Order::C
        }
    }

    /// A gapless layout in the memory order that `operands` of this shape share: NumPy's `K`.
    pub fn dense_like(shape: &[usize], operands: &[&[isize]]) -> Self {
        Self::dense(shape, memory_order(shape, operands).into_iter())
    }

    /// The C-ordered layout of this shape, if this one differs from it only in its offset and has
    /// no extent below 2. It is then squeezed, and settles the order of any result of its shape.
    #[inline]
    pub fn if_plain(&self) -> Option<Self> {
        let step = |expected: isize, (extent, stride): (usize, isize)| {
            (stride == expected && extent > 1).then(|| expected * extent as isize)
        };
        self.axes().rev().try_fold(1, step)?;
        Some(Self { offset: 0, ..self.clone() })
    }

    /// Collects `(extent, stride)` pairs.
    #[inline]
    pub fn from_axes(axes: impl IntoIterator<Item = (usize, isize)>, offset: usize) -> Self {
        let (mut shape, mut strides) = (Dims::new(), Strides::new());
        for (extent, stride) in axes {
            shape.push(extent);
            strides.push(stride);
        }
        Self { shape, strides, offset }
    }

    /// The `(extent, stride)` of each axis.
    #[inline]
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> + Clone + '_ {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    #[inline]
    pub fn ndim(&self) -> usize {
        self.shape.len()
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    #[inline]
    pub fn is_contiguous(&self, order: Order) -> bool {
        self.size() == 0
            || match order {
                Order::C => is_gapless(self.axes().rev()),
                Order::F => is_gapless(self.axes()),
            }
    }

    /// Whether the elements are the first `size()` of the buffer, in any order of the axes.
    pub fn is_dense(&self) -> bool {
        let in_any_order = || {
            let mut axes: SmallVec<[_; 4]> = self.axes().collect();
            axes.sort_short_by_key(|&(_, stride)| stride);
            is_gapless(axes.into_iter())
        };
        self.offset == 0 && (is_gapless(self.axes().rev()) || in_any_order())
    }

    /// The same elements without the axes of length 1, the form in which layouts are compared.
    #[inline]
    pub fn squeezed(&self) -> Self {
        if self.shape.iter().all(|&extent| extent != 1) {
            return self.clone();
        }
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

impl Layout {
    /// Whether no element lies before the lowest of `other` or after its highest.
    pub(crate) fn is_within(&self, other: &Self) -> bool {
        let ends = |layout: &Self| {
            let (low, high) = reach(&layout.shape, &layout.strides);
            (layout.offset as isize + low, layout.offset as isize + high)
        };
        self.shape.contains(&0)
            || !other.shape.contains(&0) && {
                let (ours, theirs) = (ends(self), ends(other));
                theirs.0 <= ours.0 && ours.1 <= theirs.1
            }
    }
}

/// The least and greatest offsets, from the first element, of a non-empty strided array.
pub fn reach(shape: &[usize], strides: &[isize]) -> (isize, isize) {
    shape.iter().zip(strides).fold((0, 0), |(low, high), (&extent, &stride)| {
        let step = extent.saturating_sub(1) as isize * stride;
        (low + step.min(0), high + step.max(0))
    })
}
