//! The sorting task. Each key is paired with its place, so an unstable sort of the pairs is stable.

use bytemuck::{Pod, cast_slice};
use gpuarray_core::internal::{Dims, Sort};
use rayon::ThreadPool;
use rayon::slice::ParallelSliceMut;

use crate::machine::{Machine, Registers};
use crate::memory::Memory;
use crate::tile::{GRAIN, LANES, Tile, for_each_tile};

pub(crate) fn run(task: &Sort, buffers: &[&Memory], workers: Option<&ThreadPool>) {
    match task.dtype().itemsize() {
        1 => run_as::<u8, u8, 1>(task, buffers, workers),
        2 => run_as::<u16, u16, 1>(task, buffers, workers),
        4 => run_as::<u32, u32, 1>(task, buffers, workers),
        8 => run_as::<u64, u64, 1>(task, buffers, workers),
        _ => run_as::<[u64; 2], u64, 2>(task, buffers, workers),
    }
}

/// Elements have the bits of a `T`, and keys are `N` words of type `W`.
fn run_as<T: Pod + Send, W: Pod + Ord + Send, const N: usize>(
    task: &Sort,
    buffers: &[&Memory],
    workers: Option<&ThreadPool>,
) {
    let (lines, length) = (&task.lines, task.lines.length());
    let load = Machine::for_stage(&lines.load, &lines.shape, buffers);
    let order = Machine::pure(&task.order.program);
    let store = Machine::for_stage(&lines.store, &lines.shape, buffers);

    let each = |region: &Tile, scratch: &mut Scratch<T, [W; N]>| {
        let Scratch { values, pairs, registers: [loading, ordering, storing] } = scratch;
        values.clear();
        pairs.clear();
        for tile in pieces(region) {
            load.run(&tile, |_| &[], loading);
            let loaded = load.results(tile.size(), loading).next().expect("it gives an element");
            order.run(&Tile::whole(&[tile.size()]), |_| loaded, ordering);
            let words: Vec<&[W]> = order.results(tile.size(), ordering).map(cast_slice).collect();
            let key = |lane: usize| std::array::from_fn(|word| words[word][lane]);
            pairs.extend((0..tile.size()).map(key).zip(values.len()..));
            values.extend_from_slice(cast_slice(loaded));
        }
        if length > GRAIN {
            pairs.par_sort_unstable();
        } else {
            pairs.chunks_mut(length).for_each(<[_]>::sort_unstable);
        }
        // A region of several lines is one piece, so only the last piece can be short.
        for (tile, pairs) in pieces(region).zip(pairs.chunks(LANES)) {
            let sorted: Vec<T> = pairs.iter().map(|&(_, place)| values[place]).collect();
            let indices: Vec<_> = pairs.iter().map(|&(_, place)| (place % length) as i64).collect();
            let arguments: [&[u8]; 2] = [cast_slice(&sorted), cast_slice(&indices)];
            store.run(&tile, |slot| arguments[slot], storing);
        }
    };
    for_each_tile(workers, (&lines.shape, &region_limits(&lines.shape), 0..lines.axis()), each);
}

struct Scratch<T, K> {
    values: Vec<T>,
    pairs: Vec<(K, usize)>,
    registers: [Registers; 3],
}

impl<T, K> Default for Scratch<T, K> {
    fn default() -> Self {
        Self { values: Vec::new(), pairs: Vec::new(), registers: Default::default() }
    }
}

/// The extents of as many whole lines as fit a tile, or else of one.
fn region_limits(shape: &[usize]) -> Dims {
    let mut limits = Dims::from_slice(shape);
    let (length, outer) = limits.split_last_mut().expect("lines have an axis");
    let mut room = (LANES / *length).max(1);
    for extent in outer.iter_mut().rev() {
        *extent = room.min(*extent);
        room /= *extent;
    }
    limits
}

/// Cuts a region along its lines into tiles.
fn pieces(region: &Tile) -> impl Iterator<Item = Tile> {
    let axis = region.extents.len() - 1;
    (0..region.extents[axis]).step_by(LANES).map(move |start| {
        let mut tile = region.clone();
        (tile.start[axis], tile.extents[axis]) = (start, LANES.min(region.extents[axis] - start));
        tile
    })
}
