//! Evaluates values early, when the materialisation policy or a lack of memory calls for it.
//!
//! That is only housekeeping. A failure is ignored: the value stays pending, and the next call that
//! needs it reports the error.

use super::Engine;
use crate::error::{ErrorKind, Result};
use crate::graph::ValueId;
use crate::runtime::interrupts;
use crate::schedule::Reason;
use crate::schedule::materialise::{
    LARGE_BYTES, SETTLED_AFTER, is_settled, part_to_cut, retained_and_allowed, retains_memory,
};

const MOST_HOISTABLE: usize = 8;

impl Engine {
    /// Evaluates whatever the new pending value `id` takes past a limit.
    #[inline]
    pub(super) fn keep_within_limits(&mut self, id: ValueId) {
        if !self.fuse {
            self.evaluate_early(id, id);
            return;
        }
        if let Some(first) = self.head_start.due(&self.graph, id) {
            self.evaluate_early(first, id);
        }
        while let Some(part) = part_to_cut(&mut self.graph, id) {
            if !self.evaluate_early(part, id) {
                break;
            }
        }
        self.limit_retained_memory();
    }

    /// Takes note that the device is now idle. One that interprets programs never runs ahead.
    pub(super) fn note_wait(&mut self) {
        if self.planner.target.compiles {
            self.head_start.note_wait(&self.graph);
        }
    }

    /// Takes note of the new contents `id` of an array, and launches those that have settled.
    #[inline]
    pub(super) fn note_write(&mut self, id: ValueId) {
        let now = self.graph.births();
        while let Some((old, _)) = self.written.pop_front_if(|(_, at)| *at + SETTLED_AFTER < now) {
            if is_settled(&self.graph, old) {
                self.evaluate_early(old, old);
            }
        }
        if self.graph.pending(id).is_some() && self.graph[id].bytes() >= LARGE_BYTES {
            self.written.push_back((id, now));
            if self.graph.is_barrier(id) && self.graph.writes_into_fusible(id) {
                self.hoistable.truncate(MOST_HOISTABLE - 1);
                self.hoistable.insert(0, id);
            }
        }
    }

    /// Whether `id` could be evaluated. Nothing as new as `newest` is brought along.
    pub(super) fn evaluate_early(&mut self, id: ValueId, newest: ValueId) -> bool {
        let horizon = self.graph.born(newest);
        interrupts::repeatable(|| self.evaluate_for(&[id], Reason::TooLarge, horizon)).is_ok()
    }

    #[inline]
    pub(super) fn limit_retained_memory(&mut self) {
        let (retained, allowed) = retained_and_allowed(&self.graph);
        self.stuck_bytes = self.stuck_bytes.min(retained.max(0));
        if retained - self.stuck_bytes > allowed {
            self.free_retained_memory();
        }
    }

    /// Evaluates the oldest arrays that retain memory, until half of the allowance is free.
    #[cold]
    fn free_retained_memory(&mut self) {
        let is_enough = |engine: &Self| {
            let (retained, allowed) = retained_and_allowed(&engine.graph);
            retained <= allowed / 2
        };
        for id in self.graph.held_pending() {
            if is_enough(self) {
                return;
            } else if retains_memory(&self.graph, id) {
                self.evaluate_early(id, id);
            }
        }
        self.stuck_bytes = if is_enough(self) { 0 } else { retained_and_allowed(&self.graph).0 };
    }

    /// Runs `attempt`, and once more after freeing what can be freed if it lacked memory. Any call
    /// of a driver can be the one that lacks it, since some allocate at a buffer's first use.
    pub fn with_memory<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        match attempt(self) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory && !self.is_reclaiming => {
                self.reclaim();
                interrupts::poll().and_then(|()| attempt(self))
            }
            result => result,
        }
    }

    fn reclaim(&mut self) {
        self.is_reclaiming = true;
        let mut waiting = self.graph.held_pending();
        waiting.reverse();
        // One that does not fit stays pending, and may fit once the others have made room.
        loop {
            let before = waiting.len();
            waiting.retain(|&id| retains_memory(&self.graph, id) && self.evaluate(id).is_err());
            self.executor.empty_pool();
            if waiting.is_empty() || waiting.len() == before {
                break;
            }
        }
        self.is_reclaiming = false;
    }
}
