//! Explanations, profiles, and the lines of Python that their records name.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use gpuarray::profile::{Activity, PlannedKernel, Profile, Profiler, Record};
use gpuarray_core::internal::find_sites_with;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use pyo3::{ffi, intern};

use crate::convert::Arrays;
use crate::device::Place;
use crate::{released, signals};

/// The fields of a `PlannedKernel`.
type Planned = (String, String, u64, String);

/// The table of the kernels that `arrays` would run, and each of those.
#[pyfunction]
fn explain(py: Python, arrays: Arrays) -> PyResult<(String, Vec<Planned>)> {
    let found = released(py, || gpuarray::explain(&arrays.0))?;
    let fields =
        |it: &PlannedKernel| (it.name().into(), it.label().into(), it.bytes(), it.reason());
    Ok((found.to_string(), found.kernels().iter().map(fields).collect()))
}

/// A profile that is being recorded. Dropping it ends the profile.
#[pyclass(name = "Profiler", module = "gpuarray._core", frozen)]
struct PyProfiler(Mutex<Option<Profiler>>);

impl PyProfiler {
    fn take(&self) -> Option<Profiler> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

#[pymethods]
impl PyProfiler {
    #[new]
    fn new(py: Python, device: Place) -> PyResult<Self> {
        released(py, || device.0.profile()).map(|profiler| Self(Mutex::new(Some(profiler))))
    }

    fn finish(&self, py: Python) -> PyResult<Recording> {
        let profiler =
            self.take().ok_or_else(|| PyRuntimeError::new_err("the profile has ended"))?;
        released(py, || profiler.finish()).map(Recording)
    }

    /// Ends the profile at once, and keeps nothing.
    fn abandon(&self) {
        self.take();
    }
}

/// A profile that has ended.
#[pyclass(module = "gpuarray._core", frozen)]
struct Recording(Profile);

#[pymethods]
impl Recording {
    fn table(&self) -> String {
        self.0.to_string()
    }

    /// The fields of each `ProfileRecord`.
    fn records<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        self.0.records().iter().map(|record| fields(py, record)).collect()
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        released(py, || self.0.save(path))
    }
}

fn fields<'py>(py: Python<'py>, record: &Record) -> PyResult<Bound<'py, PyTuple>> {
    let activity = match record.activity() {
        Activity::RawKernel => "raw kernel",
        Activity::Upload => "upload",
        Activity::Download => "download",
        _ => "kernel",
    };
    let locations = PyTuple::new(py, record.locations().iter().map(|at| (at.place(), at.line())))?;
    let [start, device_time, compile_time] =
        [record.start(), record.device_time(), record.compile_time()].map(|t| t.as_secs_f64());
    let (name, label, rate) = (record.name(), record.label(), record.gigabytes_per_second());
    let (launches, bytes) = (record.launches(), record.bytes());
    (activity, name, label, locations, start, device_time, compile_time, launches, bytes, rate)
        .into_pyobject(py)
}

/// The file and line of the innermost frame outside this package. A device is locked meanwhile.
fn calling_line() -> Option<(String, u32)> {
    let find = |py: Python| {
        // SAFETY: the thread has the GIL. A collection could run a destructor that uses the device.
        let was_collecting = unsafe { ffi::PyGC_Disable() } != 0;
        let found = first_outside(py).ok().flatten();
        if was_collecting {
            // SAFETY: the thread still has the GIL.
            unsafe { ffi::PyGC_Enable() };
        }
        found
    };
    // SAFETY: it only reads a flag. A thread that asks for the GIL during shutdown never returns.
    let is_running = unsafe { ffi::Py_IsInitialized() } != 0;
    is_running.then(|| signals::attached_unless_forking(find))??
}

fn first_outside(py: Python) -> PyResult<Option<(String, u32)>> {
    // SAFETY: the thread has the GIL, and the call gives a borrowed frame or null.
    let top = unsafe { Bound::from_borrowed_ptr_or_opt(py, ffi::PyEval_GetFrame().cast()) };
    let Some(mut frame) = top else { return Ok(None) };
    while !frame.is_none() {
        let module =
            frame.getattr(intern!(py, "f_globals"))?.get_item(intern!(py, "__name__")).ok();
        let name = module.as_ref().and_then(|name| name.extract::<&str>().ok());
        if name.is_none_or(|name| name.split('.').next() != Some("gpuarray")) {
            let file = frame.getattr(intern!(py, "f_code"))?.getattr(intern!(py, "co_filename"))?;
            let line = frame.getattr(intern!(py, "f_lineno"))?.extract()?;
            return Ok(Some((file.cast::<PyString>()?.to_string_lossy().into(), line)));
        }
        frame = frame.getattr(intern!(py, "f_back"))?;
    }
    Ok(None)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    find_sites_with(calling_line);
    module.add_function(wrap_pyfunction!(explain, module)?)?;
    module.add_class::<PyProfiler>()?;
    module.add_class::<Recording>()
}
