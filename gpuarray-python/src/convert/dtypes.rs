//! NumPy's dtypes.

use gpuarray::{DType, Device, Kind};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use super::{extracted, host_module};

/// A dtype in any of NumPy's spellings.
#[derive(Clone, Copy)]
pub struct Type(pub DType);

/// NumPy's dtype object, and its scalar type such as `float32`.
struct Objects {
    dtype: Py<PyAny>,
    scalar_type: Py<PyAny>,
}

/// Those of each of `DType::ALL` that has been used. bfloat16's are slow to import.
static USED: [PyOnceLock<Objects>; DType::ALL.len()] =
    [const { PyOnceLock::new() }; DType::ALL.len()];

/// NumPy's object for `dtype`.
pub fn numpy_dtype(py: Python<'_>, dtype: DType) -> PyResult<&Bound<'_, PyAny>> {
    let number = DType::ALL.iter().position(|&each| each == dtype).expect("all are listed");
    let objects = USED[number].get_or_try_init(py, || -> PyResult<_> {
        let dtype = host_module(py)?.call_method1("as_dtype", (dtype.name(),))?;
        Ok(Objects { scalar_type: dtype.getattr("type")?.unbind(), dtype: dtype.unbind() })
    })?;
    Ok(objects.dtype.bind(py))
}

fn among_used(object: &Bound<PyAny>) -> Option<DType> {
    let is_it = |known: &Objects| object.is(&known.dtype) || object.is(&known.scalar_type);
    let number = USED.iter().position(|objects| objects.get(object.py()).is_some_and(is_it))?;
    Some(DType::ALL[number])
}

/// The dtype of a real scalar of NumPy's own, if that dtype has been used.
pub fn of_real_scalar(object: &Bound<PyAny>) -> Option<DType> {
    let is_real = |dtype: &DType| {
        matches!(dtype, DType::F32 | DType::F64)
            || matches!(dtype.kind(), Kind::Signed | Kind::Unsigned)
    };
    among_used(object.get_type().as_any()).filter(is_real)
}

extracted!(Type, |object| {
    if let Some(dtype) = among_used(&object) {
        return Ok(Self(dtype));
    }
    let py = object.py();
    let native = host_module(py)?.call_method1(intern!(py, "as_dtype"), (object,))?;
    if let Some(dtype) = among_used(&native) {
        return Ok(Self(dtype));
    }
    let name = native.getattr("name")?.extract::<String>()?;
    let dtype = DType::ALL.iter().find(|dtype| dtype.name() == name);
    let dtype = *dtype.expect("`as_dtype` gives only these");
    numpy_dtype(py, dtype).map(|_| Self(dtype))
});

/// A dtype, or `None` for the default float of the device on which an array is made.
#[derive(Clone, Copy)]
pub struct TypeOrDefault(Option<Type>);

extracted!(TypeOrDefault, |object| object.extract().map(Self));

impl TypeOrDefault {
    pub fn on(self, device: Device) -> DType {
        self.0.map_or(device.info().default_float(), |dtype| dtype.0)
    }
}
