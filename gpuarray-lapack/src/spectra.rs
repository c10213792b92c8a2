//! Hermitian eigenvalues and singular values.

use faer::diag::{DiagMut, DiagRef};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::matmul::matmul;
use faer::linalg::svd::{self as faer_svd, ComputeSvdVectors, SvdParams};
use faer::linalg::{temp_mat_scratch, temp_mat_zeroed};
use faer::mat::AsMatMut;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Auto, Col, ColRef, MatRef, Par};

use crate::number::Number;
use crate::{Diverged, Workspace, matrix, matrix_mut};

pub(crate) fn wanted(is_wanted: bool) -> ComputeEigenvectors {
    if is_wanted { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No }
}

/// Divides by a power of two near the norm, and gives that. faer's divide and conquer has absolute
/// tolerances, and loses as many digits as the norm has.
fn normalise<T: Number>(elements: &mut [T]) -> f64 {
    let squares = elements.iter().map(|x| x.squared()).sum::<f64>();
    let unit = power_of_two_below(2.0 * squares.sqrt());
    elements.iter_mut().for_each(|x| *x = x.scaled(unit.recip()));
    unit
}

/// The greatest one up to `size`, among those that have a normal reciprocal.
pub(crate) fn power_of_two_below(size: f64) -> f64 {
    let size = size.clamp(f64::MIN_POSITIVE, f64::MIN_POSITIVE.recip());
    f64::from_bits(size.to_bits() & f64::INFINITY.to_bits())
}

pub(crate) fn eigh<T: Number>(
    a: &mut [T],
    values: &mut [f64],
    vectors: Option<&mut [T]>,
    work: &mut Workspace,
) -> Result<(), Diverged> {
    let (n, par, unit) = (values.len(), work.par, normalise(a));
    let needed =
        evd::self_adjoint_evd_scratch::<T>(n, wanted(vectors.is_some()), par, Default::default());
    let stack = work.stack(needed.and(temp_mat_scratch::<T>(n, 1)));
    let (mut found, stack) = temp_mat_zeroed::<T, _, _>(n, 1, stack);
    let mut found = found.as_mat_mut().col_mut(0);
    let (s, u) = (found.rb_mut().as_diagonal_mut(), vectors.map(|u| matrix_mut(u, n)));
    evd::self_adjoint_evd(matrix(a, n), s, u, par, stack, Default::default()).or(Err(Diverged))?;
    values.iter_mut().zip(found.rb().iter()).for_each(|(value, found)| *value = found.re() * unit);
    Ok(())
}

/// The ascending eigenvalues of a real symmetric tridiagonal matrix, and its eigenvectors. `bands`,
/// which is spoilt, has the diagonal and then the one below it.
pub fn tridiagonal_eigh(
    bands: &mut [f64],
    values: &mut [f64],
    vectors: Option<&mut [f64]>,
    work: &mut Workspace,
) -> Result<(), Diverged> {
    let (n, par, unit) = (values.len(), work.par, normalise(bands));
    let needed =
        evd::self_adjoint_evd_scratch::<f64>(n, wanted(vectors.is_some()), par, Default::default());
    let [diagonal, below] = [&bands[..n], &bands[n..]].map(DiagRef::from_slice);
    let (s, u) = (DiagMut::from_slice_mut(values), vectors.map(|u| matrix_mut(u, n)));
    let stack = work.stack(needed);
    evd::tridiagonal_self_adjoint_evd(diagonal, below, s, u, par, stack, Default::default())
        .or(Err(Diverged))?;
    values.iter_mut().for_each(|value| *value *= unit);
    Ok(())
}

/// faer's divide and conquer loses half the digits of some matrices that lack full rank. So its result is
/// checked, and the slower QR iteration takes those, and all for which no vectors are wanted.
pub(crate) fn svd<T: Number>(
    a: &mut [T],
    values: &mut [f64],
    v: Option<&mut [T]>,
    work: &mut Workspace,
) -> Result<(), Diverged> {
    let (n, par, unit) = (values.len(), work.par, normalise(a));
    let vectors = if v.is_some() { ComputeSvdVectors::Full } else { ComputeSvdVectors::No };
    let dividing: SvdParams = Auto::<T>::auto();
    let iterating = SvdParams { recursion_threshold: usize::MAX, ..dividing };
    let needed = faer_svd::svd_scratch::<T>(n, n, vectors, vectors, par, dividing.into());
    let stack = work.stack(needed.and(temp_mat_scratch::<T>(n, n + 1)));
    let (mut own, stack) = temp_mat_zeroed::<T, _, _>(n, n + 1, stack);
    let (mut copy, found) = own.as_mat_mut().split_at_col_mut(n);
    copy.copy_from(matrix(a, n));
    let (mut found, mut u, mut v) =
        (found.col_mut(0), v.is_some().then(|| matrix_mut(a, n)), v.map(|v| matrix_mut(v, n)));
    for divides in
        [true, false].into_iter().skip((v.is_none() || n < dividing.recursion_threshold).into())
    {
        let (s, params) =
            (found.rb_mut().as_diagonal_mut(), if divides { dividing } else { iterating });
        let outcome =
            faer_svd::svd(copy.rb(), s, u.rb_mut(), v.rb_mut(), par, stack, params.into());
        let is_sound = |(u, v)| is_product(copy.rb(), u, found.rb(), v);
        if outcome.is_ok() && (!divides || u.rb().zip(v.rb()).is_some_and(is_sound)) {
            values
                .iter_mut()
                .zip(found.rb().iter())
                .for_each(|(value, found)| *value = found.re() * unit);
            return Ok(());
        }
    }
    Err(Diverged)
}

/// Whether these are the singular values and vectors of `a`, whose norm is about 1, as far as one
/// irregular vector shows.
fn is_product<T: Number>(a: MatRef<T>, u: MatRef<T>, s: ColRef<T>, v: MatRef<T>) -> bool {
    let n = s.nrows();
    let times = |a: MatRef<T>, is_adjoint: bool, x: &Col<T>| {
        let mut y = Col::zeros(n);
        match is_adjoint {
            true => matmul(y.rb_mut(), Accum::Replace, a.adjoint(), x, T::one(), Par::Seq),
            false => matmul(y.rb_mut(), Accum::Replace, a, x, T::one(), Par::Seq),
        }
        y
    };
    let x = Col::from_fn(n, |i| T::real((i as f64).powi(2).sin() + 2.0));
    let weighted = Col::from_fn(n, |i| x[i] * s[i]);
    let is_near = |y: Col<T>, z: &Col<T>, size: f64| {
        (y - z).norm_l2() <= f64::EPSILON * n as f64 * size * x.norm_l2()
    };
    (1..n).all(|i| s[i].re() <= s[i - 1].re())
        && is_near(times(a, false, &times(v, false, &x)), &times(u, false, &weighted), s[0].re())
        && [u, v].into_iter().all(|q| is_near(times(q, true, &times(q, false, &x)), &x, 1.0))
}
