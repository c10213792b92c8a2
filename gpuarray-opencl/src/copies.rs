//! Pinned memory, and copies between it and the device.

use std::ptr::{self, NonNull};

use gpuarray_core::Result;
use gpuarray_core::internal::Link;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_event, cl_int};
use opencl3::{command_queue, event, memory};

use crate::errors::failed;
use crate::handles::{Buffer, Event};
use crate::queue::Queue;

#[derive(Debug)]
pub(crate) struct Copies {
    queue: Queue,
    shares_host_memory: bool,
    /// The last copy, unless it has been marked or waited for.
    last: Option<Event>,
}

impl Copies {
    pub fn new(queue: Queue, shares_host_memory: bool) -> Self {
        Self { queue, shares_host_memory, last: None }
    }

    fn started(&mut self, copy: Result<cl_event, cl_int>, call: &'static str) -> Result<()> {
        self.last = Some(Event(copy.map_err(failed(call))?));
        self.queue.flush();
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
        let buffer = unsafe {
            memory::create_buffer(self.queue.context.get(), flags, bytes, ptr::null_mut())
        };
        let (buffer, mut address) = (Buffer(buffer.ok()?), ptr::null_mut());
        let (queue, access) = (self.queue.raw(), memory::CL_MAP_READ | memory::CL_MAP_WRITE);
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
        drop(Event(mapped.ok()?));
        std::mem::forget(buffer);
        NonNull::new(address.cast())
    }

    unsafe fn write(&mut self, buffer: &Buffer, offset: usize, from: *const [u8]) -> Result<()> {
        // SAFETY: OpenCL checks the range, and the caller vouches for the host's memory.
        let copy = unsafe {
            command_queue::enqueue_write_buffer(
                self.queue.raw(),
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
                self.queue.raw(),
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
        let last = self.last.take();
        self.queue.finish()?;
        // A queue also finishes when a copy has failed, which only the copy's event tells.
        last.map_or(Ok(()), |last| self.wait_for(&last))
    }

    fn has_reached(&self, mark: &Event) -> bool {
        let status = event::get_event_info(mark.0, event::CL_EVENT_COMMAND_EXECUTION_STATUS);
        // A negative status is a failure.
        !status.is_ok_and(|status| cl_int::from(status) > event::CL_COMPLETE)
    }

    fn watch(&self) -> Result<impl FnMut() -> bool> {
        // SAFETY: the queue is alive, and the list of events is empty.
        let marker = unsafe {
            command_queue::enqueue_marker_with_wait_list(self.queue.raw(), 0, ptr::null())
        };
        let marker = Event(marker.map_err(failed("clEnqueueMarkerWithWaitList"))?);
        self.queue.flush();
        Ok(move || self.has_reached(&marker))
    }
}
