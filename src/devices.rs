//! Finds and opens devices by name. Each is opened once, and shared from then on.

use std::env;
use std::sync::{Mutex, OnceLock, PoisonError};

use gpuarray_core::{Device, Error, ErrorKind, Result};

/// The backends, in the order in which the default device is looked for.
const BACKENDS: [&str; 3] = ["cuda", "opencl", "cpu"];

/// The names that users have given, in order.
static REGISTERED: Mutex<Vec<(String, Device)>> = Mutex::new(Vec::new());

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
    static CPU: OnceLock<Device> = OnceLock::new();
    static OPEN: Mutex<Vec<Device>> = Mutex::new(Vec::new());
    // A forked child must get the CPU even if another thread had that lock, to open a GPU.
    if listed.id == "cpu" {
        let device = CPU.get().copied().map_or_else(listed.open, Ok)?;
        return Ok(*CPU.get_or_init(|| device));
    }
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

/// The backend whose devices have names like `name`.
fn backend_of(name: &str) -> Option<&'static str> {
    let numbered = |rest: &str| rest.chars().all(|c| c.is_ascii_digit() || c == ':');
    BACKENDS.into_iter().find(|backend| name.strip_prefix(backend).is_some_and(numbered))
}

/// Makes [`device`] give `device` for `name`, for the rest of the process. It may be a built-in
/// device, or one of a backend of your own.
///
/// # Errors
/// [`ErrorKind::Value`] if the name is empty, is taken, or has the form of a built-in one.
///
/// ```
/// let cpu = gpuarray::device("cpu")?;
/// gpuarray::register_device("reference", cpu)?;
/// assert_eq!(gpuarray::device("reference")?, cpu);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn register_device(name: &str, device: Device) -> Result<()> {
    let mut registered = REGISTERED.lock().unwrap_or_else(PoisonError::into_inner);
    let reason = if name.is_empty() {
        "is empty".into()
    } else if let Some(backend) = backend_of(name) {
        format!("belongs to the {backend} backend")
    } else if let Some((_, holder)) = registered.iter().find(|(taken, _)| taken == name) {
        format!("is already registered, for {holder}")
    } else {
        registered.push((name.into(), device));
        return Ok(());
    };
    Err(Error::new(ErrorKind::Value, format!("register_device: the name {name:?} {reason}")))
}

/// Each name given to [`register_device`], with its device, oldest first.
pub fn registered_devices() -> Vec<(String, Device)> {
    REGISTERED.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Opens a device by name: `cpu`, `cuda`, `cudaN`, `opencl`, `openclP:D`, or a name given to
/// [`register_device`].
///
/// `cuda` and `opencl` take that backend's first device that opens, a GPU if there is one.
/// `openclP:D` is device `D` of platform `P`. The same name always gives the same [`Device`].
///
/// # Errors
/// [`ErrorKind::Device`], with the reason, if the name is unknown or its driver, library or
/// hardware is missing.
pub fn device(name: &str) -> Result<Device> {
    let because = |reason: String| refused(format!("cannot open the device {name:?}: {reason}"));
    let Some(backend) = backend_of(name) else {
        let registered = registered_devices();
        let found = registered.iter().find(|(known, _)| known == name);
        return found.map(|&(_, device)| device).ok_or_else(|| {
            let others: String = registered.iter().map(|(known, _)| format!("{known}, ")).collect();
            because(format!("the names are {others}cpu, cuda, cudaN, opencl and openclP:D"))
        });
    };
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
