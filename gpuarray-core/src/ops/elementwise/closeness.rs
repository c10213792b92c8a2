//! Whether arrays are equal, or nearly so.

use num_complex::Complex;

use super::functions as f;
use crate::array::{Array, Operand, Term};
use crate::dtype::Scalar;
use crate::error::{During, Result, or_panic};

/// How close [`Array::isclose`] wants its operands. The default is NumPy's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    relative: f64,
    absolute: f64,
    equal_nan: bool,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self::new(1e-5, 1e-8)
    }
}

impl Tolerance {
    /// `a` is close to `b` if `|a - b| <= absolute + relative * |b|`.
    pub fn new(relative: f64, absolute: f64) -> Self {
        Self { relative, absolute, equal_nan: false }
    }

    /// The same, with NaN close to NaN.
    #[must_use]
    pub fn equal_nan(self) -> Self {
        Self { equal_nan: true, ..self }
    }
}

/// Whether each element of `a` is within `tolerance` of `b`, like `numpy.isclose`.
///
/// # Errors
/// If the shapes do not broadcast or the devices differ.
pub fn isclose<'a>(a: &Array, b: impl Into<Operand<'a>>, tolerance: Tolerance) -> Result<Array> {
    close(a, b.into().term(), tolerance).during("isclose")
}

fn close(a: &Array, b: Term, tolerance: Tolerance) -> Result<Array> {
    let Tolerance { relative, absolute, equal_nan } = tolerance;
    // An inexact `b` keeps the difference from wrapping.
    let [b, bound, b_is_finite, b_is_nan]: [Operand; 4] = match b {
        Term::Array(b) => {
            let b = b.cast(b.inferred(Scalar::Float(1.0).promote(b.dtype())))?;
            let bound = f::add(f::multiply(f::abs(&b)?, relative)?, absolute)?;
            let (is_finite, is_nan) = (f::isfinite(&b)?, f::isnan(&b)?);
            [b.into(), bound.into(), is_finite.into(), is_nan.into()]
        }
        Term::Scalar(b) => {
            let z: Complex<f64> = b.cast();
            let b = if matches!(b, Scalar::Complex(_)) { b } else { z.re.into() };
            [b, (absolute + relative * z.norm()).into(), z.is_finite().into(), z.is_nan().into()]
                .map(Operand::from)
        }
    };
    let distance = f::abs(&f::subtract(a, b.term())?)?;
    let near = f::logical_and(f::less_equal(distance, bound)?, b_is_finite)?;
    let close = f::logical_or(near, f::equal(a, b.term())?)?;
    if equal_nan {
        f::logical_or(close, f::logical_and(f::isnan(a)?, b_is_nan)?)
    } else {
        Ok(close)
    }
}

impl Array {
    /// Whether each element is within `tolerance` of `other`, like `numpy.isclose`.
    ///
    /// # Panics
    /// Where [`checked::isclose`](crate::checked::isclose) returns an error.
    #[track_caller]
    pub fn isclose<'a>(&self, other: impl Into<Operand<'a>>, tolerance: Tolerance) -> Array {
        or_panic(isclose(self, other, tolerance))
    }

    /// Whether [`isclose`](Self::isclose) holds everywhere, like `numpy.allclose`.
    ///
    /// # Errors
    /// If the shapes do not broadcast or the devices differ.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[0.1, 0.7])?;
    /// let b = &a + 1 - 1;
    /// assert!(a.allclose(&b, gpuarray::Tolerance::default())? && !a.array_equal(&b, false)?);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn allclose<'a>(
        &self,
        other: impl Into<Operand<'a>>,
        tolerance: Tolerance,
    ) -> Result<bool> {
        let close = close(self, other.into().term(), tolerance);
        close.and_then(|close| close.all(..)?.item()).during("allclose")
    }

    /// Whether `other` has the same shape and equal elements, like `numpy.array_equal`. NaN equals
    /// NaN only if `equal_nan`.
    ///
    /// # Errors
    /// If the devices differ.
    pub fn array_equal(&self, other: &Array, equal_nan: bool) -> Result<bool> {
        let compare = || {
            other.check_on(self.device())?;
            if self.shape() != other.shape() {
                return Ok(false);
            }
            let mut equal = f::equal(self, other)?;
            if equal_nan {
                equal = f::logical_or(equal, f::logical_and(f::isnan(self)?, f::isnan(other)?)?)?;
            }
            equal.all(..)?.item()
        };
        compare().during("array_equal")
    }
}
