//! Keeps deferred work from holding much more memory than eager code would.
//!
//! As in `limits.rs`, a failed evaluation is ignored.

use smallvec::SmallVec;

use super::{Engine, Graph, ValueId};

/// How many held pending arrays may keep alive a buffer over twice their size.
const MAX_HOARDERS: usize = 4;
/// For a smaller value, fewer launches matter more than the buffers that it keeps.
const LARGE_BYTES: usize = 4 << 20;

impl Engine {
    /// Evaluates whatever keeps too much alive now that there is the new value `id`.
    #[inline]
    pub(super) fn limit_hoarding(&mut self, id: ValueId) {
        let value = &self.graph[id];
        let Some(pending) = value.pending().filter(|_| value.held) else { return };
        let (bytes, estimate) = (value.bytes(), &pending.estimate);
        if estimate.largest_buffer / 2 > bytes {
            self.hoarders.push(id);
            self.limit_hoarders();
        } else if bytes >= LARGE_BYTES && estimate.loads.total() > 1 {
            // Eager code updates an array where it lies, and else makes temporaries of its own.
            let allowed = if pending.in_place { 1 } else { 2 };
            if self.graph.abandoned_bytes(id) / bytes > allowed {
                self.evaluate_early(id);
            }
        }
    }

    fn limit_hoarders(&mut self) {
        let graph = &self.graph;
        self.hoarders.retain(|&id| graph.pending(id).is_some() && graph[id].held);
        // A chain of temporaries counts once, at its end.
        let mut ends = self.hoarders.iter().copied().filter(|&id| graph[id].readers.is_empty());
        if let Some(oldest) = ends.next()
            && ends.count() >= MAX_HOARDERS
        {
            self.hoarders.retain(|&id| id != oldest);
            self.evaluate_early(oldest);
        }
    }
}

impl Graph {
    /// The bytes that the kernel for `id` will load from values that users have let go of. What
    /// another of their arrays reads is left to that array, unless it is an operand.
    fn abandoned_bytes(&self, id: ValueId) -> usize {
        let (walk, mut seen, mut bytes) = (self.start_walk(), 1, 0);
        let mut parts: SmallVec<[ValueId; 16]> = smallvec::smallvec![id];
        while let Some(part) = parts.pop() {
            for edge in self.pending(part).into_iter().flat_map(|pending| pending.edges()) {
                let value = &self[edge.value];
                if value.visit(walk, seen) != seen {
                    continue;
                }
                seen += 1;
                match value.inline_for(edge) {
                    Some(_) if part == id || !value.held => parts.push(edge.value),
                    None if !value.held => bytes += value.bytes(),
                    _ => {}
                }
            }
        }
        bytes
    }
}
