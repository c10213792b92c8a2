//! Statistics.

use gpuarray::{Array, BinRule, Bins, QuantileMethod, Scalar};
use gpuarray_core::internal::{Moments, Quantiles};

use crate::convert::{ArrayLike, Flag, Over, Type, worded};

worded!(Method(QuantileMethod):
    "linear" => QuantileMethod::Linear,
    "lower" => QuantileMethod::Lower,
    "higher" => QuantileMethod::Higher,
    "nearest" => QuantileMethod::Nearest,
    "midpoint" => QuantileMethod::Midpoint,
    "inverted_cdf" => QuantileMethod::InvertedCdf,
    "averaged_inverted_cdf" => QuantileMethod::AveragedInvertedCdf,
    "closest_observation" => QuantileMethod::ClosestObservation,
    "interpolated_inverted_cdf" => QuantileMethod::InterpolatedInvertedCdf,
    "hazen" => QuantileMethod::Hazen,
    "weibull" => QuantileMethod::Weibull,
    "median_unbiased" => QuantileMethod::MedianUnbiased,
    "normal_unbiased" => QuantileMethod::NormalUnbiased,
);

worded!(Rule(BinRule):
    "auto" => BinRule::Auto,
    "fd" => BinRule::FreedmanDiaconis,
    "doane" => BinRule::Doane,
    "scott" => BinRule::Scott,
    "stone" => BinRule::Stone,
    "rice" => BinRule::Rice,
    "sturges" => BinRule::Sturges,
    "sqrt" => BinRule::Sqrt,
);

/// The number of even bins, any edges, and any range. Edges that have a range are even.
type Binning = (usize, Option<ArrayLike>, Option<[f64; 2]>);

fn bins_of((count, edges, range): &Binning) -> Bins<'_> {
    match (edges, *range) {
        (None, None) => Bins::Count(*count),
        (None, Some([first, last])) => Bins::Range(*count, first, last),
        (Some(edges), None) => Bins::Edges(edges),
        (Some(edges), Some([first, last])) => Bins::Spaced(edges, first, last),
    }
}

functions! {
    median(x: ArrayLike, axes: Over, keepdims: Flag) => x.median(axes.kept(keepdims));
    nanmedian(x: ArrayLike, axes: Over, keepdims: Flag) => x.nanmedian(axes.kept(keepdims));
    quantiles(x: ArrayLike, q: Vec<f64>, dtype: Option<Type>, axes: Over, keepdims: Flag, method: Method, weights: Option<ArrayLike>, skips_nan: bool) => {
        let wanted = Quantiles { q: &q, dtype: dtype.map(|dtype| dtype.0), axes: axes.kept(keepdims), skips_nan };
        weights.map_or_else(|| wanted.of(&x, method.0), |weights| wanted.weighted(&x, &weights))
    };
    ptp(x: ArrayLike, axes: Over, keepdims: Flag) => x.ptp(axes.kept(keepdims));
    average(x: ArrayLike, axes: Over, keepdims: Flag, weights: ArrayLike)
        => x.average_and_weight(axes.kept(keepdims), &weights);
    nanvar(x: ArrayLike, axes: Over, keepdims: Flag, ddof: f64)
        => x.nanvar(axes.kept(keepdims), ddof);
    nanstd(x: ArrayLike, axes: Over, keepdims: Flag, ddof: f64)
        => x.nanstd(axes.kept(keepdims), ddof);
    mean_where(x: ArrayLike, axes: Over, keepdims: Flag, dtype: Option<Type>, mask: ArrayLike, skips_nan: bool) casting(x, dtype)
        => Moments { axes: axes.kept(keepdims), dtype: dtype.map(|dtype| dtype.0), mask: Some(&mask), skips_nan }.mean(&x);
    spread(x: ArrayLike, axes: Over, keepdims: Flag, dtype: Option<Type>, mask: Option<ArrayLike>, skips_nan: bool, mean: Option<ArrayLike>, ddof: f64, root: bool) casting(x, dtype) => {
        let moments = Moments { axes: axes.kept(keepdims), dtype: dtype.map(|dtype| dtype.0), mask: mask.as_deref(), skips_nan };
        moments.spread(&x, mean.as_deref(), ddof, root)
    };
    histogram(x: ArrayLike, bins: Binning, weights: Option<ArrayLike>, density: bool) => {
        let histogram = if density { Array::histogram_density } else { Array::histogram };
        histogram(&x, bins_of(&bins), weights.as_deref())
    };
    histogram_bin_edges(x: ArrayLike, bins: Binning) => x.histogram_bin_edges(bins_of(&bins));
    histogram_bin_count(x: ArrayLike, rule: Rule, range: Option<[f64; 2]>)
        => x.histogram_bin_count(rule.0, range).map(Scalar::from);
    histogramdd(coordinates: Vec<ArrayLike>, bins: Vec<Binning>, weights: Option<ArrayLike>, density: bool) => {
        let histogram = if density { gpuarray::histogramdd_density } else { gpuarray::histogramdd };
        let (counts, edges) = histogram(&coordinates, &Vec::from_iter(bins.iter().map(bins_of)), weights.as_deref())?;
        Ok(Vec::from_iter([counts].into_iter().chain(edges)))
    };
    cov(x: ArrayLike, ddof: f64, dtype: Option<Type>) casting(x, dtype)
        => dtype.map_or_else(|| x.cov(ddof), |dtype| x.cov_as(ddof, dtype.0));
    cov_weighted(x: ArrayLike, ddof: f64, frequencies: Option<ArrayLike>, weights: Option<ArrayLike>)
        => x.cov_weighted(ddof, frequencies.as_deref(), weights.as_deref());
    corrcoef(x: ArrayLike, dtype: Option<Type>) casting(x, dtype)
        => dtype.map_or_else(|| x.corrcoef(), |dtype| x.corrcoef_as(dtype.0));
}
