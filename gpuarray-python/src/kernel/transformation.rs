//! Transformations, and the ready-made ones.

use gpuarray::kernel;
use pyo3::prelude::*;

use super::code;
use super::computation::Computation;
use super::types::{ArrayType, Declared};
use crate::convert::{Number, Type};
use crate::released;

#[pyclass(module = "gpuarray._core", frozen)]
pub struct Transformation(pub kernel::Transformation);

/// The class's methods, with one for each ready-made transformation.
macro_rules! methods {
    ($($name:ident($($argument:ident: $type:ty)?);)* {$($rest:tt)*}) => {
        #[pymethods]
        impl Transformation {
            $(
                #[staticmethod]
                fn $name(py: Python, array: &ArrayType $(, $argument: $type)?) -> PyResult<Self> {
                    let array = array.0.clone();
                    released(py, || kernel::Transformation::$name(array $(, $argument.0)?)).map(Self)
                }
            )*
            $($rest)*
        }
    };
}

methods! {
    copy();
    cast(dtype: Type);
    add_param(param: Type);
    mul_param(param: Type);
    div_param(param: Type);
    add_const(value: Number);
    mul_const(value: Number);
    div_const(value: Number);
    norm_param();
    split_complex();
    combine_complex();
    ignore();
    broadcast_param();
    {
        #[new]
        fn new(
            py: Python,
            parameters: Declared,
            preamble: &str,
            text: &str,
            convert_f16: bool,
        ) -> PyResult<Self> {
            let code = code(text, convert_f16).with_preamble(preamble);
            released(py, || kernel::Transformation::new(parameters.0, code)).map(Self)
        }

        #[staticmethod]
        fn copy_broadcasted(py: Python, output: &ArrayType, input: &ArrayType) -> PyResult<Self> {
            let (output, input) = (output.0.clone(), input.0.clone());
            released(py, || kernel::Transformation::copy_broadcasted(output, input)).map(Self)
        }

        fn with_constant(&self, py: Python, name: &str, value: Number) -> PyResult<Self> {
            released(py, || self.0.with_constant(name, value.0)).map(Self)
        }

        fn computation(&self) -> Computation {
            Computation(self.0.clone().into())
        }
    }
}
