//! Counts how often each integer occurs.

use super::selection::{Pick, Selection};
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::expr::Ufunc;
use crate::layout::{Layout, Tuple};
use crate::ops::elementwise::composite::clip;

/// # Indexing: counts
impl Array {
    /// How often each of 0, 1, 2 and so on occurs in this 1-D array, like `numpy.bincount`.
    ///
    /// The result is i64 and at least `minlength` long. With `weights` it is their f64 sums, which
    /// are added in no fixed order. Finding its length waits for the device.
    ///
    /// # Errors
    /// Unless the elements are integers or `bool` and none is negative, and `weights` are real and
    /// of the same shape.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[3, 0, 3])?;
    /// assert_eq!(a.bincount(None, 5)?.to_vec::<i64>()?, [1, 0, 0, 2, 0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn bincount(&self, weights: Option<&Array>, minlength: usize) -> Result<Array> {
        self.count_bins(weights, minlength).during("bincount")
    }

    fn count_bins(&self, weights: Option<&Array>, minlength: usize) -> Result<Array> {
        if self.dtype().is_inexact() || weights.is_some_and(|weights| weights.dtype().is_complex())
        {
            bail!(DType, "needs integers and real weights, not {self:?} and {weights:?}");
        }
        if self.ndim() != 1 || weights.is_some_and(|weights| weights.shape() != self.shape()) {
            let weights = Tuple(weights.unwrap_or(self).shape());
            bail!(
                Shape,
                "needs one axis and a weight for each element, not {} and {weights}",
                Tuple(self.shape())
            );
        }
        // Each use casts afresh, so that the wide copy is never stored.
        let bins = || self.cast(DType::I64);
        let mut length = minlength;
        if self.size() > 0 {
            let largest = bins()?.cast(DType::U64)?.max(..)?.item::<u64>()? as i64;
            // As unsigned numbers the negative ones are the greatest.
            if !(0..i64::MAX).contains(&largest) {
                bail!(Value, "the elements must not be negative, and must fit an int64");
            }
            length = length.max(largest as usize + 1);
        }
        // Another thread may have changed the elements since they were measured.
        let bins = clip(&bins()?, 0, length.saturating_sub(1))?;
        tally(bins, weights, length, weights.map_or(DType::I64, |_| self.inferred(DType::F64)))
    }
}

/// For each of `length` bins, how many of `bins` name it, or the sum of their `weights`. Nothing
/// checks those i64, which must all be in `0..length`.
pub(crate) fn tally(
    bins: Array,
    weights: Option<&Array>,
    length: usize,
    dtype: DType,
) -> Result<Array> {
    let totals = bins.device().zeros(length, dtype)?;
    let picks = vec![Pick::Offsets { offsets: bins, are_distinct: false }];
    Selection::new(totals.view(), Layout::from_axes([], 0), 0, picks)?
        .write(Some(Ufunc::Add), weights.map_or(1.into(), Into::into))?;
    Ok(totals)
}
