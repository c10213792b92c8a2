//! Repeats of a whole array, or of each element.

use crate::array::{Array, Operand, Term};
use crate::dtype::{DType, Scalar};
use crate::error::{During, Result, bail};
use crate::layout::{Axes, Dims, Integers, Layout, Order, Tuple, checked_size};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::grid::Grid;
use crate::ops::indexing::offsets::Offsets;

/// # Rearranging: repeating
impl Array {
    /// Copies of the array side by side, `counts` of them along the last axes, like `numpy.tile`.
    /// More counts than axes add leading axes.
    ///
    /// # Errors
    /// If a count is negative, or the result would be too large to address.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2])?;
    /// assert_eq!(a.tile(2)?.to_vec::<i32>()?, [1, 2, 1, 2]);
    /// assert_eq!(a.tile([3, 2])?.shape(), [3, 4]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn tile(&self, counts: impl Into<Integers>) -> Result<Array> {
        self.tiled(&counts.into().values).during("tile")
    }

    /// Each element along `axis` several times in a row, like `numpy.repeat`. `..` repeats the
    /// elements of the flattened array.
    ///
    /// `counts` is one integer, or an integer array with one count or one for each position. An
    /// array waits for the device, since the result's shape depends on it.
    ///
    /// # Errors
    /// If the axis is out of range; if the counts are negative, not integers, of another length or
    /// on another device; or if the result would be too large.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let a = cpu.from_slice(&[1, 2, 3])?;
    /// assert_eq!(a.repeat(2, 0)?.to_vec::<i32>()?, [1, 1, 2, 2, 3, 3]);
    /// assert_eq!(a.repeat(cpu.from_slice(&[2, 0, 1])?, 0)?.to_vec::<i32>()?, [1, 1, 3]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn repeat<'a>(
        &self,
        counts: impl Into<Operand<'a>>,
        axis: impl Into<Axes>,
    ) -> Result<Array> {
        self.repeated(counts.into().term(), &axis.into()).during("repeat")
    }

    fn tiled(&self, counts: &[i128]) -> Result<Array> {
        if counts.iter().any(|&count| count < 0) {
            bail!(Value, "the counts {} include a negative one", Tuple(counts));
        }
        let source = self.with_rank_at_least(counts.len())?;
        let mut shape = Dims::from_slice(source.shape());
        for (extent, &count) in shape.iter_mut().rev().zip(counts.iter().rev()) {
            *extent = extent.saturating_mul(count.try_into().unwrap_or(usize::MAX));
        }
        if counts.iter().all(|&count| count == 1) {
            return source.cast(source.dtype());
        }
        let counts = shape.iter().zip(source.shape()).map(|(all, &one)| (all / one.max(1), 0));
        source.copied_along(counts.zip(source.layout().axes()).flat_map(<[_; 2]>::from), &shape)
    }

    /// A copy, in C order and in `shape`, of the view that has these extents and strides.
    fn copied_along(
        &self,
        axes: impl Iterator<Item = (usize, isize)>,
        shape: &[usize],
    ) -> Result<Array> {
        if checked_size(shape, self.dtype())? == 0 {
            return self.device().allocate(Layout::contiguous(shape, Order::C), self.dtype());
        }
        let copy = self.with_axes(axes.filter(|axis| axis.0 != 1)).try_copy(Order::C)?;
        Ok(copy.with_layout(Layout::contiguous(shape, Order::C)))
    }

    fn repeated(&self, counts: Term, axis: &Axes) -> Result<Array> {
        // As in NumPy, a 0-d array counts as a vector.
        let (source, axis) = match axis.resolve_single(self.ndim().max(1))? {
            Some(axis) => (self.with_rank_at_least(1)?, axis),
            None => (self.reshape(self.size())?, 0),
        };
        let counts = match counts {
            Term::Scalar(Scalar::Int(count)) => return source.repeat_evenly(count, axis),
            Term::Scalar(Scalar::Bool(count)) => return source.repeat_evenly(count.into(), axis),
            Term::Scalar(count) => bail!(DType, "the count {count} is not an integer"),
            Term::Array(counts) => counts,
        };
        counts.check_on(self.device())?;
        if counts.dtype().is_inexact() {
            bail!(DType, "the counts are {}; `astype` them to an integer dtype", counts.dtype());
        }
        match *counts.shape() {
            [] | [1] => source.repeat_evenly(least(counts)?, axis),
            [0] if source.shape()[axis] == 0 => source.repeat_evenly(0, axis),
            [length] if length == source.shape()[axis] => source.repeat_unevenly(counts, axis),
            _ => bail!(
                Shape,
                "counts of shape {} do not fit axis {axis} of shape {}",
                Tuple(counts.shape()),
                Tuple(source.shape())
            ),
        }
    }

    /// The grid of a result that has `extent` positions along `axis`.
    fn stretched(&self, axis: usize, extent: usize) -> Result<Grid> {
        let mut shape = Dims::from_slice(self.shape());
        shape[axis] = extent;
        Ok(Grid::over(self, &shape)?.in_order(Order::C))
    }

    fn repeat_evenly(&self, count: i128, axis: usize) -> Result<Array> {
        check_count(count)?;
        let (count, extent) = (usize::try_from(count).unwrap_or(usize::MAX), self.shape()[axis]);
        let (mut shape, mut axes) =
            (Dims::from_slice(self.shape()), Vec::from_iter(self.layout().axes()));
        shape[axis] = extent.saturating_mul(count);
        axes.insert(axis + 1, (count, 0));
        self.copied_along(axes.into_iter(), &shape)
    }

    fn repeat_unevenly(&self, counts: &Array, axis: usize) -> Result<Array> {
        // A copy, so that no other thread can change the counts once they are checked.
        let (device, extent, counts) = (self.device(), counts.size(), &counts.try_copy(Order::C)?);
        let ends = counts.cast(DType::I64)?.cumulative_sum(0)?;
        // The first sum to overflow is negative, so one number tells of either fault.
        let lowest = f::minimum(counts.cast(DType::I64)?, &ends)?.min(..)?;
        let total = select(&f::less(lowest, 0)?, -1, ends.narrowed(0, extent - 1, 1))?;
        let Ok(total) = usize::try_from(total.item::<i64>()?) else {
            check_count(least(counts)?)?;
            bail!(Shape, "the counts add up to an axis too large to address");
        };
        let grid = self.stretched(axis, total)?;
        if grid.layout().size() == 0 {
            return device.allocate(grid.layout().clone(), self.dtype());
        }
        // Each position is written where its run starts, and a running maximum fills the run.
        let dtype = if i32::try_from(extent).is_ok() { DType::I32 } else { DType::I64 };
        let marks = device.zeros(total, dtype)?;
        let starts = f::subtract(ends, counts.cast(DType::I64)?)?;
        marks.scatter_where(
            &f::greater(counts, 0)?,
            &Offsets::clamped(&starts, total)?,
            &device.linear(&[extent], 0, &[1])?,
        )?;
        let positions = grid.look_up(&marks.cumulative_max(0)?, axis)?;
        grid.pick(self, vec![(axis, Offsets::clamped(&positions, extent)?)])
    }
}

/// The least of some integers, read back from the device.
fn least(counts: &Array) -> Result<i128> {
    let least = if counts.size() == 1 { counts.view() } else { counts.min(..)? };
    Ok(match counts.dtype() {
        DType::U64 => least.item::<u64>()?.into(),
        _ => least.cast(DType::I64)?.item::<i64>()?.into(),
    })
}

fn check_count(count: i128) -> Result<()> {
    if count < 0 {
        bail!(Value, "the count {count} is negative");
    }
    Ok(())
}
