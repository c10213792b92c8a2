//! The task that packs chosen elements together.

use std::ops::Range;

use bytemuck::{bytes_of, bytes_of_mut, cast_slice, cast_slice_mut};
use gpuarray_core::internal::Compact;

use crate::folds::sum_of_bytes;
use crate::lanes::Lanes;
use crate::machine::{Machine, Registers};
use crate::memory::{Memory, with_size};
use crate::region::Region;
use crate::team::Team;
use crate::tile::Tile;

/// If fewer than one in so many are chosen, it is quicker to visit only those.
const SPARSE: usize = 2;

pub(crate) fn run(task: &Compact, buffers: &[&Memory], team: Team) {
    let load = Machine::for_stage(&task.load, &task.shape, buffers);
    let counts = Region::new(buffers[task.counts]);
    let packed = task.packed.map(|buffer| Region::new(buffers[buffer]));
    let each = |(registers, kept): &mut (Registers, Lanes), chunk: usize| {
        let mut count = 0i64;
        if packed.is_some() && chunk > 0 {
            counts.gather(0, &[chunk as i64 - 1], bytes_of_mut(&mut count));
        }
        let elements = chunk * Compact::CHUNK..task.size().min((chunk + 1) * Compact::CHUNK);
        for tile in tiles_covering(&task.shape, elements, load.lanes()) {
            let results = load.run(&tile, |_| &[], registers);
            count += match (&packed, &results[..]) {
                (Some(packed), &[chosen, values]) => with_size!(values.len() / chosen.len(), T => {
                    let kept = cast_slice_mut::<u8, T>(kept.resized(values.len()));
                    let kept = pack(chosen, cast_slice(values), kept);
                    // SAFETY: the totals give each chunk a range of its own.
                    unsafe { packed.write(count, kept) };
                    kept.len() as i64
                }),
                _ => sum_of_bytes(results[0]) as i64,
            };
        }
        if packed.is_none() {
            counts.scatter(&[1], &[chunk as i64], bytes_of(&count));
        }
    };
    team.for_each(0..task.size().div_ceil(Compact::CHUNK), each);
}

/// The chosen values, at the start of `kept`.
fn pack<'k, T: Copy>(mut chosen: &[u8], mut values: &[T], kept: &'k mut [T]) -> &'k [T] {
    let mut count = 0;
    if sum_of_bytes(chosen) as usize * SPARSE < chosen.len() {
        let (words, whole) = (chosen.as_chunks::<64>().0, chosen.len() / 64 * 64);
        for (flags, values) in words.iter().zip(values.chunks(64)) {
            // Multiplying brings the low bits of eight bytes together.
            let byte = |flags: &[u8; 8]| {
                u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56
            };
            let mut bits =
                flags.as_chunks().0.iter().rev().fold(0, |bits, flags| bits << 8 | byte(flags));
            while bits != 0 {
                kept[count] = values[bits.trailing_zeros() as usize];
                (count, bits) = (count + 1, bits & (bits - 1));
            }
        }
        (chosen, values) = (&chosen[whole..], &values[whole..]);
    }
    // A branch here would be mispredicted.
    for (&flag, &value) in chosen.iter().zip(values) {
        kept[count] = value;
        count += usize::from(flag);
    }
    &kept[..count]
}

/// Tiles that hold, one after another, the given `elements` of `shape` in C order.
fn tiles_covering(
    shape: &[usize],
    mut elements: Range<usize>,
    lanes: usize,
) -> impl Iterator<Item = Tile> {
    std::iter::from_fn(move || {
        let (mut tile, mut outer) = (Tile::whole(shape), elements.clone().next()?);
        let mut room = elements.len().min(lanes);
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
