//! Reading and writing through index expressions, and the `s!` macro that writes them.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use smallvec::SmallVec;

use super::{Array, Call, Operand, Term};
use crate::error::{During, Result};
use crate::graph::Op;
use crate::index::{self, Item, Slice};
use crate::layout::Integer;

/// One item of an index expression. [`s!`](crate::s) makes them; the constructors serve
/// expressions that are put together at run time.
#[derive(Clone, Debug)]
pub struct Index(Item);

impl Index {
    /// `None`: a new axis of length 1.
    pub const NEW_AXIS: Self = Self(Item::NewAxis);
    /// `...`: as many whole axes as the other items leave.
    pub const ELLIPSIS: Self = Self(Item::Ellipsis);

    /// Python's `start:stop:step`.
    pub fn slice(start: Option<isize>, stop: Option<isize>, step: isize) -> Self {
        Self(Item::Slice(Slice { start, stop, step }))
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
        Index(Item::At(self.to_isize()))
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
///
/// Each bound is any integer expression, of its own type. `a..=b` includes `b`.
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

impl Array {
    /// The elements that `index` selects: NumPy's `a[index]`. The result is a view.
    ///
    /// # Errors
    /// [`ErrorKind::Index`](crate::ErrorKind::Index) if an index is out of range, or there are
    /// more of them than axes.
    pub fn index(&self, index: impl AsRef<[Index]>) -> Result<Array> {
        let items: SmallVec<[Item; 4]> = index.as_ref().iter().map(|index| index.0).collect();
        Ok(self.with_layout(index::view(&self.layout, &items).during("index")?))
    }

    /// The elements that `index` selects, as a place to write: NumPy's `a[index] = ...`.
    ///
    /// ```
    /// use gpuarray::s;
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4])?;
    /// a.at(s![1..]).add(a.index(s![..-1])?)?;
    /// assert_eq!(a.to_vec::<i32>()?, [1, 3, 5, 7]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn at(&self, index: impl AsRef<[Index]>) -> At {
        At(self.index(index))
    }

    /// Writes what `call` makes of this array and `value`.
    pub(crate) fn write(
        &self,
        value: Operand,
        call: impl for<'a> FnOnce(&'a Array, Term<'a>) -> Result<Call<'a>>,
    ) -> Result<()> {
        let writing = call(self, value.term())?.start_write(self)?;
        drop(value);
        writing.finish()
    }
}

/// Part of an array, about to be written. See [`Array::at`].
///
/// The value is broadcast to the part's shape. If the two overlap, the result is as if the value
/// had been copied first.
///
/// # Errors
/// Each method fails, and writes nothing, if the index is invalid, the array is read-only, the
/// value does not broadcast or is on another device, or memory runs out. The arithmetic ones also
/// fail if their result cannot be cast back under [`Casting::SameKind`](crate::Casting::SameKind).
#[must_use = "nothing is written until `set` or another method is called"]
pub struct At(pub(crate) Result<Array>);

impl At {
    /// `a[index] = value`, cast as by `astype`. A scalar must fit the dtype.
    pub fn set<'a>(self, value: impl Into<Operand<'a>>) -> Result<()> {
        let (target, mut value) = (self.0?, value.into());
        // NumPy lets the value have extra leading axes of length 1.
        if let Term::Array(source) = value.term()
            && let Some(extra @ 1..) = source.ndim().checked_sub(target.ndim())
            && source.shape()[..extra].iter().all(|&extent| extent == 1)
        {
            value = source.with_layout(source.layout.permuted(extra..source.ndim())).into();
        }
        target.write(value, copy_of).during("set")
    }
}

fn copy_of<'a>(target: &'a Array, value: Term<'a>) -> Result<Call<'a>> {
    let value = value.to_arg(target.dtype)?;
    Ok(Call::new(Op::Copy, [value], target.dtype))
}
