//! Partitions keys in place, a vector at a time.
//!
//! A block from each end is held aside, which leaves a gap there. Each vector's keys are parted by a
//! shuffle, and it is stored into both gaps. The next block comes from beside the smaller gap, so both
//! always have room for it.

use std::ops::Range;

use super::vector::Vector;
use crate::sort::Word;

/// The vectors in a block. More make the choice of an end rarer, which cannot be predicted.
const BLOCK: usize = 8;

/// Puts the keys that exceed `pivot` last, and gives where they start. There are at least two blocks.
#[target_feature(enable = "avx2,popcnt")]
pub(super) fn partition<K: Word>(keys: &mut [K], pivot: K) -> usize {
    let (lanes, length) = (Vector::<K>::LANES, keys.len());
    let unread = BLOCK * lanes..length - BLOCK * lanes;
    let held = [load::<K, BLOCK>(keys), load(&keys[unread.end..])];
    let mut parts =
        Parts { keys, pivot: Vector::splat(pivot).biased(), unplaced: 0..length, unread };
    for _ in 0..length % lanes {
        let Parts { keys, unplaced, unread, .. } = &mut parts;
        let key = keys[unread.start];
        (keys[unplaced.start], keys[unplaced.end - 1]) = (key, key);
        unplaced.start += usize::from(key <= pivot);
        unplaced.end -= usize::from(key > pivot);
        unread.start += 1;
    }
    while parts.unread.len() >= BLOCK * lanes {
        parts.advance::<BLOCK>();
    }
    while !parts.unread.is_empty() {
        parts.advance::<1>();
    }
    // The gaps have met, and are whole vectors. So two stores lie apart, or else are the same.
    parts.place(held.as_flattened());
    parts.unplaced.start
}

struct Parts<'a, K> {
    keys: &'a mut [K],
    pivot: Vector<K>,
    unplaced: Range<usize>,
    unread: Range<usize>,
}

impl<K: Word> Parts<'_, K> {
    #[inline]
    #[target_feature(enable = "avx2,popcnt")]
    fn advance<const VECTORS: usize>(&mut self) {
        let (count, Range { start, end }) = (VECTORS * Vector::<K>::LANES, self.unread.clone());
        // Without a branch, each block's loads would wait for the count of the block before.
        if start - self.unplaced.start <= self.unplaced.end - end {
            self.unread.start += count;
            self.place(&load::<K, VECTORS>(&self.keys[start..]));
        } else {
            self.unread.end -= count;
            self.place(&load::<K, VECTORS>(&self.keys[end - count..]));
        }
    }

    #[inline]
    #[target_feature(enable = "avx2,popcnt")]
    fn place(&mut self, vectors: &[Vector<K>]) {
        let lanes = Vector::<K>::LANES;
        for vector in vectors {
            let mask = vector.biased().exceeds(self.pivot);
            let (parted, greater) = (vector.parted(mask), mask.count_ones() as usize);
            parted.store(&mut self.keys[self.unplaced.start..]);
            parted.store(&mut self.keys[self.unplaced.end - lanes..]);
            self.unplaced = self.unplaced.start + lanes - greater..self.unplaced.end - greater;
        }
    }
}

#[inline(always)]
fn load<K: Word, const VECTORS: usize>(keys: &[K]) -> [Vector<K>; VECTORS] {
    let keys = &keys[..VECTORS * Vector::<K>::LANES];
    std::array::from_fn(|at| Vector::load(&keys[at * Vector::<K>::LANES..]))
}
