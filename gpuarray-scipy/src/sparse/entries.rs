//! A list of entries, through which goes all that makes a new pattern.

use gpuarray_core::{Array, DType, Result, checked as f, concat, lexsort};

use super::SparseMatrix;
use super::pattern::{Major, Pattern, pointers};
use super::segments::Segments;
use super::vectors::{cast, gather, index_dtype, neighbours, wide, with_first, with_last};

/// Values, and their rows and columns, which are within `shape`.
pub struct Entries {
    pub shape: [usize; 2],
    pub data: Array,
    pub rows: Array,
    pub columns: Array,
    /// What a matrix's indices are to be, if they fit.
    index_dtype: DType,
}

impl Entries {
    pub fn new(shape: [usize; 2], data: Array, rows: Array, columns: Array) -> Self {
        let index_dtype = index_dtype(&[rows.dtype(), columns.dtype()], &[]);
        Self { shape, data, rows, columns, index_dtype }
    }

    pub fn of(matrix: &SparseMatrix) -> Result<Self> {
        Ok(Self::new(matrix.shape(), matrix.data.view(), matrix.indices(0)?, matrix.indices(1)?))
    }

    /// These, for a matrix whose indices are only as wide as it or its `operands` need.
    pub fn asking_for(self, operands: &[&SparseMatrix]) -> Self {
        let given = Vec::from_iter(operands.iter().map(|it| it.index_dtype()));
        Self { index_dtype: index_dtype(&given, &[]), ..self }
    }

    /// The entries of one or more lists in turn.
    pub fn joined(shape: [usize; 2], lists: &[Self]) -> Result<Self> {
        let join = |part: fn(&Self) -> &Array| concat(&Vec::from_iter(lists.iter().map(part)), 0);
        let data = join(|it| &it.data)?;
        let given = Vec::from_iter(lists.iter().map(|it| it.index_dtype));
        let joined = Self::new(shape, data, join(|it| &it.rows)?, join(|it| &it.columns)?);
        Ok(Self { index_dtype: index_dtype(&given, &[]), ..joined })
    }

    /// Other values in the same places.
    pub fn holding(&self, data: Array) -> Self {
        Self { data, rows: self.rows.view(), columns: self.columns.view(), ..*self }
    }

    pub fn taken(&self, places: &Array) -> Result<Self> {
        let [data, rows, columns] =
            [&self.data, &self.rows, &self.columns].map(|it| gather(it, places));
        Ok(Self { data: data?, rows: rows?, columns: columns?, ..*self })
    }

    /// This waits for their number.
    pub fn without_zeros(self) -> Result<Self> {
        let kept = self.data.nonzero()?.remove(0);
        if kept.size() == self.data.size() { Ok(self) } else { self.taken(&kept) }
    }

    /// The stable order by row, and then by column.
    pub fn order(&self) -> Result<Array> {
        let dtype = match self.shape[0].checked_mul(self.shape[1]) {
            Some(size) if size <= u32::MAX as usize => DType::U32,
            Some(size) if size <= i64::MAX as usize => DType::I64,
            _ => return lexsort(&[wide(&self.columns)?, wide(&self.rows)?], 0),
        };
        cast(&self.flat_places()?, dtype)?.argsort(0)
    }

    /// Where each is in a dense matrix in C order, whose size must fit an i64.
    pub fn flat_places(&self) -> Result<Array> {
        f::add(f::multiply(wide(&self.rows)?, self.shape[1])?, wide(&self.columns)?)
    }

    /// The runs of sorted entries that share a place, or None if none do. This waits.
    pub fn runs(&self) -> Result<Option<Segments>> {
        let ([row, next_row], [column, next]) =
            (neighbours(&self.rows)?, neighbours(&self.columns)?);
        let is_last = f::logical_or(f::not_equal(row, next_row)?, f::not_equal(column, next)?)?;
        let (ends, count) = (f::add(is_last.nonzero()?.remove(0), 1)?, self.data.size());
        if ends.size() == is_last.size() {
            return Ok(None);
        }
        Ok(Some(Segments::new(with_last(&with_first(0, &ends)?, count)?, count)))
    }

    /// One entry with the sum of each of the `runs`.
    pub fn merged(self, runs: Option<&Segments>) -> Result<Self> {
        let Some(runs) = runs else { return Ok(self) };
        let [firsts, _] = neighbours(&runs.pointers)?;
        Ok(Self { data: runs.sums(&self.data, self.data.dtype())?, ..self.taken(&firsts)? })
    }

    /// Sorted, with one entry for each place.
    pub fn summed(&self) -> Result<Self> {
        let sorted = self.taken(&self.order()?)?;
        let runs = sorted.runs()?;
        sorted.merged(runs.as_ref())
    }

    fn indices(&self) -> Result<[Array; 2]> {
        let counts = [self.shape[0], self.shape[1], self.data.size()];
        let dtype = index_dtype(&[self.index_dtype], &counts);
        Ok([cast(&self.rows, dtype)?, cast(&self.columns, dtype)?])
    }

    pub fn into_coo(self, is_canonical: Option<bool>) -> Result<SparseMatrix> {
        let [rows, columns] = self.indices()?;
        let pattern = Pattern::new(self.shape, Major::Listed(rows), columns, is_canonical);
        Ok(SparseMatrix::new(self.data, pattern))
    }

    /// The matrix of entries that are sorted and distinct.
    pub fn into_csr(self) -> Result<SparseMatrix> {
        self.compressed(Some(true))
    }

    /// The CSR matrix of entries whose rows do not fall.
    pub fn compressed(self, is_canonical: Option<bool>) -> Result<SparseMatrix> {
        let [rows, columns] = self.indices()?;
        let pointers = pointers(&rows, self.shape[0])?;
        // Left deferred, these would keep the longer lists that they came from.
        gpuarray_core::eval(&[&self.data, &columns, &pointers])?;
        let major = Major::Compressed(Segments::new(pointers, self.data.size()));
        Ok(SparseMatrix::new(self.data, Pattern::new(self.shape, major, columns, is_canonical)))
    }
}
