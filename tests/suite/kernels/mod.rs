//! Users' expression kernels, transformations and computations.

mod computations;
mod elementwise;
mod language;
mod reductions;

use gpuarray::{Device, Result};

/// How many kernels `work` launches.
fn launches(device: Device, work: impl FnOnce() -> Result<()>) -> u64 {
    let before = device.stats().launches();
    work().unwrap();
    device.stats().launches() - before
}
