//! The discrete harmonic transform.

use gpuarray::dht;
use pyo3::prelude::*;

use crate::array::PyArray;
use crate::convert::{ArrayLike, Over, TypeOrDefault};
use crate::device::Place;
use crate::released;

#[pyclass(module = "gpuarray._core", frozen)]
pub struct Dht(dht::Dht);

#[pymethods]
impl Dht {
    #[new]
    fn new(py: Python, modes: usize, order: usize, add_points: usize) -> PyResult<Self> {
        released(py, || dht::Dht::new(modes, order, add_points)).map(Self)
    }

    #[getter]
    fn modes(&self) -> usize {
        self.0.modes()
    }

    #[getter]
    fn points(&self) -> usize {
        self.0.points()
    }

    fn grid(&self, py: Python, dtype: TypeOrDefault, device: Place) -> PyResult<PyArray> {
        released(py, || self.0.grid(device.0, dtype.on(device.0))).map(PyArray::from)
    }

    fn weights(&self, py: Python, dtype: TypeOrDefault, device: Place) -> PyResult<PyArray> {
        released(py, || self.0.weights(device.0, dtype.on(device.0))).map(PyArray::from)
    }

    fn forward(&self, py: Python, samples: ArrayLike, axes: Over) -> PyResult<PyArray> {
        released(py, || self.0.forward(&samples, axes.0)).map(PyArray::from)
    }

    fn inverse(&self, py: Python, modes: ArrayLike, axes: Over) -> PyResult<PyArray> {
        released(py, || self.0.inverse(&modes, axes.0)).map(PyArray::from)
    }
}

functions! {
    harmonic(mode: usize, x: ArrayLike) => dht::harmonic(mode, &x);
}
