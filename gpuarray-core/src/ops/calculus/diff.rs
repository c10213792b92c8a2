//! Differences between neighbours.

use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::expr::BinaryOp;
use crate::layout::{Order, resolve_axis};
use crate::ops::elementwise::binary;

/// One kernel takes up to this many orders. Its subtractions grow with the square of that.
const ORDERS_AT_ONCE: usize = 6;

/// # Sampled functions
impl Array {
    /// Each element along `axis` less the one before it, `order` times over, like `numpy.diff`.
    /// Booleans give whether they differ. As in NumPy, order 0 gives a view of the array itself.
    ///
    /// # Errors
    /// If `order` is positive and the array is 0-d or the axis is out of range, or a high order
    /// needs more memory than the device has.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 4, 9, 16])?;
    /// assert_eq!(a.diff(1, -1)?.to_vec::<i32>()?, [3, 5, 7]);
    /// assert_eq!(a.diff(2, -1)?.to_vec::<i32>()?, [2, 2]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn diff(&self, order: usize, axis: isize) -> Result<Array> {
        if order == 0 {
            return Ok(self.view());
        }
        if self.ndim() == 0 {
            bail!(Shape, "diff: a 0-d array has no neighbours");
        }
        let axis = resolve_axis(axis, self.ndim()).during("diff")?;
        let length = self.shape()[axis].saturating_sub(order);
        if length == 0 || self.size() == 0 {
            return self.narrowed(axis, 0, length).try_copy(Order::C);
        }
        if order > ORDERS_AT_ONCE {
            // Each step is stored. A vast broadcast view would otherwise take steps without end.
            self.device()
                .info()
                .check_fits(self.size() * self.dtype().itemsize())
                .during("diff")?;
        }
        let mut orders = (1..=order).rev().step_by(ORDERS_AT_ONCE);
        let step = |array: Array, left: usize| array.fused_diff(left.min(ORDERS_AT_ONCE), axis);
        orders.try_fold(self.view(), step).during("diff")
    }

    /// Subtracts shifted views of this array, since a slice of a difference would be stored first.
    fn fused_diff(&self, order: usize, axis: usize) -> Result<Array> {
        let op = if self.dtype() == DType::Bool { BinaryOp::NotEqual } else { BinaryOp::Subtract };
        let length = self.shape()[axis] - order;
        let mut terms: Vec<_> = (0..=order).map(|i| self.narrowed(axis, i, length)).collect();
        while terms.len() > 1 {
            let differences = terms.windows(2).map(|pair| binary(op, &pair[1], &pair[0]));
            terms = differences.collect::<Result<_>>()?;
        }
        Ok(terms.swap_remove(0))
    }
}
