//! Statistics and bounding boxes of labelled objects.

use std::ops::Range;

use gpuarray_core::internal::During;
use gpuarray_core::{Array, DType, IndexMode, Kind, PadMode, Result, Side, Ufunc};
use gpuarray_core::{checked, s, stack};

use super::grid::{coordinates, dense_strides, position_dtype, slice_along};

/// The objects that some labels mark, ready to be measured. Its methods are SciPy's `sum_labels`,
/// `mean` and their kin, and each gives a result with the shape of the index.
///
/// Sums are f64 where the device has that, and are added in no fixed order. Each method waits for
/// the device. It fails if its input is complex, or does not broadcast with the labels.
///
/// ```
/// use gpuarray::scipy::ndimage::Objects;
/// use gpuarray::{array, assert_close};
/// let image = array![[1.0, 3.0, 9.0], [9.0, 9.0, 5.0]]?;
/// let objects = Objects::new(&array![[1, 1, 0], [0, 0, 2]]?, &array![1, 2]?)?;
/// assert_close!(objects.mean(&image)?, [2, 5]);
/// assert_close!(objects.center_of_mass(&image)?, [[0.0, 0.75], [1.0, 2.0]]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Debug)]
pub struct Objects {
    /// Each element's place in the sorted index. Those of no object come one after the last.
    bins: Array,
    /// The bin of each entry of the index.
    chosen: Array,
}

impl Objects {
    /// The objects whose `labels` are listed in `index`, which may have any order and repeats.
    ///
    /// # Errors
    /// If the arrays are on different devices.
    pub fn new(labels: &Array, index: &Array) -> Result<Self> {
        let count = index.size();
        let sorted = index.reshape(-1)?.sort(0)?;
        let mut bins = sorted.searchsorted(labels, Side::Left)?;
        if count > 0 {
            let is_listed = checked::equal(sorted.take(&bins, 0, IndexMode::Clip)?, labels)?;
            bins = checked::select(&is_listed, bins, count)?;
        }
        let chosen = sorted.searchsorted(index, Side::Left)?;
        Ok(Self { bins: checked::astype(&bins, position_dtype(count))?, chosen })
    }

    /// How many elements each object has, as i64.
    pub fn count(&self) -> Result<Array> {
        self.pick(&self.tally(&self.bins.reshape(-1)?, None)?).during("count")
    }

    /// The sum of `input` over each object, like `scipy.ndimage.sum_labels`.
    #[doc(alias = "sum_labels")]
    pub fn sum(&self, input: &Array) -> Result<Array> {
        let sum = |[bins, values]: [Array; 2]| self.pick(&self.tally(&bins, Some(&values))?);
        self.flat(input).and_then(sum).during("sum_labels")
    }

    /// The mean of `input` over each object, or NaN for an empty one.
    pub fn mean(&self, input: &Array) -> Result<Array> {
        let mean = |[bins, values]: [Array; 2]| {
            self.pick(&(self.tally(&bins, Some(&values))? / self.tally(&bins, None)?))
        };
        self.flat(input).and_then(mean).during("mean")
    }

    /// The mean squared distance of `input` from each object's mean, or NaN for an empty one.
    pub fn variance(&self, input: &Array) -> Result<Array> {
        let variance = |[bins, values]: [Array; 2]| {
            let counts = self.tally(&bins, None)?;
            let means = self.tally(&bins, Some(&values))? / &counts;
            let squares = (values - means.take(&bins, 0, IndexMode::Clip)?).square();
            self.pick(&(self.tally(&bins, Some(&squares))? / counts))
        };
        self.flat(input).and_then(variance).during("variance")
    }

    /// The square root of the [`variance`](Self::variance).
    pub fn standard_deviation(&self, input: &Array) -> Result<Array> {
        Ok(self.variance(input)?.sqrt())
    }

    /// The least of `input` in each object, or 0 for an empty one. As in SciPy, NaN counts as the
    /// greatest value.
    pub fn minimum(&self, input: &Array) -> Result<Array> {
        self.extreme(input, Ufunc::FMin, Ufunc::Maximum).during("minimum")
    }

    /// The greatest of `input` in each object, or 0 for an empty one.
    pub fn maximum(&self, input: &Array) -> Result<Array> {
        self.extreme(input, Ufunc::Maximum, Ufunc::FMin).during("maximum")
    }

    /// Each object's mean coordinates, weighted by `input`, along one more axis at the end.
    pub fn center_of_mass(&self, input: &Array) -> Result<Array> {
        let run = || {
            let (device, mass) = (input.device(), self.sum(input)?);
            let along = |axis| {
                let places = coordinates(device, input.shape(), axis)?.astype(mass.dtype());
                Ok(self.sum(&checked::multiply(input, places)?)? / &mass)
            };
            stack(&(0..input.ndim()).map(along).collect::<Result<Vec<_>>>()?, -1)
        };
        run().during("center_of_mass")
    }

    /// The bins and the values, as vectors of one length.
    fn flat(&self, input: &Array) -> Result<[Array; 2]> {
        if input.dtype().kind() == Kind::Complex {
            bail!(DType, "the input must be real; measure its parts one at a time");
        }
        // This is never computed. It checks the shapes and devices.
        let both = checked::equal(input, &self.bins)?;
        let spread = |array: &Array| array.broadcast_to(both.shape())?.reshape(-1);
        Ok([spread(&self.bins)?, spread(input)?])
    }

    fn tally(&self, bins: &Array, weights: Option<&Array>) -> Result<Array> {
        bins.bincount(weights, self.chosen.size() + 1)
    }

    fn pick(&self, totals: &Array) -> Result<Array> {
        totals.take(&self.chosen, 0, IndexMode::Clip)
    }

    fn extreme(&self, input: &Array, better: Ufunc, worse: Ufunc) -> Result<Array> {
        let ([bins, values], count) = (self.flat(input)?, self.chosen.size());
        let zeros = input.device().zeros(self.chosen.shape(), input.dtype())?;
        // The update sorts, so it pays to drop the background first.
        let listed = bins.lt(count).nonzero()?.remove(0);
        if listed.size() == 0 {
            return Ok(zeros);
        }
        let bins = bins.take(&listed, 0, IndexMode::Clip)?;
        let values = values.take(&listed, 0, IndexMode::Clip)?;
        let best =
            checked::astype(&worse.reduce(&values, ..)?.broadcast_to(count)?, input.dtype())?;
        best.at(s![&bins]).apply(better, values)?;
        checked::select(&self.pick(&self.tally(&bins, None)?)?.gt(0), self.pick(&best)?, zeros)
    }
}

/// The bounding box of each label from 1 to `max_label`, or to the greatest, like
/// `scipy.ndimage.find_objects`. A label that does not occur has `None`.
///
/// Only the boxes come to the host.
///
/// # Errors
/// If `labels` are complex.
///
/// ```
/// use gpuarray::scipy::ndimage::find_objects;
/// let boxes = find_objects(&gpuarray::array![[1, 1, 0], [0, 1, 3]]?, None)?;
/// assert_eq!(boxes, [Some(vec![0..2, 0..2]), None, Some(vec![1..2, 2..3])]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn find_objects(
    labels: &Array,
    max_label: Option<usize>,
) -> Result<Vec<Option<Vec<Range<usize>>>>> {
    let corners = corners(labels, max_label).during("find_objects")?;
    let range = |ends: &[i64]| ends[0] as usize..(1 - ends[1]) as usize;
    let ranges = |row: &[i64]| row.chunks(2).take(labels.ndim()).map(range).collect();
    let rows = corners.chunks(2 * labels.ndim().max(1));
    Ok(rows.map(|row| (row[1] <= 0).then(|| ranges(row))).collect())
}

/// For each label and axis, the least coordinate and minus the greatest. Both are the size, which
/// is at least 1, for a label that does not occur.
fn corners(labels: &Array, max_label: Option<usize>) -> Result<Vec<i64>> {
    if labels.dtype().kind() == Kind::Complex {
        bail!(DType, "the labels must be real, not {}", labels.dtype());
    }
    let labels = if labels.ndim() == 0 { labels.reshape(1)? } else { labels.view() };
    let (shape, last) = (labels.shape(), labels.ndim() - 1);
    let whole = || checked::astype(&labels, DType::I64);
    let count = match max_label {
        Some(count) => count,
        None if labels.size() == 0 => 0,
        None => whole()?.max(..)?.item::<i64>()?.max(0) as usize,
    };
    let index = position_dtype(labels.size());
    let corners = labels.device().full((count, 2 * shape.len()), labels.size().max(1), index)?;
    if labels.size() > 0 && count > 0 {
        // Only the ends of runs along the last axis can be extreme.
        let mut widths = vec![(0, 0); shape.len()];
        widths[last] = (1, 1);
        let padded = whole()?.pad(&widths, PadMode::Constant(0.into()))?;
        let (before, after) = (..shape[last], 2..);
        let own = whole()?;
        let is_end = own.ne(slice_along(&padded, last, before)?)
            | own.ne(slice_along(&padded, last, after)?);
        let ends = (is_end & own.gt(0) & own.le(count)).reshape(-1)?.nonzero()?.remove(0);
        drop((own, padded));
        let mut columns = Vec::new();
        for (stride, &extent) in dense_strides(shape).into_iter().zip(shape) {
            let at = checked::remainder(checked::floor_divide(&ends, stride)?, extent)?;
            columns.extend([at.astype(index), (-at).astype(index)]);
        }
        let rows = labels.reshape(-1)?.take(&ends, 0, IndexMode::Clip)?.astype(DType::I64) - 1;
        corners.at(s![&rows]).minimum(stack(&columns, 1)?)?;
    }
    corners.to_vec_as()
}
