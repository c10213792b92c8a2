//! Polynomials as vectors of coefficients, highest power first, like `numpy.polyval` and its kin.
//!
//! ```
//! use gpuarray::linalg::Threshold;
//! use gpuarray::polynomial::{polyfit, polyval, roots};
//! let cpu = gpuarray::device("cpu")?;
//! let x = cpu.from_slice(&[0.0, 1.0, 2.0, 4.0])?;
//! let y = polyval(&cpu.from_slice(&[1, -5, 6])?, &x)?;
//! assert_eq!(y.to_vec::<f64>()?, [6.0, 2.0, 0.0, 2.0]);
//! let parabola = polyfit(&x, &y, 2, None, Threshold::Default)?.coefficients;
//! assert_eq!(roots(&parabola)?.real().round_to(9).to_vec::<f64>()?, [3.0, 2.0]);
//! # Ok::<(), gpuarray::Error>(())
//! ```

mod fit;

pub use fit::{Fit, fit, polyfit};

use super::gradient::as_inexact;
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::Tuple;
use crate::ops::elementwise::functions as f;
use crate::ops::factorisations::eigvals;
use crate::ops::manipulation::join::{concat, vstack};

/// The polynomial at each of `x`, by Horner's rule, like `numpy.polyval`. It fuses.
///
/// The coefficients lie along the first axis. Their other axes broadcast with `x`.
///
/// # Errors
/// If `coefficients` is 0-d, the shapes do not broadcast, or the devices differ.
pub fn polyval(coefficients: &Array, x: &Array) -> Result<Array> {
    let value = || {
        if coefficients.ndim() == 0 {
            bail!(Shape, "the coefficients need an axis");
        }
        (0..coefficients.shape()[0]).try_fold(x.zeros_like()?, |total, place| {
            f::add(f::multiply(total, x)?, coefficients.narrowed(0, place, 1).squeeze(0)?)
        })
    };
    value().during("polyval")
}

/// The zeros of a polynomial, like `numpy.roots`, but always complex.
///
/// They are the eigenvalues of the companion matrix, so this waits, and runs on the host as
/// [`eigvals`] does. Leading coefficients of 0 are ignored, and trailing ones give exact zeros,
/// which come last.
///
/// # Errors
/// Unless `coefficients` is a vector of finite numbers, or if it has 16-bit floats.
pub fn roots(coefficients: &Array) -> Result<Array> {
    find_roots(coefficients).during("roots")
}

fn find_roots(p: &Array) -> Result<Array> {
    if p.ndim() != 1 {
        bail!(Shape, "the coefficients must be a vector, but have shape {}", Tuple(p.shape()));
    }
    let (p, device) = (as_inexact(p)?, p.device());
    let is_nonzero = f::not_equal(&p, 0)?.to_vec::<bool>()?;
    let zeros = |count| device.zeros(count, p.promoted(DType::ComplexF32));
    let Some(first) = is_nonzero.iter().position(|&is| is) else { return zeros(0) };
    let trailing = is_nonzero.iter().rev().take_while(|&&is| !is).count();
    let degree = p.size() - 1 - first - trailing;
    if degree == 0 {
        return zeros(trailing);
    }
    let top = f::divide(f::negative(&p.narrowed(0, first + 1, degree))?, p.narrowed(0, first, 1))?;
    let companion = vstack(&[top, device.eye(degree - 1, degree, 0, p.dtype())?])?;
    concat(&[eigvals(&companion)?, zeros(trailing)?], 0)
}
