//! Rows, columns and elements by their indices.

use std::sync::LazyLock;

use gpuarray_core::DType::{I32, I64};
use gpuarray_core::internal::{During, Function, repeat_while};
use gpuarray_core::{Array, Index, Result, checked as f};

use super::construct::snapshot;
use super::pattern::{Major, Pattern};
use super::segments::Segments;
use super::vectors::{bounds, cast, download, gather, index_dtype, iota, part, wide, with_first};
use super::{Format, SparseMatrix};

/// The terms of some chosen segments, in turn.
pub struct Expansion {
    pub segments: Segments,
    /// Which of the choices each term is there for.
    pub owners: Array,
    /// Where each is among the original terms.
    pub places: Array,
}

impl Expansion {
    /// This waits for their number.
    pub fn of(all: &Segments, chosen: &Array) -> Result<Self> {
        let lengths = wide(&gather(&all.lengths()?, chosen)?)?;
        let pointers = with_first(0, &lengths.cumulative_sum(0)?)?;
        let [total] = download([part(&pointers, chosen.size(), chosen.size() + 1)?])?;
        let shifts =
            f::subtract(gather(&all.pointers, chosen)?, part(&pointers, 0, chosen.size())?)?;
        let segments = Segments::new(pointers, total as usize);
        let owners = segments.owners()?;
        let places = f::add(gather(&shifts, &owners)?, iota(chosen.device(), total as usize)?)?;
        Ok(Self { segments, owners, places })
    }
}

/// # Selecting
///
/// Each of these waits for the device, and gives a copy. Negative indices count from the end.
impl SparseMatrix {
    /// The rows that a range, or a vector of integers or booleans, selects. The result is CSC if
    /// this matrix is, and else CSR.
    ///
    /// # Errors
    /// If an index is out of range.
    ///
    /// ```
    /// use gpuarray::scipy::sparse::SparseMatrix;
    /// let a = SparseMatrix::from_dense(&gpuarray::device("cpu")?.from_nested([[1, 0], [0, 2], [3, 4]])?)?;
    /// assert_eq!(a.rows(1..)?.to_dense()?.to_vec::<i32>()?, [0, 2, 3, 4]);
    /// assert_eq!(a.columns([-1])?.to_dense()?.to_vec::<i32>()?, [0, 2, 4]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn rows(&self, index: impl Into<Index>) -> Result<Self> {
        self.selected(0, index.into()).during("rows")
    }

    /// As [`rows`](Self::rows), for columns.
    pub fn columns(&self, index: impl Into<Index>) -> Result<Self> {
        self.selected(1, index.into()).during("columns")
    }

    /// The element at each `(rows[k], columns[k])`, for two vectors of one length.
    ///
    /// # Errors
    /// If the lengths differ, or an index is out of range.
    pub fn elements(&self, rows: &Array, columns: &Array) -> Result<Array> {
        if rows.shape() != columns.shape() {
            bail!(Shape, "elements: needs as many rows as columns, not {rows:?} and {columns:?}");
        } else if self.format() == Format::Csc {
            return self.transpose().elements(columns, rows);
        }
        let find = || {
            let [rows, columns] = [self.resolved(rows, 0)?, self.resolved(columns, 1)?];
            let matrix = self.to_format(Format::Csr)?.sum_duplicates()?;
            let lines = matrix.lines(0)?;
            let search = &SEARCH[usize::from(matrix.index_dtype() == I64)];
            let (arguments, sources) =
                ([(&rows).into(), columns.into()], [&lines.segments.pointers, lines.others]);
            let found = search.apply((self.device(), rows.shape()), &arguments, &sources)?;
            f::select(
                &found[1],
                gather(&matrix.data, &found[0])?,
                self.device().zeros((), self.dtype())?,
            )
        };
        find().during("elements")
    }

    /// `indices` along `axis`, checked and counted from 0.
    fn resolved(&self, indices: &Array, axis: usize) -> Result<Array> {
        let (indices, extent) = (wide(&snapshot(indices, &self.data)?)?, self.shape()[axis] as i64);
        let [low, high] = download(bounds(&indices)?)?;
        if low < -extent || high >= extent {
            let bad = if high >= extent { high } else { low };
            bail!(Index, "the index {bad} is out of range for an axis of extent {extent}");
        }
        f::select(&f::less(&indices, 0)?, f::add(&indices, extent)?, &indices)
    }

    fn selected(&self, axis: usize, index: Index) -> Result<Self> {
        let chosen = iota(self.device(), self.shape()[axis])?.index([index])?;
        if chosen.ndim() > 1 {
            bail!(Index, "the index must have at most one axis, not {}", chosen.ndim());
        }
        let lines = self.lines(axis)?;
        let Expansion { segments, places, .. } =
            Expansion::of(lines.segments, &chosen.reshape(chosen.size())?)?;
        let extents = [chosen.size(), self.shape()[1 - axis]];
        let dtype = index_dtype(&[self.index_dtype()], &[extents[0], places.size()]);
        let major = Major::Compressed(segments.with_pointers(cast(&segments.pointers, dtype)?));
        let minor = cast(&gather(lines.others, &places)?, dtype)?;
        let data = gather(&self.data, &lines.stored(&places)?)?;
        // Left deferred, these would keep the whole matrix.
        gpuarray_core::eval(&[&data, &minor])?;
        let known = self.pattern.is_canonical.get().copied().filter(|&it| it);
        let result = Self::new(data, Pattern::new(extents, major, minor, known));
        let format = if self.format() == Format::Csc { Format::Csc } else { Format::Csr };
        if axis == 0 { result } else { result.transpose() }.to_format(format)
    }
}

/// For I32 and I64 indices: where a row of a canonical CSR matrix would have a column, and whether it does.
static SEARCH: LazyLock<[Function; 2]> = LazyLock::new(|| {
    [I32, I64].map(|dtype| {
        Function::new(&[I64; 2], &[dtype; 2], |scope| {
            let (row, column) = (scope.arguments[0], scope.arguments[1]);
            let [begin, end] = [row, row + 1].map(|it| scope.load(0, it).cast(I64));
            let [place, _] = repeat_while(
                [begin, end],
                |[low, high]| low.lt(high),
                |[low, high]| {
                    let middle = (low + high) >> 1;
                    let is_before = scope.load(1, middle).cast(I64).lt(column);
                    [is_before.select(middle + 1, low), is_before.select(high, middle)]
                },
            );
            vec![place, place.lt(end) & scope.load(1, place).cast(I64).equals(column)]
        })
    })
});
