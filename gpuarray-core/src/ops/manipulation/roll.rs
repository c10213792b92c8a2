//! Cyclic shifts.

use smallvec::smallvec;

use crate::array::Array;
use crate::error::{During, Result, bail};
use crate::layout::{Axes, Boundary, Dims, Integers, Layout, Order, Tuple, resolve_axis};
use crate::ops::indexing::grid::Grid;

/// # Rearranging: rolling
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
        let mut starts: Dims = smallvec![0; self.ndim()];
        for (&shift, &axis) in shifts.iter().cycle().zip(axes.iter().cycle()).take(pairs) {
            let axis = resolve_axis(axis, self.ndim())?;
            let extent = self.shape()[axis].max(1) as i128;
            starts[axis] = (starts[axis] as i128 + shift).rem_euclid(extent) as usize;
        }
        let layout = Grid::over(self, self.shape())?.layout().clone();
        self.windowed(layout, &starts, Boundary::Wrap, None)
    }

    fn roll_flat(&self, shift: i128) -> Result<Array> {
        let rolled = self.reshape(self.size())?.roll_along(&[shift], &[0])?;
        Ok(rolled.with_layout(Layout::contiguous(self.shape(), Order::C)))
    }
}
