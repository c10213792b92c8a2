//! The rows of the op table as callable objects, and the base of `gpuarray.ufunc`.

use gpuarray_core::internal::{BinaryOp, Operation, UnaryOp, binary, unary};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::array::PyArray;
use crate::convert::{ArrayLike, Returned, Term, is_plain, operand};
use crate::{released_if_waiting, selections};

/// A row of the table that takes one array.
#[pyclass(module = "gpuarray._core", frozen)]
struct Unary(UnaryOp);

#[pymethods]
impl Unary {
    fn __call__<'py>(&self, x: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        if let Ok(array) = x.cast::<PyArray>() {
            return PyArray::unary(array, self.0);
        }
        let (py, array) = (x.py(), ArrayLike::on(x, None)?);
        released_if_waiting(py, || unary(self.0, &array))?.into_python(py)
    }
}

/// A row of the table that takes two operands. One that is on the host joins the other.
#[pyclass(module = "gpuarray._core", frozen)]
struct Binary(BinaryOp);

#[pymethods]
impl Binary {
    fn __call__<'py>(
        &self,
        a: &Bound<'py, PyAny>,
        b: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = a.py();
        if selections::is_uncounted(a) || selections::is_uncounted(b) {
            return selections::apply(Operation::Binary(self.0), [a, b])?.into_python(py);
        }
        let array = a.cast::<PyArray>().or_else(|_| b.cast()).ok();
        let array = array.map(|array| array.get().array(py)).transpose()?;
        let (left, right) = match array {
            Some(_) => (operand(a, array)?, operand(b, array)?),
            None => match (Term::beside(a, None)?, Term::beside(b, None)?) {
                (Term::Scalar(_), right @ Term::Scalar(_)) => {
                    (ArrayLike::on(a, None)?.0.into(), right.into())
                }
                (left, right) => (left.into(), right.into()),
            },
        };
        released_if_waiting(py, || binary(self.0, left, right))?.into_python(py)
    }
}

/// The base of `gpuarray.ufunc`. A plain call of a row runs no Python; others go to `_unusual`.
#[pyclass(module = "gpuarray._core", frozen, subclass)]
struct Dispatcher {
    unary: Option<Unary>,
    binary: Option<Binary>,
}

#[pymethods]
impl Dispatcher {
    #[new]
    #[pyo3(signature = (_name, plain, _summary, /))]
    fn new(_name: &str, plain: &Bound<PyAny>, _summary: &str) -> Self {
        Self {
            unary: plain.cast::<Unary>().ok().map(|row| Unary(row.get().0)),
            binary: plain.cast::<Binary>().ok().map(|row| Binary(row.get().0)),
        }
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let is_plain = kwargs.is_none() && args.iter_borrowed().all(|each| is_plain(&each));
        match (this.get(), args.len(), is_plain) {
            (Self { unary: Some(row), .. }, 1, true) => row.__call__(&*args.get_borrowed_item(0)?),
            (Self { binary: Some(row), .. }, 2, true) => {
                row.__call__(&*args.get_borrowed_item(0)?, &*args.get_borrowed_item(1)?)
            }
            _ => this.call_method(pyo3::intern!(this.py(), "_unusual"), args, kwargs),
        }
    }
}

/// Adds `UNARY` and `BINARY`, which have the rows under their Array API names.
pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Dispatcher>()?;
    let (of_one, of_two) = (PyDict::new(module.py()), PyDict::new(module.py()));
    UnaryOp::ALL.iter().try_for_each(|&op| of_one.set_item(op.name(), Unary(op)))?;
    BinaryOp::ALL.iter().try_for_each(|&op| of_two.set_item(op.name(), Binary(op)))?;
    module.add("UNARY", of_one).and_then(|()| module.add("BINARY", of_two))
}
