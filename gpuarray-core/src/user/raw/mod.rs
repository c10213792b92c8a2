//! Kernels whose text goes to the device's compiler unchecked.

#![allow(unsafe_code, reason = "only the caller can vouch for hand-written C")]

mod elementwise;
mod kernel;

pub use elementwise::RawElementwise;
pub use kernel::{RawKernel, Source};

use super::{Parameter, Role};
use crate::device::Device;
use crate::error::{Result, bail};

fn check_no_generator(parameters: &[Parameter]) -> Result<()> {
    if let Some(generator) = parameters.iter().find(|it| it.role == Role::Generator) {
        bail!(Value, "`{}` is a generator, which raw C cannot use; pass its draws", generator.name);
    }
    Ok(())
}

/// Checks that `device` compiles source, and has the dtypes of `parameters`.
fn check_device(device: Device, parameters: &[Parameter]) -> Result<()> {
    // A device without groups of threads runs only whole tasks.
    if device.info().max_group_size == 0 {
        bail!(
            Unsupported,
            "{device} runs no hand-written source; use a CUDA or OpenCL device, or else \
             `Elementwise`, `Reduction` or `Computation`, which run on every device"
        );
    }
    parameters.iter().try_for_each(|parameter| device.info().check_dtype(parameter.dtype()))
}
