//! Moves bytes between Python's buffers and devices.

use gpuarray_core::internal::{download_bytes, upload_bytes};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::array::PyArray;
use crate::convert::{ArrayLike, Ints, Memory, Returned, Type};
use crate::device::Place;
use crate::released;

/// The buffer's address, which is never null, and its length.
fn span(buffer: &PyBuffer<u8>) -> PyResult<(*mut u8, usize)> {
    match buffer.len_bytes() {
        _ if !buffer.is_c_contiguous() => Err(PyValueError::new_err("the buffer has gaps")),
        0 => Ok((std::ptr::dangling_mut(), 0)),
        length => Ok((buffer.buf_ptr().cast(), length)),
    }
}

#[pyfunction]
fn upload(
    py: Python,
    bytes: PyBuffer<u8>,
    shape: Ints,
    dtype: Type,
    order: Memory,
    device: Place,
) -> PyResult<PyArray> {
    let (start, length) = span(&bytes)?;
    // SAFETY: the export keeps the memory in place until `bytes` is dropped. As with any function
    // of NumPy's that releases the GIL, other threads must not write to it meanwhile.
    let bytes = unsafe { std::slice::from_raw_parts(start, length) };
    released(py, || upload_bytes(device.0, bytes, shape.shape(order), dtype.0)).map(PyArray::from)
}

/// Fills `bytes` with the elements in C order.
#[pyfunction]
fn download(py: Python, array: ArrayLike, bytes: PyBuffer<u8>) -> PyResult<()> {
    if bytes.readonly() {
        return Err(PyValueError::new_err("the buffer is read-only"));
    }
    let (start, length) = span(&bytes)?;
    // SAFETY: as in `upload`, and `gpuarray._support.host` passes only a new buffer that nothing shares.
    let bytes = unsafe { std::slice::from_raw_parts_mut(start, length) };
    released(py, || download_bytes(&array, bytes))
}

/// The only element, as one of Python's numbers.
#[pyfunction]
fn item<'py>(array: &Bound<'py, PyArray>) -> PyResult<Bound<'py, PyAny>> {
    array.get().scalar(array.py())?.into_python(array.py())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(upload, module)?)?;
    module.add_function(wrap_pyfunction!(download, module)?)?;
    module.add_function(wrap_pyfunction!(item, module)?)
}
