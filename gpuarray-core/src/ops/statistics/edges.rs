//! The edges of a histogram's bins. An element's bin is always decided by comparing it with them.

use super::bin_rules::{BinRule, bin_count};
use super::method::Rounded;
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{Result, bail};
use crate::layout::{Order, Tuple};
use crate::ops::elementwise::composite::{clip, select};
use crate::ops::elementwise::functions as f;
use crate::ops::manipulation::join::stack;
use crate::ops::reductions::reduce::mean_dtype;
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
    /// As many even bins as the rule finds, from the least element to the greatest.
    Rule(BinRule),
    /// Even bins from the first number to the second, whose edges the caller has spaced.
    #[doc(hidden)]
    Spaced(&'a Array, f64, f64),
}

/// Edges that are known not to decrease, in a contiguous array of their own.
pub(super) struct Edges {
    pub array: Array,
    /// The first and the last, if they are evenly spaced and all differ.
    even: Option<[f64; 2]>,
}

impl Edges {
    /// Those of a histogram along one axis, where even bins must have a width.
    pub fn distinct(x: &Array, bins: Bins) -> Result<Self> {
        let edges = Self::new(x, bins, mean_dtype(x))?;
        if edges.even.is_none() && !matches!(bins, Bins::Edges(_)) {
            let (dtype, count) = (edges.array.dtype(), edges.count());
            bail!(Value, "{dtype} cannot tell apart the edges of {count} bins in so small a range");
        }
        Ok(edges)
    }

    /// They are in `dtype`, unless they are given or span the elements.
    pub fn new(x: &Array, bins: Bins, dtype: DType) -> Result<Self> {
        check_real(x)?;
        match bins {
            Bins::Count(count) if x.size() == 0 => {
                Self::new(x, Bins::Range(count, 0.0, 1.0), dtype)
            }
            Bins::Count(count) => Self::spanning(x, count),
            Bins::Rule(rule) => Self::new(x, Bins::Count(bin_count(x, rule, None)?), dtype),
            Bins::Range(count, first, last) => {
                let [first, last] = checked_range(count, [first, last])?;
                let edges = x.device().linspace(first..=last, count.saturating_add(1), dtype)?;
                Self::even(edges, [first, last])
            }
            Bins::Edges(edges) => Self::given(x, edges),
            Bins::Spaced(edges, first, last) => {
                let range = checked_range(edges.size().saturating_sub(1), [first, last])?;
                Self::even(edges.try_copy(Order::C)?, range)
            }
        }
    }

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

    fn spanning(x: &Array, count: usize) -> Result<Self> {
        // Here NumPy spaces the edges in their own dtype, and not in f64.
        let dtype = mean_dtype(x);
        let rounded = |value: f64| Rounded::new(value, dtype).0;
        let [first, last] = checked_range(count, extremes(x)?)?.map(rounded);
        let step = rounded(last - first) / rounded(count as f64);
        let places = x.device().arange(0, count.saturating_add(1), 1, DType::I64)?;
        let edges = f::add(f::multiply(places.cast(dtype)?, step)?, first)?;
        Self::even(select(&f::equal(places, count)?, last, edges)?, [first, last])
    }

    fn even(array: Array, range: [f64; 2]) -> Result<Self> {
        let [lower, upper] = both_sides(&array);
        let all_differ: bool = f::less(lower, upper)?.all(..)?.item()?;
        Ok(Self { array, even: all_differ.then_some(range) })
    }

    /// The number of bins.
    pub fn count(&self) -> usize {
        self.array.size().saturating_sub(1)
    }

    /// Whether each element is in a bin, of which there must be one, and if so in which.
    pub fn locate(&self, x: &Array) -> Result<(Array, Array)> {
        let count = self.count();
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
        Ok((is_inside, clip(&bins, 0, count - 1)?))
    }

    /// A bin within one of each element's, if arithmetic can find that and so spare a search.
    fn estimate(&self, x: &Array) -> Result<Option<Array>> {
        let Some([first, last]) = self.even else { return Ok(None) };
        let (count, dtype) = (self.count(), self.array.dtype());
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

pub(super) fn check_real(x: &Array) -> Result<()> {
    if x.dtype().is_complex() {
        bail!(DType, "not defined for {}", x.dtype());
    }
    Ok(())
}

/// The least and greatest elements, in the dtype of the edges. It waits for the device.
pub(super) fn extremes(x: &Array) -> Result<[f64; 2]> {
    let ends = on_host(&stack(&[x.min(..)?, x.max(..)?], 0)?)?;
    Ok([ends[0], ends[1]])
}

/// The elements of a real array.
pub(super) fn on_host(x: &Array) -> Result<Vec<f64>> {
    match x.inferred(DType::F64) {
        DType::F64 => x.cast(DType::F64)?.to_vec(),
        narrow => Ok(x.cast(narrow)?.to_vec::<f32>()?.into_iter().map(f64::from).collect()),
    }
}

/// Each bin's lower edge, and each one's upper edge.
fn both_sides(edges: &Array) -> [Array; 2] {
    [0, 1].map(|start| edges.narrowed(0, start, edges.size().saturating_sub(1)))
}

/// The range of `count` even bins. One without width is given a width of 1.
pub(super) fn checked_range(count: usize, [first, last]: [f64; 2]) -> Result<[f64; 2]> {
    if count == 0 {
        bail!(Value, "there must be at least one bin");
    } else if !(first.is_finite() && last.is_finite() && first <= last) {
        bail!(Value, "the range from {first} to {last} must be finite, and must not be reversed");
    }
    Ok(if first == last { [first - 0.5, last + 0.5] } else { [first, last] })
}
