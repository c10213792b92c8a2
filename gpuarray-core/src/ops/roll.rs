//! Cyclic shifts.

use smallvec::{SmallVec, smallvec};

use super::composite::select;
use super::elementwise::functions as f;
use super::grid::Grid;
use crate::array::{Array, Index};
use crate::error::{During, Result, bail};
use crate::layout::{Axes, Integers, Layout, Order, Tuple, resolve_axis};

/// From this size a processor copies a roll's blocks faster than it computes each element's place.
const COPIED_FROM: usize = 1 << 16;
/// Each rolled axis doubles the number of blocks.
const MOST_COPIED_AXES: usize = 3;

impl Array {
    /// A copy whose elements have moved `shifts` places along `axes`, those that pass one end
    /// coming in at the other, like `numpy.roll`.
    ///
    /// One shift serves for several axes, and several shifts of one axis add up. `..` rolls the
    /// flattened array and keeps the shape.
    ///
    /// # Errors
    /// If an axis is out of range, or the two lists differ in length and neither has one item.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4, 5, 6])?.reshape((2, 3))?;
    /// assert_eq!(a.roll(1, ..)?.to_vec::<i32>()?, [6, 1, 2, 3, 4, 5]);
    /// assert_eq!(a.roll([1, -1], [0, 1])?.to_vec::<i32>()?, [5, 6, 4, 2, 3, 1]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn roll(&self, shifts: impl Into<Integers>, axes: impl Into<Axes>) -> Result<Array> {
        let shifts = shifts.into().values;
        match axes.into().listed() {
            Some(axes) => self.roll_along(&shifts, axes),
            None => self.roll_flat(shifts.iter().sum()),
        }
        .during("roll")
    }

    fn roll_along(&self, shifts: &[i128], axes: &[isize]) -> Result<Array> {
        let pairs = match (shifts.len(), axes.len()) {
            (1, pairs) | (pairs, 1) => pairs,
            (pairs, other) if pairs == other => pairs,
            _ => bail!(Shape, "the shifts {} do not pair with axes {}", Tuple(shifts), Tuple(axes)),
        };
        let mut totals: SmallVec<[Option<i128>; 4]> = smallvec![None; self.ndim()];
        for (&shift, &axis) in shifts.iter().cycle().zip(axes.iter().cycle()).take(pairs) {
            *totals[resolve_axis(axis, self.ndim())?].get_or_insert(0) += shift;
        }
        let rolled = totals.into_iter().zip(self.shape()).enumerate();
        let rolled = rolled.filter_map(|(axis, (total, &extent))| {
            total.filter(|_| extent > 1).map(|shift| (axis, shift))
        });
        let rolled: SmallVec<[_; 4]> = rolled.collect();
        let is_on_cpu = self.device().info().backend == "cpu";
        if is_on_cpu && self.size() >= COPIED_FROM && rolled.len() <= MOST_COPIED_AXES {
            let result = self.empty_like()?;
            self.copy_rolled(&result, &rolled)?;
            return Ok(result);
        }
        let grid = Grid::over(self, self.shape())?;
        let position = |(axis, shift)| {
            Ok((axis, before_shift(grid.coordinate(axis)?, shift, self.shape()[axis])?))
        };
        grid.pick(self, rolled.into_iter().map(position).collect::<Result<_>>()?)
    }

    /// Cuts the array in two along each of the `rolled` axes, and swaps the parts on their way.
    fn copy_rolled(&self, to: &Array, rolled: &[(usize, i128)]) -> Result<()> {
        let Some((&(axis, shift), others)) = rolled.split_first() else {
            return to.at([Index::ELLIPSIS]).set(self);
        };
        let wrapping = shift.rem_euclid(self.shape()[axis] as i128) as usize;
        let staying = self.shape()[axis] - wrapping;
        let parts = [(0, wrapping, staying), (staying, 0, wrapping)];
        parts.into_iter().filter(|part| part.2 > 0).try_for_each(|(start, new_start, length)| {
            let place = to.narrowed(axis, new_start, length);
            self.narrowed(axis, start, length).copy_rolled(&place, others)
        })
    }

    fn roll_flat(&self, shift: i128) -> Result<Array> {
        if self.size() < 2 {
            return self.try_copy(Order::C);
        }
        let flat = self.reshape(self.size())?;
        let grid = Grid::over(&flat, self.shape())?;
        let counted = grid.linear(0, &Layout::contiguous(self.shape(), Order::C).strides)?;
        flat.gather(&f::multiply(before_shift(counted, shift, self.size())?, flat.strides()[0])?)
    }
}

/// Where the element at each position was before the shift.
fn before_shift(positions: Array, shift: i128, extent: usize) -> Result<Array> {
    let moved = f::subtract(positions, shift.rem_euclid(extent as i128) as usize)?;
    select(&f::less(&moved, 0)?, f::add(&moved, extent)?, &moved)
}
