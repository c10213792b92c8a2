//! Matrices from users' arrays, which are checked here.

use gpuarray_core::internal::During;
use gpuarray_core::{Array, DType, Kind, Order, Result, checked as f};

use super::SparseMatrix;
use super::entries::Entries;
use super::pattern::{Major, Pattern};
use super::segments::Segments;
use super::vectors::{bounds, cast, download, gather, index_dtype, neighbours, part, wide};

/// # Making matrices
///
/// Each of these waits for the device. One made from parts shares `data`, and copies the indices.
/// They are I32 if the given dtypes, the shape and the number of entries allow, and else I64.
impl SparseMatrix {
    /// The matrix whose row `i` has `data[k]` in column `indices[k]`, for each `k` from `indptr[i]`
    /// up to `indptr[i + 1]`. Entries beyond the last row's are left out.
    ///
    /// # Errors
    /// If the lengths disagree, an index is out of range, or `indptr` does not rise from 0.
    pub fn from_csr(
        data: &Array,
        indices: &Array,
        indptr: &Array,
        shape: [usize; 2],
    ) -> Result<Self> {
        Self::compressed(data, indices, indptr, shape, "column").during("csr")
    }

    /// As [`from_csr`](Self::from_csr), with columns for rows.
    pub fn from_csc(
        data: &Array,
        indices: &Array,
        indptr: &Array,
        [rows, columns]: [usize; 2],
    ) -> Result<Self> {
        let turned = Self::compressed(data, indices, indptr, [columns, rows], "row");
        Ok(turned.during("csc")?.transpose())
    }

    /// The matrix that has `data[k]` at `(rows[k], columns[k])`.
    ///
    /// # Errors
    /// If the lengths disagree, or an index is out of range.
    pub fn from_coo(
        data: &Array,
        rows: &Array,
        columns: &Array,
        shape: [usize; 2],
    ) -> Result<Self> {
        let make = || {
            check_shape(shape)?;
            let (given_rows, given_columns) = (snapshot(rows, data)?, snapshot(columns, data)?);
            check_data(data, &[rows, columns])?;
            let ([top, bottom], [left, right]) = (bounds(&given_rows)?, bounds(&given_columns)?);
            let [top, bottom, left, right] = download([top, bottom, left, right])?;
            check_range("row", [top, bottom], shape[0])?;
            check_range("column", [left, right], shape[1])?;
            Entries::new(shape, data.view(), given_rows, given_columns).into_coo(None)
        };
        make().during("coo")
    }

    /// The CSR matrix of the elements of `dense` that are not zero.
    ///
    /// # Errors
    /// Unless it has two axes.
    pub fn from_dense(dense: &Array) -> Result<Self> {
        let make = || {
            let &[rows, columns] = dense.shape() else {
                bail!(Shape, "needs an array with two axes, not {dense:?}");
            };
            check_dtype(dense.dtype())?;
            let flat = dense.reshape(dense.size())?;
            let places = flat.nonzero()?.remove(0);
            let (data, width) = (gather(&flat, &places)?, columns.max(1));
            let indices = [f::floor_divide(&places, width)?, f::remainder(&places, width)?];
            let [row, column] = indices;
            Entries::new([rows, columns], data, row, column).asking_for(&[]).into_csr()
        };
        make().during("from_dense")
    }

    fn compressed(
        data: &Array,
        indices: &Array,
        indptr: &Array,
        extents: [usize; 2],
        minor_name: &str,
    ) -> Result<Self> {
        check_shape(extents)?;
        let (minor, pointers) = (snapshot(indices, data)?, snapshot(indptr, data)?);
        check_data(data, &[indices])?;
        let (lines, given) = (extents[0], data.size());
        if pointers.size() != lines + 1 {
            bail!(
                Shape,
                "indptr has {} elements, but the shape needs {}",
                indptr.size(),
                lines + 1
            );
        }
        let [begins, ends] = neighbours(&wide(&pointers)?)?;
        let falls = f::less(&ends, &begins)?.any(..)?;
        let [low, high] = bounds(&minor)?;
        let (first, last) = (part(&pointers, 0, 1)?, part(&pointers, lines, lines + 1)?);
        let [first, last, falls, low, high] = download([first, last, falls, low, high])?;
        if first != 0 {
            bail!(Value, "indptr must start with 0, not {first}");
        } else if falls != 0 {
            bail!(Value, "indptr must never decrease");
        } else if last as usize > given {
            bail!(Value, "indptr ends with {last}, but there are only {given} entries");
        }
        let (count, minor) = (last as usize, part(&minor, 0, last as usize)?);
        let range = if count == given { [low, high] } else { download(bounds(&minor)?)? };
        check_range(minor_name, range, extents[1])?;

        let dtype = index_dtype(&[indices.dtype(), indptr.dtype()], &[lines, extents[1], count]);
        let [minor, pointers] = [&minor, &pointers].map(|it| cast(it, dtype));
        let segments = Segments::new(pointers?, count);
        let pattern = Pattern::new(extents, Major::Compressed(segments), minor?, None);
        Ok(Self::new(part(data, 0, count)?, pattern))
    }
}

/// A copy of a vector of indices, which no one can change once it has been checked.
pub fn snapshot(indices: &Array, data: &Array) -> Result<Array> {
    if indices.ndim() != 1 {
        bail!(Shape, "indices must have one axis, unlike {indices:?}");
    } else if !matches!(indices.dtype().kind(), Kind::Signed | Kind::Unsigned) {
        bail!(DType, "indices must be integers, not {}", indices.dtype());
    }
    check_device(data, indices)?;
    indices.try_copy(Order::C)
}

pub fn check_device(a: &Array, b: &Array) -> Result<()> {
    if a.device() != b.device() {
        let (a, b) = (a.device(), b.device());
        bail!(Device, "the arrays are on {a} and on {b}; move one with `to_device`");
    }
    Ok(())
}

pub fn check_data(data: &Array, indices: &[&Array]) -> Result<()> {
    for indices in indices {
        check_device(data, indices)?;
        if data.shape() != indices.shape() {
            let count = indices.size();
            bail!(
                Shape,
                "the data must be a vector with a value for each of {count} indices, not {data:?}"
            );
        }
    }
    check_dtype(data.dtype())
}

pub fn check_dtype(dtype: DType) -> Result<()> {
    if matches!(dtype, DType::F16 | DType::BF16) {
        bail!(Value, "a sparse matrix cannot hold {dtype}; cast to float32");
    }
    Ok(())
}

pub fn check_shape([rows, columns]: [usize; 2]) -> Result<()> {
    if rows.max(columns) >= i64::MAX as usize {
        bail!(Shape, "the shape ({rows}, {columns}) is too large for int64 indices");
    }
    Ok(())
}

fn check_range(name: &str, [low, high]: [i64; 2], extent: usize) -> Result<()> {
    if low < 0 || high >= extent as i64 {
        let bad = if low < 0 { low } else { high };
        bail!(Value, "the {name} index {bad} is out of range for {extent} {name}s");
    }
    Ok(())
}
