//! Parts of SciPy, on the device. Use the `gpuarray` crate, whose feature `scipy` gives this as
//! `gpuarray::scipy`.

#![forbid(unsafe_code)]

/// Returns an error of a kind, with a formatted message.
macro_rules! bail {
    ($kind:ident, $($message:tt)+) => {
        return Err(gpuarray_core::Error::new(gpuarray_core::ErrorKind::$kind, format!($($message)+)))
    };
}

mod lines;

pub mod fft;
pub mod ndimage;
pub mod signal;
pub mod sparse;
pub mod special;
