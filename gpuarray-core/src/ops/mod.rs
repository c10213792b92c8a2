//! The operations on arrays, one file for each topic.

pub(crate) mod compact;
pub(crate) mod composite;
mod diff;
pub(crate) mod elementwise;
mod grid;
pub(crate) mod indexing;
pub(crate) mod join;
pub(crate) mod meshgrid;
mod operators;
pub(crate) mod pad;
mod ranges;
mod reduce;
mod repeat;
mod roll;
pub(crate) mod scan;
mod sort;
mod split;
mod triangles;
