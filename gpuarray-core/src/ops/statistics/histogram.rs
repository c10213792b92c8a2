//! Histograms of one coordinate, or of several.

use std::borrow::Borrow;

use super::edges::{Bins, Edges};
use crate::array::Array;
use crate::dtype::{DType, Kind};
use crate::error::{During, Result, bail};
use crate::layout::{Dims, Tuple, checked_size};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::tally;
use crate::ops::reductions::reduce::total_dtype;

/// # Statistics: histograms
impl Array {
    /// How many elements fall in each bin, and the bins' edges, like `numpy.histogram`.
    ///
    /// The counts are i64. With `weights` they are their sums, in the weights' dtype, added in no
    /// fixed order. NaN and elements beyond the edges are left out. Checking the edges waits for
    /// the device.
    ///
    /// # Errors
    /// If the array is complex, `weights` has another shape, the range is reversed or not finite,
    /// there are no even bins or more than the dtype can tell apart, given edges decrease, or a
    /// [`Bins::Rule`] has weights.
    ///
    /// ```
    /// use gpuarray::Bins;
    /// let a = gpuarray::device("cpu")?.from_slice(&[0.0, 1.0, 1.5, 2.0, 7.0])?;
    /// let (counts, edges) = a.histogram(Bins::Range(2, 0.0, 2.0), None)?;
    /// assert_eq!(counts.to_vec::<i64>()?, [1, 3]);
    /// assert_eq!(edges.to_vec::<f64>()?, [0.0, 1.0, 2.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn histogram(&self, bins: Bins, weights: Option<&Array>) -> Result<(Array, Array)> {
        histogram(self, bins, weights).during("histogram")
    }

    /// The [`histogram`](Self::histogram), scaled in f64 so that its area is 1: NumPy's `density`.
    ///
    /// # Errors
    /// As for `histogram`.
    pub fn histogram_density(&self, bins: Bins, weights: Option<&Array>) -> Result<(Array, Array)> {
        let with_density =
            |(counts, edges): (Array, Array)| Ok((density(counts, &[&edges])?, edges));
        histogram(self, bins, weights).and_then(with_density).during("histogram_density")
    }

    /// The edges alone of the [`histogram`](Self::histogram), like `numpy.histogram_bin_edges`.
    ///
    /// # Errors
    /// As for `histogram`.
    pub fn histogram_bin_edges(&self, bins: Bins) -> Result<Array> {
        Edges::distinct(self, bins).map(|edges| edges.array).during("histogram_bin_edges")
    }
}

/// How many points fall in each cell of a grid, and its edges along each axis, like
/// `numpy.histogramdd` and `numpy.histogram2d`.
///
/// Each axis has an array of `coordinates` and an entry of `bins`. As in NumPy the counts are f64,
/// as are the edges of a [`Bins::Range`]. All else is as for [`Array::histogram`].
///
/// # Errors
/// As for `histogram`, and if there are no coordinates, they differ in shape or in number from
/// `bins`, or `weights` is complex.
///
/// ```
/// use gpuarray::{Bins, histogramdd};
/// let cpu = gpuarray::device("cpu")?;
/// let (x, y) = (cpu.from_slice(&[0, 0, 1, 4])?, cpu.from_slice(&[0.1, 0.7, 0.9, 0.2])?);
/// let (counts, edges) = histogramdd(&[x, y], &[Bins::Count(2), Bins::Range(2, 0.0, 1.0)], None)?;
/// assert_eq!(counts.to_vec::<f64>()?, [1.0, 2.0, 1.0, 0.0]);
/// assert_eq!(edges[0].to_vec::<f64>()?, [0.0, 2.0, 4.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[doc(alias = "histogram2d")]
pub fn histogramdd(
    coordinates: &[impl Borrow<Array>],
    bins: &[Bins],
    weights: Option<&Array>,
) -> Result<(Array, Vec<Array>)> {
    on_grid(&Vec::from_iter(coordinates.iter().map(Borrow::borrow)), bins, weights)
        .during("histogramdd")
}

/// The [`histogramdd`], scaled so that its integral is 1: NumPy's `density`.
///
/// # Errors
/// As for `histogramdd`.
pub fn histogramdd_density(
    coordinates: &[impl Borrow<Array>],
    bins: &[Bins],
    weights: Option<&Array>,
) -> Result<(Array, Vec<Array>)> {
    let (counts, edges) = histogramdd(coordinates, bins, weights)?;
    Ok((density(counts, &edges).during("histogramdd_density")?, edges))
}

fn histogram(x: &Array, bins: Bins, weights: Option<&Array>) -> Result<(Array, Array)> {
    check_weights(x, &[bins], weights)?;
    let (edges, dtype) = ([Edges::distinct(x, bins)?], weights.map_or(DType::I64, Array::dtype));
    let values = 1 << (8 * x.dtype().itemsize().min(3));
    let counts = if weights.is_none()
        && x.dtype().is_integer()
        && x.dtype().itemsize() <= 2
        && x.size() >= 64 * values
    {
        // It is quicker to count each value, and then to find the bins of only those.
        let least = x.dtype().integer_range().0 as isize;
        let places = f::subtract(x.cast(DType::I64)?, least)?;
        let (each, all) =
            (tally(places, None, values, dtype)?, x.device().linear(&[values], least, &[1])?);
        totals(&[&all.cast(x.dtype())?], &edges, Some(&each), dtype)?
    } else {
        totals(&[x], &edges, weights, dtype)?
    };
    let [edges] = edges;
    Ok((counts, edges.array))
}

fn on_grid(axes: &[&Array], bins: &[Bins], weights: Option<&Array>) -> Result<(Array, Vec<Array>)> {
    let Some(first) = axes.first().filter(|_| axes.len() == bins.len()) else {
        bail!(
            Value,
            "needs bins for each of one or more axes, not {} for {}",
            bins.len(),
            axes.len()
        );
    };
    if let Some(other) = axes.iter().find(|other| other.shape() != first.shape()) {
        let (ours, theirs) = (Tuple(first.shape()), Tuple(other.shape()));
        bail!(Shape, "the coordinates have the shapes {ours} and {theirs}, which must be equal");
    }
    check_weights(first, bins, weights)?;
    if let Some(weights) = weights.filter(|weights| weights.dtype().is_complex()) {
        bail!(DType, "the weights are {}, but must be real", weights.dtype());
    }
    let dtype = first.inferred(DType::F64);
    let edges = axes.iter().zip(bins).map(|(x, &bins)| Edges::new(x, bins, dtype));
    let edges = edges.collect::<Result<Vec<_>>>()?;
    let weights = weights.map(|weights| weights.cast(dtype)).transpose()?;
    let counts = totals(axes, &edges, weights.as_ref(), dtype)?;
    Ok((counts, edges.into_iter().map(|edges| edges.array).collect()))
}

fn check_weights(x: &Array, bins: &[Bins], weights: Option<&Array>) -> Result<()> {
    let Some(weights) = weights else { return Ok(()) };
    if weights.shape() != x.shape() {
        let (ours, theirs) = (Tuple(x.shape()), Tuple(weights.shape()));
        bail!(Shape, "weights of shape {theirs} do not match the shape {ours}");
    } else if bins.iter().any(|bins| matches!(bins, Bins::Rule(_))) {
        bail!(DType, "no rule finds bins for weights; give their number or their edges");
    }
    weights.check_on(x.device())
}

/// The number of points in each cell, or the sum of their weights, cast to `dtype`.
fn totals(
    axes: &[&Array],
    edges: &[Edges],
    weights: Option<&Array>,
    dtype: DType,
) -> Result<Array> {
    let shape: Dims = edges.iter().map(Edges::count).collect();
    checked_size(&shape, DType::I64.promote(dtype))?;
    let size: usize = shape.iter().product();
    if size == 0 {
        return axes[0].device().zeros(&shape[..], dtype);
    }
    let (mut is_inside, mut cells) = edges[0].locate(axes[0])?;
    for (x, edges) in axes.iter().zip(edges).skip(1) {
        let (is_within, bins) = edges.locate(x)?;
        is_inside = f::logical_and(is_inside, is_within)?;
        cells = f::add(f::multiply(cells, edges.count())?, bins)?;
    }
    let wide = match weights.map(|weights| weights.dtype().kind()) {
        None => DType::I64,
        Some(Kind::Float | Kind::Complex) => axes[0].inferred(dtype.promote(DType::F64)),
        Some(_) => total_dtype(dtype),
    };
    let weights = weights.map(|weights| weights.cast(wide)).transpose()?;
    // One more cell takes the points that are in none.
    let places = select(&is_inside, cells, size)?;
    drop(is_inside);
    tally(places, weights.as_ref(), size + 1, wide)?
        .narrowed(0, 0, size)
        .cast(dtype)?
        .reshape(&shape[..])
}

fn density(counts: Array, edges: &[impl Borrow<Array>]) -> Result<Array> {
    let (total, mut heights) = (counts.sum(..)?, counts);
    for (axis, edges) in edges.iter().enumerate() {
        let widths = edges.borrow().diff(1, 0)?.cast(total.inferred(DType::F64))?;
        let mut column = Dims::from_elem(1, heights.ndim());
        column[axis] = widths.size();
        heights = f::divide(heights, widths.reshape(&column[..])?)?;
    }
    f::divide(heights, total)
}
