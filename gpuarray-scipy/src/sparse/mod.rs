//! Sparse matrices, and iterative solvers, like `scipy.sparse`.
//!
//! One type, [`SparseMatrix`], has all three formats. [`linalg`] solves with it.
//!
//! ```
//! use gpuarray::scipy::sparse::{Format, SparseMatrix};
//! let cpu = gpuarray::device("cpu")?;
//! let (rows, columns) = (cpu.from_slice(&[0, 1, 0])?, cpu.from_slice(&[2, 0, 2])?);
//! let a = SparseMatrix::from_coo(&cpu.from_slice(&[1.0, 5.0, 2.0])?, &rows, &columns, [2, 3])?;
//! assert_eq!(a.matmul_dense(&cpu.from_slice(&[1.0, 10.0, 100.0])?)?.to_vec::<f64>()?, [300.0, 5.0]);
//! assert_eq!(a.to_format(Format::Csr)?.nnz(), 2);
//! # Ok::<(), gpuarray::Error>(())
//! ```

// In the order in which rustdoc shows their methods.
mod construct;
mod matrix;
mod convert;
mod products;
mod elementwise;
mod reductions;
mod select;

mod build;
mod entries;
mod files;
pub mod linalg;
mod pattern;
mod segments;
mod vectors;

pub use build::{concat, diags, eye, kron};
pub use files::{load_npz, save_npz, save_npz_compressed};
pub use matrix::{Format, SparseMatrix};
