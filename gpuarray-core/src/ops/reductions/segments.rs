//! `reduceat`: a fold of each segment of an axis.

use super::joining::Joining;
use super::ranges::{Ranges, along, step};
use super::segment_sums::SegmentSums;
use crate::array::{Array, Entry, Index};
use crate::dtype::DType;
use crate::error::{Result, bail, error};
use crate::expr::Ufunc;
use crate::layout::{Dims, Layout, checked_size, resolve_axis};
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::IndexMode;
use crate::ops::manipulation::PadMode;
use crate::ops::manipulation::join::stack;
use crate::runtime::host;

impl Ufunc {
    /// The elements from each of `starts` up to the next joined along `axis`, like `ufunc.reduceat`.
    /// The last segment runs to the end. One whose successor does not start later is its first element.
    ///
    /// `starts` is a vector of integers. If it is on the device it is checked there, which waits.
    /// Dtypes and order are as for [`reduce`](Self::reduce). Where the order is free,
    /// the work is spread evenly whatever the segments' lengths.
    ///
    /// # Errors
    /// If the axis is out of range, or a start is negative or beyond it.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1.0, 2.0, 3.0, 4.0, 5.0])?;
    /// let sums = gpuarray::Ufunc::Add.reduceat(&a, [0, 2, 2, 4], 0)?;
    /// assert_eq!(sums.to_vec::<f64>()?, [3.0, 3.0, 7.0, 5.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn reduceat(self, x: &Array, starts: impl Into<Index>, axis: isize) -> Result<Array> {
        self.method("reduceat", 2, || self.segments(x, starts.into(), axis, None))
    }

    /// [`reduceat`](Self::reduceat) in `dtype`.
    pub fn reduceat_as(
        self,
        x: &Array,
        starts: impl Into<Index>,
        axis: isize,
        dtype: DType,
    ) -> Result<Array> {
        self.method("reduceat", 2, || self.segments(x, starts.into(), axis, Some(dtype)))
    }

    fn segments(
        self,
        x: &Array,
        starts: Index,
        axis: isize,
        dtype: Option<DType>,
    ) -> Result<Array> {
        let (dtype, axis) = (self.total_dtype(x, dtype)?, resolve_axis(axis, x.ndim())?);
        let (starts, do_rise) = checked_starts(x, starts, axis)?;
        let mut shape = Dims::from_slice(x.shape());
        let extent = std::mem::replace(&mut shape[axis], starts.size());
        if checked_size(&shape, dtype)? == 0 {
            return x.device().zeros(&shape[..], dtype);
        }
        if self == Self::Add && do_rise && x.ndim() == 1 {
            let pointers = &starts.pad(&[(0, 1)], PadMode::Constant(extent.into()))?;
            let sums = SegmentSums { pointers, values: x, factors: None, keeps_zeros_signed: true };
            return sums.of(dtype)?.reshape(starts.size());
        }
        let later = starts.narrowed(0, 1, starts.size() - 1);
        let ends = later.pad(&[(0, 1)], PadMode::Constant(extent.into()))?;
        // Each goes on from its first element, and so needs no identity.
        let first = x.take(&starts, axis as isize, IndexMode::Clip)?;
        let [begin, end] = [f::add(&starts, 1)?, ends].map(|it| along(&it, axis, x.ndim()).into());
        // As in NumPy, only the other axes have a say in the memory order.
        let mut strides = x.layout().strides.clone();
        strides[axis] = 0;
        let ranges = Ranges { axis, begin, end, layout: &Layout::dense_like(&shape, &[&strides]) };
        if !self.is_reorderable() {
            return Ok(ranges.fold(&step(self, dtype, dtype, &[x]), &[first], &[x])?.remove(0));
        }
        let joining = Joining::new(self, dtype);
        joining.value(ranges.join(&joining, joining.parts(&first)?, x)?)
    }
}

/// `starts` as an i64 vector on the device, if each is a position along `axis` of `x`, and whether
/// each is beyond the one before.
fn checked_starts(x: &Array, starts: Index, axis: usize) -> Result<(Array, bool)> {
    let extent = x.shape()[axis];
    let out_of_range = |start: i128| {
        error!(Index, "the start {start} is out of range for axis {axis} of extent {extent}")
    };
    match starts.0 {
        Entry::Integers(starts) if starts.shape.len() == 1 => {
            if let Some(bad) = starts.iter().find(|start| !(0..extent as i128).contains(start)) {
                return Err(out_of_range(bad));
            }
            let mut listed = Vec::new();
            host::reserve(&mut listed, starts.shape[0])?;
            listed.extend(starts.iter().map(|start| start as i64));
            Ok((x.device().from_slice(&listed)?, listed.is_sorted_by(|a, b| a < b)))
        }
        Entry::Device(starts) if starts.ndim() == 1 && starts.dtype().is_integer() => {
            starts.check_on(x.device())?;
            // What is checked is a copy, which no other thread can change.
            let starts = starts.cast(DType::I64)?;
            let bad = f::greater_equal(starts.cast(DType::U64)?, extent)?;
            let pairs = starts.size().saturating_sub(1);
            let [earlier, later] =
                [0, starts.size() - pairs].map(|at| starts.narrowed(0, at, pairs));
            let stalls = f::less_equal(later, earlier)?.any(..)?;
            let found = stack(&[bad.any(..)?, stalls], 0)?.to_vec::<bool>()?;
            if found[0] {
                let first = starts.take(bad.argmax(..)?, 0, IndexMode::Clip)?;
                return Err(out_of_range(first.item::<i64>()?.into()));
            }
            Ok((starts, !found[1]))
        }
        Entry::Device(starts) if starts.ndim() == 1 => {
            bail!(DType, "the starts must be integers, not {}", starts.dtype())
        }
        _ => bail!(Value, "the starts must be integers with one axis"),
    }
}
