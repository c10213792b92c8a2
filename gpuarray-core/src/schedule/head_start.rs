//! Starts a loop's first large kernel as soon as it has been described.
//!
//! A loop that reads a result in each step, as a solver does to test for convergence, leaves the
//! device idle until the host has described the whole next step. Once two steps in a row have begun
//! with the same kernel, the next launches it early. A wrong guess only computes a value sooner.

use super::materialise::LARGE_BYTES;
use super::{Binding, Effects};
use crate::graph::{Graph, ValueId};

/// A kernel that comes fewer operations than this before its launch has little to gain.
const LEAST_LEAD: u64 = 8;
/// An early launch hides what the scheduler would have done, so one step in so many has none.
const STEPS_PER_CHECK: usize = 16;

/// The first large kernel after a wait, by the value that it was planned for.
#[derive(Clone, Copy, PartialEq)]
struct Opening {
    /// How many values after the wait that one was deferred.
    age: u64,
    op: [u8; 4],
    bytes: usize,
}

#[derive(Default)]
pub(crate) struct HeadStart {
    /// The graph's births at the last wait.
    waited_at: u64,
    is_idle: bool,
    /// That of the present step, once it has one.
    opening: Option<Opening>,
    /// That of the step before, with the number of values that the step deferred.
    last: Option<(Opening, u64)>,
    /// How many steps in a row have been like the one before.
    repeats: usize,
    expected: Option<Opening>,
    /// The value that was expected, which waits for one more so that temporaries are dropped.
    found: Option<ValueId>,
}

impl HeadStart {
    /// Takes note that the host has waited for the device, which ends a step.
    pub fn note_wait(&mut self, graph: &Graph) {
        let length = graph.births() - std::mem::replace(&mut self.waited_at, graph.births());
        if self.is_idle && length < LEAST_LEAD {
            // It only read a few more results of the same step.
            self.found = None;
            return;
        }
        let step = self.opening.take().map(|opening| (opening, length));
        self.repeats = if step.is_some() && step == self.last { self.repeats + 1 } else { 0 };
        let is_trusted = !self.repeats.is_multiple_of(STEPS_PER_CHECK);
        self.expected = step.filter(|_| is_trusted).map(|(opening, _)| opening);
        (self.last, self.is_idle, self.found) = (step, true, None);
    }

    /// Takes note of a launch that is about to have these `effects`.
    #[inline]
    pub fn note_launch(&mut self, graph: &Graph, effects: &Effects) {
        let is_large = |binding: &Binding| match *binding {
            Binding::Of(id) => graph[id].bytes() >= LARGE_BYTES,
            Binding::New { bytes } => bytes >= LARGE_BYTES,
        };
        if !self.is_idle || !effects.bindings.iter().any(is_large) {
            return;
        }
        if effects.stored.iter().all(|&(id, _)| graph.born(id) <= self.waited_at) {
            // It is left over from the step before.
            return;
        }
        // Launched early, it could not bring along what is newer than its root.
        let id = effects.stored[0].0;
        if effects.stored.iter().all(|&(other, _)| graph.born(other) <= graph.born(id)) {
            let opening = self.opening_of(graph, id);
            let has_lead = graph.born(id) + LEAST_LEAD <= graph.births();
            self.opening = opening.filter(|_| has_lead || opening == self.expected);
        }
        (self.is_idle, self.expected, self.found) = (false, None, None);
    }

    /// The value to evaluate now that `newest` has been deferred, if any.
    #[inline]
    pub fn due(&mut self, graph: &Graph, newest: ValueId) -> Option<ValueId> {
        let expected = self.expected?;
        let found = self.found.take().filter(|&id| graph.pending(id).is_some());
        self.found = (self.opening_of(graph, newest) == Some(expected)).then_some(newest);
        found
    }

    fn opening_of(&self, graph: &Graph, id: ValueId) -> Option<Opening> {
        let pending = graph.pending(id)?;
        let age = pending.born.checked_sub(self.waited_at)?;
        Some(Opening { age, op: pending.op.code(), bytes: graph[id].bytes() })
    }
}
