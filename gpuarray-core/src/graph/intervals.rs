//! Bounds an array's integers from how it is to be computed, so that as indices they need no check.

use super::{Graph, Input, Op};
use crate::dtype::DType;
use crate::expr::intervals::{self, Interval};
use crate::layout::reach;

/// How many operations are looked at before giving up.
const MOST_FOLLOWED: usize = 8;

impl Graph {
    /// Bounds on the elements of `input`, which has this `shape`, unless they are floats.
    pub fn interval(&self, input: &Input, shape: &[usize]) -> Option<Interval> {
        self.bound(input, shape, &mut { MOST_FOLLOWED })
    }

    fn bound(&self, input: &Input, shape: &[usize], budget: &mut usize) -> Option<Interval> {
        let edge = match input {
            Input::Scalar(value) => return value.integer().map(|value| (value, value)),
            Input::Position { offset, strides } => {
                let (low, high) = reach(shape, strides);
                return Some((*offset as i128 + low as i128, *offset as i128 + high as i128));
            }
            Input::View(edge) if edge.dtype.is_inexact() => return None,
            Input::View(edge) => edge,
        };
        let value = &self[edge.value];
        let mut exact = || {
            let pending = value.pending().filter(|_| value.dtype == edge.dtype)?;
            *budget = budget.checked_sub(1)?;
            let mut of =
                |slot: usize| self.bound(&pending.inputs[slot], &value.layout.shape, budget);
            let cast =
                |interval, to: DType| (!to.is_inexact()).then(|| intervals::cast(interval, to));
            match pending.op {
                Op::Copy => of(0),
                Op::Unary(op, dtype) => {
                    cast(intervals::unary(op, cast(of(0), dtype)?, dtype), dtype)
                }
                Op::Binary(op, dtype) => {
                    let (a, b) = (cast(of(0), dtype)?, cast(of(1), dtype)?);
                    cast(intervals::binary(op, a, b), op.gives(dtype))
                }
                _ => None,
            }
        };
        Some(intervals::cast(exact(), edge.dtype))
    }
}
