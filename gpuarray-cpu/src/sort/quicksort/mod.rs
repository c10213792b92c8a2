//! Sorts keys in place. It is not stable, and a part that has no wanted place is left as it is.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::Word;
use super::wanted::Wanted;
use crate::cancel::checkpoint;
use crate::team::GRAIN;
use crate::threads;

/// So many keys are quicker to compare one by one than to pad to whole vectors.
const TINY: usize = 12;
/// A long part's pivot is one of so many samples. To cut close beside a place, it is so many away.
const SAMPLES: usize = 256;
const MARGIN: usize = 16;

/// More than [`GRAIN`] keys need a thread pool.
pub(super) fn sort<K: Word>(keys: &mut [K], wanted: Wanted) {
    #[cfg(target_arch = "x86_64")]
    if let Some(processor) = avx2::Avx2::detected() {
        return sort_with(&processor, keys, wanted);
    }
    sort_with(&Portable, keys, wanted);
}

fn sort_with<K: Word>(processor: &dyn Processor<K>, keys: &mut [K], wanted: Wanted) {
    if keys.len() <= TINY {
        return insert_each(keys);
    }
    let threads = if keys.len() > GRAIN { rayon::current_num_threads() } else { 1 };
    // Only a run of bad pivots goes deeper. The standard library's sort then takes over.
    let depth = 2 * keys.len().ilog2();
    sort_together(processor, keys, wanted, threads, depth);
}

/// What one thread does, with the instructions that it has.
trait Processor<K>: Sync {
    /// Puts the keys that exceed `pivot` last, and gives where they start. They fill 16 vectors at least.
    fn partition(&self, keys: &mut [K], pivot: K) -> usize;
    fn sort(&self, keys: &mut [K], wanted: Wanted, depth: u32);
}

struct Portable;

impl<K: Word> Processor<K> for Portable {
    fn partition(&self, keys: &mut [K], pivot: K) -> usize {
        (0..keys.len()).fold(0, |lower, at| {
            keys.swap(lower, at);
            lower + usize::from(keys[lower] <= pivot)
        })
    }

    fn sort(&self, keys: &mut [K], wanted: Wanted, _: u32) {
        let Some([first, last]) = wanted.ends() else { return keys.sort_unstable() };
        let before = keys.select_nth_unstable(last).0;
        if first < last {
            before.select_nth_unstable(first).2.sort_unstable();
        }
    }
}

/// So many `threads` have nothing else to do.
fn sort_together<K: Word>(
    processor: &dyn Processor<K>,
    keys: &mut [K],
    wanted: Wanted,
    threads: usize,
    depth: u32,
) {
    let length = keys.len();
    if wanted.is_none() {
        return;
    } else if length <= GRAIN || depth == 0 {
        return processor.sort(keys, wanted, depth);
    }
    // A partition's order shows in the result, so that must not depend on the number of threads.
    let shares = (length / GRAIN).min(if wanted.is_all() { threads } else { usize::MAX });
    let pivot = sampled_pivot(processor, keys, wanted);
    let done = cut(keys, pivot, |keys, pivot| partition_together(processor, keys, pivot, shares));
    let (lower, upper) = keys.split_at_mut(done.end);
    let parts = [(&mut lower[..done.start], 0..done.start), (upper, done.end..length)];
    threads::for_each(parts.into_iter(), |(), (keys, part)| {
        let threads = (threads * part.len() + length / 2) / length;
        sort_together(processor, keys, wanted.within(part), threads.max(1), depth - 1);
    });
}

/// Parts `keys` at a `pivot` that is one of them, and gives the places between the two parts. Those are
/// finished: if no key exceeds the pivot, they hold all that equal it.
fn cut<K: Word>(
    keys: &mut [K],
    pivot: K,
    partition: impl Fn(&mut [K], K) -> usize,
) -> Range<usize> {
    let upper = partition(keys, pivot);
    if upper < keys.len() {
        return upper..upper;
    }
    pivot.checked_sub(&K::one()).map_or(0, |below| partition(keys, below))..upper
}

/// Each share is partitioned alone, and then the keys on the wrong sides are swapped.
fn partition_together<K: Word>(
    processor: &dyn Processor<K>,
    keys: &mut [K],
    pivot: K,
    shares: usize,
) -> usize {
    let (each, length) = (keys.len() / shares, keys.len());
    let mut shares: Vec<_> = {
        let (leading, last) = keys.split_at_mut(each * (shares - 1));
        leading.chunks_mut(each).chain([last]).collect()
    };
    let lowers = threads::map(shares.iter_mut(), |(), share| {
        checkpoint();
        processor.partition(share, pivot)
    });
    let upper: usize = lowers.iter().sum();
    let (mut greater, mut lesser) = (Vec::new(), Vec::new());
    for ((share, lower), start) in shares.into_iter().zip(lowers).zip((0..length).step_by(each)) {
        let border = upper.saturating_sub(start).min(share.len());
        let misplaced = share[lower.min(border)..lower.max(border)].chunks_mut(GRAIN);
        if lower < border { greater.extend(misplaced) } else { lesser.extend(misplaced) }
    }
    let mut pairs = Vec::new();
    while let (Some(one), Some(other)) = (greater.pop(), lesser.pop()) {
        let count = one.len().min(other.len());
        pairs.push([(one, &mut greater), (other, &mut lesser)].map(|(keys, others)| {
            let (taken, rest) = keys.split_at_mut(count);
            others.extend((!rest.is_empty()).then_some(rest));
            taken
        }));
    }
    threads::for_each(pairs.into_iter(), |(), [one, other]| one.swap_with_slice(other));
    upper
}

/// The median of some samples, or else one that cuts off more and leaves all the wanted places together.
fn sampled_pivot<K: Word>(processor: &dyn Processor<K>, keys: &[K], wanted: Wanted) -> K {
    let step = keys.len() / SAMPLES;
    // Even steps could follow a period of the data.
    let mut samples: [K; SAMPLES] = std::array::from_fn(|at| keys[at * step + at * at % step]);
    processor.sort(&mut samples, Wanted::ALL, SAMPLES.ilog2());
    let [first, last] = wanted.ends().unwrap_or([0, keys.len()]).map(|place| place / step);
    samples[(SAMPLES / 2).clamp(first.saturating_sub(MARGIN), last + MARGIN)]
}

/// An insertion sort with no branch on the keys.
fn insert_each<K: Word>(keys: &mut [K]) {
    for next in 1..keys.len() {
        let mut key = keys[next];
        for earlier in &mut keys[..next] {
            (*earlier, key) = (key.min(*earlier), key.max(*earlier));
        }
        keys[next] = key;
    }
}
