//! Loads a compiled kernel, asks the driver about it, and launches it.

use std::ffi::{CString, c_void};
use std::ptr;
use std::sync::OnceLock;

use gpuarray_core::backend::{Argument, Grid, KernelInfo};
use gpuarray_core::{Error, ErrorKind, Result};
use smallvec::SmallVec;

use crate::buffer::Buffer;
use crate::context::Context;
use crate::driver::{self, check};
use crate::sys::{self, FunctionAttribute, Status};

const WARP_SIZE: usize = 32;

#[derive(Debug)]
pub struct Kernel {
    context: Context,
    module: sys::CUmodule,
    function: sys::CUfunction,
}

// SAFETY: driver handles may be used from any thread that has made their context current.
unsafe impl Send for Kernel {}

impl Kernel {
    /// # Safety
    /// `image` is a whole CUBIN, or PTX that ends in a NUL.
    pub(crate) unsafe fn load(context: Context, image: &[u8], entry: &str) -> Result<Self> {
        let entry = CString::new(entry).map_err(|e| Error::new(ErrorKind::Value, e.to_string()))?;
        let _entered = context.enter()?;
        let mut module = ptr::null_mut();
        // SAFETY: the caller vouches for the image.
        let status = unsafe { sys::cuModuleLoadData(&mut module, image.as_ptr().cast()) };
        check(status, "cuModuleLoadData")?;
        let mut kernel = Self { context, module, function: ptr::null_mut() };
        // SAFETY: the module is loaded, and the name is NUL-terminated.
        let status =
            unsafe { sys::cuModuleGetFunction(&mut kernel.function, module, entry.as_ptr()) };
        if status == Status::NOT_FOUND {
            let message =
                format!("the source has no kernel {entry:?} that is `KERNEL` or `extern \"C\"`");
            return Err(Error::new(ErrorKind::Compile, message));
        }
        check(status, "cuModuleGetFunction").map(|()| kernel)
    }

    pub(crate) fn info(&self) -> Result<KernelInfo> {
        let _entered = self.context.enter()?;
        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: the function is loaded, and the driver writes one int.
            let status = unsafe { sys::cuFuncGetAttribute(&mut value, attribute, self.function) };
            check(status, "cuFuncGetAttribute").map(|()| value as usize)
        };
        let mut info = KernelInfo::default();
        info.max_group_size = attribute(FunctionAttribute::MaxThreadsPerBlock)?;
        info.local_memory = attribute(FunctionAttribute::SharedSizeBytes)?;
        (info.preferred_group_multiple, info.parameter_bytes) = (WARP_SIZE, self.parameter_bytes());
        Ok(info)
    }

    /// Drivers tell this from CUDA 12.4 on. The context must be current.
    fn parameter_bytes(&self) -> Option<Vec<usize>> {
        type Query = unsafe extern "C" fn(sys::CUfunction, usize, *mut usize, *mut usize) -> Status;
        static QUERY: OnceLock<Option<Query>> = OnceLock::new();
        // SAFETY: the driver is started, and this is the function's type.
        let query = QUERY.get_or_init(|| unsafe { driver::newer_function("cuFuncGetParamInfo") });
        let (query, mut sizes) = ((*query)?, Vec::new());
        loop {
            let (mut offset, mut size) = (0, 0);
            // SAFETY: the function is loaded, and the driver writes two sizes.
            match unsafe { query(self.function, sizes.len(), &mut offset, &mut size) } {
                Status::SUCCESS => sizes.push(size),
                Status::INVALID_VALUE => return Some(sizes),
                _ => return None,
            }
        }
    }

    /// # Safety
    /// As for `Backend::launch`, and `stream` is a live stream of the kernel's context.
    #[inline]
    pub(crate) unsafe fn launch(
        &self,
        stream: sys::CUstream,
        grid: Grid,
        arguments: &[Argument<Buffer>],
    ) -> Result<()> {
        let mut pointers = SmallVec::<[*mut c_void; 16]>::new();
        for argument in arguments {
            pointers.push(match argument {
                Argument::Buffer(buffer) => ptr::from_ref(&buffer.address).cast_mut().cast(),
                Argument::Bytes(bytes) => bytes.as_ptr().cast_mut().cast(),
                _ => return Err(Error::new(ErrorKind::Unsupported, "unknown kind of argument")),
            });
        }
        let [[gx, gy, gz], [x, y, z]] =
            [grid.groups(), grid.group_shape()].map(|axes| axes.map(|n| n as u32));
        let (local, no_extras) = (grid.local_bytes() as u32, ptr::null_mut());
        let (function, parameters) = (self.function, pointers.as_mut_ptr());
        // SAFETY: the caller vouches for the arguments, which the driver only reads, and at once.
        self.context.call("cuLaunchKernel", || unsafe {
            sys::cuLaunchKernel(function, gx, gy, gz, x, y, z, local, stream, parameters, no_extras)
        })
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: the module is unloaded once, and `Backend` promises that it is not running.
        let _ = self.context.call("cuModuleUnload", || unsafe { sys::cuModuleUnload(self.module) });
    }
}
