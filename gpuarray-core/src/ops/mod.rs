//! The operations on arrays, one folder for each topic.

pub(crate) mod calculus;
pub(crate) mod collectives;
pub(crate) mod creation;
pub mod dht;
pub(crate) mod elementwise;
pub mod factorisations;
pub mod fft;
pub(crate) mod indexing;
pub(crate) mod linalg;
pub(crate) mod manipulation;
pub(crate) mod random;
pub(crate) mod reductions;
pub(crate) mod sorting;
pub(crate) mod statistics;
