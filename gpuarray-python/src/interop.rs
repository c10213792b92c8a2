//! Addresses and CUDA streams, as the integers that Python's protocols pass. Nothing can check them.

use std::path::PathBuf;
use std::ptr;

use gpuarray::{DType, Device};
use pyo3::prelude::*;

use crate::array::PyArray;
use crate::convert::{ArrayLike, Type};
use crate::device::Place;
use crate::released;

/// Where someone else's elements lie.
pub struct Foreign {
    pub address: usize,
    pub shape: Vec<usize>,
    /// In elements. `None` means C order.
    pub strides: Option<Vec<isize>>,
    pub dtype: DType,
    pub is_writable: bool,
}

impl Foreign {
    /// # Safety
    /// As for [`Device::from_raw_parts`], or its `_mut` twin if the elements are writable.
    pub unsafe fn into_array(
        self,
        py: Python,
        device: Device,
        owner: impl Send + 'static,
    ) -> PyResult<PyArray> {
        let Self { address, shape, strides, dtype, is_writable } = self;
        // A shape that saturates this is refused anyway.
        let in_c_order =
            |axis| shape[axis + 1..].iter().fold(1isize, |n, &m| n.saturating_mul(m as isize));
        let strides = strides.unwrap_or_else(|| (0..shape.len()).map(in_c_order).collect());
        let import = || {
            let first = ptr::with_exposed_provenance_mut(address);
            // SAFETY: the caller's promise is passed on.
            unsafe {
                match is_writable {
                    true => device.from_raw_parts_mut(first, &shape, &strides, dtype, owner),
                    false => device.from_raw_parts(first, &shape, &strides, dtype, owner),
                }
            }
        };
        released(py, import).map(PyArray::from)
    }
}

/// A view of memory that `owner` keeps alive. `data` is its address, and whether it is read-only.
#[pyfunction]
fn from_address(
    data: (usize, bool),
    shape: Vec<usize>,
    strides: Option<Vec<isize>>,
    dtype: Type,
    owner: Bound<PyAny>,
    device: Place,
) -> PyResult<PyArray> {
    let foreign = Foreign { address: data.0, shape, strides, dtype: dtype.0, is_writable: !data.1 };
    // SAFETY: `gpuarray._interop.sharing` passes only what the owner's own interface describes.
    unsafe { foreign.into_array(owner.py(), device.0, owner.unbind()) }
}

/// The address of the first element. The array is shared from then on.
#[pyfunction]
fn address(py: Python, array: ArrayLike) -> PyResult<usize> {
    released(py, || Ok(array.data_ptr()?.expose_provenance()))
}

/// The `cl_mem` of an OpenCL array, which is shared from then on.
#[pyfunction]
fn buffer_handle(py: Python, array: ArrayLike) -> PyResult<usize> {
    released(py, || array.buffer_handle())
}

#[pyfunction]
fn cuda_stream(py: Python, device: Place) -> Option<usize> {
    py.detach(|| device.0.cuda_stream().map(|stream| stream.expose_provenance()))
}

#[pyfunction]
fn wait_for_stream(py: Python, device: Place, stream: usize) -> PyResult<()> {
    // SAFETY: both protocols oblige the other side to name a live stream.
    released(py, || unsafe { device.0.wait_for_stream(ptr::with_exposed_provenance_mut(stream)) })
}

#[pyfunction]
fn make_stream_wait(py: Python, device: Place, stream: usize) -> PyResult<()> {
    // SAFETY: both protocols oblige the other side to name a live stream.
    released(py, || unsafe { device.0.make_stream_wait(ptr::with_exposed_provenance_mut(stream)) })
}

/// The number of the GPU whose memory holds `address`.
#[pyfunction]
fn cuda_ordinal_of(py: Python, address: usize) -> PyResult<usize> {
    released(py, || gpuarray_cuda::ordinal_of(address))
}

/// Names the folders in which NVIDIA's wheels put their libraries. It loads none of them.
#[pyfunction]
fn set_wheel_folders(folders: Vec<PathBuf>) {
    gpuarray_cuda::set_wheel_folders(folders);
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(from_address, module)?)?;
    module.add_function(wrap_pyfunction!(address, module)?)?;
    module.add_function(wrap_pyfunction!(buffer_handle, module)?)?;
    module.add_function(wrap_pyfunction!(cuda_stream, module)?)?;
    module.add_function(wrap_pyfunction!(wait_for_stream, module)?)?;
    module.add_function(wrap_pyfunction!(make_stream_wait, module)?)?;
    module.add_function(wrap_pyfunction!(cuda_ordinal_of, module)?)?;
    module.add_function(wrap_pyfunction!(set_wheel_folders, module)?)
}
