//! Cuts a line into the passes of a Fourier transform, and a pass into rounds of butterflies.

use crate::dtype::DType;
use crate::kernels::Limits;
use crate::layout::ShortSort;

/// The primes for which there are butterflies, largest first.
const PRIMES: [usize; 6] = [13, 11, 7, 5, 3, 2];
/// The largest butterfly, and the most elements that a thread holds.
const LARGEST_RADIX: usize = 16;
pub(super) const MOST_ROUNDS: usize = 5;
const THREADS: usize = 256;
/// Larger groups leave a thread too few registers.
const MOST_THREADS: usize = 512;
/// Work for fewer threads than this goes in small groups, which spread over the device.
const LITTLE_WORK: usize = 4096;
const FEW_THREADS: usize = 32;
/// From this many neighbouring pieces on, threads are laid across them.
const ACROSS_FROM: usize = 4;
/// The fewest and the preferred bytes in a run of memory that a group takes across its pieces.
const SHORTEST_RUN: usize = 32;
const GOOD_RUN: usize = 128;
/// Longer runs are multiples of so many bytes, which keeps each group's memory aligned.
const RUN_UNIT: usize = 64;

/// The prime factors of `n`, largest first, if each has a butterfly.
fn small_primes(mut n: usize) -> Option<Vec<usize>> {
    let mut factors = Vec::new();
    for prime in PRIMES {
        while n.is_multiple_of(prime) {
            factors.push(prime);
            n /= prime;
        }
    }
    (n == 1).then_some(factors)
}

/// Whether butterflies alone can transform `n` elements.
pub(crate) fn is_smooth(n: usize) -> bool {
    small_primes(n).is_some()
}

/// Few factors of a smooth `n`, nearly equal and largest first, that are `acceptable` or prime.
fn balanced_factors(n: usize, acceptable: impl Fn(&[usize]) -> bool) -> Vec<usize> {
    let primes = small_primes(n).expect("other lengths are padded");
    let dealt = |count| {
        let mut factors = vec![1; count];
        for prime in &primes {
            factors[count - 1] *= prime;
            factors.sort_short_by_key(|&factor| std::cmp::Reverse(factor));
        }
        factors
    };
    let mut attempts = (1..primes.len()).map(dealt);
    attempts.find(|factors| acceptable(factors)).unwrap_or_else(|| dealt(primes.len().max(1)))
}

/// How one pass shares out its work; `pass.c` explains the names.
pub(super) struct Pieces {
    pub size: usize,
    pub done: usize,
    pub radices: Vec<usize>,
    pub lanes: usize,
    pub reads_across: bool,
    pub writes_across: bool,
}

impl Pieces {
    /// The passes over lines of a smooth `length`, whose elements lie `inner` apart.
    pub fn of_passes(length: usize, inner: usize, dtype: DType, limits: &Limits) -> Vec<Self> {
        let passes = |sizes: &[usize]| -> Vec<Self> {
            let pass = |k| Self::new(sizes[k], sizes[..k].iter().product(), length, inner);
            (0..sizes.len()).map(pass).collect()
        };
        let fit = |sizes: &[usize]| passes(sizes).iter().all(|pass| pass.fits(dtype, limits));
        passes(&balanced_factors(length, fit))
    }

    fn new(size: usize, done: usize, length: usize, inner: usize) -> Self {
        let reads_across = length / size * inner >= ACROSS_FROM;
        let writes_across = done * inner >= ACROSS_FROM;
        // Threads that go along a short piece take less of it each, to move whole runs together.
        let held = match size {
            _ if reads_across && writes_across => LARGEST_RADIX,
            ..=16 => 4,
            17..=64 => 8,
            _ => LARGEST_RADIX,
        };
        let is_held = |&radix: &usize| radix <= held || PRIMES.contains(&radix);
        let radices = balanced_factors(size, |radices| radices.iter().all(is_held));
        let lanes = radices.iter().map(|radix| (size / radix).div_ceil((held / radix).max(1)));
        let lanes = lanes.max().unwrap_or(1);
        Self { size, done, radices, lanes, reads_across, writes_across }
    }

    /// The room for a piece in local memory, with its gaps. It is odd, to stagger the banks.
    pub fn pitch(&self) -> usize {
        (self.size + self.size / 8) | 1
    }

    /// How many pieces a group needs for runs of `bytes`.
    fn width_for_run(&self, bytes: usize, dtype: DType) -> usize {
        if self.reads_across || self.writes_across { bytes / dtype.itemsize() } else { 1 }
    }

    fn most_width(&self, dtype: DType, limits: &Limits) -> usize {
        // Drivers keep a little of the local memory for themselves.
        let room = limits.local_memory.saturating_sub(64) / dtype.real_part().itemsize();
        (MOST_THREADS.min(limits.group_size) / self.lanes).min(room / self.pitch())
    }

    fn fits(&self, dtype: DType, limits: &Limits) -> bool {
        self.radices.len() <= MOST_ROUNDS
            && self.most_width(dtype, limits) >= self.width_for_run(SHORTEST_RUN, dtype)
    }

    /// How many of `count` pieces a group takes.
    pub fn width(&self, count: usize, dtype: DType, limits: &Limits) -> usize {
        let wanted = match count * self.lanes < LITTLE_WORK {
            true => FEW_THREADS / self.lanes,
            false => (THREADS / self.lanes).max(self.width_for_run(GOOD_RUN, dtype)),
        };
        let width = wanted.min(self.most_width(dtype, limits)).max(1);
        let unit = self.width_for_run(RUN_UNIT, dtype);
        if width > unit { width - width % unit } else { width }
    }
}
