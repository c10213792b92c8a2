//! Whether arrays are equal, or nearly so.

use num_complex::Complex;

use super::{binary, functions as f};
use crate::array::{Array, Operand, Term};
use crate::dtype::Scalar;
use crate::error::{During, Result, or_panic};
use crate::expr::BinaryOp;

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
    a.isclose_within(b, tolerance.relative, tolerance.absolute, tolerance.equal_nan)
}

/// `op` of two operands, which is done on the host if both are real numbers.
fn combined<'a>(op: BinaryOp, a: Term, b: Term) -> Result<Operand<'a>> {
    let (Term::Scalar(a), Term::Scalar(b)) = (a, b) else { return Ok(binary(op, a, b)?.into()) };
    let (a, b): (f64, f64) = (a.cast(), b.cast());
    Ok(if op == BinaryOp::Add { a + b } else { a * b }.into())
}

fn close(a: &Array, b: Term, [relative, absolute]: [Term; 2], equal_nan: bool) -> Result<Array> {
    // An inexact `b` keeps the difference from wrapping.
    let [b, size, b_is_finite, b_is_nan]: [Operand; 4] = match b {
        Term::Array(b) => {
            let b = b.cast(b.inferred(Scalar::Float(1.0).promote(b.dtype())))?;
            let (size, is_finite, is_nan) = (f::abs(&b)?, f::isfinite(&b)?, f::isnan(&b)?);
            [b, size, is_finite, is_nan].map(Operand::from)
        }
        Term::Scalar(b) => {
            let z: Complex<f64> = b.cast();
            let b = if matches!(b, Scalar::Complex(_)) { b } else { z.re.into() };
            [b, z.norm().into(), z.is_finite().into(), z.is_nan().into()].map(Operand::from)
        }
    };
    let scaled = combined(BinaryOp::Multiply, size.term(), relative)?;
    let bound = combined(BinaryOp::Add, scaled.term(), absolute)?;
    let distance = f::abs(&f::subtract(a, b.term())?)?;
    let near = f::logical_and(f::less_equal(distance, bound)?, b_is_finite)?;
    let close = f::logical_or(near, f::equal(a, b.term())?)?;
    if equal_nan {
        f::logical_or(close, f::logical_and(f::isnan(a)?, b_is_nan)?)
    } else {
        Ok(close)
    }
}

/// # Elementwise: closeness
impl Array {
    /// Whether each element is within `tolerance` of `other`, like `numpy.isclose`.
    ///
    /// # Panics
    /// Where [`checked::isclose`](crate::checked::isclose) returns an error.
    #[track_caller]
    pub fn isclose<'a>(&self, other: impl Into<Operand<'a>>, tolerance: Tolerance) -> Array {
        or_panic(isclose(self, other, tolerance))
    }

    /// [`isclose`](Self::isclose) with tolerances that may be arrays, which broadcast.
    ///
    /// # Errors
    /// If the shapes do not broadcast or the devices differ.
    pub fn isclose_within<'a>(
        &self,
        other: impl Into<Operand<'a>>,
        relative: impl Into<Operand<'a>>,
        absolute: impl Into<Operand<'a>>,
        equal_nan: bool,
    ) -> Result<Array> {
        let (relative, absolute) = (relative.into(), absolute.into());
        close(self, other.into().term(), [relative.term(), absolute.term()], equal_nan)
            .during("isclose")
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
    #[doc(alias("abs_diff_eq", "relative_eq", "all_close"))]
    pub fn allclose<'a>(
        &self,
        other: impl Into<Operand<'a>>,
        tolerance: Tolerance,
    ) -> Result<bool> {
        let bounds = [tolerance.relative, tolerance.absolute].map(|it| Term::Scalar(it.into()));
        let close = close(self, other.into().term(), bounds, tolerance.equal_nan);
        close.and_then(|close| close.all(..)?.item()).during("allclose")
    }

    /// Whether `other` has the same shape and equal elements, like `numpy.array_equal`. NaN equals
    /// NaN only if `equal_nan`.
    ///
    /// # Errors
    /// If the devices differ.
    #[doc(alias = "array_equiv")]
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
