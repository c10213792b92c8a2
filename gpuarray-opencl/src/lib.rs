//! The OpenCL backend of gpuarray. It has no stable API: use the `gpuarray` crate, which opens it
//! as `opencl`.
//!
//! The OpenCL library is loaded at run time, so building needs no SDK. Devices need OpenCL 1.2.

mod backend;
mod build_log;
mod compiler;
mod copies;
mod discovery;
mod errors;
mod handles;
mod kernel;
mod properties;
mod queue;
mod timer;
mod workarounds;

#[doc(hidden)]
pub use {
    backend::OpenCl,
    discovery::{Address, Found, devices},
};
