//! Erosion, dilation, and what is made of them.

mod binary;
mod flood;
mod grey;

pub use binary::{
    BinaryOptions, binary_closing, binary_dilation, binary_erosion, binary_fill_holes,
    binary_opening,
};
pub use grey::{grey_closing, grey_dilation, grey_erosion, grey_opening};
