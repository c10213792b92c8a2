//! Indexing along one axis.

use super::selection::{Pick, Selection, check_indices, upload_offsets};
use crate::array::{Array, Entry, Index, Operand};
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::index::{Bounds, HostIndices, Item};
use crate::layout::{Layout, Tuple, resolve_axis};
use crate::ops::elementwise::composite::clip;
use crate::ops::elementwise::functions as f;

/// What [`Array::take`] does with an index that is out of range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IndexMode {
    /// Returns an error. Indices on the device are checked there, which waits for it.
    #[default]
    Raise,
    /// Wraps it round the axis.
    Wrap,
    /// Takes the nearest end of the axis. Every negative index gives the first element.
    Clip,
}

/// # Indexing: along one axis
impl Array {
    /// The elements at `indices` along `axis`, like `numpy.take`.
    ///
    /// `indices` is an integer, or integers on the device or the host as [`s!`](crate::s) takes
    /// them. Their shape replaces the axis.
    ///
    /// # Errors
    /// If `axis` is out of range, `indices` are not integers, or one is out of range under
    /// [`IndexMode::Raise`] or on an empty axis.
    ///
    /// ```
    /// use gpuarray::IndexMode;
    /// let a = gpuarray::device("cpu")?.from_slice(&[10, 20, 30])?;
    /// assert_eq!(a.take([4, -1], 0, IndexMode::Wrap)?.to_vec::<i32>()?, [20, 30]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "index_select")]
    pub fn take(&self, indices: impl Into<Index>, axis: isize, mode: IndexMode) -> Result<Array> {
        self.taking(indices.into(), axis, mode).and_then(|taken| taken.read()).during("take")
    }

    /// [`take`](Self::take) along the first axis, with an error for an index out of range.
    ///
    /// # Errors
    /// As for `take`.
    pub fn take1(&self, indices: impl Into<Index>) -> Result<Array> {
        self.take(indices, 0, IndexMode::Raise)
    }

    /// For each line along `axis`, the elements at that line's `indices`, like
    /// `numpy.take_along_axis`. This is how to apply what `argsort` gives.
    ///
    /// # Errors
    /// If the arrays differ in rank or do not broadcast off `axis`, or an index is out of range.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let a = cpu.from_slice(&[10, 20, 30, 40])?.reshape((2, 2))?;
    /// let picks = cpu.from_slice(&[1, 0])?.reshape((2, 1))?;
    /// assert_eq!(a.take_along_axis(&picks, 1)?.to_vec::<i32>()?, [20, 30]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "gather")]
    pub fn take_along_axis(&self, indices: &Array, axis: isize) -> Result<Array> {
        self.along_axis(indices, axis).and_then(|lines| lines.read()).during("take_along_axis")
    }

    /// Writes `values` where [`take_along_axis`](Self::take_along_axis) reads, like
    /// `numpy.put_along_axis`. Where an index is repeated, the last value stays.
    ///
    /// # Errors
    /// As for `take_along_axis` and [`At::set`](crate::At::set). Nothing is then written.
    pub fn put_along_axis<'a>(
        &self,
        indices: &Array,
        values: impl Into<Operand<'a>>,
        axis: isize,
    ) -> Result<()> {
        let lines = self.along_axis(indices, axis);
        lines.and_then(|lines| lines.write(None, values.into())).during("put_along_axis")
    }

    fn taking(&self, indices: Index, axis: isize, mode: IndexMode) -> Result<Selection> {
        let bounds = Bounds::new(self.layout(), resolve_axis(axis, self.ndim())?);
        let mut pick = match indices.0 {
            Entry::Basic(Item::At(index)) => Pick::Host(HostIndices::single(index), bounds),
            Entry::Integers(indices) => Pick::Host(indices, bounds),
            Entry::Device(indices) => {
                check_indices(self, &indices)?;
                Pick::Device(indices.view(), bounds)
            }
            _ => bail!(Index, "the indices must be integers; `index` also takes slices and masks"),
        };
        // An empty axis has nothing to wrap or clip to, so its indices are left to fail the check.
        if let Some(last) = bounds.extent.checked_sub(1).filter(|_| mode != IndexMode::Raise) {
            pick = self.brought_within(pick, last, mode == IndexMode::Wrap)?;
        }
        let rest = self.layout().permuted((0..self.ndim()).filter(|&other| other != bounds.axis));
        Selection::new(self.view(), rest, bounds.axis, vec![pick])
    }

    fn brought_within(&self, pick: Pick, last: usize, wraps: bool) -> Result<Pick> {
        Ok(match pick {
            Pick::Host(indices, bounds) => {
                let (last, stride) = (last as i128, self.strides()[bounds.axis] as i64);
                let offset = |index: i128| {
                    let position =
                        if wraps { index.rem_euclid(last + 1) } else { index.clamp(0, last) };
                    Ok(position as i64 * stride)
                };
                let offsets =
                    upload_offsets(self.device(), &indices.shape, indices.iter().map(offset))?;
                Pick::Offsets { offsets, are_distinct: false }
            }
            Pick::Device(indices, bounds) => {
                let wide = indices.cast(if indices.dtype() == DType::U64 {
                    DType::U64
                } else {
                    DType::I64
                })?;
                let positions =
                    if wraps { f::remainder(wide, last + 1)? } else { clip(&wide, 0, last)? };
                let offsets =
                    f::multiply(positions.cast(DType::I64)?, self.strides()[bounds.axis])?;
                Pick::Offsets { offsets, are_distinct: false }
            }
            valid => valid,
        })
    }

    fn along_axis(&self, indices: &Array, axis: isize) -> Result<Selection> {
        let bounds = Bounds::new(self.layout(), resolve_axis(axis, self.ndim())?);
        check_indices(self, indices)?;
        if indices.ndim() != self.ndim() {
            let (ours, theirs) = (Tuple(self.shape()), Tuple(indices.shape()));
            bail!(Shape, "indices of shape {theirs} must have as many axes as the shape {ours}");
        }
        // The lines' first elements, at the full shape so that they are computed where needed.
        let mut lines = self.layout().clone();
        lines.shape[bounds.axis] = 1;
        let shape = crate::index::common_shape([&lines.shape[..], indices.shape()].into_iter())?;
        let offsets = self.line_starts(bounds.axis, &shape)?.array().view();
        // With one index for each line, and no line taken twice, nothing can be picked twice.
        let are_distinct = shape == lines.shape;
        let picks =
            vec![Pick::Offsets { offsets, are_distinct }, Pick::Device(indices.view(), bounds)];
        Selection::new(self.view(), Layout::from_axes([], lines.offset), 0, picks)
    }
}
