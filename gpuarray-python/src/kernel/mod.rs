//! Handles to users' kernels, which `gpuarray.kernel` wraps.

mod call;
mod computation;
mod raw;
mod reduction;
mod transformation;
mod types;

use std::cell::Cell;

use gpuarray::kernel::{Arguments, Code};
use gpuarray::{Array, Error, ErrorKind, Operand, Result};
use pyo3::prelude::*;

use self::call::Call;
use crate::array::PyArray;
use crate::convert::Term;
use crate::released;

thread_local! {
    /// What a user's function has raised, while the error that stands for it crosses the core.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// The error that makes [`computed`] raise `exception`.
fn carrying(exception: PyErr) -> Error {
    RAISED.set(Some(exception));
    Error::new(ErrorKind::Value, "the function raised an exception")
}

/// Runs `work` without the GIL, where it may call a user's function.
fn computed<T: Send>(py: Python, work: impl Send + FnOnce() -> Result<T>) -> PyResult<T> {
    released(py, work).map_err(|error| RAISED.take().unwrap_or(error))
}

fn arguments(terms: Vec<Term>) -> Arguments<'static> {
    terms.into_iter().map(Operand::from).collect::<Vec<_>>().into()
}

fn arrays(results: Vec<Array>) -> Vec<PyArray> {
    results.into_iter().map(PyArray::from).collect()
}

fn code(text: &str, convert_f16: bool) -> Code<'_> {
    if convert_f16 { Code::convert_f16(text) } else { text.into() }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<computation::Computation>()?;
    module.add_class::<raw::RawElementwise>()?;
    module.add_class::<raw::RawKernel>()?;
    module.add_class::<reduction::Reduction>()?;
    module.add_class::<transformation::Transformation>()?;
    module.add_class::<types::ArrayType>()?;
    module.add_function(wrap_pyfunction!(types::derive_out_dtype, module)?)?;
    module.add_function(wrap_pyfunction!(types::c_types, module)?)
}
