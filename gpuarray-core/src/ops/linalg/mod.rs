//! Linear algebra that is made of `matmul`, reductions and elementwise operations.

pub mod blas;
mod norm;
mod products;

pub use products::Contraction;
