//! Finds the reductions of one input, so that whichever is needed first brings the others along.

use smallvec::SmallVec;

use super::{Graph, ValueId};

/// The most reductions in one kernel, since each takes registers and local memory.
pub(crate) const MOST_REDUCTIONS: usize = 4;

/// A value, and where the slice starts if only one is read.
type Read = (ValueId, Option<usize>);

impl Graph {
    /// Links the new reduction `id` with the recent ones that can share its pass.
    pub(super) fn find_siblings(&mut self, id: ValueId) {
        let mut recent = std::mem::take(&mut self.recent_reductions);
        recent.retain(|other| self.pending(*other).is_some());
        let mut reads = None;
        for &other in &recent {
            if self.have_alike_passes(other, id)
                && self.streams_any_of(other, reads.get_or_insert_with(|| self.all_read_by(id)))
            {
                self.link(id, other);
                self.link(other, id);
            }
        }
        if recent.len() == MOST_REDUCTIONS {
            recent.remove(0);
        }
        recent.push(id);
        self.recent_reductions = recent;
    }

    fn link(&mut self, id: ValueId, sibling: ValueId) {
        let pending = self.pending(id).expect("only pending values are linked");
        let alive = pending.siblings.iter().filter(|&&other| self.pending(other).is_some());
        let linked = alive.copied().chain([sibling]).take(MOST_REDUCTIONS - 1).collect();
        self.pending_mut(id).expect("it is still pending").siblings = linked;
    }

    fn have_alike_passes(&self, older: ValueId, newer: ValueId) -> bool {
        let [first, second] = [older, newer].map(|id| self[id].reducing().expect("a reduction"));
        // The results of one operation are computed together anyway.
        !std::ptr::eq(first, second) && first.can_share_a_pass(second) && first.length() >= 2
    }

    /// Whether the reduction `id` streams through one of `reads`, and is not itself among them.
    fn streams_any_of(&self, id: ValueId, reads: &[Read]) -> bool {
        let length = self[id].reducing().expect("a reduction").length();
        let is_streamed =
            |read: &Read| self[read.0].layout.size() > length.min(self[id].layout.size());
        reads.iter().all(|read| read.0 != id)
            && self.all_read_by(id).iter().any(|read| is_streamed(read) && reads.contains(read))
    }

    fn all_read_by(&self, id: ValueId) -> SmallVec<[Read; 16]> {
        let parts = self.fusible_footprint(id).parts;
        let edges = parts.iter().filter_map(|&part| self.pending(part)).flat_map(|p| p.edges());
        edges.map(|edge| (edge.value, edge.slice_offset(&self[edge.value]))).collect()
    }
}
