//! Events that order our stream against others, and what the driver knows of a foreign pointer.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUresult};
use gpuarray_core::internal::{Fence, Stream};
use gpuarray_core::{Error, ErrorKind, Result};

use crate::Cuda;
use crate::context::{Context, check, start_driver};

/// The number of the GPU whose memory holds `address`.
///
/// # Errors
/// If the driver cannot start, or does not know the address.
pub fn ordinal_of(address: usize) -> Result<usize> {
    start_driver()?;
    let mut ordinal: c_int = 0;
    let attribute = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
    // SAFETY: the driver only looks the address up, and writes one int.
    let status =
        unsafe { sys::cuPointerGetAttribute((&raw mut ordinal).cast(), attribute, address as u64) };
    if status == CUresult::CUDA_ERROR_INVALID_VALUE {
        return Err(Error::new(ErrorKind::Value, format!("{address:#x} is not in CUDA's memory")));
    }
    check(status, "cuPointerGetAttribute").map(|()| ordinal as usize)
}

struct Event {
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
    unsafe fn after(context: Context, stream: sys::CUstream) -> Result<Self> {
        let event = Self::new(context)?;
        // SAFETY: the event is alive, and the caller vouches for the stream.
        check(unsafe { sys::cuEventRecord(event.handle, stream) }, "cuEventRecord").map(|()| event)
    }

    /// The end of the work queued on every stream so far, if the driver can mark it (CUDA 12.5).
    fn after_all(context: Context) -> Option<Self> {
        static CAN: OnceLock<bool> = OnceLock::new();
        // SAFETY: the driver is loaded, and the symbol is not used here.
        let look = || unsafe { sys::culib().get::<*const ()>(b"cuCtxRecordEvent").is_ok() };
        let event = CAN.get_or_init(look).then(|| Self::new(context))?.ok()?;
        // SAFETY: the event is alive, and belongs to this context.
        unsafe { sys::cuCtxRecordEvent(context.handle(), event.handle) }.result().ok()?;
        Some(event)
    }

    /// Makes later work on `stream` wait for this, even if it is dropped first.
    ///
    /// # Safety
    /// `stream` is alive.
    unsafe fn hold_back(&self, stream: sys::CUstream) -> Result<()> {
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

impl Stream for Cuda {
    fn handle(&self) -> *mut c_void {
        self.stream.cast()
    }

    unsafe fn order(&self, awaited: *mut c_void, waiting: *mut c_void) -> Result<()> {
        if awaited == waiting {
            return Ok(());
        }
        // SAFETY: the caller vouches for both streams.
        unsafe { Event::after(self.context, awaited.cast())?.hold_back(waiting.cast()) }
    }

    fn wait_for_all(&self) {
        let event = Event::after_all(self.context);
        // SAFETY: the stream is never destroyed.
        if event.is_none_or(|event| unsafe { event.hold_back(self.stream) }.is_err()) {
            self.context.wait();
        }
    }

    fn fence(&self) -> Option<Box<dyn Fence>> {
        self.context.enter().ok()?;
        // SAFETY: the stream is never destroyed.
        if unsafe { sys::cuStreamQuery(self.stream) } != CUresult::CUDA_ERROR_NOT_READY {
            return None;
        }
        // SAFETY: the stream is this context's, and is never destroyed.
        let event = unsafe { Event::after(self.context, self.stream) };
        Some(Box::new(event.inspect_err(|_| self.context.wait()).ok()?))
    }
}
