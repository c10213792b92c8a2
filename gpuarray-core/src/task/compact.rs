//! The task that packs chosen elements together.

use super::Stage;
use super::merge::{keep_axes, merge_axes};
use crate::layout::Dims;

/// One of two passes over chunks of elements in C order. The first counts the chosen elements of
/// each chunk. Given the running totals of those counts, the second puts the elements in place.
#[derive(Clone, Debug, PartialEq)]
pub struct Compact {
    pub shape: Dims,
    /// Gives whether the element is chosen and, in the second pass, its value.
    pub load: Stage,
    /// A buffer with an i64 for each chunk: the first pass's counts, or the second's totals.
    pub counts: usize,
    /// The buffer that the second pass fills from its start.
    pub packed: Option<usize>,
}

impl Compact {
    /// How many elements a chunk has, unless it is the last.
    pub const CHUNK: usize = 8192;

    pub(crate) fn new(
        shape: &[usize],
        mut load: Stage,
        counts: usize,
        packed: Option<usize>,
    ) -> Self {
        let merged = merge_axes(shape, (0..shape.len()).collect(), load.operands());
        load.operands_mut().for_each(|operand| keep_axes(operand, &merged));
        Self { shape: merged.iter().map(|axis| axis.extent).collect(), load, counts, packed }
    }

    /// How many elements it chooses among.
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }
}
