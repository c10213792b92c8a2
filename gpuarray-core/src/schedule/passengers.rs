//! Finds the values that can be computed on the way, since they read what a kernel reads anyway.

use smallvec::SmallVec;

use crate::graph::{Graph, MAX_OPS, Op, ValueId};

const MOST_PASSENGERS: usize = 7;
/// The search gives up after so many readers.
const MOST_VISITS: usize = 128;

/// The values of the shape of `root` that will be needed soon, and are elementwise functions of one
/// of `shared`. `walk` has met all that `root` depends on. Only those born before `horizon` count.
pub(super) fn find(
    graph: &Graph,
    (root, walk): (ValueId, u64),
    shared: impl Iterator<Item = ValueId>,
    horizon: u64,
) -> SmallVec<[ValueId; 4]> {
    let (shape, mut found) = (&graph[root].layout.shape, SmallVec::new());
    if shape.is_empty() || !is_elementwise(graph, root) {
        return found;
    }
    let size = graph[root].layout.size();
    let mut parts: SmallVec<[ValueId; 32]> =
        shared.filter(|&id| graph[id].layout.size() == size).collect();
    let (mut next, mut visits) = (0, 0);
    while let Some(&part) = parts.get(next) {
        next += 1;
        for &(reader, slot) in graph[part].readers.iter().rev().take(MOST_VISITS - visits) {
            visits += 1;
            let value = &graph[reader];
            let Some(pending) = value.pending() else { continue };
            let fits = pending.born < horizon
                && !value.was_met_by(walk)
                && value.layout.shape == *shape
                && pending.inputs[slot].edge().is_some_and(|edge| !edge.is_gathered)
                && is_elementwise(graph, reader);
            if fits && !parts.contains(&reader) {
                parts.push(reader);
                let is_wanted = pending.is_requested || value.is_state();
                found.extend((is_wanted && needs_no_kernel(graph, reader, walk)).then_some(reader));
            }
        }
    }
    graph.sort_oldest_first(&mut found);
    found.reverse();
    found.truncate(MOST_PASSENGERS);
    found
}

fn is_elementwise(graph: &Graph, id: ValueId) -> bool {
    let has_template = |op: &Op| matches!(op, Op::Reduce(_) | Op::Primitive(_) | Op::Hold);
    graph.pending(id).is_some_and(|pending| !has_template(&pending.op)) && !graph.is_barrier(id)
}

/// Whether all that `id` depends on is elementwise, or has been met by `walk`.
fn needs_no_kernel(graph: &Graph, id: ValueId, walk: u64) -> bool {
    let (mut parts, mut next): (SmallVec<[ValueId; 32]>, _) = (smallvec::smallvec![id], 0);
    while let Some(&part) = parts.get(next) {
        next += 1;
        if next > MAX_OPS || !is_elementwise(graph, part) {
            return false;
        }
        for edge in graph.pending(part).into_iter().flat_map(|pending| pending.edges()) {
            let value = &graph[edge.value];
            if value.pending().is_some() && !value.was_met_by(walk) && !parts.contains(&edge.value)
            {
                parts.push(edge.value);
            }
        }
    }
    true
}
