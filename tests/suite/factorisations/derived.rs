//! What is made of the factorisations. `tests/python/test_linalg.py` compares these with NumPy too.

use gpuarray::linalg::{self, MatrixNorm, Threshold};
use gpuarray::{Array, DType, Result, s};

use super::samples::{adjoint, cases, exact, eye, norm};
use crate::support::{self, shared_cpu};

#[test]
fn determinants_have_their_signs_and_overflow_only_if_they_must() -> Result<()> {
    for case in cases(&[4, 8, 66].map(|n| [n; 2])) {
        let (n, large) =
            (case.extents[0], if case.is_single() { 2f64.powi(100) } else { 2f64.powi(900) });
        let scales =
            shared_cpu().arange(0, n, 1, DType::I64)?.lt(n / 2).select(large, large.recip());
        // A cycle of an even number of rows is odd.
        let a = case
            .upload(&gpuarray::stack(&[eye(n, n).roll(1, 0)? * &scales, eye(n, n) * scales], 0)?);
        assert_eq!(exact(&linalg::det(&a)?).real().to_vec::<f64>()?, [-1.0, 1.0], "{case:?}");
        assert_eq!(exact(&linalg::slogdet(&a)?.0).real().to_vec::<f64>()?, [-1.0, 1.0], "{case:?}");
    }
    Ok(())
}

#[test]
fn least_squares_find_the_rank_and_the_shortest_solution() -> Result<()> {
    for case in cases(&[[4, 3], [3, 4], [2700, 6], [100, 70], [20_000, 12]]) {
        let ([m, n], rank) = (case.extents, case.extents[0].min(case.extents[1]) - 1);
        // Whole numbers keep the rank exact in single precision.
        let [left, right] = [[m, rank], [rank, n]].map(|shape| (case.noise(&shape, 7) * 3).round());
        let (a, b) = (left.matmul(&right)?, case.noise(&[m, 2], 8));
        let fit = linalg::lstsq(&case.upload(&a), &case.upload(&b), Threshold::Default)?;
        assert_eq!((fit.rank, fit.residuals.size()), (rank, 0), "{case:?}");
        let normal =
            |a: &Array, b: &Array| linalg::solve(&adjoint(a).matmul(a)?, &adjoint(a).matmul(b)?);
        let shortest = adjoint(&right)
            .matmul(&linalg::solve(&right.matmul(&adjoint(&right))?, &normal(&left, &b)?)?)?;
        let error = norm(&(exact(&fit.solution) - &shortest)) / norm(&shortest);
        assert!(error.item::<f64>()? < 1e5 * case.epsilon(), "{error} in {case:?}");
        let inverse = exact(&linalg::pinv(&case.upload(&a), Threshold::Default)?);
        case.assert_small("A A+ A", a.matmul(&inverse.matmul(&a)?)? - &a, &norm(&a));
    }
    Ok(())
}

#[test]
fn the_exponential_halves_each_matrix_as_often_as_it_needs() -> Result<()> {
    for device in support::devices() {
        let elements = [0.0f32, 0.0, 0.0, 0.0, 0.0, -40.0, 40.0, 0.0, 1.0, 1e8, 0.0, -1.0];
        let got =
            linalg::expm(&device.from_slice(&elements)?.reshape((3, 2, 2))?)?.to_vec::<f32>()?;
        let (cos, sin, e) = (40f32.cos(), 40f32.sin(), 1f32.exp());
        let want = [1.0, 0.0, 0.0, 1.0, cos, -sin, sin, cos, e, 1e8 * 1f32.sinh(), 0.0, 1.0 / e];
        assert!(
            got.iter().zip(want).all(|(got, want)| (got - want).abs() <= 2e-5 * want.abs()),
            "{got:?} on {device}"
        );
    }
    Ok(())
}

#[test]
fn tensors_powers_and_condition_numbers() -> Result<()> {
    let cpu = shared_cpu();
    let a = cpu.from_slice(&[1.0, 2.0, 4.0, 8.0])?.diag(0)?;
    let diagonal = |a: Array| a.reshape((4, 4))?.diag(0)?.to_vec::<f64>();
    assert_eq!(diagonal(linalg::matrix_power(&a, -2)?)?, [1.0, 0.25, 0.0625, 0.015625]);
    let inverse = linalg::tensorinv(&a.reshape((2, 2, 4))?, 2)?;
    assert_eq!(
        (inverse.shape().to_vec(), diagonal(inverse)?),
        (vec![4, 2, 2], vec![1.0, 0.5, 0.25, 0.125])
    );
    let x = linalg::tensorsolve(&a.reshape((4, 2, 2))?, &cpu.full(4, 8, DType::F64)?)?;
    assert_eq!((x.shape(), x.to_vec::<f64>()?), (&[2, 2][..], vec![8.0, 4.0, 2.0, 1.0]));
    assert_eq!(linalg::cond(&a, MatrixNorm::One)?.item::<f64>()?, 8.0);
    a.at(s![0, 0]).set(0)?;
    assert_eq!(linalg::cond(&a, MatrixNorm::One)?.item::<f64>()?, f64::INFINITY);
    Ok(())
}

#[test]
fn a_chain_is_multiplied_in_its_cheapest_order() -> Result<()> {
    let cpu = support::cpu();
    let (column, row) = (
        cpu.from_slice(&[1.0; 3000])?.reshape((3000, 1))?,
        cpu.from_slice(&[2.0; 3000])?.reshape((1, 3000))?,
    );
    assert_eq!(
        linalg::multi_dot(&[&column, &row, &column, &row, &column])?.max(..)?.item::<f64>()?,
        36e6
    );
    assert!(cpu.stats().bytes_moved() < 1 << 20, "{:?}", cpu.stats());
    Ok(())
}
