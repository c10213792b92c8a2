//! Linear systems, factorisations and spectra.

use gpuarray::linalg::{self, Basis, Diagonal, MatrixNorm, Threshold, Transpose, Triangle};
use gpuarray::{Array, DType, Result};
use pyo3::prelude::*;

use crate::convert::{ArrayLike, extracted, worded};

worded!(Half(Triangle): "L" => Triangle::Lower, "U" => Triangle::Upper);
worded!(Turn(Transpose): "N" => Transpose::No, "T" => Transpose::Plain, "C" => Transpose::Conjugate);
worded!(Measure(MatrixNorm):
    "fro" => MatrixNorm::Frobenius, "nuc" => MatrixNorm::Nuclear,
    "1" => MatrixNorm::One, "-1" => MatrixNorm::MinusOne,
    "2" => MatrixNorm::Two, "-2" => MatrixNorm::MinusTwo,
    "inf" => MatrixNorm::Infinity, "-inf" => MatrixNorm::MinusInfinity
);

/// A threshold for all matrices, or one for each.
enum Level {
    All(f64),
    Each(ArrayLike),
}

extracted!(Level, |object| match object.is_instance_of::<pyo3::types::PyFloat>() {
    true => object.extract().map(Self::All),
    false => object.extract().map(Self::Each),
});

fn threshold(level: &Option<Level>, is_relative: bool) -> Threshold<'_> {
    match (level, is_relative) {
        (None, _) => Threshold::Default,
        (Some(Level::All(share)), true) => Threshold::Relative(*share),
        (Some(Level::Each(shares)), true) => Threshold::RelativeEach(shares),
        (Some(Level::All(value)), false) => Threshold::Absolute(*value),
        (Some(Level::Each(values)), false) => Threshold::AbsoluteEach(values),
    }
}

fn basis(is_complete: bool) -> Basis {
    if is_complete { Basis::Complete } else { Basis::Reduced }
}

fn least_squares(
    a: &Array,
    b: &Array,
    threshold: Threshold,
) -> Result<(Array, Array, Array, Array)> {
    let found = linalg::lstsq(a, b, threshold)?;
    let rank = a.device().full((), found.rank, DType::I32)?;
    Ok((found.solution, found.residuals, rank, found.singular_values))
}

functions! {
    solve(a: ArrayLike, b: ArrayLike) => linalg::solve(&a, &b);
    solve_triangular(a: ArrayLike, half: Half, is_unit: bool, b: ArrayLike)
        => linalg::solve_triangular(&a, half.0, if is_unit { Diagonal::Unit } else { Diagonal::Stored }, &b);
    inv(a: ArrayLike) => linalg::inv(&a);
    det(a: ArrayLike) => linalg::det(&a);
    slogdet(a: ArrayLike) => linalg::slogdet(&a);
    lu_factor(a: ArrayLike) => linalg::lu_factor(&a);
    lu_solve(lu: ArrayLike, pivots: ArrayLike, turn: Turn, b: ArrayLike) => linalg::lu_solve(&lu, &pivots, turn.0, &b);
    cholesky(a: ArrayLike, half: Half) => linalg::cholesky(&a, half.0);
    cho_solve(factor: ArrayLike, half: Half, b: ArrayLike) => linalg::cho_solve(&factor, half.0, &b);
    qr(a: ArrayLike, is_complete: bool) => linalg::qr(&a, basis(is_complete));
    qr_raw(a: ArrayLike) => linalg::qr_raw(&a);
    svd(a: ArrayLike, is_complete: bool) => linalg::svd(&a, basis(is_complete));
    svdvals(a: ArrayLike) => linalg::svdvals(&a);
    eigh(a: ArrayLike, half: Half) => linalg::eigh(&a, half.0);
    eigvalsh(a: ArrayLike, half: Half) => linalg::eigvalsh(&a, half.0);
    eig(a: ArrayLike) => linalg::eig(&a);
    eigvals(a: ArrayLike) => linalg::eigvals(&a);
    lstsq(a: ArrayLike, b: ArrayLike, level: Option<Level>) => least_squares(&a, &b, threshold(&level, true));
    pinv(a: ArrayLike, level: Option<Level>) => linalg::pinv(&a, threshold(&level, true));
    matrix_rank(a: ArrayLike, level: Option<Level>, is_relative: bool) => linalg::matrix_rank(&a, threshold(&level, is_relative));
    matrix_norm(a: ArrayLike, norm: Measure) => linalg::matrix_norm(&a, norm.0);
    cond(a: ArrayLike, norm: Measure) => linalg::cond(&a, norm.0);
    expm(a: ArrayLike) => linalg::expm(&a);
    tensorinv(a: ArrayLike, first: usize) => linalg::tensorinv(&a, first);
    tensorsolve(a: ArrayLike, b: ArrayLike) => linalg::tensorsolve(&a, &b);
    multi_dot(arrays: Vec<ArrayLike>) => linalg::multi_dot(&arrays);
}
