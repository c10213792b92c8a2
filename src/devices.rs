//! Finds and opens devices by name. Each is opened once, and shared from then on.

use std::env;
use std::sync::{Mutex, OnceLock, PoisonError};

use gpuarray_core::{Device, Error, ErrorKind, Result};

/// The backends, in the order in which the default device is looked for.
const BACKENDS: [&str; 3] = ["cuda", "opencl", "cpu"];

/// A device that a backend has listed.
struct Listed {
    id: String,
    is_gpu: bool,
    open: Box<dyn FnOnce() -> Result<Device>>,
}

fn refused(message: String) -> Error {
    Error::new(ErrorKind::Device, message)
}

/// The devices of `backend`, GPUs first. The list is never empty.
fn list(backend: &str) -> Result<Vec<Listed>> {
    let mut listed: Vec<Listed> = match backend {
        #[cfg(feature = "cuda")]
        "cuda" => (0..gpuarray_cuda::Cuda::device_count()?)
            .map(|n| Listed {
                id: format!("cuda{n}"),
                is_gpu: true,
                open: Box::new(move || gpuarray_cuda::Cuda::open(n).map(Device::new)),
            })
            .collect(),
        #[cfg(feature = "opencl")]
        "opencl" => gpuarray_opencl::devices()?
            .into_iter()
            .map(|(address, is_gpu)| Listed {
                id: address.to_string(),
                is_gpu,
                open: Box::new(move || gpuarray_opencl::OpenCl::open(address).map(Device::new)),
            })
            .collect(),
        #[cfg(feature = "cpu")]
        "cpu" => {
            let open = Box::new(|| Ok(Device::new(gpuarray_cpu::Cpu::default())));
            vec![Listed { id: "cpu".into(), is_gpu: false, open }]
        }
        _ => Err(refused(format!("gpuarray was built without its `{backend}` feature")))?,
    };
    if listed.is_empty() {
        return Err(refused("the driver has no device".into()));
    }
    listed.sort_by_key(|device| !device.is_gpu);
    Ok(listed)
}

fn open(listed: Listed) -> Result<Device> {
    static OPEN: Mutex<Vec<Device>> = Mutex::new(Vec::new());
    let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&device) = open.iter().find(|device| device.info().id == listed.id) {
        return Ok(device);
    }
    let device = (listed.open)()?;
    open.push(device);
    Ok(device)
}

/// The first of `candidates` that opens, or else the last failure.
fn open_first(candidates: impl Iterator<Item = Listed>) -> Option<Result<Device>> {
    let mut last = None;
    for candidate in candidates {
        if last.insert(open(candidate)).is_ok() {
            break;
        }
    }
    last
}

/// Opens a device by name: `cpu`, `cuda`, `cudaN`, `opencl` or `openclP:D`.
///
/// `cuda` and `opencl` take that backend's first device that opens, a GPU if there is one.
/// `openclP:D` is device `D` of platform `P`. The same name always gives the same [`Device`].
///
/// # Errors
/// [`ErrorKind::Device`], with the reason, if the name is unknown or its driver, library or
/// hardware is missing.
pub fn device(name: &str) -> Result<Device> {
    let because = |reason: String| refused(format!("cannot open the device {name:?}: {reason}"));
    let numbered = |rest: &str| rest.chars().all(|c| c.is_ascii_digit() || c == ':');
    let backend = BACKENDS.into_iter().find(|b| name.strip_prefix(b).is_some_and(numbered));
    let backend = backend
        .ok_or_else(|| because("the names are cpu, cuda, cudaN, opencl and openclP:D".into()))?;
    let listed = list(backend).map_err(|error| because(error.to_string()))?;
    let ids: Vec<_> = listed.iter().map(|device| device.id.clone()).collect();
    match open_first(listed.into_iter().filter(|device| name == backend || name == device.id)) {
        Some(opened) => opened.map_err(|error| because(error.to_string())),
        None => Err(because(format!("this backend has only {}", ids.join(", ")))),
    }
}

/// The device named by `GPUARRAY_DEVICE`; without it a CUDA GPU, else an OpenCL GPU, else the CPU.
///
/// The choice is made once, on the first call that succeeds.
///
/// # Errors
/// [`ErrorKind::Device`] if the named device cannot be opened. No other is tried in its place.
pub fn default_device() -> Result<Device> {
    static DEFAULT: OnceLock<Device> = OnceLock::new();
    if let Some(&device) = DEFAULT.get() {
        return Ok(device);
    }
    let chosen = match env::var_os("GPUARRAY_DEVICE").filter(|name| !name.is_empty()) {
        Some(name) => device(&name.to_string_lossy())
            .map_err(|error| refused(format!("GPUARRAY_DEVICE: {error}")))?,
        None => {
            let all = BACKENDS.into_iter().filter_map(|backend| list(backend).ok()).flatten();
            // An OpenCL driver for the processor is slower than the cpu backend.
            let wanted = all.filter(|d| d.is_gpu || d.id == "cpu" || !cfg!(feature = "cpu"));
            open_first(wanted).unwrap_or_else(|| {
                Err(refused("no device was found; `gpuarray::devices` gives the reasons".into()))
            })?
        }
    };
    Ok(*DEFAULT.get_or_init(|| chosen))
}

/// Opens every device. Each item is a name and its device, or why that device or that whole
/// backend was skipped.
///
/// ```
/// let found = gpuarray::devices();
/// assert!(found.iter().any(|(name, device)| name == "cpu" && device.is_ok()));
/// ```
pub fn devices() -> Vec<(String, Result<Device>)> {
    let of_backend = |backend: &str| match list(backend) {
        Ok(listed) => listed.into_iter().map(|device| (device.id.clone(), open(device))).collect(),
        Err(error) => vec![(backend.to_owned(), Err(error))],
    };
    BACKENDS.into_iter().flat_map(of_backend).collect()
}
