//! Measures what a pending value depends on.

use smallvec::SmallVec;

use super::{Edge, Graph, MAX_OPS, Op, ValueId};

/// A walk stops here. Only a graph whose evaluations keep failing grows so large.
const MOST_COUNTED: usize = 4 * MAX_OPS;

pub(crate) struct Footprint {
    /// The value itself, then the pending values below it.
    pub parts: SmallVec<[ValueId; 2 * MAX_OPS]>,
    pub ops: usize,
    /// The size of the buffers that they read, or the greatest size if the walk stopped short.
    pub bytes: usize,
    /// Whether deferred work alone keeps one of those alive.
    pub retains: bool,
    /// The walk that met all of them.
    pub walk: u64,
}

impl Graph {
    /// Whether `id` is pending, and will have a kernel and a buffer of its own whatever reads it.
    #[inline]
    pub fn is_barrier(&self, id: ValueId) -> bool {
        let Some(pending) = self[id].pending() else { return false };
        match &pending.op {
            // A write into a buffer costs only its region, and a select costs the whole array.
            Op::Update(update) => {
                let has_buffer = pending.base().is_some_and(|b| self[b.value].pending().is_none());
                update.window.is_none() || has_buffer
            }
            Op::Primitive(applied) => !applied.fusing.takes_consumer(),
            Op::Uncounted => true,
            _ => false,
        }
    }

    /// Whether `reader` is sure to go through much of what `edge` views. One that only keeps its
    /// inputs for later may never do so, or may fuse them.
    #[inline]
    pub fn reads_much(&self, reader: ValueId, edge: &Edge) -> bool {
        let op = self.pending(reader).map(|pending| &pending.op);
        !edge.is_sample && !matches!(op, Some(Op::Uncounted | Op::Hold))
    }

    /// All that `id` depends on.
    pub fn footprint(&self, id: ValueId) -> Footprint {
        self.walk_down(id, |part| self[part].pending().is_some())
    }

    /// What might share a kernel with `id`. The barriers below it count as buffers.
    pub fn fusible_footprint(&self, id: ValueId) -> Footprint {
        self.walk_down(id, |part| self[part].pending().is_some() && !self.is_barrier(part))
    }

    /// Whether storing `id` takes more memory than all that it reads, as an outer difference does.
    pub fn outweighs_its_buffers(&self, id: ValueId) -> bool {
        self[id].bytes() > self.fusible_footprint(id).bytes
    }

    fn walk_down(&self, id: ValueId, enters: impl Fn(ValueId) -> bool) -> Footprint {
        let (walk, mut next, mut met) = (self.start_walk(), 0, 0);
        let mut found =
            Footprint { parts: SmallVec::new(), ops: 0, bytes: 0, retains: false, walk };
        found.parts.push(id);
        while next < found.parts.len().min(MOST_COUNTED) {
            next += 1;
            let Some(pending) = self.pending(found.parts[next - 1]) else { continue };
            found.ops += pending.weight;
            for edge in pending.edges() {
                let value = &self[edge.value];
                met += 1;
                if value.visit(walk, met) != met {
                    continue;
                } else if enters(edge.value) {
                    found.parts.push(edge.value);
                } else {
                    found.bytes = found.bytes.saturating_add(value.bytes());
                    found.retains |= !value.is_held();
                }
            }
        }
        if next < found.parts.len() {
            (found.bytes, found.retains) = (usize::MAX, true);
        }
        found
    }
}
