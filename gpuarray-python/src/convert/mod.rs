//! Python's objects as the core's arguments. [`results`] goes the other way.
//!
//! What is rare or slow, such as a list for an array, is left to `gpuarray._support.host`.

mod casts;
mod dtypes;
mod operands;
mod options;
mod results;

pub use casts::warn_of_cast;
pub use dtypes::{Type, TypeOrDefault, numpy_dtype};
pub use operands::{ArrayLike, Arrays, Number, Term, Viewed, is_plain, operand};
pub use options::{Flag, Ints, Memory, Over};
use pyo3::prelude::*;
pub use results::{Kept, Returned};

use crate::imports::Import;

pub fn host_module(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static HOST: Import = Import::new("gpuarray._support.host");
    HOST.get(py)
}

/// Implements `FromPyObject` from a function of the object.
macro_rules! extracted {
    ($type:ty, |$object:ident| $body:expr) => {
        impl<'py> pyo3::FromPyObject<'_, 'py> for $type {
            type Error = pyo3::PyErr;

            fn extract($object: pyo3::Borrowed<'_, 'py, pyo3::PyAny>) -> pyo3::PyResult<Self> {
                $body
            }
        }
    };
}
pub(crate) use extracted;

/// Declares an argument that is one of a few words.
macro_rules! worded {
    ($Name:ident($type:ty): $($word:literal => $value:expr),+ $(,)?) => {
        pub struct $Name(pub $type);

        $crate::convert::extracted!($Name, |object| match object.extract::<&str>()? {
            $($word => Ok(Self($value)),)+
            other => Err(pyo3::exceptions::PyValueError::new_err(format!(
                "expected one of {:?}, but got {other:?}",
                [$($word),+]
            ))),
        });
    };
}
pub(crate) use worded;
