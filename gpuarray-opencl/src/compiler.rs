//! Builds programs. OpenCL lets different threads build different programs at once.

use std::ffi::CString;
use std::ptr;

use gpuarray_core::internal::{self, Compiled};
use gpuarray_core::{Error, ErrorKind, Result};
use opencl3::context::Context;
use opencl3::error_codes::ClError;
use opencl3::program;
use opencl3::types::cl_int;

use crate::build_log;
use crate::errors::failed;
use crate::handles::Program;
use crate::kernel::Kernel;

/// Makes the error of a call that has failed with a code.
pub(crate) type Refusal<'r> = &'r dyn Fn(&'static str, cl_int) -> Error;

#[derive(Debug)]
pub(crate) struct Compiler {
    pub context: &'static Context,
    pub options: CString,
}

impl Compiler {
    /// The kernel `entry` of `source`, and its binary if the driver gives that.
    pub fn build_source(
        &self,
        source: &str,
        entry: &str,
        refusal: Refusal,
    ) -> Result<(Kernel, Option<Vec<u8>>)> {
        let program = program::create_program_with_source(self.context.get(), &[source]);
        let program = Program(program.map_err(|code| refusal("clCreateProgramWithSource", code))?);
        self.build(&program, source, refusal)?;
        let kernel = Kernel::new(program, entry, refusal)?;
        let binary = kernel.binary();
        Ok((kernel, binary))
    }

    /// # Safety
    /// As for `Backend::load`.
    pub unsafe fn build_binary(
        &self,
        binary: &[u8],
        entry: &str,
        refusal: Refusal,
    ) -> Result<Kernel> {
        let (context, devices) = (self.context.get(), self.context.devices());
        // SAFETY: the device belongs to the context, and the caller vouches for the binary.
        let program = unsafe { program::create_program_with_binary(context, devices, &[binary]) };
        let program = Program(program.map_err(|code| refusal("clCreateProgramWithBinary", code))?);
        self.build(&program, "", refusal)?;
        Kernel::new(program, entry, refusal)
    }

    /// `source` is empty for a program made from a binary.
    fn build(&self, program: &Program, source: &str, refusal: Refusal) -> Result<()> {
        let (device, options) = (self.context.default_device(), &self.options);
        let built = program::build_program(program.0, &[device], options, None, ptr::null_mut());
        built.map_err(|code| {
            let log =
                program::get_program_build_info(program.0, device, program::CL_PROGRAM_BUILD_LOG);
            let log = build_log::renumbered(&log.map(String::from).unwrap_or_default(), source);
            let error = refusal("clBuildProgram", code);
            match error.kind() {
                ErrorKind::OutOfMemory if !log.contains("error") => error,
                _ => Error::new(
                    ErrorKind::Compile,
                    format!("clBuildProgram failed: {}\n{log}", ClError(code)),
                ),
            }
        })
    }
}

impl internal::Compiler<Kernel> for Compiler {
    fn compile(&self, source: &str, entry: &str) -> Result<Compiled<Kernel>> {
        let (kernel, binary) =
            self.build_source(source, entry, &|call, code| failed(call)(code))?;
        Ok(Compiled::Kernel(kernel, binary))
    }
}
