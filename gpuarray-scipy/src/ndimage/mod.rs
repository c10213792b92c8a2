//! Filters, morphology, resampling and measurements of images with any number of axes, like
//! `scipy.ndimage`.

#[allow(dead_code)]
mod mode;

pub use mode::Mode;
