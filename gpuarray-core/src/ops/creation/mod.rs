//! New arrays: ranges, grids and triangles.

pub(crate) mod meshgrid;
pub(crate) mod ranges;
pub(crate) mod triangles;

pub use meshgrid::{MeshIndexing, meshgrid};
