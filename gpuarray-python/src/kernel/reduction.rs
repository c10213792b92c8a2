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
        preamble: &str,
        accumulators: Vec<(String, Type, String, String, String)>,
    ) -> PyResult<Self> {
        let accumulators = accumulators.iter().map(|(name, dtype, map, combine, neutral)| {
            Accumulator::new(name, dtype.0, map, combine, neutral)
        });
        released(py, || kernel::Reduction::with_preamble(parameters.0, preamble, accumulators))
            .map(Self)
    }

    fn reduce(&self, py: Python, call: Call, axes: Over, keepdims: Flag) -> PyResult<Vec<PyArray>> {
        released(py, || call.run(|all| self.0.reduce(all, axes.kept(keepdims)))).map(arrays)
    }

    fn scan(&self, py: Python, call: Call, axis: isize, exclusive: bool) -> PyResult<Vec<PyArray>> {
        let along = if exclusive { Along::exclusive(axis) } else { axis.into() };
        released(py, || call.run(|all| self.0.scan(all, along))).map(arrays)
    }
}
