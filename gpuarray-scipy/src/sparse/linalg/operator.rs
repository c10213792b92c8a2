//! What a solver needs of a matrix.

use gpuarray_core::{Array, DType, Kind, Result, checked as f, result_type};

use crate::sparse::SparseMatrix;
use crate::sparse::vectors::cast;

/// A matrix that is known by its products with vectors.
pub trait LinearOperator {
    /// The numbers of rows and columns.
    fn shape(&self) -> [usize; 2];

    /// The dtype of its elements.
    fn dtype(&self) -> DType;

    /// The product with a vector, which it must leave as it is.
    fn matvec(&self, x: &Array) -> Result<Array>;

    /// The product of the conjugate transpose with a vector. Only [`lsqr`](super::lsqr()) needs it.
    fn rmatvec(&self, x: &Array) -> Result<Array> {
        bail!(Unsupported, "the operator has no `rmatvec` to apply to {x:?}; implement that")
    }
}

impl LinearOperator for SparseMatrix {
    fn shape(&self) -> [usize; 2] {
        self.shape()
    }

    fn dtype(&self) -> DType {
        self.dtype()
    }

    fn matvec(&self, x: &Array) -> Result<Array> {
        self.matmul_dense(x)
    }

    fn rmatvec(&self, x: &Array) -> Result<Array> {
        conjugate(&self.rmatmul_dense(&conjugate(x)?)?)
    }
}

/// A dense matrix. With other than two axes, its products are errors.
impl LinearOperator for Array {
    fn shape(&self) -> [usize; 2] {
        [self.shape().first(), self.shape().last()].map(|extent| extent.map_or(1, |&it| it))
    }

    fn dtype(&self) -> DType {
        self.dtype()
    }

    fn matvec(&self, x: &Array) -> Result<Array> {
        as_matrix(self)?.matmul(x)
    }

    fn rmatvec(&self, x: &Array) -> Result<Array> {
        conjugate(&conjugate(x)?.matmul(as_matrix(self)?)?)
    }
}

fn as_matrix(array: &Array) -> Result<&Array> {
    if array.ndim() != 2 {
        bail!(Shape, "an operator must have two axes, unlike {array:?}");
    }
    Ok(array)
}

pub(super) fn conjugate(x: &Array) -> Result<Array> {
    if x.dtype().kind() == Kind::Complex { f::conj(x) } else { Ok(x.view()) }
}

/// The sum of `conj(a) * b`.
pub(super) fn inner(a: &Array, b: &Array) -> Result<Array> {
    f::multiply(conjugate(a)?, b)?.sum(..)
}

pub(super) fn norm(x: &Array) -> Result<Array> {
    x.vector_norm(.., 2)
}

/// `x / length`, or `x` itself where that is zero.
pub(super) fn normalised(x: &Array, length: &Array) -> Result<Array> {
    f::divide(x, f::select(&f::equal(length, 0)?, 1, length)?)
}

/// The floating-point dtype to compute in, for operands like `x` and of the `others`.
pub(super) fn working_dtype(x: &Array, others: &[DType]) -> Result<DType> {
    Ok(match result_type(&[&[x.dtype()], others].concat())? {
        DType::F16 | DType::BF16 => DType::F32,
        dtype if matches!(dtype.kind(), Kind::Float | Kind::Complex) => dtype,
        _ => x.device().info().inferred(DType::F64),
    })
}

pub(super) fn epsilon(dtype: DType) -> f64 {
    if matches!(dtype, DType::F32 | DType::ComplexF32) { f32::EPSILON.into() } else { f64::EPSILON }
}

/// `x`, which must be a vector or a column with `length` elements, as a vector of `dtype`.
pub(super) fn vector(name: &str, x: &Array, length: usize, dtype: DType) -> Result<Array> {
    if x.shape() != [length] && x.shape() != [length, 1] {
        bail!(Shape, "{name} must be a vector of {length} elements, not {x:?}");
    } else if x.dtype().kind() == Kind::Complex && dtype.kind() != Kind::Complex {
        bail!(
            DType,
            "{name} is complex, but the problem is {dtype}; give the operator a complex dtype"
        );
    }
    cast(&x.reshape(length)?, dtype)
}

/// The checked product of `a` with `x`, in the dtype of `x`.
pub(super) fn apply(a: &dyn LinearOperator, x: &Array) -> Result<Array> {
    vector("the operator's product", &a.matvec(x)?, a.shape()[0], x.dtype())
}

/// The order of a square operator.
pub(super) fn order(a: &dyn LinearOperator) -> Result<usize> {
    let [rows, columns] = a.shape();
    if rows != columns {
        bail!(Shape, "expected a square matrix, but got the shape ({rows}, {columns})");
    }
    Ok(rows)
}
