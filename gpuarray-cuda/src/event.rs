//! Places in a stream, which the host or another stream can wait for.

use std::ffi::c_uint;
use std::ptr;
use std::sync::OnceLock;
use std::time::Duration;

use gpuarray_core::internal::Fence;
use gpuarray_core::{Error, ErrorKind, Result};

use crate::context::Context;
use crate::driver;
use crate::sys::{self, Status};

#[derive(Debug)]
pub(crate) struct Event {
    context: Context,
    handle: sys::CUevent,
}

// SAFETY: an event may be used from any thread that has made its context current.
unsafe impl Send for Event {}

impl Event {
    fn new(context: Context, flags: c_uint) -> Result<Self> {
        let mut handle = ptr::null_mut();
        // SAFETY: the driver writes one handle.
        context.call("cuEventCreate", || unsafe { sys::cuEventCreate(&mut handle, flags) })?;
        Ok(Self { context, handle })
    }

    /// The end of the work queued on `stream` so far.
    ///
    /// # Safety
    /// `stream` is a live stream of `context`.
    pub unsafe fn after(context: Context, stream: sys::CUstream) -> Result<Self> {
        let event = Self::new(context, sys::EVENT_DISABLE_TIMING)?;
        // SAFETY: the caller's promise is passed on.
        unsafe { event.record(stream) }.map(|()| event)
    }

    /// An event that notes the time at which it is reached, once it has been recorded.
    pub fn timing(context: Context) -> Result<Self> {
        Self::new(context, sys::EVENT_DEFAULT)
    }

    /// Puts it at the end of the work queued on `stream` so far.
    ///
    /// # Safety
    /// `stream` is a live stream of the event's context.
    pub unsafe fn record(&self, stream: sys::CUstream) -> Result<()> {
        // SAFETY: the event is alive, and the caller vouches for the stream.
        self.context.call("cuEventRecord", || unsafe { sys::cuEventRecord(self.handle, stream) })
    }

    /// The time from `earlier` to this. Both are [`timing`](Self::timing), and have been reached.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        type Elapsed = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> Status;
        static ELAPSED: OnceLock<Option<Elapsed>> = OnceLock::new();
        // Drivers before CUDA 12.8 lack the first.
        let names = ["cuEventElapsedTime_v2", "cuEventElapsedTime"];
        // SAFETY: the driver is started, and both functions have this type.
        let find = || names.into_iter().find_map(|name| unsafe { driver::newer_function(name) });
        let missing = || Error::new(ErrorKind::Driver, "the driver lacks cuEventElapsedTime");
        let (elapsed, mut milliseconds) = (ELAPSED.get_or_init(find).ok_or_else(missing)?, 0.0);
        // SAFETY: both events are alive, and the driver writes one float.
        self.context.call("cuEventElapsedTime", || unsafe {
            elapsed(&mut milliseconds, earlier.handle, self.handle)
        })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    /// The end of the work queued on every stream so far, if the driver can mark it (CUDA 12.5).
    pub fn after_all(context: Context) -> Option<Self> {
        type Record = unsafe extern "C" fn(sys::CUcontext, sys::CUevent) -> Status;
        static RECORD: OnceLock<Option<Record>> = OnceLock::new();
        // SAFETY: the driver is started, and this is the function's type.
        let record = RECORD.get_or_init(|| unsafe { driver::newer_function("cuCtxRecordEvent") });
        let (record, event) = ((*record)?, Self::new(context, sys::EVENT_DISABLE_TIMING).ok()?);
        // SAFETY: the event is alive, and belongs to this context.
        context.call("cuCtxRecordEvent", || unsafe { record(context.0, event.handle) }).ok()?;
        Some(event)
    }

    /// Blocks until the work before this has finished.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.context.call("cuEventSynchronize", || unsafe { sys::cuEventSynchronize(self.handle) })
    }

    /// Makes later work on `stream` wait for this, even if it is dropped first.
    ///
    /// # Safety
    /// `stream` is alive.
    pub unsafe fn hold_back(&self, stream: sys::CUstream) -> Result<()> {
        // SAFETY: the event is alive, and the caller vouches for the stream.
        self.context
            .call("cuStreamWaitEvent", || unsafe { sys::cuStreamWaitEvent(stream, self.handle, 0) })
    }
}

impl Fence for Event {
    fn is_passed(&self) -> bool {
        // SAFETY: the event is alive.
        !self.context.is_busy(|| unsafe { sys::cuEventQuery(self.handle) })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it is destroyed once, and the driver keeps what queued waits need of it.
        let _ =
            self.context.call("cuEventDestroy", || unsafe { sys::cuEventDestroy_v2(self.handle) });
    }
}
