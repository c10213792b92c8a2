//! The top-k task.

use super::Lines;
use crate::dtype::DType;
use crate::layout::Dims;

/// Finds the `k` winners of each line: the greatest keys, and among equal keys the first.
///
/// `load` gives a key and a payload, both u32 or both u64. `store` runs over lines of `k`, and
/// takes a winner's payload and its i64 position.
#[derive(Clone, Debug, PartialEq)]
pub struct TopK {
    pub lines: Lines,
    /// How many of a key's low bytes can be nonzero.
    pub key_bytes: usize,
    /// The shape of `lines`, with `k` for their length.
    pub winners_shape: Dims,
}

impl TopK {
    /// Up to this many winners are stored best first. More are stored in order of position.
    pub const MOST_RANKED: usize = 256;

    pub(crate) fn new(lines: Lines, k: usize, key_bytes: usize) -> Self {
        let mut winners_shape = lines.shape.clone();
        winners_shape[lines.axis()] = k;
        Self { lines, key_bytes, winners_shape }
    }

    /// Whether kernels can count the candidates for `k` of `length` in 32 bits.
    pub(crate) fn can_select(k: usize, length: usize) -> bool {
        (k as u128) * (length as u128) < 1 << 56 && length < 1 << 36
    }

    pub fn k(&self) -> usize {
        self.winners_shape[self.lines.axis()]
    }

    pub fn is_ranked(&self) -> bool {
        self.k() <= Self::MOST_RANKED
    }

    pub fn key_dtype(&self) -> DType {
        let program = &self.lines.load.program;
        program.dtype(program.results[0])
    }
}
