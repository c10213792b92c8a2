//! Orders by several keys.

use std::borrow::Borrow;

use super::runs::{numbers, starts};
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::{Order, Tuple, resolve_axis};
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::offsets::Offsets;

/// Up to this many keys take a sort each.
const FEW_KEYS: usize = 8;

/// The i64 indices that sort along `axis` by the last of `keys`, among its equals by the one before
/// it, and so on, like `numpy.lexsort`. The order is that of [`Array::sort`], and is stable.
///
/// # Errors
/// If there are no keys, they differ in shape or device, or `axis` is out of range.
///
/// ```
/// let cpu = gpuarray::device("cpu")?;
/// let (day, month) = (cpu.from_slice(&[9, 30, 2])?, cpu.from_slice(&[5u8, 1, 5])?);
/// assert_eq!(gpuarray::lexsort(&[day, month], 0)?.to_vec::<i64>()?, [1, 2, 0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn lexsort(keys: &[impl Borrow<Array>], axis: isize) -> Result<Array> {
    order_by(&Vec::from_iter(keys.iter().map(Borrow::borrow)), axis).during("lexsort")
}

fn order_by(keys: &[&Array], axis: isize) -> Result<Array> {
    let Some((first, others)) = keys.split_first() else { bail!(Value, "needs at least one key") };
    let (shape, own) = (first.shape(), resolve_axis(axis, first.ndim())?);
    let taken = |x: &Array, order: &Array| x.gather(&Offsets::along(x, own, order, shape)?);
    others.iter().try_fold(first.argsort(axis)?, |order, key| {
        if key.shape() != shape {
            bail!(Shape, "the keys have the shapes {} and {}", Tuple(shape), Tuple(key.shape()));
        }
        taken(&order, &taken(key, &order)?.argsort(axis)?)
    })
}

/// The indices that sort the rows of a matrix, by their first elements first.
pub(super) fn order_of_rows(matrix: &Array) -> Result<Array> {
    let mut keys = matrix.transpose();
    if keys.size() == 0 {
        return keys.device().coordinates(&matrix.shape()[..1], 0);
    }
    let bits = matrix.shape()[0].next_power_of_two().ilog2().max(1) as usize;
    while keys.shape()[0] > FEW_KEYS && 2 * bits < 64 {
        keys = packed(&keys, bits)?;
    }
    order_by(&Vec::from_iter(keys.unstack(0)?.iter().rev()), 0)
}

/// Fewer rows of keys that give the same order. One sort ranks the elements of every row, and an
/// i64 holds the ranks, of `bits` each, of several rows.
fn packed(keys: &Array, bits: usize) -> Result<Array> {
    let (device, count, length) = (keys.device(), keys.shape()[0], keys.shape()[1]);
    let (sorted, order) = keys.try_contiguous(Order::C)?.sort_with_indices(1, false)?;
    let group = (63 / bits).min(count);
    let ranks = device.zeros((count.next_multiple_of(group), length), DType::I64)?;
    ranks
        .narrowed(0, 0, count)
        .at(crate::s![...])
        .set(numbers(&starts(&sorted, true)?, &order)?)?;
    let shifts =
        device.linear(&[group, 1], ((group - 1) * bits) as isize, &[-(bits as isize), 0])?;
    f::bitwise_left_shift(ranks.reshape((count.div_ceil(group), group, length))?, shifts)?.sum(1)
}
