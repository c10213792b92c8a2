//! Solves Poisson's equation on the unit square, with a sparse matrix and conjugate gradients.
//!
//!     cargo run --release -p gpuarray-scipy --example poisson [points along a side]
//!
//! The equation is `-∇²u = f`, with `u = 0` on the edges. The source `f` is that of a known `u`, so
//! the error can be measured. It falls with the square of the grid's spacing.

use gpuarray::scipy::sparse::linalg::{SolveOptions, cg};
use gpuarray::scipy::sparse::{SparseMatrix, diags, eye, kron};
use gpuarray::{DType, Device, Result};

/// How a solve went.
pub struct Report {
    /// The entries in the matrix.
    pub entries: usize,
    /// The iterations that it took.
    pub iterations: usize,
    /// Whether it met its tolerance.
    pub has_converged: bool,
    /// The greatest distance from the known solution.
    pub error: f64,
}

/// The five-point form of `-∇²` on a square of `side` x `side` inner points.
fn laplacian(device: Device, side: usize, dtype: DType) -> Result<SparseMatrix> {
    let weight = |it: f64| device.full(1, it * ((side + 1) as f64).powi(2), dtype);
    let line = diags(&[(-1, weight(-1.0)?), (0, weight(2.0)?), (1, weight(-1.0)?)], [side; 2])?;
    let identity = eye(device, [side; 2], 0, dtype)?;
    kron(&line, &identity)?.add(&kron(&identity, &line)?)
}

/// Solves for `u = x (1 - x) eˣ sin(πy)`.
pub fn solve(device: Device, side: usize) -> Result<Report> {
    use std::f64::consts::PI;

    let (dtype, rtol) =
        if device.info().has_f64 { (DType::F64, 1e-10) } else { (DType::F32, 1e-6) };
    let x = device.arange(1, side + 1, 1, dtype)? / (side + 1) as f64;
    let wave = (PI * &x).sin().expand_dims(1)?;
    let known = &x * (1.0 - &x) * x.exp() * &wave;
    let source = &x * (&x + 3.0) * x.exp() * &wave + PI * PI * &known;

    let a = laplacian(device, side, dtype)?;
    let solution = cg(&a, &source.flatten(), SolveOptions::default().rtol(rtol))?;
    Ok(Report {
        entries: a.nnz(),
        iterations: solution.iterations(),
        has_converged: solution.has_converged(),
        error: (solution.x() - known.flatten()).abs().max(..)?.item()?,
    })
}

#[cfg_attr(test, allow(dead_code, reason = "a test includes this file"))]
fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let side = std::env::args().nth(1).map_or(Ok(255), |text| text.parse())?;
    let device = gpuarray::default_device()?;
    let Report { entries, iterations, has_converged, error } = solve(device, side)?;
    println!("{} unknowns and {entries} entries on {device}", side * side);
    println!("{iterations} iterations, and a greatest error of {error:.2e}");
    if has_converged { Ok(()) } else { Err("the solver did not converge".into()) }
}
