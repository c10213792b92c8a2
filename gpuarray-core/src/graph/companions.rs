//! Finds the reductions of one input, so that whichever is needed first brings the others along.

use smallvec::SmallVec;

use super::{Graph, ValueId};

/// The most reductions in one kernel, since each takes registers and local memory.
pub(super) const MOST_REDUCTIONS: usize = 4;

impl Graph {
    /// If the new value `id` is a reduction, links it with the recent ones that can share its pass.
    #[inline]
    pub(super) fn find_companions(&mut self, id: ValueId) {
        if self[id].reducing().is_none() {
            return;
        }
        let mut recent = std::mem::take(&mut self.recent_reductions);
        recent.retain(|other| self.pending(*other).is_some());
        for &other in &recent {
            if self.are_companions(other, id) {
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

    fn link(&mut self, id: ValueId, companion: ValueId) {
        let pending = self.pending(id).expect("only pending values are linked");
        let alive = pending.companions.iter().filter(|&&other| self.pending(other).is_some());
        let linked = alive.copied().chain([companion]).take(MOST_REDUCTIONS - 1).collect();
        self.pending_mut(id).expect("it is still pending").companions = linked;
    }

    fn are_companions(&self, older: ValueId, newer: ValueId) -> bool {
        let [first, second] = [older, newer].map(|id| self[id].reducing().expect("a reduction"));
        // The results of one operation are computed together anyway.
        if std::ptr::eq(first, second) || !first.can_share_a_pass(second) || first.length() < 2 {
            return false;
        }
        let [first_reads, second_reads] = [older, newer].map(|id| self.all_read_by(id));
        let is_streamed =
            |id: ValueId| self[id].layout.size() > first.length().min(self[older].layout.size());
        // One that can never be computed must not take the other down with it.
        first_reads.iter().chain(&second_reads).all(|&id| self[id].check_not_lost().is_ok())
            && !second_reads.contains(&older)
            && first_reads.iter().any(|&id| is_streamed(id) && second_reads.contains(&id))
    }

    fn all_read_by(&self, id: ValueId) -> SmallVec<[ValueId; 32]> {
        let parts = self.footprint(id).parts.into_iter().filter_map(|part| self.pending(part));
        parts.flat_map(|part| part.edges()).map(|edge| edge.value).collect()
    }
}
