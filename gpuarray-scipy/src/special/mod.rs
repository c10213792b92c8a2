//! Special functions, like `scipy.special`.
//!
//! The elementwise ones broadcast their operands, are deferred, and fuse with their neighbours.
//! Arrays of f32 give f32, and are computed without f64. An argument outside a function's domain
//! gives NaN. `docs/scipy/special.md` has the error bounds.
//!
//! ```
//! use gpuarray::{assert_close, scipy::special};
//! let x = gpuarray::device("cpu")?.from_slice(&[1.0, 2.0, 5.0])?;
//! assert_eq!(special::gamma(&x)?.to_vec::<f64>()?, [1.0, 1.0, 24.0]);
//! assert_close!(special::gammaincc(1, &x)?, (-&x).exp());
//! # Ok::<(), gpuarray::Error>(())
//! ```
//!
//! # Errors
//! An elementwise function fails if an operand is complex, if none is an array, or if the arrays do
//! not broadcast or are on different devices.

mod bessel;
#[rustfmt::skip]
mod coefficients;
mod gamma;
mod incomplete;
mod logistic;
mod normal;
mod real;
mod row;
mod softmax;
mod table;
mod wide;

pub use row::{Argument, Row};
pub use softmax::{log_softmax, logsumexp, logsumexp_signed, logsumexp_weighted, softmax};
pub use table::*;
