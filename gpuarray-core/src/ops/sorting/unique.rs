//! The distinct elements of an array, found by sorting it.

use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result};
use crate::ops::elementwise::functions::{not_equal, subtract};
use crate::ops::indexing::compact::Chosen;
use crate::ops::indexing::offsets::Offsets;
use crate::s;

/// What [`Array::unique_all`] gives. All but `values` are i64.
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

/// Distinct elements. The array is flattened in C order, and the results follow the order of
/// [`sort`](Self::sort). Each NaN is distinct. -0.0 equals 0.0, and the first to occur stands for
/// both. Each call waits for the device once, to learn how many there are.
impl Array {
    /// The distinct elements, like `numpy.unique_values`, but always sorted.
    pub fn unique_values(&self) -> Result<Array> {
        Runs::of(self).and_then(|runs| runs.values()).during("unique_values")
    }

    /// The distinct elements and how often each occurs (i64), like `numpy.unique_counts`.
    ///
    /// ```
    /// let (values, counts) = gpuarray::device("cpu")?.from_slice(&[7, 2, 7])?.unique_counts()?;
    /// assert_eq!((values.to_vec::<i32>()?, counts.to_vec::<i64>()?), (vec![2, 7], vec![1, 2]));
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn unique_counts(&self) -> Result<(Array, Array)> {
        Runs::of(self)
            .and_then(|runs| Ok((runs.values()?, runs.lengths()?)))
            .during("unique_counts")
    }

    /// The distinct elements, and the i64 indices into them that rebuild this array, like
    /// `numpy.unique_inverse`.
    pub fn unique_inverse(&self) -> Result<(Array, Array)> {
        Runs::with_indices(self)
            .and_then(|(runs, indices)| Ok((runs.values()?, runs.numbers(&indices, self.shape())?)))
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
        let all = |(runs, indices): (Runs, Array)| {
            Ok(UniqueAll {
                values: runs.values()?,
                indices: runs.firsts.of(&indices)?,
                inverse_indices: runs.numbers(&indices, self.shape())?,
                counts: runs.lengths()?,
            })
        };
        Runs::with_indices(self).and_then(all).during("unique_all")
    }
}

/// The runs of equal elements in a sorted line.
struct Runs {
    sorted: Array,
    /// Whether each element starts a run.
    is_first: Array,
    firsts: Chosen,
}

impl Runs {
    fn of(array: &Array) -> Result<Self> {
        Self::in_sorted(array.reshape(array.size())?.sort(0)?)
    }

    /// Also gives the flat index that each sorted element came from.
    fn with_indices(array: &Array) -> Result<(Self, Array)> {
        let (sorted, indices) = array.reshape(array.size())?.sort_with_indices(0, false)?;
        Ok((Self::in_sorted(sorted)?, indices))
    }

    fn in_sorted(sorted: Array) -> Result<Self> {
        let is_first = sorted.device().ones(sorted.size(), DType::Bool)?;
        is_first.at(s![1..]).set(not_equal(sorted.index(s![1..])?, sorted.index(s![..-1])?)?)?;
        Ok(Self { firsts: Chosen::by(&is_first)?, sorted, is_first })
    }

    fn values(&self) -> Result<Array> {
        self.firsts.of(&self.sorted)
    }

    fn lengths(&self) -> Result<Array> {
        let starts =
            self.firsts.of(&self.sorted.device().linear(self.sorted.shape(), 0, &[1])?)?;
        let ends = starts.full_like(self.sorted.size())?;
        ends.at(s![..-1]).set(starts.index(s![1..])?)?;
        subtract(ends, starts)
    }

    /// The number of each element's run, at the flat index in `shape` that the element came from.
    fn numbers(&self, indices: &Array, shape: &[usize]) -> Result<Array> {
        let numbers = subtract(self.is_first.cumulative_sum(0)?, 1)?;
        let unsorted = indices.device().empty(shape, DType::I64)?;
        let always = indices.device().filled_with(true.into(), DType::Bool)?;
        // The indices are a permutation, so each element is written once.
        let offsets = Offsets::clamped(indices, unsorted.size())?;
        unsorted.scatter_where(&always.broadcast_to(indices.shape())?, &offsets, &numbers)?;
        Ok(unsorted)
    }
}
