//! Singular values and vectors.

use super::call::{Kept, is_direct, run};
use super::matrices::{adjoint, columns, extents, matrices, padded, rows};
use super::scale::Scale;
use super::{Basis, eigh, qr};
use crate::array::Array;
use crate::error::{During, Result};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::manipulation::join::concat;
use crate::task::Routine;

/// The values, and any U and V.
type Factors = (Array, Option<[Array; 2]>);

/// `U`, the descending singular values `s` and `V^H`, for which `U * s @ V^H` is `a`, like
/// `numpy.linalg.svd`. The signs of a pair of vectors may differ between devices.
///
/// # Errors
/// If `a` has fewer than two axes.
///
/// ```
/// use gpuarray::linalg::{Basis, svd};
/// let a = gpuarray::device("cpu")?.from_slice(&[0.0, 3.0, 0.0, 4.0, 0.0, 0.0])?.reshape((2, 3))?;
/// let (u, s, vh) = svd(&a, Basis::Reduced)?;
/// assert_eq!(s.to_vec::<f64>()?, [4.0, 3.0]);
/// assert!((u * s).matmul(&vh)?.round_to(9).array_equal(&a, false)?);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn svd(a: &Array, basis: Basis) -> Result<(Array, Array, Array)> {
    matrices(a).and_then(|a| factors(&a, basis)).during("svd")
}

/// The singular values alone, like `numpy.linalg.svdvals`.
///
/// # Errors
/// If `a` has fewer than two axes.
pub fn svdvals(a: &Array) -> Result<Array> {
    matrices(a).and_then(|a| values(&a)).during("svdvals")
}

pub(super) fn factors(a: &Array, basis: Basis) -> Result<(Array, Array, Array)> {
    let (scaled, scale) = Scale::matrices(a)?;
    let (s, vectors) = of_scaled(&scaled, Some(basis))?;
    let [u, v] = vectors.expect("they were asked for");
    Ok((scale.vectors(u)?, scale.values(s)?, scale.vectors(adjoint(&v)?)?))
}

pub(super) fn values(a: &Array) -> Result<Array> {
    let (scaled, scale) = Scale::matrices(a)?;
    scale.values(of_scaled(&scaled, None)?.0)
}

/// A matrix that is not square has the singular values of its R.
fn of_scaled(a: &Array, basis: Option<Basis>) -> Result<Factors> {
    let [m, n] = extents(a);
    if m < n {
        let (s, vectors) = of_scaled(&adjoint(a)?, basis)?;
        return Ok((s, vectors.map(|[v, u]| [u, v])));
    } else if m == n {
        return of_square(a, basis.is_some());
    }
    let (q, r) = qr::of_scaled(a, basis.unwrap_or(Basis::Reduced))?;
    let (s, vectors) = of_square(&rows(&r, 0, n), basis.is_some())?;
    let Some([u, v]) = vectors else { return Ok((s, None)) };
    let mut u = columns(&q, 0, n).matmul(&u)?;
    if basis == Some(Basis::Complete) {
        u = concat(&[u, columns(&q, n, m - n)], -1)?;
    }
    Ok((s, Some([u, v])))
}

fn of_square(a: &Array, has_vectors: bool) -> Result<Factors> {
    match (is_direct(Routine::Svd, a), has_vectors) {
        (true, true) => {
            run(Routine::Svd, (a, Kept::Whole), None, true).map(|[u, v, s]| (s, Some([u, v])))
        }
        (true, false) => run(Routine::Svd, (a, Kept::Nothing), None, false).map(|[s]| (s, None)),
        (false, _) => by_eigenvalues(a, has_vectors),
    }
}

/// The matrix `[0, A^H; A, 0]` has each singular value as an eigenvalue, with the vector `[v; u]`.
///
/// A small one's vector mixes with that of its negative, so the halves lose orthogonality. A QR
/// factorisation restores it, greatest value first, and changes the product only by rounding errors.
fn by_eigenvalues(a: &Array, has_vectors: bool) -> Result<Factors> {
    let n = extents(a)[0];
    let (values, vectors) = eigh::of_scaled(&padded(a, [(n, 0), (0, n)])?, has_vectors)?;
    let greatest = |all: &Array| columns(all, n, n).flip(-1);
    let s = f::maximum(greatest(&values)?, 0)?;
    let Some(vectors) = vectors else { return Ok((s, None)) };
    let orthonormal = |first_row| {
        let (q, r) = qr::of_scaled(&rows(&greatest(&vectors)?, first_row, n), Basis::Reduced)?;
        let is_flipped = f::less(f::real(&r.diagonal(0, -2, -1)?)?, 0)?.expand_dims(-2)?;
        select(&is_flipped, f::negative(&q)?, &q)
    };
    Ok((s, Some([orthonormal(n)?, orthonormal(0)?])))
}
