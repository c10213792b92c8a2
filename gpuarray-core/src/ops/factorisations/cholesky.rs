//! Cholesky factors.

use super::Triangle;
use super::call::{Kept, run};
use super::matrices::{adjoint, as_system, check, in_c_order, squares, transposed};
use super::solve::{Diagonal, substitute};
use crate::array::Array;
use crate::error::{During, Result};
use crate::task::Routine;

/// The `L` for which `L @ L^H` is a positive definite matrix, like `numpy.linalg.cholesky`. For the
/// upper `triangle` it gives `L^H`. Only that triangle is read, and the factor's other is zero.
///
/// # Errors
/// If a matrix is not positive definite, or not square.
///
/// ```
/// use gpuarray::linalg::{Triangle, cho_solve, cholesky};
/// let cpu = gpuarray::device("cpu")?;
/// let l = cholesky(&cpu.from_slice(&[4, 2, 2, 17])?.reshape((2, 2))?, Triangle::Lower)?;
/// assert_eq!(l.to_vec::<f64>()?, [2.0, 0.0, 1.0, 4.0]);
/// let x = cho_solve(&l, Triangle::Lower, &cpu.from_slice(&[6, 19])?)?;
/// assert_eq!(x.to_vec::<f64>()?, [1.0, 1.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[doc(alias = "cho_factor")]
pub fn cholesky(a: &Array, triangle: Triangle) -> Result<Array> {
    let turned = |a: Array| if triangle == Triangle::Upper { transposed(&a) } else { Ok(a) };
    let factor = || {
        let [factor, status] =
            run(Routine::Cholesky, (&turned(squares(a)?)?, Kept::Lower), None, false)?;
        check(&status, "Matrix is not positive definite")?;
        in_c_order(turned(factor)?)
    };
    factor().during("cholesky")
}

/// As [`solve`](super::solve()), given the matrix's [`cholesky`] factor, like `scipy.linalg.cho_solve`.
///
/// # Errors
/// If the shapes do not fit.
pub fn cho_solve(factor: &Array, triangle: Triangle, b: &Array) -> Result<Array> {
    let solve = |factor: &Array, b: &Array| {
        let other = adjoint(factor)?;
        let (lower, upper) =
            if triangle == Triangle::Lower { (factor, &other) } else { (&other, factor) };
        let y = substitute(lower, Triangle::Lower, Diagonal::Stored, b)?;
        substitute(upper, Triangle::Upper, Diagonal::Stored, &y)
    };
    as_system(factor, b, solve).during("cho_solve")
}
