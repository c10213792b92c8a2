//! Keeps freed buffers for reuse, since a driver's allocation costs more than most launches.
//!
//! A device has one in-order queue, so a buffer can be reused as soon as it is freed.

use std::collections::BTreeMap;

use slotmap::SlotMap;

slotmap::new_key_type! {
    /// A buffer in a device's pool.
    pub(crate) struct BufferId;
}

/// Freed buffers may take up this much even when the program has never used that much.
const ALWAYS_KEPT: usize = 64 << 20;

struct Slot<Buffer> {
    buffer: Buffer,
    capacity: usize,
    freed_at: u64,
}

pub(super) struct Pool<Buffer> {
    slots: SlotMap<BufferId, Slot<Buffer>>,
    /// By capacity, with the most recently freed last. Lists stay when they empty, to be refilled.
    free: BTreeMap<usize, Vec<BufferId>>,
    clock: u64,
    is_exact: bool,
    pub in_use: usize,
    pub peak: usize,
    pub pooled: usize,
}

impl<Buffer> Pool<Buffer> {
    pub fn new(is_exact: bool) -> Self {
        let (slots, free) = (SlotMap::with_key(), BTreeMap::new());
        Self { slots, free, clock: 0, is_exact, in_use: 0, peak: 0, pooled: 0 }
    }

    /// Rounds a request up, by at most an eighth or 2 MiB, so that nearby sizes share buffers.
    pub fn capacity_for(&self, bytes: usize) -> usize {
        let step = (bytes.next_power_of_two() / 16).clamp(256, 2 << 20);
        bytes.max(1).next_multiple_of(if self.is_exact { 1 } else { step })
    }

    pub fn get(&self, id: BufferId) -> &Buffer {
        &self.slots[id].buffer
    }

    /// A freed buffer that holds `capacity` bytes and wastes at most a quarter as much.
    pub fn reuse(&mut self, capacity: usize) -> Option<BufferId> {
        let waste = if self.is_exact { 0 } else { capacity / 4 };
        let mut fitting = self.free.range_mut(capacity..=capacity + waste);
        let id = fitting.find_map(|(_, ids)| ids.pop())?;
        self.pooled -= self.slots[id].capacity;
        self.count_in_use(self.slots[id].capacity);
        Some(id)
    }

    pub fn adopt(&mut self, buffer: Buffer, capacity: usize) -> BufferId {
        self.count_in_use(capacity);
        self.slots.insert(Slot { buffer, capacity, freed_at: 0 })
    }

    /// Drops a buffer that is in use, instead of keeping it.
    pub fn remove(&mut self, id: BufferId) {
        self.in_use -= self.slots.remove(id).map_or(0, |slot| slot.capacity);
    }

    fn count_in_use(&mut self, capacity: usize) {
        self.in_use += capacity;
        self.peak = self.peak.max(self.in_use);
    }

    pub fn release(&mut self, id: BufferId) {
        self.clock += 1;
        let slot = &mut self.slots[id];
        slot.freed_at = self.clock;
        self.in_use -= slot.capacity;
        self.pooled += slot.capacity;
        self.free.entry(slot.capacity).or_default().push(id);
    }

    /// Makes way for a new buffer, so that a program whose sizes keep changing does not fill the
    /// device with old ones. At most `spare` bytes may stay pooled.
    pub fn make_room(&mut self, spare: usize) {
        self.shrink_to(self.most_pooled(spare));
    }

    /// Whether [`make_room`](Self::make_room) would give any buffer back.
    pub fn must_make_room(&self, spare: usize) -> bool {
        self.pooled > self.most_pooled(spare)
    }

    fn most_pooled(&self, spare: usize) -> usize {
        self.peak.max(ALWAYS_KEPT).min(spare)
    }

    /// Gives buffers back to the driver, oldest first, until at most `bytes` are pooled.
    pub fn shrink_to(&mut self, bytes: usize) {
        if self.pooled <= bytes {
            return;
        }
        let mut oldest_first: Vec<_> = self.free.values().flatten().copied().collect();
        oldest_first.sort_unstable_by_key(|&id| self.slots[id].freed_at);
        for id in oldest_first {
            if self.pooled > bytes {
                self.pooled -= self.slots.remove(id).map_or(0, |slot| slot.capacity);
            }
        }
        self.free.retain(|_, ids| {
            ids.retain(|&id| self.slots.contains_key(id));
            !ids.is_empty()
        });
    }
}
