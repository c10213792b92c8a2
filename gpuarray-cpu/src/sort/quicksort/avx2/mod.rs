//! Quicksort with AVX2, which partitions a vector at a time and finishes with sorting networks.

mod network;
mod partition;
mod vector;

use std::ops::Range;

use partition::partition;
use vector::Vector;

use super::{Processor, cut};
use crate::sort::Word;
use crate::sort::wanted::Wanted;

/// Shows that the processor has AVX2 and POPCNT.
#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    pub fn detected() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt")).then_some(Self(()))
    }
}

impl<K: Word> Processor<K> for Avx2 {
    fn partition(&self, keys: &mut [K], pivot: K) -> usize {
        // SAFETY: the features were detected.
        unsafe { partition(keys, pivot) }
    }

    fn sort(&self, keys: &mut [K], wanted: Wanted, depth: u32) {
        if keys.len() > leaf_length::<K>() {
            return self.sort_part(keys, 0..keys.len(), wanted, depth);
        }
        let mut padded = [K::max_value(); leaf_length::<u32>()];
        padded[..keys.len()].copy_from_slice(keys);
        self.sort_leaf(&mut padded, 0..keys.len());
        keys.copy_from_slice(&padded[..keys.len()]);
    }
}

/// The most keys that a network sorts.
const fn leaf_length<K: Word>() -> usize {
    16 * Vector::<K>::LANES
}

impl Avx2 {
    fn sort_part<K: Word>(self, keys: &mut [K], part: Range<usize>, wanted: Wanted, depth: u32) {
        if part.len() < 2 || wanted.within(part.clone()).is_none() {
            return;
        } else if part.len() <= leaf_length::<K>() {
            return self.sort_leaf(keys, part);
        }
        let own = &mut keys[part.clone()];
        let Some(depth) = depth.checked_sub(1) else { return own.sort_unstable() };
        let pivot = ninther(own);
        let done = cut(own, pivot, |keys, pivot| self.partition(keys, pivot));
        self.sort_part(keys, part.start..part.start + done.start, wanted, depth);
        self.sort_part(keys, part.start + done.end..part.end, wanted, depth);
    }

    /// The leaf's neighbours fill up the network. They lie on their own sides of it, and stay there.
    fn sort_leaf<K: Word>(self, keys: &mut [K], leaf: Range<usize>) {
        let (length, most) = (keys.len(), leaf_length::<K>());
        // SAFETY: the features were detected.
        unsafe {
            match leaf.len() <= most / 2 {
                true => network::sort::<K, 8>(&mut keys[leaf.start.min(length - most / 2)..]),
                false => network::sort::<K, 16>(&mut keys[leaf.start.min(length - most)..]),
            }
        }
    }
}

/// The median of three medians of three keys.
fn ninther<K: Word>(keys: &[K]) -> K {
    let median = |[a, b, c]: [K; 3]| a.min(b).max(a.max(b).min(c));
    let step = keys.len() / 9;
    median([0, 3, 6].map(|first| median([0, 1, 2].map(|at| keys[(first + at) * step + step / 2]))))
}
