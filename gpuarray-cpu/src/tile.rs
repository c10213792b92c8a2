//! Cuts a task's shape into boxes that fit the cache, and walks the elements of one.

use std::ops::Range;

use gpuarray_core::internal::{Dims, Operand};
use smallvec::smallvec;

/// The elements in a tile, where the program has no say in it.
pub(crate) const LANES: usize = 1024;
/// A shorter run costs more to set up than to copy.
const SHORT_RUN: usize = 8;
/// A run this long is better used where it lies, as a tile of its own, than copied next to others.
const LONG_RUN: usize = 128;
/// The side of the square in which a transposed operand is turned.
const SIDE: usize = 64;

/// Consecutive ranges of `size` that cover `0..end`.
pub(crate) fn blocks(end: usize, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    (0..end).step_by(size).map(move |at| at..end.min(at + size))
}

/// A box within a task's shape.
#[derive(Clone)]
pub(crate) struct Tile {
    pub start: Dims,
    pub extents: Dims,
}

/// How an operand's elements lie in a tile.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spacing {
    /// One after another, in the order of the lanes.
    Dense,
    /// All lanes have the same element.
    Uniform,
    Strided,
}

impl Tile {
    pub fn whole(shape: &[usize]) -> Self {
        Self { start: smallvec![0; shape.len()], extents: Dims::from_slice(shape) }
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.extents.iter().product()
    }

    /// The same box, seen along these of its axes only.
    pub fn along(&self, axes: Range<usize>) -> Self {
        let part = |all: &Dims| Dims::from_slice(&all[axes.clone()]);
        Self { start: part(&self.start), extents: part(&self.extents) }
    }

    /// The offset of the first element under `strides`, and how the others follow it.
    #[inline]
    pub fn locate(&self, strides: &[isize]) -> (isize, Spacing) {
        let (mut offset, mut lanes, mut is_dense, mut is_uniform) = (0, 1, true, true);
        for ((&start, &extent), &stride) in self.start.iter().zip(&self.extents).zip(strides).rev()
        {
            offset += start as isize * stride;
            is_dense &= extent == 1 || stride == lanes;
            is_uniform &= extent == 1 || stride == 0;
            lanes *= extent as isize;
        }
        match (is_dense, is_uniform) {
            (true, _) => (offset, Spacing::Dense),
            (_, true) => (offset, Spacing::Uniform),
            _ => (offset, Spacing::Strided),
        }
    }

    /// Halves the first of `axes` that is longer than in `limits`, at a multiple of that limit.
    pub fn split(
        &self,
        limits: &[usize],
        mut axes: impl Iterator<Item = usize>,
    ) -> Option<(Self, Self)> {
        let axis = axes.find(|&axis| self.extents[axis] > limits[axis])?;
        let half = self.extents[axis].div_ceil(limits[axis]).div_ceil(2) * limits[axis];
        let (mut first, mut second) = (self.clone(), self.clone());
        first.extents[axis] = half;
        second.start[axis] += half;
        second.extents[axis] -= half;
        Some((first, second))
    }

    /// How many pieces it makes when cut along `axes` to fit `limits`.
    pub fn pieces(&self, limits: &[usize], axes: Range<usize>) -> usize {
        axes.map(|axis| self.extents[axis].div_ceil(limits[axis])).product()
    }

    /// Calls `each` on those pieces, in C order.
    pub fn for_each_piece(
        &self,
        limits: &[usize],
        axes: Range<usize>,
        mut each: impl FnMut(&Self),
    ) {
        let mut piece = self.clone();
        axes.clone().for_each(|axis| piece.extents[axis] = self.extents[axis].min(limits[axis]));
        'pieces: loop {
            each(&piece);
            for axis in axes.clone().rev() {
                let (next, end) =
                    (piece.start[axis] + limits[axis], self.start[axis] + self.extents[axis]);
                piece.start[axis] = if next < end { next } else { self.start[axis] };
                piece.extents[axis] = limits[axis].min(end - piece.start[axis]);
                if next < end {
                    continue 'pieces;
                }
            }
            return;
        }
    }
}

/// The axes of `shape` from the innermost in memory, as the operand that moves most bytes has them.
pub(crate) fn innermost_first<'a>(
    shape: &[usize],
    operands: impl Iterator<Item = &'a Operand>,
) -> Dims {
    let mut axes: Dims = (0..shape.len()).rev().collect();
    if let Some(largest) = operands.max_by_key(|operand| operand.traffic(shape)) {
        // Broadcast axes go last, and the sort is stable.
        axes.sort_by_key(|&axis| largest.strides[axis].unsigned_abs().wrapping_sub(1));
    }
    axes
}

/// The extents of a tile of about `lanes` elements that keeps each operand's accesses together.
pub(crate) fn tile_limits<'a>(
    shape: &[usize],
    operands: impl Iterator<Item = &'a Operand> + Clone,
    lanes: usize,
) -> Dims {
    if let [length] = *shape {
        return smallvec![length.clamp(1, lanes)];
    }
    let order = innermost_first(shape, operands.clone());
    let (mut limits, mut room): (Dims, _) = (smallvec![1; shape.len()], lanes);
    let Some(&inner) = order.first() else { return limits };
    let moving = operands.filter(|operand| operand.strides[inner] != 0);
    // A transposed operand gets a side of the tile to itself.
    let in_memory = moving.clone().filter(|operand| operand.buffer.is_some());
    let crosswise = in_memory.filter_map(Operand::inner_axis).find(|&axis| axis != inner);
    if let Some(axis) = crosswise {
        limits[axis] = shape[axis].clamp(1, SIDE);
        room = lanes.max(SIDE * SIDE) / limits[axis];
    }
    let mut run = 1;
    for axis in order {
        // A repeated run is copied only once, but repeated positions are not a ramp.
        let has_gap = |operand: &Operand| match (operand.buffer, operand.strides[axis]) {
            (Some(_), 0) => false,
            (None, _) if run < 4 * LONG_RUN => false,
            (_, stride) => stride != operand.strides[inner] * run as isize,
        };
        if crosswise.is_none() && run >= LONG_RUN && moving.clone().any(has_gap) {
            break;
        }
        let growth = shape[axis].div_ceil(limits[axis]).clamp(1, room);
        limits[axis] *= growth;
        room /= growth;
        run *= growth;
    }
    limits
}

/// The extents of as many whole rows as fit a tile, or else of one. A row spans all but the first
/// `outer` axes.
pub(crate) fn whole_rows(shape: &[usize], outer: usize) -> Dims {
    let mut limits = Dims::from_slice(shape);
    let mut room = (LANES / shape[outer..].iter().product::<usize>()).max(1);
    for extent in limits[..outer].iter_mut().rev() {
        *extent = room.min(*extent);
        room /= *extent;
    }
    limits
}

/// Evenly spaced elements of an operand, and the evenly spaced lanes that they go with.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub offset: isize,
    pub stride: isize,
    pub lane: usize,
    pub lane_step: usize,
    pub length: usize,
}

/// Covers a non-empty tile with runs. Lanes number its elements in C order.
#[inline]
pub(crate) fn for_each_run(tile: &Tile, strides: &[isize], mut each: impl FnMut(Run)) {
    // Each axis is a run from the first element. One that continues the one within joins it.
    let (offset, _) = tile.locate(strides);
    let single = Run { offset, stride: 1, lane: 0, lane_step: 1, length: 1 };
    let (mut axes, mut lane_step) = (smallvec::SmallVec::<[Run; 4]>::new(), 1);
    for (&length, &stride) in tile.extents.iter().zip(strides).rev().filter(|axis| *axis.0 > 1) {
        match axes.last_mut() {
            Some(inner) if stride == inner.stride * inner.length as isize => inner.length *= length,
            _ => axes.push(Run { stride, lane_step, length, ..single }),
        }
        lane_step *= length;
    }
    // Lanes are in the cache whatever their order, so runs follow the operand's memory.
    let rank = |axis: &Run| match axis.length >= SHORT_RUN {
        true if axis.stride == 0 && axis.lane_step > 1 => (1, 0),
        true => (0, axis.stride.unsigned_abs()),
        false => (2, SHORT_RUN - axis.length),
    };
    let best = (0..axes.len()).min_by_key(|&axis| rank(&axes[axis]));
    let mut first = best.map_or(single, |axis| axes.remove(axis));
    let across = if axes.is_empty() { single } else { axes.remove(0) };
    let mut at: Dims = smallvec![0; axes.len()];
    'planes: loop {
        let mut run = first;
        for _ in 0..across.length {
            each(run);
            run.offset += across.stride;
            run.lane += across.lane_step;
        }
        for (at, axis) in at.iter_mut().zip(&axes) {
            if *at + 1 < axis.length {
                *at += 1;
                first.offset += axis.stride;
                first.lane += axis.lane_step;
                continue 'planes;
            }
            first.offset -= *at as isize * axis.stride;
            first.lane -= *at * axis.lane_step;
            *at = 0;
        }
        return;
    }
}
