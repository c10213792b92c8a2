//! `gpuarray._core`: converts arguments and results, and holds no array logic.
//!
//! `python/gpuarray` gives these functions NumPy's signatures. Every call into the core goes
//! through [`gil`], since any of them can wait for a device's lock.

#[allow(unsafe_op_in_unsafe_fn, reason = "PyO3's own code trips it when expanded from a macro")]
mod array;
mod collectives;
mod contents;
mod convert;
mod device;
mod dlpack;
mod files;
mod functions;
mod gil;
mod host;
mod imports;
mod index;
mod interop;
mod kernel;
mod profile;
mod selections;
mod signals;
mod ufunc;

use std::error::Error as _;

use gil::{released, released_if_waiting};
use gpuarray::Error;
use pyo3::prelude::*;

/// The exception that NumPy raises for such an error, or that a file or a signal handler raised.
#[cold]
fn raised(py: Python, error: &Error) -> PyErr {
    if let Some(interruption) = signals::take_exception() {
        return interruption;
    }
    let cause = error.source().and_then(|cause| cause.downcast_ref::<std::io::Error>());
    if let Some(own) = cause.and_then(|cause| cause.get_ref()?.downcast_ref::<PyErr>()) {
        return own.clone_ref(py);
    }
    let errno = cause.and_then(std::io::Error::raw_os_error);
    let arguments = (format!("{:?}", error.kind()), error.to_string(), errno);
    let made =
        py.import("gpuarray._support.errors").and_then(|m| m.call_method1("exception", arguments));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<array::PyArray>()?;
    module.add_class::<array::ScalarArray>()?;
    collectives::register(module)?;
    device::register(module)?;
    dlpack::register(module)?;
    files::register(module)?;
    host::register(module)?;
    interop::register(module)?;
    kernel::register(module)?;
    profile::register(module)?;
    signals::register(module)?;
    ufunc::register(module)?;
    functions::register(module)
}
