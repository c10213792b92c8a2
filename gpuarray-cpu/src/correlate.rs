//! The correlation task. For each tile of the result it copies the patch of the input that the window
//! reaches, and then keeps the sums of a block of neighbours in registers.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use gpuarray_core::internal::{Boundary, Correlation, Dims, Omitted, Stretch, zeroed};
use gpuarray_core::{DType, Result};
use smallvec::smallvec;

use crate::cancel::checkpoint;
use crate::lanes::Lanes;
use crate::machine::{Machine, Registers, Scratch};
use crate::math::Real;
use crate::memory::Memory;
use crate::simd::{for_lanes, vectorised};
use crate::team::Team;
use crate::tile::Tile;

/// The most rows and columns of the window whose patch is kept at once.
const CHUNK: [usize; 2] = [128, 512];
/// The elements in a tile, and the most columns of one whose window has several rows.
const TILE: usize = 8192;
const STRIP: usize = 256;
/// Rows of this length are loaded and stored one at a time, which spares a copy.
const LONG_ROW: usize = 128;

pub(crate) fn run(task: &Correlation, buffers: &[&Memory], team: Team) -> Result<()> {
    match task.dtype() {
        DType::F32 => Correlator::<f32, 64>::new(task, buffers)?.run(team),
        _ => Correlator::<f64, 32>::new(task, buffers)?.run(team),
    }
    Ok(())
}

/// It sums `BLOCK` neighbours at a time.
struct Correlator<'a, T, const BLOCK: usize> {
    task: &'a Correlation,
    weights: Vec<T>,
    fill: T,
    load: Machine<'a>,
    store: Machine<'a>,
}

#[derive(Default)]
struct Space {
    machines: Scratch,
    patch: Lanes,
    sums: Lanes,
}

/// Part of the window, and the input's row and column at which its patch starts.
struct Chunk {
    taps: [Range<usize>; 2],
    corner: [isize; 2],
    /// From one row of the patch to the next.
    pitch: usize,
}

impl<'a, T: Real + Send + Sync, const BLOCK: usize> Correlator<'a, T, BLOCK> {
    fn new(task: &'a Correlation, buffers: &[&'a Memory]) -> Result<Self> {
        let (mut weights, mut fill) = (zeroed::<T>(task.taps())?, T::zero());
        let machine = Machine::for_stage(&task.weights, &task.window, buffers);
        let (mut registers, mut rest) = (Registers::default(), &mut weights[..]);
        let limits = whole_rows(task.window[1], machine.lanes());
        Tile::whole(&task.window).for_each_piece(&limits, 0..2, |tile| {
            let results = machine.run(tile, |_| &[], &mut registers);
            let part = rest.split_off_mut(..tile.size()).expect("the tiles cover the window");
            part.copy_from_slice(cast_slice(results[0]));
            fill = pod_read_unaligned(&results[1][..size_of::<T>()]);
        });
        let load = Machine::for_stage(&task.load, &task.input_shape, buffers);
        Ok(Self {
            task,
            weights,
            fill,
            load,
            store: Machine::for_stage(&task.store, &task.shape, buffers),
        })
    }

    fn run(&self, team: Team) {
        let Correlation { shape, window, .. } = self.task;
        let (y, mut limits): (_, Dims) = (self.task.row_axis(), smallvec![1; shape.len()]);
        let widest = if window[0] > 1 || window[1] > CHUNK[1] { STRIP } else { TILE / 4 };
        limits[y + 1] =
            shape[y + 1].div_ceil(shape[y + 1].div_ceil(widest)).next_multiple_of(BLOCK);
        limits[y] = if window[0] > 1 { TILE } else { TILE / 4 } / limits[y + 1];
        team.for_each_tile((shape, &limits, 0..shape.len()), |tile, space| {
            self.finish(tile, space)
        });
    }

    fn finish(&self, tile: &Tile, space: &mut Space) {
        let (task, y) = (self.task, self.task.row_axis());
        let [rows, columns] = [tile.extents[y], tile.extents[y + 1]];
        let sums = cast_slice_mut::<u8, T>(space.sums.resized(rows * columns * size_of::<T>()));
        sums.fill(T::zero());
        for i in (0..task.window[0]).step_by(CHUNK[0]) {
            for j in (0..task.window[1]).step_by(CHUNK[1]) {
                let taps =
                    [i..task.window[0].min(i + CHUNK[0]), j..task.window[1].min(j + CHUNK[1])];
                let corner = [0, 1].map(|a| {
                    (tile.start[y + a] + taps[a].start) as isize - task.before[a] as isize
                });
                // An odd number of cache lines spreads the rows over the cache's sets.
                let width = columns.next_multiple_of(BLOCK) + taps[1].len() - 1;
                let pitch = (width.div_ceil(BLOCK / 4) | 1) * (BLOCK / 4);
                let extents = [rows + taps[0].len() - 1, columns + taps[1].len() - 1];
                let patch =
                    cast_slice_mut(space.patch.resized(extents[0] * pitch * size_of::<T>()));
                let chunk = Chunk { taps, corner, pitch };
                self.copy_patch(tile, &chunk, extents, patch, &mut space.machines.load);
                self.add(&chunk, patch, sums, columns);
            }
        }
        let (mut limits, mut done) = (tile.extents.clone(), 0);
        limits[y..].copy_from_slice(&whole_rows(columns, TILE));
        tile.for_each_piece(&limits, y..y + 2, |piece| {
            self.store.run(piece, |_| cast_slice(&sums[done..]), &mut space.machines.store);
            done += piece.size();
        });
    }

    fn copy_patch(
        &self,
        tile: &Tile,
        chunk: &Chunk,
        extents: [usize; 2],
        patch: &mut [T],
        registers: &mut Registers,
    ) {
        let y = self.task.row_axis();
        let parts = |a: usize| {
            parts_of(chunk.corner[a], extents[a], self.task.input_shape[y + a], self.task.boundary)
        };
        for (down, across) in parts(0).flat_map(|down| parts(1).map(move |across| (down, across))) {
            let mut put = |row: usize, first: usize, elements: &[T]| {
                for place in down.places(row, 1) {
                    let line =
                        &mut patch[place * chunk.pitch..][across.places(first, elements.len())];
                    match across.slope {
                        0 => line.fill(elements[0]),
                        _ => line.copy_from_slice(elements),
                    }
                    if across.slope < 0 {
                        line.reverse();
                    }
                }
            };
            if self.task.boundary == Boundary::Fill && down.slope * across.slope == 0 {
                for place in down.first..down.first + down.length {
                    patch[place * chunk.pitch + across.first..][..across.length].fill(self.fill);
                }
                continue;
            }
            let mut source = tile.clone();
            source.start[y..].copy_from_slice(&[down.least, across.least]);
            source.extents[y..].copy_from_slice(&[down.distinct(), across.distinct()]);
            let mut limits = source.extents.clone();
            limits[y..].copy_from_slice(&whole_rows(across.distinct(), TILE / 2));
            source.for_each_piece(&limits, y..y + 2, |piece| {
                let elements = cast_slice(self.load.run(piece, |_| &[], registers)[0]);
                for (row, elements) in (piece.start[y]..).zip(elements.chunks(piece.extents[y + 1]))
                {
                    put(row, piece.start[y + 1], elements);
                }
            });
        }
    }

    /// Adds the chunk's terms to the `sums`, whose rows have so many `columns`.
    fn add(&self, chunk: &Chunk, patch: &[T], sums: &mut [T], columns: usize) {
        let (Chunk { taps, pitch, .. }, width) = (chunk, self.task.window[1]);
        let weights = &self.weights[taps[0].start * width + taps[1].start..];
        // The rows of a block's patch stay in the first-level cache as it moves down.
        for x in (0..columns).step_by(BLOCK) {
            checkpoint();
            vectorised!({
                for (y, sums) in sums.chunks_mut(columns).enumerate() {
                    let mut block = [T::zero(); BLOCK];
                    for i in 0..taps[0].len() {
                        let line = &patch[(y + i) * pitch + x..][..taps[1].len() + BLOCK - 1];
                        for (elements, &weight) in line.windows(BLOCK).zip(&weights[i * width..]) {
                            for_lanes!(at in block; elements => { block[at] = block[at] + elements[at] * weight; });
                        }
                    }
                    // Left in sight, the loop below would keep the block out of registers.
                    let (mut block, sums) = (std::hint::black_box(block), &mut sums[x..]);
                    let (block, mut has_nan) = (&mut block[..BLOCK.min(sums.len())], false);
                    for_lanes!(at in ; block => { has_nan |= block[at].is_nan(); });
                    if has_nan && self.task.omitted != Omitted::Nothing {
                        self.mend(chunk, patch, [y, x], block);
                    }
                    for_lanes!(at in sums; block => { sums[at] = sums[at] + block[at]; });
                }
            });
        }
    }

    /// A term that should not count adds 0 or else NaN. So this sums each NaN again without them.
    #[cold]
    fn mend(&self, chunk: &Chunk, patch: &[T], [y, x]: [usize; 2], block: &mut [T]) {
        let (task, Chunk { taps, corner, pitch }) = (self.task, chunk);
        let is_inside = |axis: usize, place: usize| {
            (0..task.input_shape[task.row_axis() + axis] as isize)
                .contains(&(corner[axis] + place as isize))
        };
        checkpoint();
        for (x, sum) in (x..).zip(block).filter(|(_, sum)| sum.is_nan()) {
            *sum = T::zero();
            'terms: for (y, i) in (y..).zip(taps[0].clone()) {
                for (x, &weight) in (x..).zip(&self.weights[i * task.window[1]..][taps[1].clone()])
                {
                    let counts = match task.omitted {
                        Omitted::Outside => is_inside(0, y) && is_inside(1, x),
                        _ => !weight.is_zero(),
                    };
                    if counts {
                        *sum = *sum + patch[y * pitch + x] * weight;
                    }
                    if sum.is_nan() {
                        break 'terms;
                    }
                }
            }
        }
    }
}

/// The extents of a piece of rows of `length`, with at most `lanes` elements.
fn whole_rows(length: usize, lanes: usize) -> [usize; 2] {
    if length >= LONG_ROW { [1, length.min(lanes)] } else { [lanes / length, length] }
}

/// Neighbouring places along one axis of a patch, which hold neighbours in the input or one element.
#[derive(Clone, Copy)]
struct Part {
    first: usize,
    length: usize,
    /// The least of their positions in the input, and the step from each to the next.
    least: usize,
    slope: isize,
}

impl Part {
    fn distinct(self) -> usize {
        if self.slope == 0 { 1 } else { self.length }
    }

    /// The places of `count` elements from `position` on.
    fn places(self, position: usize, count: usize) -> Range<usize> {
        let (skipped, end) = (position - self.least, self.first + self.length);
        match self.slope {
            0 => self.first..end,
            1 => self.first + skipped..self.first + skipped + count,
            _ => end - skipped - count..end - skipped,
        }
    }
}

/// The parts of `length` places from the coordinate `start`, on an axis of `extent`.
fn parts_of(
    start: isize,
    length: usize,
    extent: usize,
    boundary: Boundary,
) -> impl Iterator<Item = Part> {
    let (mut next, last) = (start, start + length as isize - 1);
    std::iter::from_fn(move || {
        let from = Some(next).filter(|&next| next <= last)?;
        let Stretch { span, offset, slope } = Stretch::around(from, extent as isize, boundary);
        next = span.1.min(last) + 1;
        let least = (offset + slope * from).min(offset + slope * (next - 1)) as usize;
        Some(Part { first: (from - start) as usize, length: (next - from) as usize, least, slope })
    })
}
