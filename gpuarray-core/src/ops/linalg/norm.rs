//! Vector and entrywise norms.

use crate::array::Array;
use crate::error::{During, Result, bail};
use crate::layout::{Axes, Tuple};
use crate::ops::elementwise::functions as f;
use crate::ops::reductions::reduce::mean_dtype;

/// # Products: norms
impl Array {
    /// The norm of the elements over `axes`, like `numpy.linalg.vector_norm`. Over several axes it
    /// is entrywise, never an operator norm: order 2 of a matrix is its Frobenius norm.
    ///
    /// | `order` | Norm |
    /// |---|---|
    /// | `f64::INFINITY` | The greatest magnitude, or 0 if there are no elements |
    /// | `f64::NEG_INFINITY` | The least magnitude |
    /// | 0 | The number of nonzero elements |
    /// | Any other `p` | `sum(abs(x)^p)^(1/p)` |
    ///
    /// The result is real. Integers and `bool` give f64, and f16 and bf16 are computed in f32. The
    /// elements are read once and, as in NumPy, not scaled, so their powers can overflow.
    ///
    /// # Errors
    /// If an axis is out of range or repeated, `order` is NaN, or it is `f64::NEG_INFINITY` and an
    /// axis is empty.
    ///
    /// ```
    /// use gpuarray::Axes;
    /// let a = gpuarray::device("cpu")?.from_slice(&[3.0f32, -4.0, 0.0, 2.0])?.reshape((2, 2))?;
    /// assert_eq!(a.vector_norm(1, 2)?.to_vec::<f32>()?, [5.0, 2.0]);
    /// assert_eq!(a.vector_norm(.., f64::INFINITY)?.item::<f32>()?, 4.0);
    /// let unit_rows = &a / a.vector_norm(Axes::keep(-1), 2)?;
    /// assert_eq!(unit_rows.to_vec::<f32>()?, [0.6, -0.8, 0.0, 1.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias("norm", "norm_l1", "norm_l2"))]
    pub fn vector_norm(&self, axes: impl Into<Axes>, order: impl Into<f64>) -> Result<Array> {
        norm(self, axes.into(), order.into()).during("vector_norm")
    }
}

fn norm(x: &Array, axes: Axes, order: f64) -> Result<Array> {
    if order.is_nan() {
        bail!(Value, "the order is NaN; it must be a number or an infinity");
    }
    let empty_axis = axes.find_empty(x.shape())?;
    let inexact = mean_dtype(x);
    let (x, dtype) = (x.cast(inexact.widened())?, inexact.real_part());

    let norm = match (order, empty_axis) {
        (f64::NEG_INFINITY, Some(axis)) => {
            bail!(Value, "axis {axis} of shape {} has no least element", Tuple(x.shape()))
        }
        (f64::NEG_INFINITY, None) => f::abs(&x)?.min(axes)?,
        (f64::INFINITY, None) => f::abs(&x)?.max(axes)?,
        (1.0, _) | (f64::INFINITY, Some(_)) => f::abs(&x)?.sum(axes)?,
        (0.0, _) => x.count_nonzero(axes)?,
        (2.0, _) => f::sqrt(&squared_magnitude(&x)?.sum(axes)?)?,
        _ => f::pow(f::pow(f::abs(&x)?, order)?.sum(axes)?, order.recip())?,
    };
    norm.into_dtype(dtype)
}

/// `abs(x)²`, without the root that `abs` takes of a complex number.
fn squared_magnitude(x: &Array) -> Result<Array> {
    if !x.dtype().is_complex() {
        return f::square(x);
    }
    f::add(f::square(&f::real(x)?)?, f::square(&f::imag(x)?)?)
}
