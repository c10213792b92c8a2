//! The passes over a line that the radix sort and the counting sort share.

use std::slice::Chunks;

use super::Word;
use crate::cancel::checkpoint;
use crate::simd::vectorised;
use crate::team::GRAIN;
use crate::threads;

/// The least key and the greatest.
pub(super) fn bounds<K: Word, const M: usize>(items: &[[K; M]]) -> (K, K) {
    let widen = |(least, most): (K, K), (low, high): (K, K)| (least.min(low), most.max(high));
    let none = (K::max_value(), K::zero());
    let of_share = |share: &[[K; M]]| {
        vectorised!(share.iter().map(|item| (item[0], item[0])).fold(none, widen))
    };
    match items.len() > GRAIN {
        true => threads::map(items.chunks(GRAIN), |(), share| of_share(share))
            .into_iter()
            .fold(none, widen),
        false => of_share(items),
    }
}

pub(super) fn count<T>(items: &[T], buckets: usize, bucket_of: impl Fn(&T) -> usize) -> Vec<usize> {
    let mut counts = vec![0; buckets];
    let each = &mut counts[..];
    for_each(items, move |item| each[bucket_of(item)] += 1);
    counts
}

/// A share for each thread.
pub(super) fn shares<T>(items: &[T]) -> Chunks<'_, T> {
    items.chunks(items.len().div_ceil(rayon::current_num_threads()))
}

/// Goes through `items` in order, with checkpoints on the way.
#[inline(always)]
pub(super) fn for_each<T>(items: &[T], mut each: impl FnMut(&T)) {
    for some in items.chunks(GRAIN) {
        checkpoint();
        some.iter().for_each(&mut each);
    }
}
