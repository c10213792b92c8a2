//! An AVX2 register of keys, which are u32 or u64.

use std::arch::x86_64::*;
use std::marker::PhantomData;

use bytemuck::{cast, cast_slice, pod_read_unaligned};

use crate::sort::Word;

#[derive(Clone, Copy)]
pub(super) struct Vector<K>(__m256i, PhantomData<K>);

impl<K: Word> Vector<K> {
    pub const LANES: usize = 32 / size_of::<K>();
    /// The words of 32 bits in a key.
    const WORDS: usize = size_of::<K>() / 4;

    /// The first of `keys`.
    #[inline(always)]
    pub fn load(keys: &[K]) -> Self {
        Self(pod_read_unaligned(cast_slice(&keys[..Self::LANES])), PhantomData)
    }

    #[inline(always)]
    pub fn store(self, keys: &mut [K]) {
        keys[..Self::LANES].copy_from_slice(cast_slice(&[self.0]));
    }

    #[inline(always)]
    pub fn splat(key: K) -> Self {
        Self::load(&[key; 8])
    }

    /// To or from the form that the comparisons take. AVX2 has only signed ones.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn biased(self) -> Self {
        let sign = Self::splat(!(K::max_value() >> 1));
        Self(_mm256_xor_si256(self.0, sign.0), PhantomData)
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn min_max(self, other: Self) -> [Self; 2] {
        if Self::WORDS == 1 {
            let (least, most) =
                (_mm256_min_epi32(self.0, other.0), _mm256_max_epi32(self.0, other.0));
            return [Self(least, PhantomData), Self(most, PhantomData)];
        }
        let (a, b, swaps) =
            (cast(self.0), cast(other.0), cast(_mm256_cmpgt_epi64(self.0, other.0)));
        let (least, most) = (_mm256_blendv_pd(a, b, swaps), _mm256_blendv_pd(b, a, swaps));
        [Self(cast(least), PhantomData), Self(cast(most), PhantomData)]
    }

    /// A bit for each lane that is greater than the `other`'s.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn exceeds(self, other: Self) -> usize {
        match Self::WORDS {
            1 => _mm256_movemask_ps(cast(_mm256_cmpgt_epi32(self.0, other.0))) as usize,
            _ => _mm256_movemask_pd(cast(_mm256_cmpgt_epi64(self.0, other.0))) as usize,
        }
    }

    /// The lanes whose bits are clear in `mask`, and then the others.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn parted(self, mask: usize) -> Self {
        static NARROW: [[u32; 8]; 256] = partings();
        static WIDE: [[u32; 8]; 16] = partings();
        self.permuted(if Self::WORDS == 1 { NARROW[mask % 256] } else { WIDE[mask % 16] })
    }

    /// Each lane goes to the one whose number differs from its own in `BITS`.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn crossed<const BITS: usize>(self) -> Self {
        let flipped = _mm256_set1_epi32((BITS * Self::WORDS) as i32);
        self.permuted(cast(_mm256_xor_si256(cast([0, 1, 2, 3, 4, 5, 6, 7]), flipped)))
    }

    /// With the `other`'s lanes where their numbers have `BIT`.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn blended<const BIT: usize>(self, other: Self) -> Self {
        let words = match BIT * Self::WORDS {
            1 => _mm256_blend_epi32::<0b1010_1010>(self.0, other.0),
            2 => _mm256_blend_epi32::<0b1100_1100>(self.0, other.0),
            _ => _mm256_blend_epi32::<0b1111_0000>(self.0, other.0),
        };
        Self(words, PhantomData)
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn permuted(self, words: [u32; 8]) -> Self {
        Self(_mm256_permutevar8x32_epi32(self.0, cast(words)), PhantomData)
    }
}

/// For each mask of the lanes, the order of the words that parts them.
const fn partings<const MASKS: usize>() -> [[u32; 8]; MASKS] {
    let (mut orders, words, mut mask) = ([[0; 8]; MASKS], 8 / MASKS.ilog2(), 0);
    while mask < MASKS {
        let (mut places, mut word) = ([0, 8 - mask.count_ones() * words], 0);
        while word < 8 {
            let place = &mut places[mask >> (word / words) & 1];
            orders[mask][*place as usize] = word;
            (*place, word) = (*place + 1, word + 1);
        }
        mask += 1;
    }
    orders
}
