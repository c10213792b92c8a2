//! Sums, extremes and diagonals.

use gpuarray_core::internal::{During, resolve_axes};
use gpuarray_core::{Array, Axes, DType, Kind, Result, Ufunc, checked as f};

use super::entries::Entries;
use super::vectors::{cast, gather, iota, part, wide};
use super::{Format, SparseMatrix};

/// # Reductions
///
/// Each takes an axis, or `..` for both, and gives a dense array. Zeros that are not stored count.
impl SparseMatrix {
    /// The sums, in NumPy's dtype for them. See [`sum_as`](Self::sum_as).
    pub fn sum(&self, axes: impl Into<Axes>) -> Result<Array> {
        let dtype = match self.dtype().kind() {
            Kind::Bool | Kind::Signed => DType::I64,
            Kind::Unsigned => DType::U64,
            _ => self.dtype(),
        };
        self.sum_as(axes, dtype)
    }

    /// The sums of the stored values, each cast to `dtype`. As in SciPy, a sum over both axes in
    /// another dtype first adds duplicates in their own, which may wait for the device.
    pub fn sum_as(&self, axes: impl Into<Axes>, dtype: DType) -> Result<Array> {
        self.total(&axes.into(), dtype).during("sum")
    }

    /// The greatest elements, or NaN where there is one. The extremes may wait for the device.
    ///
    /// # Errors
    /// If there are no elements to choose from.
    pub fn max(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.extreme(Ufunc::Maximum, &axes.into()).during("max")
    }

    /// As [`max`](Self::max), the least.
    pub fn min(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.extreme(Ufunc::Minimum, &axes.into()).during("min")
    }

    /// The i64 index of the first of each [`max`](Self::max). For both axes it counts in C order.
    pub fn argmax(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.place_of_extreme(Ufunc::Maximum, &axes.into()).during("argmax")
    }

    /// As [`argmax`](Self::argmax), for the least.
    pub fn argmin(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.place_of_extreme(Ufunc::Minimum, &axes.into()).during("argmin")
    }

    /// The diagonal `k` places above the main one. This does not wait for the device.
    pub fn diagonal(&self, k: isize) -> Result<Array> {
        if self.format() == Format::Csc {
            return self.transpose().diagonal(k.saturating_neg());
        }
        let ([rows, columns], zero) = (self.shape(), self.device().zeros((), self.dtype())?);
        let [top, left] = [k.min(0), k.max(0)].map(isize::unsigned_abs);
        let length = rows.saturating_sub(top).min(columns.saturating_sub(left));
        if length == 0 {
            return self.device().zeros(0, self.dtype());
        }
        let offsets = f::subtract(wide(&self.indices(1)?)?, self.indices(0)?)?;
        let kept = self.holding(f::select(&f::equal(offsets, k)?, &self.data, zero)?);
        part(&kept.row_sums(self.dtype())?, top, top + length)
    }

    /// The matrix whose rows are the lines to reduce, or None if both axes go.
    fn facing(&self, axes: &Axes) -> Result<Option<Self>> {
        match resolve_axes(axes, 2)?[..] {
            [] => bail!(Axis, "needs an axis, or both"),
            [0] => Ok(Some(self.transpose())),
            [_] => Ok(Some(self.view())),
            _ => Ok(None),
        }
    }

    fn total(&self, axes: &Axes, dtype: DType) -> Result<Array> {
        match self.facing(axes)? {
            Some(matrix) => matrix.row_sums(dtype),
            None if dtype == self.dtype() => self.data.sum_as(.., dtype),
            None => self.sum_duplicates()?.data.sum_as(.., dtype),
        }
    }

    fn row_sums(&self, dtype: DType) -> Result<Array> {
        let rows = self.lines(0)?;
        rows.segments.sums(&rows.arranged(&self.data)?, dtype)
    }

    /// The canonical CSR matrix whose rows are the lines to reduce. For both axes it has one row.
    fn choices(&self, axes: &Axes) -> Result<(Self, bool)> {
        let facing = self.facing(axes)?;
        let matrix = match &facing {
            Some(matrix) => matrix.to_format(Format::Csr)?.sum_duplicates()?,
            None => {
                let [rows, columns] = self.shape();
                let Some(size) = rows.checked_mul(columns).filter(|&it| it < i64::MAX as usize)
                else {
                    bail!(
                        Overflow,
                        "{self:?} has too many elements to count; take an axis at a time"
                    );
                };
                let entries = self.summed_entries()?;
                let (places, rows) = (entries.flat_places()?, entries.rows.zeros_like()?);
                Entries::new([1, size], entries.data, rows, places).into_csr()?
            }
        };
        if matrix.shape()[1] == 0 {
            bail!(Value, "{self:?} has no elements to choose from");
        }
        Ok((matrix, facing.is_none()))
    }

    fn extreme(&self, op: Ufunc, axes: &Axes) -> Result<Array> {
        let (matrix, is_whole) = self.choices(axes)?;
        let extremes = matrix.row_extremes(op)?;
        if is_whole { extremes.reshape(()) } else { Ok(extremes) }
    }

    fn row_extremes(&self, op: Ufunc) -> Result<Array> {
        let (rows, zero) = (self.lines(0)?.segments, self.device().zeros((), self.dtype())?);
        let (stored, lengths) = (rows.extremes(op, &self.data)?, wide(&rows.lengths()?)?);
        let with_zero = match op {
            Ufunc::Maximum => f::maximum(&stored, &zero)?,
            _ => f::minimum(&stored, &zero)?,
        };
        let extremes = f::select(&f::equal(&lengths, self.shape()[1])?, stored, with_zero)?;
        f::select(&f::equal(lengths, 0)?, zero, extremes)
    }

    fn place_of_extreme(&self, op: Ufunc, axes: &Axes) -> Result<Array> {
        let (matrix, is_whole) = self.choices(axes)?;
        let (rows, data, none) = (matrix.lines(0)?.segments, &matrix.data, matrix.shape()[1]);
        let (extremes, owners) = (matrix.row_extremes(op)?, rows.owners()?);
        let (columns, lengths) = (wide(&matrix.indices(1)?)?, wide(&rows.lengths()?)?);
        let first_where = |mask: Array, places: &Array| {
            rows.extremes(Ufunc::Minimum, &f::select(&mask, places, none)?)
        };
        let is_best = f::equal(data, gather(&extremes, &owners)?)?;
        let stored = first_where(f::logical_or(is_best, f::not_equal(data, data)?)?, &columns)?;
        // The first gap in a row is where an entry's column first differs from its rank.
        let ranks =
            f::subtract(iota(self.device(), data.size())?, gather(&rows.pointers, &owners)?)?;
        let gap = f::minimum(first_where(f::not_equal(&columns, &ranks)?, &ranks)?, &lengths)?;
        let gap = f::select(&cast(&extremes, DType::Bool)?, none, gap)?;
        let places = f::select(&f::equal(lengths, 0)?, 0, f::minimum(stored, gap)?)?;
        if is_whole { places.reshape(()) } else { Ok(places) }
    }
}
