//! Householder QR, on faer's products. faer's own has other phases than LAPACK's, and passes over a
//! column that is small beside the others.

use faer::linalg::matmul::dot::inner_prod;
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place as solve_lower;
use faer::linalg::triangular_solve::solve_upper_triangular_in_place as solve_upper;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, ColMut, ColRef, Conj, Mat, MatMut, MatRef, Par};

use crate::number::Number;
use crate::{Workspace, matrix_mut};

/// So many reflectors are applied one at a time, and so many at most as a block.
const PANEL: usize = 24;
const BLOCK: usize = 96;
/// Below this length, a plain loop is done before faer would have started.
const SHORT: usize = 24;
/// A column whose squared norm is below this is left alone, since its squares have lost digits.
const NEGLIGIBLE: f64 = 1e-280;

pub(crate) fn qr<T: Number>(a: &mut [T], rows: usize, tau: &mut [T], work: &mut Workspace) {
    let mut sums = vec![T::zero(); a.len() / rows];
    factor(matrix_mut(a, rows), tau, &mut sums, work.par);
}

pub(crate) fn form_q<T: Number>(a: &mut [T], rows: usize, tau: &[T], work: &mut Workspace) {
    let mut sums = vec![T::zero(); a.len() / rows];
    form(matrix_mut(a, rows), tau, &mut sums, work.par);
}

/// How many of `reflectors` go in the first block, unless they are best applied one at a time.
fn first_block(reflectors: usize, columns: usize) -> Option<usize> {
    match reflectors {
        _ if columns <= PANEL || reflectors == 0 => None,
        ..=PANEL => Some(reflectors),
        _ => Some((reflectors / 2).next_multiple_of(8).min(BLOCK)),
    }
}

fn factor<T: Number>(mut a: MatMut<T>, tau: &mut [T], sums: &mut [T], par: Par) {
    if let Some(width) = first_block(tau.len(), a.ncols()) {
        let ((mut left, mut right), (first, rest)) =
            (a.split_at_col_mut(width), tau.split_at_mut(width));
        factor(left.rb_mut(), first, sums, par);
        let mut vectors = left.to_owned();
        for k in 0..width {
            vectors.get_mut(..k, k).fill(T::zero());
            vectors[(k, k)] = T::one();
        }
        reflect_by_block(vectors.rb(), (first, true), right.rb_mut(), par);
        return factor(right.get_mut(width.., ..), rest, sums, par);
    }
    for (k, tau) in tau.iter_mut().enumerate() {
        let (left, right) = a.rb_mut().get_mut(k.., k..).split_at_col_mut(1);
        let vector = dense(left.col_mut(0));
        let (alpha, tail) = (vector[0], &mut vector[1..]);
        let squares = dot(tail, tail).re() + alpha.squared();
        *tau = T::zero();
        if squares < NEGLIGIBLE || alpha.im() == 0.0 && tail.iter().all(T::is_zero) {
            continue;
        }
        let beta = T::real(-squares.sqrt().copysign(alpha.re()));
        let scale = T::one().over(alpha - beta);
        tail.iter_mut().for_each(|x| *x *= scale);
        (*tau, vector[0]) = ((beta - alpha).over(beta), T::one());
        reflect(vector, tau.conj(), right, sums);
        vector[0] = beta;
    }
}

fn form<T: Number>(mut a: MatMut<T>, tau: &[T], sums: &mut [T], par: Par) {
    if let Some(width) = first_block(tau.len(), a.ncols()) {
        let ((left, mut right), (first, rest)) = (a.split_at_col_mut(width), tau.split_at(width));
        form(right.rb_mut().get_mut(width.., ..), rest, sums, par);
        reflect_by_block(left.rb(), (first, false), right, par);
        return form(left, first, sums, par);
    }
    for (k, &tau) in tau.iter().enumerate().rev() {
        let (left, right) = a.rb_mut().get_mut(k.., k..).split_at_col_mut(1);
        let vector = dense(left.col_mut(0));
        reflect(vector, tau, right, sums);
        vector.iter_mut().for_each(|x| *x *= -tau);
        vector[0] += T::one();
    }
}

fn dense<T>(column: ColMut<'_, T>) -> &mut [T] {
    column.try_as_col_major_mut().expect("columns are dense").as_slice_mut()
}

/// The adjoint of `a` times `b`. faer's operator for it would start rayon's global pool.
fn dot<T: Number>(a: &[T], b: &[T]) -> T {
    match a.len() {
        ..SHORT => a.iter().zip(b).fold(T::zero(), |sum, (a, &b)| sum + a.conj() * b),
        _ => inner_prod(
            ColRef::from_slice(a).transpose(),
            Conj::Yes,
            ColRef::from_slice(b),
            Conj::No,
        ),
    }
}

/// Multiplies `c` by `1 - tau v v^H`.
fn reflect<T: Number>(v: &[T], tau: T, c: MatMut<T>, sums: &mut [T]) {
    if v.len() < SHORT {
        for column in c.col_iter_mut().map(dense) {
            let factor = tau * dot(v, column);
            column.iter_mut().zip(v).for_each(|(y, &x)| *y -= x * factor);
        }
        return;
    }
    let v = ColRef::from_slice(v);
    let mut sums = ColMut::from_slice_mut(&mut sums[..c.ncols()]).transpose_mut();
    matmul(sums.rb_mut(), Accum::Replace, v.adjoint(), c.rb(), T::one(), Par::Seq);
    matmul(c, Accum::Add, v, sums.rb(), -tau, Par::Seq);
}

/// Multiplies `c` by the product of the reflectors, or by its adjoint. That product is
/// `1 - V inv(G) V^H`, where G is the upper triangle of `V^H V` with `1 / tau` on its diagonal.
fn reflect_by_block<T: Number>(
    v: MatRef<T>,
    (tau, is_adjoint): (&[T], bool),
    c: MatMut<T>,
    par: Par,
) {
    let product = |right: MatRef<T>| {
        let mut product = Mat::zeros(v.ncols(), right.ncols());
        matmul(product.rb_mut(), Accum::Replace, v.adjoint(), right, T::one(), par);
        product
    };
    let (mut gram, mut sums) = (product(v), product(c.rb()));
    for (k, &tau) in tau.iter().enumerate() {
        gram[(k, k)] = if tau.is_zero() { T::real(f64::INFINITY) } else { T::one().over(tau) };
    }
    match is_adjoint {
        true => solve_lower(gram.adjoint(), sums.rb_mut(), par),
        false => solve_upper(gram.rb(), sums.rb_mut(), par),
    }
    matmul(c, Accum::Add, v, sums, -T::one(), par);
}
