//! Memory on a GPU: our own, or another library's.

use std::ffi::c_int;

use gpuarray_core::{Error, ErrorKind, Result};

use crate::context::Context;
use crate::driver::{self, check};
use crate::sys::{self, Status};

#[derive(Debug)]
pub struct Buffer {
    context: Context,
    pub(crate) address: sys::CUdeviceptr,
    pub(crate) bytes: usize,
    is_borrowed: bool,
}

impl Buffer {
    pub(crate) fn new(context: Context, bytes: usize) -> Result<Self> {
        let mut address = 0;
        // SAFETY: the driver writes one address.
        context.call("cuMemAlloc", || unsafe { sys::cuMemAlloc_v2(&mut address, bytes) })?;
        Ok(Self { context, address, bytes, is_borrowed: false })
    }

    /// Dropping it frees nothing.
    pub(crate) fn borrowed(context: Context, address: usize, bytes: usize) -> Self {
        Self { context, address: address as u64, bytes, is_borrowed: true }
    }

    pub(crate) fn address_of(&self, offset: usize, length: usize) -> sys::CUdeviceptr {
        assert!(
            offset.checked_add(length).is_some_and(|end| end <= self.bytes),
            "copy beyond a buffer"
        );
        self.address + offset as u64
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if !self.is_borrowed {
            self.context.wait();
            // SAFETY: the address is freed once, after the work that may use it has finished.
            let _ = self.context.call("cuMemFree", || unsafe { sys::cuMemFree_v2(self.address) });
        }
    }
}

/// The number of the GPU whose memory holds `address`.
///
/// # Errors
/// If the driver cannot start, or does not know the address.
pub fn ordinal_of(address: usize) -> Result<usize> {
    driver::start()?;
    let mut ordinal: c_int = 0;
    let attribute = sys::PointerAttribute::DeviceOrdinal;
    // SAFETY: the driver only looks the address up, and writes one int.
    let status =
        unsafe { sys::cuPointerGetAttribute((&raw mut ordinal).cast(), attribute, address as u64) };
    if status == Status::INVALID_VALUE {
        return Err(Error::new(ErrorKind::Value, format!("{address:#x} is not in CUDA's memory")));
    }
    check(status, "cuPointerGetAttribute").map(|()| ordinal as usize)
}
