//! Philox 4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011).
//!
//! `kernels/c/integer.c` has its twin.

const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// The 128 random bits for a counter and a key. Each u64 holds two words, the first in its low half.
#[inline]
pub fn philox(counter: [u64; 2], key: u64) -> [u64; 2] {
    let words = |pair: u64| [pair as u32, (pair >> 32) as u32];
    let ([[mut a, mut b], [mut c, mut d]], mut key) = (counter.map(words), words(key));
    for _ in 0..10 {
        let [a_low, a_high] = words(MULTIPLIERS[0] * u64::from(a));
        let [c_low, c_high] = words(MULTIPLIERS[1] * u64::from(c));
        (a, b, c, d) = (c_high ^ b ^ key[0], c_low, a_high ^ d ^ key[1], a_low);
        key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
    }
    [u64::from(b) << 32 | u64::from(a), u64::from(d) << 32 | u64::from(c)]
}
