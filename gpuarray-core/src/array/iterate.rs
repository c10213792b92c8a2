//! Rows, columns and other parts of an array, one view at a time.

use std::iter::FusedIterator;
use std::ops::Range;

use super::Array;
use crate::error::{During, Result, bail};
use crate::layout::{Integer, Tuple, resolve_axis};

/// # Views: rows, columns and iteration
///
/// Each part is a view, so writes reach the array. Work on each in turn is a launch for each: where
/// one operation takes an axis, that is much faster.
impl Array {
    /// Each line along the last axis, in C order: the rows of a matrix. A 0-d array has one row.
    ///
    /// ```
    /// let a = gpuarray::array![[1, 2, 3], [4, 5, 6]]?;
    /// for (i, mut row) in a.rows().enumerate() {
    ///     row *= i + 1;
    /// }
    /// gpuarray::assert_close!(a, [[1, 2, 3], [8, 10, 12]]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "rows_mut")]
    pub fn rows(&self) -> Views {
        self.lines(self.ndim().saturating_sub(1))
    }

    /// Each line along the first axis, in C order: the columns of a matrix.
    #[doc(alias = "columns_mut", alias = "cols")]
    pub fn columns(&self) -> Views {
        self.lines(0)
    }

    /// Each position along `axis`, without that axis. With 0, this is Python's `for x in a`.
    ///
    /// # Errors
    /// If the axis is out of range.
    ///
    /// ```
    /// let images = gpuarray::device("cpu")?.zeros((10, 8, 8), gpuarray::DType::U8)?;
    /// assert_eq!(images.axis_iter(0)?.len(), 10);
    /// assert!(images.axis_iter(0)?.all(|image| image.shape() == [8, 8]));
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "outer_iter", alias = "outer_iter_mut", alias = "axis_iter_mut")]
    pub fn axis_iter(&self, axis: impl Integer) -> Result<Views> {
        let axis = resolve_axis(axis.to_isize(), self.ndim()).during("axis_iter")?;
        Ok(Views { array: self.view(), axis, part: Part::Position, left: 0..self.shape()[axis] })
    }

    /// Runs of `size` positions along `axis`, such as batches. The last may be shorter.
    ///
    /// # Errors
    /// If the axis is out of range, or `size` is 0.
    ///
    /// ```
    /// let samples = gpuarray::device("cpu")?.zeros((10, 4), gpuarray::DType::F32)?;
    /// let sizes: Vec<_> = samples.axis_chunks_iter(0, 4)?.map(|batch| batch.shape()[0]).collect();
    /// assert_eq!(sizes, [4, 4, 2]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "chunks", alias = "batches")]
    pub fn axis_chunks_iter(&self, axis: impl Integer, size: usize) -> Result<Views> {
        let axis = resolve_axis(axis.to_isize(), self.ndim()).during("axis_chunks_iter")?;
        if size == 0 {
            bail!(Value, "axis_chunks_iter: the size of a chunk cannot be 0");
        }
        let left = 0..self.shape()[axis].div_ceil(size);
        Ok(Views { array: self.view(), axis, part: Part::Chunk(size), left })
    }

    /// The view at `index` along `axis`, without that axis. Either counts from the end if negative.
    ///
    /// # Errors
    /// If the axis or the index is out of range.
    pub fn index_axis(&self, axis: impl Integer, index: impl Integer) -> Result<Array> {
        self.checked_position(axis.to_isize(), index.to_i128()).during("index_axis")
    }

    /// One row of a matrix: `a[index]`.
    ///
    /// # Errors
    /// If the array is not 2-D, or the index is out of range.
    ///
    /// ```
    /// let a = gpuarray::array![[1, 2, 3], [4, 5, 6]]?;
    /// gpuarray::assert_close!(a.row(1)?, [4, 5, 6]);
    /// gpuarray::assert_close!(a.column(-1)?, [3, 6]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "row_mut")]
    pub fn row(&self, index: impl Integer) -> Result<Array> {
        self.line_of_matrix(0, index.to_i128()).during("row")
    }

    /// One column of a matrix: `a[:, index]`.
    ///
    /// # Errors
    /// As for [`row`](Self::row).
    #[doc(alias = "column_mut", alias = "col")]
    pub fn column(&self, index: impl Integer) -> Result<Array> {
        self.line_of_matrix(1, index.to_i128()).during("column")
    }

    fn lines(&self, axis: usize) -> Views {
        let array = if self.ndim() == 0 { self.with_axes([(1, 1)]) } else { self.view() };
        let left = 0..array.axes_but(axis).map(|other| array.shape()[other]).product();
        Views { array, axis, part: Part::Line, left }
    }

    fn line_of_matrix(&self, axis: isize, index: i128) -> Result<Array> {
        if self.ndim() != 2 {
            bail!(Shape, "the shape {} is not a matrix's; use `index_axis`", Tuple(self.shape()));
        }
        self.checked_position(axis, index)
    }

    pub(super) fn checked_position(&self, axis: isize, index: i128) -> Result<Array> {
        let axis = resolve_axis(axis, self.ndim())?;
        let extent = self.shape()[axis] as i128;
        if !(-extent..extent).contains(&index) {
            bail!(Index, "index {index} is out of range for an axis of length {extent}");
        }
        Ok(self.at_position(axis, index.rem_euclid(extent) as usize))
    }

    pub(crate) fn at_position(&self, axis: usize, index: usize) -> Array {
        self.with_layout(self.layout.narrowed(axis, index, 1).permuted(self.axes_but(axis)))
    }

    fn axes_but(&self, axis: usize) -> impl DoubleEndedIterator<Item = usize> + Clone + use<> {
        (0..self.ndim()).filter(move |&other| other != axis)
    }
}

/// An iterator over views of an array, from [`Array::rows`], [`Array::axis_iter`] and the like.
#[derive(Debug)]
#[must_use]
pub struct Views {
    array: Array,
    axis: usize,
    part: Part,
    left: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
enum Part {
    /// The whole axis, at one position of each other.
    Line,
    /// One position of the axis.
    Position,
    /// So many positions of the axis.
    Chunk(usize),
}

impl Views {
    fn view(&self, mut number: usize) -> Array {
        let Self { array, axis, .. } = self;
        match self.part {
            Part::Position => array.at_position(*axis, number),
            Part::Chunk(size) => {
                let (start, extent) = (number * size, array.shape()[*axis]);
                array.with_layout(array.layout.narrowed(*axis, start, size.min(extent - start)))
            }
            Part::Line => array.axes_but(*axis).rev().fold(array.view(), |rest, other| {
                let (index, extent) = (number, array.shape()[other]);
                number /= extent;
                rest.at_position(other, index % extent)
            }),
        }
    }
}

/// The clone yields views of the same array, where a clone of that would be a copy.
impl Clone for Views {
    fn clone(&self) -> Self {
        Self { array: self.array.view(), left: self.left.clone(), ..*self }
    }
}

impl Iterator for Views {
    type Item = Array;

    fn next(&mut self) -> Option<Array> {
        self.left.next().map(|number| self.view(number))
    }

    fn nth(&mut self, n: usize) -> Option<Array> {
        self.left.nth(n).map(|number| self.view(number))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

impl DoubleEndedIterator for Views {
    fn next_back(&mut self) -> Option<Array> {
        self.left.next_back().map(|number| self.view(number))
    }
}

impl ExactSizeIterator for Views {}

impl FusedIterator for Views {}
