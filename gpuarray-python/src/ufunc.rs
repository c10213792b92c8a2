//! The rows of the op tables as callable objects, and the base of `gpuarray.ufunc`.

use gpuarray::{Operand, Ufunc};
use gpuarray_core::internal::Operation;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use smallvec::SmallVec;

use crate::array::{PyArray, ScalarArray};
use crate::convert::{ArrayLike, Returned, Term, is_plain, operand};
use crate::{released_if_waiting, selections};

type Answer<'py> = PyResult<Bound<'py, PyAny>>;
type Operands<'a> = SmallVec<[Operand<'a>; 3]>;

/// A row of a table. Operands that are on the host join the others.
#[pyclass(module = "gpuarray._core", frozen)]
pub struct Row(pub Ufunc);

impl Row {
    /// At least one of them is an array.
    fn operands<'a>(&self, objects: &'a [Bound<PyAny>]) -> PyResult<Operands<'a>> {
        let (name, nin) = (self.0.name(), self.0.nin());
        if objects.len() != nin {
            let given = objects.len();
            return Err(PyTypeError::new_err(format!("{name}: takes {nin} operands, not {given}")));
        }
        let mut operands = Operands::new();
        if let Some(array) = objects.iter().find_map(|object| object.cast::<PyArray>().ok()) {
            let array = array.get().array(array.py())?;
            for object in objects {
                operands.push(operand(object, Some(array))?);
            }
            return Ok(operands);
        }
        let terms = objects.iter().map(|object| Term::beside(object, None));
        let mut terms: SmallVec<[_; 3]> = terms.collect::<PyResult<_>>()?;
        if terms.iter().all(|term| matches!(term, Term::Scalar(_))) {
            terms[0] = Term::Array(ArrayLike::on(&objects[0], None)?.0);
        }
        Ok(terms.into_iter().map(Into::into).collect())
    }
}

#[pymethods]
impl Row {
    #[pyo3(signature = (*objects))]
    fn __call__<'py>(&self, objects: &Bound<'py, PyTuple>) -> Answer<'py> {
        let (py, operation) = (objects.py(), Operation::Ufunc(self.0));
        let objects: SmallVec<[_; 3]> = objects.iter().collect();
        if self.0.nout() > 1 {
            let operands = self.operands(&objects)?;
            return released_if_waiting(py, || self.0.call(&operands))?.into_python(py);
        }
        match &objects[..] {
            [a] if selections::is_uncounted(a) => {
                selections::apply(operation, [a])?.into_python(py)
            }
            [a, b] if objects.iter().any(selections::is_uncounted) => {
                selections::apply(operation, [a, b])?.into_python(py)
            }
            _ => {
                let operands = self.operands(&objects)?;
                released_if_waiting(py, || operation.of(&operands))?.into_python(py)
            }
        }
    }

    /// The dtypes to which a call casts these operands, and then those of its results.
    #[pyo3(signature = (*objects))]
    fn signature_for<'py>(&self, objects: &Bound<'py, PyTuple>) -> Answer<'py> {
        let (py, objects) = (objects.py(), Vec::from_iter(objects));
        let operands = self.operands(&objects)?;
        released_if_waiting(py, || self.0.signature_for(&operands))?.into_python(py)
    }

    /// The names of the dtypes in each signature that it has.
    #[getter]
    fn signatures(&self) -> Vec<Vec<&'static str>> {
        self.0.signatures().map(|dtypes| dtypes.iter().map(|it| it.name()).collect()).collect()
    }

    /// Its names among the ufuncs, with the main one first. It may have none.
    #[getter]
    fn names(&self) -> Vec<&'static str> {
        self.0.for_python().1.to_vec()
    }

    #[getter]
    fn doc(&self) -> &'static str {
        self.0.for_python().0
    }

    #[getter]
    fn nin(&self) -> usize {
        self.0.nin()
    }

    #[getter]
    fn nout(&self) -> usize {
        self.0.nout()
    }

    #[getter]
    fn identity<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.0.identity().map(|identity| identity.into_python(py)).transpose()
    }
}

/// The base of `gpuarray.ufunc`. A plain call of a [`Row`] runs no Python; others go to `_unusual`.
#[pyclass(module = "gpuarray._core", frozen, subclass)]
struct Dispatcher(Option<Row>);

#[pymethods]
impl Dispatcher {
    #[new]
    #[pyo3(signature = (row, _name, /))]
    fn new(row: &Bound<PyAny>, _name: &str) -> Self {
        Self(row.cast::<Row>().ok().map(|row| Row(row.get().0)))
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> Answer<'py> {
        let is_usual = |each: &Bound<PyAny>| is_plain(each) && !is_of_subclass(each);
        let is_plain = kwargs.is_none() && args.iter_borrowed().all(|each| is_usual(&each));
        match &this.get().0 {
            Some(row) if is_plain && args.len() == row.0.nin() => row.__call__(args),
            _ => this.call_method(pyo3::intern!(this.py(), "_unusual"), args, kwargs),
        }
    }
}

#[inline]
fn is_of_subclass(object: &Bound<PyAny>) -> bool {
    let is_own =
        object.is_exact_instance_of::<PyArray>() || object.is_exact_instance_of::<ScalarArray>();
    !is_own && object.is_instance_of::<PyArray>()
}

/// Adds `ROWS`, which has them all under their names in Rust. `UNARY` and `BINARY` have those with
/// one result, by their number of operands.
pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Dispatcher>()?;
    for (name, nin) in [("ROWS", None), ("UNARY", Some(1)), ("BINARY", Some(2))] {
        let rows = PyDict::new(module.py());
        let belongs = |row: &Ufunc| nin.is_none_or(|nin| (row.nin(), row.nout()) == (nin, 1));
        Ufunc::all().filter(belongs).try_for_each(|row| rows.set_item(row.name(), Row(row)))?;
        module.add(name, rows)?;
    }
    Ok(())
}
