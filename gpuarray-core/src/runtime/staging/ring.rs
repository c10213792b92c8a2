//! The pinned memory of one device, and which parts of it queued uploads have yet to read.

use std::ptr::{self, NonNull};

use super::{Link, wait_interruptibly};
use crate::error::Result;
use crate::runtime::host::zeroed;
use crate::runtime::interrupts;

/// One huge page.
pub(super) const BLOCK_BYTES: usize = 2 << 20;
pub(super) const BLOCKS: usize = 16;
/// Places start on cache lines, so that no two threads write to one.
const ALIGNMENT: usize = 128;

/// Each block is pinned at its first use. None is ever freed, since a copy may outlast the ring.
#[derive(Debug)]
pub(super) struct Ring<L: Link> {
    blocks: [Option<NonNull<u8>>; BLOCKS],
    /// For each block that uploads have filled, when the device is done with it.
    read_at: [Option<L::Mark>; BLOCKS],
    /// The block that is being filled, and how much of it is taken.
    filling: (usize, usize),
    /// The block of the last queued upload, which has no mark yet.
    sending: usize,
}

// SAFETY: the ring owns the blocks that it points to.
unsafe impl<L: Link<Mark: Send>> Send for Ring<L> {}

/// Room for one piece of an upload.
pub(super) struct Place {
    block: usize,
    pub bytes: *mut [u8],
}

impl<L: Link> Ring<L> {
    pub fn new() -> Self {
        let read_at = [const { None }; BLOCKS];
        Self { blocks: [None; BLOCKS], read_at, filling: (0, 0), sending: 0 }
    }

    /// The `length` bytes at `position`, which lie in one block, whoever else is using them.
    pub fn at(&mut self, link: &mut L, position: usize, length: usize) -> Result<*mut [u8]> {
        let (block, start) = (position / BLOCK_BYTES, position % BLOCK_BYTES);
        assert!(start + length <= BLOCK_BYTES, "a piece spans two blocks");
        let first = match self.blocks[block].or_else(|| link.pin(BLOCK_BYTES)) {
            Some(first) => first,
            // Drivers copy ordinary memory too, only more slowly.
            None => NonNull::from(zeroed::<u8>(BLOCK_BYTES)?.leak()).cast(),
        };
        self.blocks[block] = Some(first);
        Ok(ptr::slice_from_raw_parts_mut(first.as_ptr().wrapping_add(start), length))
    }

    /// A place that no queued upload reads. Places are sent in order, and fewer than
    /// `BLOCKS - 1` may be waiting for that.
    pub fn reserve(&mut self, link: &mut L, length: usize) -> Result<Place> {
        let (mut block, mut taken) = self.filling;
        if taken + length > BLOCK_BYTES {
            (block, taken) = ((block + 1) % BLOCKS, 0);
            if let Some(mark) = self.read_at[block].take() {
                if interrupts::is_enabled() {
                    wait_interruptibly(link, || link.has_reached(&mark))?;
                }
                link.wait_for(&mark)?;
            }
        }
        self.filling = (block, (taken + length).next_multiple_of(ALIGNMENT));
        Ok(Place { block, bytes: self.at(link, block * BLOCK_BYTES + taken, length)? })
    }

    /// Queues the upload of a place that has been filled.
    pub fn send(
        &mut self,
        link: &mut L,
        place: &Place,
        buffer: &L::Buffer,
        offset: usize,
    ) -> Result<()> {
        if place.block != self.sending {
            self.read_at[self.sending] = Some(link.mark()?);
            self.sending = place.block;
        }
        // SAFETY: `reserve` hands this block out again only after its mark, or after `clear`.
        unsafe { link.write(buffer, offset, place.bytes) }
    }

    /// To be called once the queue has been waited for.
    pub fn clear(&mut self) {
        if self.filling != (0, 0) {
            self.read_at.fill_with(|| None);
            (self.filling, self.sending) = ((0, 0), 0);
        }
    }
}
