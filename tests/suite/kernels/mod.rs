//! Users' expression kernels, transformations and computations.

mod computations;
mod elementwise;
mod language;
mod ready_made;
mod reductions;
mod stores;
