//! Measures what a pending value depends on.

use smallvec::SmallVec;

use super::limits::MAX_OPS;
use super::value::Value;
use super::{Edge, Graph, Op, ValueId};

/// A walk stops here. Only a graph whose evaluations keep failing grows so large.
const MOST_COUNTED: usize = 4 * MAX_OPS;

/// Upper bounds that cost little to keep: most of what inputs share is counted again for each.
#[derive(Clone, Copy, Default)]
pub(super) struct Estimate {
    pub ops: usize,
    pub loads: LoadCount,
    /// The bytes of the largest buffer that the value keeps alive, or will have to make.
    pub largest_buffer: usize,
}

impl Estimate {
    #[inline]
    pub fn of(op: &Op) -> Self {
        Self { ops: op.weight(), ..Self::default() }
    }

    /// Adds an input, which is `value` seen through `edge`.
    #[inline]
    pub fn include(&mut self, edge: &Edge, value: &Value) {
        if let Some(below) = value.pending().map(|pending| &pending.estimate) {
            self.ops = self.ops.saturating_add(below.ops);
            self.loads.merge(&below.loads);
            self.largest_buffer = self.largest_buffer.max(below.largest_buffer);
        }
        if value.inline_for(edge).is_none() {
            self.loads.add(edge);
            self.largest_buffer = self.largest_buffer.max(value.bytes());
        }
    }
}

/// A count of loads. It knows the first few whole values by name, since a loop reads the same
/// ones again and again, and counting those each time would soon call for an exact measure.
#[derive(Clone, Copy, Default)]
pub(super) struct LoadCount {
    names: [ValueId; 12],
    named: u32,
    others: u32,
}

impl LoadCount {
    #[inline]
    pub fn total(&self) -> usize {
        self.named.saturating_add(self.others) as usize
    }

    #[inline]
    fn named(&self) -> &[ValueId] {
        &self.names[..self.named as usize]
    }

    #[inline]
    fn add(&mut self, edge: &Edge) {
        match edge.is_whole {
            true => self.add_named(edge.value),
            false => self.others = self.others.saturating_add(1),
        }
    }

    #[inline]
    fn add_named(&mut self, id: ValueId) {
        if self.named().contains(&id) {
            return;
        }
        match self.names.get_mut(self.named as usize) {
            Some(free) => (*free, self.named) = (id, self.named + 1),
            None => self.others = self.others.saturating_add(1),
        }
    }

    #[inline]
    fn merge(&mut self, other: &Self) {
        if self.total() == 0 {
            *self = *other;
        } else {
            if self.named() != other.named() {
                other.named().iter().for_each(|&id| self.add_named(id));
            }
            self.others = self.others.saturating_add(other.others);
        }
    }
}

/// The exact counts.
pub(super) struct Footprint {
    /// The value itself, then every pending value below it.
    pub parts: SmallVec<[ValueId; 2 * MAX_OPS]>,
    pub ops: usize,
    /// Different views of buffers, each of which is an argument of some kernel.
    pub loads: LoadCount,
    /// The size of those buffers, or the greatest size if the walk stopped short.
    pub bytes: usize,
}

impl Graph {
    pub(super) fn footprint(&self, id: ValueId) -> Footprint {
        let mut parts = SmallVec::new();
        parts.push(id);
        let mut loads = SmallVec::<[&Edge; 16]>::new();
        let (walk, mut ops, mut bytes, mut next) = (self.start_walk(), 0, 0usize, 0);
        let mut met = 0;
        while next < parts.len().min(MOST_COUNTED) {
            next += 1;
            let Some(pending) = self.pending(parts[next - 1]) else { continue };
            ops += pending.op.weight();
            for edge in pending.edges() {
                let value = &self[edge.value];
                met += 1;
                let is_new = value.visit(walk, met) == met;
                match value.pending() {
                    Some(_) if is_new => parts.push(edge.value),
                    None if is_new => bytes = bytes.saturating_add(value.bytes()),
                    _ => {}
                }
                let is_same = |load: &&Edge| {
                    load.value == edge.value
                        && (load.is_whole && edge.is_whole || load.layout == edge.layout)
                };
                if value.inline_for(edge).is_none() && (is_new || !loads.iter().any(is_same)) {
                    loads.push(edge);
                }
            }
        }
        let mut count = LoadCount::default();
        loads.iter().for_each(|edge| count.add(edge));
        let bytes = if next < parts.len() { usize::MAX } else { bytes };
        Footprint { parts, ops, loads: count, bytes }
    }

    /// Whether storing `id` takes more memory than all that it reads, as an outer difference does.
    pub(super) fn outweighs_its_buffers(&self, id: ValueId) -> bool {
        self[id].bytes() > self.footprint(id).bytes
    }
}
