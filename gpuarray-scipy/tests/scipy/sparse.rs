//! Sparse matrices: the example, files, and what Python does not reach.

#[path = "../../examples/poisson.rs"]
mod poisson;

use gpuarray::DType::{self, F32};
use gpuarray::scipy::sparse::linalg::{self, LinearOperator, SolveOptions};
use gpuarray::scipy::sparse::{self, Format, SparseMatrix};
use gpuarray::{Array, ErrorKind, Result, assert_close, s};

#[test]
fn the_poisson_examples_error_falls_with_the_square_of_the_spacing() -> Result<()> {
    for device in crate::devices() {
        let (coarse, fine) = (poisson::solve(device, 7)?, poisson::solve(device, 15)?);
        assert!(coarse.has_converged && fine.has_converged && fine.iterations <= 30);
        assert_eq!(fine.entries, 5 * 15 * 15 - 4 * 15);
        assert!(fine.error < 2e-3 && (3.8..4.2).contains(&(coarse.error / fine.error)));
    }
    Ok(())
}

#[test]
fn indices_are_checked_and_copied_and_data_is_shared() -> Result<()> {
    for device in crate::devices() {
        let data = device.from_slice(&[1f32, 2.0, 3.0])?;
        let (indices, indptr) = (device.from_slice(&[2, 0, 2])?, device.from_slice(&[0, 2, 3])?);
        let refused = SparseMatrix::from_csr(&data, &indices, &indptr, [2, 2]).unwrap_err();
        assert_eq!(refused.to_string(), "csr: the column index 2 is out of range for 2 columns");

        let (a, x) =
            (SparseMatrix::from_csr(&data, &indices, &indptr, [2, 3])?, device.ones(2, F32)?);
        assert_close!(a.rmatmul_dense(&x)?, [2.0, 0.0, 4.0]);
        for written in a.index_arrays()?.iter().chain([&indices, &indptr]) {
            written.at(s![..]).set(i32::MAX)?;
        }
        data.at(s![1]).set(7)?;
        assert_close!(a.rmatmul_dense(&x)?, [7.0, 0.0, 4.0]);
        assert_close!(a.scale(2)?.multiply_dense(&data)?.sum(1)?, [20.0, 18.0]);
    }
    Ok(())
}

#[test]
fn a_product_in_batches_is_the_whole_product() -> Result<()> {
    for device in crate::devices() {
        let dense = device.from_nested([[1, 2, 0, 3], [0; 4], [0, 0, 4, 0], [5, 6, 0, -1]])?;
        let a = SparseMatrix::from_dense(&dense)?;
        for terms in [0, 7, 13] {
            let product = a.matmul_in_batches(&a, terms)?;
            assert_close!(product.to_dense()?, dense.matmul(&dense)?);
            assert_eq!(product.nnz(), 5);
        }
    }
    Ok(())
}

#[test]
fn each_format_comes_back_from_a_file() -> Result<()> {
    let path = std::env::temp_dir().join(format!("gpuarray-sparse-{}.npz", std::process::id()));
    for device in crate::devices() {
        let dense = device.from_nested([[0, 5, 0], [6, 0, 7]])?;
        for format in [Format::Csr, Format::Csc, Format::Coo] {
            sparse::save_npz_compressed(
                &path,
                &SparseMatrix::from_dense(&dense)?.to_format(format)?,
            )?;
            let loaded = sparse::load_npz(device, &path)?;
            assert_eq!(loaded.format(), format);
            assert_close!(loaded.to_dense()?, dense);
        }
    }
    std::fs::remove_file(path).unwrap();
    Ok(())
}

/// The matrix that doubles a vector and adds it to itself moved on by one.
struct Cyclic;

impl LinearOperator for Cyclic {
    fn shape(&self) -> [usize; 2] {
        [3, 3]
    }

    fn dtype(&self) -> DType {
        F32
    }

    fn matvec(&self, x: &Array) -> Result<Array> {
        Ok(2 * x + x.roll(1, 0)?)
    }
}

#[test]
fn solvers_take_a_users_operator_and_a_dense_matrix() -> Result<()> {
    for device in crate::devices() {
        let (b, mut residuals) = (device.from_slice(&[5f32, 5.0, 8.0])?, Vec::new());
        let options = SolveOptions::default().on_residual(|norm| {
            residuals.push(norm);
            Ok(())
        });
        let solution = linalg::gmres(&Cyclic, &b, options)?;
        let error =
            |x: &Array| (x - device.from_slice(&[1f32, 2.0, 3.0])?).abs().max(..)?.item::<f32>();
        assert!(solution.has_converged() && error(solution.x())? < 1e-4);
        assert!(residuals.len() == solution.iterations() && residuals.is_sorted_by(|a, b| a >= b));

        let refused = linalg::lsqr(&Cyclic, &b, Default::default()).unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::Unsupported);
        let dense = device.from_nested([[2f32, 0.0, 1.0], [1.0, 2.0, 0.0], [0.0, 1.0, 2.0]])?;
        assert!(error(&linalg::lsqr(&dense, &b, Default::default())?.x)? < 1e-4);
    }
    Ok(())
}
