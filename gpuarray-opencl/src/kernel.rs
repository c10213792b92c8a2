//! Finds a program's kernel, asks the driver about it, and sets its arguments.

use std::ffi::{CString, c_void};
use std::ptr;

use gpuarray_core::backend::{Argument, KernelInfo};
use gpuarray_core::{Error, ErrorKind, Result};
use opencl3::error_codes;
use opencl3::types::{cl_device_id, cl_mem};
use opencl3::{kernel, program};

use crate::compiler::Refusal;
use crate::errors::failed;
use crate::handles::{Buffer, Function, Program};
use crate::properties::Properties;

/// OpenCL refuses a local array of no bytes. This size is also that of no other kind of argument,
/// so a last parameter that the caller forgot is refused and not taken for the local array.
const LEAST_LOCAL_BYTES: usize = 32;

#[derive(Debug)]
pub struct Kernel {
    pub(crate) function: Function,
    program: Program,
    parameters: usize,
}

impl Kernel {
    /// The kernel `entry` of a `program` that has been built.
    pub(crate) fn new(program: Program, entry: &str, refusal: Refusal) -> Result<Self> {
        let name = CString::new(entry).map_err(|e| Error::new(ErrorKind::Value, e.to_string()))?;
        let function =
            Function(kernel::create_kernel(program.0, &name).map_err(|code| match code {
                error_codes::CL_INVALID_KERNEL_NAME => {
                    Error::new(ErrorKind::Compile, format!("the source has no kernel {entry:?}"))
                }
                _ => refusal("clCreateKernel", code),
            })?);
        let parameters = kernel::get_kernel_info(function.0, kernel::CL_KERNEL_NUM_ARGS);
        let parameters = parameters.map_err(failed("clGetKernelInfo"))?.to_uint() as usize;
        Ok(Self { function, program, parameters })
    }

    /// What builds it again without its source, if the driver gives that.
    pub(crate) fn binary(&self) -> Option<Vec<u8>> {
        let binaries = program::get_program_info(self.program.0, program::CL_PROGRAM_BINARIES);
        binaries.ok()?.to_vec_vec_uchar().pop().filter(|binary| !binary.is_empty())
    }

    /// Asked before any argument is set, since a dynamic local array would count from then on.
    pub(crate) fn info(&self, device: cl_device_id, properties: &Properties) -> Result<KernelInfo> {
        let query = |name| {
            kernel::get_kernel_work_group_info(self.function.0, device, name)
                .map_err(failed("clGetKernelWorkGroupInfo"))
        };
        let mut info = KernelInfo::default();
        info.max_group_size = query(kernel::CL_KERNEL_WORK_GROUP_SIZE)?.to_size();
        info.preferred_group_multiple =
            query(kernel::CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)?.to_size();
        info.local_memory = query(kernel::CL_KERNEL_LOCAL_MEM_SIZE)?.to_ulong() as usize;
        if properties.is_nvidia {
            // Its driver understates the limit, and its compiler fits a kernel's registers to the
            // size that the kernel requires. That size is all zeros if it requires none.
            let required = query(kernel::CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?.to_vec_size();
            let threads = required.iter().product::<usize>().min(properties.info.max_group_size);
            info.max_group_size = info.max_group_size.max(threads);
        }
        Ok(info)
    }

    /// Sets every parameter. One more than there are `arguments` is the dynamic local array.
    ///
    /// # Safety
    /// As for `Backend::launch`.
    pub(crate) unsafe fn set(
        &self,
        arguments: &[Argument<Buffer>],
        local_bytes: usize,
    ) -> Result<()> {
        let (wanted, given) = (self.parameters, arguments.len());
        let miscounted = || {
            Error::new(
                ErrorKind::Value,
                format!("the source has {wanted} parameters, but {given} are declared"),
            )
        };
        match wanted.checked_sub(given) {
            Some(0) => {}
            Some(1) => {
                let bytes = local_bytes.max(LEAST_LOCAL_BYTES);
                // SAFETY: a null value asks for local memory, and other parameters refuse this size.
                unsafe {
                    kernel::set_kernel_arg(self.function.0, given as u32, bytes, ptr::null())
                }
                .map_err(|_| miscounted())?;
            }
            _ => return Err(miscounted()),
        }
        for (position, argument) in (0..).zip(arguments) {
            let (size, value): (_, *const c_void) = match argument {
                Argument::Buffer(buffer) => (size_of::<cl_mem>(), ptr::from_ref(&buffer.0).cast()),
                Argument::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
                _ => return Err(Error::new(ErrorKind::Unsupported, "unknown kind of argument")),
            };
            // SAFETY: the caller vouches for the arguments, which OpenCL copies at once.
            let set = unsafe { kernel::set_kernel_arg(self.function.0, position, size, value) };
            set.map_err(|code| match code {
                error_codes::CL_INVALID_ARG_SIZE => Error::new(
                    ErrorKind::Value,
                    format!(
                        "parameter {position} is declared with {size} bytes, but the source has \
                         another size"
                    ),
                ),
                _ => failed("clSetKernelArg")(code),
            })?;
        }
        Ok(())
    }
}
