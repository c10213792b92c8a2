//! What stands between the brackets of `a[...]`.

use gpuarray::{Index, Kind, Scalar};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyOverflowError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PySlice, PyTuple};

use crate::array::{PyArray, ScalarArray};
use crate::convert::{extracted, host_module};
use crate::raised;

pub struct Key {
    pub items: Vec<Index>,
    pub has_ellipsis: bool,
}

extracted!(Key, |object| {
    let objects: Vec<_> = match object.cast::<PyTuple>() {
        Ok(tuple) => tuple.iter().collect(),
        Err(_) => vec![object.to_owned()],
    };
    let has_ellipsis = objects.iter().any(|item| item.is(object.py().Ellipsis()));
    Ok(Self { items: objects.iter().map(item).collect::<PyResult<_>>()?, has_ellipsis })
});

/// One item.
pub struct Item(pub Index);

extracted!(Item, |object| item(&object).map(Self));

fn item(object: &Bound<PyAny>) -> PyResult<Index> {
    let py = object.py();
    if object.is_instance_of::<PySlice>() {
        let part = |name| match object.getattr(name)? {
            part if part.is_none() => Ok(None),
            part => saturated(&part).map(Some),
        };
        let [start, stop] = [intern!(py, "start"), intern!(py, "stop")].map(part);
        Ok(Index::slice(start?, stop?, part(intern!(py, "step"))?.unwrap_or(1)))
    } else if object.is_instance_of::<PyBool>() {
        object.extract::<bool>().map(Index::from)
    } else if object.is_instance_of::<PyInt>() {
        saturated(object).map(Index::from)
    } else if object.is_none() {
        Ok(Index::NEW_AXIS)
    } else if object.is(py.Ellipsis()) {
        Ok(Index::ELLIPSIS)
    } else if let Ok(array) = object.cast::<PyArray>() {
        let is_integer = matches!(array.get().0.dtype().kind(), Kind::Signed | Kind::Unsigned);
        // NumPy's integer scalars, such as an argmax, index as numbers do and give views.
        if is_integer
            && object.is_instance_of::<ScalarArray>()
            && let Scalar::Int(number) = array.get().scalar(py)?
        {
            return Ok(isize::try_from(number).unwrap_or(isize::MAX).into());
        }
        Ok(Index::from(&array.get().0))
    } else {
        on_host(&host_module(py)?.call_method1("as_index", (object,))?)
    }
}

/// An integer, which is out of every range if it is out of that of `isize`.
fn saturated(object: &Bound<PyAny>) -> PyResult<isize> {
    match object.extract::<isize>() {
        Err(error) if error.is_instance_of::<PyOverflowError>(object.py()) => {
            Ok(if object.lt(0)? { -isize::MAX } else { isize::MAX })
        }
        extracted => extracted,
    }
}

/// What `as_index` gives: an integer, or a shape with flat int64 indices or a flat uint8 mask.
fn on_host(made: &Bound<PyAny>) -> PyResult<Index> {
    let py = made.py();
    let Ok((shape, flat)) = made.extract::<(Vec<usize>, Bound<PyAny>)>() else { return item(made) };
    let index = match PyBuffer::<u8>::get(&flat) {
        Ok(mask) => {
            Index::array(&mask.to_vec(py)?.iter().map(|&byte| byte != 0).collect::<Vec<_>>(), shape)
        }
        Err(_) => Index::array(&PyBuffer::<i64>::get(&flat)?.to_vec(py)?, shape),
    };
    index.map_err(|error| raised(py, &error))
}
