//! Linear algebra that is made of `matmul`, reductions and elementwise operations.

pub mod blas;
mod einsum;
pub(crate) mod matmul;
mod norm;
mod products;
mod special;

pub use einsum::einsum;
pub use products::Contraction;
