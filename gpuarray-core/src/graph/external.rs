//! Values whose memory someone else can reach: it was handed out, or it is theirs.
//!
//! Invariant: a shared value is ready, stays in its cell and its buffer for life, and has no
//! reader once the lock is released, since nothing tells us when the other side writes. Nor has
//! a lost value any reader, so that a write from one fails at once and its target is not lost too.

use super::{Graph, Input, Value, ValueId};

/// Keeps foreign memory alive. Dropping it runs foreign code, so the lock must not be held.
pub(crate) type Owner = Box<dyn Send>;

pub(crate) struct Shared {
    /// Where the buffer starts.
    /// `None` for a buffer that has only a handle, and so overlaps no other.
    pub address: Option<usize>,
    /// `None` if the buffer is the pool's.
    pub owner: Option<Owner>,
    pub is_exported: bool,
}

impl Graph {
    /// Whether one of `inputs` is shared or lost.
    #[inline]
    pub fn must_read_at_once(&self, inputs: &[Input]) -> bool {
        let is_fleeting = |value: &Value| value.is_shared() || value.is_lost();
        self.has_shared
            && inputs.iter().filter_map(Input::edge).any(|edge| is_fleeting(&self[edge.value]))
    }

    /// Whether two different values lie in the same memory, as two imports can.
    pub fn are_aliases(&self, a: ValueId, b: ValueId) -> bool {
        let span = |id: ValueId| {
            let start = self[id].shared.as_ref()?.address?;
            Some(start..start + self[id].bytes())
        };
        let Some(first) = span(a).filter(|_| a != b) else { return false };
        span(b).is_some_and(|second| first.start < second.end && second.start < first.end)
    }
}
