//! Tells from the graph alone that two inputs have the same elements.

use super::{Engine, Graph, Input, Op};

/// How many operations deep two expressions are compared.
const DEPTH: usize = 4;

impl Engine {
    /// True only if the two inputs, which have one shape, are certainly equal.
    pub fn are_equal(&self, a: &Input, b: &Input) -> bool {
        self.graph.are_equal(a, b, DEPTH)
    }
}

impl Graph {
    fn are_equal(&self, a: &Input, b: &Input, depth: usize) -> bool {
        let (a, b) = match (self.original(a), self.original(b)) {
            (Input::Scalar(a), Input::Scalar(b)) => return a == b,
            (Input::View(a), Input::View(b)) if (a.dtype, &a.layout) == (b.dtype, &b.layout) => {
                (a.value, b.value)
            }
            _ => return false,
        };
        let (Some(first), Some(second), true) = (self.pending(a), self.pending(b), a != b) else {
            return a == b;
        };
        let is_same_op = match (&first.op, &second.op) {
            (Op::Unary(a, in_a), Op::Unary(b, in_b)) => (a, in_a) == (b, in_b),
            (Op::Binary(a, in_a), Op::Binary(b, in_b)) => (a, in_a) == (b, in_b),
            _ => false,
        };
        is_same_op
            && depth > 0
            && (self[a].dtype, &self[a].layout) == (self[b].dtype, &self[b].layout)
            && first.inputs.iter().zip(&second.inputs).all(|(a, b)| self.are_equal(a, b, depth - 1))
    }

    /// What `input` is an exact, pending copy of, or else itself.
    fn original<'a>(&'a self, mut input: &'a Input) -> &'a Input {
        while let Input::View(edge) = input
            && let value = &self[edge.value]
            && (edge.dtype, &edge.layout) == (value.dtype, &value.layout)
            && let Some(pending) = value.pending()
            && let (Op::Copy, [source @ Input::View(copied)]) = (&pending.op, &pending.inputs[..])
            && copied.dtype == value.dtype
        {
            input = source;
        }
        input
    }
}
