//! Iterative solvers, like `scipy.sparse.linalg`. They take a sparse matrix, a dense one, or any
//! other [`LinearOperator`].
//!
//! Vectors stay on the device. Each iteration waits once, for the few numbers that steer it.
//!
//! ```
//! use gpuarray::scipy::sparse::{diags, linalg};
//! let cpu = gpuarray::device("cpu")?;
//! let (side, middle) = (cpu.from_slice(&[-1.0])?, cpu.from_slice(&[2.0])?);
//! let a = diags(&[(-1, &side), (0, &middle), (1, &side)], [3, 3])?;
//! let solution = linalg::cg(&a, &cpu.from_slice(&[0.0, 0.0, 4.0])?, Default::default())?;
//! assert!(solution.has_converged());
//! gpuarray::assert_close!(solution.x(), [1.0, 2.0, 3.0]);
//! # Ok::<(), gpuarray::Error>(())
//! ```

mod basis;
mod cg;
mod eigsh;
mod gmres;
mod lsqr;
mod operator;
mod system;

pub use cg::cg;
pub use eigsh::{Eigenpairs, EigshOptions, Which, eigsh};
pub use gmres::gmres;
pub use lsqr::{LeastSquares, LsqrOptions, Stop, lsqr};
pub use operator::LinearOperator;
pub use system::{Solution, SolveOptions};
