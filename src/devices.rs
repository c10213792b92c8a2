//! Finds and opens devices by name. Each is opened once, and shared from then on.

use std::sync::{Mutex, OnceLock, PoisonError};

use gpuarray_core::{Device, Error, ErrorKind, Result};

pub(crate) const BACKENDS: [&str; 3] = ["cuda", "opencl", "cpu"];

/// The names that users have given, in order.
static REGISTERED: Mutex<Vec<(String, Device)>> = Mutex::new(Vec::new());

/// The kinds of device, from the most wanted to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(dead_code, reason = "each backend is optional")]
pub(crate) enum Class {
    Cuda,
    DiscreteGpu,
    IntegratedGpu,
    Cpu,
    /// An OpenCL driver for the processor, which is slower than the cpu backend.
    Emulated,
}

/// A device that a backend has listed.
pub(crate) struct Listed {
    pub id: String,
    /// The hardware's name, if that is known before it is opened.
    pub name: Option<String>,
    pub class: Class,
    pub has_f64: bool,
    pub open: Box<dyn FnOnce() -> Result<Device>>,
}

pub(crate) fn refused(message: String) -> Error {
    Error::new(ErrorKind::Device, message)
}

/// The devices of `backend`, the most wanted first. The list is never empty.
pub(crate) fn list(backend: &str) -> Result<Vec<Listed>> {
    let mut listed: Vec<Listed> = match backend {
        #[cfg(feature = "cuda")]
        "cuda" => (0..gpuarray_cuda::Cuda::device_count()?)
            .map(|n| Listed {
                id: format!("cuda{n}"),
                name: None,
                class: Class::Cuda,
                has_f64: true,
                open: Box::new(move || gpuarray_cuda::Cuda::open(n).map(Device::new)),
            })
            .collect(),
        #[cfg(feature = "opencl")]
        "opencl" => gpuarray_opencl::devices()?
            .into_iter()
            .map(|found| Listed {
                id: found.address.to_string(),
                name: Some(found.name),
                class: match (found.is_gpu, found.shares_host_memory) {
                    (true, false) => Class::DiscreteGpu,
                    (true, true) => Class::IntegratedGpu,
                    (false, _) => Class::Emulated,
                },
                has_f64: found.has_f64,
                open: Box::new(move || {
                    gpuarray_opencl::OpenCl::open(found.address).map(Device::new)
                }),
            })
            .collect(),
        #[cfg(feature = "cpu")]
        "cpu" => {
            let open = Box::new(|| Ok(Device::new(gpuarray_cpu::Cpu::default())));
            vec![Listed { id: "cpu".into(), name: None, class: Class::Cpu, has_f64: true, open }]
        }
        _ => Err(refused(format!("gpuarray was built without its `{backend}` feature")))?,
    };
    if listed.is_empty() {
        return Err(refused("the driver has no device".into()));
    }
    listed.sort_by_key(|device| device.class);
    Ok(listed)
}

pub(crate) fn open(listed: Listed) -> Result<Device> {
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
/// `cuda` and `opencl` take that backend's first device that opens, a discrete GPU if there is one.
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
