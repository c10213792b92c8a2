//! The CUDA backend of gpuarray. It has no stable API: use the `gpuarray` crate, which opens it
//! as `cuda`.
//!
//! The driver and NVRTC, of CUDA 12 or 13, are loaded at run time, so building needs no toolkit.

mod backend;
mod blas;
mod buffer;
mod compiler;
mod context;
mod cufft;
mod driver;
mod event;
mod functions;
mod gpu;
mod interop;
mod kernel;
mod libraries;
mod nccl;
mod nvrtc;
mod queue;
mod solver;
mod sys;
mod timer;
mod wheels;

#[doc(hidden)]
pub use {
    backend::Cuda,
    buffer::ordinal_of,
    compiler::{Compiler, prelude},
    wheels::set_wheel_folders,
};
