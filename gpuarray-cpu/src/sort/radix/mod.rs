//! A stable radix sort of items that are a key and a tag.
//!
//! Items are dealt into buckets by the top digit of the range that their keys really span, until a
//! bucket fits the cache. If few digits are left, it is then sorted from its lowest digit up. Otherwise
//! its two leading digits part nearly all of its items. For a partition, a bucket with none of the wanted
//! places is left as it was dealt.

mod digit;

use digit::Digit;

use super::Word;
use super::passes::bounds;
use super::wanted::Wanted;
use crate::simd::vectorised;
use crate::team::GRAIN;
use crate::threads;

/// So many items are sorted by comparing each with the others.
const FEW: usize = 32;
/// The counts of a digit's values fit the first-level cache.
const DIGIT_BITS: u32 = 11;
/// A bucket of up to so many items, with up to so many digits left, goes from its lowest digit up.
const CACHED: usize = 1 << 15;
const FEW_DIGITS: u32 = 3;
/// Two leading digits have so many bits more than it takes to number the items.
const SPARE_BITS: u32 = 6;
/// Keys that differ in so many of their highest bits may be floats, which crowd into a few exponents.
const EXPONENT_BITS: u32 = 8;

/// Sorts `items`, with as many `spare` ones to work in. More than [`GRAIN`] need a thread pool.
pub(super) fn sort<K: Word>(items: &mut [[K; 2]], spare: &mut [[K; 2]], wanted: Wanted) {
    sort_into(items, spare, false, wanted);
}

enum Method<K> {
    Leave,
    Rank,
    /// So many digits, from this one up.
    Digits(Digit<K>, u32),
    /// By this digit and the one above it, which is the top one, and then each run of ties.
    Leading(Digit<K>),
    /// By this top digit first.
    Buckets(Digit<K>),
}

impl<K: Word> Method<K> {
    fn for_items(items: &[[K; 2]], wanted: Wanted) -> Self {
        let count = items.len();
        if wanted.is_none() {
            return Self::Leave;
        } else if count <= FEW {
            return Self::Rank;
        }
        let (least, most) = bounds(items);
        let span = K::zero().leading_zeros() - (most - least).leading_zeros();
        let bits = count.ilog2().min(DIGIT_BITS);
        let leading = (count.ilog2() + SPARE_BITS).div_ceil(2).min(DIGIT_BITS);
        let is_spread = span > 2 * leading && (most - least).leading_zeros() >= EXPONENT_BITS;
        if span == 0 {
            Self::Leave
        } else if count <= GRAIN && is_spread && wanted.is_all() {
            Self::Leading(Digit { least, shift: span - 2 * leading, bits: leading })
        } else if count <= GRAIN && span <= bits || count <= CACHED && span <= FEW_DIGITS * bits {
            let digits = span.div_ceil(bits);
            Self::Digits(Digit { least, shift: 0, bits: span.div_ceil(digits) }, digits)
        } else {
            Self::Buckets(Digit { least, shift: span.saturating_sub(bits), bits: bits.min(span) })
        }
    }
}

/// Leaves the sorted items in `other` if it `moves` them, and else where they are.
fn sort_into<K: Word>(items: &mut [[K; 2]], other: &mut [[K; 2]], moves: bool, wanted: Wanted) {
    let has_moved = match Method::for_items(items, wanted) {
        Method::Leave => false,
        Method::Rank => return place_by_rank(items, other, moves),
        Method::Buckets(top) => return sort_by_buckets(top, items, other, moves, wanted),
        Method::Leading(lower) => {
            lower.deal(items, other);
            Digit { shift: lower.shift + lower.bits, ..lower }.deal(other, items);
            let leading = Digit { bits: 2 * lower.bits, ..lower };
            for ties in items.chunk_by_mut(|a, b| leading.of(a) == leading.of(b)) {
                if ties.len() > 1 {
                    sort(ties, &mut other[..ties.len()], Wanted::ALL);
                }
            }
            false
        }
        Method::Digits(lowest, digits) => {
            let (mut from, mut to) = (&mut *items, &mut *other);
            for number in 0..digits {
                Digit { shift: number * lowest.bits, ..lowest }.deal(from, to);
                (from, to) = (to, from);
            }
            digits % 2 == 1
        }
    };
    match (has_moved, moves) {
        (true, false) => items.copy_from_slice(other),
        (false, true) => other.copy_from_slice(items),
        _ => {}
    }
}

fn sort_by_buckets<K: Word>(
    top: Digit<K>,
    mut items: &mut [[K; 2]],
    mut other: &mut [[K; 2]],
    moves: bool,
    wanted: Wanted,
) {
    if items.len() > GRAIN {
        let (ends, mut start) = (top.deal_together(items, other), 0);
        let bucket = |end: usize| {
            let range = std::mem::replace(&mut start, end)..end;
            let bucket = other.split_off_mut(..range.len())?;
            Some((bucket, items.split_off_mut(..range.len())?, wanted.within(range)))
        };
        let buckets = ends.into_iter().filter_map(bucket);
        return threads::for_each(buckets, |(), (bucket, spare, wanted)| {
            sort_into(bucket, spare, !moves, wanted)
        });
    }
    // For a whole sort, one pass finishes all the small buckets.
    let (is_whole, mut start) = (wanted.is_all(), 0);
    for end in top.deal(items, other) {
        if end - start > if is_whole { FEW } else { 1 } {
            sort(&mut other[start..end], &mut items[start..end], wanted.within(start..end));
        }
        start = end;
    }
    if is_whole {
        insert_each(other);
    }
    if !moves {
        items.copy_from_slice(other);
    }
}

/// As [`sort_into`] for a few items. Counting the keys below each takes no branch.
fn place_by_rank<K: Word>(items: &mut [[K; 2]], other: &mut [[K; 2]], moves: bool) {
    let (mut keys, mut ranks, mut ties) = ([K::max_value(); FEW], [0_u8; FEW], [0_u8; FEW]);
    keys.iter_mut().zip(&*items).for_each(|(key, item)| *key = item[0]);
    vectorised!(for (rank, item) in ranks.iter_mut().zip(&*items) {
        *rank = keys.iter().map(|&key| u32::from(key < item[0])).sum::<u32>() as u8;
    });
    // In the loop above, each count would wait for the store before it.
    for (item, rank) in items.iter().zip(ranks.into_iter().map(usize::from)) {
        other[rank + usize::from(ties[rank])] = *item;
        ties[rank] += 1;
    }
    if !moves {
        items.copy_from_slice(other);
    }
}

fn insert_each<K: Word>(items: &mut [[K; 2]]) {
    for next in 1..items.len() {
        let (item, mut place) = (items[next], next);
        while place > 0 && items[place - 1][0] > item[0] {
            items[place] = items[place - 1];
            place -= 1;
        }
        items[place] = item;
    }
}

#[cfg(test)]
mod tests {
    use gpuarray_core::internal::philox;

    use super::{CACHED, FEW, GRAIN, Wanted, sort};

    #[test]
    fn keys_of_any_spread_are_sorted_stably_at_each_threshold() {
        let spreads: [fn(u64) -> u64; 10] = [
            |x| x >> 20,
            |x| x & (0xff << 40 | 0xffff),
            |x| ((x >> 11) as f64).to_bits() | x << 63,
            |x| x,
            |_| 7,
            |x| x % 300,
            |x| !(x % 5),
            |x| x & (1 << 30 | 7),
            |x| (1 << 40) + x % (1 << 25),
            |x| x >> (x % 64),
        ];
        for length in [0, 1, FEW, FEW + 1, 1000, CACHED + 1, GRAIN + 1] {
            for spread in spreads {
                let item = |place| [spread(philox([place, 0], 0)[0]), place];
                let mut items: Vec<_> = (0..length as u64).map(item).collect();
                let mut expected = items.clone();
                sort(&mut items, &mut expected.clone(), Wanted::ALL);
                expected.sort_unstable();
                assert!(items == expected, "{length} items");
            }
        }
    }
}
