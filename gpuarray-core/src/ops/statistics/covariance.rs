//! Covariance and correlation matrices.

use crate::array::{Array, Operand};
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::expr::degrees_of_freedom;
use crate::layout::Tuple;
use crate::ops::elementwise::composite::{clip, map_parts};
use crate::ops::elementwise::functions as f;

/// # Statistics: covariance
///
/// Each row is a variable and each column an observation, so [`transpose`](Self::transpose) a table
/// that has a variable in each column. A vector is one variable, and one variable gives a 0-d
/// result. Each fails if the array has more than two axes.
impl Array {
    /// The covariance matrix, like `numpy.cov`, with `n - ddof` as the divisor. NumPy's default
    /// `ddof` is 1. The result is f64, or complex f64.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[0, 1, 2, 4, 2, 0])?.reshape((2, 3))?;
    /// assert_eq!(a.cov(1)?.to_vec::<f64>()?, [1.0, -2.0, -2.0, 4.0]);
    /// assert_eq!(a.corrcoef()?.to_vec::<f64>()?, [1.0, -1.0, -1.0, 1.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn cov(&self, ddof: impl Into<f64>) -> Result<Array> {
        self.cov_as(ddof, self.promoted(DType::F64))
    }

    /// [`cov`](Self::cov) in `dtype`, which must be floating-point.
    pub fn cov_as(&self, ddof: impl Into<f64>, dtype: DType) -> Result<Array> {
        covariance(self, ddof.into(), dtype).during("cov")
    }

    /// [`cov`](Self::cov) of observations that occur `frequencies` times and count for `weights`:
    /// NumPy's `fweights` and `aweights`. Checking them waits for the device.
    ///
    /// # Errors
    /// Unless each has an element for each observation, none of them negative, and the frequencies
    /// are whole numbers.
    pub fn cov_weighted(
        &self,
        ddof: impl Into<f64>,
        frequencies: Option<&Array>,
        weights: Option<&Array>,
    ) -> Result<Array> {
        weighted_covariance(self, ddof.into(), frequencies, weights).during("cov_weighted")
    }

    /// Pearson's correlation coefficients, like `numpy.corrcoef`, in f64 or complex f64.
    pub fn corrcoef(&self) -> Result<Array> {
        self.corrcoef_as(self.promoted(DType::F64))
    }

    /// [`corrcoef`](Self::corrcoef) in `dtype`, which must be floating-point.
    pub fn corrcoef_as(&self, dtype: DType) -> Result<Array> {
        covariance(self, 1.0, dtype).and_then(normalized).during("corrcoef")
    }
}

fn covariance(x: &Array, ddof: f64, dtype: DType) -> Result<Array> {
    if !dtype.is_inexact() {
        bail!(DType, "cannot accumulate in {dtype}; choose a floating-point dtype");
    }
    // A sum of many squares would overflow f16 before it is divided.
    let rows = variables(x)?.into_dtype(dtype)?.into_dtype(dtype.widened())?;
    let deviations = f::subtract(&rows, rows.mean(1)?.expand_dims(1)?)?;
    let freedom = degrees_of_freedom(rows.shape()[1], ddof);
    drop(rows);
    scaled_products(&deviations, &deviations, freedom.recip().into())?.into_dtype(dtype)
}

fn weighted_covariance(
    x: &Array,
    ddof: f64,
    frequencies: Option<&Array>,
    weights: Option<&Array>,
) -> Result<Array> {
    let rows = variables(x)?;
    let frequencies = checked_weights(&rows, "frequencies", frequencies)?;
    let weights = checked_weights(&rows, "weights", weights)?;
    if f::not_equal(f::round(&frequencies)?, &frequencies)?.any(..)?.item()? {
        bail!(DType, "the frequencies must be whole numbers");
    }
    let both = f::multiply(frequencies, &weights)?;
    let total = both.sum(..)?;
    let lost = f::divide(f::multiply(both.vecdot(&weights, 0)?, ddof)?, &total)?;
    let freedom = f::maximum(f::subtract(&total, lost)?, 0)?;
    let means = f::divide(f::multiply(&rows, &both)?.sum(1)?, total)?;
    let deviations = f::subtract(rows, means.expand_dims(1)?)?;
    scaled_products(&deviations, &f::multiply(&deviations, both)?, f::reciprocal(&freedom)?.into())
}

/// `x` as a matrix with a row for each variable.
fn variables(x: &Array) -> Result<Array> {
    match x.ndim() {
        0 | 1 => x.reshape((1, x.size())),
        2 => Ok(x.view()),
        _ => bail!(Shape, "shape {} has more than two axes", Tuple(x.shape())),
    }
}

/// A floating-point weight for each observation in `rows`, which is 1 if none is given.
fn checked_weights(rows: &Array, name: &str, weights: Option<&Array>) -> Result<Array> {
    let count = rows.shape()[1];
    let dtype = rows.inferred(DType::F64);
    let Some(weights) = weights else { return rows.device().ones(count, dtype) };
    if weights.shape() != [count] {
        let shape = Tuple(weights.shape());
        bail!(Shape, "{name} of shape {shape} do not match the {count} observations");
    } else if weights.dtype().is_complex() {
        bail!(DType, "the {name} are {}, but must be real", weights.dtype());
    } else if f::less(weights, 0)?.any(..)?.item()? {
        bail!(Value, "the {name} must not be negative");
    }
    weights.cast(dtype)
}

/// `scale` times the product of each row of `left` with the conjugate of each row of `right`.
fn scaled_products(left: &Array, right: &Array, scale: Operand) -> Result<Array> {
    let right = if right.dtype().is_complex() { f::conj(right)? } else { right.view() };
    f::multiply(left.matmul(&right.transpose())?, scale)?.squeeze(..)
}

fn normalized(covariance: Array) -> Result<Array> {
    if covariance.ndim() == 0 {
        return f::divide(&covariance, &covariance);
    }
    let spread = f::sqrt(&covariance.diagonal(0, 0, 1)?.real())?;
    let quotients = f::divide(f::divide(covariance, spread.expand_dims(1)?)?, spread)?;
    // Rounding can take them just beyond 1.
    map_parts(&quotients, |part| clip(part, -1, 1))
}
