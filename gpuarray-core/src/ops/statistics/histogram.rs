//! Histograms. An element's bin is always decided by comparing it with the edges that are returned.

use crate::array::Array;
use crate::dtype::{Constant, DType, Kind, Scalar};
use crate::error::{During, Result, bail};
use crate::layout::{Order, Tuple};
use crate::ops::elementwise::composite::{clip, select};
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::tally;
use crate::ops::manipulation::join::stack;
use crate::ops::reductions::reduce::total_dtype;
use crate::ops::sorting::search::Side;

/// Among this many even bins, f32 arithmetic finds an element's bin or one next to it.
const MOST_ESTIMATED: usize = 1 << 16;

/// The bins of [`Array::histogram`]. Each includes its lower edge, and the last its upper one too.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Bins<'a> {
    /// This many even bins, from the least element to the greatest.
    Count(usize),
    /// This many even bins, from the first number to the second.
    Range(usize, f64, f64),
    /// The bins between these edges, which must not decrease.
    Edges(&'a Array),
    /// Even bins from the first number to the second, whose edges the caller has spaced.
    #[doc(hidden)]
    Spaced(&'a Array, f64, f64),
}

impl Array {
    /// How many elements fall in each bin, and the bins' edges, like `numpy.histogram`.
    ///
    /// The counts are i64. With `weights` they are their sums, in the weights' dtype, added in no
    /// fixed order. NaN and elements beyond the edges are left out. Checking the edges waits for
    /// the device.
    ///
    /// # Errors
    /// If the array is complex, `weights` has another shape, the range is reversed or not finite,
    /// there are no even bins or more than the dtype can tell apart, or given edges decrease.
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
        let density = || {
            let (counts, edges) = histogram(self, bins, weights)?;
            let heights = f::divide(&counts, edges.diff(1, 0)?.cast(self.inferred(DType::F64))?)?;
            Ok((f::divide(heights, counts.sum(..)?)?, edges))
        };
        density().during("histogram_density")
    }
}

fn histogram(x: &Array, bins: Bins, weights: Option<&Array>) -> Result<(Array, Array)> {
    if x.dtype().is_complex() {
        bail!(DType, "not defined for {}", x.dtype());
    }
    weights.iter().try_for_each(|weights| weights.check_on(x.device()))?;
    if let Some(weights) = weights.filter(|weights| weights.shape() != x.shape()) {
        let (ours, theirs) = (Tuple(x.shape()), Tuple(weights.shape()));
        bail!(Shape, "weights of shape {theirs} do not match the shape {ours}");
    }
    let edges = match bins {
        Bins::Count(count) => Edges::spanning(x, count)?,
        Bins::Range(count, first, last) => Edges::between(x, count, [first, last])?,
        Bins::Edges(edges) => Edges::given(x, edges)?,
        Bins::Spaced(edges, first, last) => {
            let range = checked_range(edges.size().saturating_sub(1), [first, last])?;
            Edges::even(edges.try_copy(Order::C)?, range)?
        }
    };
    let dtype = weights.map_or(DType::I64, Array::dtype);
    let count = edges.array.size().saturating_sub(1);
    if count == 0 {
        return Ok((x.device().zeros(0, dtype)?, edges.array));
    }
    let wide = match dtype.kind() {
        Kind::Float | Kind::Complex => x.inferred(dtype.promote(DType::F64)),
        _ => total_dtype(dtype),
    };
    let weights = weights.map(|weights| weights.cast(wide)).transpose()?;
    let totals = tally(edges.bins_of(x)?, weights.as_ref(), count + 1, wide)?;
    Ok((totals.narrowed(0, 0, count).cast(dtype)?, edges.array))
}

/// Edges that are known to be in order, in a contiguous array of their own.
struct Edges {
    array: Array,
    /// The first and the last, if they are evenly spaced.
    even: Option<[f64; 2]>,
}

impl Edges {
    fn given(x: &Array, edges: &Array) -> Result<Self> {
        edges.check_on(x.device())?;
        if edges.ndim() != 1 {
            bail!(Shape, "the edges must be 1-D, not of shape {}", Tuple(edges.shape()));
        }
        let array = edges.try_copy(Order::C)?;
        let [lower, upper] = both_sides(&array);
        if f::greater(lower, upper)?.any(..)?.item()? {
            bail!(Value, "the edges must not decrease; `sort` them");
        }
        Ok(Self { array, even: None })
    }

    fn between(x: &Array, count: usize, range: [f64; 2]) -> Result<Self> {
        let [first, last] = checked_range(count, range)?;
        let edges = x.device().linspace(first..=last, count.saturating_add(1), edge_dtype(x))?;
        Self::even(edges, [first, last])
    }

    fn spanning(x: &Array, count: usize) -> Result<Self> {
        if x.size() == 0 {
            return Self::between(x, count, [0.0, 1.0]);
        }
        let dtype = edge_dtype(x);
        let ends = stack(&[x.min(..)?, x.max(..)?], 0)?.cast(dtype.widened())?;
        let ends = match ends.dtype() {
            DType::F32 => ends.to_vec::<f32>()?.into_iter().map(f64::from).collect(),
            _ => ends.to_vec::<f64>()?,
        };
        // Here NumPy spaces the edges in their own dtype, and not in f64.
        let rounded = |value: f64| Constant::cast(value, dtype).scalar().cast::<f64>();
        let [first, last] = checked_range(count, [ends[0], ends[1]])?.map(rounded);
        let step = rounded(last - first) / rounded(count as f64);
        let places = x.device().arange(0, count.saturating_add(1), 1, DType::I64)?;
        let edges = f::add(f::multiply(places.cast(dtype)?, step)?, first)?;
        Self::even(select(&f::equal(places, count)?, last, edges)?, [first, last])
    }

    fn even(array: Array, [first, last]: [f64; 2]) -> Result<Self> {
        let [lower, upper] = both_sides(&array);
        if !f::less(&lower, upper)?.all(..)?.item::<bool>()? {
            let (count, dtype) = (lower.size(), array.dtype());
            bail!(Value, "{dtype} cannot hold the edges of {count} bins from {first} to {last}");
        }
        Ok(Self { array, even: Some([first, last]) })
    }

    /// Each element's bin, or one past the last for an element that is in none.
    fn bins_of(&self, x: &Array) -> Result<Array> {
        let count = self.array.size() - 1;
        let edge = |place| self.array.narrowed(0, place, 1).squeeze(0);
        let bins = match self.estimate(x)? {
            Some(near) => {
                let is_below = f::less(x, self.array.gather_clamped(&near)?)?;
                let is_above = f::greater_equal(x, self.array.gather_clamped(&f::add(&near, 1)?)?)?;
                f::subtract(f::add(near, is_above)?, is_below)?
            }
            None => f::subtract(self.array.searchsorted(x, Side::Right)?, 1)?,
        };
        let is_inside =
            f::logical_and(f::greater_equal(x, edge(0)?)?, f::less_equal(x, edge(count)?)?)?;
        select(&is_inside, clip(&bins, 0, count - 1)?, count)
    }

    /// A bin within one of each element's, if arithmetic can find that and so spare a search.
    fn estimate(&self, x: &Array) -> Result<Option<Array>> {
        let Some([first, last]) = self.even else { return Ok(None) };
        let (count, dtype) = (self.array.size() - 1, self.array.dtype());
        let scale = count as f64 / (last - first);
        if count > MOST_ESTIMATED || dtype.is_half() || scale.max(last - first) > dtype.max_finite()
        {
            return Ok(None);
        }
        let place = f::multiply(f::subtract(x.view().into_dtype(dtype)?, first)?, scale)?
            .cast(DType::I32)?;
        clip(&place, 0, count - 1)?.cast(DType::I64).map(Some)
    }
}

fn edge_dtype(x: &Array) -> DType {
    x.inferred(Scalar::Float(0.0).promote(x.dtype()))
}

/// Each bin's lower edge, and each one's upper edge.
fn both_sides(edges: &Array) -> [Array; 2] {
    [0, 1].map(|start| edges.narrowed(0, start, edges.size().saturating_sub(1)))
}

/// The range of `count` even bins. One without width is given a width of 1.
fn checked_range(count: usize, [first, last]: [f64; 2]) -> Result<[f64; 2]> {
    if count == 0 {
        bail!(Value, "there must be at least one bin");
    } else if !(first.is_finite() && last.is_finite() && first <= last) {
        bail!(Value, "the range from {first} to {last} must be finite, and must not be reversed");
    }
    Ok(if first == last { [first - 0.5, last + 0.5] } else { [first, last] })
}
