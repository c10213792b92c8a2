//! The operations on arrays, one file for each topic.

pub(crate) mod compact;
pub(crate) mod composite;
pub mod dht;
mod diff;
pub(crate) mod elementwise;
pub mod fft;
mod grid;
pub(crate) mod indexing;
pub(crate) mod join;
pub(crate) mod linalg;
mod matmul;
pub(crate) mod meshgrid;
mod operators;
pub(crate) mod pad;
pub(crate) mod random;
mod ranges;
pub(crate) mod reduce;
mod repeat;
mod roll;
pub(crate) mod scan;
pub(crate) mod search;
mod sort;
mod split;
mod top_k;
mod triangles;
pub(crate) mod unique;
