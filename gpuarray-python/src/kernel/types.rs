//! Array types and parameters.

use gpuarray::kernel::{self, Parameter, Role};
use gpuarray::{DType, Loss};
use pyo3::prelude::*;

use crate::array::PyArray;
use crate::convert::{Ints, Memory, Number, Returned, Type, extracted, worded};
use crate::device::{Place, PyDevice};
use crate::released;

#[pyclass(module = "gpuarray._core", frozen, eq)]
#[derive(PartialEq)]
pub struct ArrayType(pub kernel::ArrayType);

#[pymethods]
impl ArrayType {
    #[new]
    fn new(
        py: Python,
        dtype: Type,
        ndim: Option<usize>,
        shape: Option<Ints>,
        broadcastable: Option<Ints>,
        device: Option<Place>,
    ) -> PyResult<Self> {
        released(py, || {
            let ranked = match (shape, ndim) {
                (Some(shape), _) => kernel::ArrayType::fixed(dtype.0, shape)?,
                (None, Some(ndim)) => kernel::ArrayType::new(dtype.0, ndim)?,
                (None, None) => dtype.0.into(),
            };
            let placed = device.into_iter().fold(ranked, |made, device| made.on(device.0));
            broadcastable.into_iter().try_fold(placed, kernel::ArrayType::broadcastable).map(Self)
        })
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.0.dtype().into_python(py)
    }

    #[getter]
    fn extents(&self) -> Option<Vec<Option<usize>>> {
        self.0.extents().map(<[_]>::to_vec)
    }

    #[getter]
    fn device(&self) -> Option<PyDevice> {
        self.0.device().map(PyDevice)
    }

    fn with_dtype(&self, dtype: Type) -> Self {
        Self(self.0.with_dtype(dtype.0))
    }

    fn check(&self, py: Python, array: &PyArray) -> PyResult<()> {
        let array = array.array(py)?;
        released(py, || self.0.check(array))
    }

    fn empty(&self, py: Python, shape: Ints, order: Memory, device: Place) -> PyResult<PyArray> {
        released(py, || self.0.empty(device.0, shape.shape(order))).map(PyArray::from)
    }
}

worded!(Use(Role):
    "input" => Role::Input, "output" => Role::Output, "in_out" => Role::InOut, "scalar" => Role::Scalar,
    "generator" => Role::Generator,
);

/// Parameters, each given as its name, role, type and default.
pub struct Declared(pub Vec<Parameter>);

extracted!(Declared, |object| {
    let given: Vec<(String, Use, Bound<ArrayType>, Option<Number>)> = object.extract()?;
    let parameters = given.into_iter().map(|(name, role, array_type, default)| {
        let array_type = array_type.get().0.clone();
        match (role.0, default) {
            (Role::Input, _) => Parameter::input(name, array_type),
            (Role::Output, _) => Parameter::output(name, array_type),
            (Role::InOut, _) => Parameter::in_out(name, array_type),
            (Role::Generator, _) => Parameter::generator(name),
            (_, Some(default)) => Parameter::scalar_or(name, array_type.dtype(), default.0),
            (_, None) => Parameter::scalar(name, array_type.dtype()),
        }
    });
    Ok(Self(parameters.collect()))
});

/// Parameters in the form that [`Declared`] takes.
pub type Described<'py> = Vec<(String, &'static str, ArrayType, Option<Bound<'py, PyAny>>)>;

pub fn described<'py>(py: Python<'py>, parameters: &[Parameter]) -> PyResult<Described<'py>> {
    let describe = |parameter: &Parameter| {
        let role = match parameter.role() {
            Role::Input => "input",
            Role::Output => "output",
            Role::InOut => "in_out",
            Role::Generator => "generator",
            _ => "scalar",
        };
        let default = parameter.default_value().map(|value| value.into_python(py)).transpose()?;
        Ok((parameter.name().into(), role, ArrayType(parameter.array_type().clone()), default))
    };
    parameters.iter().map(describe).collect()
}

/// An output's dtype, and whether it drops an imaginary part.
#[pyfunction]
pub fn derive_out_dtype(
    py: Python<'_>,
    out: Option<Type>,
    inputs: Vec<Type>,
) -> PyResult<(Bound<'_, PyAny>, bool)> {
    let inputs: Vec<_> = inputs.iter().map(|dtype| dtype.0).collect();
    let (dtype, loss) = released(py, || gpuarray::derive_out_dtype(out.map(|it| it.0), &inputs))?;
    Ok((dtype.into_python(py)?, loss == Some(Loss::ImaginaryPart)))
}

/// Each dtype, with its typecode and its name in kernels.
#[pyfunction]
pub fn c_types(py: Python<'_>) -> PyResult<Vec<(Bound<'_, PyAny>, i32, &'static str)>> {
    let row = |&dtype: &DType| Ok((dtype.into_python(py)?, dtype.typecode(), dtype.c_name()));
    DType::ALL.iter().map(row).collect()
}
