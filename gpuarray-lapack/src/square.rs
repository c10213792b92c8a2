//! LU and Cholesky factors, and substitution.

use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::lu::partial_pivoting::factor as plu;
use faer::linalg::triangular_solve as trsm;
use faer::{Auto, MatRef, Par};

use crate::number::Number;
use crate::{Workspace, matrix_mut};

/// Up to this order, plain loops are done before faer would have started.
const SMALL: usize = 16;

/// A triangle of a square matrix that lies anywhere in a slice.
pub struct Triangle {
    /// The number of its rows.
    pub order: usize,
    /// The place of its first element.
    pub offset: usize,
    /// The steps to the next row and the next column. One of them is 1.
    pub strides: [usize; 2],
    /// Otherwise it is the lower one.
    pub is_upper: bool,
    /// Whether its diagonal counts as ones.
    pub is_unit: bool,
}

/// Evaluates `$body`, in which the compiler knows `$n` if that is tiny.
macro_rules! unrolled {
    ($n:ident => $body:expr) => {
        match $n {
            $n @ 2 => $body,
            $n @ 3 => $body,
            $n @ 4 => $body,
            $n => $body,
        }
    };
}

/// faer multiplies by reciprocals, which these pivots lack.
fn is_extreme<T: Number>(pivot: T) -> bool {
    let size = pivot.l1_norm();
    size < f64::MIN_POSITIVE || size > f64::MIN_POSITIVE.recip()
}

pub(crate) fn lu<T: Number>(a: &mut [T], pivots: &mut [i32], work: &mut Workspace) {
    let n = pivots.len();
    if n <= SMALL {
        return unrolled!(n => eliminate(&mut a[..n * n], &mut pivots[..n], 0..n));
    }
    let original = a.to_vec();
    let (mut order, mut inverse, par) = (vec![0u32; n], vec![0; n], work.par);
    // faer's panels are not vectorised, so narrow ones are faster.
    let params = plu::PartialPivLuParams { recursion_threshold: 8, ..Auto::<T>::auto() };
    let stack = work.stack(plu::lu_in_place_scratch::<u32, T>(n, n, par, params.into()));
    plu::lu_in_place(matrix_mut(a, n), &mut order, &mut inverse, par, stack, params.into());
    if a.iter().step_by(n + 1).any(|&pivot| is_extreme(pivot)) {
        a.copy_from_slice(&original);
        return eliminate_by_panels(a, pivots, par);
    }
    // The exchanges that bring the rows into that order.
    let mut rows = Vec::from_iter(0..n);
    let mut places = rows.clone();
    for (k, &wanted) in order.iter().enumerate() {
        let place = places[wanted as usize];
        (pivots[k], places[rows[k]]) = (place as i32 + 1, place);
        rows.swap(k, place);
    }
}

/// Eliminates within these columns, and exchanges whole rows. As in LAPACK, a zero pivot is passed.
#[inline(always)]
fn eliminate<T: Number>(a: &mut [T], pivots: &mut [i32], columns: std::ops::Range<usize>) {
    let n = pivots.len();
    for k in columns.clone() {
        let (mut row, mut best) = (k, -1.0);
        for (i, x) in a[k * n..][..n].iter().enumerate().skip(k) {
            if x.l1_norm() > best || x.is_nan() {
                (row, best) = (i, x.l1_norm());
            }
        }
        pivots[k] = row as i32 + 1;
        if best == 0.0 {
            continue;
        }
        a.chunks_exact_mut(n).for_each(|column| column.swap(k, row));
        let (column, later) = a[k * n..columns.end * n].split_at_mut(n);
        let (pivot, multipliers) = column[k..].split_first_mut().expect("there is a row k");
        multipliers.iter_mut().for_each(|x| *x = x.over(*pivot));
        for column in later.chunks_exact_mut(n) {
            let factor = column[k];
            subtract(&mut column[k + 1..], multipliers, factor);
        }
    }
}

fn eliminate_by_panels<T: Number>(a: &mut [T], pivots: &mut [i32], par: Par) {
    let n = pivots.len();
    for first in (0..n).step_by(2 * SMALL) {
        let width = (2 * SMALL).min(n - first);
        eliminate(a, pivots, first..first + width);
        let rest = matrix_mut(a, n).get_mut(first.., first..);
        let (corner, mut beside, below, rest) = rest.split_at_mut(width, width);
        trsm::solve_unit_lower_triangular_in_place(corner.as_ref(), beside.as_mut(), par);
        faer::linalg::matmul::matmul(rest, faer::Accum::Add, below, beside, -T::one(), par);
    }
}

#[inline(always)]
fn subtract<T: Number>(from: &mut [T], column: &[T], factor: T) {
    from.iter_mut().zip(column).for_each(|(y, &x)| *y -= x * factor);
}

pub(crate) fn solve<T: Number>(
    a: &mut [T],
    pivots: &mut [i32],
    b: &mut [T],
    work: &mut Workspace,
) -> bool {
    let n = pivots.len();
    lu(a, pivots, work);
    for column in b.chunks_exact_mut(n) {
        pivots.iter().enumerate().for_each(|(k, &pivot)| column.swap(k, pivot as usize - 1));
    }
    for is_upper in [false, true] {
        let triangle =
            Triangle { order: n, offset: 0, strides: [1, n], is_upper, is_unit: !is_upper };
        substitute(a, &triangle, b, work);
    }
    !a.iter().step_by(n + 1).any(T::is_zero)
}

pub(crate) fn substitute<T: Number>(
    a: &[T],
    triangle: &Triangle,
    b: &mut [T],
    work: &mut Workspace,
) {
    let &Triangle { order: n, offset, strides: [down, across], is_upper, is_unit } = triangle;
    let is_awkward = || !is_unit && (0..n).any(|k| is_extreme(a[offset + k * (down + across)]));
    if n * b.len() <= SMALL * SMALL || is_awkward() {
        return unrolled!(n => substitute_plainly(&a[offset..], &Triangle { order: n, ..*triangle }, b));
    }
    let a = match down {
        1 => MatRef::from_column_major_slice_with_stride(&a[offset..], n, n, across),
        _ => MatRef::from_row_major_slice_with_stride(&a[offset..], n, n, down),
    };
    let (b, par) = (matrix_mut(b, n), work.par);
    match (is_upper, is_unit) {
        (false, false) => trsm::solve_lower_triangular_in_place(a, b, par),
        (false, true) => trsm::solve_unit_lower_triangular_in_place(a, b, par),
        (true, false) => trsm::solve_upper_triangular_in_place(a, b, par),
        (true, true) => trsm::solve_unit_upper_triangular_in_place(a, b, par),
    }
}

#[inline(always)]
fn substitute_plainly<T: Number>(a: &[T], triangle: &Triangle, b: &mut [T]) {
    let &Triangle { order: n, strides: [down, across], is_upper, is_unit, .. } = triangle;
    for x in b.chunks_exact_mut(n) {
        let mut step = |k: usize, rest: std::ops::Range<usize>| {
            let known = if is_unit { x[k] } else { x[k].over(a[k * (down + across)]) };
            x[k] = known;
            rest.for_each(|i| x[i] -= a[i * down + k * across] * known);
        };
        match is_upper {
            true => (0..n).rev().for_each(|k| step(k, 0..k)),
            false => (0..n).for_each(|k| step(k, k + 1..n)),
        }
    }
}

pub(crate) fn cholesky<T: Number>(a: &mut [T], n: usize, work: &mut Workspace) -> bool {
    if n > SMALL {
        a.iter_mut().step_by(n + 1).for_each(|x| *x = T::real(x.re()));
        let par = work.par;
        let stack = work.stack(llt::cholesky_in_place_scratch::<T>(n, par, Default::default()));
        let a = matrix_mut(a, n);
        return llt::cholesky_in_place(a, Default::default(), par, stack, Default::default())
            .is_ok();
    }
    for k in 0..n {
        let (column, later) = a[k * n..].split_at_mut(n);
        let root = column[k].re().sqrt();
        if root == 0.0 || root.is_nan() {
            return false;
        }
        column[k] = T::real(root);
        column[k + 1..].iter_mut().for_each(|x| *x = x.scaled(root.recip()));
        for (j, other) in (k + 1..n).zip(later.chunks_exact_mut(n)) {
            subtract(&mut other[j..], &column[j..], column[j].conj());
        }
    }
    true
}
