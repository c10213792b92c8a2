//! Tells, without computing them, that two inputs have the same elements.

use super::{Edge, Graph, Input, Op};
use crate::dtype::Constant;

/// How many pairs of operations are compared before giving up.
const MOST_COMPARED: usize = 16;

impl Graph {
    /// True only if that is certain: they are one view, copies of one, or one expression of those.
    pub fn have_same_elements(&self, a: &Input, b: &Input) -> bool {
        self.are_equal(a, b, &mut { MOST_COMPARED })
    }

    fn are_equal(&self, a: &Input, b: &Input, budget: &mut usize) -> bool {
        if let Some((a, b)) = self.fill(a).zip(self.fill(b)) {
            return (a.dtype, a.bytes()) == (b.dtype, b.bytes());
        }
        let (a, b) = match (a, b) {
            (Input::View(a), Input::View(b)) => (self.original(a), self.original(b)),
            (Input::Position { offset, strides }, Input::Position { offset: o, strides: s }) => {
                return (offset, strides) == (o, s);
            }
            _ => return false,
        };
        let (first, second) = (&self[a.value], &self[b.value]);
        if (a.dtype, &a.layout, first.dtype) != (b.dtype, &b.layout, second.dtype) {
            return false;
        } else if a.value == b.value {
            return true;
        }
        let (Some(p), Some(q), 1..) = (first.pending(), second.pending(), *budget) else {
            return false;
        };
        *budget -= 1;
        p.op.is_basic()
            && (p.op.code(), &first.layout) == (q.op.code(), &second.layout)
            && p.inputs.iter().zip(&q.inputs).all(|(a, b)| self.are_equal(a, b, budget))
    }

    /// The scalar that is every element of `input`, if that is plain to see.
    fn fill(&self, input: &Input) -> Option<Constant> {
        let edge = match input {
            Input::Scalar(fill) => return Some(*fill),
            other => other.edge()?,
        };
        let pending = self.pending(edge.value)?;
        let (Op::Copy, &[Input::Scalar(fill)]) = (&pending.op, &pending.inputs[..]) else {
            return None;
        };
        ([edge.dtype, self[edge.value].dtype] == [fill.dtype; 2]).then_some(fill)
    }

    /// The same elements, seen without the pending copies that they went through.
    fn original(&self, edge: &Edge) -> Edge {
        let mut edge = edge.clone();
        while let Some(pending) = self.pending(edge.value)
            && let (Op::Copy, [Input::View(from)]) = (&pending.op, &pending.inputs[..])
            && let copy = &self[edge.value]
            && (from.dtype, edge.dtype) == (copy.dtype, copy.dtype)
        {
            if from.layout == copy.layout {
                edge.value = from.value;
            } else if edge.layout == copy.layout {
                edge = from.clone();
            } else {
                break;
            }
        }
        edge
    }
}
