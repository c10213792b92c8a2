//! Pinned memory, and copies between it and the GPU.

use std::ptr::{self, NonNull};

use cudarc::driver::sys;
use gpuarray_core::Result;
use gpuarray_core::internal::Link;

use crate::Buffer;
use crate::context::{Context, check};
use crate::event::Event;

/// A device's stream, which is never destroyed.
#[derive(Debug)]
pub(crate) struct Copies {
    pub context: Context,
    pub stream: sys::CUstream,
}

// SAFETY: a stream runs its work in order, and an event is reached after all that precedes it.
unsafe impl Link for Copies {
    type Buffer = Buffer;
    type Mark = Event;

    fn shares_host_memory(&self) -> bool {
        // Even where the GPU does, the driver stages copies of memory that is not pinned.
        false
    }

    fn pin(&mut self, bytes: usize) -> Option<NonNull<u8>> {
        self.context.enter().ok()?;
        let mut address = ptr::null_mut();
        // SAFETY: a context is current, and the driver writes one address.
        unsafe { sys::cuMemHostAlloc(&mut address, bytes, 0) }.result().ok()?;
        NonNull::new(address.cast())
    }

    unsafe fn write(&mut self, buffer: &Buffer, offset: usize, from: *const [u8]) -> Result<()> {
        self.context.enter()?;
        let to = buffer.address_of(offset, from.len());
        // SAFETY: the range is in bounds, and the caller vouches for the host's memory.
        let status = unsafe { sys::cuMemcpyHtoDAsync_v2(to, from.cast(), from.len(), self.stream) };
        check(status, "cuMemcpyHtoDAsync")
    }

    unsafe fn read(&mut self, buffer: &Buffer, offset: usize, to: *mut [u8]) -> Result<()> {
        self.context.enter()?;
        let from = buffer.address_of(offset, to.len());
        // SAFETY: the range is in bounds, and the caller vouches for the host's memory.
        let status = unsafe { sys::cuMemcpyDtoHAsync_v2(to.cast(), from, to.len(), self.stream) };
        check(status, "cuMemcpyDtoHAsync")
    }

    fn mark(&mut self) -> Result<Event> {
        // SAFETY: the stream is this context's, and is never destroyed.
        unsafe { Event::after(self.context, self.stream) }
    }

    fn wait_for(&mut self, mark: &Event) -> Result<()> {
        mark.wait()
    }

    fn wait(&mut self) -> Result<()> {
        self.context.enter()?;
        // SAFETY: the stream is never destroyed.
        check(unsafe { sys::cuStreamSynchronize(self.stream) }, "cuStreamSynchronize")
    }
}
