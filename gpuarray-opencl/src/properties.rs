//! What a device is, and how to build for it.

use std::ffi::CString;

use gpuarray_core::{DeviceInfo, Result};
use opencl3::device::{self, Device};
use opencl3::error_codes::ClError;
use opencl3::platform::Platform;

use crate::discovery::{Address, has_extension, is_gpu, shares_host_memory};
use crate::errors::{failed, unavailable};
use crate::workarounds;

#[derive(Debug)]
pub(crate) struct Properties {
    pub info: DeviceInfo,
    pub build_options: CString,
    pub is_nvidia: bool,
    pub shares_host_memory: bool,
}

impl Properties {
    /// Fails for a device that cannot run our kernels.
    pub fn of(address: Address, platform: Platform, device: Device) -> Result<Self> {
        let queried = failed("clGetDeviceInfo");
        if let Some(lack) = lack(device).map_err(&queried)? {
            return Err(unavailable(format!("the device lacks {lack}")));
        }
        let nvidia_generation = device.compute_capability_major_nv().ok();
        let options = build_options(platform, device, nvidia_generation).map_err(&queried)?;
        let info = describe(address, platform, device, &options).map_err(queried)?;
        Ok(Self {
            build_options: CString::new(options).expect("the options are ours, and have no NUL"),
            is_nvidia: nvidia_generation.is_some(),
            shares_host_memory: shares_host_memory(&device),
            info,
        })
    }
}

/// The first thing that we need and the device does not have.
fn lack(device: Device) -> Result<Option<&'static str>, ClError> {
    let has_long =
        device.profile()? != "EMBEDDED_PROFILE" || device.extensions()?.contains("cles_khr_int64");
    let needs = [
        ("OpenCL 1.2", version_of(&device.version()?) >= Some((1, 2))),
        ("a compiler", device.compiler_available()?),
        ("little-endian memory", device.endian_little()?),
        ("64-bit integers", has_long),
    ];
    Ok(needs.into_iter().find_map(|(need, is_met)| (!is_met).then_some(need)))
}

/// The numbers in `OpenCL 1.2 and the vendor's words`.
fn version_of(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_whitespace().nth(1)?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

fn build_options(
    platform: Platform,
    device: Device,
    nvidia_generation: Option<u32>,
) -> Result<String, ClError> {
    let mut options = String::from("-w");
    options += workarounds::options(&platform.name()?, &device.driver_version()?, is_gpu(&device));
    if device.single_fp_config()? & device::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0 {
        options += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    if nvidia_generation >= Some(6) {
        options += " -DGA_NVIDIA_ADDS_F64";
    }
    if nvidia_generation >= Some(8) {
        options += " -DGA_NVIDIA_HAS_EXTREMES";
    }
    let warp = device.wrap_size_nv().or_else(|_| device.wavefront_width_amd());
    let warp = warp
        .map(|threads| threads as usize)
        .or_else(|_| device.preferred_work_group_size_multiple());
    Ok(format!("{options} -DGA_WARP_SIZE={}", warp.unwrap_or(1).max(1)))
}

fn describe(
    address: Address,
    platform: Platform,
    device: Device,
    options: &str,
) -> Result<DeviceInfo, ClError> {
    let mut info = DeviceInfo::default();
    (info.id, info.backend, info.name) = (address.to_string(), "opencl".into(), device.name()?);
    let has = |wanted| has_extension(&device, wanted);
    if has("cl_khr_pci_bus_info") {
        let pci = device.pcibusinfokhr_intel()?;
        let (domain, bus, slot) = (pci.pci_domain, pci.pci_bus, pci.pci_device);
        info.pci_address = Some(format!("{domain:04x}:{bus:02x}:{slot:02x}.{}", pci.pci_function));
    }
    info.driver = format!("{} {}", platform.name()?, device.driver_version()?);
    info.binary_id = format!("{} {} {} {options}", platform.version()?, info.name, info.driver);
    (info.is_gpu, info.has_f64) = (is_gpu(&device), has("cl_khr_fp64"));
    info.has_64_bit_atomics = has("cl_khr_int64_base_atomics");
    info.compute_units = device.max_compute_units()? as usize;
    // A 32-bit host may have a larger device.
    let addressable = |bytes: u64| bytes.min(isize::MAX as u64) as usize;
    info.total_memory = addressable(device.global_mem_size()?);
    info.largest_buffer = addressable(device.max_mem_alloc_size()?);
    info.local_memory = device.local_mem_size()? as usize;
    info.max_group_size = device.max_work_group_size()?;
    let group_shape = device.max_work_item_sizes()?;
    info.max_group_shape = std::array::from_fn(|axis| group_shape.get(axis).copied().unwrap_or(1));
    // OpenCL limits only the total of threads. NVIDIA's driver also has CUDA's limit on groups.
    let threads = usize::MAX >> (usize::BITS - device.address_bits()?.min(usize::BITS));
    info.max_groups = [(threads / info.max_group_size).min(i32::MAX as usize); 3];
    info.max_argument_bytes = device.max_parameter_size()?;
    Ok(info)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_version_is_the_second_word() {
        let texts = ["OpenCL 1.1 Mesa 22.3.6", "OpenCL 3.0 CUDA", "OpenCL 1.2 ", "OpenCL"];
        assert_eq!(texts.map(super::version_of), [Some((1, 1)), Some((3, 0)), Some((1, 2)), None]);
    }
}
