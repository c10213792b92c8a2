//! The elements of each result of an order statistic, as one line.

use crate::array::Array;
use crate::dtype::{DType, Element};
use crate::error::Result;
use crate::layout::{Axes, Dims};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::offsets::Offsets;

/// `array` with the axes that are not among `axes` first, and then those merged into one.
pub(super) fn lines_of(array: &Array, axes: &Axes) -> Result<Array> {
    let reduced = axes.resolve_set(array.ndim())?;
    let (within, across): (Dims, Dims) = (0..array.ndim()).partition(|&a| reduced.contains(a));
    let mut merged: Dims = across.iter().map(|&axis| array.shape()[axis]).collect();
    merged.push(within.iter().map(|&axis| array.shape()[axis]).product());
    array
        .with_layout(array.layout().permuted(across.into_iter().chain(within)))
        .reshape(&merged[..])
}

/// The shape of a reduction of `array` over `axes`.
pub(super) fn reduced_shape(array: &Array, axes: &Axes) -> Result<Dims> {
    let reduced = axes.resolve_set(array.ndim())?;
    let extent = |(axis, &extent)| match reduced.contains(axis) {
        true => axes.are_kept().then_some(1),
        false => Some(extent),
    };
    Ok(array.shape().iter().enumerate().filter_map(extent).collect())
}

/// Sorted lines, whose first axis is the rank. Any NaN is last.
pub(super) struct Ranked(pub Array);

impl Ranked {
    pub fn new(array: &Array, axes: &Axes) -> Result<Self> {
        lines_of(array, axes)?.sort(-1)?.moveaxis(-1, 0).map(Self)
    }

    /// Only these `ranks` and the last may be read. Long lines are then not sorted.
    pub fn for_ranks(lines: &Array, mut ranks: Vec<usize>) -> Result<Self> {
        let last = lines.shape()[lines.ndim() - 1].saturating_sub(1);
        ranks.iter_mut().for_each(|rank| *rank = last.min(*rank));
        ranks.extend(lines.dtype().is_inexact().then_some(last));
        ranks.sort_unstable();
        ranks.dedup();
        lines.sort_for(&ranks)?.moveaxis(-1, 0).map(Self)
    }

    pub fn len(&self) -> usize {
        self.0.shape()[0]
    }

    /// How many elements of each line are not NaN.
    pub fn counts(&self) -> Result<Array> {
        f::equal(&self.0, &self.0)?.sum(0)
    }

    /// The elements of the i64 `ranks`, or of the nearest that there are. Those have a first axis
    /// of their own, and broadcast against the lines.
    pub fn at(&self, ranks: &Array) -> Result<Array> {
        let mut shape = Dims::from(self.0.shape());
        shape[0] = ranks.shape()[0];
        self.0.gather(&Offsets::along(&self.0, 0, ranks, &shape)?)
    }

    /// `values` along a first axis, so that they broadcast against the lines.
    pub fn column<T: Element>(&self, values: &[T]) -> Result<Array> {
        let mut shape = Dims::from_elem(1, self.0.ndim());
        shape[0] = values.len();
        match *values {
            // This needs no upload.
            [value] => self.0.device().full(&shape[..], value, T::DTYPE),
            _ => self.0.device().from_slice(values)?.reshape(&shape[..]),
        }
    }

    /// A [`column`](Self::column) in the device's widest float.
    pub fn real_column(&self, values: &[f64]) -> Result<Array> {
        match self.0.inferred(DType::F64) {
            DType::F64 => self.column(values),
            _ => self.column(&Vec::from_iter(values.iter().map(|&value| value as f32))),
        }
    }

    /// `result`, or NaN for a line that has one.
    pub fn unless_nan(&self, result: Array) -> Result<Array> {
        if !self.0.dtype().is_inexact() {
            return Ok(result);
        }
        let last = self.0.narrowed(0, self.len() - 1, 1).squeeze(0)?;
        let last = last.broadcast_to(result.shape())?;
        select(&f::isnan(&last)?, last, result)
    }
}
