//! A device's in-order queue, with the allocations and launches that go through it.

use std::ptr;
use std::sync::{Mutex, PoisonError};

use gpuarray_core::backend::Grid;
use gpuarray_core::{Error, ErrorKind, Result};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::types::{cl_command_queue, cl_command_queue_properties, cl_int};
use opencl3::{command_queue, error_codes, memory};

use crate::errors::failed;
use crate::handles::{Buffer, CommandQueue, Event, Function};

#[derive(Debug)]
pub(crate) struct Queue {
    pub context: &'static Context,
    handle: CommandQueue,
}

/// One context for each device, as in CUDA: each can cost hundreds of MiB of the device's memory.
fn shared_context(device: &Device) -> Result<&'static Context> {
    static CONTEXTS: Mutex<Vec<&Context>> = Mutex::new(Vec::new());
    let mut contexts = CONTEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(context) = contexts.iter().find(|context| context.default_device() == device.id()) {
        return Ok(context);
    }
    let context =
        Box::leak(Box::new(Context::from_device(device).map_err(failed("clCreateContext"))?));
    contexts.push(context);
    Ok(context)
}

impl Queue {
    pub fn new(device: &Device) -> Result<Self> {
        Self::with_properties(shared_context(device)?, 0)
    }

    /// Another queue of the same device, whose events tell when their commands ran.
    pub fn for_timing(&self) -> Result<Self> {
        Self::with_properties(self.context, command_queue::CL_QUEUE_PROFILING_ENABLE)
    }

    fn with_properties(
        context: &'static Context,
        properties: cl_command_queue_properties,
    ) -> Result<Self> {
        let device = context.default_device();
        #[allow(deprecated, reason = "its successor needs OpenCL 2")]
        // SAFETY: the device belongs to the context.
        let queue =
            unsafe { command_queue::create_command_queue(context.get(), device, properties) };
        Ok(Self { context, handle: CommandQueue(queue.map_err(failed("clCreateCommandQueue"))?) })
    }

    /// A second reference to the same queue.
    pub fn share(&self) -> Result<Self> {
        // SAFETY: the queue is alive, and the new handle releases this reference.
        unsafe { command_queue::retain_command_queue(self.raw()) }
            .map_err(failed("clRetainCommandQueue"))?;
        Ok(Self { context: self.context, handle: CommandQueue(self.raw()) })
    }

    pub fn raw(&self) -> cl_command_queue {
        self.handle.0
    }

    /// Some drivers hold work back until told. The next wait reports a failure.
    pub fn flush(&self) {
        let _ = command_queue::flush(self.raw());
    }

    pub fn finish(&self) -> Result<()> {
        command_queue::finish(self.raw()).map_err(failed("clFinish"))
    }

    /// The error of a `call` that takes memory on the device.
    ///
    /// Being out of resources means want of memory, unless a kernel's fault has broken the queue.
    pub fn refusal(&self, call: &'static str, code: cl_int) -> Error {
        let error = failed(call)(code);
        match code == error_codes::CL_OUT_OF_RESOURCES && self.finish().is_ok() {
            true => Error::new(ErrorKind::OutOfMemory, error.to_string()),
            false => error,
        }
    }

    /// A buffer, whose memory the driver may take only at its first use.
    pub fn allocate(&self, bytes: usize) -> Result<Buffer> {
        let (context, flags) = (self.context.get(), memory::CL_MEM_READ_WRITE);
        // SAFETY: the context is alive, and no host memory is handed over.
        let buffer = unsafe { memory::create_buffer(context, flags, bytes, ptr::null_mut()) };
        buffer.map(Buffer).map_err(|code| self.refusal("clCreateBuffer", code))
    }

    /// Has the driver take the memory of a new `buffer` now, while room can still be made.
    pub fn commit(&self, buffer: &Buffer) -> Result<()> {
        let flags = memory::CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
        // SAFETY: the buffer is alive and of this context, and has no contents to lose.
        let event = unsafe {
            command_queue::enqueue_migrate_mem_object(
                self.raw(),
                1,
                &buffer.0,
                flags,
                0,
                ptr::null(),
            )
        };
        drop(Event(event.map_err(|code| self.refusal("clEnqueueMigrateMemObjects", code))?));
        Ok(())
    }

    /// # Safety
    /// Every argument is set, and the kernel stays within its buffers on this `grid`.
    pub unsafe fn launch(&self, function: &Function, grid: Grid) -> Result<Event> {
        let group = grid.group_shape();
        let total: [usize; 3] = std::array::from_fn(|axis| grid.groups()[axis] * group[axis]);
        let axes = total.iter().rposition(|&threads| threads > 1).unwrap_or(0) as u32 + 1;
        // SAFETY: the caller vouches for the kernel, and both shapes have enough axes.
        let event = unsafe {
            command_queue::enqueue_nd_range_kernel(
                self.raw(),
                function.0,
                axes,
                ptr::null(),
                total.as_ptr(),
                group.as_ptr(),
                0,
                ptr::null(),
            )
        };
        let event = Event(event.map_err(failed("clEnqueueNDRangeKernel"))?);
        self.flush();
        Ok(event)
    }
}
