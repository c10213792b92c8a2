//! NumPy's warning about a cast that drops imaginary parts.

use gpuarray::{Array, DType, Kind};
use pyo3::prelude::*;

use super::{ArrayLike, Term, Type};
use crate::array::PyArray;

/// One end of a cast. It has no dtype if it is a weak number, or was left to a default.
pub trait Typed {
    fn typed(&self) -> Option<DType>;
}

macro_rules! typed {
    ($($type:ty: |$this:ident| $body:expr;)*) => {$(
        impl Typed for $type {
            #[inline]
            fn typed(&self) -> Option<DType> {
                let $this = self;
                $body
            }
        }
    )*};
}

typed! {
    Array: |array| Some(array.dtype());
    ArrayLike: |array| Some(array.dtype());
    PyArray: |array| Some(array.element_type());
    Type: |dtype| Some(dtype.0);
    Option<Type>: |dtype| dtype.map(|dtype| dtype.0);
    Term: |term| if let Term::Array(array) = term { array.typed() } else { None };
}

/// Call this before the work, so that a warning which is raised as an error leaves nothing written.
#[inline]
pub fn warn_of_cast(py: Python, from: &impl Typed, to: &impl Typed) -> PyResult<()> {
    let drops = |to: DType| !matches!(to.kind(), Kind::Complex | Kind::Bool);
    if from.typed().is_some_and(|from| from.kind() == Kind::Complex)
        && to.typed().is_some_and(drops)
    {
        py.import("gpuarray._support.errors")?.call_method0("warn_of_dropped_parts")?;
    }
    Ok(())
}
