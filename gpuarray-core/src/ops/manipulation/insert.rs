//! Copies with more positions along an axis, or with fewer.

use super::join::concat;
use crate::array::{Array, Entry, Index, Operand, Term};
use crate::dtype::{DType, Scalar};
use crate::error::{During, Result, bail};
use crate::index::Item;
use crate::layout::{Dims, Order, Tuple, resolve_axis};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::IndexMode;

/// # Rearranging: inserting and deleting
impl Array {
    /// A copy with `values` before the position `at` along `axis`, like `numpy.insert`. They are
    /// cast to this array's dtype, and broadcast over the other axes.
    ///
    /// One integer takes as many positions as `values` has along the axis. A vector of integers takes
    /// one for each, and waits for the device to check them.
    ///
    /// # Errors
    /// If the axis or a position is out of range, `at` is not an integer or a vector of them,
    /// `values` does not broadcast, or the devices differ.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let (a, new) = (cpu.from_slice(&[1, 2, 3])?, cpu.from_slice(&[8, 9])?);
    /// assert_eq!(a.insert(1, &new, 0)?.to_vec::<i32>()?, [1, 8, 9, 2, 3]);
    /// assert_eq!(a.insert(cpu.from_slice(&[3, 0])?, &new, 0)?.to_vec::<i32>()?, [9, 1, 2, 3, 8]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn insert<'a, 'b>(
        &self,
        at: impl Into<Operand<'a>>,
        values: impl Into<Operand<'b>>,
        axis: isize,
    ) -> Result<Array> {
        let inserted = || {
            let axis = resolve_axis(axis, self.ndim())?;
            let values = match values.into().without_extra_axes(self.ndim()).term() {
                Term::Array(values) => values.view().into_dtype(self.dtype())?,
                Term::Scalar(value) => self.device().full((), value, self.dtype())?,
            };
            let values = values.with_rank_at_least(self.ndim())?;
            match at.into().term() {
                Term::Scalar(Scalar::Int(at)) => self.with_run(at, &values, axis),
                Term::Scalar(at) => bail!(DType, "the position {at} is not an integer"),
                Term::Array(at) => self.with_scattered(at, &values, axis),
            }
        };
        inserted().and_then(|all| all.into_order(self.layout().any_order())).during("insert")
    }

    /// A copy without the positions that `at` selects along `axis`, like `numpy.delete`.
    ///
    /// `at` is an integer, a slice, integers or a mask, as [`s!`](crate::s) takes them. All but an
    /// integer or a slice with a step of 1 wait for the device to count what is left.
    ///
    /// # Errors
    /// If the axis or a position is out of range, or a mask has another length.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4])?;
    /// assert_eq!(a.delete(-1, 0)?.to_vec::<i32>()?, [1, 2, 3]);
    /// assert_eq!(a.delete([2, 0, 2], 0)?.to_vec::<i32>()?, [2, 4]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn delete(&self, at: impl Into<Index>, axis: isize) -> Result<Array> {
        let rest = resolve_axis(axis, self.ndim()).and_then(|axis| self.without(at.into(), axis));
        rest.during("delete")
    }

    /// `values` in the shape that `count` positions along `axis` have.
    fn slab_of(&self, values: &Array, axis: usize, count: usize) -> Result<Array> {
        let mut shape = Dims::from_slice(self.shape());
        shape[axis] = count;
        values.broadcast_to(&shape[..])
    }

    fn with_run(&self, at: i128, values: &Array, axis: usize) -> Result<Array> {
        let extent = self.shape()[axis];
        if at.unsigned_abs() > extent as u128 {
            bail!(Index, "position {at} is out of range for axis {axis}, whose extent is {extent}");
        }
        let at = if at < 0 { at + extent as i128 } else { at } as usize;
        let run = self.slab_of(values, axis, values.shape()[axis])?;
        concat(&[self.narrowed(axis, 0, at), run, self.narrowed(axis, at, extent - at)], axis)
    }

    fn with_scattered(&self, at: &Array, values: &Array, axis: usize) -> Result<Array> {
        at.check_on(self.device())?;
        if !at.dtype().is_integer() {
            bail!(DType, "an array of {} cannot give positions; `astype` it", at.dtype());
        }
        let (device, extent, &[count]) = (self.device(), self.shape()[axis], at.shape()) else {
            bail!(Shape, "the positions have shape {}, and are no vector", Tuple(at.shape()));
        };
        let all = concat(&[&self.slab_of(values, axis, count)?, self], axis)?;
        let (least, most) = (-(extent as i64), extent as i64);
        if f::logical_or(f::less(at, least)?, f::greater(at, most)?)?.any(..)?.item::<bool>()? {
            bail!(Index, "a position is out of range for axis {axis}, whose extent is {extent}");
        }
        let at = at.cast(DType::I64)?;
        let at = select(&f::less(&at, 0)?, f::add(&at, extent)?, &at)?;
        // Each new element moves up by the number of new ones before it.
        let order = at.argsort(0)?;
        let places =
            f::add(at.take(&order, 0, IndexMode::Clip)?, device.flat_positions(&[count])?)?;
        let is_old = device.ones(extent + count, DType::Bool)?;
        is_old.at([Index::from(&places)]).set(false)?;
        let sources = f::add(is_old.cumulative_sum(0)?, count as i64 - 1)?;
        sources.at([Index::from(&places)]).set(order)?;
        all.take(sources, axis as isize, IndexMode::Clip)
    }

    fn without(&self, at: Index, axis: usize) -> Result<Array> {
        let extent = self.shape()[axis];
        let order = if let Entry::Basic(_) = at.0 { self.layout().any_order() } else { Order::C };
        let is_simple = matches!(at.0, Entry::Basic(Item::At(_) | Item::Slice(_)));
        if matches!(at.0, Entry::Basic(_)) && !is_simple {
            bail!(Index, "the positions must be a slice, integers or a mask");
        }
        // The axes of length 1 are there so that an error names the right axis.
        let is_kept = self.device().ones(extent, DType::Bool)?.with_rank_at_least(axis + 1)?;
        let mut key = vec![Index::slice(None, None, 1); axis];
        key.push(at);
        let gap = is_simple.then(|| is_kept.index(&key)).transpose()?;
        if let Some(gap) = gap.filter(|gap| gap.flags().is_c_contiguous()) {
            let (start, end) = (gap.layout().offset, gap.layout().offset + gap.size());
            let parts = [self.narrowed(axis, 0, start), self.narrowed(axis, end, extent - end)];
            return concat(&parts, axis)?.into_order(order);
        }
        is_kept.at(key).set(false)?;
        let kept = is_kept.reshape(extent)?.nonzero()?;
        self.take(&kept[0], axis as isize, IndexMode::Clip)?.into_order(order)
    }
}
