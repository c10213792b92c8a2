//! Matrix norms and condition numbers.

use super::matrices::{columns, extents, identities, matrices, squares};
use super::solve::solve_unchecked;
use super::svd;
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::Tuple;
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;

/// A measure of a matrix. The negative orders are no true norms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatrixNorm {
    /// The root of the sum of the squared magnitudes.
    #[default]
    Frobenius,
    /// The sum of the singular values.
    Nuclear,
    /// The greatest sum of a column's magnitudes.
    One,
    /// The least.
    MinusOne,
    /// The greatest singular value.
    Two,
    /// The least.
    MinusTwo,
    /// The greatest sum of a row's magnitudes.
    Infinity,
    /// The least.
    MinusInfinity,
}

/// A norm of each matrix, like `numpy.linalg.matrix_norm`.
///
/// # Errors
/// If `a` has fewer than two axes, or there is nothing to take the least of.
///
/// ```
/// use gpuarray::linalg::{MatrixNorm, cond, matrix_norm};
/// let a = gpuarray::device("cpu")?.from_slice(&[0.0, -8.0, 2.0, 0.0])?.reshape((2, 2))?;
/// assert_eq!(matrix_norm(&a, MatrixNorm::Nuclear)?.item::<f64>()?, 10.0);
/// assert_eq!(cond(&a, MatrixNorm::Two)?.item::<f64>()?, 4.0);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[doc(alias = "norm")]
pub fn matrix_norm(a: &Array, norm: MatrixNorm) -> Result<Array> {
    measure(a, norm).during("matrix_norm")
}

pub(super) fn measure(a: &Array, norm: MatrixNorm) -> Result<Array> {
    use MatrixNorm::*;
    if a.ndim() < 2 {
        bail!(Shape, "shape {} has fewer than two axes", Tuple(a.shape()));
    }
    let parts = match norm {
        Frobenius => return a.vector_norm([-2, -1], 2),
        One | MinusOne => a.vector_norm(-2, 1)?,
        Infinity | MinusInfinity => a.vector_norm(-1, 1)?,
        Nuclear | Two | MinusTwo => svd::values(&matrices(a)?)?,
    };
    match norm {
        Nuclear => parts.sum(-1),
        MinusOne | MinusTwo | MinusInfinity => parts.vector_norm(-1, f64::NEG_INFINITY),
        _ => parts.vector_norm(-1, f64::INFINITY),
    }
}

/// The norm of each matrix times that of its inverse, like `numpy.linalg.cond`. A singular one gives
/// infinity. For the orders 2 and -2 it need not be square.
///
/// # Errors
/// If the matrices are empty, or must be square and are not.
pub fn cond(a: &Array, norm: MatrixNorm) -> Result<Array> {
    let number = |a: Array| {
        if extents(&a).contains(&0) {
            bail!(LinAlg, "a matrix of shape {} has no condition number", Tuple(a.shape()));
        }
        let ratio = if let MatrixNorm::Two | MatrixNorm::MinusTwo = norm {
            let s = svd::values(&a)?;
            let [greatest, least] = [0, s.shape()[s.ndim() - 1] - 1].map(|k| columns(&s, k, 1));
            if norm == MatrixNorm::Two {
                f::divide(greatest, least)
            } else {
                f::divide(least, greatest)
            }?
            .squeeze(-1)?
        } else {
            let [inverse, status] = solve_unchecked(&squares(&a)?, &identities(&a)?)?;
            let product = f::multiply(measure(&a, norm)?, measure(&inverse, norm)?)?;
            select(&status.cast(DType::Bool)?, f64::NAN, product)?
        };
        let is_singular =
            f::logical_and(f::isnan(&ratio)?, f::logical_not(&f::isnan(&a)?.any([-2, -1])?)?)?;
        select(&is_singular, f64::INFINITY, ratio)
    };
    matrices(a).and_then(number).during("cond")
}
