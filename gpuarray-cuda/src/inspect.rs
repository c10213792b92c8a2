//! Asks the driver about a loaded kernel.

use cudarc::driver::sys::{self, CUfunction_attribute as Attribute, CUresult};
use gpuarray_core::Result;
use gpuarray_core::backend::KernelInfo;

use crate::Kernel;
use crate::context::check;

const WARP_SIZE: usize = 32;

impl Kernel {
    /// Its context must be current.
    pub(crate) fn info(&self) -> Result<KernelInfo> {
        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: the function is loaded, and the driver writes one int.
            let status = unsafe { sys::cuFuncGetAttribute(&mut value, attribute, self.function) };
            check(status, "cuFuncGetAttribute").map(|()| value as usize)
        };
        let mut info = KernelInfo::default();
        info.max_group_size = attribute(Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        info.local_memory = attribute(Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        (info.preferred_group_multiple, info.parameter_bytes) = (WARP_SIZE, self.parameter_bytes());
        Ok(info)
    }

    /// Drivers tell this from CUDA 12.4 on, so the function is looked up by hand.
    fn parameter_bytes(&self) -> Option<Vec<usize>> {
        type Query =
            unsafe extern "C" fn(sys::CUfunction, usize, *mut usize, *mut usize) -> CUresult;
        // SAFETY: the driver is loaded, and this is the function's signature.
        let query = unsafe { sys::culib().get::<Query>(b"cuFuncGetParamInfo") }.ok()?;
        let mut sizes = Vec::new();
        loop {
            let (mut offset, mut size) = (0, 0);
            // SAFETY: the function is loaded, and the driver writes two sizes.
            match unsafe { query(self.function, sizes.len(), &mut offset, &mut size) } {
                CUresult::CUDA_SUCCESS => sizes.push(size),
                CUresult::CUDA_ERROR_INVALID_VALUE => return Some(sizes),
                _ => return None,
            }
        }
    }
}
