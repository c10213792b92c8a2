//! Each factorisation, on both sides of each threshold.

use gpuarray::linalg::{self, Basis, Diagonal, Transpose, Triangle};
use gpuarray::{Array, DType, Result, s};

use super::samples::{Case, adjoint, cases, exact, eye, norm, squares};
use crate::support::{self, is_simulator, is_slow_to_compile, shared_cpu};

#[test]
fn lu_factors_multiply_back_even_where_they_are_singular() -> Result<()> {
    for case in squares().into_iter().chain(cases(&[[7, 5], [5, 7]])) {
        let [m, n] = case.extents;
        case.for_stack(&case.awkward()?, |a| {
            let (lu, pivots) = linalg::lu_factor(a)?;
            let (lu, a, pivots) = (exact(&lu), exact(a), pivots.to_vec::<i32>()?);
            let mut order = Vec::new();
            for pivots in pivots.chunks(m.min(n)) {
                let mut rows = Vec::from_iter(0..m as i64);
                pivots.iter().enumerate().for_each(|(k, &pivot)| rows.swap(k, pivot as usize));
                order.extend(rows);
            }
            let exchanged = a.take_along_axis(
                &a.device().from_slice(&order)?.reshape((-1, m as isize, 1))?,
                1,
            )?;
            let lower = lu.index(s![..., ..m.min(n)])?.tril(-1)? + eye(m, m.min(n));
            assert!(
                lower.abs().max(..)?.item::<f64>()? < 1.42,
                "a pivot was not the greatest in {case:?}"
            );
            case.assert_small(
                "L U",
                lower.matmul(&lu.index(s![.., ..m.min(n)])?.triu(0)?)? - exchanged,
                &norm(&a),
            );
            Ok(())
        })?;
    }
    Ok(())
}

#[track_caller]
fn assert_solves(case: &Case, what: &str, [a, x, b]: [&Array; 3]) {
    let [a, x, b] = [a, x, b].map(exact);
    case.assert_small(what, a.matmul(&x).unwrap() - b, &(norm(&a) * norm(&x)));
}

#[test]
fn systems_are_solved_for_one_column_and_for_several_chunks() -> Result<()> {
    for case in squares() {
        let n = case.extents[0];
        case.for_stack(&case.regular()?, |a| {
            let b = case.upload(&case.noise(&[a.shape()[0], n, if n <= 4 { 6 } else { 35 }], 5));
            assert_solves(&case, "solve", [a, &linalg::solve(a, &b)?, &b]);
            let column = b.index(s![0, .., 0])?;
            assert_solves(
                &case,
                "a vector",
                [a, &linalg::solve(a, &column)?.expand_dims(2)?, &column.expand_dims(1)?],
            );
            if !is_slow_to_compile(&case.device) {
                assert_solves(&case, "inv", [a, &linalg::inv(a)?, &eye(n, n)]);
            }
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn factors_solve_a_system_and_its_transposes() -> Result<()> {
    for case in squares() {
        let b =
            case.upload(&case.noise(&[case.extents[0], if case.is_single() { 2 } else { 34 }], 5));
        case.for_stack(&case.regular()?, |a| {
            let (lu, pivots) = linalg::lu_factor(a)?;
            let systems = [
                (Transpose::Conjugate, adjoint(a)),
                (Transpose::No, a.view()),
                (Transpose::Plain, a.swapaxes(1, 2)?),
            ];
            for (transpose, a) in
                systems.into_iter().take(if is_slow_to_compile(&case.device) { 1 } else { 3 })
            {
                assert_solves(
                    &case,
                    "lu_solve",
                    [&a, &linalg::lu_solve(&lu, &pivots, transpose, &b)?, &b],
                );
            }
            let x = linalg::solve_triangular(&lu, Triangle::Upper, Diagonal::Stored, &b)?;
            assert_solves(&case, "solve_triangular", [&exact(&lu).triu(0)?, &x, &b]);
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn cholesky_reads_one_triangle() -> Result<()> {
    for (number, case) in squares().into_iter().enumerate() {
        let (root, n) = (case.regular()?, case.extents[0]);
        let triangle = [Triangle::Lower, Triangle::Upper][number / 2 % 2];
        case.for_stack(&(root.matmul(&adjoint(&root))? + eye(n, n) / 64), |a| {
            let is_read = case.device.tri(n, n, 0, DType::Bool)?;
            let is_read = if triangle == Triangle::Upper { is_read.transpose() } else { is_read };
            let factor = linalg::cholesky(&is_read.select(a, f64::NAN), triangle)?;
            let lower =
                if triangle == Triangle::Upper { adjoint(&exact(&factor)) } else { exact(&factor) };
            assert!(!lower.triu(1)?.any(..)?.item::<bool>()?, "{case:?}");
            case.assert_small(
                "L L^H",
                lower.matmul(&adjoint(&lower))? - exact(a),
                &norm(&exact(a)),
            );
            let b = a.index(s![..., ..1])?;
            assert_solves(&case, "cho_solve", [a, &linalg::cho_solve(&factor, triangle, &b)?, &b]);
            Ok(())
        })?;
    }
    Ok(())
}

/// Wide, tall in local memory, tall enough for a tree, and then others on both sides of each threshold.
fn rectangles() -> Vec<Case> {
    cases(&[
        [3, 4],
        [40, 7],
        [2700, 6],
        [45, 70],
        [4, 2],
        [1, 9],
        [9, 1],
        [600, 40],
        [900, 20],
        [170, 70],
        [20, 300],
    ])
}

fn check_qr(case: Case) -> Result<()> {
    let [m, n] = case.extents;
    case.for_stack(&case.awkward()?, |a| {
        for basis in
            [Basis::Reduced, Basis::Complete].into_iter().take(1 + usize::from(n < m && m < 200))
        {
            let (q, r) = linalg::qr(a, basis)?;
            let (q, r, a) = (exact(&q), exact(&r), exact(a));
            assert_eq!(q.shape()[2], if basis == Basis::Complete { m } else { m.min(n) });
            assert!(!r.tril(-1)?.any(..)?.item::<bool>()?, "{case:?}");
            case.assert_small("Q R", q.matmul(&r)? - &a, &norm(&a));
            case.assert_orthonormal("Q", &q);
        }
        Ok(())
    })?;
    // The raw form takes no tree, and `tests/python/test_linalg.py` compares it with LAPACK's.
    let a = case.upload(&case.regular()?.index(s![..1])?);
    let diagonal = |r: Array| exact(&r).diagonal(0, 1, 2).map(|it| it.real().signbit());
    let lapacks = diagonal(linalg::qr_raw(&exact(&a))?.0)?;
    assert!(diagonal(linalg::qr(&a, Basis::Reduced)?.1)?.array_equal(&lapacks, false)?, "{case:?}");
    Ok(())
}

#[test]
fn qr_of_squares_is_orthonormal_and_has_lapacks_signs() -> Result<()> {
    squares().into_iter().try_for_each(check_qr)
}

#[test]
fn qr_of_rectangles_is_too() -> Result<()> {
    rectangles().into_iter().try_for_each(check_qr)
}

fn is_ascending(values: &Array) -> bool {
    let steps = exact(values).real().diff(1, -1).unwrap();
    steps.ge(0).all(..).unwrap().item().unwrap()
}

#[test]
fn eigenvectors_are_orthonormal_where_values_repeat() -> Result<()> {
    for case in squares() {
        let (a, regular) = (case.awkward()?, case.regular()?);
        let a =
            gpuarray::concat(&[regular.matmul(&adjoint(&regular))?, (&a + adjoint(&a)) / 2], 0)?;
        case.for_stack(&a, |a| {
            let (values, vectors) = linalg::eigh(a, Triangle::Lower)?;
            assert!(is_ascending(&values), "{case:?}");
            let (values, vectors, size) =
                (exact(&values).expand_dims(1)?, exact(&vectors), norm(&exact(a)));
            case.assert_small(
                "V W V^H",
                (&vectors * &values).matmul(&adjoint(&vectors))? - exact(a),
                &size,
            );
            case.assert_orthonormal("V", &vectors);
            let alone = linalg::eigvalsh(&a.triu(0)?, Triangle::Upper)?;
            case.assert_small("eigvalsh", exact(&alone).expand_dims(1)? - values, &size);
            Ok(())
        })?;
    }
    Ok(())
}

fn check_svd(case: Case) -> Result<()> {
    let [m, n] = case.extents;
    let basis = if m.max(n) < 100 { Basis::Complete } else { Basis::Reduced };
    case.for_stack(&case.awkward()?, |a| {
        let (u, s, vh) = linalg::svd(a, basis)?;
        assert!(
            is_ascending(&s.flip(-1)?) && exact(&s).real().min(..)?.item::<f64>()? >= 0.0,
            "{case:?}"
        );
        let ([u, s, vh], size) =
            ([u, s.expand_dims(1)?, vh].each_ref().map(exact), norm(&exact(a)));
        let product =
            (u.index(s![..., ..m.min(n)])? * &s).matmul(&vh.index(s![.., ..m.min(n)])?)?;
        case.assert_small("U S V^H", product - exact(a), &size);
        case.assert_orthonormal("U", &u);
        case.assert_orthonormal("V", &adjoint(&vh));
        case.assert_small("svdvals", exact(&linalg::svdvals(a)?).expand_dims(1)? - s, &size);
        Ok(())
    })
}

#[test]
fn singular_vectors_are_orthonormal_at_any_rank() -> Result<()> {
    squares().into_iter().try_for_each(check_svd)
}

#[test]
fn singular_vectors_of_rectangles_are_too() -> Result<()> {
    rectangles().into_iter().try_for_each(check_svd)
}

/// Panels of more than 512 rows have groups of their own size, and reflectors come in several blocks.
#[test]
fn large_matrices_take_several_levels_of_blocks() -> Result<()> {
    let is_quick = |case: &Case| !is_simulator(&case.device) && !is_slow_to_compile(&case.device);
    for case in cases(&[[530; 2], [515; 2]])
        .into_iter()
        .filter(is_quick)
        .filter(|case| case.dtype == DType::F64 || case.device.info().is_gpu)
    {
        let n = case.extents[0];
        let noise = case.noise(&[1, n, n], 6);
        let (a, definite) =
            (case.upload(&noise), case.upload(&(noise.matmul(&adjoint(&noise))? + eye(n, n))));
        assert_solves(&case, "inv", [&a, &linalg::inv(&a)?, &eye(n, n)]);
        let lower = exact(&linalg::cholesky(&definite, Triangle::Lower)?);
        case.assert_small(
            "L L^H",
            lower.matmul(&adjoint(&lower))? - exact(&definite),
            &norm(&exact(&definite)),
        );
        let (u, s, vh) = linalg::svd(&a, Basis::Reduced)?;
        case.assert_small(
            "U S V^H",
            (exact(&u) * exact(&s)).matmul(&exact(&vh))? - exact(&a),
            &norm(&noise),
        );
        case.assert_orthonormal("U", &exact(&u));
        let singular = a.copy();
        singular.at(s![.., .., 7]).set(0)?;
        assert_eq!(linalg::inv(&singular).unwrap_err().kind(), gpuarray::ErrorKind::LinAlg);
        singular.at(s![.., .., 7]).set(f64::NAN)?;
        assert!(
            linalg::inv(&singular).map_or(Ok(true), |x| x.isnan().any(..)?.item())?,
            "{case:?}"
        );
    }
    Ok(())
}

#[test]
fn matrices_far_apart_take_wide_indices() -> Result<()> {
    let has_room =
        |device: &gpuarray::Device| device.info().is_gpu && device.info().largest_buffer > 17 << 30;
    for device in support::template_devices().filter(has_room) {
        let far =
            device.empty((2, 1usize << 31), DType::F32)?.index(s![.., ..36])?.reshape((2, 6, 6))?;
        let near = support::pattern(device, &[2, 6, 6], DType::F32, 1)
            + device.eye(6, 6, 0, DType::F32)? * 30;
        far.at(s![...]).set(&near)?;
        let results = |a: &Array| {
            gpuarray::eval(&[a])?;
            let triangular = linalg::solve_triangular(a, Triangle::Lower, Diagonal::Stored, a)?;
            let spectra = [linalg::eigvalsh(a, Triangle::Lower)?, linalg::svdvals(a)?];
            let others =
                [linalg::det(a)?, linalg::inv(a)?, linalg::qr(a, Basis::Reduced)?.1, triangular];
            Ok::<_, gpuarray::Error>(spectra.into_iter().chain(others))
        };
        results(&far)?
            .zip(results(&near)?)
            .for_each(|(far, near)| support::assert_identical(&far, &near, "a result"));
    }
    Ok(())
}

/// Their divide and conquer goes wrong in faer.
#[test]
fn large_projections_keep_all_their_digits_on_the_cpu() -> Result<()> {
    for n in [260, 300] {
        let case = Case { device: shared_cpu(), dtype: DType::F64, extents: [n; 2] };
        let a = case.awkward()?.index(s![5..8])?;
        let (u, s, vh) = linalg::svd(&a, Basis::Reduced)?;
        case.assert_small("U S V^H", (u * s.expand_dims(1)?).matmul(&vh)? - &a, &norm(&a));
    }
    Ok(())
}

#[test]
fn general_eigenvectors_hold_for_defective_and_graded_matrices() -> Result<()> {
    for case in cases(&[1, 5, 2, 40, 90].map(|n| [n; 2])) {
        let a = case.awkward()?;
        let a = case.upload(&gpuarray::concat(&[&a, &adjoint(&a)], 0)?);
        let (values, vectors) = linalg::eig(&a)?;
        let (a, values, vectors) = (exact(&a), exact(&values).expand_dims(1)?, exact(&vectors));
        case.assert_small("A V", a.matmul(&vectors)? - &vectors * values, &norm(&a));
        case.assert_small(
            "the norms",
            vectors.vector_norm(1, 2)?.expand_dims(1)? - 1,
            &norm(&eye(1, 1)),
        );
    }
    Ok(())
}

#[test]
fn small_matrices_take_one_launch_with_what_made_them() -> Result<()> {
    for device in support::template_devices() {
        let x = shared_cpu()
            .linspace(0.0..1.0, 900, DType::F32)?
            .reshape((100, 3, 3))?
            .to_device(device)?;
        let shifted = || Ok::<_, gpuarray::Error>(&x * 2 + device.eye(3, 3, 0, DType::F32)? * 9);
        assert_eq!(support::launches(device, || linalg::lu_factor(&shifted()?)?.0.eval()), 1);
        // The second joins the statuses.
        assert_eq!(support::launches(device, || linalg::inv(&shifted()?)?.eval()), 2);
    }
    Ok(())
}

#[test]
fn every_residence_compiles_for_cuda() {
    crate::nvrtc::compiles(30, |device| {
        for (n, dtype) in [(3, DType::F64), (9, DType::ComplexF32), (100, DType::F32)] {
            for count in [1, 5000].into_iter().take(if n == 100 { 2 } else { 1 }) {
                let a = device.empty((count, n, n), dtype)?;
                linalg::eigh(&a, Triangle::Lower)?.1.eval()?;
                if count == 1 {
                    let (q, _) = linalg::qr(&a, Basis::Reduced)?;
                    let factor = linalg::cholesky(&a, Triangle::Lower)?;
                    gpuarray::eval(&[
                        &q,
                        &linalg::det(&a)?,
                        &linalg::inv(&a)?,
                        &linalg::cho_solve(&factor, Triangle::Lower, &a)?,
                    ])?;
                }
                if count > 1 || n < 100 {
                    linalg::svd(&a, Basis::Reduced)?.0.eval()?;
                }
            }
        }
        Ok(())
    });
}
