//! Filters, morphology, resampling and measurements of images with any number of axes, like
//! `scipy.ndimage`.

mod mode;
mod window;
mod filters;
mod morphology;
mod cache;
mod grid;
mod interpolation;
mod label;
mod measurements;
mod distance;

pub use distance::{distance_transform_edt, distance_transform_edt_indices};
pub use filters::*;
pub use interpolation::*;
pub use label::label;
pub use measurements::{Objects, find_objects};
pub use mode::Mode;
pub use morphology::*;
