//! Says in users' words what a launch does.

use super::Launch;
use crate::graph::{Graph, Op, ValueId};
use crate::runtime::Site;

impl Launch {
    /// Each value that it computes, oldest first. It must have been scheduled in detail.
    fn fused(&self, graph: &Graph) -> Vec<ValueId> {
        let mut ids = Vec::from_iter(self.parts.iter().flat_map(|part| &part.fused).copied());
        graph.sort_oldest_first(&mut ids);
        ids.dedup();
        ids
    }

    /// Such as `multiply x3, add, sum`.
    pub fn label(&self, graph: &Graph) -> String {
        let mut counts: Vec<(&str, usize)> = Vec::new();
        for pending in self.fused(graph).into_iter().filter_map(|id| graph.pending(id)) {
            match counts.iter_mut().find(|(name, _)| *name == pending.op.name()) {
                Some((_, count)) => *count += 1,
                None => counts.push((pending.op.name(), 1)),
            }
        }
        // Snapshots, positions and fills are all copies, which say little beside real work.
        if counts.len() > 1 {
            counts.retain(|&(name, _)| name != Op::Copy.name());
        }
        let show = |(name, count)| {
            if count == 1 { String::from(name) } else { format!("{name} x{count}") }
        };
        Vec::from_iter(counts.into_iter().map(show)).join(", ")
    }

    /// Where users asked for what it computes, if they did so during a profile.
    pub fn sites(&self, graph: &Graph) -> Vec<Site> {
        self.fused(graph).into_iter().filter_map(|id| graph.pending(id)?.site.clone()).collect()
    }
}
