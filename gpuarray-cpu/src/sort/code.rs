//! Keys that give every bit of a real element back.
//!
//! They have the order of a task's own keys, but also tell its *ties* apart: the two zeros, which are
//! neighbours, and the NaNs, which come last. As plain functions they join the loop that uses them, where
//! a program would take a pass for each operation.

use std::hint::select_unpredictable;
use std::ops::Range;

use bytemuck::{Pod, pod_read_unaligned};
use gpuarray_core::Kind;
use gpuarray_core::internal::{Constant, Sort};
use num_traits::AsPrimitive;

use super::Word;

/// The masks for one dtype and direction. Those for floats are zero for an integer.
#[derive(Clone, Copy)]
pub(super) struct Code<K> {
    all: K,
    sign: K,
    /// All bits, if the sort descends.
    flipped: K,
    magnitude: K,
    infinity: K,
}

impl<K: Word> Code<K> {
    /// The elements are words of type `W`.
    pub fn of<W: Pod + AsPrimitive<K>>(task: &Sort) -> Self {
        let (kind, width) = (task.dtype().kind(), 8 * size_of::<W>());
        let all = K::max_value() >> (8 * size_of::<K>() - width);
        let infinity: W = pod_read_unaligned(Constant::cast(f64::INFINITY, task.dtype()).bytes());
        let only_if = |holds: bool, mask| if holds { mask } else { K::zero() };
        Self {
            all,
            sign: only_if(matches!(kind, Kind::Signed | Kind::Float), K::one() << (width - 1)),
            flipped: only_if(task.descending, all),
            magnitude: only_if(kind == Kind::Float, all >> 1),
            infinity: only_if(kind == Kind::Float, infinity.as_()),
        }
    }

    #[inline(always)]
    pub fn key_of(self, bits: K) -> K {
        let ordered = self.mirrored(bits) ^ self.sign;
        (ordered.wrapping_sub(&self.negative_nans()) & self.all) ^ self.flipped
    }

    #[inline(always)]
    pub fn bits_of(self, key: K) -> K {
        let ordered = (key ^ self.flipped).wrapping_add(&self.negative_nans()) & self.all;
        self.mirrored(ordered ^ self.sign)
    }

    /// Turns a float's sign and magnitude into an integer of the same order, or back.
    #[inline(always)]
    fn mirrored(self, bits: K) -> K {
        select_unpredictable((bits & self.sign).is_zero(), bits, bits ^ self.magnitude)
    }

    /// So many keys would lie below -inf's. They wrap round to the top.
    #[inline(always)]
    fn negative_nans(self) -> K {
        self.magnitude - self.infinity
    }

    #[inline(always)]
    pub fn is_nan(self, bits: K) -> bool {
        bits & self.magnitude > self.infinity
    }

    /// Only for floats.
    #[inline(always)]
    pub fn is_tie(self, bits: K) -> bool {
        (bits & self.magnitude).is_zero() | self.is_nan(bits)
    }

    /// Where the zeros lie among the `sorted` keys of floats, and where the NaNs do.
    pub fn runs_of_ties(self, sorted: &[K]) -> [Range<usize>; 2] {
        [K::zero(), self.infinity + K::one()].map(|bits| {
            let [one, other] = [bits, bits | self.sign].map(|bits| self.key_of(bits));
            let start = sorted.partition_point(|&key| key < one.min(other));
            start..sorted.partition_point(|&key| key <= one.max(other))
        })
    }
}
