//! The items of an index expression, and what converts to one.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};
use std::sync::Arc;

use super::Array;
use crate::dtype::DType;
use crate::error::{During, Result};
use crate::index::{HostIndices, Item, Slice};
use crate::layout::{Dims, Integer, Shape};
use crate::runtime::host;

/// One item of an index expression. [`s!`](crate::s) makes them; the constructors and `From` serve
/// expressions that are put together at run time.
///
/// ```
/// use gpuarray::Index;
/// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4, 5, 6])?.reshape((2, 3))?;
/// let index = vec![Index::slice(None, None, -1), Index::from([2, 0])];
/// assert_eq!(a.index(index)?.to_vec::<i32>()?, [6, 4, 3, 1]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Index(pub(crate) Entry);

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    Basic(Item<'static>),
    Device(Arc<Array>),
    Integers(HostIndices),
    Mask(Dims, Arc<[bool]>),
}

impl Index {
    /// `None`: a new axis of length 1.
    pub const NEW_AXIS: Self = Self(Entry::Basic(Item::NewAxis));
    /// `...`: as many whole axes as the other items leave.
    pub const ELLIPSIS: Self = Self(Entry::Basic(Item::Ellipsis));

    /// Python's `start:stop:step`.
    pub fn slice(start: Option<isize>, stop: Option<isize>, step: isize) -> Self {
        Self(Entry::Basic(Item::Slice(Slice { start, stop, step })))
    }

    /// Integers or a mask on the host, with a shape. `elements` are in C order. For one axis,
    /// `s!` takes a slice or `Vec` as it is.
    ///
    /// # Errors
    /// [`ErrorKind::Shape`](crate::ErrorKind::Shape) if `elements` do not fill `shape`, or
    /// [`ErrorKind::OutOfMemory`](crate::ErrorKind::OutOfMemory) if the host cannot copy them.
    pub fn array<T: IndexElement>(elements: &[T], shape: impl Into<Shape>) -> Result<Self> {
        let shape = shape.into().resolve_for_size(elements.len(), DType::I64);
        let shape = shape.during("Index::array")?;
        host::check_room(elements.len() * size_of::<i64>()).during("Index::array")?;
        Ok(T::index(elements, shape))
    }

    /// Lets `s!` take an `Index` as an item. `ToIndex` cannot, beside the `From` below.
    #[doc(hidden)]
    pub fn to_index(&self) -> Index {
        self.clone()
    }

    pub(crate) fn item(&self) -> Item<'_> {
        match &self.0 {
            Entry::Basic(item) => *item,
            Entry::Device(mask) if mask.dtype() == DType::Bool => Item::Mask(mask.shape()),
            Entry::Mask(shape, _) => Item::Mask(shape),
            Entry::Device(_) | Entry::Integers(..) => Item::Integers,
        }
    }
}

/// An element of an index array on the host: an integer or `bool`. Users cannot name it.
pub trait IndexElement: Sized {
    /// The item for `elements`, which fill `shape`.
    fn index(elements: &[Self], shape: Dims) -> Index;
}

impl<I: Integer> IndexElement for I {
    fn index(elements: &[Self], shape: Dims) -> Index {
        Index(Entry::Integers(HostIndices::new(elements, shape)))
    }
}

impl IndexElement for bool {
    fn index(elements: &[Self], shape: Dims) -> Index {
        Index(Entry::Mask(shape, elements.into()))
    }
}

impl<T: ToIndex> From<T> for Index {
    fn from(item: T) -> Self {
        item.to_index()
    }
}

/// What `s!` takes as an item. It goes by reference, so that `s!` moves nothing.
pub trait ToIndex {
    /// The item.
    fn to_index(&self) -> Index;
}

impl<I: Integer> ToIndex for I {
    fn to_index(&self) -> Index {
        Index(Entry::Basic(Item::At(self.to_i128())))
    }
}

impl ToIndex for bool {
    fn to_index(&self) -> Index {
        Self::index(&[*self], Dims::new())
    }
}

impl ToIndex for Array {
    fn to_index(&self) -> Index {
        Index(Entry::Device(Arc::new(self.view())))
    }
}

impl ToIndex for &Array {
    fn to_index(&self) -> Index {
        Array::to_index(self)
    }
}

impl<T: IndexElement> ToIndex for [T] {
    fn to_index(&self) -> Index {
        T::index(self, Dims::from_slice(&[self.len()]))
    }
}

impl<T: IndexElement> ToIndex for &[T] {
    fn to_index(&self) -> Index {
        <[T]>::to_index(self)
    }
}

impl<T: IndexElement, const N: usize> ToIndex for [T; N] {
    fn to_index(&self) -> Index {
        self[..].to_index()
    }
}

impl<T: IndexElement, const N: usize> ToIndex for &[T; N] {
    fn to_index(&self) -> Index {
        self[..].to_index()
    }
}

impl<T: IndexElement> ToIndex for &Vec<T> {
    fn to_index(&self) -> Index {
        self[..].to_index()
    }
}

impl<T: IndexElement> ToIndex for Vec<T> {
    fn to_index(&self) -> Index {
        self[..].to_index()
    }
}

impl<I: Integer> ToIndex for Range<I> {
    fn to_index(&self) -> Index {
        Index::slice(Some(self.start.to_isize()), Some(self.end.to_isize()), 1)
    }
}

impl<I: Integer> ToIndex for RangeFrom<I> {
    fn to_index(&self) -> Index {
        Index::slice(Some(self.start.to_isize()), None, 1)
    }
}

impl<I: Integer> ToIndex for RangeTo<I> {
    fn to_index(&self) -> Index {
        Index::slice(None, Some(self.end.to_isize()), 1)
    }
}

impl ToIndex for RangeFull {
    fn to_index(&self) -> Index {
        Index::slice(None, None, 1)
    }
}
