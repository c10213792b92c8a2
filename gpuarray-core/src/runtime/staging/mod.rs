//! Moves bytes between the host and a device through a ring of pinned memory.
//!
//! A GPU reads and writes only pinned memory at the speed of its bus, which is several times what
//! one thread can copy. So a transfer is cut into pieces, and threads copy some of them between the
//! caller's memory and the ring while the device moves others. An upload returns once its bytes
//! are in the ring, so it waits for earlier work only if the ring is full.
#![allow(unsafe_code, reason = "a device reads and writes the ring behind the compiler's back")]

mod copier;
mod ring;
mod streaming;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::fmt::Debug;
use std::iter;
use std::ptr::NonNull;
use std::time::Duration;

use copier::Threads;
use ring::{BLOCK_BYTES, BLOCKS, Ring};
use streaming::copy_for_device;

use super::interrupts;
use crate::error::{ErrorKind, Result};

/// A smaller piece costs more in calls to the driver than it gains in overlap.
const SMALLEST_PIECE: usize = 256 << 10;

/// The copies of a device's in-order queue.
///
/// # Safety
/// Each method does what it says: [`Staging`] reuses memory on the word of the waits.
pub unsafe trait Link {
    /// Memory on the device.
    type Buffer;
    /// A place in the queue.
    type Mark: Debug;

    /// Whether the device works in the host's own memory, so that staging is only one more copy.
    fn shares_host_memory(&self) -> bool;

    /// `bytes` of pinned memory that is never freed, if the driver grants them.
    fn pin(&mut self, bytes: usize) -> Option<NonNull<u8>>;

    /// Queues a copy into `buffer` at byte `offset`.
    ///
    /// # Safety
    /// `from` stays valid and unchanged until the copy has been waited for.
    unsafe fn write(
        &mut self,
        buffer: &Self::Buffer,
        offset: usize,
        from: *const [u8],
    ) -> Result<()>;

    /// Queues a copy out of `buffer` at byte `offset`.
    ///
    /// # Safety
    /// `to` stays valid, and the host leaves it alone, until the copy has been waited for.
    unsafe fn read(&mut self, buffer: &Self::Buffer, offset: usize, to: *mut [u8]) -> Result<()>;

    /// A place after every copy so far. It is asked for at most once after each.
    fn mark(&mut self) -> Result<Self::Mark>;

    /// Waits until the queue has reached `mark`.
    fn wait_for(&mut self, mark: &Self::Mark) -> Result<()>;

    /// Waits for all queued work.
    fn wait(&mut self) -> Result<()>;

    /// Whether [`wait_for`](Self::wait_for) would return at once.
    fn has_reached(&self, mark: &Self::Mark) -> bool;

    /// A test of whether the work queued so far has ended, well or not. Neither ever waits.
    fn watch(&self) -> Result<impl FnMut() -> bool>;
}

/// Polls until `is_done`, where the caller can interrupt. A driver's own wait cannot be stopped.
fn wait_interruptibly(link: &impl Link, is_done: impl FnMut() -> bool) -> Result<()> {
    // A GPU's driver spins too. Any other device needs the cores.
    let spin = Duration::from_micros(if link.shares_host_memory() { 50 } else { 50_000 });
    interrupts::wait_until(spin, is_done)
}

/// A backend's uploads and downloads.
#[derive(Debug)]
pub struct Staging<L: Link> {
    link: L,
    ring: Ring<L>,
    threads: Threads,
    /// Whether a wait was given up, so that queued copies may be using any part of the ring.
    is_abandoned: bool,
}

impl<L: Link> Staging<L> {
    /// It takes memory and starts threads only once a transfer needs them.
    pub fn new(link: L) -> Self {
        Self { link, ring: Ring::new(), threads: Threads::default(), is_abandoned: false }
    }

    /// As [`Backend::upload`](super::Backend::upload).
    pub fn upload(&mut self, buffer: &L::Buffer, offset: usize, data: &[u8]) -> Result<()> {
        if self.link.shares_host_memory() && data.len() > BLOCK_BYTES {
            self.await_idle()?;
            // SAFETY: the wait keeps `data` borrowed for the copy.
            let queued = unsafe { self.link.write(buffer, offset, data) };
            return self.finish().and(queued);
        }
        if self.is_abandoned {
            self.synchronize()?;
        }
        self.upload_pieces(buffer, offset, data).or_else(|error| {
            self.is_abandoned = error.kind() == ErrorKind::Interrupted;
            if self.is_abandoned { Err(error) } else { self.finish().and(Err(error)) }
        })
    }

    fn upload_pieces(&mut self, buffer: &L::Buffer, mut offset: usize, data: &[u8]) -> Result<()> {
        let Self { link, ring, threads, .. } = self;
        let copier = threads.copier_for(data.len());
        let (mut pieces, mut copying) = (data.chunks(piece_bytes(data.len())), VecDeque::new());
        loop {
            while copying.len() < copier.width()
                && let Some(piece) = pieces.next()
            {
                let place = ring.reserve(link, piece.len())?;
                // SAFETY: the place is this piece's alone until it is sent, after the copy.
                copying.push_back((
                    unsafe { copier.start(copy_for_device, place.bytes, piece) },
                    place,
                ));
            }
            let Some((copy, place)) = copying.pop_front() else { return Ok(()) };
            drop(copy);
            ring.send(link, &place, buffer, offset)?;
            offset += place.bytes.len();
        }
    }

    /// As [`Backend::download`](super::Backend::download).
    pub fn download(&mut self, buffer: &L::Buffer, offset: usize, data: &mut [u8]) -> Result<()> {
        if self.link.shares_host_memory() {
            self.await_idle()?;
            // SAFETY: the wait keeps `data` borrowed for the copy.
            let queued = unsafe { self.link.read(buffer, offset, data) };
            return self.finish().and(queued);
        }
        if data.len() > SMALLEST_PIECE {
            self.await_idle()?;
            let copied = self.download_pieces(buffer, offset, data);
            return self.finish().and(copied);
        }
        let place = self.ring.at(&mut self.link, 0, data.len())?;
        // SAFETY: the ring is never freed, and the host does not touch it before the wait.
        let queued = unsafe { self.link.read(buffer, offset, place) };
        self.synchronize().and(queued)?;
        // SAFETY: the queue is empty, so nothing writes to the ring.
        data.copy_from_slice(unsafe { &*place });
        Ok(())
    }

    /// Earlier uploads need no wait: they read the ring before these copies, queued later, write it.
    fn download_pieces(
        &mut self,
        buffer: &L::Buffer,
        mut offset: usize,
        data: &mut [u8],
    ) -> Result<()> {
        let Self { link, ring, threads, .. } = self;
        let (copier, size) = (threads.copier_for(data.len()), piece_bytes(data.len()));
        // With aligned pieces, two threads seldom wait for the same new page.
        let (head, rest) = data.split_at_mut(size - data.as_ptr().addr() % size);
        let mut pieces = iter::once(head).chain(rest.chunks_mut(size)).enumerate();
        let (mut arriving, mut copying) = (VecDeque::new(), VecDeque::new());
        loop {
            while arriving.len() + copying.len() < BLOCKS
                && let Some((number, piece)) = pieces.next()
            {
                let place = ring.at(link, number % BLOCKS * size, piece.len())?;
                // SAFETY: the piece that had this place before has been copied out of it.
                unsafe { link.read(buffer, offset, place) }?;
                offset += piece.len();
                arriving.push_back((link.mark()?, place, piece));
            }
            let Some((mark, place, piece)) = arriving.pop_front() else { break };
            link.wait_for(&mark)?;
            // SAFETY: the piece has arrived, and keeps its place while it is among `copying`.
            copying.push_back(unsafe { copier.start(<[u8]>::copy_from_slice, piece, place) });
            if copying.len() == copier.width() {
                copying.pop_front();
            }
        }
        // The newest are the likeliest to be left for this thread.
        copying.into_iter().rev().for_each(drop);
        Ok(())
    }

    /// As [`Backend::synchronize`](super::Backend::synchronize).
    pub fn synchronize(&mut self) -> Result<()> {
        self.await_idle()?;
        self.finish()
    }

    /// Returns once a wait would be short, if the caller could interrupt a long one.
    fn await_idle(&mut self) -> Result<()> {
        if !interrupts::is_enabled() {
            return Ok(());
        }
        let waited = self.link.watch().and_then(|is_idle| wait_interruptibly(&self.link, is_idle));
        self.is_abandoned |= waited.is_err();
        waited
    }

    fn finish(&mut self) -> Result<()> {
        // After a failed wait no copy is running either.
        let waited = self.link.wait();
        self.ring.clear();
        self.is_abandoned = false;
        waited
    }
}

/// A power of two that cuts a transfer into enough pieces for its steps to overlap.
fn piece_bytes(bytes: usize) -> usize {
    (bytes.next_power_of_two() / BLOCKS).clamp(SMALLEST_PIECE, BLOCK_BYTES)
}
