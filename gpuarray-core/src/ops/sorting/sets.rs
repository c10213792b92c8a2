//! Arrays as sets of their elements.

use super::runs::starts;
use super::search::Side;
use crate::array::Array;
use crate::error::{During, Result};
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::compact::Chosen;
use crate::ops::manipulation::join::concat;
use crate::s;

/// # Sorting: set operations
///
/// Each flattens both arrays, gives a sorted vector without repeats, and waits for
/// the device to learn its length. An array's NaNs count as one element, which the other array
/// never has.
///
/// Each fails if the devices differ.
impl Array {
    /// The values that are in either array, in their common dtype, like `numpy.union1d`. At most
    /// one is NaN.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let (a, b) = (cpu.from_slice(&[3, 1, 3, 2])?, cpu.from_slice(&[2, 4, 3])?);
    /// assert_eq!(a.union1d(&b)?.to_vec::<i32>()?, [1, 2, 3, 4]);
    /// assert_eq!(a.intersect1d(&b)?.to_vec::<i32>()?, [2, 3]);
    /// assert_eq!(a.setdiff1d(&b)?.to_vec::<i32>()?, [1]);
    /// assert_eq!(a.setxor1d(&b)?.to_vec::<i32>()?, [1, 4]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn union1d(&self, other: &Array) -> Result<Array> {
        concat(&[self, other], ..).and_then(|both| both.unique()).during("union1d")
    }

    /// The values that are in both arrays, in their common dtype, like `numpy.intersect1d`.
    pub fn intersect1d(&self, other: &Array) -> Result<Array> {
        let common = || {
            let sorted = self.flat_beside(other)?.sort(0)?;
            sorted.compress(&f::logical_and(starts(&sorted, false)?, sorted.isin(other)?)?)
        };
        common().during("intersect1d")
    }

    /// The [`intersect1d`](Self::intersect1d), and the i64 flat index at which each value first
    /// occurs in this array and in `other`: NumPy's `return_indices`.
    pub fn intersect1d_indices(&self, other: &Array) -> Result<(Array, Array, Array)> {
        let common = || {
            let (ours, our_order) = self.flat_beside(other)?.sort_with_indices(0, false)?;
            let (theirs, their_order) = other.flat_beside(self)?.sort_with_indices(0, false)?;
            let places = theirs.searchsorted(&ours, Side::Left)?;
            let is_within = f::less(&places, theirs.size())?;
            let is_found =
                f::logical_and(is_within, f::equal(theirs.gather_clamped(&places)?, &ours)?)?;
            let chosen = Chosen::by(&f::logical_and(starts(&ours, false)?, is_found)?)?;
            let their_indices = their_order.gather_clamped(&chosen.of(&places)?)?;
            Ok((chosen.of(&ours)?, chosen.of(&our_order)?, their_indices))
        };
        common().during("intersect1d_indices")
    }

    /// The values of this array that are not in `other`, in its own dtype, like `numpy.setdiff1d`.
    pub fn setdiff1d(&self, other: &Array) -> Result<Array> {
        let rest = || {
            let sorted = self.reshape(self.size())?.sort(0)?;
            let is_absent = f::logical_not(&sorted.isin(other)?)?;
            sorted.compress(&f::logical_and(starts(&sorted, true)?, is_absent)?)
        };
        rest().during("setdiff1d")
    }

    /// The values that are in just one of the arrays, in their common dtype, like `numpy.setxor1d`.
    pub fn setxor1d(&self, other: &Array) -> Result<Array> {
        let lone = || {
            let sorted = concat(&[self.unique()?, other.unique()?], 0)?.sort(0)?;
            let is_first = starts(&sorted, false)?;
            let is_last = is_first.ones_like()?;
            is_last.at(s![..-1]).set(is_first.index(s![1..])?)?;
            sorted.compress(&f::logical_and(is_first, is_last)?)
        };
        lone().during("setxor1d")
    }

    /// The elements as a vector, in the dtype that they have in common with `other`.
    fn flat_beside(&self, other: &Array) -> Result<Array> {
        self.reshape(self.size())?.into_dtype(self.promoted(other.dtype()))
    }
}
