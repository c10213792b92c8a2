//! The scatter-add task.

use super::{Map, Operand, Stage, StageBuilder};
use crate::dtype::DType;
use crate::expr::{BinaryOp, Reg};
use crate::layout::Dims;

/// For each element of a shape, adds a value to the element of `buffer` at an offset. Offsets may
/// repeat, and the order of the additions is not fixed.
#[derive(Clone, Debug, PartialEq)]
pub struct Accumulate {
    pub shape: Dims,
    /// Its results are the i64 offset and the value.
    pub load: Stage,
    pub buffer: usize,
    /// Every offset is below this.
    pub end: usize,
    /// Real, and of 4 or 8 bytes.
    pub dtype: DType,
    /// Besides adding, it may take the extremes of signed integers. The CPU takes the elements in
    /// turn, so it can also take those of floats, and multiply or divide them.
    pub op: BinaryOp,
}

impl Accumulate {
    /// `offset` counts from the first element of `target`, which has these `extents`.
    pub(crate) fn new(
        op: BinaryOp,
        shape: &[usize],
        mut load: StageBuilder,
        [offset, value]: [Reg; 2],
        (target, extents): (&Operand, &[usize]),
    ) -> Self {
        let offset = load.offset_in_buffer(target, offset);
        let Map { shape, stage } = Map::new(shape, load.finish(vec![offset, value]));
        Self {
            shape,
            load: stage,
            buffer: target.buffer.expect("a target has one"),
            end: target.bounds(extents).1 as usize + 1,
            dtype: target.dtype,
            op,
        }
    }
}
