//! What the tasks that work along one axis share.

use super::Stage;
use super::merge::{MergedAxis, keep_axes, merge_axes};
use crate::layout::Dims;

/// Independent lines of elements, each of which `load` reads and `store` writes.
#[derive(Clone, Debug, PartialEq)]
pub struct Lines {
    /// The axes that number the lines, then the axis along them, which is there even at length 1.
    pub shape: Dims,
    pub load: Stage,
    /// Has the same axes, though a task may write shorter lines than it reads.
    pub store: Stage,
}

impl Lines {
    /// Both stages' operands come with a stride for every axis of `shape`.
    pub(crate) fn new(shape: &[usize], axis: usize, mut load: Stage, mut store: Stage) -> Self {
        let mut others = load.memory_order(shape);
        others.retain(|other| *other != axis);
        let mut merged = merge_axes(shape, others, load.operands().chain(store.operands()));
        merged.push(MergedAxis { extent: shape[axis], innermost: axis });
        load.operands_mut().chain(store.operands_mut()).for_each(|o| keep_axes(o, &merged));
        Self { shape: merged.iter().map(|axis| axis.extent).collect(), load, store }
    }

    /// The number of the axis along the lines.
    pub fn axis(&self) -> usize {
        self.shape.len() - 1
    }

    /// How many lines there are.
    pub fn count(&self) -> usize {
        self.shape[..self.axis()].iter().product()
    }

    /// How many elements each line has.
    pub fn length(&self) -> usize {
        self.shape[self.axis()]
    }
}
