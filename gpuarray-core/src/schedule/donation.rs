//! What must happen before a buffer can be donated.
//!
//! Invariant: a buffer is written only when nothing can read its old contents afterwards.

use smallvec::{SmallVec, smallvec};

use super::Reason;
use super::fusion::Obstacles;
use crate::graph::{Graph, Input, Op, ValueId};

/// With more readers than this between a buffer and users' arrays, it is copied.
const MOST_READERS: usize = 4096;

/// The value of which `id` is an exact copy, if nothing else needs it and it cannot be computed
/// straight into the copy. The copy then takes its buffer.
pub(super) fn original(graph: &Graph, id: ValueId) -> Option<ValueId> {
    let (copy, pending) = (&graph[id], graph.pending(id)?);
    let (Op::Copy, [Input::View(edge)]) = (&pending.op, &pending.inputs[..]) else { return None };
    let original = &graph[edge.value];
    let is_spare = edge.is_whole
        && (original.dtype, &original.layout) == (copy.dtype, &copy.layout)
        && (original.pending().is_none() || graph.is_barrier(edge.value))
        && original.is_private()
        && original.reader_count() == 1;
    is_spare.then_some(edge.value)
}

/// What must be ready before `id`, if that writes into part of an array.
pub(super) fn before_writing(graph: &Graph, id: ValueId) -> Obstacles {
    let Some(base) = graph.pending(id).and_then(|pending| pending.base()).map(|edge| edge.value)
    else {
        return Obstacles::new();
    };
    if graph.pending(base).is_some() {
        let is_select = !graph.is_barrier(id) && !graph.is_barrier(base);
        return Vec::from_iter((!is_select).then_some((base, Reason::Base)));
    }
    let readers = graph[base].is_private().then(|| blockers(graph, base, Some(id)));
    readers.flatten().into_iter().flatten().map(|reader| (reader, Reason::ReadsBase)).collect()
}

/// The pending values to evaluate so that only `writer`, or else only the call in progress, still
/// reads the ready value `base`. `None` means that copying `base` would be cheaper.
pub(crate) fn blockers(
    graph: &Graph,
    base: ValueId,
    writer: Option<ValueId>,
) -> Option<Vec<ValueId>> {
    let is_later = |id| writer.is_some_and(|writer| graph.born(id) > graph.born(writer));
    let (mut budget, mut found) = (graph[base].bytes() / 2, Vec::new());
    let (walk, mut met, mut parts): (_, _, SmallVec<[ValueId; 8]>) =
        (graph.start_walk(), 0, smallvec![base]);
    while let Some(part) = parts.pop() {
        for (reader, _) in graph.readers(part) {
            let value = &graph[reader];
            met += 1;
            if met > MOST_READERS || is_later(reader) {
                return None;
            } else if Some(reader) == writer || value.pinned || value.visit(walk, met) != met {
                continue;
            }
            let is_needed_later = graph.readers(reader).any(|(next, _)| is_later(next));
            if value.is_held() || is_needed_later || graph.is_barrier(reader) {
                budget = budget.checked_sub(bytes_written(graph, reader))?;
                found.push(reader);
            } else {
                parts.push(reader);
            }
        }
    }
    Some(found)
}

/// What evaluating `id` now adds to the bytes that are written.
fn bytes_written(graph: &Graph, id: ValueId) -> usize {
    let (value, pending) = (&graph[id], graph.pending(id).expect("a reader is pending"));
    match &pending.op {
        Op::Uncounted => usize::MAX,
        _ if pending.is_requested => 0,
        Op::Update(update) if graph.is_barrier(id) => {
            update.region.size() * update.dtype.itemsize()
        }
        _ => value.bytes(),
    }
}
