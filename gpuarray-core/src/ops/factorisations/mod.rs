//! Linear systems, factorisations and spectra, like `numpy.linalg` and part of `scipy.linalg`.
//!
//! The last two axes hold the matrices, and the others are a stack, which broadcasts. Any layout and
//! any empty shape will do, and inputs are left alone. f32, f64 and the complex dtypes keep their
//! precision, integers and `bool` count as f64, and 16-bit floats are refused.
//!
//! ```
//! use gpuarray::linalg;
//! let cpu = gpuarray::device("cpu")?;
//! let a = cpu.from_slice(&[2.0, 1.0, 0.0, 4.0])?.reshape((2, 2))?;
//! let x = linalg::solve(&a, &cpu.from_slice(&[4.0, 8.0])?)?;
//! assert_eq!(x.to_vec::<f64>()?, [1.0, 2.0]);
//! assert_eq!(linalg::det(&a)?.item::<f64>()?, 8.0);
//! # Ok::<(), gpuarray::Error>(())
//! ```
//!
//! # Errors
//! [`ErrorKind::LinAlg`](crate::ErrorKind::LinAlg) is for what raises `LinAlgError` in NumPy: an array
//! with too few axes, a matrix that should be square, or one that is singular or indefinite. A function
//! that can find the last kind waits for the device, and its message names the matrix. Otherwise NaN or
//! an infinity in a matrix gives NaN in its results. `docs/linalg.md` says what runs where.

mod call;
mod cholesky;
mod eig;
mod eigh;
mod expm;
mod host;
pub(crate) mod host_spectra;
mod least_squares;
mod lu;
mod matrices;
mod norms;
mod qr;
mod scale;
mod solve;
mod svd;
mod tensors;

pub use cholesky::{cho_solve, cholesky};
pub use eig::{eig, eigvals};
pub use eigh::{eigh, eigvalsh};
pub use expm::expm;
pub use least_squares::{LeastSquares, Threshold, lstsq, matrix_rank, pinv};
pub use lu::{Transpose, det, lu_factor, lu_solve, slogdet};
pub use norms::{MatrixNorm, cond, matrix_norm};
pub use qr::{qr, qr_raw};
pub use solve::{Diagonal, inv, solve, solve_triangular};
pub use svd::{svd, svdvals};
pub use tensors::{matrix_power, multi_dot, tensorinv, tensorsolve};

/// The half of a matrix that is read, with its diagonal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Triangle {
    /// On and below the diagonal.
    #[default]
    Lower,
    /// On and above it.
    Upper,
}

/// How many orthonormal vectors a factorisation of an `m` by `n` matrix gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Basis {
    /// The lesser of `m` and `n`, which is all that the product needs.
    Reduced,
    /// Enough for a square matrix.
    Complete,
}
