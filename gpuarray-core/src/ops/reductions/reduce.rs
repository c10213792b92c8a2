//! Reductions over any axes.

use smallvec::SmallVec;

use crate::array::{Array, defer_reduction};
use crate::dtype::{DType, Kind};
use crate::error::{During, Result, bail};
use crate::expr::{Fold, Reducer, Reduction, Takes};
use crate::graph::{Folding, Reducing};
use crate::layout::{Axes, AxisSet, Layout, Order, Tuple};

/// Up to this many factors are multiplied from left to right, as NumPy does.
const FEW_FACTORS: usize = 4;

/// The dtype of a sum or product: integers widen to 64 bits.
pub(crate) fn total_dtype(dtype: DType) -> DType {
    match dtype.kind() {
        Kind::Bool | Kind::Signed => DType::I64,
        Kind::Unsigned => DType::U64,
        _ => dtype,
    }
}

/// The dtype of a mean of `x`: integers give the device's default float.
pub(crate) fn mean_dtype(x: &Array) -> DType {
    x.inferred(Takes::Quotient.dtype(x.dtype(), x.dtype()))
}

/// # Reductions
///
/// `axes` is one axis, several as `[0, 2]` or `(0, 2)`, `..` for all, or any of those within
/// [`Axes::keep`]. Each fails if an axis is out of range or repeated.
///
/// The `_as` forms cast each element to `dtype` and accumulate in it: NumPy's `dtype=`. f16 and
/// bf16 always accumulate in f32. Floats are added as a tree, so long sums stay accurate.
impl Array {
    /// The sum, like `numpy.sum`. Integers and `bool` sum in 64 bits.
    ///
    /// ```
    /// use gpuarray::Axes;
    /// let a = gpuarray::device("cpu")?.from_slice(&[1u8, 2, 3, 255])?.reshape((2, 2))?;
    /// assert_eq!(a.sum(0)?.to_vec::<u64>()?, [4, 257]);
    /// assert_eq!(a.sum(Axes::keep(..))?.shape(), [1, 1]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "sum_axis")]
    pub fn sum(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.sum_as(axes, total_dtype(self.dtype()))
    }

    /// [`sum`](Self::sum) in `dtype`.
    pub fn sum_as(&self, axes: impl Into<Axes>, dtype: DType) -> Result<Array> {
        self.reduce(Reducer::Sum, axes.into(), dtype).during("sum")
    }

    /// The product, like `numpy.prod`. Integers and `bool` multiply in 64 bits. Floats keep their
    /// exponent apart on the way, so only the result can overflow.
    #[doc(alias("product", "product_axis"))]
    pub fn prod(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.prod_as(axes, total_dtype(self.dtype()))
    }

    /// [`prod`](Self::prod) in `dtype`.
    pub fn prod_as(&self, axes: impl Into<Axes>, dtype: DType) -> Result<Array> {
        self.reduce(Reducer::Product, axes.into(), dtype).during("prod")
    }

    /// The mean, like `numpy.mean`. Integers and `bool` give f64.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 6])?.reshape((2, 2))?;
    /// assert_eq!(a.mean(0)?.to_vec::<f64>()?, [2.0, 4.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "mean_axis")]
    pub fn mean(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.mean_as(axes, mean_dtype(self))
    }

    /// [`mean`](Self::mean) in `dtype`, which must be floating-point.
    pub fn mean_as(&self, axes: impl Into<Axes>, dtype: DType) -> Result<Array> {
        self.reduce(Reducer::Mean, axes.into(), dtype).during("mean")
    }

    /// The variance, like `numpy.var`, with `n - ddof` as the divisor. It takes one pass, and
    /// stays accurate beside a large mean. The result is always real.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1.0f32, 3.0])?;
    /// assert_eq!(a.var(.., 0)?.item::<f32>()?, 1.0);
    /// assert_eq!(a.var(.., 1)?.item::<f32>()?, 2.0);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "var_axis")]
    pub fn var(&self, axes: impl Into<Axes>, ddof: impl Into<f64>) -> Result<Array> {
        self.var_as(axes, ddof, mean_dtype(self))
    }

    /// [`var`](Self::var) in `dtype`, which must be floating-point.
    pub fn var_as(
        &self,
        axes: impl Into<Axes>,
        ddof: impl Into<f64>,
        dtype: DType,
    ) -> Result<Array> {
        let reducer = Reducer::Variance { ddof: ddof.into(), root: false, skips_nan: false };
        self.reduce(reducer, axes.into(), dtype).during("var")
    }

    /// The standard deviation, like `numpy.std`: the square root of [`var`](Self::var).
    #[doc(alias = "std_axis")]
    pub fn std(&self, axes: impl Into<Axes>, ddof: impl Into<f64>) -> Result<Array> {
        self.std_as(axes, ddof, mean_dtype(self))
    }

    /// [`std`](Self::std) in `dtype`, which must be floating-point.
    pub fn std_as(
        &self,
        axes: impl Into<Axes>,
        ddof: impl Into<f64>,
        dtype: DType,
    ) -> Result<Array> {
        let reducer = Reducer::Variance { ddof: ddof.into(), root: true, skips_nan: false };
        self.reduce(reducer, axes.into(), dtype).during("std")
    }

    /// The least element, or NaN if there is one, like `numpy.min`. No elements is an error.
    #[doc(alias("amin", "min_axis"))]
    pub fn min(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.extreme(Reducer::Extreme { greatest: false }, axes.into()).during("min")
    }

    /// The greatest element, or NaN if there is one, like `numpy.max`. No elements is an error.
    #[doc(alias("amax", "max_axis"))]
    pub fn max(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.extreme(Reducer::Extreme { greatest: true }, axes.into()).during("max")
    }

    /// The i64 position of the first NaN, else of the first least element, like `numpy.argmin`.
    ///
    /// Over several axes, positions count in C order. No elements is an error.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[4, 1, 1, 0, 7, 2])?.reshape((2, 3))?;
    /// assert_eq!(a.argmin(1)?.to_vec::<i64>()?, [1, 0]);
    /// assert_eq!(a.argmin(..)?.item::<i64>()?, 3);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn argmin(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.extreme(Reducer::ArgExtreme { greatest: false }, axes.into()).during("argmin")
    }

    /// As [`argmin`](Self::argmin), for the greatest element.
    pub fn argmax(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.extreme(Reducer::ArgExtreme { greatest: true }, axes.into()).during("argmax")
    }

    /// Whether every element is nonzero, like `numpy.all`.
    pub fn all(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.reduce(Reducer::Product, axes.into(), DType::Bool).during("all")
    }

    /// Whether some element is nonzero, like `numpy.any`.
    pub fn any(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.reduce(Reducer::Sum, axes.into(), DType::Bool).during("any")
    }

    /// The i64 number of nonzero elements, like `numpy.count_nonzero`.
    pub fn count_nonzero(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.cast(DType::Bool)?
            .reduce(Reducer::Sum, axes.into(), DType::I64)
            .during("count_nonzero")
    }

    /// The sum with NaN counting as 0, like `numpy.nansum`.
    pub fn nansum(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.nansum_as(axes, total_dtype(self.dtype()))
    }

    /// [`nansum`](Self::nansum) in `dtype`.
    pub fn nansum_as(&self, axes: impl Into<Axes>, dtype: DType) -> Result<Array> {
        self.reduce(Reducer::NanSum, axes.into(), dtype).during("nansum")
    }

    /// The mean of the elements that are not NaN, like `numpy.nanmean`.
    pub fn nanmean(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.nanmean_as(axes, mean_dtype(self))
    }

    /// [`nanmean`](Self::nanmean) in `dtype`, which must be floating-point.
    pub fn nanmean_as(&self, axes: impl Into<Axes>, dtype: DType) -> Result<Array> {
        self.reduce(Reducer::NanMean, axes.into(), dtype).during("nanmean")
    }

    /// The variance of the elements that are not NaN, like `numpy.nanvar`. It is NaN where there are
    /// no more of them than `ddof`.
    pub fn nanvar(&self, axes: impl Into<Axes>, ddof: impl Into<f64>) -> Result<Array> {
        self.spread_skipping_nan(axes.into(), ddof.into(), false).during("nanvar")
    }

    /// The square root of [`nanvar`](Self::nanvar), like `numpy.nanstd`.
    pub fn nanstd(&self, axes: impl Into<Axes>, ddof: impl Into<f64>) -> Result<Array> {
        self.spread_skipping_nan(axes.into(), ddof.into(), true).during("nanstd")
    }

    fn spread_skipping_nan(&self, axes: Axes, ddof: f64, root: bool) -> Result<Array> {
        let reducer = Reducer::Variance { ddof, root, skips_nan: self.dtype().is_inexact() };
        self.reduce(reducer, axes, mean_dtype(self))
    }

    /// The least element that is not NaN, like `numpy.nanmin`. No elements is an error.
    pub fn nanmin(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.extreme(self.skipping_nan(false), axes.into()).during("nanmin")
    }

    /// The greatest element that is not NaN, like `numpy.nanmax`. No elements is an error.
    pub fn nanmax(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.extreme(self.skipping_nan(true), axes.into()).during("nanmax")
    }

    fn skipping_nan(&self, greatest: bool) -> Reducer {
        match self.dtype().is_inexact() {
            true => Reducer::NanExtreme { greatest },
            false => Reducer::Extreme { greatest },
        }
    }

    fn extreme(&self, reducer: Reducer, axes: Axes) -> Result<Array> {
        if let Some(axis) = axes.find_empty(self.shape())? {
            bail!(Value, "axis {axis} of shape {} has no element to pick", Tuple(self.shape()));
        }
        let result = self.reduce(reducer, axes, self.dtype())?;
        // NumPy's positions are in C order, whatever the array's is.
        if matches!(reducer, Reducer::ArgExtreme { .. }) {
            result.into_order(Order::C)
        } else {
            Ok(result)
        }
    }

    pub(crate) fn reduce(&self, reducer: Reducer, axes: Axes, mut dtype: DType) -> Result<Array> {
        let result_dtype = match reducer {
            Reducer::Mean | Reducer::NanMean | Reducer::Variance { .. } if !dtype.is_inexact() => {
                bail!(DType, "cannot accumulate in {dtype}; choose a floating-point dtype")
            }
            Reducer::Variance { .. } => {
                // A real `dtype` sets the precision, and must not drop the imaginary parts.
                dtype = if self.dtype().is_complex() { dtype.complex_for()? } else { dtype };
                dtype.real_part()
            }
            Reducer::ArgExtreme { .. } => DType::I64,
            _ => dtype,
        };
        self.device().info().check_dtype(dtype)?;

        let reduced = axes.resolve_set(self.ndim())?;
        let extents = self.shape().iter().enumerate().filter(|(axis, _)| reduced.contains(*axis));
        let length = extents.map(|(_, extent)| extent).product();
        let is_regrouped =
            reducer == Reducer::Product && dtype.is_inexact() && length > FEW_FACTORS;
        let reducer = if is_regrouped { Reducer::ScaledProduct } else { reducer };
        let folding = Folding::BuiltIn(Reduction { reducer, dtype, length });
        let total = totals(&[self], reduced, folding, &[result_dtype])?.remove(0);
        Ok(keep_reduced(total, reduced, &axes, self.ndim()))
    }
}

/// The totals over `axes` of the accumulators whose parts are `lifted`, cast to `dtypes`.
pub(crate) fn fold_axes(
    lifted: &[&Array],
    axes: &Axes,
    fold: &Fold,
    dtypes: &[DType],
) -> Result<Vec<Array>> {
    let ndim = lifted[0].ndim();
    let reduced = axes.resolve_set(ndim)?;
    let totals = totals(lifted, reduced, Folding::Given(fold.clone()), dtypes)?;
    Ok(totals.into_iter().map(|part| keep_reduced(part, reduced, axes, ndim)).collect())
}

/// The results over the `reduced` axes, in the memory order of the first input's other axes.
fn totals(
    inputs: &[&Array],
    reduced: AxisSet,
    folding: Folding,
    dtypes: &[DType],
) -> Result<SmallVec<[Array; 1]>> {
    let input = inputs[0].layout();
    let kept = input.axes().enumerate().filter(|(axis, _)| !reduced.contains(*axis));
    let kept = Layout::from_axes(kept.map(|(_, axis)| axis), 0);
    let layout = Layout::dense_like(&kept.shape, &[&kept.strides]);
    defer_reduction(Reducing::new(folding, input, reduced), inputs, layout, dtypes)
}

/// Gives `totals` back the `reduced` axes of its input, with length 1, if `axes` asks for that.
fn keep_reduced(totals: Array, reduced: AxisSet, axes: &Axes, ndim: usize) -> Array {
    if !axes.are_kept() {
        return totals;
    }
    let mut kept = totals.layout().axes();
    let axis = |axis| if reduced.contains(axis) { Some((1, 1)) } else { kept.next() };
    totals.with_layout(Layout::from_axes((0..ndim).filter_map(axis), 0))
}
