//! Loads NCCL on first use.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

use gpuarray_core::{Error, ErrorKind, Result};

use crate::functions::functions;
use crate::sys::CUstream;
use crate::wheels;

/// `ncclUnhandledCudaError`.
const UNHANDLED_CUDA_ERROR: c_int = 1;

/// `ncclComm_t`.
pub(super) type Comm = *mut c_void;

/// `ncclUniqueId`.
#[repr(C)]
pub(crate) struct UniqueId(pub [u8; 128]);

// As `nccl.h` has them. An enum is an int, and so is an address on the GPU.
functions!(Library {
    error_string = ncclGetErrorString(status: c_int) -> *const c_char;
    last_error = ncclGetLastError(comm: Comm) -> *const c_char;
    unique_id = ncclGetUniqueId(id: *mut UniqueId) -> c_int;
    init_rank = ncclCommInitRank(comm: *mut Comm, size: c_int, id: UniqueId, rank: c_int) -> c_int;
    destroy = ncclCommDestroy(comm: Comm) -> c_int;
    abort = ncclCommAbort(comm: Comm) -> c_int;
    all_reduce = ncclAllReduce(send: usize, receive: usize, count: usize, dtype: c_int,
        op: c_int, comm: Comm, stream: CUstream) -> c_int;
    reduce = ncclReduce(send: usize, receive: usize, count: usize, dtype: c_int,
        op: c_int, root: c_int, comm: Comm, stream: CUstream) -> c_int;
    reduce_scatter = ncclReduceScatter(send: usize, receive: usize, received: usize, dtype: c_int,
        op: c_int, comm: Comm, stream: CUstream) -> c_int;
    broadcast = ncclBroadcast(send: usize, receive: usize, count: usize, dtype: c_int,
        root: c_int, comm: Comm, stream: CUstream) -> c_int;
    all_gather = ncclAllGather(send: usize, receive: usize, sent: usize, dtype: c_int,
        comm: Comm, stream: CUstream) -> c_int;
});

impl Library {
    /// `newest_usable` is the newest major version of CUDA whose libraries run here.
    pub fn get(newest_usable: usize) -> Result<&'static Self> {
        static LOADED: OnceLock<Library> = OnceLock::new();
        if let Some(library) = LOADED.get() {
            return Ok(library);
        }
        wheels::NCCL.load(newest_usable);
        let library = Self::open("libnccl.so.2")?;
        Ok(LOADED.get_or_init(|| library))
    }

    fn open(name: &str) -> Result<Self> {
        // SAFETY: the functions have these types in NCCL 2.
        let found = wheels::open(name.as_ref()).and_then(|library| unsafe { Self::find(library) });
        found.map_err(|error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            let message = format!(
                "collectives need NCCL 2.13 or later ({cause}); put the folder of {name} on the \
                 library path, or in Python install gpuarray-rs[cuda12] or gpuarray-rs[cuda13] to \
                 match the driver"
            );
            Error::new(ErrorKind::Unsupported, message)
        })
    }

    pub fn check(&self, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: both give a NUL-terminated string in static memory, and no communicator is read.
        let [reason, detail] = unsafe {
            [(self.error_string)(status), (self.last_error)(ptr::null_mut())]
                .map(|text| CStr::from_ptr(text).to_string_lossy().into_owned())
        };
        // No status stands for it, so only CUDA's own words, which NCCL quotes, can tell.
        let is_full = status == UNHANDLED_CUDA_ERROR && detail.contains("out of memory");
        let kind = if is_full { ErrorKind::OutOfMemory } else { ErrorKind::Driver };
        let separator = if detail.is_empty() { "" } else { ": " };
        Err(Error::new(kind, format!("NCCL failed: {reason}{separator}{detail}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_library_is_an_error_with_a_remedy() {
        let error = Library::open("libnccl-absent.so.2").err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains("libnccl-absent.so.2 on the library path"), "{error}");
    }
}
