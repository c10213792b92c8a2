//! Philox 4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011).
//!
//! `kernels/c/integer.c` has its twin.

const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u64; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// The 128 random bits for a counter and a key. Each u64 holds two words, the first in its low half.
#[inline(always)]
pub fn philox(counter: [u64; 2], key: u64) -> [u64; 2] {
    // With no calls or iterators it is ten times as fast in a debug build. Each word has a u64 to
    // itself, whose upper half is ignored, so that a vectorised loop shuffles nothing.
    const LOW: u64 = 0xffff_ffff;
    let (mut a, mut b, mut c, mut d) = (counter[0], counter[0] >> 32, counter[1], counter[1] >> 32);
    let (mut low_key, mut high_key, mut rounds) = (key, key >> 32, 10);
    while rounds > 0 {
        let (of_a, of_c) = (MULTIPLIERS[0] * (a & LOW), MULTIPLIERS[1] * (c & LOW));
        (a, b, c, d) = (of_c >> 32 ^ b ^ low_key, of_c, of_a >> 32 ^ d ^ high_key, of_a);
        low_key = low_key.wrapping_add(KEY_STEPS[0]);
        high_key = high_key.wrapping_add(KEY_STEPS[1]);
        rounds -= 1;
    }
    [b << 32 | a & LOW, d << 32 | c & LOW]
}
