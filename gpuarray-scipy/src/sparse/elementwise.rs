//! Arithmetic on each element.

use std::sync::Arc;

use gpuarray_core::internal::During;
use gpuarray_core::{Array, Result, Scalar, Ufunc, checked as f, result_type};

use super::construct::check_device;
use super::entries::Entries;
use super::vectors::{cast, gather};
use super::{Format, SparseMatrix};

/// # Elementwise
///
/// Two sparse operands must have one shape. Their result is in canonical format and has no zeros,
/// so it waits for the device. It is CSC if the first is, and else CSR.
impl SparseMatrix {
    /// The sum.
    pub fn add(&self, other: &Self) -> Result<Self> {
        self.combine(Ufunc::Add, other)
    }

    /// The difference.
    pub fn subtract(&self, other: &Self) -> Result<Self> {
        self.combine(Ufunc::Subtract, other)
    }

    /// The product of each pair of elements.
    pub fn multiply(&self, other: &Self) -> Result<Self> {
        self.combine(Ufunc::Multiply, other)
    }

    /// `ufunc` of the two elements wherever either matrix has an entry, and zero elsewhere.
    ///
    /// # Errors
    /// If the shapes or devices differ, or `ufunc` does not take two operands of these dtypes.
    pub fn combine(&self, ufunc: Ufunc, other: &Self) -> Result<Self> {
        let combine = || {
            if self.shape() != other.shape() {
                bail!(Shape, "inconsistent shapes: {self:?} and {other:?}");
            }
            check_device(&self.data, &other.data)?;
            let is_turned = self.format() == Format::Csc;
            let other = if is_turned { other.transpose() } else { other.view() };
            self.by_rows(|this| {
                let (entries, second) = this.aligned_with(&other)?;
                let data = ufunc.call(&[(&entries.data).into(), second.into()])?.remove(0);
                entries.holding(data).without_zeros()?.asking_for(&[this, &other]).into_csr()
            })
        };
        combine().during(ufunc.name())
    }

    /// Each stored value times a number. The format stays, and nothing waits.
    pub fn scale(&self, factor: impl Into<Scalar>) -> Result<Self> {
        self.with_data(&f::multiply(&self.data, factor.into())?)
    }

    /// Each stored value times the element in its place of a dense array. The format stays, and
    /// nothing waits.
    ///
    /// # Errors
    /// Unless `dense` broadcasts to this shape.
    pub fn multiply_dense(&self, dense: &Array) -> Result<Self> {
        self.with_data(&f::multiply(&self.data, self.sample(dense).during("multiply")?)?)
    }

    /// For each stored entry, the element in its place of a dense array that broadcasts to this shape.
    pub fn sample(&self, dense: &Array) -> Result<Array> {
        check_device(&self.data, dense)?;
        let [rows, columns] = self.shape();
        let (height, width) = match *dense.shape() {
            [] => (1, 1),
            [width] => (1, width),
            [height, width] => (height, width),
            _ => (usize::MAX, usize::MAX),
        };
        if ![1, rows].contains(&height) || ![1, columns].contains(&width) {
            bail!(Shape, "inconsistent shapes: {dense:?} does not broadcast to {self:?}");
        }
        let flat = dense.reshape(dense.size())?;
        match (height, width) {
            (1, 1) => flat.broadcast_to(self.nnz()),
            (1, _) => gather(&flat, &self.indices(1)?),
            (_, 1) => gather(&flat, &self.indices(0)?),
            _ => gather(&flat, &Entries::of(self)?.flat_places()?),
        }
    }

    /// This matrix's entries at the places that either has, sorted, and the other's values there.
    fn aligned_with(&self, other: &Self) -> Result<(Entries, Array)> {
        let dtype = result_type(&[self.dtype(), other.dtype()])?;
        // SciPy sums a COO matrix's duplicates in their own dtype, and the others' in the result's.
        let listed = |matrix: &Self| {
            let is_coo = matrix.format() == Format::Coo;
            let entries = if is_coo { matrix.summed_entries()? } else { Entries::of(matrix)? };
            cast(&entries.data, dtype).map(|data| entries.holding(data))
        };
        let (a, b) = (listed(self)?, listed(other)?);
        let is_alike =
            Arc::ptr_eq(&self.pattern, &other.pattern) && self.is_transposed == other.is_transposed;
        if is_alike && self.has_canonical_format()? {
            return Ok((a, b.data));
        }
        let (count, both) = (a.data.size(), Entries::joined(self.shape(), &[a, b])?);
        let order = both.order()?;
        let (sorted, is_own) = (both.taken(&order)?, f::less(&order, count)?);
        let (runs, zero) = (sorted.runs()?, self.device().zeros((), dtype)?);
        let own = sorted.holding(f::select(&is_own, &sorted.data, &zero)?);
        let others = sorted.holding(f::select(&is_own, &zero, &sorted.data)?);
        Ok((own.merged(runs.as_ref())?, others.merged(runs.as_ref())?.data))
    }
}
