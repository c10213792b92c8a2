//! Integrals of sampled functions.

use super::spacing::Spacing;
use crate::array::Array;
use crate::error::{During, Result};
use crate::layout::resolve_axis;
use crate::ops::elementwise::functions as f;
use crate::ops::reductions::ranges::along;

/// # Sampled functions: integrals
impl Array {
    /// The integral along `axis` by the trapezoidal rule, like `numpy.trapezoid`, as one reduction.
    ///
    /// Coordinates are a vector, or an array that broadcasts with this one. A step may be an array
    /// too, with the width of each interval.
    ///
    /// # Errors
    /// If the axis is out of range, or the spacing does not broadcast with the intervals.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let (x, y) = (cpu.from_slice(&[0, 1, 3])?, cpu.from_slice(&[2, 4, 6])?);
    /// assert_eq!(y.trapezoid(0.5, 0)?.item::<f64>()?, 4.0);
    /// assert_eq!(y.trapezoid(&x, 0)?.item::<f64>()?, 13.0);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "trapz")]
    pub fn trapezoid<'a>(&self, spacing: impl Into<Spacing<'a>>, axis: isize) -> Result<Array> {
        trapezoid(self, spacing.into(), axis).during("trapezoid")
    }
}

fn trapezoid(y: &Array, spacing: Spacing, axis: isize) -> Result<Array> {
    let own = resolve_axis(axis, y.ndim())?;
    // Broadcasting lines the axes up from the last.
    let from_last = own as isize - y.ndim() as isize;
    let widths = match spacing {
        Spacing::Step(step) => step,
        Spacing::Coordinates(x) if x.ndim() == 1 => along(&x.diff(1, 0)?, own, y.ndim()).into(),
        Spacing::Coordinates(x) => x.diff(1, from_last)?.into(),
    };
    let intervals = y.shape()[own].saturating_sub(1);
    let ends = y.narrowed(own, y.shape()[own] - intervals, intervals);
    let sides = f::add(ends, y.narrowed(own, 0, intervals))?;
    f::divide(f::multiply(widths, sides)?, 2.0)?.sum(from_last)
}
