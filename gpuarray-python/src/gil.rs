//! Calls the core without keeping Python's other threads waiting.
//!
//! Invariant: no thread waits for a device with the GIL. So one that has a device's lock can always
//! get the GIL, as `signals` needs.

use std::cell::Cell;
use std::ptr;

use gpuarray::Result;
use gpuarray_core::internal::watching_for_waits;
use pyo3::ffi;
use pyo3::prelude::*;

use crate::{raised, signals};

/// Runs `work` without the GIL.
pub fn released<T: Send>(py: Python, work: impl Send + FnOnce() -> Result<T>) -> PyResult<T> {
    let is_main = signals::reach_this_thread(py)?;
    py.detach(|| signals::heeding(is_main, work)).map_err(|error| raised(py, &error))
}

/// Takes the GIL for `work`, from within [`released`] or [`released_if_waiting`].
pub fn attached<T>(work: impl FnOnce(Python) -> T) -> T {
    struct Detach(ffi::PyGILState_STATE, *mut ffi::PyThreadState);

    impl Drop for Detach {
        fn drop(&mut self) {
            // SAFETY: this undoes the one call of `PyGILState_Ensure` below.
            unsafe { ffi::PyGILState_Release(self.0) };
            DETACHED.set(self.1);
        }
    }

    // SAFETY: this is one of Python's threads, within a call from Python. The saved state is put
    // aside, so that a call from `work` does not take it for its own.
    let _detach = Detach(unsafe { ffi::PyGILState_Ensure() }, DETACHED.replace(ptr::null_mut()));
    // SAFETY: the thread has the GIL until `_detach` is dropped. `Python::attach` would also drop
    // objects that are waiting for that, whose destructors might use the device that is locked.
    work(unsafe { Python::assume_attached() })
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

    let is_main = signals::reach_this_thread(py)?;
    let result = {
        let _reattach = Reattach;
        watching_for_waits(detach, || signals::heeding(is_main, work))
    };
    result.map_err(|error| raised(py, &error))
}
