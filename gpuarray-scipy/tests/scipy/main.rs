//! What only Rust can test. `tests/python/scipy/` compares the answers with SciPy's.

mod fft;
mod filters;
mod interpolation;
mod measurements;
mod signal;
mod sparse;
mod special;
mod function;

use gpuarray::Device;

/// Those that `GPUARRAY_TEST_DEVICES` names, or all that are found.
fn devices() -> Vec<Device> {
    match std::env::var("GPUARRAY_TEST_DEVICES") {
        Ok(names) => names.split(',').map(|name| gpuarray::device(name).unwrap()).collect(),
        Err(_) => gpuarray::devices().into_iter().filter_map(|(_, device)| device.ok()).collect(),
    }
}
