//! Changes of format, and of the order and number of entries.

use gpuarray_core::internal::During;
use gpuarray_core::{Array, Index, Order, Result};

use super::entries::Entries;
use super::pattern::{Major, Pattern, rises};
use super::segments::Segments;
use super::{Format, SparseMatrix};

/// # Converting
///
/// Where there is nothing to change, the result shares this matrix's data.
impl SparseMatrix {
    /// The same matrix in `format`. As in SciPy, duplicates are summed only when COO is compressed.
    /// A change to CSR or CSC waits for the device.
    pub fn to_format(&self, format: Format) -> Result<Self> {
        match (self.format(), format) {
            (old, new) if old == new => Ok(self.view()),
            (old, Format::Coo) => {
                let known = self.pattern.is_canonical.get().filter(|_| old == Format::Csr);
                Entries::of(self)?.into_coo(known.copied())
            }
            (_, Format::Csc) => Ok(self.transpose().to_format(Format::Csr)?.transpose()),
            (Format::Coo, _) => self.summed_entries()?.into_csr()?.with_own_data(),
            _ => {
                let (rows, known) = (self.lines(0)?, self.pattern.is_canonical.get());
                let segments = Segments::new(rows.segments.pointers.view(), self.nnz());
                let (major, known) = (Major::Compressed(segments), known.copied().filter(|&it| it));
                let pattern = Pattern::new(self.shape(), major, rows.others.view(), known);
                Ok(Self::new(rows.arranged(&self.data)?, pattern))
            }
        }
    }

    /// The dense matrix. This waits for the device.
    #[doc(alias("toarray", "todense"))]
    pub fn to_dense(&self) -> Result<Array> {
        let convert = || {
            let dense = self.device().zeros(self.shape(), self.dtype())?;
            if self.nnz() > 0 {
                let entries = match self.format() {
                    Format::Coo => self.summed_entries()?,
                    _ => Entries::of(&self.sum_duplicates()?)?,
                };
                dense.reshape(-1)?.at([Index::from(entries.flat_places()?)]).set(entries.data)?;
            }
            Ok(dense)
        };
        convert().during("to_dense")
    }

    /// Whether the entries are sorted, and no two share a place. COO is sorted by rows. This may
    /// wait for the device.
    pub fn has_canonical_format(&self) -> Result<bool> {
        if self.format() == Format::Coo && self.is_transposed {
            return rises(&self.indices(0)?, &self.indices(1)?, true);
        }
        let pattern = &*self.pattern;
        if let Some(&known) = pattern.is_canonical.get() {
            return Ok(known);
        }
        let found = rises(&pattern.indices(0)?, &pattern.minor, true)?;
        Ok(*pattern.is_canonical.get_or_init(|| found))
    }

    /// As [`has_canonical_format`](Self::has_canonical_format), but duplicates are allowed.
    pub fn has_sorted_indices(&self) -> Result<bool> {
        let major = usize::from(self.format() == Format::Csc);
        Ok(self.has_canonical_format()?
            || rises(&self.indices(major)?, &self.indices(1 - major)?, false)?)
    }

    /// The same matrix with its entries sorted. Duplicates keep their order.
    pub fn sort_indices(&self) -> Result<Self> {
        if self.has_sorted_indices()? {
            return Ok(self.view());
        }
        self.rebuilt(None, |entries| entries.taken(&entries.order()?))
    }

    /// The same matrix, sorted, and with one entry for each place. A sum of zero stays an entry.
    pub fn sum_duplicates(&self) -> Result<Self> {
        if self.has_canonical_format()? {
            return Ok(self.view());
        }
        self.rebuilt(Some(true), |entries| entries.summed())
    }

    /// The same matrix without the entries that are zero. This waits for the device.
    pub fn eliminate_zeros(&self) -> Result<Self> {
        if self.data.all(..)?.item()? {
            return Ok(self.view());
        }
        self.rebuilt(None, Entries::without_zeros)
    }

    pub(super) fn summed_entries(&self) -> Result<Entries> {
        let is_by_rows = self.format() != Format::Csc && self.has_canonical_format()?;
        if is_by_rows { Entries::of(self) } else { Entries::of(self)?.summed() }
    }

    pub(super) fn with_own_data(&self) -> Result<Self> {
        Ok(self.holding(self.data.try_copy(Order::C)?))
    }

    fn rebuilt(
        &self,
        is_canonical: Option<bool>,
        change: fn(Entries) -> Result<Entries>,
    ) -> Result<Self> {
        self.by_rows(|matrix| match matrix.format() {
            Format::Coo => change(Entries::of(matrix)?)?.into_coo(is_canonical),
            _ => change(Entries::of(matrix)?)?.compressed(is_canonical),
        })
    }
}
