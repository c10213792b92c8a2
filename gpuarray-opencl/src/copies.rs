//! Pinned memory, and copies between it and the device.

use std::ptr::{self, NonNull};

use gpuarray_core::Result;
use gpuarray_core::internal::Link;
use opencl3::command_queue;
use opencl3::context::Context;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_command_queue, cl_event, cl_int};
use opencl3::{event, memory};

use crate::{Buffer, enqueued, failed};

/// A reference to an event. opencl3's own panics if releasing it fails.
#[derive(Debug)]
pub(crate) struct Event(cl_event);

// SAFETY: OpenCL's calls on events are thread-safe.
unsafe impl Send for Event {}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: released once.
        let _ = unsafe { event::release_event(self.0) };
    }
}

#[derive(Debug)]
pub(crate) struct Copies {
    context: &'static Context,
    queue: cl_command_queue,
    shares_host_memory: bool,
    last: Option<Event>,
}

// SAFETY: OpenCL's calls on queues are thread-safe.
unsafe impl Send for Copies {}

impl Copies {
    /// # Safety
    /// `queue` is an in-order queue of `context`, and is alive whenever a method is called.
    pub unsafe fn new(
        context: &'static Context,
        queue: cl_command_queue,
        shares_host_memory: bool,
    ) -> Self {
        Self { context, queue, shares_host_memory, last: None }
    }

    fn started(&mut self, copy: Result<cl_event, cl_int>, call: &'static str) -> Result<()> {
        self.last = Some(Event(copy.map_err(failed(call))?));
        // Some drivers hold work back until told. The next wait reports a failure.
        let _ = command_queue::flush(self.queue);
        Ok(())
    }
}

// SAFETY: the queue is in order, so the event of a copy follows all earlier work.
unsafe impl Link for Copies {
    type Buffer = Buffer;
    type Mark = Event;

    fn shares_host_memory(&self) -> bool {
        self.shares_host_memory
    }

    /// OpenCL has no call for this, but drivers pin a buffer in the host's memory that is mapped.
    fn pin(&mut self, bytes: usize) -> Option<NonNull<u8>> {
        if self.shares_host_memory {
            return None;
        }
        let flags = memory::CL_MEM_READ_WRITE | memory::CL_MEM_ALLOC_HOST_PTR;
        // SAFETY: the context is alive, and no host memory is handed over.
        let buffer =
            unsafe { memory::create_buffer(self.context.get(), flags, bytes, ptr::null_mut()) };
        let (buffer, mut address) = (Buffer(buffer.ok()?), ptr::null_mut());
        let (queue, access) = (self.queue, memory::CL_MAP_READ | memory::CL_MAP_WRITE);
        // SAFETY: the queue and the buffer are alive, and the range is the whole buffer.
        let mapped = unsafe {
            command_queue::enqueue_map_buffer(
                queue,
                buffer.0,
                CL_BLOCKING,
                access,
                0,
                bytes,
                &mut address,
                0,
                ptr::null(),
            )
        };
        enqueued(mapped, "clEnqueueMapBuffer").ok()?;
        std::mem::forget(buffer);
        NonNull::new(address.cast())
    }

    unsafe fn write(&mut self, buffer: &Buffer, offset: usize, from: *const [u8]) -> Result<()> {
        // SAFETY: OpenCL checks the range, and the caller vouches for the host's memory.
        let copy = unsafe {
            command_queue::enqueue_write_buffer(
                self.queue,
                buffer.0,
                CL_NON_BLOCKING,
                offset,
                from.len(),
                from.cast(),
                0,
                ptr::null(),
            )
        };
        self.started(copy, "clEnqueueWriteBuffer")
    }

    unsafe fn read(&mut self, buffer: &Buffer, offset: usize, to: *mut [u8]) -> Result<()> {
        // SAFETY: OpenCL checks the range, and the caller vouches for the host's memory.
        let copy = unsafe {
            command_queue::enqueue_read_buffer(
                self.queue,
                buffer.0,
                CL_NON_BLOCKING,
                offset,
                to.len(),
                to.cast(),
                0,
                ptr::null(),
            )
        };
        self.started(copy, "clEnqueueReadBuffer")
    }

    fn mark(&mut self) -> Result<Event> {
        Ok(self.last.take().expect("a mark follows a copy"))
    }

    fn wait_for(&mut self, mark: &Event) -> Result<()> {
        event::wait_for_events(&[mark.0]).map_err(failed("clWaitForEvents"))
    }

    fn wait(&mut self) -> Result<()> {
        command_queue::finish(self.queue).map_err(failed("clFinish"))
    }
}
