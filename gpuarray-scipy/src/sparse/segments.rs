//! Consecutive segments of a list of terms, such as the rows of a CSR matrix.

use gpuarray_core::internal::SegmentSums;
use gpuarray_core::{Array, DType, Result, Side, Ufunc, checked as f};

use super::vectors::{iota, neighbours, part, with_last};

/// Segment `i` has the terms from `pointers[i]` up to `pointers[i + 1]`.
pub struct Segments {
    pub pointers: Array,
    terms: usize,
}

impl Segments {
    pub fn new(pointers: Array, terms: usize) -> Self {
        Self { pointers, terms }
    }

    /// The same segments, with pointers of another dtype.
    pub fn with_pointers(&self, pointers: Array) -> Self {
        Self::new(pointers, self.terms)
    }

    pub fn count(&self) -> usize {
        self.pointers.size() - 1
    }

    pub fn lengths(&self) -> Result<Array> {
        let [begins, ends] = neighbours(&self.pointers)?;
        f::subtract(ends, begins)
    }

    /// The segment of each term, as an i64.
    pub fn owners(&self) -> Result<Array> {
        let [_, ends] = neighbours(&self.pointers)?;
        ends.searchsorted(iota(ends.device(), self.terms)?, Side::Right)
    }

    /// The sum in `dtype` of each segment of a vector.
    pub fn sums(&self, values: &Array, dtype: DType) -> Result<Array> {
        self.summing(values, None).of(dtype)?.reshape(self.count())
    }

    /// The same with each value multiplied by that one of the `rows` of a `matrix`.
    pub fn products(
        &self,
        values: &Array,
        rows: &Array,
        matrix: &Array,
        dtype: DType,
    ) -> Result<Array> {
        self.summing(values, Some((rows, matrix))).of(dtype)
    }

    /// The maximum or minimum of each segment of a vector. That of an empty one means nothing. This waits.
    pub fn extremes(&self, op: Ufunc, values: &Array) -> Result<Array> {
        // One more value gives the last pointer somewhere to point.
        part(&op.reduceat(&with_last(values, 0)?, &self.pointers, 0)?, 0, self.count())
    }

    fn summing<'a>(
        &'a self,
        values: &'a Array,
        factors: Option<(&'a Array, &'a Array)>,
    ) -> SegmentSums<'a> {
        SegmentSums { pointers: &self.pointers, values, factors, keeps_zeros_signed: false }
    }
}
