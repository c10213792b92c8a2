//! Inverses and systems of tensors, and powers and chains of matrices.

use std::borrow::Borrow;

use super::matrices::{as_system, stacked};
use super::solve::{inverse, solve_checked};
use crate::array::Array;
use crate::error::{During, Result, bail};
use crate::layout::Tuple;

/// Each matrix to the power `exponent`, like `numpy.linalg.matrix_power`. A negative one is a power of
/// the inverse. Any other keeps the dtype, as [`Array::matrix_power`] does.
///
/// # Errors
/// If the matrices are not square, or one that must be inverted is singular.
pub fn matrix_power(a: &Array, exponent: i64) -> Result<Array> {
    match u64::try_from(exponent) {
        Ok(exponent) => a.matrix_power(exponent),
        Err(_) => inverse(a).during("matrix_power")?.matrix_power(exponent.unsigned_abs()),
    }
}

/// The inverse of `a` as a map from its later axes to its `first` few, like `numpy.linalg.tensorinv`.
///
/// # Errors
/// If it is singular, or the two groups of axes differ in size.
pub fn tensorinv(a: &Array, first: usize) -> Result<Array> {
    let invert = || {
        let Some((outer, inner)) = a.shape().split_at_checked(first).filter(|_| first > 0) else {
            bail!(Value, "shape {} cannot be split after {first} axes", Tuple(a.shape()));
        };
        let [rows, columns] = [outer, inner].map(|axes| axes.iter().product::<usize>());
        inverse(&a.reshape((rows, columns))?)?.reshape(&stacked(inner, outer)[..])
    };
    invert().during("tensorinv")
}

/// The `x` whose product with the later axes of `a` is `b`, like `numpy.linalg.tensorsolve`.
///
/// # Errors
/// If `a` is singular, or its later axes do not have as many elements as `b`.
pub fn tensorsolve(a: &Array, b: &Array) -> Result<Array> {
    let solve = || {
        let (shape, n) = (&a.shape()[b.ndim().min(a.ndim())..], b.size());
        if shape.iter().product::<usize>() != n || Some(a.size()) != n.checked_mul(n) {
            let (a, b) = (Tuple(a.shape()), Tuple(b.shape()));
            bail!(LinAlg, "shape {a} must be {b} followed by axes with as many elements");
        }
        as_system(&a.reshape((n, n))?, &b.reshape(n)?, solve_checked)?.reshape(shape)
    };
    solve().during("tensorsolve")
}

/// The product of two or more matrices, in the order that takes the fewest multiplications, like
/// `numpy.linalg.multi_dot`. The first and the last may be vectors.
///
/// # Errors
/// If the shapes do not fit.
///
/// ```
/// let v = gpuarray::device("cpu")?.from_slice(&[1, 2])?;
/// let product = gpuarray::linalg::multi_dot(&[&v, &v.outer(&v)?, &v])?;
/// assert_eq!(product.item::<i32>()?, 25);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn multi_dot(arrays: &[impl Borrow<Array>]) -> Result<Array> {
    chain(&Vec::from_iter(arrays.iter().map(Borrow::borrow))).during("multi_dot")
}

fn chain(arrays: &[&Array]) -> Result<Array> {
    let count = arrays.len();
    match arrays {
        [] | [_] => bail!(Value, "it needs at least two arrays"),
        [a, b] => return a.dot(b),
        _ => {}
    }
    // Factor `k` has `sides[k]` rows and `sides[k + 1]` columns.
    let mut sides = vec![1.0; count + 1];
    for (k, array) in arrays.iter().enumerate() {
        match *array.shape() {
            [rows, columns] => sides[k..k + 2].copy_from_slice(&[rows as f64, columns as f64]),
            [_] if k == 0 || k == count - 1 => {}
            _ => {
                bail!(LinAlg, "array {k} has shape {}, and must be a matrix", Tuple(array.shape()))
            }
        }
    }
    // For the factors from `i` to `j`, the least cost and the first factor of the right part.
    let mut best = vec![vec![(0.0, 0); count]; count];
    for (i, j) in (1..count).flat_map(|j| (0..j).rev().map(move |i| (i, j))) {
        let cost =
            |k: usize| (best[i][k - 1].0 + best[k][j].0 + sides[i] * sides[k] * sides[j + 1], k);
        best[i][j] =
            (i + 1..=j).map(cost).min_by(|a, b| f64::total_cmp(&a.0, &b.0)).expect("i < j");
    }
    // Parts wait on a stack, since a long chain would overflow the thread's.
    let (mut pending, mut done) = (vec![Some((0, count - 1))], Vec::<Array>::new());
    while let Some(part) = pending.pop() {
        match part {
            Some((i, j)) if i == j => done.push(arrays[i].view()),
            Some((i, j)) => {
                pending.extend([None, Some((best[i][j].1, j)), Some((i, best[i][j].1 - 1))])
            }
            None => {
                let both = done.split_off(done.len() - 2);
                done.push(both[0].matmul(&both[1])?);
            }
        }
    }
    Ok(done.remove(0))
}
