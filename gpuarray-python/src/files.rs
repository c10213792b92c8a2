//! Loads and saves arrays, by path or through Python's open files.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gpuarray::{Array, Device};
use gpuarray_core::internal::{self, Input, write_npy, write_npz};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyBlockingIOError, PyEOFError, PyOSError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::array::PyArray;
use crate::convert::{ArrayLike, extracted};
use crate::device::Place;
use crate::released;

/// An open binary file. What it raises travels within the I/O error, for `raised` to find.
struct OpenFile(Py<PyAny>);

impl OpenFile {
    fn call<T>(&self, call: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> io::Result<T> {
        Python::attach(|py| call(self.0.bind(py))).map_err(io::Error::other)
    }
}

impl Read for OpenFile {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.call(|file| {
            let bytes = file.call_method1("read", (into.len(),))?;
            let bytes = bytes.cast::<PyBytes>()?.as_bytes();
            let too_many = || PyOSError::new_err("the file's `read` gave more than was asked for");
            into.get_mut(..bytes.len()).ok_or_else(too_many)?.copy_from_slice(bytes);
            Ok(bytes.len())
        })
    }
}

impl Seek for OpenFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.call(|file| {
            match to {
                SeekFrom::Start(offset) => file.call_method1("seek", (offset,)),
                SeekFrom::Current(offset) => file.call_method1("seek", (offset, 1)),
                SeekFrom::End(offset) => file.call_method1("seek", (offset, 2)),
            }?;
            file.call_method0("tell")?.extract()
        })
    }
}

impl Write for OpenFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.call(|file| {
            let py = file.py();
            let count = file.call_method1("write", (PyBytes::new(py, bytes),))?;
            match count.extract::<Option<usize>>()? {
                Some(count) => Ok(count.min(bytes.len())),
                // For a raw file this means that it took nothing. Other writers just do not count.
                None if file.is_instance(&py.import("io")?.getattr("RawIOBase")?)? => {
                    Err(PyBlockingIOError::new_err("the file is non-blocking, and is full"))
                }
                None => Ok(bytes.len()),
            }
        })
    }

    /// As in NumPy, flushing is left to the file's owner.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

enum File {
    Path(PathBuf),
    Open(OpenFile),
}

extracted!(File, |object| match object.is_instance_of::<PyString>() {
    true => object.extract().map(Self::Path),
    false => Ok(Self::Open(OpenFile(object.to_owned().unbind()))),
});

/// An open `.npz` file, and the device for its arrays.
#[pyclass(module = "gpuarray._core", frozen)]
struct Archive(Mutex<internal::Archive>, Device);

impl Archive {
    /// Never with the GIL, which a thread that has this lock may need for reading.
    fn lock(&self) -> MutexGuard<'_, internal::Archive> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Archive {
    fn names(&self, py: Python) -> Vec<String> {
        py.detach(|| self.lock().names().map(String::from).collect())
    }

    fn load(&self, py: Python, name: &str) -> PyResult<PyArray> {
        released(py, || self.lock().load(&self.1, name)).map(PyArray::from)
    }

    fn bytes(&self, py: Python, name: &str, most: Option<u64>) -> PyResult<Vec<u8>> {
        released(py, || self.lock().bytes(name, most.unwrap_or(u64::MAX)))
    }
}

/// An array or an `Archive`, whichever the file is.
#[pyfunction]
fn load(py: Python, file: File, device: Place) -> PyResult<Py<PyAny>> {
    let input = released(py, || match file {
        File::Path(path) => Input::open("load", &path),
        File::Open(file) => Input::new("load", file),
    })?;
    if input.is_empty() {
        Err(PyEOFError::new_err("load: the file is empty, or has been read to its end"))
    } else if input.is_archive() {
        Archive(released(py, || input.into_archive())?.into(), device.0).into_py_any(py)
    } else {
        PyArray::from(released(py, || input.into_array(&device.0))?).into_py_any(py)
    }
}

/// An array, or the bytes of a `.npy` file that NumPy has made.
enum Saved {
    Array(Array),
    Encoded(Vec<u8>),
}

extracted!(Saved, |object| match object.cast::<PyBytes>() {
    Ok(bytes) => Ok(Self::Encoded(bytes.as_bytes().into())),
    Err(_) => object.extract().map(|ArrayLike(array)| Self::Array(array)),
});

impl Saved {
    fn into_payload<P: From<Array> + From<Vec<u8>>>(self) -> P {
        match self {
            Self::Array(array) => array.into(),
            Self::Encoded(bytes) => bytes.into(),
        }
    }
}

#[pyfunction]
fn save(py: Python, file: File, x: Saved) -> PyResult<()> {
    released(py, || match file {
        File::Path(path) => write_npy(path.as_path(), x.into_payload()),
        File::Open(mut file) => write_npy(&mut file, x.into_payload()),
    })
}

#[pyfunction]
fn savez(
    py: Python,
    file: File,
    members: Vec<(String, Saved)>,
    is_compressed: bool,
) -> PyResult<()> {
    let members: Vec<_> = members.into_iter().map(|(name, x)| (name, x.into_payload())).collect();
    released(py, || match file {
        File::Path(path) => write_npz(path.as_path(), &members, is_compressed),
        File::Open(mut file) => write_npz(&mut file, &members, is_compressed),
    })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Archive>()?;
    module.add_function(wrap_pyfunction!(load, module)?)?;
    module.add_function(wrap_pyfunction!(save, module)?)?;
    module.add_function(wrap_pyfunction!(savez, module)?)
}
