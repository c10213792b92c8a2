//! The runs of equal elements in sorted lines.

use crate::array::Array;
use crate::dtype::DType;
use crate::error::Result;
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::compact::Chosen;
use crate::ops::indexing::offsets::Offsets;
use crate::s;

/// Each element along the last axis but the first, and the one before it.
pub(super) fn neighbours(x: &Array) -> Result<[Array; 2]> {
    Ok([x.index(s![..., 1..])?, x.index(s![..., ..-1])?])
}

/// Whether each element starts a run along the sorted last axis.
pub(super) fn starts(sorted: &Array, equal_nan: bool) -> Result<Array> {
    let [this, previous] = neighbours(sorted)?;
    let mut differs = f::not_equal(this, &previous)?;
    if equal_nan && sorted.dtype().is_inexact() {
        // Only NaN follows a NaN.
        differs = f::logical_and(differs, f::equal(&previous, &previous)?)?;
    }
    after_first(sorted.shape(), differs)
}

/// An array of `shape` that is true first along its last axis, and is `rest` after that.
pub(super) fn after_first(shape: &[usize], rest: Array) -> Result<Array> {
    let all = rest.device().ones(shape, DType::Bool)?;
    all.at(s![..., 1..]).set(rest)?;
    Ok(all)
}

/// The number of each element's run along the last axis, at the place in `order` that it came from.
pub(super) fn numbers(is_first: &Array, order: &Array) -> Result<Array> {
    let (device, shape) = (order.device(), order.shape());
    let numbers = f::subtract(is_first.cumulative_sum(-1)?, 1)?;
    let unsorted = device.empty(shape, DType::I64)?;
    let always = device.filled_with(true.into(), DType::Bool)?.broadcast_to(shape)?;
    // Each line of the order is a permutation, so each element is written once.
    let offsets = Offsets::along(&unsorted, shape.len() - 1, order, shape)?;
    unsorted.scatter_where(&always, &offsets, &numbers)?;
    Ok(unsorted)
}

/// The runs of one line, which have been counted.
pub(super) struct Runs {
    pub is_first: Array,
    pub firsts: Chosen,
}

impl Runs {
    pub fn new(is_first: Array) -> Result<Self> {
        Ok(Self { firsts: Chosen::by(&is_first)?, is_first })
    }

    pub fn lengths(&self) -> Result<Array> {
        let (device, length) = (self.is_first.device(), self.is_first.size());
        let starts = self.firsts.of(&device.linear(&[length], 0, &[1])?)?;
        let ends = starts.full_like(length)?;
        ends.at(s![..-1]).set(starts.index(s![1..])?)?;
        f::subtract(ends, starts)
    }
}
