//! `gpuarray::linalg`. Factors are judged by residuals and orthogonality, scaled as in LAPACK's tests.

mod bad_input;
mod derived;
mod residuals;
mod samples;
