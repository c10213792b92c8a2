//! The core's results as Python's objects.

use gpuarray::{Array, DType, Scalar};
use gpuarray_core::internal::Selected;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::dtypes::numpy_dtype;
use crate::array::{PyArray, ScalarArray};

/// A result of the core.
pub trait Returned {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>>;
}

/// A result that stays an array when it has no axes, as a view or a new array does in NumPy.
pub struct Kept(pub Array);

impl Returned for Kept {
    #[inline]
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        PyArray::from(self.0).into_bound_py_any(py)
    }
}

impl Returned for Array {
    #[inline]
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        if self.ndim() > 0 {
            return Kept(self).into_python(py);
        }
        let scalar = PyClassInitializer::from(PyArray::from(self)).add_subclass(ScalarArray);
        Ok(Bound::new(py, scalar)?.into_any())
    }
}

impl Returned for Selected {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        PyArray::from(self).into_bound_py_any(py)
    }
}

impl<T: Returned> Returned for Vec<T> {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        let items = self.into_iter().map(|item| item.into_python(py));
        Ok(PyTuple::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any())
    }
}

macro_rules! tuples {
    ($(($($part:ident: $Part:ident),*))*) => {$(
        impl<$($Part: Returned),*> Returned for ($($Part),*) {
            fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
                let ($($part),*) = self;
                ($($part.into_python(py)?),*).into_bound_py_any(py)
            }
        }
    )*};
}
tuples!((a: A, b: B) (a: A, b: B, c: C) (a: A, b: B, c: C, d: D));

impl Returned for () {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        Ok(py.None().into_bound(py))
    }
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Returned for $type {
            fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
                self.into_bound_py_any(py)
            }
        }
    )*};
}
plain!(bool, usize);

impl Returned for DType {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        numpy_dtype(py, self).cloned()
    }
}

impl Returned for Scalar {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        match self {
            Self::Bool(value) => value.into_bound_py_any(py),
            Self::Int(value) => value.into_bound_py_any(py),
            Self::Float(value) => value.into_bound_py_any(py),
            Self::Complex(value) => value.into_bound_py_any(py),
            other => unreachable!("{other} is of no known kind"),
        }
    }
}
