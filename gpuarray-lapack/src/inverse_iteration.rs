//! Finds again the eigenvectors that have come out wrong. Balancing can spoil them, and faer's
//! substitution overflows on a long Jordan block and loses digits beside a badly scaled pair.

use faer::linalg::evd::hessenberg::{hessenberg_in_place, hessenberg_in_place_scratch};
use faer::linalg::householder::apply_block_householder_sequence_on_the_left_in_place_scratch as reflect_scratch;
use faer::linalg::householder::apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect;
use faer::linalg::matmul::matmul;
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Conj, Mat, MatRef};
use num_complex::Complex64;

use crate::number::Number;
use crate::{Workspace, matrix, matrix_mut};

/// Replaces each of the `vectors` whose residual is more than rounding errors explain. The greatest
/// element of `a` is about 1. If it `is_real`, conjugate values are neighbours.
pub(crate) fn mend(
    a: &[Complex64],
    values: &[Complex64],
    vectors: &mut [Complex64],
    is_real: bool,
    work: &mut Workspace,
) {
    let (n, par) = (values.len(), work.par);
    let (a, mut products) = (matrix(a, n), Mat::zeros(n, n));
    matmul(products.rb_mut(), Accum::Replace, a, matrix(vectors, n), Complex64::ONE, par);
    let noise = f64::EPSILON * a.norm_l2();
    let is_right = |&k: &usize| {
        let vector = &vectors[k * n..][..n];
        let error =
            vector.iter().zip(products.col(k).iter()).map(|(x, y)| (y - values[k] * x).norm_sqr());
        let squares = vector.iter().map(Complex64::norm_sqr).sum::<f64>();
        squares.is_normal() && error.sum::<f64>() <= squares * (noise * (n + 16) as f64).powi(2)
    };
    let wrong = Vec::from_iter((0..n).filter(|k| !is_right(k)));
    if wrong.is_empty() {
        return;
    }

    let block = recommended_block_size::<Complex64>(n - 1, n - 1);
    let (mut reduced, mut factors) = (a.to_owned(), Mat::zeros(block, n - 1));
    let needed = hessenberg_in_place_scratch::<Complex64>(n, block, par, Default::default());
    let stack = work.stack(needed.or(reflect_scratch::<Complex64>(n - 1, block, 1)));
    hessenberg_in_place(reduced.rb_mut(), factors.rb_mut(), par, stack, Default::default());
    for k in wrong {
        let x = &mut vectors[k * n..][..n];
        solve_nearly_singular(reduced.rb(), (values[k], noise), k, x);
        let rest = matrix_mut(&mut x[1..], n - 1);
        reflect(reduced.get(1.., ..n - 1), factors.rb(), Conj::No, rest, par, stack);
        if is_real && values[k].im != 0.0 {
            let partner = if values[k].im > 0.0 { k + 1 } else { k - 1 };
            (0..n).for_each(|i| vectors[partner * n + i] = vectors[k * n + i].conj());
        }
    }
}

/// One step of inverse iteration with the Hessenberg matrix `h`. Each `seed` has its own start, so that
/// equal values get different vectors where there are any.
fn solve_nearly_singular(
    h: MatRef<Complex64>,
    (value, noise): (Complex64, f64),
    seed: usize,
    x: &mut [Complex64],
) {
    let n = x.len();
    // Row `i` of the shifted matrix, from column `first`.
    let row = |i: usize, first: usize| {
        Vec::from_iter((first..n).map(|j| if i == j { h[(i, j)] - value } else { h[(i, j)] }))
    };
    let (mut triangle, mut rest) = (Vec::with_capacity(n), row(0, 0));
    for k in 0..n {
        let mut pivots = if k + 1 < n { row(k + 1, k) } else { vec![Complex64::ZERO] };
        if rest[0].l1_norm() >= pivots[0].l1_norm() {
            std::mem::swap(&mut rest, &mut pivots);
        }
        if pivots[0].l1_norm() < noise {
            pivots[0] = noise.into();
        }
        let factor = rest[0].over(pivots[0]);
        rest = rest.iter().zip(&pivots).skip(1).map(|(y, x)| y - factor * x).collect();
        triangle.push(pivots);
    }
    x.iter_mut().zip(1..).for_each(|(x, i)| *x = ((i * (seed + 1)) as f64 * i as f64).sin().into());
    // Solving with the adjoint first turns the start towards what the triangle shrinks most.
    for (k, row) in triangle.iter().enumerate() {
        let known = x[k].over(row[0].conj());
        x[k..].iter_mut().zip(row).for_each(|(x, u)| *x -= u.conj() * known);
        set_in_range(x, k, known);
    }
    for (k, row) in triangle.iter().enumerate().rev() {
        let known: Complex64 = row.iter().zip(&x[k..]).skip(1).map(|(u, x)| u * x).sum();
        set_in_range(x, k, (x[k] - known).over(row[0]));
    }
}

/// Sets an element, and scales them all so that none can overflow.
fn set_in_range(x: &mut [Complex64], k: usize, value: Complex64) {
    x[k] = value;
    x.iter_mut().for_each(|x| *x /= value.l1_norm().max(1.0));
}
