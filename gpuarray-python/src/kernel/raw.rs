//! Kernels in unrestricted C. Python has no `unsafe`, so their docstrings state the contract.

use gpuarray::kernel::{self, Grid, Source};
use pyo3::prelude::*;

use super::types::Declared;
use super::{Call, arguments, arrays, code};
use crate::array::PyArray;
use crate::convert::{Term, worded};
use crate::device::{Place, PyDevice};
use crate::released;

#[pyclass(module = "gpuarray._core", frozen)]
pub struct RawElementwise(kernel::RawElementwise);

#[pymethods]
impl RawElementwise {
    #[new]
    fn new(
        py: Python,
        parameters: Declared,
        preamble: &str,
        text: &str,
        convert_f16: bool,
    ) -> PyResult<Self> {
        let code = code(text, convert_f16);
        released(py, || kernel::RawElementwise::new(parameters.0, preamble, code)).map(Self)
    }

    fn call(&self, py: Python, call: Call) -> PyResult<()> {
        // SAFETY: whoever wrote the code vouches for it, as `gpuarray.kernel` asks of them.
        released(py, || call.run(|all| unsafe { self.0.call(all) }))
    }

    fn apply(&self, py: Python, call: Call) -> PyResult<Vec<PyArray>> {
        // SAFETY: as in `call`.
        released(py, || call.run(|all| unsafe { self.0.apply(all) })).map(arrays)
    }
}

worded!(Language(fn(&str) -> Source<'_>):
    "cluda" => |text| text.into(),
    "cuda" => |text| Source::cuda(text),
    "opencl" => |text| Source::opencl(text),
);

#[pyclass(module = "gpuarray._core", frozen)]
pub struct RawKernel(kernel::RawKernel);

#[pymethods]
impl RawKernel {
    #[new]
    fn new(
        py: Python,
        source: &str,
        name: &str,
        parameters: Declared,
        language: Language,
        device: Place,
    ) -> PyResult<Self> {
        let source = language.0(source);
        released(py, || kernel::RawKernel::new(device.0, source, name, parameters.0)).map(Self)
    }

    #[getter]
    fn device(&self) -> PyDevice {
        PyDevice(self.0.device())
    }

    /// The largest group, the preferred multiple, and the local memory that the source declares.
    #[getter]
    fn info(&self) -> (usize, usize, usize) {
        let info = self.0.info();
        (info.max_group_size, info.preferred_group_multiple, info.local_memory)
    }

    /// The groups, and the threads in each.
    fn grid_for(&self, n: usize) -> (usize, usize) {
        let grid = self.0.grid_for(n);
        (grid.groups()[0], grid.group_shape()[0])
    }

    fn launch(
        &self,
        py: Python,
        groups: [usize; 3],
        group_shape: [usize; 3],
        local_bytes: usize,
        terms: Vec<Term>,
    ) -> PyResult<()> {
        let grid = Grid::new(groups, group_shape).with_local_bytes(local_bytes);
        // SAFETY: whoever wrote the kernel vouches for it, as `gpuarray.kernel` asks of them.
        released(py, || unsafe { self.0.launch_on(grid, arguments(terms)) })
    }
}
