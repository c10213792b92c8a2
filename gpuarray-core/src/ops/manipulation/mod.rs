//! Joining, splitting, repeating and padding.

// In the order in which rustdoc shows their methods.
pub(crate) mod split;
pub(crate) mod repeat;
pub(crate) mod pad;
pub(crate) mod roll;
mod insert;
mod choose;

mod borders;
pub(crate) mod join;

pub use join::{block, concat, dstack, hstack, stack, vstack};
pub use pad::PadMode;
