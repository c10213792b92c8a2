//! Keeps a loop whose branches depend on data from compiling for ever.
//!
//! Each stretch of such a loop is a new sequence of the same few operations. After a few of those
//! have been compiled, a new one runs an operation at a time, until it has come up often enough.

use std::hash::BuildHasher;
use std::num::NonZeroUsize;

use lru::LruCache;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::graph::{Graph, ValueId};

/// Shorter sequences have few enough forms to compile them all.
const SHORTEST: usize = 12;
/// The operations of irregular sequences that one family may compile at first sight.
const ALLOWANCE: usize = 160;
/// What a regular sequence counts as. A plain loop has a few, for its start and its end.
const REGULAR: usize = 8;
const REMEMBERED: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// The sequences that repeat one set of operations.
#[derive(Default)]
struct Family {
    compiled: FxHashSet<u64>,
    spent: usize,
}

pub(super) struct Variety {
    families: LruCache<u64, Family, FxBuildHasher>,
    /// How often each sequence has been refused.
    refusals: LruCache<u64, usize, FxBuildHasher>,
}

impl Variety {
    pub fn new() -> Self {
        let families = LruCache::with_hasher(REMEMBERED, FxBuildHasher);
        Self { families, refusals: LruCache::with_hasher(REMEMBERED, FxBuildHasher) }
    }

    /// The values to compute one by one instead of a kernel that has `fused` them. Mostly none.
    pub fn values_to_unfuse(&mut self, graph: &Graph, fused: &[ValueId]) -> Vec<ValueId> {
        if fused.len() < SHORTEST {
            return Vec::new();
        }
        let mut ids = fused.to_vec();
        graph.sort_oldest_first(&mut ids);
        ids.dedup();
        let sequence: Vec<_> = ids.iter().map(|&id| signature(graph, id)).collect();
        if self.admits(&sequence) {
            return Vec::new();
        }
        let is_plain = |id| graph.pending(id).is_some_and(|pending| pending.op.is_basic());
        ids.retain(|&id| {
            fused.last() != Some(&id) && is_plain(id) && !graph.outweighs_its_buffers(id)
        });
        ids
    }

    fn admits(&mut self, sequence: &[u64]) -> bool {
        let mut sorted = sequence.to_vec();
        sorted.sort_unstable();
        let repeated = sorted.chunk_by(|a, b| a == b).filter(|alike| alike.len() >= 3);
        let repeated: Vec<_> = repeated.map(|alike| alike[0]).collect();
        sorted.dedup();
        if sequence.len() < SHORTEST.max(3 * sorted.len()) {
            return true;
        }
        let family =
            self.families.get_or_insert_mut(FxBuildHasher.hash_one(repeated), Family::default);
        let name = FxBuildHasher.hash_one(sequence);
        if family.compiled.contains(&name) {
            return true;
        }
        let cost = if is_periodic(sequence) { REGULAR } else { sequence.len() };
        if family.spent > 0 && family.spent + cost > ALLOWANCE {
            let refusals = self.refusals.get_or_insert_mut(name, || 0);
            if *refusals < family.compiled.len() {
                *refusals += 1;
                return false;
            }
        }
        family.spent += cost;
        family.compiled.insert(name);
        true
    }
}

/// The operation of `id`, and which of its inputs are arrays.
fn signature(graph: &Graph, id: ValueId) -> u64 {
    let pending = graph.pending(id).expect("it is fused");
    let arrays =
        pending.inputs.iter().fold(0, |bits, it| bits << 1 | u64::from(it.edge().is_some()));
    arrays << 32 | u64::from(u32::from_le_bytes(pending.op.code()))
}

/// Whether it repeats itself, but for a few operations at its ends.
fn is_periodic(sequence: &[u64]) -> bool {
    let middle = &sequence[sequence.len() / 8..sequence.len() - sequence.len() / 8];
    (1..=middle.len() / 2).any(|period| middle[period..] == middle[..middle.len() - period])
}
