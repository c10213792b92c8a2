//! Quantiles of elements that have weights.

use super::average::aligned;
use super::lines::{Ranked, lines_of};
use super::method::QuantileMethod;
use super::quantile::Quantiles;
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::Axes;
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::offsets::Offsets;

/// # Statistics: weighted quantiles
impl Array {
    /// For each of `q`, along a new first axis, the least element at which the weights so far reach
    /// that share of them all, like `numpy.quantile` with `weights`.
    ///
    /// `weights` has the shape of the array, or of its `axes`. Any NaN among the elements gives
    /// NaN. Checking the weights waits for the device.
    ///
    /// # Errors
    /// As for [`quantile`](Self::quantile), and if the weights have another shape, one is complex,
    /// negative or not finite, or all those of a result are 0.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let (a, weights) = (cpu.from_slice(&[30, 10, 20])?, cpu.from_slice(&[6, 1, 1])?);
    /// assert_eq!(a.quantiles_weighted(&[0.25, 0.5], .., &weights)?.to_vec::<i32>()?, [20, 30]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn quantiles_weighted(
        &self,
        q: &[f64],
        axes: impl Into<Axes>,
        weights: &Array,
    ) -> Result<Array> {
        Quantiles::listed(q, axes.into(), false).weighted(self, weights)
    }

    /// The [`quantiles_weighted`](Self::quantiles_weighted) of the elements that are not NaN, or
    /// NaN where there are none.
    ///
    /// # Errors
    /// As for `quantiles_weighted`, except that an axis may be empty.
    pub fn nanquantiles_weighted(
        &self,
        q: &[f64],
        axes: impl Into<Axes>,
        weights: &Array,
    ) -> Result<Array> {
        Quantiles::listed(q, axes.into(), true).weighted(self, weights)
    }
}

impl Quantiles<'_> {
    pub fn weighted(&self, x: &Array, weights: &Array) -> Result<Array> {
        let name = if self.skips_nan { "nanquantiles_weighted" } else { "quantiles_weighted" };
        let picked = || {
            if weights.dtype().is_complex() {
                bail!(DType, "the weights are {}, but must be real", weights.dtype());
            }
            let weights = aligned(weights, x, &self.axes)?;
            self.shaped(x, QuantileMethod::InvertedCdf, || self.pick_by_weight(x, &weights))
        };
        picked().during(name)
    }

    fn pick_by_weight(&self, x: &Array, weights: &Array) -> Result<Array> {
        let is_negative = f::less(weights, 0)?.any(..)?;
        let weights = lines_of(&weights.broadcast_to(x.shape())?, &self.axes)?;
        let (sorted, order) = lines_of(x, &self.axes)?.sort_with_indices(-1, false)?;
        let (axis, last) = (sorted.ndim() - 1, sorted.shape()[sorted.ndim() - 1] - 1);

        let mut weights =
            weights.gather(&Offsets::along(&weights, axis, &order, order.shape())?)?;
        if self.skips_nan {
            weights = select(&f::isnan(&sorted)?, false, weights)?;
        }
        let running = weights.cumulative_sum_as(-1, x.inferred(DType::F64))?;
        let totals = running.narrowed(axis, last, 1);
        let mut is_usable = f::logical_and(f::isfinite(&totals)?, f::greater(&totals, 0)?)?;
        if self.skips_nan {
            is_usable = f::logical_or(is_usable, f::isnan(&sorted.narrowed(axis, 0, 1))?)?;
        }
        if f::logical_or(is_negative, f::logical_not(&is_usable.all(..)?)?)?.item()? {
            bail!(Value, "the weights must be finite, not negative, and not all 0");
        }

        // In the dtype of `q`, a share such as 0.4 is reached exactly.
        let dtype = x.inferred(self.dtype.unwrap_or(DType::F64));
        let shares = f::divide(running, totals)?.into_dtype(dtype)?;
        let ranked = Ranked(sorted.moveaxis(-1, 0)?);
        let q = ranked.real_column(self.q)?.into_dtype(dtype)?.expand_dims(-1)?;
        // Even the quantile 0 passes over elements without weight.
        let is_passed = f::logical_or(f::less(&shares, q)?, f::equal(&shares, 0)?)?;
        let picked = ranked.at(&is_passed.sum(-1)?)?;
        if self.skips_nan { Ok(picked) } else { ranked.unless_nan(picked) }
    }
}
