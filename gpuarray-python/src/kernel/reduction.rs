//! Reductions and scans with a user's operator.

use gpuarray::Along;
use gpuarray::kernel::{self, Accumulator};
use pyo3::prelude::*;

use super::types::Declared;
use super::{Call, arrays};
use crate::array::PyArray;
use crate::convert::{Flag, Over, Type};
use crate::released;

#[pyclass(module = "gpuarray._core", frozen)]
pub struct Reduction(pub kernel::Reduction);

#[pymethods]
impl Reduction {
    #[new]
    fn new(
        py: Python,
        parameters: Declared,
        accumulators: Vec<(String, Type, String, String, String)>,
    ) -> PyResult<Self> {
        let accumulators = accumulators.iter().map(|(name, dtype, map, combine, neutral)| {
            Accumulator::new(name, dtype.0, map, combine, neutral)
        });
        released(py, || kernel::Reduction::new(parameters.0, accumulators)).map(Self)
    }

    fn reduce(&self, py: Python, call: Call, axes: Over, keepdims: Flag) -> PyResult<Vec<PyArray>> {
        released(py, || self.0.reduce(call.arguments()?, axes.kept(keepdims))).map(arrays)
    }

    fn scan(&self, py: Python, call: Call, axis: isize, exclusive: bool) -> PyResult<Vec<PyArray>> {
        let along = if exclusive { Along::exclusive(axis) } else { axis.into() };
        released(py, || self.0.scan(call.arguments()?, along)).map(arrays)
    }
}
