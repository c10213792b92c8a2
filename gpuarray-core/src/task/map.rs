//! The elementwise task.

use super::Stage;
use super::merge::{keep_axes, merge_axes};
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
}
