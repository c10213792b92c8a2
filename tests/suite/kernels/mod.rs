//! Users' expression kernels, transformations and computations.

mod computations;
mod elementwise;
mod language;
mod reductions;
mod stores;
