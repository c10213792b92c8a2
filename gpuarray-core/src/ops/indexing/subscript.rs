//! `a[index]`, to read and to write.

use smallvec::SmallVec;

use super::{At, Indexed, Place};
use crate::array::{Array, Entry, Index};
use crate::error::{During, Result};
use crate::index;

/// # Indexing
impl Array {
    /// The elements that `index` selects: NumPy's `a[index]`.
    ///
    /// Without index arrays the result is a view; with them it is a copy. Integer arrays on the
    /// device are checked there, and masks counted, so those wait for it. Ones on the host do not,
    /// nor do integers that have lately passed the same check and are unchanged since.
    ///
    /// # Errors
    /// [`ErrorKind::Index`](crate::ErrorKind::Index) if an index is out of range, there are more
    /// indices than axes, a mask has the wrong shape, or the index arrays do not broadcast.
    ///
    /// ```
    /// use gpuarray::s;
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4, 5, 6])?.reshape((2, 3))?;
    /// assert_eq!(a.index(s![.., [2, 0]])?.to_vec::<i32>()?, [3, 1, 6, 4]);
    /// assert_eq!(a.index(s![a.gt(4)])?.to_vec::<i32>()?, [5, 6]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias("slice", "slice_move", "slice_axis"))]
    pub fn index(&self, index: impl AsRef<[Index]>) -> Result<Array> {
        let index = index.as_ref();
        match self.basic_view(index) {
            Some(view) => view,
            None => Indexed::new(self, index).and_then(Indexed::read),
        }
        .during("index")
    }

    /// The view that `index` selects, unless it has arrays. Loops over elements come this way.
    #[inline]
    fn basic_view(&self, index: &[Index]) -> Option<Result<Array>> {
        let mut items = SmallVec::<[_; 4]>::new();
        for index in index {
            let Entry::Basic(item) = index.0 else { return None };
            items.push(item);
        }
        Some(index::plan(self.layout(), &items).map(|plan| self.with_layout(plan.view)))
    }

    /// The elements that `index` selects, as a place to write: NumPy's `a[index] = ...`.
    ///
    /// ```
    /// use gpuarray::s;
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4])?;
    /// a.at(s![1..]).add(a.index(s![..-1])?)?;
    /// a.at(s![[0, 0]]).sub(10)?;
    /// assert_eq!(a.to_vec::<i32>()?, [-19, 3, 5, 7]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias(
        "assign",
        "fill",
        "slice_mut",
        "index_axis_mut",
        "row_mut",
        "column_mut",
        "get_mut",
        "copyto",
        "put",
        "scatter"
    ))]
    pub fn at(&self, index: impl AsRef<[Index]>) -> At {
        let place = match self.basic_view(index.as_ref()) {
            Some(view) => view.map(Place::View),
            None => {
                Indexed::new(self, index.as_ref()).map(|indexed| Place::Indexed(indexed.into()))
            }
        };
        At(place.during("index"))
    }
}
