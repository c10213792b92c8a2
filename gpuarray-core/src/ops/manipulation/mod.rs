//! Joining, splitting, repeating and padding.

mod choose;
pub(crate) mod join;
pub(crate) mod pad;
pub(crate) mod repeat;
pub(crate) mod roll;
pub(crate) mod split;

pub use join::{concat, dstack, hstack, stack, vstack};
pub use pad::PadMode;
