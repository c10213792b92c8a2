//! Counts items by a digit of their keys, and deals them into buckets.

use super::Word;
use crate::sort::passes::{count, for_each, shares};
use crate::threads;

/// So many items show whether keys crowd together, and each pair of them may start a bucket.
const SAMPLES: usize = 1024;
/// The bits that tell crowded keys apart, and those of them that always get different buckets.
const WIDE_BITS: u32 = 16;
const SURE_BITS: u32 = 8;

/// Some bits of a key's excess over the least.
#[derive(Clone, Copy)]
pub(super) struct Digit<K> {
    pub least: K,
    pub shift: u32,
    pub bits: u32,
}

impl<K: Word> Digit<K> {
    #[inline]
    pub fn of(self, item: &[K]) -> usize {
        (item[0] - self.least).unsigned_shr(self.shift).as_() & ((1 << self.bits) - 1)
    }

    /// Puts `items` into `dealt` in the order of the digit, and gives where each value ends.
    pub fn deal(self, items: &[[K; 2]], dealt: &mut [[K; 2]]) -> Vec<usize> {
        let (mut places, mut total) = (count(items, 1 << self.bits, move |item| self.of(item)), 0);
        for place in &mut places {
            (*place, total) = (total, total + *place);
        }
        // Moved into the closure, these stay in registers.
        let next = &mut places[..];
        for_each(items, move |item| {
            let place = &mut next[self.of(item)];
            dealt[std::mem::replace(place, *place + 1)] = *item;
        });
        places
    }

    /// As `deal`, on all threads. If the keys crowd into a few of this top digit's values, the buckets
    /// are cut where a sample suggests.
    pub fn deal_together(self, items: &[[K; 2]], dealt: &mut [[K; 2]]) -> Vec<usize> {
        let added = self.shift.min(WIDE_BITS - self.bits);
        let wide = Self { shift: self.shift - added, bits: self.bits + added, ..self };
        let samples = items.iter().step_by(items.len() / SAMPLES);
        let mut samples: Vec<_> = samples.map(|item| wide.of(item)).collect();
        samples.sort_unstable();
        let mut runs = samples.chunk_by(|a, b| a >> added == b >> added);
        if added == 0 || runs.all(|run| run.len() < SAMPLES / 32) {
            return deal_shares(items, dealt, 1 << self.bits, move |item| self.of(item));
        }
        let mut buckets = vec![0_u16; 1 << wide.bits];
        let sure = (0..buckets.len()).step_by(buckets.len() >> SURE_BITS);
        samples.into_iter().step_by(2).chain(sure).for_each(|start| buckets[start] = 1);
        let mut count = 0;
        for bucket in &mut buckets {
            count += *bucket;
            *bucket = count - 1;
        }
        let buckets = &buckets[..];
        deal_shares(items, dealt, count.into(), move |item| buckets[wide.of(item)].into())
    }
}

/// Each thread has a part of every bucket to itself. Gives where each bucket ends.
fn deal_shares<T: Copy + Send + Sync>(
    items: &[T],
    mut dealt: &mut [T],
    buckets: usize,
    bucket_of: impl Fn(&T) -> usize + Copy + Sync,
) -> Vec<usize> {
    let counts = threads::map(shares(items), |(), share| count(share, buckets, bucket_of));
    let mut parts: Vec<_> = counts.iter().map(|_| Vec::new()).collect();
    let end_of = |bucket: usize| {
        for (parts, counts) in parts.iter_mut().zip(&counts) {
            parts.extend(dealt.split_off_mut(..counts[bucket]).map(<[_]>::iter_mut));
        }
        items.len() - dealt.len()
    };
    let ends = (0..buckets).map(end_of).collect();
    threads::for_each(shares(items).zip(parts), |(), (share, mut parts)| {
        let parts = &mut parts[..];
        for_each(share, move |item| {
            *parts[bucket_of(item)].next().expect("it was counted") = *item
        });
    });
    ends
}
