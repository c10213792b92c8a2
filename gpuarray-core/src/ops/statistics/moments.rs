//! Means and variances of some of the elements, about a given mean, or in an integer dtype.

use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::{Axes, Tuple};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::reductions::reduce::mean_dtype;

/// # Statistics: under a mask
///
/// Statistics of the elements where `mask` is true: NumPy's `where=`. The others may hold anything,
/// NaN included. None waits for the device.
///
/// Each fails if an axis is out of range or repeated, or `mask` is not `bool` or does not broadcast
/// to the array's shape.
impl Array {
    /// The [`mean`](Self::mean) of those elements, or NaN where there are none.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1.0, -99.0, 3.0])?;
    /// assert_eq!(a.mean_where(.., &a.gt(0))?.item::<f64>()?, 2.0);
    /// assert_eq!(a.var_where(.., 1, &a.gt(0))?.item::<f64>()?, 2.0);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn mean_where(&self, axes: impl Into<Axes>, mask: &Array) -> Result<Array> {
        Moments::masked(axes.into(), mask).mean(self)
    }

    /// The [`var`](Self::var) of those elements. It takes two passes.
    pub fn var_where(
        &self,
        axes: impl Into<Axes>,
        ddof: impl Into<f64>,
        mask: &Array,
    ) -> Result<Array> {
        Moments::masked(axes.into(), mask).spread(self, None, ddof.into(), false)
    }

    /// The square root of [`var_where`](Self::var_where).
    pub fn std_where(
        &self,
        axes: impl Into<Axes>,
        ddof: impl Into<f64>,
        mask: &Array,
    ) -> Result<Array> {
        Moments::masked(axes.into(), mask).spread(self, None, ddof.into(), true)
    }
}

/// Which elements count, and the dtype that sums them. In an integer one each quotient is cut off.
#[doc(hidden)]
#[derive(Debug)]
pub struct Moments<'a> {
    pub axes: Axes,
    pub dtype: Option<DType>,
    pub mask: Option<&'a Array>,
    pub skips_nan: bool,
}

impl<'a> Moments<'a> {
    fn masked(axes: Axes, mask: &'a Array) -> Self {
        Self { axes, dtype: None, mask: Some(mask), skips_nan: false }
    }

    pub fn mean(&self, x: &Array) -> Result<Array> {
        let dtype = self.dtype.unwrap_or_else(|| mean_dtype(x));
        let mean = || self.quotient(x, x, &self.axes, 0.0, dtype)?.into_dtype(dtype);
        mean().during(if self.skips_nan { "nanmean" } else { "mean" })
    }

    /// The variance or its `root`, about `mean` if that is known.
    pub fn spread(&self, x: &Array, mean: Option<&Array>, ddof: f64, root: bool) -> Result<Array> {
        let spread = || {
            let dtype = self.dtype.unwrap_or_else(|| mean_dtype(x));
            let deviations = self.deviations(x, mean, dtype)?;
            let mut squares = f::square(&deviations.real())?;
            if deviations.dtype().is_complex() {
                squares = f::add(squares, f::square(&deviations.imag())?)?;
            }
            drop(deviations);
            let (dtype, wide) = (dtype.real_part(), dtype.real_part().widened());
            let variance = self.quotient(&squares, x, &self.axes, ddof, wide)?;
            if !root {
                return variance.into_dtype(dtype);
            }
            let variance = variance.into_dtype(wide)?;
            f::sqrt(&variance.cast(mean_dtype(&variance))?)?.into_dtype(dtype)
        };
        let names = if self.skips_nan { ["nanvar", "nanstd"] } else { ["var", "std"] };
        spread().during(names[usize::from(root)])
    }

    fn deviations(&self, x: &Array, mean: Option<&Array>, dtype: DType) -> Result<Array> {
        // A real `dtype` sets the precision, and must not drop the imaginary parts.
        let is_complex = x.dtype().is_complex() && dtype.is_inexact();
        let dtype = if is_complex { dtype.complex_for()? } else { dtype }.widened();
        let mean = match mean {
            Some(mean) if !mean.layout().broadcasts_to(x.shape()) => {
                let (theirs, ours) = (Tuple(mean.shape()), Tuple(x.shape()));
                bail!(Shape, "a mean of shape {theirs} does not broadcast to the shape {ours}")
            }
            Some(mean) if dtype.is_inexact() => mean.view().into_dtype(mean.promoted(dtype))?,
            Some(mean) => mean.view(),
            None => {
                let axes = Axes::keep(self.axes.clone());
                self.quotient(x, x, &axes, 0.0, dtype)?.into_dtype(dtype)?
            }
        };
        f::subtract(x, mean)
    }

    /// The sum in `dtype` of the `terms` whose elements of `x` count, over their number less
    /// `ddof`.
    fn quotient(
        &self,
        terms: &Array,
        x: &Array,
        axes: &Axes,
        ddof: f64,
        dtype: DType,
    ) -> Result<Array> {
        let (terms, count) = match self.counted(x)? {
            Some(mask) => (select(&mask, terms, false)?, mask.sum(axes.clone())?),
            None => {
                let count: usize = axes.resolve(x.ndim())?.iter().map(|&a| x.shape()[a]).product();
                (terms.view(), x.device().filled_with(count.into(), DType::I64)?)
            }
        };
        let total = terms.into_dtype(dtype)?.sum_as(axes.clone(), dtype.widened())?;
        let mut divisor = f::maximum(f::subtract(count, ddof)?, 0)?;
        if self.skips_nan && x.dtype().is_inexact() {
            divisor = select(&f::greater(&divisor, 0)?, &divisor, f64::NAN)?;
        }
        f::divide(&total, divisor.cast(mean_dtype(&total).real_part())?)
    }

    /// Whether each element counts, unless all do.
    fn counted(&self, x: &Array) -> Result<Option<Array>> {
        let skips = self.skips_nan && x.dtype().is_inexact();
        let is_number = skips.then(|| f::equal(x, x)).transpose()?;
        let Some(mask) = self.mask else { return Ok(is_number) };
        if mask.dtype() != DType::Bool {
            bail!(DType, "the mask must be bool, not {}", mask.dtype());
        }
        let mask = mask.broadcast_to(x.shape())?;
        is_number.map_or(Ok(mask.view()), |is_number| f::logical_and(is_number, &mask)).map(Some)
    }
}
