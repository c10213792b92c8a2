//! Reductions over any axes.

use smallvec::smallvec;

use crate::array::{Array, produce, produce_all};
use crate::dtype::{DType, Kind};
use crate::error::{During, Result, bail};
use crate::expr::{Builder, Fold, Reducer, Reduction, Regs, Takes};
use crate::graph::{Fusing, Load, Loads, Producer};
use crate::layout::{Axes, AxisSet, Dims, Layout, Tuple};
use crate::task::{Operand, Reduce, Stage, Task};

/// The dtype of a sum or product: integers widen to 64 bits.
pub(super) fn total_dtype(dtype: DType) -> DType {
    match dtype.kind() {
        Kind::Bool | Kind::Signed => DType::I64,
        Kind::Unsigned => DType::U64,
        _ => dtype,
    }
}

/// The dtype of a mean: integers give f64.
fn mean_dtype(dtype: DType) -> DType {
    Takes::Quotient.dtype(dtype, dtype)
}

/// Reductions. `axes` is one axis, a list such as `[0, 2]`, `..` for all, or any of those within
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
    pub fn sum(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.sum_as(axes, total_dtype(self.dtype()))
    }

    /// [`sum`](Self::sum) in `dtype`.
    pub fn sum_as(&self, axes: impl Into<Axes>, dtype: DType) -> Result<Array> {
        self.reduce(Reducer::Sum, axes.into(), dtype).during("sum")
    }

    /// The product, like `numpy.prod`. Integers and `bool` multiply in 64 bits.
    pub fn prod(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.prod_as(axes, total_dtype(self.dtype()))
    }

    /// [`prod`](Self::prod) in `dtype`.
    pub fn prod_as(&self, axes: impl Into<Axes>, dtype: DType) -> Result<Array> {
        self.reduce(Reducer::Product, axes.into(), dtype).during("prod")
    }

    /// The mean, like `numpy.mean`. Integers and `bool` give f64.
    pub fn mean(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.mean_as(axes, mean_dtype(self.dtype()))
    }

    /// [`mean`](Self::mean) in `dtype`, which must be floating-point.
    pub fn mean_as(&self, axes: impl Into<Axes>, dtype: DType) -> Result<Array> {
        self.reduce(Reducer::Mean, axes.into(), dtype).during("mean")
    }

    /// The variance, like `numpy.var`, with `n - ddof` as the divisor. It takes one pass, and
    /// stays accurate beside a large mean. The result is always real.
    pub fn var(&self, axes: impl Into<Axes>, ddof: impl Into<f64>) -> Result<Array> {
        self.var_as(axes, ddof, mean_dtype(self.dtype()))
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
    pub fn std(&self, axes: impl Into<Axes>, ddof: impl Into<f64>) -> Result<Array> {
        self.std_as(axes, ddof, mean_dtype(self.dtype()))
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
    pub fn min(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.extreme(Reducer::Extreme { greatest: false }, axes.into()).during("min")
    }

    /// The greatest element, or NaN if there is one, like `numpy.max`. No elements is an error.
    pub fn max(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.extreme(Reducer::Extreme { greatest: true }, axes.into()).during("max")
    }

    /// The i64 position of the first NaN, else of the first least element, like `numpy.argmin`.
    ///
    /// Over several axes, positions count in C order. No elements is an error.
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
        self.nanmean_as(axes, mean_dtype(self.dtype()))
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
        self.reduce(reducer, axes, mean_dtype(self.dtype()))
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
        if let Some(axis) = axes.resolve(self.ndim())?.into_iter().find(|&a| self.shape()[a] == 0) {
            bail!(Value, "axis {axis} of shape {} has no element to pick", Tuple(self.shape()));
        }
        self.reduce(reducer, axes, self.dtype())
    }

    fn reduce(&self, reducer: Reducer, axes: Axes, mut dtype: DType) -> Result<Array> {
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
        let (layout, length) = totals_layout(self.layout(), reduced);
        let reducing = Reducing {
            reduction: Reduction { reducer, dtype, length },
            shape: self.shape().into(),
            axes: reduced,
        };
        let totals = produce(reducing, &[self], Fusing::Once, layout, result_dtype)?;
        Ok(keep_reduced(totals, reduced, &axes, self.ndim()))
    }
}

/// The totals over `axes` of the accumulators whose parts are `lifted`, cast to `dtypes`.
pub(crate) fn fold_axes(
    lifted: &[&Array],
    axes: &Axes,
    fold: &Fold,
    dtypes: &[DType],
) -> Result<Vec<Array>> {
    let (first, reduced) = (lifted[0], axes.resolve_set(lifted[0].ndim())?);
    let folding = Folding { fold: fold.clone(), shape: first.shape().into(), axes: reduced };
    let (layout, _) = totals_layout(first.layout(), reduced);
    let totals = produce_all(folding, &[lifted], Fusing::Once, layout, dtypes)?;
    Ok(totals.into_iter().map(|part| keep_reduced(part, reduced, axes, first.ndim())).collect())
}

/// The layout of the totals over the `reduced` axes of `input`, and how many elements each has.
fn totals_layout(input: &Layout, reduced: AxisSet) -> (Layout, usize) {
    let axes = |wanted| {
        input.axes().enumerate().filter(move |(axis, _)| reduced.contains(*axis) == wanted)
    };
    let kept = Layout::from_axes(axes(false).map(|(_, axis)| axis), 0);
    let length = axes(true).map(|(_, (extent, _))| extent).product();
    (Layout::dense_like(&kept.shape, &[&kept.strides]), length)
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

/// A built-in reduction over `axes` of `shape`.
struct Reducing {
    reduction: Reduction,
    shape: Dims,
    axes: AxisSet,
}

impl Producer for Reducing {
    fn results(&self, store: &mut Builder) -> Regs {
        let state = store.arguments(self.reduction.identity().iter().map(|part| part.dtype));
        smallvec![self.reduction.finish(store, &state)]
    }

    fn task(&self, mut loads: Loads, store: Stage) -> Task {
        let (Self { reduction, shape, axes }, Load { mut stage, values }) = (self, loads.remove(0));
        let position = reduction.position_dtype().map(|dtype| {
            let reduced = (0..shape.len()).filter(|&axis| axes.contains(axis));
            let strides = Layout::dense(shape, reduced).strides;
            stage.read(Operand { buffer: None, dtype, offset: 0, strides })
        });
        let state = reduction.lift(&mut stage.expr, values[0], position);
        Task::Reduce(Reduce::new(shape, *axes, stage.finish(state), reduction.fold(), store))
    }
}

/// A reduction whose inputs and results are the parts of its accumulator.
struct Folding {
    fold: Fold,
    shape: Dims,
    axes: AxisSet,
}

impl Producer for Folding {
    fn results(&self, store: &mut Builder) -> Regs {
        store.arguments(self.fold.dtypes()).into()
    }

    fn task(&self, mut loads: Loads, store: Stage) -> Task {
        let Load { stage, values } = loads.remove(0);
        let load = stage.finish(values.into_vec());
        Task::Reduce(Reduce::new(&self.shape, self.axes, load, self.fold.clone(), store))
    }
}
