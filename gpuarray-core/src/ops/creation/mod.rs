//! New arrays: ranges, grids and triangles.

// In the order in which rustdoc shows their methods.
pub(crate) mod ranges;
pub(crate) mod triangles;
mod vander;
mod between;

pub(crate) mod meshgrid;

pub use meshgrid::{MeshIndexing, meshgrid};
