//! Differences, interpolation and convolution of sampled functions.

pub(crate) mod convolve;
pub(crate) mod diff;
pub(crate) mod interp;

pub use convolve::ConvolveMode;
