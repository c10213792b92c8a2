//! The items of an index expression, and the `s!` macro that writes them.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};
use std::sync::Arc;

use super::Array;
use crate::dtype::DType;
use crate::error::{During, Result};
use crate::index::{Item, Slice};
use crate::layout::{Dims, Integer, Shape};

/// One item of an index expression. [`s!`](crate::s) makes them; the constructors and `From` serve
/// expressions that are put together at run time.
#[derive(Clone, Debug)]
pub struct Index(pub(crate) Entry);

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    Basic(Item<'static>),
    Device(Arc<Array>),
    Integers(Dims, Arc<[isize]>),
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
    /// [`ErrorKind::Shape`](crate::ErrorKind::Shape) if `elements` do not fill `shape`.
    pub fn array<T: IndexElement>(elements: &[T], shape: impl Into<Shape>) -> Result<Self> {
        let shape = shape.into().resolve_for_size(elements.len(), DType::I64);
        Ok(T::index(elements, shape.during("Index::array")?))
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
        Index(Entry::Integers(shape, elements.iter().map(|index| index.to_isize()).collect()))
    }
}

impl IndexElement for bool {
    fn index(elements: &[Self], shape: Dims) -> Index {
        Index(Entry::Mask(shape, elements.into()))
    }
}

impl Index {
    /// Lets `s!` take an `Index` as an item. `ToIndex` cannot, beside the `From` below.
    #[doc(hidden)]
    pub fn to_index(&self) -> Index {
        self.clone()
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
        Index(Entry::Basic(Item::At(self.to_isize())))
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

impl<T: IndexElement> ToIndex for &[T] {
    fn to_index(&self) -> Index {
        T::index(self, Dims::from_slice(&[self.len()]))
    }
}

impl<T: IndexElement, const N: usize> ToIndex for [T; N] {
    fn to_index(&self) -> Index {
        (&self[..]).to_index()
    }
}

impl<T: IndexElement> ToIndex for Vec<T> {
    fn to_index(&self) -> Index {
        (&self[..]).to_index()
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

/// A slice as `s!` writes it, where `..=` includes `stop`.
pub fn slice_index(
    start: Option<isize>,
    stop: Option<isize>,
    inclusive: bool,
    step: isize,
) -> Index {
    let stop = match stop {
        // One beyond these would wrap round to the other end.
        Some(-1) if inclusive && step > 0 => None,
        Some(0) if inclusive && step < 0 => None,
        Some(stop) if inclusive => Some(stop.saturating_add(step.signum())),
        stop => stop,
    };
    Index::slice(start, stop, step)
}

/// An index expression, with NumPy's meaning.
///
/// | NumPy | `s!` |
/// |---|---|
/// | `a[2, -1]` | `s![2, -1]` |
/// | `a[:, 1:-1]` | `s![.., 1..-1]` |
/// | `a[::2, 5:1:-1]` | `s![..;2, 5..1;-1]` |
/// | `a[..., None]` | `s![..., None]` |
/// | `a[[0, 2], i]` | `s![[0, 2], i]` |
/// | `a[a > 0]` | `s![a.gt(0)]` |
///
/// Each bound is any integer expression, of its own type. `a..=b` includes `b`. An index array is an
/// [`Array`] of integers or `bool`, or a Rust array, slice or `Vec` of them; `s!` only borrows it.
///
/// ```
/// use gpuarray::{DType, s};
/// let a = gpuarray::device("cpu")?.arange(0, 10, 1, DType::I32)?;
/// let n: usize = 3;
/// assert_eq!(a.index(s![n..-1;2])?.to_vec::<i32>()?, [3, 5, 7]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[macro_export]
macro_rules! s {
    ($($tokens:tt)*) => { $crate::__index!(@start [] [] $($tokens)*) };
}

/// The muncher behind `s!`. Its state is the finished items, then the parts of the current one.
#[doc(hidden)]
#[macro_export]
macro_rules! __index {
    (@start [] []) => { [$crate::Index::ELLIPSIS] };
    (@start [$($done:expr,)*] []) => { [$($done),*] };
    (@start [$($done:tt)*] [] ... $(, $($rest:tt)*)?) => {
        $crate::__index!(@start [$($done)* $crate::Index::ELLIPSIS,] [] $($($rest)*)?)
    };
    (@start [$($done:tt)*] [] None $(, $($rest:tt)*)?) => {
        $crate::__index!(@start [$($done)* $crate::Index::NEW_AXIS,] [] $($($rest)*)?)
    };
    (@start [$($done:tt)*] [$($item:tt)+] $(, $($rest:tt)*)?) => {
        $crate::__index!(@start [$($done)* {
            #[allow(unused_imports)]
            use $crate::internal::ToIndex as _;
            ($($item)+).to_index()
        },] [] $($($rest)*)?)
    };
    (@start $done:tt $start:tt .. $($rest:tt)*) => {
        $crate::__index!(@stop $done $start false [] $($rest)*)
    };
    (@start $done:tt $start:tt ..= $($rest:tt)*) => {
        $crate::__index!(@stop $done $start true [] $($rest)*)
    };
    (@start $done:tt [$($start:tt)*] $next:tt $($rest:tt)*) => {
        $crate::__index!(@start $done [$($start)* $next] $($rest)*)
    };

    (@stop $done:tt $start:tt $inclusive:tt $stop:tt $(, $($rest:tt)*)?) => {
        $crate::__index!(@stop $done $start $inclusive $stop ; 1 $(, $($rest)*)?)
    };
    (@stop [$($done:tt)*] $start:tt $inclusive:tt $stop:tt ; $step:expr $(, $($rest:tt)*)?) => {
        $crate::__index!(@start [$($done)* $crate::internal::slice_index(
            $crate::__index!(@bound $start),
            $crate::__index!(@bound $stop),
            $inclusive,
            $crate::internal::Integer::to_isize($step),
        ),] [] $($($rest)*)?)
    };
    (@stop $done:tt $start:tt $inclusive:tt [$($stop:tt)*] $next:tt $($rest:tt)*) => {
        $crate::__index!(@stop $done $start $inclusive [$($stop)* $next] $($rest)*)
    };

    (@bound []) => { ::core::option::Option::None };
    (@bound [$bound:expr]) => {
        ::core::option::Option::Some($crate::internal::Integer::to_isize($bound))
    };
}
