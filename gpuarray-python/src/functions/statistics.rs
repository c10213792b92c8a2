//! Statistics.

use gpuarray::{Array, Bins, QuantileMethod, Result};

use crate::convert::{ArrayLike, Flag, Over, Type, worded};

worded!(Method(QuantileMethod):
    "linear" => QuantileMethod::Linear,
    "lower" => QuantileMethod::Lower,
    "higher" => QuantileMethod::Higher,
    "nearest" => QuantileMethod::Nearest,
    "midpoint" => QuantileMethod::Midpoint,
);

fn histogram(
    x: &Array,
    bins: Bins,
    weights: Option<&Array>,
    density: bool,
) -> Result<(Array, Array)> {
    if density { x.histogram_density(bins, weights) } else { x.histogram(bins, weights) }
}

functions! {
    median(x: ArrayLike, axes: Over, keepdims: Flag) => x.median(axes.kept(keepdims));
    quantile(x: ArrayLike, q: f64, axes: Over, keepdims: Flag, method: Method)
        => x.quantile(q, axes.kept(keepdims), method.0);
    quantiles(x: ArrayLike, q: Vec<f64>, dtype: Type, axes: Over, keepdims: Flag, method: Method)
        => x.quantiles_of(&q, dtype.0, axes.kept(keepdims), method.0);
    nanvar(x: ArrayLike, axes: Over, keepdims: Flag, ddof: f64)
        => x.nanvar(axes.kept(keepdims), ddof);
    nanstd(x: ArrayLike, axes: Over, keepdims: Flag, ddof: f64)
        => x.nanstd(axes.kept(keepdims), ddof);
    even_histogram(x: ArrayLike, count: usize, range: Option<[f64; 2]>, weights: Option<ArrayLike>, density: bool) => {
        let bins = range.map_or(Bins::Count(count), |[first, last]| Bins::Range(count, first, last));
        histogram(&x, bins, weights.as_deref(), density)
    };
    spaced_histogram(x: ArrayLike, edges: ArrayLike, range: [f64; 2], weights: Option<ArrayLike>, density: bool)
        => histogram(&x, Bins::Spaced(&edges, range[0], range[1]), weights.as_deref(), density);
    edged_histogram(x: ArrayLike, edges: ArrayLike, weights: Option<ArrayLike>, density: bool)
        => histogram(&x, Bins::Edges(&edges), weights.as_deref(), density);
    cov(x: ArrayLike, ddof: f64, dtype: Option<Type>) casting(x, dtype)
        => dtype.map_or_else(|| x.cov(ddof), |dtype| x.cov_as(ddof, dtype.0));
    cov_weighted(x: ArrayLike, ddof: f64, frequencies: Option<ArrayLike>, weights: Option<ArrayLike>)
        => x.cov_weighted(ddof, frequencies.as_deref(), weights.as_deref());
    corrcoef(x: ArrayLike, dtype: Option<Type>) casting(x, dtype)
        => dtype.map_or_else(|| x.corrcoef(), |dtype| x.corrcoef_as(dtype.0));
}
