//! Rules that choose how many even bins a histogram has.

use std::f64::consts::PI;

use super::edges::{check_real, checked_range, extremes, on_host};
use super::method::{QuantileMethod, Rounded};
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::reductions::reduce::mean_dtype;
use crate::ops::sorting::search::Side;

/// Stone's rule tries at least this many numbers of bins.
const FEWEST_TRIED: usize = 100;

/// A rule for the width of the bins of `n` elements. Those of integers are at least 1 wide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BinRule {
    /// The narrower of `Sturges` and `FreedmanDiaconis`, with the latter held to `2 √n` bins.
    #[default]
    Auto,
    /// Twice the interquartile range, over `∛n`. Outliers do not sway it.
    FreedmanDiaconis,
    /// `Sturges`, with more bins for skewed elements.
    Doane,
    /// About 3.5 standard deviations, over `∛n`.
    Scott,
    /// The least squared error under cross-validation, among up to `√n` or 100 bins.
    Stone,
    /// `2 ∛n` bins.
    Rice,
    /// `log2(n) + 1` bins.
    Sturges,
    /// `√n` bins.
    Sqrt,
}

/// # Statistics: how many bins
impl Array {
    /// How many even bins `rule` gives a [`histogram`](Self::histogram) over `range`, or else from
    /// the least element to the greatest. It goes by the elements in that range, and waits for the
    /// device.
    ///
    /// # Errors
    /// If the array is complex, or the range is reversed or not finite.
    ///
    /// ```
    /// use gpuarray::{BinRule, Bins, DType};
    /// let a = gpuarray::device("cpu")?.arange(0, 16, 1, DType::F32)?;
    /// assert_eq!(a.histogram_bin_count(BinRule::Sturges, Some([0.0, 30.0]))?, 10);
    /// assert_eq!(a.histogram(Bins::Rule(BinRule::Sqrt), None)?.0.to_vec::<i64>()?, [4, 4, 4, 4]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn histogram_bin_count(&self, rule: BinRule, range: Option<[f64; 2]>) -> Result<usize> {
        bin_count(self, rule, range).during("histogram_bin_count")
    }
}

pub(super) fn bin_count(x: &Array, rule: BinRule, range: Option<[f64; 2]>) -> Result<usize> {
    check_real(x)?;
    let range = range.map(|range| checked_range(1, range)).transpose()?;
    let mut x = if x.dtype() == DType::Bool { x.cast(DType::U8)? } else { x.view() };
    if let Some([first, last]) = range {
        x = x.compress(&f::logical_and(f::greater_equal(&x, first)?, f::less_equal(&x, last)?)?)?;
    }
    if x.size() == 0 {
        return Ok(1);
    }
    let ends = extremes(&x)?;
    checked_range(1, ends)?;
    if ends[0] == ends[1] {
        return Ok(1);
    }
    let sample = Sample { span: Rounded::new(ends[1] - ends[0], mean_dtype(&x)).0, x, ends, range };
    let width = sample.width(rule)?;
    if width == 0.0 {
        return Ok(1);
    }
    let width = if sample.x.dtype().is_integer() { width.max(1.0) } else { width };
    let count = match range {
        Some([first, last]) => (last - first) / width,
        // NumPy keeps this rule in the elements' dtype, which matters where `n` is a cube.
        None if rule == BinRule::Rice => sample.rounded(sample.span / width),
        None => sample.span / width,
    };
    if count.is_nan() || count >= isize::MAX as f64 {
        bail!(Value, "the rule {rule:?} cannot cover the range with bins of width {width}");
    }
    Ok((count.ceil() as usize).max(1))
}

/// Elements that are finite, within any range, and not all equal.
struct Sample {
    x: Array,
    /// The least and the greatest.
    ends: [f64; 2],
    span: f64,
    range: Option<[f64; 2]>,
}

impl Sample {
    fn rounded(&self, value: f64) -> f64 {
        Rounded::new(value, mean_dtype(&self.x)).0
    }

    fn width(&self, rule: BinRule) -> Result<f64> {
        let (x, n) = (&self.x, self.x.size() as f64);
        Ok(match rule {
            BinRule::Sqrt => self.span / n.sqrt(),
            BinRule::Sturges => self.span / (n.log2() + 1.0),
            BinRule::Rice => self.rounded(self.span / self.rounded(2.0 * n.powf(1.0 / 3.0))),
            BinRule::Scott => (24.0 * PI.sqrt() / n).cbrt() * on_host(&x.std(.., 0)?)?[0],
            BinRule::FreedmanDiaconis => {
                let quartiles =
                    on_host(&x.quantiles(&[0.25, 0.75], .., QuantileMethod::Linear)?)?;
                2.0 * (quartiles[1] - quartiles[0]) * n.powf(-1.0 / 3.0)
            }
            BinRule::Auto => {
                let robust = self.width(BinRule::FreedmanDiaconis)?;
                robust.max(self.width(BinRule::Sqrt)? / 2.0).min(self.width(BinRule::Sturges)?)
            }
            BinRule::Doane if x.size() <= 2 => 0.0,
            BinRule::Doane => {
                let x = x.view().into_dtype(mean_dtype(x).widened())?;
                let scores = f::divide(f::subtract(&x, x.mean(..)?)?, x.std(.., 0)?)?;
                let skewness = on_host(&f::multiply(f::square(&scores)?, scores)?.mean(..)?)?[0];
                let error = (6.0 * (n - 2.0) / ((n + 1.0) * (n + 3.0))).sqrt();
                self.span / (1.0 + n.log2() + (1.0 + skewness.abs() / error).log2())
            }
            BinRule::Stone => {
                let risk = |(less, squares): (usize, u64)| {
                    let width = self.span / (less + 1) as f64;
                    ((2.0 - (n + 1.0) * (squares as f64 / (n * n))) / width, width)
                };
                let risks = self.squared_counts()?.into_iter().enumerate().map(risk);
                risks.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, width)| width)
            }
        })
    }

    /// The sum of the squared counts in 1 bin, in 2 bins, and so on. All their edges are about as
    /// many as the elements, so one sort and one search stand for every histogram.
    fn squared_counts(&self) -> Result<Vec<u64>> {
        let (device, dtype, n) = (self.x.device(), mean_dtype(&self.x), self.x.size());
        let (most, [first, last]) = (n.isqrt().max(FEWEST_TRIED), self.range.unwrap_or(self.ends));
        let spacing = if self.range.is_some() { self.x.inferred(DType::F64) } else { dtype };
        let bins = device.linear(&[most, 1], 1, &[1, 0])?;
        let places = device.coordinates(&[most, most + 1], 1)?;
        let steps = f::divide(last - first, bins.cast(spacing)?)?;
        let edges = f::add(f::multiply(places.cast(spacing)?, steps)?, first)?.into_dtype(dtype)?;
        let before = self.x.reshape(n)?.sort(0)?.searchsorted(edges, Side::Left)?;
        let counts = select(&f::less(places, bins)?, before, n)?.diff(1, 1)?;
        f::square(&counts.cast(DType::U64)?)?.sum(1)?.to_vec()
    }
}
