//! Elementwise kernels and computations, among them Python's functions.

use gpuarray::Array;
use gpuarray::kernel::{self, Elementwise, Inputs, Parameter, Role};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::reduction::Reduction;
use super::transformation::Transformation;
use super::types::{ArrayType, Declared, Described, described};
use super::{Call, arrays, carrying, code, computed};
use crate::array::PyArray;
use crate::convert::{ArrayLike, Flag, Ints, Kept, Over, Returned};
use crate::functions::random::Generator;
use crate::{raised, released};

#[pyclass(module = "gpuarray._core", frozen)]
pub struct Computation(pub kernel::Computation);

#[pymethods]
impl Computation {
    /// `function` takes a dictionary of the arguments that are read, and gives the results.
    #[new]
    fn new(py: Python, parameters: Declared, function: Py<PyAny>) -> PyResult<Self> {
        let own = parameters.0.clone();
        // The core holds no lock while it calls this, so it may wait for the GIL.
        let function = move |inputs: &Inputs| {
            Python::attach(|py| results_of(function.bind(py), &own, inputs)).map_err(carrying)
        };
        released(py, || kernel::Computation::new(parameters.0, function)).map(Self)
    }

    #[staticmethod]
    fn elementwise(
        py: Python,
        parameters: Declared,
        preamble: &str,
        text: &str,
        convert_f16: bool,
    ) -> PyResult<Self> {
        let code = code(text, convert_f16).with_preamble(preamble);
        let kernel = released(py, || Elementwise::new(parameters.0, code))?;
        Ok(Self(kernel.into()))
    }

    #[staticmethod]
    fn reduce(py: Python, reduction: &Reduction, axes: Over, keepdims: Flag) -> PyResult<Self> {
        released(py, || kernel::Computation::reduce(&reduction.0, axes.kept(keepdims))).map(Self)
    }

    #[staticmethod]
    fn scan(py: Python, reduction: &Reduction, axes: Over, exclusive: bool) -> PyResult<Self> {
        released(py, || kernel::Computation::scan(&reduction.0, axes.0, exclusive)).map(Self)
    }

    #[staticmethod]
    fn transpose(py: Python, input: &ArrayType, axes: Ints) -> PyResult<Self> {
        released(py, || kernel::Computation::transpose(input.0.clone(), axes)).map(Self)
    }

    #[staticmethod]
    fn matmul(
        py: Python,
        a: &ArrayType,
        b: &ArrayType,
        transposed_a: bool,
        transposed_b: bool,
    ) -> PyResult<Self> {
        let (a, b) = (a.0.clone(), b.0.clone());
        released(py, || kernel::Computation::matmul_transposed(a, b, transposed_a, transposed_b))
            .map(Self)
    }

    #[staticmethod]
    fn fft(py: Python, input: &ArrayType, axes: Over) -> PyResult<Self> {
        released(py, || kernel::Computation::fft(input.0.clone(), axes.0)).map(Self)
    }

    #[staticmethod]
    fn fftshift(py: Python, input: &ArrayType, axes: Over) -> PyResult<Self> {
        released(py, || kernel::Computation::fftshift(input.0.clone(), axes.0)).map(Self)
    }

    #[staticmethod]
    fn roll(py: Python, input: &ArrayType, axes: Over) -> PyResult<Self> {
        released(py, || kernel::Computation::roll(input.0.clone(), axes.0)).map(Self)
    }

    #[staticmethod]
    fn norm(
        py: Python,
        input: &ArrayType,
        axes: Over,
        keepdims: Flag,
        order: f64,
    ) -> PyResult<Self> {
        released(py, || kernel::Computation::norm(input.0.clone(), axes.kept(keepdims), order))
            .map(Self)
    }

    #[staticmethod]
    fn dht(
        py: Python,
        modes: &ArrayType,
        axes: Over,
        order: usize,
        add_points: Vec<usize>,
        inverse: bool,
    ) -> PyResult<Self> {
        let modes = modes.0.clone();
        released(py, || kernel::Computation::dht(modes, axes.0, order, &add_points, inverse))
            .map(Self)
    }

    /// `draw` takes a generator and a shape, and gives the output.
    #[staticmethod]
    fn random(py: Python, output: &ArrayType, draw: Py<PyAny>) -> PyResult<Self> {
        let draw = move |stream: &mut gpuarray::random::Generator, shape: &[usize], _| {
            let drawn = |py: Python| -> PyResult<Array> {
                let given = (Generator::from(stream.clone()), PyTuple::new(py, shape)?);
                Ok(ArrayLike::on(&draw.bind(py).call1(given)?, Some(stream.device()))?.0)
            };
            Python::attach(drawn).map_err(carrying)
        };
        released(py, || kernel::Computation::random(output.0.clone(), draw)).map(Self)
    }

    fn parameters<'py>(&self, py: Python<'py>) -> PyResult<Described<'py>> {
        described(py, self.0.parameters())
    }

    fn connect(
        &self,
        py: Python,
        parameter: &str,
        transformation: &Transformation,
        connector: &str,
        names: Vec<(String, String)>,
    ) -> PyResult<Self> {
        let names: Vec<_> = names.iter().map(|(new, old)| (&new[..], &old[..])).collect();
        released(py, || self.0.connect(parameter, &transformation.0, connector, &names)).map(Self)
    }

    fn call(&self, py: Python, call: Call) -> PyResult<()> {
        computed(py, || call.run(|all| self.0.call(all)))
    }

    fn apply(&self, py: Python, call: Call) -> PyResult<Vec<PyArray>> {
        computed(py, || call.run(|all| self.0.apply(all))).map(arrays)
    }
}

fn results_of(
    function: &Bound<PyAny>,
    parameters: &[Parameter],
    inputs: &Inputs,
) -> PyResult<Vec<Array>> {
    let py = function.py();
    let named = PyDict::new(py);
    for parameter in parameters {
        let name = parameter.name();
        let value = match parameter.role() {
            Role::Output => continue,
            Role::Scalar => inputs.scalar(name).map(|number| number.into_python(py)),
            Role::Generator => inputs
                .generator(name)
                .map(|stream| Ok(Bound::new(py, Generator::from(stream))?.into_any())),
            _ => inputs.array(name).map(|array| Kept(array.view()).into_python(py)),
        };
        named.set_item(name, value.map_err(|error| raised(py, &error))??)?;
    }
    let results = function.call1((named,))?.try_iter()?;
    results.map(|result| Ok(ArrayLike::on(&result?, Some(inputs.device()))?.0)).collect()
}
