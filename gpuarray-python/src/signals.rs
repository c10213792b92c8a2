//! Lets Ctrl-C stop a call on the main thread.
//!
//! Python runs its handlers only between its own instructions. So a long call takes the GIL for a
//! moment now and then, to ask whether SIGINT has come. The handler runs once the core has unlocked
//! the device. Other signals wait for the end of the call.

use std::cell::Cell;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use gpuarray::Result;
use gpuarray_core::internal::interrupts::{self, Interrupter, Request};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use crate::gil::attached;
use crate::imports::Import;

/// A busy Python thread makes each asking take 5 ms.
static CTRL_C: Interrupter = Interrupter { ask, handle, period: Duration::from_millis(100) };

/// A fork holds the GIL and waits for the CPU device, so no asking may wait for the GIL meanwhile.
static FORKS: AtomicUsize = AtomicUsize::new(0);
static ASKING: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_MAIN: Cell<Option<bool>> = const { Cell::new(None) };
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

static INTERRUPTS: Import = Import::new("gpuarray._support.interrupts");

/// Whether Python runs its signal handlers on this thread.
#[inline]
pub fn reach_this_thread(py: Python) -> PyResult<bool> {
    if let Some(is_main) = IS_MAIN.get() {
        return Ok(is_main);
    }
    let is_main = INTERRUPTS.get(py)?.call_method0("is_main_thread")?.is_truthy()?;
    IS_MAIN.set(Some(is_main));
    Ok(is_main)
}

/// Runs `work`, which Ctrl-C can stop if signals reach this thread.
#[inline]
pub fn heeding<T>(are_reaching: bool, work: impl FnOnce() -> Result<T>) -> Result<T> {
    if are_reaching { interrupts::interruptible(&CTRL_C, work) } else { work() }
}

fn ask() -> Request {
    let ask_python = |py: Python| {
        // SAFETY: the thread has the GIL. This takes the signal from Python, and `handle` passes it on.
        if unsafe { ffi::PyOS_InterruptOccurred() } == 0 {
            return Request::Nothing;
        }
        let is_default =
            INTERRUPTS.get(py).and_then(|m| m.call_method0("has_default_handler")?.is_truthy());
        if is_default.unwrap_or(false) { Request::Stop } else { Request::Handler }
    };
    attached_unless_forking(ask_python).unwrap_or(Request::Nothing)
}

/// Takes the GIL for `work` while this thread may have a device locked, unless a fork is waiting.
pub fn attached_unless_forking<T>(work: impl FnOnce(Python) -> T) -> Option<T> {
    ASKING.fetch_add(1, SeqCst);
    let result = (FORKS.load(SeqCst) == 0).then(|| attached(work));
    ASKING.fetch_sub(1, SeqCst);
    result
}

/// The core may print or drop an error while it lacks the GIL, so the exception stays out of it.
fn handle() -> io::Result<()> {
    attached(|py| {
        let outcome = INTERRUPTS.get(py).and_then(|module| module.call_method0("run_handler"));
        outcome.map(drop).map_err(|exception| {
            RAISED.set(Some(exception));
            io::Error::other("a signal handler raised an exception")
        })
    })
}

/// What the handler raised, if that is what ended the call.
pub fn take_exception() -> Option<PyErr> {
    RAISED.take()
}

#[pyfunction]
fn before_fork(py: Python) {
    FORKS.fetch_add(1, SeqCst);
    py.detach(|| {
        while ASKING.load(SeqCst) > 0 {
            std::thread::yield_now();
        }
    });
}

#[pyfunction]
fn after_fork_in_parent() {
    FORKS.fetch_sub(1, SeqCst);
}

#[pyfunction]
fn after_fork_in_child() {
    FORKS.store(0, SeqCst);
    ASKING.store(0, SeqCst);
    IS_MAIN.set(Some(true));
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let py = module.py();
    // Windows has no forks.
    let Some(at_fork) = py.import("os")?.getattr_opt("register_at_fork")? else { return Ok(()) };
    let hooks = [
        ("before", wrap_pyfunction!(before_fork, module)?),
        ("after_in_parent", wrap_pyfunction!(after_fork_in_parent, module)?),
        ("after_in_child", wrap_pyfunction!(after_fork_in_child, module)?),
    ];
    at_fork.call((), Some(&hooks.into_py_dict(py)?)).map(drop)
}
