//! Finds a GPU's properties and its context.

use std::ffi::CStr;
use std::ptr;

use gpuarray_core::{DeviceInfo, Result};

use crate::context::Context;
use crate::driver::check;
use crate::sys::{self, DeviceAttribute as Attribute};

/// The limit on a kernel's parameters in every CUDA 12 driver.
const MAX_ARGUMENT_BYTES: usize = 4096;

/// A GPU that the driver has listed.
#[derive(Clone, Copy)]
pub(crate) struct Gpu(sys::CUdevice);

impl Gpu {
    pub fn new(ordinal: usize) -> Result<Self> {
        let mut device = 0;
        // SAFETY: the driver writes one handle.
        check(unsafe { sys::cuDeviceGet(&mut device, ordinal as i32) }, "cuDeviceGet")?;
        Ok(Self(device))
    }

    fn attribute(self, attribute: Attribute) -> Result<usize> {
        let mut value = 0;
        // SAFETY: the driver writes one int.
        let status = unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, self.0) };
        check(status, "cuDeviceGetAttribute").map(|()| value as usize)
    }

    fn name(self) -> Result<String> {
        let mut name = [0_u8; 256];
        // SAFETY: the driver writes at most so many bytes, which leaves the last a NUL.
        let status = unsafe { sys::cuDeviceGetName(name.as_mut_ptr().cast(), 255, self.0) };
        check(status, "cuDeviceGetName")?;
        Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into())
    }

    /// The compute capability, such as 90 for 9.0.
    pub fn capability(self) -> Result<usize> {
        let major = self.attribute(Attribute::ComputeCapabilityMajor)?;
        Ok(10 * major + self.attribute(Attribute::ComputeCapabilityMinor)?)
    }

    /// All but the device's id and its compiler's.
    pub fn info(self) -> Result<DeviceInfo> {
        use Attribute::*;
        let three = |[x, y, z]: [Attribute; 3]| -> Result<_> {
            Ok([self.attribute(x)?, self.attribute(y)?, self.attribute(z)?])
        };
        let mut info = DeviceInfo::default();
        (info.backend, info.is_gpu, info.has_f64) = ("cuda".into(), true, true);
        (info.has_warps, info.groups_may_wait) = (true, true);
        info.has_64_bit_atomics = true;
        info.name = self.name()?;
        let [domain, bus, slot] = three([PciDomainId, PciBusId, PciDeviceId])?;
        info.pci_address = Some(format!("{domain:04x}:{bus:02x}:{slot:02x}.0"));
        info.compute_units = self.attribute(MultiprocessorCount)?;
        // SAFETY: the driver writes one size.
        let status = unsafe { sys::cuDeviceTotalMem_v2(&mut info.total_memory, self.0) };
        check(status, "cuDeviceTotalMem")?;
        info.largest_buffer = info.total_memory;
        info.local_memory = self.attribute(MaxSharedMemoryPerBlock)?;
        info.max_group_size = self.attribute(MaxThreadsPerBlock)?;
        info.max_group_shape = three([MaxBlockDimX, MaxBlockDimY, MaxBlockDimZ])?;
        info.max_groups = three([MaxGridDimX, MaxGridDimY, MaxGridDimZ])?;
        info.max_argument_bytes = MAX_ARGUMENT_BYTES;
        Ok(info)
    }

    /// The context that other libraries in the process use too. It is never released.
    pub fn primary_context(self) -> Result<Context> {
        let mut context = ptr::null_mut();
        // SAFETY: the driver writes one handle.
        let status = unsafe { sys::cuDevicePrimaryCtxRetain(&mut context, self.0) };
        check(status, "cuDevicePrimaryCtxRetain").map(|()| Context(context))
    }
}
