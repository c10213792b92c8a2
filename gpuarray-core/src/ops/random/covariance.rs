//! Normal vectors whose components are correlated.

use super::Generator;
use super::vectors::with_components;
use crate::array::Array;
use crate::dtype::{DType, Kind};
use crate::error::{During, Result, bail};
use crate::layout::{Order, Shape, Tuple};
use crate::ops::elementwise::functions as f;
use crate::ops::factorisations::{Basis, Triangle, cholesky, eigh, svd};

/// How a [`Covariance`] finds its factor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Factoring {
    /// By singular values, which takes a singular matrix too.
    #[default]
    Svd,
    /// By the eigenvalues of the lower triangle, which is faster, and takes the same matrices.
    Eigh,
    /// By Cholesky's method, which is fastest, but needs a positive definite matrix.
    Cholesky,
}

/// A covariance matrix that is factorised once, for any number of draws of
/// [`multivariate_normal`](Generator::multivariate_normal).
#[derive(Debug)]
pub struct Covariance {
    matrix: Array,
    factor: Array,
}

impl Covariance {
    /// Factorises `matrix`, in its own dtype if that is f32 or f64.
    ///
    /// # Errors
    /// If it is not one real square matrix, or for [`Factoring::Cholesky`] not positive definite.
    pub fn new(matrix: &Array, factoring: Factoring) -> Result<Self> {
        let factorised = || {
            if !matches!(*matrix.shape(), [rows, columns] if rows == columns) {
                bail!(Shape, "it must be a square matrix, but has shape {}", Tuple(matrix.shape()));
            }
            let dtype = match matrix.dtype().kind() {
                Kind::Complex => bail!(DType, "it is {}, but must be real", matrix.dtype()),
                Kind::Float => matrix.dtype().widened(),
                _ => matrix.device().info().default_float(),
            };
            let matrix = matrix.cast(dtype)?.try_copy(Order::C)?;
            let scaled = |vectors, values| f::multiply(vectors, f::sqrt(&f::abs(&values)?)?);
            let factor = match factoring {
                Factoring::Svd => svd(&matrix, Basis::Reduced).and_then(|(u, s, _)| scaled(u, s)),
                Factoring::Eigh => eigh(&matrix, Triangle::Lower).and_then(|(w, v)| scaled(v, w)),
                Factoring::Cholesky => cholesky(&matrix, Triangle::Lower),
            };
            Ok(Self { matrix, factor: factor? })
        };
        factorised().during("covariance")
    }

    /// Whether the matrix is symmetric and positive semidefinite, so that draws have it as their
    /// covariance. `tolerance` is both absolute and relative, and comes on top of rounding. This
    /// waits for the device.
    ///
    /// # Errors
    /// If the device fails.
    pub fn is_valid(&self, tolerance: f64) -> Result<bool> {
        if self.matrix.size() == 0 {
            return Ok(true);
        }
        let magnitudes = f::abs(&self.matrix)?;
        let rounding = 16.0 * self.matrix.shape()[0] as f64 * self.matrix.dtype().epsilon();
        let rounding = f::multiply(magnitudes.max(..)?, rounding)?;
        let allowed = f::add(f::multiply(f::add(magnitudes, 1)?, tolerance)?, rounding)?;
        let error = f::subtract(self.factor.matmul(&self.factor.transpose())?, &self.matrix)?;
        f::less_equal(f::abs(&error)?, allowed)?.all(..)?.item()
    }
}

/// # Random vectors: normal
impl Generator {
    /// Normal vectors with this `mean` and `covariance`, along a last axis that follows `shape`.
    ///
    /// # Errors
    /// If `mean` is not a real vector as long as the matrix, or `dtype` is no real float.
    ///
    /// ```
    /// use gpuarray::DType;
    /// use gpuarray::random::{Covariance, Factoring, Generator};
    /// let cpu = gpuarray::device("cpu")?;
    /// let matrix = cpu.from_slice(&[1.0, 0.9, 0.9, 1.0])?.reshape((2, 2))?;
    /// let covariance = Covariance::new(&matrix, Factoring::Cholesky)?;
    /// let mean = cpu.zeros(2, DType::F64)?;
    /// let x = Generator::new(cpu, 1).multivariate_normal(&mean, &covariance, 9000, DType::F64)?;
    /// assert!((x.prod(1)?.mean(..)?.item::<f64>()? - 0.9).abs() < 0.05);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn multivariate_normal(
        &mut self,
        mean: &Array,
        covariance: &Covariance,
        shape: impl Into<Shape>,
        dtype: DType,
    ) -> Result<Array> {
        let (shape, n) = (shape.into(), covariance.factor.shape()[0]);
        self.or_rewind("multivariate_normal", |rng| {
            if mean.shape() != [n] {
                bail!(Shape, "the mean must have shape ({n},), but has {}", Tuple(mean.shape()));
            } else if mean.dtype().is_complex() {
                bail!(DType, "the mean is {}, but must be real", mean.dtype());
            } else if dtype.kind() != Kind::Float {
                bail!(DType, "cannot draw {dtype}; choose a real floating-point dtype");
            }
            let (extents, work) = (with_components(&shape, n, dtype)?, dtype.widened());
            let rows = extents[..extents.len() - 1].iter().product::<usize>();
            let factor = covariance.factor.cast(work)?.transpose();
            let vectors =
                f::add(rng.normal(0, 1, (rows, n), work)?.matmul(&factor)?, mean.cast(work)?)?;
            vectors.reshape(&extents[..])?.cast(dtype)?.try_copy(shape.order())
        })
    }
}
