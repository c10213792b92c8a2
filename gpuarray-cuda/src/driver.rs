//! Starts the driver, and turns its failures into errors.

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering};

use gpuarray_core::internal::DriverStart;
use gpuarray_core::{Error, ErrorKind, Result};

use crate::sys::{self, Status};

/// CUDA 12.0, in the driver's numbering. Any newer function is found by [`newer_function`].
const OLDEST_DRIVER: usize = 12_000;

static IS_INSTALLED: AtomicBool = AtomicBool::new(false);

#[cold]
fn describe(status: Status, call: &str) -> Error {
    let mut text = std::ptr::null();
    // SAFETY: the driver writes one pointer, which if it succeeds is to a static C string.
    let reason = match unsafe { sys::cuGetErrorString(status, &mut text) } {
        // SAFETY: as above.
        Status::SUCCESS => unsafe { CStr::from_ptr(text) }.to_string_lossy(),
        _ => "unknown error".into(),
    };
    let (kind, remedy) = match status {
        Status::OUT_OF_MEMORY => (ErrorKind::OutOfMemory, ""),
        _ if status.is_fatal() => {
            (ErrorKind::Driver, "; after a kernel's fault CUDA works again only in a new process")
        }
        _ => (ErrorKind::Driver, ""),
    };
    Error::new(kind, format!("{call} failed: {reason}{remedy}"))
}

#[inline]
pub(crate) fn check(status: Status, call: &str) -> Result<()> {
    if status == Status::SUCCESS { Ok(()) } else { Err(describe(status, call)) }
}

/// Why a GPU cannot be opened.
pub(crate) fn unavailable(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::Device, reason)
}

pub(crate) fn start() -> Result<()> {
    static START: DriverStart = DriverStart::new();
    START.guard("the CUDA driver", load)
}

/// Whether [`start`] has found a driver that has a GPU, or that fails before it can tell.
pub(crate) fn is_installed() -> bool {
    IS_INSTALLED.load(Ordering::Relaxed)
}

fn load() -> Result<()> {
    sys::load().ok_or_else(|| unavailable("NVIDIA's driver library (libcuda) was not found"))?;
    // SAFETY: the driver is loaded.
    let status = unsafe { sys::cuInit(0) };
    let is_absent = matches!(status, Status::NO_DEVICE | Status::STUB_LIBRARY);
    IS_INSTALLED.store(!is_absent, Ordering::Relaxed);
    check(status, "cuInit")
        .map_err(|error| unavailable(format!("{error}; see what `nvidia-smi` reports")))?;
    match version()? {
        OLDEST_DRIVER.. => Ok(()),
        old => Err(unavailable(format!(
            "the driver supports CUDA {}, and 12 is needed; update the driver",
            major_and_minor(old).0
        ))),
    }
}

/// 1000 times the major version plus 10 times the minor.
pub(crate) fn version() -> Result<usize> {
    let mut version = 0;
    // SAFETY: the driver is loaded, and writes one int.
    check(unsafe { sys::cuDriverGetVersion(&mut version) }, "cuDriverGetVersion")?;
    Ok(version as usize)
}

/// The two numbers of a [`version`].
pub(crate) fn major_and_minor(version: usize) -> (usize, usize) {
    (version / 1000, version % 1000 / 10)
}

/// A function that older drivers lack.
///
/// # Safety
/// The driver is started, and `F` is the function's type.
pub(crate) unsafe fn newer_function<F: Copy>(name: &str) -> Option<F> {
    // SAFETY: the caller vouches for the type, and the driver is never unloaded.
    unsafe { sys::load()?.get::<F>(name.as_bytes()) }.ok().map(|function| *function)
}
