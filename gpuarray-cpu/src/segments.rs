//! The task that sums segments. Threads take tiles of items, and each stores the segments that end in
//! its own. The parts of those that cross from tile to tile are then added in order.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, pod_read_unaligned};
use gpuarray_core::internal::{Segments, zeroed};
use gpuarray_core::{Complex, DType, Result};
use smallvec::smallvec;

use crate::cancel::checkpoint;
use crate::folds::total;
use crate::machine::{Machine, Registers, Scratch};
use crate::memory::Memory;
use crate::number::Number;
use crate::region::Region;
use crate::simd::{for_lanes, prefetch, vectorised};
use crate::team::Team;
use crate::tile::Tile;

/// The items in a tile, for one column and for several.
const TILE: [usize; 2] = [8192, 1024];
/// How many terms ahead a row of the table is asked for.
const AHEAD: usize = 8;

pub(crate) fn run(task: &Segments, buffers: &[&Memory], team: Team) -> Result<()> {
    let terms = Machine::for_stage(&task.terms, &task.lengths[..1], buffers);
    let pointers = Machine::for_stage(&task.pointers, &task.lengths[1..], buffers);
    let summer = Summer { task, terms, pointers, tile: TILE[usize::from(task.width() > 1)] };
    match task.dtype() {
        DType::F32 => summer.run::<f32>(buffers, team),
        DType::F64 => summer.run::<f64>(buffers, team),
        DType::ComplexF32 => summer.run::<Complex<f32>>(buffers, team),
        DType::ComplexF64 => summer.run::<Complex<f64>>(buffers, team),
        _ => summer.run::<u64>(buffers, team),
    }
}

struct Summer<'a> {
    task: &'a Segments,
    terms: Machine<'a>,
    pointers: Machine<'a>,
    tile: usize,
}

impl Summer<'_> {
    fn run<T: Number + Pod>(&self, buffers: &[&Memory], team: Team) -> Result<()> {
        let (task, width) = (self.task, self.task.width());
        let table = task.table.as_ref().map(|table| {
            let region = Region::new(buffers[table.elements.buffer.expect("a table has one")]);
            // SAFETY: by `Task`'s invariant nothing writes the table.
            unsafe {
                &*region.elements::<T>(table.elements.offset as usize, table.shape[0] * width)
            }
        });
        // SAFETY: the sums have a buffer to themselves, which only this slice touches.
        let sums =
            unsafe { &mut *Region::new(buffers[task.sums]).elements::<T>(0, task.count() * width) };
        let identity = pod_read_unaligned(task.fold.identity[0].bytes());
        let starts = self.starts()?;
        let mut carries = zeroed::<T>((starts.len() - 1) * width)?;

        let mut rest = &mut *sums;
        let tiles = starts.windows(2).zip(carries.chunks_mut(width)).enumerate().map(
            |(tile, (ends, carry))| {
                let own =
                    rest.split_off_mut(..(ends[1] - ends[0]) * width).expect("the starts rise");
                (tile, ends[0]..ends[1], own, carry)
            },
        );
        team.for_each(tiles, |scratch: &mut Scratch, (tile, ended, own, carry)| {
            let first = (tile * self.tile - ended.start).min(task.lengths[0]);
            let count = (self.tile - ended.len()).min(task.lengths[0] - first);
            let open = ended.start..task.lengths[1].min(ended.end + 2);
            let bounds =
                cast_slice(self.pointers.run(&piece(open), |_| &[], &mut scratch.store)[0]);
            let loaded = (count > 0)
                .then(|| self.terms.run(&piece(first..first + count), |_| &[], &mut scratch.load));
            let result = |at: usize| loaded.as_ref().and_then(|it| it.get(at).copied());
            let (values, rows) =
                (result(0).map_or(&[][..], cast_slice), result(1).map_or(&[][..], cast_slice));
            let terms = Terms { first, values, rows, table, width, identity };
            terms.sum(bounds, own);
            terms.sum(&bounds[ended.len()..], carry);
        });

        let mut carried = vec![identity; width];
        for (ends, carry) in starts.windows(2).zip(carries.chunks(width)) {
            if ends[0] < ends[1] {
                let first = &mut sums[ends[0] * width..];
                for_lanes!(at in first; carried => { first[at] = carried[at].plus(first[at]); });
                carried.fill(identity);
            }
            let carried = &mut carried[..];
            for_lanes!(at in carried; carry => { carried[at] = carried[at].plus(carry[at]); });
        }
        Ok(())
    }

    /// For each tile and for the end, the first segment that has not yet ended.
    fn starts(&self) -> Result<Vec<usize>> {
        let (count, mut registers) = (self.task.count(), Registers::default());
        let mut starts = zeroed::<usize>(self.task.items().div_ceil(self.tile) + 1)?;
        for tile in 1..starts.len() {
            // However the pointers lie, a tile has room for all the ends that it is given.
            let mut low =
                starts[tile - 1].max((tile * self.tile).saturating_sub(self.task.lengths[0]));
            let mut high = (starts[tile - 1] + self.tile).min(count);
            let has_ended = |end: u64, segment: usize| {
                (end as usize).saturating_add(segment) < tile * self.tile
            };
            while low < high {
                // Some dozens of pointers cost no more to load than one.
                let from = if high - low > 256 { low.midpoint(high) } else { low };
                let some = from + 1..if from > low { from + 2 } else { high + 1 };
                let ends: &[u64] =
                    cast_slice(self.pointers.run(&piece(some), |_| &[], &mut registers)[0]);
                let ended = (from..)
                    .zip(ends)
                    .take_while(|&(segment, &end)| has_ended(end, segment))
                    .count();
                (low, high) = (
                    if ended > 0 { from + ended } else { low },
                    if ended < ends.len() { from + ended } else { high },
                );
            }
            starts[tile] = high;
        }
        Ok(starts)
    }
}

fn piece(range: Range<usize>) -> Tile {
    Tile { start: smallvec![range.start], extents: smallvec![range.len()] }
}

/// A tile's terms, from the `first` on.
struct Terms<'t, T> {
    first: usize,
    values: &'t [T],
    rows: &'t [u64],
    table: Option<&'t [T]>,
    width: usize,
    identity: T,
}

impl<T: Number> Terms<'_, T> {
    /// Fills each row of `sums` from what the tile has between neighbouring `bounds`.
    fn sum(&self, bounds: &[u64], sums: &mut [T]) {
        let &Self { first, values, rows, width, identity, .. } = self;
        let within = |bound: u64| (bound as usize).saturating_sub(first).min(values.len());
        let segments =
            bounds.windows(2).map(|pair| within(pair[0]).min(within(pair[1]))..within(pair[1]));
        let Some(table) = self.table else {
            return vectorised!(for (sum, terms) in sums.iter_mut().zip(segments) {
                *sum = total(&values[terms], identity, |x| x, T::plus);
            });
        };
        let last = table.len() / width - 1;
        if width == 1 {
            let table = &table[..=last];
            for (sum, terms) in sums.iter_mut().zip(segments) {
                let (values, rows, mut total) = (&values[terms.clone()], &rows[terms], identity);
                for_lanes!(at in ; values, rows => {
                    total = total.add_product(values[at], table[last.min(rows[at] as usize)]);
                });
                *sum = total;
            }
            return;
        }
        let row = |term: usize| &table[last.min(rows[term] as usize) * width..][..width];
        vectorised!(for (sums, terms) in sums.chunks_mut(width).zip(segments) {
            checkpoint();
            sums.fill(identity);
            for term in terms {
                let later = row((term + AHEAD).min(rows.len() - 1));
                later
                    .iter()
                    .step_by(64 / size_of::<T>())
                    .take(4)
                    .chain(later.last())
                    .for_each(|it| prefetch(it));
                let (value, row) = (values[term], row(term));
                for_lanes!(at in sums; row => { sums[at] = sums[at].add_product(value, row[at]); });
            }
        });
    }
}
