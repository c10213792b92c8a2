//! Makes a GPU's context the calling thread's for as long as a call needs it.
//!
//! Other libraries take the thread's context for their current device, so theirs is put back.

use std::ptr;

use gpuarray_core::Result;

use crate::driver::check;
use crate::sys::{self, Status};

/// A context that is retained for the life of the process.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Context(pub sys::CUcontext);

// SAFETY: a context may be made current on any thread.
unsafe impl Send for Context {}

/// Puts back the context that was displaced, if there was one.
#[must_use = "the context may be current only until this is dropped"]
pub(crate) struct Entered(sys::CUcontext);

impl Context {
    /// Makes this the calling thread's context. A thread that had none keeps it.
    #[inline]
    pub fn enter(self) -> Result<Entered> {
        let mut current = ptr::null_mut();
        // SAFETY: the driver writes one handle.
        check(unsafe { sys::cuCtxGetCurrent(&mut current) }, "cuCtxGetCurrent")?;
        if current == self.0 {
            return Ok(Entered(ptr::null_mut()));
        }
        // SAFETY: the context is never released.
        check(unsafe { sys::cuCtxSetCurrent(self.0) }, "cuCtxSetCurrent")?;
        Ok(Entered(current))
    }

    /// Makes the driver's call `name` in this context.
    #[inline]
    pub fn call(self, name: &str, call: impl FnOnce() -> Status) -> Result<()> {
        let _entered = self.enter()?;
        check(call(), name)
    }

    /// Whether `query`, of a stream or an event, finds work that is still to run.
    pub fn is_busy(self, query: impl FnOnce() -> Status) -> bool {
        self.enter().is_ok_and(|_entered| query() == Status::NOT_READY)
    }

    /// Waits for the work on every stream. After a failure none is running.
    pub fn wait(self) {
        // SAFETY: a context is current.
        let _ = self.call("cuCtxSynchronize", || unsafe { sys::cuCtxSynchronize() });
    }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: this thread had that context a moment ago.
            unsafe { sys::cuCtxSetCurrent(self.0) };
        }
    }
}
