//! Joining, splitting, repeating and padding.

mod borders;
mod choose;
mod insert;
pub(crate) mod join;
pub(crate) mod pad;
pub(crate) mod repeat;
pub(crate) mod roll;
pub(crate) mod split;

pub use join::{block, concat, dstack, hstack, stack, vstack};
pub use pad::PadMode;
