//! The distinct elements or slices of an array, found by sorting it.

use super::lexsort::order_of_rows;
use super::runs::{Runs, after_first, neighbours, numbers, starts};
use crate::array::Array;
use crate::error::{During, Result};
use crate::layout::{Dims, resolve_axis};
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::IndexMode;

/// What [`Array::unique_all`] and [`Array::unique_along`] give. All but `values` are i64.
#[derive(Debug)]
#[non_exhaustive]
pub struct UniqueAll {
    /// The distinct elements, sorted.
    pub values: Array,
    /// Where each first occurs in the flattened array.
    pub indices: Array,
    /// For each element of the array, and in its shape, the place of its equal in `values`.
    pub inverse_indices: Array,
    /// How often each occurs.
    pub counts: Array,
}

/// # Sorting: distinct elements
///
/// The array is flattened in C order, and the results follow the order of
/// [`sort`](Self::sort). Each NaN is distinct, except to `unique`. -0.0 equals 0.0, and the first
/// to occur stands for both. Each call waits for the device once, to learn how many there are.
impl Array {
    /// The distinct elements, with at most one NaN, like `numpy.unique`.
    pub fn unique(&self) -> Result<Array> {
        self.sorted_runs(true).and_then(|(sorted, runs)| runs.firsts.of(&sorted)).during("unique")
    }

    /// The distinct elements, like `numpy.unique_values`, but always sorted.
    pub fn unique_values(&self) -> Result<Array> {
        let runs = self.sorted_runs(false);
        runs.and_then(|(sorted, runs)| runs.firsts.of(&sorted)).during("unique_values")
    }

    /// The distinct elements and how often each occurs (i64), like `numpy.unique_counts`.
    ///
    /// ```
    /// let (values, counts) = gpuarray::device("cpu")?.from_slice(&[7, 2, 7])?.unique_counts()?;
    /// assert_eq!((values.to_vec::<i32>()?, counts.to_vec::<i64>()?), (vec![2, 7], vec![1, 2]));
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn unique_counts(&self) -> Result<(Array, Array)> {
        self.distinct_counts(false).during("unique_counts")
    }

    /// The distinct elements, and the i64 indices into them that rebuild this array, like
    /// `numpy.unique_inverse`.
    pub fn unique_inverse(&self) -> Result<(Array, Array)> {
        self.distinct_all(false)
            .map(|all| (all.values, all.inverse_indices))
            .during("unique_inverse")
    }

    /// The distinct elements with their first indices, inverse indices and counts, like
    /// `numpy.unique_all`.
    ///
    /// ```
    /// let unique = gpuarray::device("cpu")?.from_slice(&[7, 2, 7])?.unique_all()?;
    /// assert_eq!(unique.indices.to_vec::<i64>()?, [1, 0]);
    /// assert_eq!(unique.inverse_indices.to_vec::<i64>()?, [1, 0, 1]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn unique_all(&self) -> Result<UniqueAll> {
        self.distinct_all(false).during("unique_all")
    }

    /// The distinct slices along `axis`, such as the rows of a matrix for 0, like `numpy.unique`
    /// with an `axis`. They are sorted by their first elements first, and the indices count slices.
    /// One that holds NaN equals no other.
    ///
    /// # Errors
    /// If `axis` is out of range.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 5, 0, 9, 1, 5])?.reshape((3, 2))?;
    /// let rows = a.unique_along(0)?;
    /// assert_eq!(rows.values.to_vec::<i32>()?, [0, 9, 1, 5]);
    /// assert_eq!(rows.inverse_indices.to_vec::<i64>()?, [1, 0, 1]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn unique_along(&self, axis: isize) -> Result<UniqueAll> {
        let all = || {
            let count = self.shape()[resolve_axis(axis, self.ndim())?];
            let slices = self.moveaxis(axis, 0)?;
            let shape: Dims = [count, slices.shape()[1..].iter().product()].into_iter().collect();
            let rows = slices.reshape(&shape[..])?;
            let order = order_of_rows(&rows)?;
            let [this, previous] = neighbours(&order)?.map(|at| rows.take(&at, 0, IndexMode::Clip));
            let runs = Runs::new(after_first(&[count], f::not_equal(this?, previous?)?.any(1)?)?)?;
            let indices = runs.firsts.of(&order)?;
            Ok(UniqueAll {
                values: slices.take(&indices, 0, IndexMode::Clip)?.moveaxis(0, axis)?,
                indices,
                inverse_indices: numbers(&runs.is_first, &order)?,
                counts: runs.lengths()?,
            })
        };
        all().during("unique_along")
    }

    /// [`unique_counts`](Self::unique_counts), where NaNs may be equal.
    #[doc(hidden)]
    pub fn distinct_counts(&self, equal_nan: bool) -> Result<(Array, Array)> {
        let (sorted, runs) = self.sorted_runs(equal_nan)?;
        Ok((runs.firsts.of(&sorted)?, runs.lengths()?))
    }

    /// [`unique_all`](Self::unique_all), where NaNs may be equal.
    #[doc(hidden)]
    pub fn distinct_all(&self, equal_nan: bool) -> Result<UniqueAll> {
        let (sorted, order) = self.reshape(self.size())?.sort_with_indices(0, false)?;
        let runs = Runs::new(starts(&sorted, equal_nan)?)?;
        Ok(UniqueAll {
            values: runs.firsts.of(&sorted)?,
            indices: runs.firsts.of(&order)?,
            inverse_indices: numbers(&runs.is_first, &order)?.reshape(self.shape())?,
            counts: runs.lengths()?,
        })
    }

    fn sorted_runs(&self, equal_nan: bool) -> Result<(Array, Runs)> {
        let sorted = self.reshape(self.size())?.sort(0)?;
        Runs::new(starts(&sorted, equal_nan)?).map(|runs| (sorted, runs))
    }
}
