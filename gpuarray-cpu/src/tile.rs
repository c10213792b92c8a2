//! Cuts a task's shape into boxes that fit the cache, and walks the elements of one.

use std::ops::Range;

use gpuarray_core::internal::{Dims, Operand};
use rayon::ThreadPool;
use smallvec::smallvec;

/// The most elements in a tile: a few registers of this length fit the first-level cache.
pub(crate) const LANES: usize = 1024;
/// Fewer elements than this are not worth handing to another thread.
pub(crate) const GRAIN: usize = 1 << 16;
/// A shorter run costs more to set up than to copy.
const SHORT_RUN: usize = 8;

/// A box within a task's shape.
#[derive(Clone)]
pub(crate) struct Tile {
    pub start: Dims,
    pub extents: Dims,
}

impl Tile {
    pub fn whole(shape: &[usize]) -> Self {
        Self { start: smallvec![0; shape.len()], extents: shape.into() }
    }

    pub fn size(&self) -> usize {
        self.extents.iter().product()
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
}

/// The extents of a tile of `shape` that keeps each operand's accesses close together.
pub(crate) fn tile_limits<'a>(
    shape: &[usize],
    operands: impl Iterator<Item = &'a Operand> + Clone,
) -> Dims {
    let mut innermost_first: Dims = (0..shape.len()).rev().collect();
    let mut limits: Dims = smallvec![1; shape.len()];
    let mut room = LANES;
    if let Some(largest) = operands.clone().max_by_key(|operand| operand.traffic(shape)) {
        // Broadcast axes go last, and the sort is stable.
        innermost_first.sort_by_key(|&axis| largest.strides[axis].unsigned_abs().wrapping_sub(1));
        // A transposed operand gets a side of the tile to itself.
        let is_crosswise = |operand: &&Operand| {
            let along = innermost_first.first().copied();
            operand.buffer.is_some()
                && along.is_some_and(|along| operand.strides[along] != 0)
                && operand.inner_axis() != along
        };
        if let Some(axis) = operands.clone().find(is_crosswise).and_then(Operand::inner_axis) {
            limits[axis] = shape[axis].clamp(1, LANES.isqrt());
            room /= limits[axis];
        }
    }
    for axis in innermost_first {
        let growth = shape[axis].div_ceil(limits[axis]).clamp(1, room);
        limits[axis] *= growth;
        room /= growth;
    }
    limits
}

/// Runs `first` and `second`, on two threads if there are enough `elements`. Each gets scratch
/// space, of which the second thread needs its own.
pub(crate) fn fork<S: Default + Send, R: Send>(
    elements: usize,
    scratch: &mut S,
    first: impl FnOnce(&mut S) -> R + Send,
    second: impl FnOnce(&mut S) -> R + Send,
) -> (R, R) {
    if elements > GRAIN {
        rayon::join(|| first(scratch), || second(&mut S::default()))
    } else {
        (first(scratch), second(scratch))
    }
}

/// Calls `each` on the pieces of `shape`, cut along `axes` to fit `limits`. A shape of more than
/// [`GRAIN`] elements needs `workers`.
pub(crate) fn for_each_tile<S: Default + Send>(
    workers: Option<&ThreadPool>,
    (shape, limits, axes): (&[usize], &[usize], Range<usize>),
    each: impl Fn(&Tile, &mut S) + Sync,
) {
    let work = || visit(&Tile::whole(shape), (limits, &axes), &mut S::default(), &each);
    workers.map_or_else(work, |workers| workers.install(work));
}

fn visit<S: Default + Send>(
    region: &Tile,
    cuts: (&[usize], &Range<usize>),
    scratch: &mut S,
    each: &(impl Fn(&Tile, &mut S) + Sync),
) {
    let Some((first, second)) = region.split(cuts.0, cuts.1.clone()) else {
        return each(region, scratch);
    };
    fork(
        region.size(),
        scratch,
        |s| visit(&first, cuts, s, each),
        |s| visit(&second, cuts, s, each),
    );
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
    let Tile { start, extents } = tile;
    let offset = start.iter().zip(strides).map(|(&at, &stride)| at as isize * stride).sum();
    let mut run = Run { offset, stride: 1, lane: 0, lane_step: 1, length: 1 };
    let mut lane_steps: Dims = smallvec![1; extents.len()];
    for axis in (1..extents.len()).rev() {
        lane_steps[axis - 1] = lane_steps[axis] * extents[axis];
    }
    let long = (0..extents.len()).rev().find(|&axis| extents[axis] >= SHORT_RUN);
    let Some(along) = long.or_else(|| (0..extents.len()).max_by_key(|&axis| extents[axis])) else {
        return each(run);
    };
    (run.stride, run.lane_step, run.length) = (strides[along], lane_steps[along], extents[along]);

    let mut at: Dims = smallvec![0; extents.len()];
    'runs: loop {
        each(run);
        for axis in (0..extents.len()).rev().filter(|&axis| axis != along) {
            if at[axis] + 1 < extents[axis] {
                at[axis] += 1;
                run.offset += strides[axis];
                run.lane += lane_steps[axis];
                continue 'runs;
            }
            run.offset -= at[axis] as isize * strides[axis];
            run.lane -= at[axis] * lane_steps[axis];
            at[axis] = 0;
        }
        return;
    }
}
