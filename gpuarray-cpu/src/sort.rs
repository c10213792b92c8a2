//! The sorting task. It sorts items: the words of an element's key, and then one that says which
//! element it is. That is its place, or its own bits if they fit and no place is wanted. Where the
//! keys give those bits back, they are sorted alone.

use std::hint::select_unpredictable;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, cast_slice};
use gpuarray_core::internal::{Needed, Sort, zeroed};
use gpuarray_core::{Kind, Result};
use num_traits::AsPrimitive;
use rayon::slice::ParallelSliceMut;

use crate::cancel::compare;
use crate::machine::{Machine, Registers, Scratch};
use crate::memory::Memory;
use crate::radix::{self, Wanted, Word};
use crate::selection::Selection;
use crate::simd::{for_lanes, vectorised};
use crate::team::{GRAIN, Team};
use crate::threads;
use crate::tile::{LANES, Tile, whole_rows};

/// From this length, a few ranks are quicker to select than the line is to sort.
const LONG_LINE: usize = 2 * GRAIN;

pub(crate) fn run(task: &Sort, buffers: &[&Memory], team: Team) -> Result<()> {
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
        K: Pod + Default + Word + AsPrimitive<W>,
        usize: AsPrimitive<K>,
    {
        let (lines, length) = (&self.task.lines, self.task.lines.length());
        let carries_bits = M == 2 && !self.task.stores_indices;
        let looks_up = self.task.stores_values && !carries_bits;
        let each = |region: &Tile, space: &mut Space<W, K>| {
            if const { M == 2 }
                && let Needed::Places(places) | Needed::Partition(places) = &self.task.needed
                && length >= LONG_LINE
                && !places.is_empty()
                && self.task.stores_values != self.task.stores_indices
                && self.select::<W, K>(region, places)?
            {
                return Ok(());
            }
            if const { M == 2 } && carries_bits && self.sort_keys(region, space)? {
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
                let words = keys[0].iter().zip(keys[1]).zip(loaded);
                for (place, (item, ((high, low), bits))) in
                    (start..).zip(items.iter_mut().zip(words))
                {
                    (item[0], item[M - 2]) = (high.as_(), low.as_());
                    item[M - 1] = if carries_bits { bits.as_() } else { place.as_() };
                }
                kept.into_iter().for_each(|kept| kept.copy_from_slice(loaded));
            });

            let spare = first(&mut space.spare, if M == 2 { length * M } else { 0 })?;
            for line in items.chunks_mut(length) {
                // As constants, the conditions keep each sort from being compiled for other items.
                if const { M == 2 } {
                    radix::sort(line, spare.as_chunks_mut().0, self.wanted());
                } else if length > GRAIN {
                    line.par_sort_unstable_by(compare);
                } else {
                    line.sort_unstable();
                }
            }

            for_each_piece(region, items.chunks(LANES), &|tile, _, items, scratch| {
                let places = items.iter().map(|item| AsPrimitive::<usize>::as_(item[M - 1]));
                let (mut sorted, mut indices) = (Vec::<W>::new(), Vec::new());
                if carries_bits {
                    sorted.extend(items.iter().map(|item| AsPrimitive::<W>::as_(item[M - 1])));
                } else if looks_up {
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
        };
        team.try_for_each_tile(
            (&lines.shape, &whole_rows(&lines.shape, lines.axis()), 0..lines.axis()),
            each,
        )
    }

    /// Sorts the keys of `region` alone, and says whether it could: -0.0 and NaNs share their keys.
    fn sort_keys<W, K>(&self, region: &Tile, space: &mut Space<W, K>) -> Result<bool>
    where
        W: Pod + AsPrimitive<K>,
        K: Pod + Word + AsPrimitive<W>,
    {
        let Some(inverse) = bits_of_key::<K>(self.task) else { return Ok(false) };
        let (keys, is_lossy) = (first(&mut space.items, region.size())?, AtomicBool::new(false));
        for_each_piece(region, keys.chunks_mut(LANES), &|tile, _, keys, scratch| {
            if is_lossy.load(Relaxed) {
                return;
            }
            let loaded = self.load.run(tile, |_| &[], &mut scratch.load)[0];
            let found = self.keys(loaded, tile.size(), &mut scratch.combine)[0];
            let [found, loaded] = [found, loaded].map(cast_slice::<u8, W>);
            // Local copies stay in registers, which lets the loops be vectorised.
            let lost = vectorised!({
                let (bits_of, mut lost) = (inverse, K::zero());
                for_lanes!(at in keys; found, loaded => {
                    keys[at] = found[at].as_();
                    lost = lost | (bits_of(keys[at]) ^ loaded[at].as_());
                });
                lost
            });
            if !lost.is_zero() {
                is_lossy.store(true, Relaxed);
            }
        });
        if is_lossy.into_inner() {
            return Ok(false);
        }
        let length = self.task.lines.length();
        let spare = first(&mut space.spare, length)?;
        for line in keys.chunks_mut(length) {
            radix::sort::<K, 1>(line.as_chunks_mut().0, spare.as_chunks_mut().0, self.wanted());
        }
        for_each_piece(region, keys.chunks(LANES), &|tile, _, keys, scratch| {
            let mut sorted = [W::zeroed(); LANES];
            vectorised!({
                let bits_of = inverse;
                for_lanes!(at in sorted; keys => { sorted[at] = bits_of(keys[at]).as_(); });
            });
            self.store.run(tile, |_| cast_slice(&sorted[..keys.len()]), &mut scratch.store);
        });
        Ok(true)
    }

    /// Stores what is needed of the one line in `region`, and says whether it has found its `places`.
    fn select<W, K>(&self, region: &Tile, places: &[usize]) -> Result<bool>
    where
        W: Pod + AsPrimitive<K>,
        K: Pod + Word + AsPrimitive<W>,
        usize: AsPrimitive<K>,
    {
        let (axis, tags_places) = (self.task.lines.axis(), self.task.stores_indices);
        let piece = |start, count| {
            let mut tile = region.clone();
            (tile.start[axis], tile.extents[axis]) = (start, count);
            tile
        };
        let load = |start: usize, [keys, tags]: [&mut [K]; 2], scratch: &mut Scratch| {
            let loaded = self.load.run(&piece(start, tags.len()), |_| &[], &mut scratch.load)[0];
            if !keys.is_empty() {
                let found: &[W] =
                    cast_slice(self.keys(loaded, keys.len(), &mut scratch.combine)[0]);
                for_lanes!(at in keys; found => { keys[at] = found[at].as_(); });
            }
            let loaded: &[W] = cast_slice(loaded);
            match tags_places {
                true => for_lanes!(at in tags => { tags[at] = (start + at).as_(); }),
                false => for_lanes!(at in tags; loaded => { tags[at] = loaded[at].as_(); }),
            }
        };
        let store = |start, tags: &[K], scratch: &mut Scratch| {
            let (mut elements, mut indices) = (Vec::<W>::new(), Vec::new());
            match tags_places {
                true => indices.extend(tags.iter().map(|&it| AsPrimitive::<usize>::as_(it) as i64)),
                false => elements.extend(tags.iter().map(|&it| AsPrimitive::<W>::as_(it))),
            }
            let arguments: [&[u8]; 2] = [cast_slice(&elements), cast_slice(&indices)];
            self.store.run(&piece(start, tags.len()), |slot| arguments[slot], &mut scratch.store);
        };
        let Some(selection) = Selection::new(region.size(), places, &load)? else {
            return Ok(false);
        };
        match self.task.needed {
            Needed::Places(_) => selection.store_ranks(&store),
            _ => selection.store_partition(&store),
        }
        Ok(true)
    }

    fn wanted(&self) -> Wanted<'_> {
        match &self.task.needed {
            Needed::All => Wanted::ALL,
            Needed::Places(places) | Needed::Partition(places) => Wanted::at(places),
        }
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

/// The inverse of the task's `order`, unless its elements are complex. As a closure it joins the loop
/// that uses it, where a program would take a pass for each operation.
fn bits_of_key<K: Word>(task: &Sort) -> Option<impl Fn(K) -> K + Copy + Sync> {
    let (kind, width) = (task.dtype().kind(), 8 * task.dtype().itemsize());
    let (sign, all) = (K::one() << (width - 1), K::max_value() >> (8 * size_of::<K>() - width));
    let only_if = |holds: bool, mask| if holds { mask } else { K::zero() };
    let flipped = only_if(task.descending, all);
    let offset = only_if(matches!(kind, Kind::Signed | Kind::Float), sign);
    let mirrored = only_if(kind == Kind::Float, sign);
    (kind != Kind::Complex).then_some(move |key| {
        let key: K = key ^ flipped;
        select_unpredictable(key < mirrored, key.wrapping_neg() & all, key ^ offset)
    })
}

/// The first `count` of `words`, which are replaced if there are fewer.
fn first<T: Pod>(words: &mut Vec<T>, count: usize) -> Result<&mut [T]> {
    if words.len() < count {
        *words = zeroed(count)?;
    }
    Ok(&mut words[..count])
}

/// Cuts a region along its lines into tiles, and hands `each` one with its first element's place
/// and its own of the `pieces`. A region of several lines is one tile.
fn for_each_piece<P>(
    region: &Tile,
    pieces: impl Iterator<Item = P> + Send,
    each: &(dyn Fn(&Tile, usize, P, &mut Scratch) + Sync),
) {
    let axis = region.extents.len() - 1;
    let visit = |scratch: &mut Scratch, (number, piece)| {
        let (mut tile, start) = (region.clone(), number * LANES);
        (tile.start[axis], tile.extents[axis]) = (start, LANES.min(region.extents[axis] - start));
        each(&tile, start, piece, scratch);
    };
    if region.size() > GRAIN {
        threads::for_each(pieces.enumerate(), visit);
    } else {
        let mut scratch = Scratch::default();
        pieces.enumerate().for_each(|piece| visit(&mut scratch, piece));
    }
}
