//! What stands between the brackets of `a[...]`.

use gpuarray::{DType, Index, Kind, Scalar};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyOverflowError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyEllipsis, PyInt, PySlice, PyTuple};
use smallvec::SmallVec;

use crate::array::{PyArray, ScalarArray};
use crate::convert::{extracted, host_module};
use crate::{raised, released, released_if_waiting};

#[derive(Default)]
pub struct Key {
    pub items: SmallVec<[Index; 3]>,
    pub has_ellipsis: bool,
    /// Whether an item is a mask on the device.
    pub has_mask: bool,
    /// Whether an item is neither that nor one of Python's own, and so may be a long array on the host.
    may_be_long: bool,
}

extracted!(Key, |object| {
    let mut key = Self::default();
    match object.cast::<PyTuple>() {
        Ok(tuple) => tuple.iter_borrowed().try_for_each(|item| key.push(&item))?,
        Err(_) => key.push(&object)?,
    }
    Ok(key)
});

impl Key {
    fn push(&mut self, object: &Bound<PyAny>) -> PyResult<()> {
        self.has_ellipsis |= object.is(&*PyEllipsis::get(object.py()));
        let basic = basic_item(object)?;
        if basic.is_none() {
            let array = object.cast::<PyArray>();
            let is_mask = array.is_ok_and(|array| array.get().element_type() == DType::Bool);
            self.has_mask |= is_mask;
            self.may_be_long |= !is_mask;
        }
        self.items.push(basic.map_or_else(|| item(object), Ok)?);
        Ok(())
    }

    /// Runs `work`, which uses this key.
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl Send + FnOnce() -> gpuarray::Result<T>,
    ) -> PyResult<T> {
        if self.may_be_long { released(py, work) } else { released_if_waiting(py, work) }
    }
}

/// One item.
pub struct Item(pub Index);

extracted!(Item, |object| item(&object).map(Self));

/// The item, if it is a slice, an integer, a `bool`, `None` or `...`.
fn basic_item(object: &Bound<PyAny>) -> PyResult<Option<Index>> {
    Ok(Some(if object.is_instance_of::<PySlice>() {
        let (mut start, mut stop, mut step) = (0, 0, 0);
        // SAFETY: it is a slice. Python gives a missing bound as one beyond every extent.
        if unsafe { ffi::PySlice_Unpack(object.as_ptr(), &mut start, &mut stop, &mut step) } < 0 {
            return Err(PyErr::fetch(object.py()));
        }
        Index::slice(Some(start), Some(stop), step)
    } else if object.is_instance_of::<PyBool>() {
        object.extract::<bool>()?.into()
    } else if object.is_instance_of::<PyInt>() {
        saturated(object)?.into()
    } else if object.is_none() {
        Index::NEW_AXIS
    } else if object.is(&*PyEllipsis::get(object.py())) {
        Index::ELLIPSIS
    } else {
        return Ok(None);
    }))
}

fn item(object: &Bound<PyAny>) -> PyResult<Index> {
    let py = object.py();
    if let Some(basic) = basic_item(object)? {
        Ok(basic)
    } else if let Ok(array) = object.cast::<PyArray>() {
        let is_integer = matches!(array.get().element_type().kind(), Kind::Signed | Kind::Unsigned);
        // NumPy's integer scalars, such as an argmax, index as numbers do and give views.
        if is_integer
            && object.is_instance_of::<ScalarArray>()
            && let Scalar::Int(number) = array.get().scalar(py)?
        {
            return Ok(isize::try_from(number).unwrap_or(isize::MAX).into());
        }
        Ok(Index::from(array.get().array(py)?))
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
