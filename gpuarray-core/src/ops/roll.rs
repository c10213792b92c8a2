//! Cyclic shifts.

use smallvec::{SmallVec, smallvec};

use super::composite::select;
use super::elementwise::functions as f;
use super::grid::Grid;
use crate::array::Array;
use crate::error::{During, Result, bail};
use crate::layout::{Axes, Integers, Layout, Order, Tuple, resolve_axis};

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
            None => self.roll_flat(shifts.iter().map(|&shift| shift as i128).sum()),
        }
        .during("roll")
    }

    fn roll_along(&self, shifts: &[isize], axes: &[isize]) -> Result<Array> {
        let pairs = match (shifts.len(), axes.len()) {
            (1, pairs) | (pairs, 1) => pairs,
            (pairs, other) if pairs == other => pairs,
            _ => bail!(Shape, "the shifts {} do not pair with axes {}", Tuple(shifts), Tuple(axes)),
        };
        let mut totals: SmallVec<[Option<i128>; 4]> = smallvec![None; self.ndim()];
        for (&shift, &axis) in shifts.iter().cycle().zip(axes.iter().cycle()).take(pairs) {
            *totals[resolve_axis(axis, self.ndim())?].get_or_insert(0) += shift as i128;
        }
        let (grid, mut positions) = (Grid::over(self, self.shape())?, Vec::new());
        for (axis, (&extent, total)) in self.shape().iter().zip(totals).enumerate() {
            if let (2.., Some(shift)) = (extent, total) {
                positions.push((axis, before_shift(grid.coordinate(axis)?, shift, extent)?));
            }
        }
        grid.pick(self, positions)
    }

    fn roll_flat(&self, shift: i128) -> Result<Array> {
        if self.size() < 2 {
            return Ok(self.copy());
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
