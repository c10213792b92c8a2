//! Merges the axes that every operand steps through evenly.

use smallvec::SmallVec;

use super::Operand;
use crate::layout::Dims;

/// A run of axes that every operand steps through evenly, at the stride of its `innermost`.
#[derive(Clone, Copy)]
pub(super) struct MergedAxis {
    pub extent: usize,
    pub innermost: usize,
}

pub(super) fn merge_axes<'a>(
    shape: &[usize],
    order: Dims,
    operands: impl Iterator<Item = &'a Operand> + Clone,
) -> SmallVec<[MergedAxis; 4]> {
    let mut merged = SmallVec::<[MergedAxis; 4]>::new();
    for axis in order.into_iter().filter(|&axis| shape[axis] != 1) {
        let extent = shape[axis];
        let continues = |outer: &MergedAxis| {
            let mut strides = operands.clone().map(|operand| &operand.strides);
            strides.all(|s| s[outer.innermost] == s[axis] * extent as isize)
        };
        match merged.last_mut() {
            Some(outer) if continues(outer) => {
                *outer = MergedAxis { extent: outer.extent * extent, innermost: axis };
            }
            _ => merged.push(MergedAxis { extent, innermost: axis }),
        }
    }
    merged
}

pub(super) fn keep_axes(operand: &mut Operand, axes: &[MergedAxis]) {
    operand.strides = axes.iter().map(|axis| operand.strides[axis.innermost]).collect();
}
