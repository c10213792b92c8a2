//! Starts the driver, and turns its failures into errors.
//!
//! cudarc panics when a library or symbol is missing, so nothing calls it before [`start`].

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{DriverError, result};
use gpuarray_core::internal::DriverStart;
use gpuarray_core::{Error, ErrorKind, Result};

/// CUDA 12.0, in the driver's numbering. Any newer function is found by [`newer_function`].
const OLDEST_DRIVER: usize = 12_000;

static IS_INSTALLED: AtomicBool = AtomicBool::new(false);

/// A kernel's faults, after which every call fails in the same way.
const FATAL: [CUresult; 9] = [
    CUresult::CUDA_ERROR_ILLEGAL_ADDRESS,
    CUresult::CUDA_ERROR_LAUNCH_TIMEOUT,
    CUresult::CUDA_ERROR_ASSERT,
    CUresult::CUDA_ERROR_HARDWARE_STACK_ERROR,
    CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION,
    CUresult::CUDA_ERROR_MISALIGNED_ADDRESS,
    CUresult::CUDA_ERROR_INVALID_ADDRESS_SPACE,
    CUresult::CUDA_ERROR_INVALID_PC,
    CUresult::CUDA_ERROR_LAUNCH_FAILED,
];

#[cold]
pub(crate) fn describe(error: DriverError, call: &str) -> Error {
    let reason = error.error_string().unwrap_or(c"unknown error").to_string_lossy();
    let (kind, remedy) = match error.0 {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => (ErrorKind::OutOfMemory, ""),
        status if FATAL.contains(&status) => {
            (ErrorKind::Driver, "; after a kernel's fault CUDA works again only in a new process")
        }
        _ => (ErrorKind::Driver, ""),
    };
    Error::new(kind, format!("{call} failed: {reason}{remedy}"))
}

#[inline]
pub(crate) fn check(status: CUresult, call: &str) -> Result<()> {
    status.result().map_err(|error| describe(error, call))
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
    static PRESENT: OnceLock<bool> = OnceLock::new();
    // SAFETY: loading NVIDIA's driver library runs only its own initialisers.
    if !PRESENT.get_or_init(|| unsafe { sys::is_culib_present() }) {
        return Err(unavailable("NVIDIA's driver library (libcuda) was not found"));
    }
    let started = result::init();
    let absent = [CUresult::CUDA_ERROR_NO_DEVICE, CUresult::CUDA_ERROR_STUB_LIBRARY];
    IS_INSTALLED.store(!started.is_err_and(|error| absent.contains(&error.0)), Ordering::Relaxed);
    started.map_err(|error| {
        unavailable(format!("{}; see what `nvidia-smi` reports", describe(error, "cuInit")))
    })?;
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
    // SAFETY: the caller vouches for the type, and cudarc never unloads the driver.
    unsafe { sys::culib().get::<F>(name.as_bytes()) }.ok().map(|function| *function)
}
