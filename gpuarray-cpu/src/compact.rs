//! The task that packs chosen elements together.

use std::ops::Range;

use bytemuck::{bytes_of, bytes_of_mut};
use gpuarray_core::internal::Compact;
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::machine::{Machine, Registers};
use crate::memory::Memory;
use crate::region::Region;
use crate::tile::{LANES, Tile};

pub(crate) fn run(task: &Compact, buffers: &[&Memory], workers: Option<&ThreadPool>) {
    let load = Machine::for_stage(&task.load, &task.shape, buffers);
    let counts = Region::new(buffers[task.counts]);
    let packed = task.packed.map(|buffer| Region::new(buffers[buffer]));
    let each = |(registers, offsets): &mut (Registers, Vec<i64>), chunk: usize| {
        let mut count = 0i64;
        if packed.is_some() && chunk > 0 {
            counts.gather(&[chunk as i64 - 1], bytes_of_mut(&mut count));
        }
        let elements = chunk * Compact::CHUNK..task.size().min((chunk + 1) * Compact::CHUNK);
        for tile in tiles_covering(&task.shape, elements) {
            load.run(&tile, |_| &[], registers);
            let mut results = load.results(tile.size(), registers);
            let chosen = results.next().expect("the stage says which are chosen");
            let Some((packed, values)) = packed.as_ref().zip(results.next()) else {
                count += chosen.iter().map(|&flag| i64::from(flag)).sum::<i64>();
                continue;
            };
            offsets.clear();
            offsets.extend(chosen.iter().map(|&flag| {
                count += i64::from(flag);
                count - 1
            }));
            packed.scatter(chosen, offsets, values);
        }
        if packed.is_none() {
            counts.scatter(&[1], &[chunk as i64], bytes_of(&count));
        }
    };
    let chunks = 0..task.size().div_ceil(Compact::CHUNK);
    match workers {
        Some(pool) => pool.install(|| chunks.into_par_iter().for_each_init(Default::default, each)),
        None => {
            let mut scratch = Default::default();
            chunks.for_each(|chunk| each(&mut scratch, chunk));
        }
    }
}

/// Tiles that hold, one after another, the given `elements` of `shape` in C order.
fn tiles_covering(shape: &[usize], mut elements: Range<usize>) -> impl Iterator<Item = Tile> {
    std::iter::from_fn(move || {
        let (mut tile, mut outer) = (Tile::whole(shape), elements.clone().next()?);
        let mut room = elements.len().min(LANES);
        for (axis, &extent) in shape.iter().enumerate().rev() {
            tile.start[axis] = outer % extent;
            tile.extents[axis] = room.min(extent - tile.start[axis]);
            room = if tile.extents[axis] == extent { room / extent } else { 1 };
            outer /= extent;
        }
        elements.start += tile.size();
        Some(tile)
    })
}
