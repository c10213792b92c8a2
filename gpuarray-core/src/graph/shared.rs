//! Values whose memory someone else can reach: it was handed out, or it is theirs.
//!
//! Invariant: a shared value is ready, stays in its cell and its buffer for life, and has no
//! reader once the lock is released, since nothing tells us when the other side writes. Nor has
//! a lost value any reader, so that a write from one fails at once and its target is not lost too.

use super::value::{Pending, State, Value};
use super::{CellId, Engine, Graph, Input, ValueId};
use crate::backend::Fence;
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::{Layout, Order};
use crate::runtime::{BufferId, waiting};

/// Keeps foreign memory alive. Dropping it runs foreign code, so the lock must not be held.
pub(crate) type Owner = Box<dyn Send>;

pub(super) struct Shared {
    /// Where the buffer starts.
    address: usize,
    /// `None` if the buffer is the pool's.
    owner: Option<Owner>,
    is_exported: bool,
}

/// The owner of memory that no array uses any more, though work before the fence may.
pub(super) struct Leaving {
    owner: Owner,
    fence: Option<Box<dyn Fence>>,
}

impl Graph {
    /// Whether one of `inputs` is shared or lost.
    #[inline]
    pub(super) fn must_read_at_once(&self, inputs: &[Input]) -> bool {
        let is_fleeting = |value: &Value| value.is_shared() || value.is_lost();
        self.has_shared
            && inputs
                .iter()
                .any(|i| matches!(i, Input::View(edge) if is_fleeting(&self[edge.value])))
    }

    /// Whether two different values lie in the same memory, as two imports can.
    pub(super) fn are_aliases(&self, a: ValueId, b: ValueId) -> bool {
        let span = |id: ValueId| {
            let start = self[id].shared.as_ref()?.address;
            Some(start..start + self[id].bytes())
        };
        let Some(first) = span(a).filter(|_| a != b) else { return false };
        span(b).is_some_and(|second| first.start < second.end && second.start < first.end)
    }
}

impl Engine {
    /// Shares the cell's contents from now on, and gives the address of their buffer.
    pub fn export(&mut self, cell: CellId) -> Result<usize> {
        let id = self.make_writable(cell)?;
        let address = self.executor.address(self.graph[id].buffer().expect("just evaluated"))?;
        self.graph.has_shared = true;
        let new = || Box::new(Shared { address, owner: None, is_exported: false });
        self.graph.values[id].shared.get_or_insert_with(new).is_exported = true;
        Ok(address)
    }

    /// A cell for `buffer`, which stands for `bytes` bytes of `owner`'s at `address`.
    pub fn import(
        &mut self,
        buffer: BufferId,
        address: usize,
        bytes: usize,
        owner: Owner,
    ) -> CellId {
        let id = self.graph.add_ready(DType::U8, Layout::contiguous(&[bytes], Order::C), buffer);
        self.graph.has_shared = true;
        let value = &mut self.graph.values[id];
        value.held = true;
        value.shared = Some(Box::new(Shared { address, owner: Some(owner), is_exported: false }));
        self.cells.insert(id)
    }

    /// Evaluates the new value `id` if it reads shared memory. A later try might see other
    /// contents, so after a failure the value is lost, and what needs it gets that error.
    #[inline]
    pub(super) fn evaluate_if_reading_shared(&mut self, id: ValueId) {
        if !self.graph.has_shared {
            return;
        }
        let is_reader = |pending: &&Pending| self.graph.must_read_at_once(&pending.inputs);
        let Some(pending) = self.graph.pending(id).filter(is_reader) else { return };
        let is_first_loss = pending.edges().all(|edge| !self.graph[edge.value].is_lost());
        if let Err(mut error) = self.evaluate(id) {
            if is_first_loss {
                error = error.during("an array could not be computed from shared memory");
            }
            self.graph.retire(id).state = State::Lost(error);
            self.graph.collect();
            self.release_freed();
        }
    }

    /// Releases the buffer of a shared value that has died.
    pub(super) fn release_shared(&mut self, buffer: BufferId, shared: Shared) {
        // Libraries let go of memory as soon as they have queued their last work on it.
        if shared.is_exported
            && let Some(stream) = self.executor.stream()
        {
            stream.wait_for_all();
        }
        let Some(owner) = shared.owner else { return self.executor.release(buffer) };
        let fence = self.executor.stream().and_then(|stream| stream.fence());
        self.executor.forget(buffer);
        self.leaving.push_back(Leaving { owner, fence });
    }

    /// The owners whose memory no queued work uses any more, if there can be any.
    #[inline]
    pub fn take_idle_owners(&mut self) -> Option<Vec<Owner>> {
        let is_idle = |leaving: &mut Leaving| leaving.fence.as_ref().is_none_or(|f| f.is_passed());
        (!self.leaving.is_empty() && !waiting::is_watched()).then(|| {
            std::iter::from_fn(|| Some(self.leaving.pop_front_if(is_idle)?.owner)).collect()
        })
    }
}
