//! Finds the indices that partition a long line at a few ranks, as Floyd and Rivest do.
//!
//! A sorted sample gives *brackets* of keys, which almost surely hold those ranks. One pass counts the
//! elements below each bracket and collects those within it, and only these are partitioned.

use std::ops::RangeInclusive;

use gpuarray_core::Result;
use gpuarray_core::internal::{reserve, zeroed};
use num_traits::AsPrimitive;

use super::wanted::Wanted;
use super::{Word, radix};
use crate::simd::{for_lanes, vectorised};
use crate::team::GRAIN;
use crate::threads;
use crate::tile::{LANES, blocks};

const SAMPLES: usize = 4096;
/// How many samples a bracket reaches beyond a rank: four standard deviations of the middle one.
const MARGIN: usize = 128;
/// With more, a sort is as quick.
const MOST_BRACKETS: usize = 6;

/// Fills `keys` for the elements from a place on.
pub(super) type Load<'l, K, S> = &'l (dyn Fn(usize, &mut [K], &mut S) + Sync);
/// Takes the indices for up to [`LANES`] places, from the given one on.
pub(super) type Store<'s, S> = &'s (dyn Fn(usize, &[i64], &mut S) + Sync);

/// A line whose elements at some ranks have been found. Its methods must run in a pool.
pub(super) struct Selection<K> {
    length: usize,
    brackets: Vec<Bracket<K>>,
}

struct Bracket<K> {
    /// The rank of its least element.
    start: usize,
    /// The keys and indices within it, partitioned at the ranks that are wanted.
    items: Vec<[K; 2]>,
    /// For each share of the line, where its elements lie.
    sides: Vec<Vec<Sides>>,
}

/// A bit for each of 64 elements.
#[derive(Clone, Copy)]
struct Sides {
    below: u64,
    above: u64,
}

impl<K: Word> Selection<K>
where
    usize: AsPrimitive<K>,
{
    /// Finds what a stable sort would put at the rising `ranks`. Gives `None` if a sort would be as
    /// quick, or the sample has misled.
    pub fn new<S: Default>(
        length: usize,
        mut ranks: &[usize],
        load: Load<K, S>,
    ) -> Result<Option<Self>> {
        let bounds = brackets(length, ranks, load);
        if bounds.len() > MOST_BRACKETS {
            return Ok(None);
        }
        let sifted = threads::map(blocks(length, GRAIN), |scratch: &mut S, share| -> Result<_> {
            let mut found = vec![(Vec::new(), Vec::new()); bounds.len()];
            found.iter_mut().try_for_each(|(sides, _)| reserve(sides, GRAIN / 64))?;
            let (mut keys, mut kept) = ([K::zero(); LANES], [[K::zero(); 2]; LANES]);
            for first in share.clone().step_by(LANES) {
                let keys = &mut keys[..LANES.min(share.end - first)];
                load(first, keys, scratch);
                for (bracket, (sides, within)) in bounds.iter().zip(&mut found) {
                    let kept = sift(bracket, first, keys, sides, &mut kept);
                    reserve(within, kept.len())?;
                    within.extend_from_slice(kept);
                }
            }
            Ok(found)
        });
        let mut sifted = sifted.into_iter().collect::<Result<Vec<_>>>()?;

        let mut brackets = Vec::new();
        for number in 0..bounds.len() {
            let found = sifted.iter_mut().map(|found| std::mem::take(&mut found[number]));
            let (sides, within): (Vec<_>, Vec<_>) = found.unzip();
            let start = sides.iter().flatten().map(|it| it.below.count_ones() as usize).sum();
            let mut items = Vec::new();
            reserve(&mut items, within.iter().map(Vec::len).sum())?;
            within.into_iter().for_each(|some| items.extend(some));
            let mut spare = zeroed(items.len())?;
            let place = |rank: &usize| rank.checked_sub(start).filter(|&it| it < items.len());
            let places: Vec<_> = ranks.iter().map_while(place).collect();
            radix::sort(&mut items, &mut spare, Wanted::at(&places));
            ranks = &ranks[places.len()..];
            brackets.push(Bracket { start, items, sides });
        }
        Ok(ranks.is_empty().then_some(Self { length, brackets }))
    }

    /// Each element that is in no bracket goes to its *gap* between them.
    pub fn store<S: Default>(&self, store: Store<S>) {
        for Bracket { start, items, .. } in &self.brackets {
            threads::for_each(items.chunks(LANES).enumerate(), |scratch, (number, items)| {
                let indices: Vec<_> = items.iter().map(|item| item[1].as_() as i64).collect();
                store(start + number * LANES, &indices, scratch);
            });
        }
        let ends = self.brackets.iter().map(|bracket| bracket.start + bracket.items.len());
        let mut places: Vec<_> = [0].into_iter().chain(ends).collect();
        let shares = blocks(self.length, GRAIN).enumerate().map(move |(number, share)| {
            let gap = |(gap, place): (usize, &mut usize)| {
                let masks = self.masks(gap, number);
                let count: u32 = masks.iter().map(|mask| mask.count_ones()).sum();
                (masks, std::mem::replace(place, *place + count as usize))
            };
            (share, places.iter_mut().enumerate().map(gap).collect::<Vec<_>>())
        });
        threads::for_each(shares, |scratch: &mut S, (share, mut gaps)| {
            let mut kept = [0; LANES];
            for first in share.clone().step_by(LANES) {
                for (masks, place) in &mut gaps {
                    let kept = set_places(first, &masks[(first - share.start) / 64..], &mut kept);
                    if !kept.is_empty() {
                        store(std::mem::replace(place, *place + kept.len()), kept, scratch);
                    }
                }
            }
        });
    }

    /// A bit for each element of a `share` that lies in a `gap`.
    fn masks(&self, gap: usize, share: usize) -> Vec<u64> {
        let sides = |bracket: usize| self.brackets.get(bracket).map(|it| &it.sides[share]);
        let (before, after) = (gap.checked_sub(1).and_then(sides), sides(gap));
        let mask =
            |at: usize| before.map_or(!0, |it| it[at].above) & after.map_or(!0, |it| it[at].below);
        (0..before.or(after).map_or(0, Vec::len)).map(mask).collect()
    }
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
        load(place, &mut key, &mut scratch);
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

/// Notes on which of the `sides` of the `bracket` each key lies, and gives the items within it.
fn sift<'k, K: Word>(
    bracket: &RangeInclusive<K>,
    first: usize,
    keys: &[K],
    sides: &mut Vec<Sides>,
    kept: &'k mut [[K; 2]; LANES],
) -> &'k [[K; 2]]
where
    usize: AsPrimitive<K>,
{
    let (low, high, mut count) = (*bracket.start(), *bracket.end(), 0);
    vectorised!(for (keys, first) in keys.chunks(64).zip((first..).step_by(64)) {
        let (mut below, mut above) = (0_u64, 0_u64);
        for_lanes!(at in ; keys => {
            below |= u64::from(keys[at] < low) << at;
            above |= u64::from(keys[at] > high) << at;
        });
        sides.push(Sides { below, above });
        let mut within = !(below | above) & u64::MAX >> (64 - keys.len());
        while within != 0 {
            let at = within.trailing_zeros() as usize;
            kept[count] = [keys[at], (first + at).as_()];
            (count, within) = (count + 1, within & (within - 1));
        }
    });
    &kept[..count]
}

/// The places of the set bits, among those of `masks` for [`LANES`] places from the `first` on.
fn set_places<'k>(first: usize, masks: &[u64], kept: &'k mut [i64; LANES]) -> &'k [i64] {
    let count = vectorised!({
        let mut count = 0;
        for (&(mut mask), first) in masks.iter().zip((first..first + LANES).step_by(64)) {
            while mask != 0 {
                kept[count % LANES] = first as i64 + i64::from(mask.trailing_zeros());
                (count, mask) = (count + 1, mask & (mask - 1));
            }
        }
        count
    });
    &kept[..count]
}
