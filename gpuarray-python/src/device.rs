//! The `Device` class, and which devices Python has opened.

use std::sync::{Mutex, MutexGuard, PoisonError};

use gpuarray::{Device, Result};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::convert::{Type, extracted, numpy_dtype};
use crate::released;

/// A GPU or the CPU, on which arrays live. `gpuarray.device` opens one by name.
#[pyclass(name = "Device", module = "gpuarray", frozen, eq)]
#[derive(PartialEq)]
pub struct PyDevice(pub Device);

struct Known {
    opened: Vec<Device>,
    default: Option<Device>,
}

/// Taken only with the GIL, so that a fork never finds it locked.
fn known(_: Python) -> MutexGuard<'static, Known> {
    static KNOWN: Mutex<Known> = Mutex::new(Known { opened: Vec::new(), default: None });
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn open(py: Python, find: impl Send + FnOnce() -> Result<Device>) -> PyResult<Device> {
    let device = released(py, find)?;
    let opened = &mut known(py).opened;
    if !opened.contains(&device) {
        opened.push(device);
    }
    Ok(device)
}

/// A device, its name, or `None` for the default one.
pub struct Place(pub Device);

extracted!(Place, |object| {
    let py = object.py();
    if let Ok(device) = object.cast::<PyDevice>() {
        return Ok(Self(device.get().0));
    } else if !object.is_none() {
        let name: &str = object.extract()?;
        return open(py, || gpuarray::device(name)).map(Self);
    }
    if let Some(default) = known(py).default {
        return Ok(Self(default));
    }
    let found = open(py, gpuarray::default_device)?;
    // Another thread may have come first while the GIL was released.
    let is_first = known(py).default.is_none();
    let default = *known(py).default.get_or_insert(found);
    if let Some(warning) = gpuarray::default_device_warning().filter(|_| is_first) {
        py.import("gpuarray._support.errors")?.call_method1("warn_of_default", (warning,))?;
    }
    Ok(Self(default))
});

/// A dictionary of the named fields or methods of a value.
macro_rules! dictionary {
    ($py:expr, $value:expr; $($name:ident $(($($call:tt)*))?),*) => {{
        let (dictionary, value) = (PyDict::new($py), $value);
        $(dictionary.set_item(stringify!($name), &value.$name$(($($call)*))?)?;)*
        Ok(dictionary)
    }};
}

#[pymethods]
impl PyDevice {
    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("gpuarray.device('{}')", self.0)
    }

    fn __hash__(&self) -> usize {
        std::ptr::from_ref(self.0.info()) as usize >> 4
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        Ok((py.import("gpuarray")?.getattr("device")?, (self.0.to_string(),)))
    }

    /// The device's name and limits.
    #[getter]
    fn info<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        dictionary!(py, self.0.info(); id, backend, name, pci_address, binary_id, driver,
            is_gpu, has_f64, has_64_bit_atomics, compute_units, total_memory, largest_buffer,
            local_memory, max_group_size, max_group_shape, max_groups, max_argument_bytes)
    }

    /// Counts of the launches, compiles and bytes so far. Deferred work is not yet counted.
    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        dictionary!(py, released(py, || Ok(self.0.stats()))?; launches(), compiles(), cache_loads(),
            bytes_moved(), bytes_uploaded(), bytes_downloaded(), bytes_in_use(), peak_bytes(),
            bytes_pooled())
    }

    /// The bytes that the driver has left, or None if it cannot tell.
    fn free_memory(&self, py: Python) -> PyResult<Option<usize>> {
        released(py, || Ok(self.0.free_memory()))
    }

    /// Gives the buffers that are kept for reuse back to the driver.
    fn empty_pool(&self, py: Python) -> PyResult<()> {
        released(py, || {
            self.0.empty_pool();
            Ok(())
        })
    }

    /// Computes every deferred array on this device, and waits for it.
    fn synchronize(&self, py: Python) -> PyResult<()> {
        released(py, || self.0.synchronize())
    }
}

/// The device with a name such as "cpu", "cuda", "cuda1" or "opencl0:1". None gives the default.
#[pyfunction]
#[pyo3(signature = (name, /))]
fn device(name: Place) -> PyDevice {
    PyDevice(name.0)
}

/// The device's stand-in for a dtype that comes from NumPy's rules, and not from the caller.
#[pyfunction]
fn inferred(py: Python<'_>, dtype: Type, device: Place) -> PyResult<Bound<'_, PyAny>> {
    numpy_dtype(py, device.0.info().inferred(dtype.0)).cloned()
}

/// Makes `device` the one on which new arrays are put, in every thread.
#[pyfunction]
fn set_default_device(py: Python, device: Place) {
    known(py).default = Some(device.0);
}

/// Each device's name with the device, or with why it or its whole backend was skipped.
#[pyfunction]
fn survey(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let found = PyDict::new(py);
    for (name, device) in py.detach(gpuarray::devices) {
        match device {
            Ok(device) => found.set_item(name, PyDevice(open(py, || Ok(device))?))?,
            Err(reason) => found.set_item(name, reason.to_string())?,
        }
    }
    Ok(found)
}

/// The devices that have been opened.
#[pyfunction]
fn opened_devices(py: Python) -> Vec<PyDevice> {
    known(py).opened.iter().copied().map(PyDevice).collect()
}

/// Makes `name` stand for `device` wherever a device is asked for, for the rest of the process.
#[pyfunction]
fn register_device(py: Python, name: &str, device: Place) -> PyResult<()> {
    released(py, || gpuarray::register_device(name, device.0))
}

/// Each name given to `register_device` with its device, oldest first.
#[pyfunction]
fn registered_devices(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let registered = gpuarray::registered_devices().into_iter();
    registered.map(|(name, device)| (name, PyDevice(device))).into_py_dict(py)
}

/// The names of the known-answer tests.
#[pyfunction]
fn known_answer_tests() -> Vec<&'static str> {
    gpuarray::known_answer_tests().collect()
}

/// Runs one of the known-answer tests, and raises unless its answers are right.
#[pyfunction]
fn check_answers(py: Python, device: Place, test: &str) -> PyResult<()> {
    released(py, || device.0.check_answers(test))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyDevice>()?;
    module.add_function(wrap_pyfunction!(device, module)?)?;
    module.add_function(wrap_pyfunction!(inferred, module)?)?;
    module.add_function(wrap_pyfunction!(set_default_device, module)?)?;
    module.add_function(wrap_pyfunction!(register_device, module)?)?;
    module.add_function(wrap_pyfunction!(registered_devices, module)?)?;
    module.add_function(wrap_pyfunction!(survey, module)?)?;
    module.add_function(wrap_pyfunction!(known_answer_tests, module)?)?;
    module.add_function(wrap_pyfunction!(check_answers, module)?)?;
    module.add_function(wrap_pyfunction!(opened_devices, module)?)
}
