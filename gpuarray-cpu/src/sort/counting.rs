//! Sorts keys of a narrow range by counting them.

use super::Word;
use super::passes::{bounds, count, shares};
use crate::cancel::checkpoint;
use crate::team::GRAIN;
use crate::threads;

/// The counts of so many values fit the second-level cache.
const MOST_VALUES: usize = 1 << 16;
/// So many keys show most wide ranges, which saves a pass over all.
const GLANCE: usize = 16;

/// Sorts `keys` if they are several times as many as the values in their range, and says whether it has.
/// More than [`GRAIN`] need a thread pool.
pub(super) fn sort<K: Word>(keys: &mut [K]) -> bool {
    let most_values = MOST_VALUES.min(keys.len() / 4);
    let narrow_range = |keys: &[K]| {
        let (least, most) = bounds::<K, 1>(keys.as_chunks().0);
        let span = (most - least).to_usize().filter(|&span| span < most_values)?;
        Some((least, span + 1))
    };
    let range = keys.get(..4 * GLANCE).and_then(|first| narrow_range(&first[..GLANCE]));
    let Some((least, values)) = range.and_then(|_| narrow_range(keys)) else { return false };
    let counts = |keys: &[K]| count(keys, values, move |&key| (key - least).as_());
    if keys.len() <= GRAIN {
        fill(keys, 0, least, &ends(&[counts(keys)]));
        return true;
    }
    let ends = ends(&threads::map(shares(keys), |(), share| counts(share)));
    threads::for_each(keys.chunks_mut(GRAIN).enumerate(), |(), (number, share)| {
        checkpoint();
        fill(share, number * GRAIN, least, &ends);
    });
    true
}

/// Where the run of each value ends, given the counts of each share.
fn ends(counts: &[Vec<usize>]) -> Vec<usize> {
    let mut total = 0;
    let end = |value: usize| {
        total += counts.iter().map(|counts| counts[value]).sum::<usize>();
        total
    };
    (0..counts[0].len()).map(end).collect()
}

/// Writes the sorted keys from the place `start` on.
fn fill<K: Word>(mut keys: &mut [K], mut start: usize, least: K, ends: &[usize]) {
    let mut value = ends.partition_point(|&end| end <= start);
    while !keys.is_empty() {
        let (run, rest) = keys.split_at_mut(keys.len().min(ends[value] - start));
        run.fill(least + K::from(value).expect("a key has this excess"));
        (keys, start, value) = (rest, ends[value], value + 1);
    }
}
