//! New arrays: ranges, grids and triangles.

mod between;
pub(crate) mod meshgrid;
pub(crate) mod ranges;
pub(crate) mod triangles;
mod vander;

pub use meshgrid::{MeshIndexing, meshgrid};
