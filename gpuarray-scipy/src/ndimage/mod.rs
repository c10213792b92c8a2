//! Filters, morphology, resampling and measurements of images with any number of axes, like
//! `scipy.ndimage`.

#[allow(dead_code)]
mod mode;
mod window;
mod filters;
mod morphology;

pub use filters::*;
pub use mode::Mode;
pub use morphology::*;
