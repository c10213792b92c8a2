//! Square and triangular systems.

use super::Triangle;
use super::call::{Kept, run};
use super::lu::{keeping_nan, solve_wide};
use super::matrices::{as_system, check, extents, identities, squares};
use crate::array::Array;
use crate::error::{During, Result};
use crate::ops::elementwise::functions as f;
use crate::task::Routine;

/// NumPy's words, which programs look for.
const SINGULAR: &str = "Singular matrix";
/// From so many rows and columns of `b`, exchanging its rows in turn takes a GPU longer than a gather.
const WIDE: usize = 512;

/// What a triangular matrix has on its diagonal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Diagonal {
    /// The elements that are there.
    #[default]
    Stored,
    /// Ones, whatever is there.
    Unit,
}

/// The `x` for which `a @ x` is `b`, like `numpy.linalg.solve`. A 1-d `b` is a vector, and any other
/// a stack of matrices. It pivots by rows.
///
/// # Errors
/// If a matrix is singular or not square, or the shapes do not fit.
pub fn solve(a: &Array, b: &Array) -> Result<Array> {
    as_system(a, b, solve_checked).during("solve")
}

/// The inverse of each matrix, like `numpy.linalg.inv`. To apply one, [`solve`] is faster and more
/// accurate.
///
/// # Errors
/// If a matrix is singular or not square.
///
/// ```
/// use gpuarray::{ErrorKind, linalg};
/// let cpu = gpuarray::device("cpu")?;
/// let a = cpu.from_slice(&[2, 0, 0, 4, 1, 2, 2, 4])?.reshape((2, 2, 2))?;
/// let error = linalg::inv(&a).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::LinAlg);
/// assert_eq!(error.to_string(), "inv: Singular matrix, at index (1,) of the stack");
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[doc(alias = "inverse")]
pub fn inv(a: &Array) -> Result<Array> {
    inverse(a).during("inv")
}

pub(super) fn inverse(a: &Array) -> Result<Array> {
    squares(a).and_then(|a| solve_checked(&a, &identities(&a)?))
}

pub(super) fn solve_checked(a: &Array, b: &Array) -> Result<Array> {
    let [x, status] = solve_unchecked(a, b)?;
    check(&status, SINGULAR).map(|()| x)
}

/// The solution and the status, for a system as [`as_system`] gives it.
pub(super) fn solve_unchecked(a: &Array, b: &Array) -> Result<[Array; 2]> {
    if a.device().info().is_gpu && extents(b).iter().all(|&extent| extent >= WIDE) {
        return solve_wide(a, b);
    }
    run(Routine::Solve, (a, Kept::Nothing), Some(&keeping_nan(a, b.view())?), false)
}

/// As [`solve`], for one `triangle` of `a`, like `scipy.linalg.solve_triangular`.
///
/// # Errors
/// If there is a zero on a stored diagonal, or the shapes do not fit.
///
/// ```
/// use gpuarray::linalg::{Diagonal, Triangle, solve_triangular};
/// let cpu = gpuarray::device("cpu")?;
/// let (a, b) = (cpu.from_slice(&[2, 9, 1, 4])?.reshape((2, 2))?, cpu.from_slice(&[2, 9])?);
/// let x = solve_triangular(&a, Triangle::Lower, Diagonal::Stored, &b)?;
/// assert_eq!(x.to_vec::<f64>()?, [1.0, 2.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn solve_triangular(
    a: &Array,
    triangle: Triangle,
    diagonal: Diagonal,
    b: &Array,
) -> Result<Array> {
    let solve = |a: &Array, b: &Array| {
        if diagonal == Diagonal::Stored {
            check(&f::equal(a.diagonal(0, -2, -1)?, 0)?.any(-1)?, SINGULAR)?;
        }
        substitute(a, triangle, diagonal, b)
    };
    as_system(a, b, solve).during("solve_triangular")
}

pub(super) fn substitute(
    a: &Array,
    triangle: Triangle,
    diagonal: Diagonal,
    b: &Array,
) -> Result<Array> {
    let routine = Routine::Triangular {
        is_upper: triangle == Triangle::Upper,
        is_unit: diagonal == Diagonal::Unit,
    };
    run(routine, (a, Kept::Nothing), Some(b), false).map(|[x]| x)
}
