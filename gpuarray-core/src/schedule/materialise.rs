//! The materialisation policy: when a value that could stay deferred gets a buffer.
//!
//! That happens so that it is not computed again and again, so that kernels stay small, so that the
//! device has work, and so that deferred work keeps little more memory alive than eager code would.

use crate::graph::{Graph, MAX_OPS, Value, ValueId};

/// Deferred work may keep this much alive, and half as much again as eager code would.
const SLACK_BYTES: i128 = 32 << 20;

/// What wants a value that a kernel computes on the way to something else.
pub(super) struct Demand {
    /// Whether the kernel is there to compute it.
    pub is_aim: bool,
    /// Whether a later kernel will read much of it.
    pub is_read_elsewhere: bool,
    /// Whether this one computes only a sample of it.
    pub is_sample: bool,
}

/// Whether a kernel should store `id`, which outlives it.
///
/// A temporary is recomputed once before it is materialised. Rust keeps temporaries alive to the end
/// of the statement, so being held does not show that one will be used again.
pub(super) fn should_materialise(graph: &Graph, id: ValueId, demand: &Demand) -> bool {
    let value = &graph[id];
    let pending = value.pending().expect("only pending values are inlined");
    let (uses, samples) = (pending.history.uses, pending.history.samples);
    let is_wanted = match demand.is_sample {
        true => samples >= 2,
        false => demand.is_read_elsewhere || uses >= 1 || value.reducing().is_some(),
    };
    demand.is_aim
        || pending.is_requested
        || uses >= 2 && !demand.is_sample
        || (is_wanted || value.is_state()) && !graph.outweighs_its_buffers(id)
}

/// The value to evaluate next if the new value `id` depends on too many operations.
#[inline]
pub(crate) fn part_to_cut(graph: &mut Graph, id: ValueId) -> Option<ValueId> {
    let is_small = graph.pending(id)?.ops <= MAX_OPS || graph.births() < graph.is_small_until;
    if is_small { None } else { measure_and_cut(graph, id) }
}

fn measure_and_cut(graph: &mut Graph, id: ValueId) -> Option<ValueId> {
    let footprint = graph.footprint(id);
    graph.pending_mut(id)?.ops = footprint.ops;
    if let Some(spare) = MAX_OPS.checked_sub(footprint.ops) {
        // The count of a value that shares its parts is always too high, and measuring is slow.
        graph.is_small_until = graph.births() + spare.min(MAX_OPS / 8) as u64;
        return None;
    }
    let (graph, pending) = (&*graph, graph.pending(id)?);
    let is_operand = |part: ValueId| pending.edges().any(|edge| edge.value == part);
    let is_written = |part| graph.pending(part).is_some_and(|pending| pending.in_place);
    let largest = |is_candidate: &dyn Fn(ValueId) -> bool, may_outweigh| {
        let parts = footprint.parts[1..].iter().copied().filter(|&part| is_candidate(part));
        largest_among(graph, parts.collect(), may_outweigh)
    };
    // Cutting at a user's variable cuts a loop in the same place each time round, so that it
    // settles on a few kernels. An outer difference is stored only as a last resort.
    let written = largest(&is_written, false).filter(|&(ops, _)| ops >= MAX_OPS / 2);
    let (_, part) = written
        .or_else(|| largest(&|part| graph[part].is_held() && !is_operand(part), false))
        .or_else(|| largest(&is_operand, false))
        .or_else(|| largest(&|_| true, false))
        .or_else(|| largest(&is_operand, true))?;
    Some(part)
}

/// The one with the most operations, and the newest of equals, with that number.
fn largest_among(
    graph: &Graph,
    mut candidates: Vec<ValueId>,
    may_outweigh: bool,
) -> Option<(usize, ValueId)> {
    graph.sort_oldest_first(&mut candidates);
    let mut largest: Option<(usize, ValueId)> = None;
    while let Some(part) = candidates.pop() {
        let footprint = graph.footprint(part);
        if may_outweigh || graph[part].bytes() <= footprint.bytes {
            // What it is made of is smaller, and need not be measured.
            candidates.retain(|&other| !graph[other].was_met_by(footprint.walk));
            if largest.is_none_or(|(ops, _)| footprint.ops > ops) {
                largest = Some((footprint.ops, part));
            }
        } else {
            // Its own parts read no more than it does, so most of them outweigh their buffers too.
            let outweighs =
                |it: &Value| it.was_met_by(footprint.walk) && it.bytes() > footprint.bytes;
            candidates.retain(|&other| !outweighs(&graph[other]));
        }
    }
    largest
}

/// From this size, an array's kernel is worth starting while the host goes on.
pub(crate) const LARGE_BYTES: usize = 1 << 20;
/// An array that no operation has touched for so many is taken to be finished.
pub(crate) const SETTLED_AFTER: u64 = 24;

/// Whether `id`, which was written in place a while ago, should be launched. One that has had only
/// a few operations is likely to get more.
pub(crate) fn is_settled(graph: &Graph, id: ValueId) -> bool {
    graph.pending(id).is_some_and(|pending| pending.ops >= 8)
        && graph[id].is_held()
        && graph[id].reader_count() == 0
        && !graph.outweighs_its_buffers(id)
}

/// The bytes in use beyond those of eager code, and how many such bytes are allowed.
#[inline]
pub(crate) fn retained_and_allowed(graph: &Graph) -> (i128, i128) {
    let (held, stored) = graph.held_and_stored_bytes();
    (stored as i128 - held as i128, held as i128 / 2 + SLACK_BYTES)
}

/// Whether evaluating the pending value `id` may free more memory than it takes.
pub(crate) fn retains_memory(graph: &Graph, id: ValueId) -> bool {
    let footprint = graph.footprint(id);
    footprint.retains && graph[id].bytes() <= footprint.bytes
}
