//! The sorting task. Where only real values are wanted, it sorts their keys alone. Otherwise it sorts
//! items: the words of an element's key, and then its place.

mod code;
mod counting;
mod passes;
mod quicksort;
mod radix;
mod selection;
mod values;
mod wanted;

use std::ops::Range;

use bytemuck::{Pod, cast_slice};
use gpuarray_core::internal::{Needed, Sort, zeroed};
use gpuarray_core::{Kind, Result};
use num_traits::{AsPrimitive, PrimInt, WrappingAdd, WrappingSub};
use rayon::slice::ParallelSliceMut;
use selection::Selection;
use wanted::Wanted;

use crate::cancel::compare;
use crate::machine::{Machine, Registers, Scratch};
use crate::memory::Memory;
use crate::simd::for_lanes;
use crate::team::{GRAIN, Team};
use crate::threads;
use crate::tile::{LANES, Tile, whole_rows};

/// From this length, a partition's indices are quicker to select than to deal.
const LONG_LINE: usize = 2 * GRAIN;

trait Word: Pod + PrimInt + WrappingAdd + WrappingSub + AsPrimitive<usize> + Send + Sync {}
impl Word for u32 {}
impl Word for u64 {}

pub(crate) fn run(task: &Sort, buffers: &[&Memory], team: Team) -> Result<()> {
    if !task.stores_indices && task.dtype().kind() != Kind::Complex {
        return values::run(task, buffers, team);
    }
    let lines = &task.lines;
    let sorter = Sorter {
        task,
        load: Machine::for_stage(&lines.load, &lines.shape, buffers),
        order: Machine::pure(&task.order.program),
        store: Machine::for_stage(&lines.store, &lines.shape, buffers),
    };
    match (task.dtype().itemsize(), u32::try_from(lines.length()).is_ok()) {
        (1, true) => sorter.run::<u8, u32, 2>(team),
        (1, false) => sorter.run::<u8, u64, 2>(team),
        (2, true) => sorter.run::<u16, u32, 2>(team),
        (2, false) => sorter.run::<u16, u64, 2>(team),
        (4, true) => sorter.run::<u32, u32, 2>(team),
        (4, false) => sorter.run::<u32, u64, 2>(team),
        (8, _) => sorter.run::<u64, u64, 2>(team),
        _ => sorter.run::<u64, u64, 3>(team),
    }
}

struct Sorter<'a> {
    task: &'a Sort,
    load: Machine<'a>,
    order: Machine<'a>,
    store: Machine<'a>,
}

/// The words of a thread's items, of as many spare ones, and of the elements.
#[derive(Default)]
struct Space<W, K> {
    items: Vec<K>,
    spare: Vec<K>,
    elements: Vec<W>,
}

impl Sorter<'_> {
    /// An element and its key are each `M - 1` words of type `W`, and an item is `M` of type `K`.
    fn run<W, K, const M: usize>(&self, team: Team) -> Result<()>
    where
        W: Pod + Default + Send + Sync + AsPrimitive<K>,
        K: Default + Word + AsPrimitive<W>,
        usize: AsPrimitive<K>,
    {
        let (length, wanted) = (self.task.lines.length(), Wanted::of(&self.task.needed));
        let looks_up = self.task.stores_values;
        for_each_region(self.task, team, |region, space: &mut Space<W, K>| {
            if const { M == 2 }
                && let Needed::Partition(places) = &self.task.needed
                && length >= LONG_LINE
                && !(places.is_empty() || looks_up)
                && self.select::<W, K>(region, places)?
            {
                return Ok(());
            }
            let size = region.size();
            let items = first(&mut space.items, size * M)?.as_chunks_mut::<M>().0;
            let elements = first(&mut space.elements, if looks_up { size * (M - 1) } else { 0 })?;
            let mut kept = elements.chunks_mut(LANES * (M - 1));
            let pieces = items.chunks_mut(LANES).map(|items| (items, kept.next()));
            for_each_piece(region, pieces, &|tile, start, (items, kept), scratch| {
                let loaded = self.load.run(tile, |_| &[], &mut scratch.load)[0];
                let keys = self.keys(loaded, tile.size(), &mut scratch.combine);
                let (keys, loaded) = (keys.map(cast_slice::<u8, W>), cast_slice::<u8, W>(loaded));
                let words = keys[0].iter().zip(keys[1]);
                for (place, (item, (high, low))) in (start..).zip(items.iter_mut().zip(words)) {
                    (item[0], item[M - 2], item[M - 1]) = (high.as_(), low.as_(), place.as_());
                }
                kept.into_iter().for_each(|kept| kept.copy_from_slice(loaded));
            });

            let spare = first(&mut space.spare, if M == 2 { length * M } else { 0 })?;
            for line in items.chunks_mut(length) {
                // As constants, the conditions keep each sort from being compiled for other items.
                if const { M == 2 } {
                    let line = line.as_flattened_mut().as_chunks_mut().0;
                    radix::sort(line, spare.as_chunks_mut().0, wanted);
                } else if length > GRAIN {
                    line.par_sort_unstable_by(compare);
                } else {
                    line.sort_unstable();
                }
            }

            for_each_piece(region, items.chunks(LANES), &|tile, _, items, scratch| {
                let places = items.iter().map(|item| AsPrimitive::<usize>::as_(item[M - 1]));
                let (mut sorted, mut indices) = (Vec::<W>::new(), Vec::new());
                if looks_up {
                    sorted.extend(places.clone().flat_map(|at| &elements[at * (M - 1)..][..M - 1]));
                }
                if self.task.stores_indices {
                    // Each line's places start where the line does.
                    let starts =
                        (0..).step_by(length).flat_map(|at| std::iter::repeat_n(at, length));
                    indices.extend(places.zip(starts).map(|(place, start)| (place - start) as i64));
                }
                let arguments: [&[u8]; 2] = [cast_slice(&sorted), cast_slice(&indices)];
                self.store.run(tile, |slot| arguments[slot], &mut scratch.store);
            });
            Ok(())
        })
    }

    /// Stores the indices that partition the one line in `region`, and says whether it has found them.
    fn select<W, K>(&self, region: &Tile, places: &[usize]) -> Result<bool>
    where
        W: Pod + AsPrimitive<K>,
        K: Word,
        usize: AsPrimitive<K>,
    {
        let load = |start: usize, keys: &mut [K], scratch: &mut Scratch| {
            let tile = piece(region, start..start + keys.len());
            let loaded = self.load.run(&tile, |_| &[], &mut scratch.load)[0];
            let found: &[W] = cast_slice(self.keys(loaded, keys.len(), &mut scratch.combine)[0]);
            for_lanes!(at in keys; found => { keys[at] = found[at].as_(); });
        };
        let store = |start, indices: &[i64], scratch: &mut Scratch| {
            let tile = piece(region, start..start + indices.len());
            self.store.run(&tile, |slot| [&[], cast_slice(indices)][slot], &mut scratch.store);
        };
        let selection = Selection::new(region.size(), places, &load)?;
        Ok(selection.map(|selection| selection.store(&store)).is_some())
    }

    /// The first and last words of the keys of `count` elements.
    fn keys<'r>(
        &'r self,
        loaded: &[u8],
        count: usize,
        registers: &'r mut Registers,
    ) -> [&'r [u8]; 2] {
        let words = self.order.run(&Tile::whole(&[count]), |_| loaded, registers);
        [words[0], words[words.len() - 1]]
    }
}

/// The first `count` of `words`, which are replaced if there are fewer.
fn first<T: Pod>(words: &mut Vec<T>, count: usize) -> Result<&mut [T]> {
    if words.len() < count {
        *words = zeroed(count)?;
    }
    Ok(&mut words[..count])
}

/// Calls `each` on regions of whole lines.
fn for_each_region<S: Default>(
    task: &Sort,
    team: Team,
    each: impl Fn(&Tile, &mut S) -> Result<()> + Sync,
) -> Result<()> {
    let (shape, axis) = (&task.lines.shape, task.lines.axis());
    team.try_for_each_tile((shape, &whole_rows(shape, axis), 0..axis), each)
}

/// Some `columns` of the lines in `region`.
fn piece(region: &Tile, columns: Range<usize>) -> Tile {
    let (mut tile, axis) = (region.clone(), region.extents.len() - 1);
    (tile.start[axis], tile.extents[axis]) = (columns.start, columns.len());
    tile
}

/// Cuts a region along its lines into tiles, and hands `each` one with its first element's place
/// and its own of the `pieces`. A region of several lines is one tile.
fn for_each_piece<P>(
    region: &Tile,
    pieces: impl Iterator<Item = P> + Send,
    each: &(dyn Fn(&Tile, usize, P, &mut Scratch) + Sync),
) {
    let length = region.extents[region.extents.len() - 1];
    let visit = |scratch: &mut Scratch, (number, own)| {
        let start = number * LANES;
        each(&piece(region, start..length.min(start + LANES)), start, own, scratch);
    };
    if region.size() > GRAIN {
        threads::for_each(pieces.enumerate(), visit);
    } else {
        let mut scratch = Scratch::default();
        pieces.enumerate().for_each(|piece| visit(&mut scratch, piece));
    }
}
