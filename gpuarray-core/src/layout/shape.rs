//! Shapes as users write them, their limits, and broadcasting.

use std::fmt;

use smallvec::SmallVec;

use super::integers::from_lists;
use super::{Dims, Integer, MAX_AXES};
use crate::dtype::DType;
use crate::error::{Result, bail};

/// The order of a contiguous array's elements in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// Row-major: the last axis varies fastest.
    #[default]
    C,
    /// Column-major, as in Fortran: the first axis varies fastest.
    F,
}

/// The shape of an array to be made: an integer, or a tuple, array, slice or `Vec` of them.
///
/// `()` is the shape of a 0-d array. [`Array::reshape`](crate::Array::reshape) also takes one `-1`.
#[derive(Clone, Debug)]
pub struct Shape {
    extents: SmallVec<[isize; 4]>,
    order: Order,
}

impl Shape {
    /// The same shape in Fortran order: NumPy's `order="F"`.
    pub fn fortran(shape: impl Into<Shape>) -> Self {
        Self { order: Order::F, ..shape.into() }
    }

    fn from_list(list: &[impl Integer]) -> Self {
        Self { extents: list.iter().map(|extent| extent.to_isize()).collect(), order: Order::C }
    }

    pub(crate) fn order(&self) -> Order {
        self.order
    }

    /// The extents, checked to describe an array of `dtype` that could exist.
    pub(crate) fn resolve(&self, dtype: DType) -> Result<Dims> {
        if self.extents.iter().any(|&extent| extent < 0) {
            bail!(Shape, "the shape {} has a negative extent", Tuple(&self.extents));
        }
        let extents: Dims = self.extents.iter().map(|&extent| extent as usize).collect();
        checked_size(&extents, dtype)?;
        Ok(extents)
    }

    /// Like `resolve`, for exactly `size` elements, with a `-1` standing for the rest.
    pub(crate) fn resolve_for_size(&self, size: usize, dtype: DType) -> Result<Dims> {
        if self.extents.iter().any(|&extent| extent < -1) {
            bail!(Shape, "the shape {} has an extent below -1", Tuple(&self.extents));
        }
        let mut shape = self.clone();
        let unknown = shape.extents.iter().position(|&extent| extent == -1);
        if let Some(axis) = unknown {
            shape.extents[axis] = 1;
        }
        if shape.extents.contains(&-1) {
            bail!(Shape, "only one extent of {} may be -1", Tuple(&self.extents));
        }
        let mut extents = shape.resolve(dtype)?;
        let known: usize = extents.iter().product();
        match unknown {
            Some(axis) if known > 0 && size.is_multiple_of(known) => extents[axis] = size / known,
            None if known == size => {}
            _ => bail!(Shape, "{size} elements do not fill the shape {}", Tuple(&self.extents)),
        }
        Ok(extents)
    }
}

impl<I: Integer> From<I> for Shape {
    fn from(extent: I) -> Self {
        [extent].into()
    }
}

from_lists!(Shape);

/// The number of elements, if an array of this shape and dtype could be addressed.
pub(crate) fn checked_size(shape: &[usize], dtype: DType) -> Result<usize> {
    if shape.len() > MAX_AXES {
        bail!(Shape, "{} axes are more than the {MAX_AXES} that an array may have", shape.len());
    }
    // An empty array has strides too, so its other extents must not overflow either.
    let bytes = shape.iter().try_fold(dtype.itemsize(), |n, &extent| n.checked_mul(extent.max(1)));
    if bytes.is_none_or(|bytes| bytes >= isize::MAX as usize) {
        bail!(Shape, "a {dtype} array of shape {} is too large to address", Tuple(shape));
    }
    Ok(shape.iter().product())
}

/// The shape that `a` and `b` both broadcast to.
pub(crate) fn broadcast_shapes(a: &[usize], b: &[usize]) -> Result<Dims> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = Dims::from_slice(long);
    for (back, (extent, &other)) in shape.iter_mut().rev().zip(short.iter().rev()).enumerate() {
        if *extent == 1 {
            *extent = other;
        } else if other != 1 && other != *extent {
            bail!(
                Shape,
                "shapes {} and {} do not broadcast at axis -{}; make the sizes equal, \
                 or add a size-1 axis with `expand_dims`",
                Tuple(a),
                Tuple(b),
                back + 1
            );
        }
    }
    Ok(shape)
}

/// Displays as Python does: `()`, `(4,)`, `(4, 3)`.
pub(crate) struct Tuple<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Tuple<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items: Vec<_> = self.0.iter().map(T::to_string).collect();
        write!(f, "({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
    }
}
