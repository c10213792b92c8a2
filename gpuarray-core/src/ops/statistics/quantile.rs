//! Medians and quantiles. Each picks from the lines by rank, after one selection or sort.

use super::lines::{Ranked, lines_of, reduced_shape};
use super::method::{QuantileMethod, Rounded};
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::{Axes, Order, Tuple};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::reductions::reduce::mean_dtype;

/// # Statistics
///
/// Order statistics. `axes` is as for [`sum`](Self::sum), and any NaN among them gives NaN.
impl Array {
    /// The middle element, or the mean of the middle two, like `numpy.median`. Integers and `bool`
    /// give f64, and no elements give NaN.
    ///
    /// # Errors
    /// If an axis is out of range or repeated.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[9, 1, 2, 4, 4, 0])?.reshape((2, 3))?;
    /// assert_eq!(a.median(1)?.to_vec::<f64>()?, [2.0, 4.0]);
    /// assert_eq!(a.median(..)?.item::<f64>()?, 3.0);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn median(&self, axes: impl Into<Axes>) -> Result<Array> {
        median(self, &axes.into(), false).during("median")
    }

    /// The value below which the share `q` of the elements lies, like `numpy.quantile`.
    ///
    /// The dtype stays, except that integers give f64 if `method` interpolates.
    ///
    /// # Errors
    /// If `q` is outside `0..=1`, an axis is out of range, repeated or empty, the array is complex,
    /// or `method` would interpolate between truth values.
    ///
    /// ```
    /// use gpuarray::QuantileMethod::{Higher, Linear};
    /// let a = gpuarray::device("cpu")?.from_slice(&[40, 10, 30, 20])?;
    /// assert_eq!(a.quantile(0.25, .., Linear)?.item::<f64>()?, 17.5);
    /// assert_eq!(a.quantiles(&[0.25, 0.5], .., Higher)?.to_vec::<i32>()?, [20, 30]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "percentile")]
    pub fn quantile(&self, q: f64, axes: impl Into<Axes>, method: QuantileMethod) -> Result<Array> {
        Quantiles::weak(&[q], axes.into(), false).of(self, method)?.squeeze(0)
    }

    /// The [`quantile`](Self::quantile) for each of `q`, along a new first axis, from one sort.
    ///
    /// As in NumPy, where a list is not weak, a `method` that interpolates always gives f64.
    ///
    /// # Errors
    /// As for `quantile`.
    pub fn quantiles(
        &self,
        q: &[f64],
        axes: impl Into<Axes>,
        method: QuantileMethod,
    ) -> Result<Array> {
        Quantiles::listed(q, axes.into(), false).of(self, method)
    }
}

/// # Statistics: quantiles that skip NaN
///
/// Order statistics of the elements that are not NaN. Where there are none, they give NaN. None
/// waits for the device.
impl Array {
    /// The [`median`](Self::median) that skips NaN, like `numpy.nanmedian`.
    ///
    /// # Errors
    /// If an axis is out of range or repeated.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[4.0, f64::NAN, 1.0])?;
    /// assert_eq!(a.nanmedian(..)?.item::<f64>()?, 2.5);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn nanmedian(&self, axes: impl Into<Axes>) -> Result<Array> {
        median(self, &axes.into(), true).during("nanmedian")
    }

    /// The [`quantile`](Self::quantile) that skips NaN, like `numpy.nanquantile`.
    ///
    /// # Errors
    /// As for `quantile`, except that an axis may be empty.
    #[doc(alias = "nanpercentile")]
    pub fn nanquantile(
        &self,
        q: f64,
        axes: impl Into<Axes>,
        method: QuantileMethod,
    ) -> Result<Array> {
        Quantiles::weak(&[q], axes.into(), true).of(self, method)?.squeeze(0)
    }

    /// The [`quantiles`](Self::quantiles) that skip NaN.
    ///
    /// # Errors
    /// As for [`nanquantile`](Self::nanquantile).
    pub fn nanquantiles(
        &self,
        q: &[f64],
        axes: impl Into<Axes>,
        method: QuantileMethod,
    ) -> Result<Array> {
        Quantiles::listed(q, axes.into(), true).of(self, method)
    }
}

fn median(x: &Array, axes: &Axes, skips_nan: bool) -> Result<Array> {
    let ranked = if skips_nan && x.dtype().is_inexact() {
        Ranked::new(x, axes)?
    } else {
        let lines = lines_of(x, axes)?;
        let length = lines.shape()[lines.ndim() - 1];
        Ranked::for_ranks(&lines, vec![length.saturating_sub(1) / 2, length / 2])?
    };
    let middle = match ranked.len().checked_sub(1) {
        None => ranked.0.mean(0)?,
        Some(_) if skips_nan && x.dtype().is_inexact() => {
            let sums = f::add(ranked.counts()?, ranked.column(&[-1i64, 0])?)?;
            let ranks = f::bitwise_right_shift(sums, 1)?;
            let pair = ranked.at(&ranks)?;
            let row = |x: &Array, row| x.narrowed(0, row, 1).squeeze(0);
            // An element that is added to itself could overflow.
            select(&f::equal(row(&ranks, 0)?, row(&ranks, 1)?)?, row(&pair, 0)?, pair.mean(0)?)?
        }
        Some(last) => ranked.unless_nan(ranked.0.narrowed(0, last / 2, 1 + last % 2).mean(0)?)?,
    };
    middle.reshape(&reduced_shape(x, axes)?[..])
}

/// Which quantiles are wanted. They lie along a new first axis of the result.
#[doc(hidden)]
#[derive(Debug)]
pub struct Quantiles<'a> {
    pub q: &'a [f64],
    /// The float that `q` was given in, unless it is weak. NumPy finds the ranks in it.
    pub dtype: Option<DType>,
    pub axes: Axes,
    pub skips_nan: bool,
}

impl<'a> Quantiles<'a> {
    fn weak(q: &'a [f64], axes: Axes, skips_nan: bool) -> Self {
        Self { q, dtype: None, axes, skips_nan }
    }

    pub(super) fn listed(q: &'a [f64], axes: Axes, skips_nan: bool) -> Self {
        Self { q, dtype: Some(DType::F64), axes, skips_nan }
    }

    pub fn of(&self, x: &Array, method: QuantileMethod) -> Result<Array> {
        let name = match (self.skips_nan, self.dtype) {
            (false, None) => "quantile",
            (false, Some(_)) => "quantiles",
            (true, None) => "nanquantile",
            (true, Some(_)) => "nanquantiles",
        };
        self.shaped(x, method, || self.pick(x, method)).during(name)
    }

    /// Checks the arguments, and shapes what `find` gives for lines that are not empty.
    pub(super) fn shaped(
        &self,
        x: &Array,
        method: QuantileMethod,
        find: impl FnOnce() -> Result<Array>,
    ) -> Result<Array> {
        if x.dtype().is_complex() || x.dtype() == DType::Bool && method.interpolates() {
            bail!(DType, "the method {method:?} is not defined for {}", x.dtype());
        }
        if let Some(q) = self.q.iter().find(|q| !(0.0..=1.0).contains(*q)) {
            bail!(Value, "q is {q}, but must be from 0 to 1");
        }
        let shape = [&[self.q.len()], &reduced_shape(x, &self.axes)?[..]].concat();
        match self.axes.find_empty(x.shape())? {
            None => find()?.into_order(Order::C)?.reshape(shape),
            Some(_) if self.skips_nan => x.device().full(shape, f64::NAN, mean_dtype(x)),
            Some(axis) => {
                bail!(Index, "axis {axis} of shape {} has no element to pick", Tuple(x.shape()))
            }
        }
    }

    fn pick(&self, x: &Array, method: QuantileMethod) -> Result<Array> {
        let reduced = self.axes.resolve_set(x.ndim())?;
        let length: usize =
            (0..x.ndim()).filter(|&a| reduced.contains(a)).map(|a| x.shape()[a]).product();
        let fits = |dtype: &DType| 2.0 * length as f64 <= dtype.max_finite();
        let dtype = self.dtype.filter(fits).unwrap_or(DType::F64);
        if self.skips_nan && x.dtype().is_inexact() {
            let ranked = Ranked::new(x, &self.axes)?;
            let (dtype, counts) = (ranked.0.inferred(dtype), ranked.counts()?);
            let (q, last) = (ranked.real_column(self.q)?.cast(dtype)?, f::subtract(&counts, 1)?);
            let ranks = method.rank(&q, &counts.cast(dtype)?, &last.cast(dtype)?)?;
            let whole = f::floor(&ranks)?;
            let at = |ranks: &Array| ranked.at(&f::minimum(ranks, &last)?);
            return self.between(method, at, &whole.cast(DType::I64)?, &f::subtract(ranks, whole)?);
        }
        let [count, last] = [0, 1].map(|less| Rounded::new((length - less) as f64, dtype));
        let split = |&q: &f64| {
            let rank = method.rank(&Rounded::new(q, dtype), &count, &last)?.0;
            Ok((rank.floor() as i64, rank - rank.floor()))
        };
        let (whole, fractions): (Vec<_>, Vec<_>) =
            self.q.iter().map(split).collect::<Result<_>>()?;
        let read =
            whole.iter().flat_map(|&rank: &i64| [rank, rank + 1]).map(|rank| rank.max(0) as usize);
        let ranked = Ranked::for_ranks(&lines_of(x, &self.axes)?, read.collect())?;
        let (whole, fractions) = (ranked.column(&whole)?, ranked.real_column(&fractions)?);
        ranked.unless_nan(self.between(method, |ranks| ranked.at(ranks), &whole, &fractions)?)
    }

    /// The points `fractions` of the way from the elements of the ranks `whole` to the next.
    fn between(
        &self,
        method: QuantileMethod,
        at: impl Fn(&Array) -> Result<Array>,
        whole: &Array,
        fractions: &Array,
    ) -> Result<Array> {
        let below = at(whole)?;
        if !method.interpolates() {
            return Ok(below);
        }
        let above = at(&match method {
            // It mostly picks one element, which an infinite neighbour must not spoil.
            QuantileMethod::AveragedInvertedCdf => f::add(whole, f::greater(fractions, 0)?)?,
            _ => f::add(whole, 1)?,
        })?;
        let own = mean_dtype(&below);
        let dtype = self.dtype.map_or(own, |given| below.promoted(given));
        let (below, above) = (below.into_dtype(own)?, above.into_dtype(own)?);
        // Starting from the nearer end is exact at both, and monotonic.
        let is_from_above = f::greater_equal(fractions, 0.5)?;
        let shares = select(&is_from_above, f::subtract(fractions, 1)?, fractions)?;
        let shares = if self.dtype.is_none() { shares.into_dtype(own)? } else { shares };
        let steps = f::multiply(f::subtract(&above, &below)?, shares)?;
        f::add(select(&is_from_above, above, below)?, steps)?.into_dtype(dtype)
    }
}
