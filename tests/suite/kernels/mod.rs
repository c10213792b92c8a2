//! Users' expression kernels, transformations and computations.

mod computations;
mod draws;
mod elementwise;
mod functions;
mod helpers;
mod language;
mod ready_made;
mod reductions;
mod stores;
