//! Medians and quantiles. Each sorts the lines once, and picks from them by rank.

use crate::array::Array;
use crate::dtype::{Constant, DType, Scalar};
use crate::error::{During, Result, bail};
use crate::layout::{Axes, Dims, Order, Tuple};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::IndexMode;

/// What [`Array::quantile`] gives where a quantile falls between two elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum QuantileMethod {
    /// The point that far along from the one to the other.
    #[default]
    Linear,
    /// The lesser.
    Lower,
    /// The greater.
    Higher,
    /// The nearer, or in a tie the one of even rank.
    Nearest,
    /// The point halfway between them.
    Midpoint,
}

impl QuantileMethod {
    fn interpolates(self) -> bool {
        matches!(self, Self::Linear | Self::Midpoint)
    }

    /// The rank of the quantile `q`, which is fractional only if the method interpolates. NumPy
    /// finds it in the dtype of `q`, whose rounding can decide between two elements.
    fn rank(self, q: f64, dtype: DType, last_rank: usize) -> f64 {
        let rounded = |value: f64| Constant::cast(value, dtype).scalar().cast::<f64>();
        let last = last_rank as f64;
        let exact = if rounded(last).is_finite() { rounded(q * rounded(last)) } else { q * last };
        let exact = exact.min(last);
        match self {
            Self::Linear => exact,
            Self::Lower => exact.floor(),
            Self::Higher => exact.ceil(),
            Self::Nearest => exact.round_ties_even(),
            Self::Midpoint => exact.floor().midpoint(exact.ceil()),
        }
    }
}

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
        Ranked::new(self, &axes.into())
            .and_then(|ranked| ranked.median()?.reshape(&ranked.shape[..]))
            .during("median")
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
    pub fn quantile(&self, q: f64, axes: impl Into<Axes>, method: QuantileMethod) -> Result<Array> {
        Ranked::for_quantiles(self, &[q], &axes.into(), method)
            .and_then(|ranked| {
                ranked.quantile(q, method)?.into_order(Order::C)?.reshape(&ranked.shape[..])
            })
            .during("quantile")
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
        self.quantiles_of(q, DType::F64, axes.into(), method)
    }

    /// [`quantiles`](Self::quantiles), for shares that were given in the real `dtype`.
    #[doc(hidden)]
    pub fn quantiles_of(
        &self,
        q: &[f64],
        dtype: DType,
        axes: Axes,
        method: QuantileMethod,
    ) -> Result<Array> {
        Ranked::for_quantiles(self, q, &axes, method)
            .and_then(|ranked| {
                ranked
                    .quantiles(q, dtype, method)?
                    .reshape([&[q.len()], &ranked.shape[..]].concat())
            })
            .during("quantiles")
    }
}

struct Ranked {
    /// The first axis is the rank, and the others are those that are not reduced.
    sorted: Array,
    /// Of one result, which may also keep the reduced axes.
    shape: Dims,
}

impl Ranked {
    fn new(array: &Array, axes: &Axes) -> Result<Self> {
        let reduced = axes.resolve_set(array.ndim())?;
        let (within, across): (Dims, Dims) = (0..array.ndim()).partition(|&a| reduced.contains(a));
        let extent = |(axis, &extent)| match reduced.contains(axis) {
            true => axes.are_kept().then_some(1),
            false => Some(extent),
        };
        let shape = array.shape().iter().enumerate().filter_map(extent).collect();
        let mut merged: Dims = across.iter().map(|&axis| array.shape()[axis]).collect();
        merged.push(within.iter().map(|&axis| array.shape()[axis]).product());
        let lines = array.with_layout(array.layout().permuted(across.into_iter().chain(within)));
        Ok(Self { sorted: lines.reshape(&merged[..])?.sort(-1)?.moveaxis(-1, 0)?, shape })
    }

    fn for_quantiles(array: &Array, q: &[f64], axes: &Axes, how: QuantileMethod) -> Result<Self> {
        if array.dtype().is_complex() || array.dtype() == DType::Bool && how.interpolates() {
            bail!(DType, "the method {how:?} is not defined for {}", array.dtype());
        }
        if let Some(q) = q.iter().find(|q| !(0.0..=1.0).contains(*q)) {
            bail!(Value, "q is {q}, but must be from 0 to 1");
        }
        if let Some(axis) = axes.find_empty(array.shape())? {
            bail!(Index, "axis {axis} of shape {} has no element to pick", Tuple(array.shape()));
        }
        Self::new(array, axes)
    }

    fn len(&self) -> usize {
        self.sorted.shape()[0]
    }

    fn at(&self, rank: usize) -> Result<Array> {
        self.sorted.narrowed(0, rank.min(self.len() - 1), 1).squeeze(0)
    }

    fn median(&self) -> Result<Array> {
        let Some(last) = self.len().checked_sub(1) else { return self.sorted.mean(0) };
        self.unless_nan(self.sorted.narrowed(0, last / 2, 1 + last % 2).mean(0)?)
    }

    fn quantile(&self, q: f64, method: QuantileMethod) -> Result<Array> {
        let rank = method.rank(q, DType::F64, self.len() - 1);
        let below = self.at(rank as usize)?;
        if !method.interpolates() {
            return self.unless_nan(below.try_copy(Order::C)?);
        }
        let dtype = below.inferred(Scalar::Float(q).promote(below.dtype()));
        let (below, above) = (below.cast(dtype)?, self.at(rank as usize + 1)?.cast(dtype)?);
        let (is_from_above, share) = from_nearer_end(rank);
        let step = f::multiply(f::subtract(&above, &below)?, share)?;
        self.unless_nan(f::add(if is_from_above { above } else { below }, step)?)
    }

    fn quantiles(&self, q: &[f64], dtype: DType, method: QuantileMethod) -> Result<Array> {
        let ranks: Vec<_> = q.iter().map(|&q| method.rank(q, dtype, self.len() - 1)).collect();
        let pick = |beyond: &dyn Fn(f64) -> bool| {
            let whole = ranks.iter().map(|&rank| rank as usize + usize::from(beyond(rank)));
            let picked = self.sorted.take(whole.collect::<Vec<_>>(), 0, IndexMode::Clip)?;
            let is_cast = method.interpolates() && !picked.dtype().is_inexact();
            if is_cast { picked.cast(picked.inferred(DType::F64)) } else { Ok(picked) }
        };
        let below = pick(&|_| false)?;
        if !method.interpolates() {
            return self.unless_nan(below);
        }
        let shares: Vec<_> = ranks.iter().map(|&rank| from_nearer_end(rank).1).collect();
        let mut column = Dims::from_elem(1, self.sorted.ndim());
        column[0] = q.len();
        let device = self.sorted.device();
        let shares = match device.info().has_f64 {
            true => device.from_slice(&shares),
            false => device.from_slice(&Vec::from_iter(shares.iter().map(|&share| share as f32))),
        };
        let shares = shares?.reshape(&column[..])?;
        let step = f::multiply(f::subtract(pick(&|_| true)?, below)?, shares)?;
        self.unless_nan(f::add(pick(&|rank| from_nearer_end(rank).0)?, step)?)
    }

    /// `result`, or NaN for a line that has one, which the sort has put last.
    fn unless_nan(&self, result: Array) -> Result<Array> {
        if !self.sorted.dtype().is_inexact() {
            return Ok(result);
        }
        let last = self.at(self.len() - 1)?.broadcast_to(result.shape())?;
        select(&f::isnan(&last)?, last, result)
    }
}

/// Whether a fractional rank is nearer the element above it, and its signed distance from the
/// nearer. Interpolating from there is exact at both ends, and monotonic.
fn from_nearer_end(rank: f64) -> (bool, f64) {
    let fraction = rank.fract();
    if fraction >= 0.5 { (true, fraction - 1.0) } else { (false, fraction) }
}
