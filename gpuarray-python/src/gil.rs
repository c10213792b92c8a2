//! Calls the core without keeping Python's other threads waiting.
//!
//! Invariant: no thread waits for a device with the GIL, nor for the GIL with a device's lock.

use std::cell::Cell;
use std::ptr;

use gpuarray::Result;
use gpuarray_core::internal::watching_for_waits;
use pyo3::ffi;
use pyo3::prelude::*;

use crate::raised;

/// Runs `work` without the GIL.
pub fn released<T: Send>(py: Python, work: impl Send + FnOnce() -> Result<T>) -> PyResult<T> {
    py.detach(work).map_err(|error| raised(py, &error))
}

thread_local! {
    /// The state of a thread that has given up the GIL within `released_if_waiting`.
    static DETACHED: Cell<*mut ffi::PyThreadState> = const { Cell::new(ptr::null_mut()) };
}

/// Runs `work`, and gives up the GIL only from when it first launches or waits. Most calls just
/// extend the graph, which takes little longer than handing the GIL over and back.
///
/// PyO3 is not told, so `work` must own no Python object. It must do little on the host.
#[inline]
pub fn released_if_waiting<T: Send>(
    py: Python,
    work: impl Send + FnOnce() -> Result<T>,
) -> PyResult<T> {
    fn detach() {
        // SAFETY: `py` shows that the thread has the GIL, and the core calls this at most once.
        DETACHED.set(unsafe { ffi::PyEval_SaveThread() });
    }

    struct Reattach;

    impl Drop for Reattach {
        #[inline]
        fn drop(&mut self) {
            let state = DETACHED.replace(ptr::null_mut());
            if !state.is_null() {
                // SAFETY: `detach` saved this thread's state, and it is restored once.
                unsafe { ffi::PyEval_RestoreThread(state) };
            }
        }
    }

    let result = {
        let _reattach = Reattach;
        watching_for_waits(detach, work)
    };
    result.map_err(|error| raised(py, &error))
}
