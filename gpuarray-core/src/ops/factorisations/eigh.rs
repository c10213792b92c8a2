//! The eigenvalues of Hermitian matrices.

use super::Triangle;
use super::call::{Kept, is_direct, is_for_vendor, run};
use super::host::{download, upload};
use super::host_spectra::{Form, spectra};
use super::matrices::{
    adjoint, columns, identities, reordered, rows, split, squares, stacked, transposed,
};
use super::scale::Scale;
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::manipulation::join::concat;
use crate::task::Routine;

/// The ascending eigenvalues of each Hermitian matrix, and its orthonormal eigenvectors as columns,
/// like `numpy.linalg.eigh`. Only one `triangle` is read. A vector's sign may differ between devices.
///
/// # Errors
/// If the matrices are not square.
///
/// ```
/// use gpuarray::linalg::{Triangle, eigh};
/// let a = gpuarray::device("cpu")?.from_slice(&[2.0, 1.0, 1.0, 2.0])?.reshape((2, 2))?;
/// let (values, vectors) = eigh(&a, Triangle::Lower)?;
/// assert_eq!(values.round_to(9).to_vec::<f64>()?, [1.0, 3.0]);
/// assert_eq!(vectors.square().round_to(9).to_vec::<f64>()?, [0.5; 4]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn eigh(a: &Array, triangle: Triangle) -> Result<(Array, Array)> {
    let both = |(a, scale): (Array, Scale)| {
        let (values, vectors) = of_scaled(&a, true)?;
        Ok((scale.values(values)?, scale.vectors(vectors.expect("they were asked for"))?))
    };
    scaled_lower(a, triangle).and_then(both).during("eigh")
}

/// The eigenvalues alone, like `numpy.linalg.eigvalsh`.
///
/// # Errors
/// If the matrices are not square.
pub fn eigvalsh(a: &Array, triangle: Triangle) -> Result<Array> {
    let values = |(a, scale): (Array, Scale)| scale.values(of_scaled(&a, false)?.0);
    scaled_lower(a, triangle).and_then(values).during("eigvalsh")
}

fn scaled_lower(a: &Array, triangle: Triangle) -> Result<(Array, Scale)> {
    let mut a = squares(a)?;
    if triangle == Triangle::Upper {
        a = adjoint(&a)?;
    }
    let n = split(&a).1[0];
    let mask = |k| a.device().tri(n, n, k, DType::Bool);
    // As in LAPACK, the diagonal's imaginary parts are not read.
    let lower = match a.dtype().is_complex() {
        true => select(&mask(-1)?, &a, select(&mask(0)?, f::real(&a)?, 0)?)?,
        false => select(&mask(0)?, &a, 0)?,
    };
    Scale::matrices(&lower)
}

/// The values and any vectors, from a lower triangle whose squares are in range.
pub(super) fn of_scaled(a: &Array, has_vectors: bool) -> Result<(Array, Option<Array>)> {
    if !is_direct(Routine::Eigh, a) {
        return by_reduction(a, has_vectors);
    }
    let (values, vectors) = match has_vectors {
        true => run(Routine::Eigh, (a, Kept::Nothing), None, true).map(|[v, w]| (w, Some(v))),
        false => run(Routine::Eigh, (a, Kept::Nothing), None, false).map(|[w]| (w, None)),
    }?;
    if !is_for_vendor(Routine::Eigh, a) {
        return Ok((values, vectors));
    }
    // cuSOLVER can leave the values of a cluster out of order.
    let vectors = vectors.map(|vectors| reordered(&vectors, &values.argsort(-1)?, -1));
    Ok((values.sort(-1)?, vectors.transpose()?))
}

/// The device makes each matrix tridiagonal, and the host solves that.
fn by_reduction(a: &Array, has_vectors: bool) -> Result<(Array, Option<Array>)> {
    let ((batch, [n, _]), device, real) = (split(a), a.device(), a.dtype().real_part());
    let whole = select(&device.tri(n, n, 0, DType::Bool)?, a, adjoint(a)?)?;
    let [packed, tau] = run(Routine::Tridiagonal, (&whole, Kept::Whole), None, false)?;
    let bands = concat(&[packed.diagonal(0, -2, -1)?, packed.diagonal(-1, -2, -1)?], -1)?;
    let bands = download(&f::real(&bands)?)?;
    let [values, vectors] = spectra((bands, Form::Tridiagonal), (batch, n), has_vectors)?;
    let values = upload(device, &values, &stacked(batch, &[n]), real)?;
    if !has_vectors {
        return Ok((values, None));
    }
    // The reflectors leave the first row alone.
    let below = columns(&rows(&packed, 1, n - 1), 0, n - 1);
    let start = select(&device.tri(n - 1, n - 1, -1, DType::Bool)?, &below, identities(&below)?)?;
    let [q] = run(
        Routine::FormQ,
        (&start, Kept::Whole),
        Some(&columns(&tau, 0, n - 1).expand_dims(-1)?),
        false,
    )?;
    let z = transposed(&upload(device, &vectors, a.shape(), real)?)?;
    Ok((values, Some(concat(&[rows(&z, 0, 1), q.matmul(&rows(&z, 1, n - 1))?], -2)?)))
}
