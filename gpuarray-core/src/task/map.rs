//! The elementwise task.

use smallvec::smallvec;

use super::merge::{keep_axes, merge_axes};
use super::{Operand, Stage, StageBuilder};
use crate::dtype::DType;
use crate::layout::{Dims, memory_order};

/// Runs a stage once for each element of a shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    pub shape: Dims,
    pub stage: Stage,
}

impl Map {
    pub(crate) fn new(shape: &[usize], mut stage: Stage) -> Self {
        // Writes suffer most from scattering, so the first output decides the order.
        let order = match stage.outputs.first() {
            Some(output) => memory_order(shape, &[&output.strides]),
            None => stage.memory_order(shape),
        };
        let merged = merge_axes(shape, order, stage.operands());
        stage.operands_mut().for_each(|operand| keep_axes(operand, &merged));
        Self { shape: merged.iter().map(|axis| axis.extent).collect(), stage }
    }

    /// Copies `bytes` from the first of these buffers to the second.
    pub(crate) fn copy(buffers: [usize; 2], bytes: usize) -> Self {
        let dtype = DType::unsigned_of_size(1 << bytes.trailing_zeros().min(3));
        let [from, to] = buffers.map(|buffer| Operand {
            buffer: Some(buffer),
            dtype,
            offset: 0,
            strides: smallvec![1],
        });
        let mut stage = StageBuilder::default();
        let word = stage.read(from);
        stage.write(to, word);
        Self::new(&[bytes / dtype.itemsize()], stage.finish(Vec::new()))
    }
}
