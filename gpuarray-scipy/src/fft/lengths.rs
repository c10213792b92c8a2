//! Lengths with only small prime factors.

use gpuarray_core::Result;

/// The least length from `target` up with no prime factor above 11, like `scipy.fft.next_fast_len`.
///
/// # Errors
/// If `target` is longer than any array can be.
///
/// ```
/// use gpuarray::scipy::fft::{next_fast_len, next_fast_real_len};
/// assert_eq!((next_fast_len(97)?, next_fast_real_len(97)?), (98, 100));
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn next_fast_len(target: usize) -> Result<usize> {
    next_product(target, &[11, 7, 5, 3])
}

/// The least with no prime factor above 5, like `scipy.fft.next_fast_len` with `real=True`.
///
/// # Errors
/// As for [`next_fast_len`].
pub fn next_fast_real_len(target: usize) -> Result<usize> {
    next_product(target, &[5, 3])
}

fn next_product(target: usize, odd_primes: &[usize]) -> Result<usize> {
    if target > usize::MAX / 11 {
        bail!(Value, "the length {target} is too large for a transform");
    }
    Ok(if target == 0 { 0 } else { least_product(target, odd_primes) })
}

fn least_product(target: usize, odd_primes: &[usize]) -> usize {
    let [prime, rest @ ..] = odd_primes else { return target.next_power_of_two() };
    let (mut least, mut power) = (least_product(target, rest), 1);
    while power < target {
        power *= prime;
        least = least.min(power * least_product(target.div_ceil(power), rest));
    }
    least
}
