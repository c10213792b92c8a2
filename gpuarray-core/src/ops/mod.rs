//! The operations on arrays, one file for each topic.

pub(crate) mod compact;
pub(crate) mod composite;
pub(crate) mod elementwise;
pub(crate) mod indexing;
mod operators;
mod ranges;
mod reduce;
pub(crate) mod scan;
mod sort;
