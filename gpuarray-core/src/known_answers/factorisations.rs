//! The tests of the templates that factorise. Their results are rounded, so the host multiplies the
//! factors together again.

use super::answers::{Failure, Outcome, expect_where, numbers};
use crate::array::Array;
use crate::device::Device;
use crate::ops::elementwise::functions::multiply;
use crate::ops::factorisations::{self as linalg, Basis, Diagonal, Triangle};

/// The orders of a matrix that a team keeps in local memory, and of one that it does not.
const SMALL: usize = 9;
const LARGE: usize = 66;

/// A square matrix on the host.
struct Matrix(usize, Vec<f32>);

impl Matrix {
    fn new(n: usize, element: impl Fn(usize, usize) -> f32) -> Self {
        Self(n, (0..n * n).map(|place| element(place / n, place % n)).collect())
    }

    /// Symmetric and positive definite.
    fn definite(n: usize) -> Self {
        let noise = numbers(n * n, 2);
        Self::new(n, |i, j| if i == j { 2.0 * n as f32 } else { noise[i.max(j) * n + i.min(j)] })
    }

    /// The same with its rows turned, so that each step must pivot.
    fn unpivoted(n: usize) -> Self {
        let definite = Self::definite(n);
        Self::new(n, |i, j| definite.at((i + 2) % n, j))
    }

    fn of(array: &Array) -> Result<Self, Failure> {
        Ok(Self(array.shape()[0], array.to_vec()?))
    }

    fn at(&self, i: usize, j: usize) -> f32 {
        self.1[i * self.0 + j]
    }

    fn times(&self, other: &Self) -> Self {
        Self::new(self.0, |i, j| (0..self.0).map(|k| self.at(i, k) * other.at(k, j)).sum())
    }

    fn on(&self, device: Device) -> Result<Array, Failure> {
        Ok(device.from_slice(&self.1)?.reshape((self.0, self.0))?)
    }

    /// The elements are about 1 or more, and a misplaced one changes most by over 0.1.
    fn expect(&self, what: &str, got: &Array) -> Outcome {
        expect_where(what, got, self.1.iter().copied(), |got, want| (got - want).abs() < 0.01)
    }

    /// Fails unless this is the product of the factors.
    fn expect_product(&self, what: &str, [left, right]: [&Array; 2]) -> Outcome {
        self.expect(what, &Self::of(left)?.times(&Self::of(right)?).on(left.device())?)
    }
}

fn system(device: Device, n: usize) -> Outcome {
    let (a, x) = (Matrix::unpivoted(n), Matrix(n, numbers(n * n, 4)));
    x.expect("a solution", &linalg::solve(&a.on(device)?, &a.times(&x).on(device)?)?)
}

pub(super) fn small_system(device: Device) -> Outcome {
    system(device, SMALL)
}

pub(super) fn large_system(device: Device) -> Outcome {
    system(device, LARGE)
}

pub(super) fn lu(device: Device) -> Outcome {
    let (factors, _) = linalg::lu_factor(&Matrix::unpivoted(SMALL).on(device)?)?;
    let both = Matrix::of(&factors)?;
    let lower = Matrix::new(SMALL, |i, j| if i > j { both.at(i, j) } else { (i == j).into() });
    let upper = Matrix::new(SMALL, |i, j| if i > j { 0.0 } else { both.at(i, j) });
    Matrix::definite(SMALL).expect("L times U", &lower.times(&upper).on(device)?)
}

pub(super) fn triangular(device: Device) -> Outcome {
    let (whole, x) = (Matrix::definite(SMALL), Matrix(SMALL, numbers(SMALL * SMALL, 4)));
    let b = Matrix::new(SMALL, |i, j| if i < j { 0.0 } else { whole.at(i, j) }).times(&x);
    let (a, b) = (whole.on(device)?, b.on(device)?);
    x.expect("a solution", &linalg::solve_triangular(&a, Triangle::Lower, Diagonal::Stored, &b)?)
}

pub(super) fn cholesky(device: Device) -> Outcome {
    let a = Matrix::definite(SMALL);
    let factor = linalg::cholesky(&a.on(device)?, Triangle::Lower)?;
    a.expect_product("L times its transpose", [&factor, &factor.transpose()])
}

pub(super) fn qr(device: Device) -> Outcome {
    let a = Matrix::unpivoted(SMALL);
    let (q, r) = linalg::qr(&a.on(device)?, Basis::Reduced)?;
    a.expect_product("Q times R", [&q, &r])
}

fn spectrum(device: Device, n: usize) -> Outcome {
    let a = Matrix::definite(n);
    let (values, vectors) = linalg::eigh(&a.on(device)?, Triangle::Lower)?;
    a.expect_product(
        "a matrix from its eigenvectors",
        [&multiply(&vectors, &values)?, &vectors.transpose()],
    )
}

pub(super) fn small_spectrum(device: Device) -> Outcome {
    spectrum(device, SMALL)
}

pub(super) fn large_spectrum(device: Device) -> Outcome {
    spectrum(device, LARGE)
}

pub(super) fn svd(device: Device) -> Outcome {
    let a = Matrix::unpivoted(SMALL);
    let (u, s, vh) = linalg::svd(&a.on(device)?, Basis::Reduced)?;
    a.expect_product("a matrix from its singular vectors", [&multiply(u, s)?, &vh])
}
