//! The elementwise task whose middle is a user's C.

use std::sync::Arc;

use super::Stage;
use super::merge::{keep_axes, merge_axes};
use crate::layout::Dims;

/// For each element, a function in C turns the results of `load` into the arguments of `store`.
#[derive(Clone, Debug, PartialEq)]
pub struct RawMap {
    pub shape: Dims,
    pub load: Stage,
    pub store: Stage,
    /// From `kernels::elementwise_text`.
    pub text: Arc<str>,
}

impl RawMap {
    pub(crate) fn new(shape: &[usize], mut load: Stage, mut store: Stage, text: Arc<str>) -> Self {
        let operands = load.operands().chain(store.operands());
        let merged = merge_axes(shape, store.memory_order(shape), operands);
        load.operands_mut()
            .chain(store.operands_mut())
            .for_each(|operand| keep_axes(operand, &merged));
        Self { shape: merged.iter().map(|axis| axis.extent).collect(), load, store, text }
    }
}
