//! The functions under `gpuarray.scipy`. Each name starts with that of its module.

mod fft;
mod filters;
mod interpolation;
mod measurements;
mod signal;
mod sparse;
mod special;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    fft::register(module)?;
    filters::register(module)?;
    interpolation::register(module)?;
    measurements::register(module)?;
    signal::register(module)?;
    sparse::register(module)?;
    special::register(module)?;
    Ok(())
}
