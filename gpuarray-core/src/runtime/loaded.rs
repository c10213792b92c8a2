//! The kernels that a device keeps loaded: those that it has used last.
//!
//! A use only notes the time, so that a launch which knows its kernel hashes nothing. The search
//! for the oldest comes with a compile, which takes far longer.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use crate::error::Result;

slotmap::new_key_type! {
    /// A loaded kernel. It may have been unloaded since.
    pub(super) struct KernelId;
}

pub(super) struct Loaded<Name, Kernel> {
    /// Each with the time of its last use.
    kernels: SlotMap<KernelId, (Kernel, u64)>,
    ids: FxHashMap<Name, KernelId>,
    clock: u64,
    capacity: usize,
}

impl<Name: Eq + Hash, Kernel> Loaded<Name, Kernel> {
    pub fn new(capacity: usize) -> Self {
        Self { kernels: SlotMap::with_key(), ids: FxHashMap::default(), clock: 0, capacity }
    }

    pub fn contains(&self, name: &Name) -> bool {
        self.ids.contains_key(name)
    }

    /// The kernel of that name, which counts as a use.
    pub fn find(&mut self, name: &Name) -> Option<KernelId> {
        self.ids.get(name).copied().filter(|&id| self.mark_used(id))
    }

    /// False if it is not loaded.
    #[inline]
    pub fn mark_used(&mut self, id: KernelId) -> bool {
        let Some((_, used)) = self.kernels.get_mut(id) else { return false };
        self.clock += 1;
        *used = self.clock;
        true
    }

    /// Adds a kernel. If another must go, it first calls `finish_launches`.
    pub fn insert(
        &mut self,
        name: Name,
        kernel: Kernel,
        finish_launches: impl FnOnce() -> Result<()>,
    ) -> Result<KernelId> {
        if self.kernels.len() >= self.capacity
            && let Some((oldest, _)) = self.kernels.iter().min_by_key(|(_, (_, used))| *used)
        {
            finish_launches()?;
            self.kernels.remove(oldest);
            self.ids.retain(|_, id| *id != oldest);
        }
        self.clock += 1;
        let id = self.kernels.insert((kernel, self.clock));
        self.ids.insert(name, id);
        Ok(id)
    }
}

impl<Name, Kernel> std::ops::Index<KernelId> for Loaded<Name, Kernel> {
    type Output = Kernel;

    #[inline]
    fn index(&self, id: KernelId) -> &Kernel {
        &self.kernels[id].0
    }
}
