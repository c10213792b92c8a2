//! Linear algebra that is made of `matmul`, reductions and elementwise operations.

// In the order in which rustdoc shows their methods.
pub(crate) mod matmul;
mod products;
mod norm;
mod special;

pub mod blas;
mod einsum;

pub use einsum::einsum;
pub use products::Contraction;
