//! What is known of values while they are translated, and the limits on a translation's size.

use super::{Lowering, Parsed, fault};
use crate::dtype::Constant;
use crate::expr::{Formula, Reg};

/// Nodes that are left once constants are folded.
const MOST_STEPS: usize = 1 << 14;
/// Tokens in the copies of functions and loops. It also limits nodes, constants included.
const MOST_COPIED: usize = 1 << 18;

/// The limit on each part of [`Lowering::size`].
pub(super) const LIMITS: [usize; 3] = [MOST_STEPS, MOST_COPIED, MOST_COPIED];

/// The value of each node so far, where that is a constant.
#[derive(Default)]
pub(super) struct Known {
    values: Vec<Option<Constant>>,
    steps: usize,
}

impl<'b> Lowering<'b> {
    fn catch_up(&mut self) {
        let Known { values, steps } = &mut self.known;
        let start = values.len();
        self.always.builder.borrow().program().extend_constants(values);
        *steps += values[start..].iter().filter(|value| value.is_none()).count();
    }

    /// The value of an integer or `bool`, if it is a constant.
    pub(super) fn known_integer(&mut self, value: Formula) -> Option<i128> {
        self.catch_up();
        self.known.values[value.reg.index()]?.integer()
    }

    pub(super) fn known_truth(&mut self, value: Formula) -> Option<bool> {
        self.known_integer(value).map(|value| value != 0)
    }

    /// Whether no element gets to the present statement.
    pub(super) fn is_unreached(&mut self) -> bool {
        self.known_truth(self.active) == Some(false)
    }

    /// A select, with no node if `test` is a constant.
    pub(super) fn choose(
        &mut self,
        test: Formula<'b>,
        a: Formula<'b>,
        b: Formula<'b>,
    ) -> Formula<'b> {
        self.known_truth(test).map_or_else(|| test.select(a, b), |holds| if holds { a } else { b })
    }

    pub(super) fn both(&mut self, a: Formula<'b>, b: Formula<'b>) -> Formula<'b> {
        match (self.known_truth(a), self.known_truth(b)) {
            (Some(false), _) | (_, Some(true)) => a,
            (Some(true), _) | (_, Some(false)) => b,
            _ => a & b,
        }
    }

    pub(super) fn either(&mut self, a: Formula<'b>, b: Formula<'b>) -> Formula<'b> {
        match (self.known_truth(a), self.known_truth(b)) {
            (Some(true), _) | (_, Some(false)) => a,
            (Some(false), _) | (_, Some(true)) => b,
            _ => a | b,
        }
    }

    /// What a variable holds after an assignment. It needs no mask where all the elements for
    /// which it was `declared` are still active.
    pub(super) fn masked(
        &mut self,
        declared: Reg,
        new: Formula<'b>,
        old: Formula<'b>,
    ) -> Formula<'b> {
        if declared == self.active.reg { new } else { self.choose(self.active, new, old) }
    }

    /// The steps, nodes and copied tokens so far.
    pub(super) fn size(&mut self) -> [usize; 3] {
        self.catch_up();
        [self.known.steps, self.known.values.len(), self.tokens]
    }

    pub(super) fn check_size(&mut self, at: usize) -> Parsed<()> {
        let [steps, nodes, tokens] = self.size();
        let (limit, unit) = match () {
            () if steps > MOST_STEPS => (MOST_STEPS, "steps"),
            () if nodes > MOST_COPIED => (MOST_COPIED, "steps and constants"),
            () if tokens > MOST_COPIED => (MOST_COPIED, "tokens"),
            () => return Ok(()),
        };
        let counting =
            if self.functions.is_empty() { "" } else { ", counting a function at each call" };
        fault!(at, "the kernel has more than {limit} {unit}{counting}; split it")
    }
}
