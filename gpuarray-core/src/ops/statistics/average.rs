//! Weighted means, and ranges.

use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::{Axes, Order, Tuple};
use crate::ops::elementwise::functions as f;

/// # Statistics: averages and ranges
impl Array {
    /// The weighted mean over `axes`, like `numpy.average`. Integers and `bool` give f64.
    ///
    /// `weights` has the shape of the array, or of its `axes` in their order. Where they sum to 0
    /// the result is not finite, since checking that would wait for the device.
    ///
    /// # Errors
    /// If an axis is out of range or repeated, `weights` has another shape, or the devices differ.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let a = cpu.from_slice(&[1, 5, 2, 10])?.reshape((2, 2))?;
    /// assert_eq!(a.average(1, &cpu.from_slice(&[3, 1])?)?.to_vec::<f64>()?, [2.0, 4.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn average(&self, axes: impl Into<Axes>, weights: &Array) -> Result<Array> {
        self.average_and_weight(axes, weights).map(|(mean, _)| mean)
    }

    /// The [`average`](Self::average), and the sum of the weights behind each of its elements:
    /// NumPy's `returned`.
    ///
    /// # Errors
    /// As for `average`.
    pub fn average_and_weight(
        &self,
        axes: impl Into<Axes>,
        weights: &Array,
    ) -> Result<(Array, Array)> {
        let both = |axes: Axes| {
            let at_least = if self.dtype().is_inexact() { self.dtype() } else { DType::F64 };
            let dtype = self.inferred(at_least.promote(weights.dtype()));
            let weights = aligned(weights, self, &axes)?;
            let total = weights.sum_as(axes.clone(), dtype)?;
            let products = f::multiply(self, weights.into_dtype(dtype)?)?;
            let mean = f::divide(products.sum(axes)?, &total)?;
            if total.shape() == mean.shape() {
                return Ok((mean, total));
            }
            let total = total.broadcast_to(mean.shape())?.try_copy(Order::C)?;
            Ok((mean, total))
        };
        both(axes.into()).during("average")
    }

    /// The greatest element minus the least, like `numpy.ptp`. Signed integers can wrap.
    ///
    /// # Errors
    /// If an axis is out of range, repeated or empty, or the array is `bool`.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[4, 9, 2])?;
    /// assert_eq!(a.ptp(..)?.item::<i32>()?, 7);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn ptp(&self, axes: impl Into<Axes>) -> Result<Array> {
        let span = |axes: Axes| f::subtract(self.max(axes.clone())?, self.min(axes)?);
        span(axes.into()).during("ptp")
    }
}

/// Weights that have the shape of `x`, or of its `axes`, as a view that broadcasts against it.
pub(super) fn aligned(weights: &Array, x: &Array, axes: &Axes) -> Result<Array> {
    weights.check_on(x.device())?;
    let axes = axes.resolve(x.ndim())?;
    if weights.shape() == x.shape() {
        return Ok(weights.view());
    }
    if !weights.shape().iter().eq(axes.iter().map(|&axis| &x.shape()[axis])) {
        let (theirs, ours, axes) = (Tuple(weights.shape()), Tuple(x.shape()), Tuple(&axes[..]));
        bail!(Shape, "weights of shape {theirs} fit neither the shape {ours} nor its axes {axes}");
    }
    let along = |axis| match axes.iter().position(|&given| given == axis) {
        Some(own) => (weights.shape()[own], weights.strides()[own]),
        None => (1, 0),
    };
    Ok(weights.with_axes((0..x.ndim()).map(along)))
}
