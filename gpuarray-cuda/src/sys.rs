//! The part of the driver's API that we call, as `cuda.h` declares it in CUDA 12 and 13.
//!
//! A binding of the whole API takes longer to compile than any crate of ours.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "the driver's own signatures")]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use libloading::Library;

use crate::functions::functions;
use crate::wheels;

pub type CUdevice = c_int;
pub type CUdeviceptr = u64;
pub type CUcontext = *mut c_void;
pub type CUevent = *mut c_void;
pub type CUfunction = *mut c_void;
pub type CUmodule = *mut c_void;
pub type CUstream = *mut c_void;

/// A `CUresult`. It is no enum, since each driver may add values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(c_uint);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const INVALID_VALUE: Self = Self(1);
    pub const OUT_OF_MEMORY: Self = Self(2);
    pub const STUB_LIBRARY: Self = Self(34);
    pub const NO_DEVICE: Self = Self(100);
    pub const NOT_FOUND: Self = Self(500);
    pub const NOT_READY: Self = Self(600);

    /// Whether it is a kernel's fault, after which every call fails in the same way: an illegal
    /// address, a timeout, an assertion, or one of the exceptions from a stack error on.
    pub fn is_fatal(self) -> bool {
        matches!(self.0, 700 | 702 | 710 | 714..=719)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub enum DeviceAttribute {
    MaxThreadsPerBlock = 1,
    MaxBlockDimX = 2,
    MaxBlockDimY = 3,
    MaxBlockDimZ = 4,
    MaxGridDimX = 5,
    MaxGridDimY = 6,
    MaxGridDimZ = 7,
    MaxSharedMemoryPerBlock = 8,
    MultiprocessorCount = 16,
    PciBusId = 33,
    PciDeviceId = 34,
    PciDomainId = 50,
    ComputeCapabilityMajor = 75,
    ComputeCapabilityMinor = 76,
}

#[repr(C)]
pub enum FunctionAttribute {
    MaxThreadsPerBlock = 0,
    SharedSizeBytes = 1,
}

#[repr(C)]
pub enum PointerAttribute {
    DeviceOrdinal = 9,
}

pub const STREAM_DEFAULT: c_uint = 0;
pub const EVENT_DEFAULT: c_uint = 0;
pub const EVENT_DISABLE_TIMING: c_uint = 2;

static DRIVER: OnceLock<Option<(&Library, Functions)>> = OnceLock::new();

/// Loads the driver for good, if it is installed. Nothing else here may be called before.
pub fn load() -> Option<&'static Library> {
    let find = || {
        let name = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
        let library = wheels::open(name.as_ref()).ok()?;
        // SAFETY: the functions have these types.
        let functions = unsafe { Functions::find(library) }.ok()?;
        Some((library, functions))
    };
    DRIVER.get_or_init(find).as_ref().map(|&(library, _)| library)
}

macro_rules! driver_functions {
    ($($symbol:ident($($name:ident: $type:ty),*);)*) => {
        functions!(Functions { $($symbol = $symbol($($name: $type),*) -> Status;)* });
        $(
            /// # Safety
            /// The driver's own conditions hold.
            #[inline]
            pub unsafe fn $symbol($($name: $type),*) -> Status {
                let Some(Some((_, functions))) = DRIVER.get() else { panic!("the driver is loaded first") };
                // SAFETY: the caller's promise is passed on.
                unsafe { (functions.$symbol)($($name),*) }
            }
        )*
    };
}

driver_functions! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: *mut c_int);
    cuGetErrorString(status: Status, text: *mut *const c_char);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    cuDeviceGetAttribute(value: *mut c_int, attribute: DeviceAttribute, device: CUdevice);
    cuDeviceGetName(name: *mut c_char, length: c_int, device: CUdevice);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuCtxGetCurrent(context: *mut CUcontext);
    cuCtxSetCurrent(context: CUcontext);
    cuCtxSynchronize();
    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    cuMemFree_v2(address: CUdeviceptr);
    cuMemHostAlloc(address: *mut *mut c_void, bytes: usize, flags: c_uint);
    cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemsetD2D32Async(to: CUdeviceptr, pitch: usize, value: c_uint, width: usize, height: usize, stream: CUstream);
    cuPointerGetAttribute(value: *mut c_void, attribute: PointerAttribute, address: CUdeviceptr);
    cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    cuModuleUnload(module: CUmodule);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuFuncGetAttribute(value: *mut c_int, attribute: FunctionAttribute, function: CUfunction);
    cuLaunchKernel(function: CUfunction, groups_x: c_uint, groups_y: c_uint, groups_z: c_uint, x: c_uint, y: c_uint,
        z: c_uint, local_bytes: c_uint, stream: CUstream, parameters: *mut *mut c_void, extras: *mut *mut c_void);
    cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    cuStreamQuery(stream: CUstream);
    cuStreamSynchronize(stream: CUstream);
    cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
    cuEventCreate(event: *mut CUevent, flags: c_uint);
    cuEventDestroy_v2(event: CUevent);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventQuery(event: CUevent);
    cuEventSynchronize(event: CUevent);
}
