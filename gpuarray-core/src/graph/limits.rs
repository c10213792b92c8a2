//! Bounds what stays deferred, so that kernels stay small.
//!
//! These evaluations are only housekeeping. A failure is ignored: the value stays pending, and
//! the next call that needs it reports the error.

use super::footprint::Estimate;
use super::{Engine, Graph, ValueId};
use crate::runtime::interrupts;

/// The most operations, and views of buffers, that a pending value may depend on.
pub(super) const MAX_OPS: usize = 128;
pub(super) const MAX_LOADS: usize = 16;

#[inline]
fn is_within_limits(estimate: &Estimate) -> bool {
    estimate.ops <= MAX_OPS && estimate.loads.total() <= MAX_LOADS
}

impl Engine {
    /// Evaluates whatever the new pending value `id` takes past a limit.
    pub(super) fn keep_within_limits(&mut self, id: ValueId) {
        if !self.fuse {
            self.evaluate_early(id);
            return;
        }
        while let Some(part) = self.graph.part_to_cut(id) {
            if !self.evaluate_early(part) {
                break;
            }
        }
        self.limit_hoarding(id);
    }

    /// Whether `id`, which nothing needs yet, could be evaluated.
    pub(super) fn evaluate_early(&mut self, id: ValueId) -> bool {
        interrupts::repeatable(|| self.evaluate(id)).is_ok()
    }
}

impl Graph {
    /// The value to evaluate next if `id` depends on too much.
    #[inline]
    fn part_to_cut(&mut self, id: ValueId) -> Option<ValueId> {
        let estimate = &self.pending(id)?.estimate;
        if is_within_limits(estimate) { None } else { self.measure_and_choose(id) }
    }

    fn measure_and_choose(&mut self, id: ValueId) -> Option<ValueId> {
        let footprint = self.footprint(id);
        let exact = &mut self.pending_mut(id)?.estimate;
        (exact.ops, exact.loads) = (footprint.ops, footprint.loads);
        if is_within_limits(exact) {
            return None;
        }

        let pending = self.pending(id)?;
        let parts = footprint.parts[1..].iter().copied();
        let is_operand = |part: &ValueId| pending.edges().any(|edge| edge.value == *part);
        let largest = |candidates: &mut dyn Iterator<Item = ValueId>, may_outweigh: bool| {
            self.largest_among(candidates.collect(), may_outweigh)
        };
        // Cutting at a user's variable cuts a loop in the same place each time round, so that it
        // settles on a few kernels. An outer difference is stored only as a last resort.
        largest(&mut parts.clone().filter(|part| self[*part].held && !is_operand(part)), false)
            .or_else(|| largest(&mut parts.clone().filter(is_operand), false))
            .or_else(|| largest(&mut parts.clone(), false))
            .or_else(|| largest(&mut parts.clone().filter(is_operand), true))
    }

    /// The one with the most operations, and the newest of equals.
    fn largest_among(&self, mut candidates: Vec<ValueId>, may_outweigh: bool) -> Option<ValueId> {
        self.sort_newest_first(&mut candidates);
        candidates.reverse();
        let mut largest = (0, None);
        while let Some(part) = candidates.pop() {
            let footprint = self.footprint(part);
            if may_outweigh || self[part].bytes() <= footprint.bytes {
                // What it is made of is smaller, and need not be measured.
                candidates.retain(|other| !footprint.parts.contains(other));
                if footprint.ops > largest.0 {
                    largest = (footprint.ops, Some(part));
                }
            }
        }
        largest.1
    }
}
