//! Lists the OpenCL devices.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use gpuarray_core::Result;
use gpuarray_core::internal::DriverStart;
use opencl3::device::{self, Device};
use opencl3::error_codes;
use opencl3::platform::{Platform, get_platforms};

use crate::errors::unavailable;

/// Device `device` of platform `platform`. It displays as the name that opens it: `opencl0:1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    platform: usize,
    device: usize,
}

impl Address {
    /// Both count from 0, in the order in which OpenCL lists them.
    pub fn new(platform: usize, device: usize) -> Self {
        Self { platform, device }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "opencl{}:{}", self.platform, self.device)
    }
}

fn list() -> Result<Vec<(Address, Platform, Device)>> {
    static START: DriverStart = DriverStart::new();
    START.guard("the OpenCL driver", ask_drivers)
}

fn ask_drivers() -> Result<Vec<(Address, Platform, Device)>> {
    // Drivers set themselves up on the first listing, and some do so without a lock.
    static LISTING: Mutex<()> = Mutex::new(());
    let _alone = LISTING.lock().unwrap_or_else(PoisonError::into_inner);
    let platforms = get_platforms().map_err(|error| match error.0 {
        error_codes::DLOPEN_RUNTIME_LOAD_FAILED => {
            unavailable("the OpenCL library (libOpenCL) was not found")
        }
        error_codes::CL_PLATFORM_NOT_FOUND_KHR => unavailable("no OpenCL driver is registered"),
        _ => unavailable(format!("clGetPlatformIDs failed: {error}")),
    })?;
    let mut found = Vec::new();
    for (number, platform) in platforms.into_iter().enumerate() {
        // A platform whose hardware is absent must not hide the others.
        let ids = platform.get_devices(device::CL_DEVICE_TYPE_ALL).unwrap_or_default();
        let numbered = ids.into_iter().enumerate();
        found.extend(numbered.map(|(d, id)| (Address::new(number, d), platform, Device::new(id))));
    }
    if found.is_empty() { Err(unavailable("no OpenCL driver has a device")) } else { Ok(found) }
}

pub(crate) fn is_gpu(device: &Device) -> bool {
    // A simulator claims to be every type at once.
    let types = device::CL_DEVICE_TYPE_GPU | device::CL_DEVICE_TYPE_CPU;
    device.dev_type().is_ok_and(|claimed| claimed & types == device::CL_DEVICE_TYPE_GPU)
}

/// Whether the device uses the host's memory, as a processor and an integrated GPU do.
pub(crate) fn shares_host_memory(device: &Device) -> bool {
    !is_gpu(device) || device.host_unified_memory().unwrap_or(false)
}

pub(crate) fn has_extension(device: &Device, wanted: &str) -> bool {
    device.extensions().is_ok_and(|all| all.split_whitespace().any(|name| name == wanted))
}

/// What can be told of a device without opening it.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Found {
    pub address: Address,
    pub name: String,
    pub is_gpu: bool,
    pub shares_host_memory: bool,
    pub has_f64: bool,
}

/// Every OpenCL device.
///
/// # Errors
/// If the OpenCL library is missing, or there is no device.
pub fn devices() -> Result<Vec<Found>> {
    let describe = |(address, _, device): (Address, Platform, Device)| Found {
        address,
        name: device.name().unwrap_or_default(),
        is_gpu: is_gpu(&device),
        shares_host_memory: shares_host_memory(&device),
        has_f64: has_extension(&device, "cl_khr_fp64"),
    };
    Ok(list()?.into_iter().map(describe).collect())
}

pub(crate) fn find(address: Address) -> Result<(Platform, Device)> {
    let all = list()?;
    let Some(&(_, platform, device)) = all.iter().find(|found| found.0 == address) else {
        let names: Vec<_> = all.iter().map(|found| found.0.to_string()).collect();
        return Err(unavailable(format!("the OpenCL devices are {}", names.join(", "))));
    };
    Ok((platform, device))
}
