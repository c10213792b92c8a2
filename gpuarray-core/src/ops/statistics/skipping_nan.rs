//! Reductions and running totals that pass over NaN by replacing it.

use crate::array::Array;
use crate::error::{During, Result, bail};
use crate::layout::Axes;
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::reductions::Along;

/// # Statistics: totals that skip NaN
///
/// Each fails if an axis is out of range or repeated.
impl Array {
    /// The [`prod`](Self::prod) with NaN counting as 1, like `numpy.nanprod`.
    pub fn nanprod(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.with_nan_as(1.0).and_then(|x| x.prod(axes)).during("nanprod")
    }

    /// The [`cumulative_sum`](Self::cumulative_sum) with NaN counting as 0, like `numpy.nancumsum`.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[2.0, f64::NAN, 3.0])?;
    /// assert_eq!(a.nancumsum(0)?.to_vec::<f64>()?, [2.0, 2.0, 5.0]);
    /// assert_eq!(a.nancumprod(0)?.to_vec::<f64>()?, [2.0, 2.0, 6.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn nancumsum(&self, axis: impl Into<Along>) -> Result<Array> {
        self.with_nan_as(0.0).and_then(|x| x.cumulative_sum(axis)).during("nancumsum")
    }

    /// The [`cumulative_prod`](Self::cumulative_prod) with NaN counting as 1, like
    /// `numpy.nancumprod`.
    pub fn nancumprod(&self, axis: impl Into<Along>) -> Result<Array> {
        self.with_nan_as(1.0).and_then(|x| x.cumulative_prod(axis)).during("nancumprod")
    }

    /// The [`argmin`](Self::argmin) with NaN counting as infinity, like `numpy.nanargmin`.
    ///
    /// # Errors
    /// If a result has no elements, or only NaN. Checking floats for that waits for the device.
    pub fn nanargmin(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.position(axes.into(), f64::INFINITY, Self::argmin).during("nanargmin")
    }

    /// The [`argmax`](Self::argmax) with NaN counting as minus infinity, like `numpy.nanargmax`.
    ///
    /// # Errors
    /// As for [`nanargmin`](Self::nanargmin).
    pub fn nanargmax(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.position(axes.into(), f64::NEG_INFINITY, Self::argmax).during("nanargmax")
    }

    /// The array, or for floats a copy with `value` in place of each NaN.
    #[doc(hidden)]
    pub fn with_nan_as(&self, value: f64) -> Result<Array> {
        match self.dtype().is_inexact() {
            true => select(&f::isnan(self)?, value, self),
            false => Ok(self.view()),
        }
    }

    fn position(
        &self,
        axes: Axes,
        worst: f64,
        find: fn(&Array, Axes) -> Result<Array>,
    ) -> Result<Array> {
        let found = find(&self.with_nan_as(worst)?, axes.clone())?;
        if self.dtype().is_inexact() && f::isnan(self)?.all(axes)?.any(..)?.item()? {
            bail!(Value, "a slice holds only NaN");
        }
        Ok(found)
    }
}
