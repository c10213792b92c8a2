//! Places in a stream, which the host or another stream can wait for.

use std::ptr;
use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUresult};
use gpuarray_core::Result;
use gpuarray_core::internal::Fence;

use crate::context::{Context, check};

#[derive(Debug)]
pub(crate) struct Event {
    context: Context,
    handle: sys::CUevent,
}

// SAFETY: as for `Cuda`.
unsafe impl Send for Event {}

impl Event {
    fn new(context: Context) -> Result<Self> {
        context.enter()?;
        let (mut handle, flags) = (ptr::null_mut(), sys::CUevent_flags::CU_EVENT_DISABLE_TIMING);
        // SAFETY: a context is current, and the driver writes one handle.
        check(unsafe { sys::cuEventCreate(&mut handle, flags as u32) }, "cuEventCreate")?;
        Ok(Self { context, handle })
    }

    /// The end of the work queued on `stream` so far.
    ///
    /// # Safety
    /// `stream` is a live stream of `context`.
    pub unsafe fn after(context: Context, stream: sys::CUstream) -> Result<Self> {
        let event = Self::new(context)?;
        // SAFETY: the event is alive, and the caller vouches for the stream.
        check(unsafe { sys::cuEventRecord(event.handle, stream) }, "cuEventRecord").map(|()| event)
    }

    /// The end of the work queued on every stream so far, if the driver can mark it (CUDA 12.5).
    pub fn after_all(context: Context) -> Option<Self> {
        static CAN: OnceLock<bool> = OnceLock::new();
        // SAFETY: the driver is loaded, and the symbol is not used here.
        let look = || unsafe { sys::culib().get::<*const ()>(b"cuCtxRecordEvent").is_ok() };
        let event = CAN.get_or_init(look).then(|| Self::new(context))?.ok()?;
        // SAFETY: the event is alive, and belongs to this context.
        unsafe { sys::cuCtxRecordEvent(context.handle(), event.handle) }.result().ok()?;
        Some(event)
    }

    /// Blocks until the work before this has finished.
    pub fn wait(&self) -> Result<()> {
        self.context.enter()?;
        // SAFETY: the event is alive.
        check(unsafe { sys::cuEventSynchronize(self.handle) }, "cuEventSynchronize")
    }

    /// Makes later work on `stream` wait for this, even if it is dropped first.
    ///
    /// # Safety
    /// `stream` is alive.
    pub unsafe fn hold_back(&self, stream: sys::CUstream) -> Result<()> {
        // SAFETY: the event is alive, and the caller vouches for the stream.
        check(unsafe { sys::cuStreamWaitEvent(stream, self.handle, 0) }, "cuStreamWaitEvent")
    }
}

impl Fence for Event {
    fn is_passed(&self) -> bool {
        self.context.enter().is_err()
            // SAFETY: the event is alive.
            || unsafe { sys::cuEventQuery(self.handle) } != CUresult::CUDA_ERROR_NOT_READY
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if self.context.enter().is_ok() {
            // SAFETY: it is destroyed once, and the driver keeps what queued waits need of it.
            unsafe { sys::cuEventDestroy_v2(self.handle) };
        }
    }
}
