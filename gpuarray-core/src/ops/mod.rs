//! The operations on arrays, one folder for each topic.

// In the order in which rustdoc shows their methods.
pub(crate) mod indexing;
pub(crate) mod elementwise;
pub(crate) mod reductions;
pub(crate) mod linalg;
pub(crate) mod manipulation;
pub(crate) mod sorting;
pub(crate) mod statistics;
pub(crate) mod creation;
pub(crate) mod calculus;

pub(crate) mod collectives;
pub mod dht;
pub mod factorisations;
pub mod fft;
#[allow(missing_docs, reason = "public only through `internal`")]
pub(crate) mod function;
pub(crate) mod random;
