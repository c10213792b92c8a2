//! Hands memory out, takes it in, and lets go of it. `graph/external.rs` has the invariant.

use super::Engine;
use crate::backend::Fence;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{CellId, Owner, Pending, Shared, State, ValueId};
use crate::layout::{Layout, Order};
use crate::runtime::{BufferId, waiting};

/// The owner of memory that no array uses any more, though work before the fence may.
pub(super) struct Leaving {
    owner: Owner,
    fence: Option<Box<dyn Fence>>,
}

impl Engine {
    /// Shares the cell's contents from now on, and gives the address of their buffer.
    pub fn export(&mut self, cell: CellId) -> Result<usize> {
        let id = self.make_writable(cell)?;
        let address = self.executor.address(self.graph[id].buffer().expect("just evaluated"))?;
        self.mark_exported(id, Some(address));
        Ok(address)
    }

    /// As `export`, where a buffer has the driver's handle in place of an address.
    pub fn export_handle(&mut self, cell: CellId) -> Result<usize> {
        let id = self.make_writable(cell)?;
        let handle = self.executor.handle(self.graph[id].buffer().expect("just evaluated"))?;
        self.mark_exported(id, None);
        Ok(handle)
    }

    fn mark_exported(&mut self, id: ValueId, address: Option<usize>) {
        self.graph.has_shared = true;
        let new = || Box::new(Shared { address, owner: None, is_exported: false });
        self.graph[id].shared.get_or_insert_with(new).is_exported = true;
    }

    /// A cell for `buffer`, which stands for `bytes` bytes of `owner`'s at `address`.
    pub fn import(
        &mut self,
        buffer: BufferId,
        address: usize,
        bytes: usize,
        owner: Owner,
    ) -> CellId {
        let layout = Layout::contiguous(&[bytes], Order::C);
        let id = self.graph.add(DType::U8, layout, State::Ready(buffer));
        self.graph.has_shared = true;
        self.graph.set_held(id, true);
        let shared = Shared { address: Some(address), owner: Some(owner), is_exported: false };
        self.graph[id].shared = Some(Box::new(shared));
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
            self.graph.set_state(id, State::Lost(error));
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
