//! Philox 4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011).
//!
//! `kernels/c/integer.c` has its twin.

const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// The 128 random bits for a counter and a key. Each u64 holds two words, the first in its low half.
#[inline]
pub fn philox(counter: [u64; 2], key: u64) -> [u64; 2] {
    // With no calls or iterators it is ten times as fast in a debug build.
    let (mut a, mut b) = (counter[0] as u32, (counter[0] >> 32) as u32);
    let (mut c, mut d) = (counter[1] as u32, (counter[1] >> 32) as u32);
    let (mut low_key, mut high_key, mut rounds) = (key as u32, (key >> 32) as u32, 10);
    while rounds > 0 {
        let (of_a, of_c) = (MULTIPLIERS[0] * a as u64, MULTIPLIERS[1] * c as u64);
        (a, c) = ((of_c >> 32) as u32 ^ b ^ low_key, (of_a >> 32) as u32 ^ d ^ high_key);
        (b, d) = (of_c as u32, of_a as u32);
        low_key = low_key.wrapping_add(KEY_STEPS[0]);
        high_key = high_key.wrapping_add(KEY_STEPS[1]);
        rounds -= 1;
    }
    [u64::from(b) << 32 | u64::from(a), u64::from(d) << 32 | u64::from(c)]
}
