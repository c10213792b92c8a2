//! Finds a few ranks of a long line without sorting it, as Floyd and Rivest do.
//!
//! A sorted sample gives *brackets* of keys, which almost surely hold those ranks. One pass counts the
//! elements below each bracket and collects those within it, and only these are partitioned.

use std::ops::RangeInclusive;

use gpuarray_core::Result;
use gpuarray_core::internal::{reserve, zeroed};

use crate::radix::{self, Wanted, Word};
use crate::simd::{for_lanes, vectorised};
use crate::team::GRAIN;
use crate::threads;
use crate::tile::LANES;

const SAMPLES: usize = 4096;
/// How many samples a bracket reaches beyond a rank: four standard deviations of the middle one.
const MARGIN: usize = 128;
/// With more, a sort is as quick.
const MOST_BRACKETS: usize = 6;

/// Fills `keys` and `bits` for the elements from a place on.
pub(crate) type Load<'l, K, S> = &'l (dyn Fn(usize, [&mut [K]; 2], &mut S) + Sync);

/// The bits of the elements that a stable sort of a line of `length` puts at the rising `ranks`. Gives
/// `None` if a sort would be as quick, or the sample has misled. It must run in a pool.
pub(crate) fn select<K: Word + bytemuck::Pod, S: Default>(
    length: usize,
    ranks: &[usize],
    load: Load<K, S>,
) -> Result<Option<Vec<K>>> {
    let brackets = brackets(length, ranks, load);
    if brackets.len() > MOST_BRACKETS {
        return Ok(None);
    }
    let shares = (0..length).step_by(GRAIN);
    let sifted = threads::map(shares, |scratch: &mut S, start| -> Result<_> {
        let mut found = vec![(0, Vec::new()); brackets.len()];
        let (mut keys, mut bits, mut kept) =
            ([K::zero(); LANES], [K::zero(); LANES], [[K::zero(); 2]; LANES]);
        for first in (start..length.min(start + GRAIN)).step_by(LANES) {
            let count = LANES.min(length - first);
            load(first, [&mut keys[..count], &mut bits[..count]], scratch);
            for (bracket, (below, within)) in brackets.iter().zip(&mut found) {
                let kept = sift(bracket, [&keys[..count], &bits], below, &mut kept);
                reserve(within, kept.len())?;
                within.extend_from_slice(kept);
            }
        }
        Ok(found)
    });
    let mut sifted = sifted.into_iter().collect::<Result<Vec<_>>>()?;

    let mut chosen = Vec::new();
    for bracket in 0..brackets.len() {
        let below: usize = sifted.iter().map(|found| found[bracket].0).sum();
        let mut items = Vec::new();
        reserve(&mut items, sifted.iter().map(|found| found[bracket].1.len()).sum())?;
        sifted.iter_mut().for_each(|found| items.extend(std::mem::take(&mut found[bracket].1)));
        let mut spare = zeroed(items.len())?;
        let within = |rank: &usize| rank.checked_sub(below).filter(|&place| place < items.len());
        let places: Vec<_> = ranks[chosen.len()..].iter().map_while(within).collect();
        radix::sort(&mut items, &mut spare, Wanted::at(&places));
        chosen.extend(places.into_iter().map(|place| items[place][1]));
    }
    Ok((chosen.len() == ranks.len()).then_some(chosen))
}

/// They rise, and do not meet.
fn brackets<K: Word, S: Default>(
    length: usize,
    ranks: &[usize],
    load: Load<K, S>,
) -> Vec<RangeInclusive<K>> {
    let (mut scratch, step) = (S::default(), length / SAMPLES);
    let sample = |number: usize| {
        let mut key = [K::zero()];
        // Even steps could follow a period of the data.
        let place = number * step + (number.wrapping_mul(0x9e37_79b9) >> 8) % step;
        load(place, [&mut key, &mut [K::zero()]], &mut scratch);
        key[0]
    };
    let mut samples: Vec<_> = (0..SAMPLES).map(sample).collect();
    samples.sort_unstable();
    let mut brackets = Vec::<RangeInclusive<K>>::new();
    for &rank in ranks {
        let share = rank as f64 / length as f64;
        let near = (share * SAMPLES as f64) as usize;
        let margin = (2.0 * MARGIN as f64 * (share * (1.0 - share)).sqrt()) as usize + 8;
        let low = near.checked_sub(margin).map_or(K::zero(), |at| samples[at]);
        let high = samples.get(near + margin).copied().unwrap_or(K::max_value());
        match brackets.last_mut() {
            Some(last) if low <= *last.end() => *last = *last.start()..=high.max(*last.end()),
            _ => brackets.push(low..=high),
        }
    }
    brackets
}

/// Adds the keys that are below the `bracket` to that count, and gives the items within it.
fn sift<'k, K: Word>(
    bracket: &RangeInclusive<K>,
    [keys, bits]: [&[K]; 2],
    below: &mut usize,
    kept: &'k mut [[K; 2]; LANES],
) -> &'k [[K; 2]] {
    let (low, high, mut count) = (*bracket.start(), *bracket.end(), 0);
    vectorised!(for (keys, bits) in keys.chunks(64).zip(bits.chunks(64)) {
        let (mut under, mut within) = (0_u64, 0_u64);
        for_lanes!(at in ; keys => {
            under += u64::from(keys[at] < low);
            within |= u64::from((keys[at] >= low) & (keys[at] <= high)) << at;
        });
        *below += under as usize;
        while within != 0 {
            let at = within.trailing_zeros() as usize;
            kept[count] = [keys[at], bits[at]];
            (count, within) = (count + 1, within & (within - 1));
        }
    });
    &kept[..count]
}
