//! The matrix type, and what it knows without computing.

use std::fmt;
use std::sync::Arc;

use gpuarray_core::internal::During;
use gpuarray_core::{Array, DType, Device, Order, Result, checked as f};

use super::construct::check_data;
use super::pattern::{Lines, Major, Pattern};
use super::vectors::{cast, index_dtype};

/// How a [`SparseMatrix`] stores the places of its entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Compressed rows: where each row's entries start, and each entry's column.
    #[default]
    Csr,
    /// Compressed columns: where each column's entries start, and each entry's row.
    Csc,
    /// Each entry's row and column.
    Coo,
}

impl Format {
    /// SciPy's name, such as `"csr"`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Csr => "csr",
            Self::Csc => "csc",
            Self::Coo => "coo",
        }
    }
}

/// A sparse matrix on a device, like SciPy's `csr_array`, `csc_array` and `coo_array`.
///
/// Entries may be out of order, may be zero, and may share a place, where they add up. Their
/// [`data`](Self::data) can be written. Their indices are checked and copied when the matrix is
/// made, and never change.
#[doc(alias("csr_matrix", "csr_array", "csc_matrix", "csc_array", "coo_matrix", "coo_array"))]
#[must_use]
pub struct SparseMatrix {
    pub(super) data: Array,
    pub(super) pattern: Arc<Pattern>,
    /// Whether the pattern's major axis is that of the columns.
    pub(super) is_transposed: bool,
}

/// # Properties
impl SparseMatrix {
    pub(super) fn new(data: Array, pattern: Pattern) -> Self {
        Self { data, pattern: Arc::new(pattern), is_transposed: false }
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.pattern.extents[self.stored_axis(axis)])
    }

    /// How many entries are stored, with zeros and duplicates.
    pub fn nnz(&self) -> usize {
        self.data.size()
    }

    /// The dtype of the values.
    pub fn dtype(&self) -> DType {
        self.data.dtype()
    }

    /// The dtype of the indices: I32 or I64.
    pub fn index_dtype(&self) -> DType {
        self.pattern.minor.dtype()
    }

    /// Where it is stored.
    pub fn device(&self) -> Device {
        self.data.device()
    }

    /// How it is stored.
    pub fn format(&self) -> Format {
        match (&self.pattern.major, self.is_transposed) {
            (Major::Listed(_), _) => Format::Coo,
            (_, false) => Format::Csr,
            (_, true) => Format::Csc,
        }
    }

    /// The entries' values. A write to them changes the matrix.
    pub fn data(&self) -> &Array {
        &self.data
    }

    /// Copies of the two vectors that the format's constructor takes: `indices` and `indptr`, or
    /// for COO the rows and the columns.
    pub fn index_arrays(&self) -> Result<[Array; 2]> {
        let [first, second] = match &self.pattern.major {
            Major::Compressed(segments) => [self.pattern.minor.view(), segments.pointers.view()],
            Major::Listed(_) => [self.indices(0)?, self.indices(1)?],
        };
        Ok([first.try_copy(Order::C)?, second.try_copy(Order::C)?])
    }

    /// A matrix with entries in the same places, which shares `data` as their values.
    ///
    /// # Errors
    /// Unless `data` is a vector on this device with a value for each entry.
    pub fn with_data(&self, data: &Array) -> Result<Self> {
        check_data(data, &[&self.pattern.minor]).during("with_data")?;
        Ok(self.holding(data.view()))
    }

    /// A copy with each stored value cast to `dtype`.
    pub fn astype(&self, dtype: DType) -> Result<Self> {
        self.with_data(&f::astype(&self.data, dtype)?)
    }

    /// The same matrix with I32 indices, if its shape and its entries' number allow. It shares its data.
    pub fn with_narrow_indices(&self) -> Result<Self> {
        let (old, [rows, columns]) = (&*self.pattern, self.shape());
        let dtype = index_dtype(&[], &[rows, columns, self.nnz()]);
        if dtype == self.index_dtype() {
            return Ok(self.view());
        }
        let major = match &old.major {
            Major::Compressed(it) => {
                Major::Compressed(it.with_pointers(cast(&it.pointers, dtype)?))
            }
            Major::Listed(indices) => Major::Listed(cast(indices, dtype)?),
        };
        let canonical = old.is_canonical.get().copied();
        let pattern = Pattern::new(old.extents, major, cast(&old.minor, dtype)?, canonical);
        Ok(Self { pattern: Arc::new(pattern), ..self.view() })
    }

    /// The same matrix, which shares its data.
    pub fn view(&self) -> Self {
        self.holding(self.data.view())
    }

    /// The transpose, which shares its data. CSR becomes CSC, and CSC becomes CSR.
    #[doc(alias = "t")]
    pub fn transpose(&self) -> Self {
        Self { is_transposed: !self.is_transposed, ..self.view() }
    }

    pub(super) fn holding(&self, data: Array) -> Self {
        Self { data, pattern: self.pattern.clone(), is_transposed: self.is_transposed }
    }

    fn stored_axis(&self, axis: usize) -> usize {
        axis ^ usize::from(self.is_transposed)
    }

    /// Each entry's row, for axis 0, or its column.
    pub(super) fn indices(&self, axis: usize) -> Result<Array> {
        self.pattern.indices(self.stored_axis(axis))
    }

    /// The entries by rows, for axis 0, or by columns.
    pub(super) fn lines(&self, axis: usize) -> Result<Lines<'_>> {
        self.pattern.lines(self.stored_axis(axis))
    }

    /// What `work` makes of this matrix, where a CSC matrix is given to it as CSR and turned back.
    pub(super) fn by_rows(&self, work: impl FnOnce(&Self) -> Result<Self>) -> Result<Self> {
        match self.format() {
            Format::Csc => Ok(work(&self.transpose())?.transpose()),
            _ => work(self),
        }
    }
}

/// A copy, which later writes to the data leave alone.
impl Clone for SparseMatrix {
    fn clone(&self) -> Self {
        self.holding(self.data.copy())
    }
}

impl fmt::Debug for SparseMatrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([rows, columns], format) = (self.shape(), self.format().name());
        let (nnz, dtype, device) = (self.nnz(), self.dtype(), self.device());
        write!(f, "SparseMatrix(({rows}, {columns}), {format}, {nnz} entries, {dtype}, {device})")
    }
}
