//! Singular, indefinite, non-finite, empty and misshapen matrices.

use gpuarray::linalg::{self, Basis, Diagonal, MatrixNorm, Threshold, Transpose, Triangle};
use gpuarray::{Array, DType, ErrorKind, Result, s};

use super::samples::{cases, exact, eye};
use crate::support;

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

#[test]
fn a_singular_or_indefinite_matrix_is_named() -> Result<()> {
    for case in cases(&[3, 9, 66].map(|n| [n; 2])) {
        let n = case.extents[0];
        for (batch, place) in [(&[2, 3][..], "at index (1, 1) of"), (&[2][..], "at index (1,) of")]
        {
            let a = (eye(n, n) * 4).broadcast_to([batch, &[n, n]].concat())?.copy();
            a.reshape((-1, n as isize, n as isize))?
                .at(s![if batch.len() == 2 { 4 } else { 1 }, 1, 1])
                .set(0)?;
            let a = case.upload(&a);
            assert_refused(
                linalg::inv(&a),
                ErrorKind::LinAlg,
                &format!("inv: Singular matrix, {place}"),
            );
            assert_refused(linalg::cholesky(&a, Triangle::Lower), ErrorKind::LinAlg, place);
            assert_refused(
                linalg::solve_triangular(&a, Triangle::Upper, Diagonal::Stored, &a),
                ErrorKind::LinAlg,
                place,
            );
            let (sign, size) = linalg::slogdet(&a)?;
            assert_eq!(
                sign.count_nonzero(..)?.item::<i64>()? as usize,
                sign.size() - 1,
                "{case:?}"
            );
            assert_eq!(exact(&size).real().min(..)?.item::<f64>()?, f64::NEG_INFINITY, "{case:?}");
        }
    }
    Ok(())
}

#[test]
fn what_is_not_finite_spoils_its_own_matrix_alone() -> Result<()> {
    for case in cases(&[3, 9, 66, 67, 68, 69].map(|n| [n; 2])) {
        let n = case.extents[0];
        for bad in [f64::NAN, f64::INFINITY] {
            let a = (eye(n, n) + 1).broadcast_to((2, n, n))?.copy();
            a.at(s![1, 1, 0]).set(bad)?;
            let a = case.upload(&a);
            let (values, vectors) = linalg::eigh(&a, Triangle::Lower)?;
            let mut results =
                vec![values, vectors, linalg::svdvals(&a)?, linalg::qr(&a, Basis::Reduced)?.1];
            if bad.is_nan() {
                results.extend([linalg::det(&a)?].into_iter().chain(linalg::inv(&a).ok()));
                results.extend(linalg::cholesky(&a, Triangle::Lower).ok());
            }
            for (number, result) in results.iter().enumerate() {
                let has_nan = exact(result).isnan().reshape((2, -1))?.any(1)?.to_vec::<bool>()?;
                assert_eq!(has_nan, [false, true], "result {number} of {bad} in {case:?}");
            }
            assert_refused(linalg::eigvals(&a), ErrorKind::LinAlg, "NaNs, at index (1,)");
            assert_refused(
                linalg::matrix_rank(&a, Threshold::Default),
                ErrorKind::LinAlg,
                "at index (1,)",
            );
        }
    }
    Ok(())
}

#[test]
fn empty_shapes_give_empty_or_trivial_results() -> Result<()> {
    for device in support::devices() {
        let empty = |shape: &[usize]| device.zeros(shape, DType::F32).unwrap();
        let shapes = |arrays: &[&Array]| Vec::from_iter(arrays.iter().map(|a| a.shape().to_vec()));
        assert_eq!(linalg::det(&empty(&[2, 0, 0]))?.to_vec::<f32>()?, [1.0; 2]);
        assert_eq!(linalg::inv(&empty(&[0, 3, 3]))?.shape(), [0, 3, 3]);
        assert_eq!(linalg::solve(&empty(&[0, 0]), &empty(&[2, 0, 4]))?.shape(), [2, 0, 4]);
        let (q, r) = linalg::qr(&empty(&[2, 0]), Basis::Complete)?;
        assert_eq!((q.to_vec::<f32>()?, r.shape()), (vec![1.0, 0.0, 0.0, 1.0], &[2, 0][..]));
        let (u, s, vh) = linalg::svd(&empty(&[0, 2]), Basis::Complete)?;
        assert_eq!(shapes(&[&u, &s, &vh]), [vec![0, 0], vec![0], vec![2, 2]]);
        let (values, vectors) = linalg::eigh(&empty(&[0, 100, 100]), Triangle::Lower)?;
        assert_eq!(shapes(&[&values, &vectors]), [vec![0, 100], vec![0, 100, 100]]);
        assert_eq!(linalg::eig(&empty(&[3, 0, 0]))?.0.shape(), [3, 0]);
        assert_eq!(linalg::pinv(&empty(&[0, 2]), Threshold::Default)?.shape(), [2, 0]);
        let fit = linalg::lstsq(&empty(&[0, 2]), &empty(&[0]), Threshold::Default)?;
        assert_eq!((fit.solution.to_vec::<f32>()?, fit.rank), (vec![0.0; 2], 0));
    }
    Ok(())
}

#[test]
fn shapes_dtypes_and_pivots_are_checked() -> Result<()> {
    let ones = |shape: &[usize]| support::shared_cpu().ones(shape, DType::F64).unwrap();
    assert_refused(
        linalg::det(&ones(&[3])),
        ErrorKind::LinAlg,
        "det: shape (3,) has fewer than two axes",
    );
    assert_refused(
        linalg::inv(&ones(&[2, 3])),
        ErrorKind::LinAlg,
        "(2, 3) does not end in a square",
    );
    assert_refused(
        linalg::solve(&ones(&[2, 2]), &ones(&[3])),
        ErrorKind::Shape,
        "(3,) does not fit",
    );
    assert_refused(
        linalg::solve(&ones(&[2, 2, 2]), &ones(&[3, 2, 1])),
        ErrorKind::Shape,
        "does not fit",
    );
    assert_refused(linalg::svdvals(&ones(&[2, 2]).astype(DType::F16)), ErrorKind::DType, "float32");
    assert_refused(
        linalg::cond(&ones(&[0, 0]), MatrixNorm::Two),
        ErrorKind::LinAlg,
        "no condition number",
    );
    assert_refused(
        linalg::lstsq(&ones(&[3, 2]), &ones(&[2]), Threshold::Default),
        ErrorKind::LinAlg,
        "(2,)",
    );
    assert_refused(linalg::multi_dot(&[ones(&[2, 2])]), ErrorKind::Value, "at least two");
    let with_pivots = |pivots: &[i32]| {
        linalg::lu_solve(
            &eye(2, 2),
            &support::shared_cpu().from_slice(pivots)?,
            Transpose::No,
            &ones(&[2]),
        )
    };
    assert_refused(with_pivots(&[0]), ErrorKind::Shape, "pivots of shape (1,)");
    assert_refused(with_pivots(&[7, 1]), ErrorKind::Index, "7");
    Ok(())
}
