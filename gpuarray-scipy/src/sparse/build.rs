//! Matrices with a regular form, and those made of others.

use std::borrow::Borrow;

use gpuarray_core::internal::{During, resolve_axes};
use gpuarray_core::{Array, DType, Device, Result, checked as f};

use super::SparseMatrix;
use super::construct::{check_device, check_dtype, check_shape};
use super::entries::Entries;
use super::vectors::{iota, part, wide};

/// The CSR matrix with ones on the diagonal `k` places above the main one.
#[doc(alias("identity", "eye_array"))]
pub fn eye(device: Device, shape: [usize; 2], k: isize, dtype: DType) -> Result<SparseMatrix> {
    let make = || {
        check_shape(shape)?;
        band(&device.ones(1, dtype)?, k, shape)?.into_csr()?.with_own_data()
    };
    make().during("eye")
}

/// The CSR matrix with these diagonals, each given as how far it is above the main one and its
/// values. A single value fills its diagonal, and values beyond its end are ignored. Zeros are not stored.
///
/// # Errors
/// If there is no diagonal, or one is too short, is given twice or lies outside the matrix.
///
/// ```
/// let cpu = gpuarray::device("cpu")?;
/// let (middle, above) = (cpu.from_slice(&[2])?, cpu.from_slice(&[7, 8])?);
/// let a = gpuarray::scipy::sparse::diags(&[(0, middle), (1, above)], [2, 3])?;
/// assert_eq!(a.to_dense()?.to_vec::<i32>()?, [2, 7, 0, 0, 2, 8]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[doc(alias = "diags_array")]
pub fn diags(diagonals: &[(isize, impl Borrow<Array>)], shape: [usize; 2]) -> Result<SparseMatrix> {
    let diagonals = diagonals.iter().map(|(k, values)| (*k, values.borrow()));
    bands(diagonals.collect(), shape).during("diags")
}

fn bands(mut diagonals: Vec<(isize, &Array)>, shape: [usize; 2]) -> Result<SparseMatrix> {
    check_shape(shape)?;
    diagonals.sort_by_key(|&(k, _)| k);
    if diagonals.is_empty() {
        bail!(Value, "needs at least one diagonal");
    } else if let Some(pair) = diagonals.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        bail!(Value, "the offset {} is given twice", pair[0].0);
    }
    let mut lists = Vec::new();
    for (k, values) in diagonals {
        if k.unsigned_abs() > shape[usize::from(k > 0)] {
            bail!(Value, "the offset {k} is out of bounds for the shape {shape:?}");
        }
        lists.push(band(values, k, shape)?);
    }
    let entries = Entries::joined(shape, &lists)?.without_zeros()?;
    entries.taken(&entries.order()?)?.into_csr()
}

fn band(values: &Array, k: isize, shape: [usize; 2]) -> Result<Entries> {
    check_dtype(values.dtype())?;
    let [top, left] = [k.min(0), k.max(0)].map(isize::unsigned_abs);
    let length = shape[0].saturating_sub(top).min(shape[1].saturating_sub(left));
    let data = match values.size() {
        1 => values.reshape(1)?.broadcast_to(length)?,
        size if size >= length && values.ndim() == 1 => part(values, 0, length)?,
        _ => {
            bail!(Shape, "the diagonal at offset {k} needs {length} values or one, not {values:?}")
        }
    };
    let from = |first: usize| f::add(iota(values.device(), length)?, first.min(i64::MAX as usize));
    Ok(Entries::new(shape, data, from(top)?, from(left)?).asking_for(&[]))
}

/// The Kronecker product, as COO. This does not wait for the device.
///
/// # Errors
/// If the devices differ, or the result is too large.
pub fn kron(a: &SparseMatrix, b: &SparseMatrix) -> Result<SparseMatrix> {
    let make = || {
        check_device(&a.data, &b.data)?;
        let shape = [0, 1].map(|axis| a.shape()[axis].saturating_mul(b.shape()[axis]));
        check_shape(shape)?;
        let count = a.nnz().saturating_mul(b.nnz());
        let indices = |axis: usize| {
            let corners = f::multiply(wide(&a.indices(axis)?)?, b.shape()[axis])?;
            f::add(corners.expand_dims(1)?, b.indices(axis)?)?.reshape(count)
        };
        let data = f::multiply(a.data.expand_dims(1)?, &b.data)?.reshape(count)?;
        Entries::new(shape, data, indices(0)?, indices(1)?).asking_for(&[a, b]).into_coo(None)
    };
    make().during("kron")
}

/// The matrices one below another, for axis 0, or side by side, as COO. This does not wait.
///
/// # Errors
/// If there are none, or they differ in their devices or along the other axis.
#[doc(alias("vstack", "hstack"))]
pub fn concat(matrices: &[impl Borrow<SparseMatrix>], axis: isize) -> Result<SparseMatrix> {
    joined(&Vec::from_iter(matrices.iter().map(Borrow::borrow)), axis).during("concat")
}

fn joined(matrices: &[&SparseMatrix], axis: isize) -> Result<SparseMatrix> {
    let axis = resolve_axes(&axis.into(), 2)?[0];
    let Some(first) = matrices.first() else { bail!(Value, "needs at least one matrix") };
    let (mut shape, mut lists) = (first.shape(), Vec::new());
    shape[axis] = 0;
    for matrix in matrices {
        if matrix.shape()[1 - axis] != shape[1 - axis] {
            bail!(
                Shape,
                "incompatible dimensions along axis {}: {first:?} and {matrix:?}",
                1 - axis
            );
        }
        let mut entries = Entries::of(matrix)?;
        let moved = if axis == 0 { &mut entries.rows } else { &mut entries.columns };
        *moved = f::add(wide(moved)?, shape[axis])?;
        shape[axis] += matrix.shape()[axis];
        check_shape(shape)?;
        lists.push(entries);
    }
    Entries::joined(shape, &lists)?.into_coo(None)?.with_own_data()
}
