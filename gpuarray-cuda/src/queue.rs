//! A device's stream, and the copies on it between pinned memory and the GPU.

use std::ptr::{self, NonNull};

use gpuarray_core::Result;
use gpuarray_core::internal::{Fence, Link};

use crate::buffer::Buffer;
use crate::context::Context;
use crate::event::Event;
use crate::sys;

/// Where a device's work goes. The stream is never destroyed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Queue {
    pub context: Context,
    pub stream: sys::CUstream,
    /// The newest major version of CUDA whose libraries can queue work here.
    pub newest_usable: usize,
}

// SAFETY: a stream may be used from any thread that has made its context current.
unsafe impl Send for Queue {}

impl Queue {
    pub fn new(context: Context, newest_usable: usize) -> Result<Self> {
        // PyTorch and CuPy work on the legacy default stream, which is ordered against this kind.
        let (mut stream, flags) = (ptr::null_mut(), sys::STREAM_DEFAULT);
        // SAFETY: the driver writes one handle.
        context.call("cuStreamCreate", || unsafe { sys::cuStreamCreate(&mut stream, flags) })?;
        Ok(Self { context, stream, newest_usable })
    }
}

// SAFETY: a stream runs its work in order, and an event is reached after all that precedes it.
unsafe impl Link for Queue {
    type Buffer = Buffer;
    type Mark = Event;

    fn shares_host_memory(&self) -> bool {
        // Even where the GPU does, the driver stages copies of memory that is not pinned.
        false
    }

    fn pin(&mut self, bytes: usize) -> Option<NonNull<u8>> {
        let mut address = ptr::null_mut();
        // SAFETY: the driver writes one address.
        let allocate = || unsafe { sys::cuMemHostAlloc(&mut address, bytes, 0) };
        self.context.call("cuMemHostAlloc", allocate).ok()?;
        NonNull::new(address.cast())
    }

    unsafe fn write(&mut self, buffer: &Buffer, offset: usize, from: *const [u8]) -> Result<()> {
        let to = buffer.address_of(offset, from.len());
        // SAFETY: the range is in bounds, and the caller vouches for the host's memory.
        self.context.call("cuMemcpyHtoDAsync", || unsafe {
            sys::cuMemcpyHtoDAsync_v2(to, from.cast(), from.len(), self.stream)
        })
    }

    unsafe fn read(&mut self, buffer: &Buffer, offset: usize, to: *mut [u8]) -> Result<()> {
        let from = buffer.address_of(offset, to.len());
        // SAFETY: the range is in bounds, and the caller vouches for the host's memory.
        self.context.call("cuMemcpyDtoHAsync", || unsafe {
            sys::cuMemcpyDtoHAsync_v2(to.cast(), from, to.len(), self.stream)
        })
    }

    fn mark(&mut self) -> Result<Event> {
        // SAFETY: the stream is this context's, and is never destroyed.
        unsafe { Event::after(self.context, self.stream) }
    }

    fn wait_for(&mut self, mark: &Event) -> Result<()> {
        mark.wait()
    }

    fn wait(&mut self) -> Result<()> {
        // SAFETY: the stream is never destroyed.
        self.context
            .call("cuStreamSynchronize", || unsafe { sys::cuStreamSynchronize(self.stream) })
    }

    fn has_reached(&self, mark: &Event) -> bool {
        mark.is_passed()
    }

    fn watch(&self) -> Result<impl FnMut() -> bool> {
        // SAFETY: the stream is never destroyed.
        Ok(|| !self.context.is_busy(|| unsafe { sys::cuStreamQuery(self.stream) }))
    }
}
