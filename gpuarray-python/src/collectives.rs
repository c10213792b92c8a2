//! Communicators. Python keeps a clique's id as bytes.

use gpuarray::collectives::{self, CliqueId, ReduceOp};
use gpuarray::{Array, Result};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::array::PyArray;
use crate::convert::{ArrayLike, Returned, worded};
use crate::device::{Place, PyDevice};
use crate::released;

worded!(Op(ReduceOp):
    "sum" => ReduceOp::Sum, "prod" => ReduceOp::Prod, "max" => ReduceOp::Max, "min" => ReduceOp::Min,
);

/// It is `None` only while it is dropped.
#[pyclass(module = "gpuarray._core", frozen)]
struct Communicator(Option<collectives::Communicator>);

type Object<'py> = Bound<'py, PyAny>;

impl Communicator {
    fn inner(&self) -> &collectives::Communicator {
        self.0.as_ref().expect("it has not been dropped")
    }

    /// Runs `call` without the GIL, since the other ranks may be threads that need it.
    fn run<T: Send>(
        &self,
        x: &Object,
        call: impl Send + FnOnce(&collectives::Communicator, &Array) -> Result<T>,
    ) -> PyResult<T> {
        let array = ArrayLike::on(x, Some(self.inner().device()))?;
        released(x.py(), || call(self.inner(), &array))
    }
}

impl Drop for Communicator {
    fn drop(&mut self) {
        let inner = self.0.take();
        Python::try_attach(|py| py.detach(|| drop(inner)));
    }
}

#[pymethods]
impl Communicator {
    #[new]
    fn new(py: Python, id: [u8; 128], rank: usize, size: usize, device: Place) -> PyResult<Self> {
        let join =
            || collectives::Communicator::new(device.0, CliqueId::from_bytes(id), rank, size);
        Ok(Self(Some(released(py, join)?)))
    }

    #[getter]
    fn device(&self) -> PyDevice {
        PyDevice(self.inner().device())
    }

    #[getter]
    fn rank(&self) -> usize {
        self.inner().rank()
    }

    #[getter]
    fn size(&self) -> usize {
        self.inner().size()
    }

    fn all_reduce<'py>(&self, x: &Object<'py>, op: Op) -> PyResult<Object<'py>> {
        self.run(x, |ranks, array| ranks.all_reduce(array, op.0))?.into_python(x.py())
    }

    fn reduce<'py>(&self, x: &Object<'py>, op: Op, root: usize) -> PyResult<Option<Object<'py>>> {
        let total = self.run(x, |ranks, array| ranks.reduce(array, op.0, root))?;
        total.map(|total| total.into_python(x.py())).transpose()
    }

    fn reduce_scatter(&self, x: &Object, op: Op) -> PyResult<PyArray> {
        self.run(x, |ranks, array| ranks.reduce_scatter(array, op.0)).map(PyArray::from)
    }

    fn all_gather(&self, x: &Object) -> PyResult<PyArray> {
        self.run(x, collectives::Communicator::all_gather).map(PyArray::from)
    }

    fn broadcast(&self, x: &Bound<PyArray>, root: usize) -> PyResult<()> {
        self.run(x.as_any(), |ranks, array| ranks.broadcast(array, root))
    }
}

#[pyfunction]
fn new_clique_id(py: Python<'_>, device: Place) -> PyResult<Bound<'_, PyBytes>> {
    Ok(PyBytes::new(py, &released(py, || CliqueId::new(device.0))?.to_bytes()))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Communicator>()?;
    module.add_function(wrap_pyfunction!(new_clique_id, module)?)
}
