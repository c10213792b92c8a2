//! The factorisations that gpuarray runs on the host: faer's, with LAPACK's conventions. It has no
//! stable API.
//!
//! Matrices are dense and column-major, and in double precision, which is also how NumPy computes.
//! This is a crate of its own so that faer's generic code is compiled once, beside the core.

#![forbid(unsafe_code)]

mod balance;
mod eig;
mod inverse_iteration;
mod number;
mod qr;
mod spectra;
mod square;
mod workspace;

use bytemuck::Pod;
use faer::{MatMut, MatRef};
use num_complex::Complex64;
pub use spectra::tridiagonal_eigh;
pub use square::Triangle;
pub use workspace::Workspace;

/// An iteration did not converge.
#[derive(Debug)]
pub struct Diverged;

/// The routines, for `f64` and its complex numbers. `n` is the order of a square matrix.
pub trait Lapack: Pod + Send + Sync {
    /// Replaces `a` by L and U. Row `k` changed places with `pivots[k]`, counted from 1.
    fn lu(a: &mut [Self], pivots: &mut [i32], work: &mut Workspace);

    /// As [`lu`](Self::lu), and then replaces `b` by the solution. False if `a` is singular.
    fn solve(a: &mut [Self], pivots: &mut [i32], b: &mut [Self], work: &mut Workspace) -> bool;

    /// Replaces `b` by the solution for a triangle of the matrix in `a`.
    fn substitute(a: &[Self], triangle: &Triangle, b: &mut [Self], work: &mut Workspace);

    /// Replaces the lower triangle of `a` by its factor. False unless it is positive definite.
    fn cholesky(a: &mut [Self], n: usize, work: &mut Workspace) -> bool;

    /// Replaces `a` by R, with the Householder vectors below it. Columns must have been scaled so
    /// that their squares stay in range.
    fn qr(a: &mut [Self], rows: usize, tau: &mut [Self], work: &mut Workspace);

    /// Replaces `a` by Q. It holds the Householder vectors, and is elsewhere the identity.
    fn form_q(a: &mut [Self], rows: usize, tau: &[Self], work: &mut Workspace);

    /// The ascending eigenvalues of the Hermitian matrix with the lower triangle of `a`, which is spoilt.
    fn eigh(
        a: &mut [Self],
        values: &mut [f64],
        vectors: Option<&mut [Self]>,
        work: &mut Workspace,
    ) -> Result<(), Diverged>;

    /// The descending singular values of a square matrix. If there is a `v`, U replaces `a`.
    fn svd(
        a: &mut [Self],
        values: &mut [f64],
        v: Option<&mut [Self]>,
        work: &mut Workspace,
    ) -> Result<(), Diverged>;

    /// The eigenvalues of the finite matrix `a`, which is spoilt, and its right eigenvectors.
    fn eig(
        a: &mut [Self],
        values: &mut [Complex64],
        vectors: Option<&mut [Complex64]>,
        work: &mut Workspace,
    ) -> Result<(), Diverged>;
}

/// The methods are not generic, so that they are compiled in this crate.
macro_rules! implement {
    ($($module:ident::$name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        impl Lapack for f64 {
            $(#[inline(never)] fn $name($($argument: $type),*) $(-> $result)? { $module::$name($($argument),*) })*
        }
        impl Lapack for Complex64 {
            $(#[inline(never)] fn $name($($argument: $type),*) $(-> $result)? { $module::$name($($argument),*) })*
        }
    };
}

implement! {
    square::lu(a: &mut [Self], pivots: &mut [i32], work: &mut Workspace);
    square::solve(a: &mut [Self], pivots: &mut [i32], b: &mut [Self], work: &mut Workspace) -> bool;
    square::substitute(a: &[Self], triangle: &Triangle, b: &mut [Self], work: &mut Workspace);
    square::cholesky(a: &mut [Self], n: usize, work: &mut Workspace) -> bool;
    qr::qr(a: &mut [Self], rows: usize, tau: &mut [Self], work: &mut Workspace);
    qr::form_q(a: &mut [Self], rows: usize, tau: &[Self], work: &mut Workspace);
    spectra::eigh(a: &mut [Self], values: &mut [f64], vectors: Option<&mut [Self]>, work: &mut Workspace)
        -> Result<(), Diverged>;
    spectra::svd(a: &mut [Self], values: &mut [f64], v: Option<&mut [Self]>, work: &mut Workspace)
        -> Result<(), Diverged>;
    eig::eig(a: &mut [Self], values: &mut [Complex64], vectors: Option<&mut [Complex64]>, work: &mut Workspace)
        -> Result<(), Diverged>;
}

fn matrix<T>(elements: &[T], rows: usize) -> MatRef<'_, T> {
    MatRef::from_column_major_slice(elements, rows, elements.len() / rows)
}

fn matrix_mut<T>(elements: &mut [T], rows: usize) -> MatMut<'_, T> {
    let columns = elements.len() / rows;
    MatMut::from_column_major_slice_mut(elements, rows, columns)
}
