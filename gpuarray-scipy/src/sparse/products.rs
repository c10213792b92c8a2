//! Matrix products.

use gpuarray_core::internal::During;
use gpuarray_core::{Array, DType, Result, Side, checked as f, result_type};

use super::construct::check_device;
use super::entries::Entries;
use super::select::Expansion;
use super::vectors::{cast, download, gather, part};
use super::{Format, SparseMatrix};

/// A product of two sparse matrices takes rows in batches with about this many terms.
const BATCH_TERMS: usize = 1 << 25;

/// # Products
impl SparseMatrix {
    /// The product with a dense vector or matrix on the right.
    ///
    /// It never waits for the device, spreads long rows over many threads, and has the same bits
    /// on every run. For CSC and COO the first product sorts the indices. That order is kept, and
    /// is shared with transposes, views and copies. So is a copy of a large matrix's values in that
    /// order, from the second product for which they are unchanged.
    ///
    /// # Errors
    /// Unless `x` has one or two axes, and a row for each column of this matrix.
    #[doc(alias("dot", "spmv", "spmm"))]
    pub fn matmul_dense(&self, x: &Array) -> Result<Array> {
        let [rows, columns] = self.shape();
        if !matches!(x.ndim(), 1 | 2) || x.shape()[0] != columns {
            bail!(Shape, "matmul: dimension mismatch: ({rows}, {columns}) cannot multiply {x:?}");
        }
        self.times(x).during("matmul")
    }

    /// The product with a dense vector or matrix on the left. See [`matmul_dense`](Self::matmul_dense).
    pub fn rmatmul_dense(&self, x: &Array) -> Result<Array> {
        let [rows, columns] = self.shape();
        if !matches!(x.ndim(), 1 | 2) || x.shape()[x.ndim() - 1] != rows {
            bail!(Shape, "matmul: dimension mismatch: {x:?} cannot multiply ({rows}, {columns})");
        }
        Ok(self.transpose().times(&x.transpose()).during("matmul")?.transpose())
    }

    /// The product of two sparse matrices, in canonical format and without zeros. It is CSC if this
    /// one is, and else CSR. This waits for the device.
    ///
    /// # Errors
    /// Unless `other` has a row for each column of this matrix.
    #[doc(alias = "spgemm")]
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        self.matmul_in_batches(other, BATCH_TERMS)
    }

    /// [`matmul`](Self::matmul), with about so many `terms` of its sums in memory at a time, in place
    /// of 2^25. A row is never split.
    pub fn matmul_in_batches(&self, other: &Self, terms: usize) -> Result<Self> {
        if self.shape()[1] != other.shape()[0] {
            bail!(Shape, "matmul: dimension mismatch: {self:?} cannot multiply {other:?}");
        }
        let product = match self.format() {
            Format::Csc => {
                other.transpose().times_sparse(&self.transpose(), terms).map(|it| it.transpose())
            }
            _ => self.times_sparse(other, terms),
        };
        product.during("matmul")
    }

    fn times(&self, x: &Array) -> Result<Array> {
        check_device(&self.data, x)?;
        let dtype = match result_type(&[self.dtype(), x.dtype()])? {
            DType::F16 | DType::BF16 => DType::F32,
            dtype => dtype,
        };
        let (rows, is_vector) = (self.lines(0)?, x.ndim() == 1);
        let factor = if is_vector { x.expand_dims(1)? } else { x.view() };
        let values = rows.arranged_to_read(&self.data)?;
        let totals = rows.segments.products(&values, rows.others, &factor, dtype)?;
        if is_vector { totals.reshape(self.shape()[0]) } else { Ok(totals) }
    }

    /// Lists every term of the product, sorts them by their places, and sums the runs.
    fn times_sparse(&self, other: &Self, batch: usize) -> Result<Self> {
        check_device(&self.data, &other.data)?;
        let (a, b) = (self.to_format(Format::Csr)?, other.to_format(Format::Csr)?);
        let (shape, dtype) = ([a.shape()[0], b.shape()[1]], result_type(&[a.dtype(), b.dtype()])?);
        let (left, right) = (Entries::of(&a)?, b.lines(0)?);
        let mut batches = Vec::new();
        for pair in a.batch_edges(&b, batch.max(1))?.windows(2) {
            let [data, rows, inner] =
                [&left.data, &left.rows, &left.columns].map(|it| part(it, pair[0], pair[1]));
            let Expansion { owners, places, .. } = Expansion::of(right.segments, &inner?)?;
            let factors = [gather(&data?, &owners)?, gather(&b.data, &places)?];
            let data = f::multiply(cast(&factors[0], dtype)?, cast(&factors[1], dtype)?)?;
            let terms =
                Entries::new(shape, data, gather(&rows?, &owners)?, gather(right.others, &places)?);
            let sums = terms.summed()?.without_zeros()?;
            gpuarray_core::eval(&[&sums.data, &sums.rows, &sums.columns])?;
            batches.push(sums);
        }
        Entries::joined(shape, &batches)?.asking_for(&[self, other]).into_csr()
    }

    /// Where this CSR matrix's entries are cut, between rows, into batches for a product with `other`.
    fn batch_edges(&self, other: &Self, batch: usize) -> Result<Vec<usize>> {
        let mut edges = vec![0];
        if self.nnz().saturating_mul(other.nnz()) > batch {
            let (rows, lengths) = (self.lines(0)?, other.lines(0)?.segments.lengths()?);
            let terms = rows.segments.sums(&gather(&lengths, rows.others)?, DType::I64)?;
            let so_far = terms.cumulative_sum(0)?;
            let [total] = download([part(&so_far, so_far.size() - 1, so_far.size())?])?;
            let marks = Vec::from_iter((0..total).step_by(batch).skip(1));
            if !marks.is_empty() {
                let cuts = so_far.searchsorted(self.device().from_slice(&marks)?, Side::Right)?;
                let cuts = gather(&rows.segments.pointers, &cuts)?.to_vec::<i64>()?;
                edges.extend(cuts.into_iter().map(|cut| cut as usize));
                edges.dedup();
            }
        }
        edges.push(self.nnz());
        Ok(edges)
    }
}
