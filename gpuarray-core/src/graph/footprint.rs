//! Measures what a pending value depends on.

use smallvec::SmallVec;

use super::limits::MAX_OPS;
use super::{Edge, Graph, Input, Op, ValueId};

/// A walk stops here. Only a graph whose evaluations keep failing grows so large.
const MOST_COUNTED: usize = 256;

/// Upper bounds that cost nothing to keep: what inputs share is counted again for each.
#[derive(Clone, Copy, Default)]
pub(super) struct Estimate {
    pub ops: usize,
    pub loads: usize,
    /// The bytes of the largest buffer that the value keeps alive, or will have to make.
    pub largest_buffer: usize,
}

/// The exact counts.
pub(super) struct Footprint {
    /// The value itself, then every pending value below it.
    pub parts: SmallVec<[ValueId; 2 * MAX_OPS]>,
    pub ops: usize,
    /// Different views of buffers, each of which is an argument of some kernel.
    pub loads: usize,
    /// The size of those buffers, or the greatest size if the walk stopped short.
    pub bytes: usize,
}

impl Graph {
    pub(super) fn estimate(&self, op: &Op, inputs: &[Input]) -> Estimate {
        let mut total = Estimate { ops: op.weight(), ..Estimate::default() };
        for input in inputs {
            let Input::View(edge) = input else { continue };
            let value = &self[edge.value];
            let below = value.pending().map(|pending| pending.estimate).unwrap_or_default();
            total.ops = total.ops.saturating_add(below.ops);
            total.loads = total.loads.saturating_add(below.loads);
            total.largest_buffer = total.largest_buffer.max(below.largest_buffer);
            if value.inline_for(edge).is_none() {
                total.loads = total.loads.saturating_add(1);
                total.largest_buffer = total.largest_buffer.max(value.bytes());
            }
        }
        total.ops = total.ops.min(self.pending_ops);
        total
    }

    pub(super) fn footprint(&self, id: ValueId) -> Footprint {
        let mut parts = SmallVec::new();
        parts.push(id);
        let mut loads = SmallVec::<[&Edge; 16]>::new();
        let (walk, mut ops, mut bytes, mut next) = (self.start_walk(), 0, 0usize, 0);
        while next < parts.len().min(MOST_COUNTED) {
            let pending = self.pending(parts[next]);
            ops += pending.map_or(0, |pending| pending.op.weight());
            for edge in pending.into_iter().flat_map(|pending| pending.edges()) {
                let value = &self[edge.value];
                if value.pending().is_some() && value.visit(walk, parts.len()) == parts.len() {
                    parts.push(edge.value);
                }
                if value.inline_for(edge).is_some() {
                    continue;
                }
                let mut same_value =
                    loads.iter().filter(|load| load.value == edge.value).peekable();
                if same_value.peek().is_none() && value.pending().is_none() {
                    bytes = bytes.saturating_add(value.bytes());
                }
                if !same_value.any(|load| load.layout == edge.layout) {
                    loads.push(edge);
                }
            }
            next += 1;
        }
        let bytes = if next < parts.len() { usize::MAX } else { bytes };
        Footprint { parts, ops, loads: loads.len(), bytes }
    }

    /// Whether storing `id` takes more memory than all that it reads, as an outer difference does.
    pub(super) fn outweighs_its_buffers(&self, id: ValueId) -> bool {
        self[id].bytes() > self.footprint(id).bytes
    }
}
