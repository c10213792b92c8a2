//! Shares a device's memory with other libraries, and orders its work against theirs.

use std::ffi::c_void;

use super::network::Network;
use crate::error::Result;

/// A backend whose memory other libraries can use by its address.
#[allow(unsafe_code, reason = "declares the call that takes a foreign address")]
pub trait Interop<Buffer> {
    /// Where `buffer` starts.
    fn address(&self, buffer: &Buffer) -> usize;

    /// A buffer for someone else's `bytes` bytes at `address`, which dropping it does not free.
    ///
    /// # Safety
    /// `address` is aligned as a buffer is, and all that is read or written through it is valid.
    unsafe fn borrow(&self, address: usize, bytes: usize) -> Result<Buffer>;

    /// The queue, if work on shared memory can outlast the call that asked for it.
    fn stream(&self) -> Option<&dyn Stream>;
}

/// The CUDA stream on which a backend queues its work.
#[allow(unsafe_code, reason = "declares the calls that take a foreign handle")]
pub trait Stream {
    /// The driver's handle, which is never destroyed.
    fn handle(&self) -> *mut c_void;

    /// Makes later work on `waiting` wait for the work queued on `awaited` so far.
    ///
    /// # Safety
    /// Both are live streams of this GPU's primary context.
    unsafe fn order(&self, awaited: *mut c_void, waiting: *mut c_void) -> Result<()>;

    /// Makes later work wait for the work queued so far on every stream of this GPU.
    fn wait_for_all(&self);

    /// Marks the end of the work queued so far, unless that is done by the time this returns.
    fn fence(&self) -> Option<Box<dyn Fence>>;

    /// What queues collectives on this stream.
    fn network(&self) -> Box<dyn Network>;
}

/// A place in a [`Stream`].
pub trait Fence: Send {
    /// Whether the work before it is done, or has failed. It never waits.
    fn is_passed(&self) -> bool;
}
