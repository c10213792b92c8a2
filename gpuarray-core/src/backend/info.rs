//! What a device is, and what it has done.

use crate::dtype::DType;
use crate::error::{Error, Result, bail, error};

/// A device's fixed properties. A backend starts from `default()` and fills them in.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The name that opens this device, such as `cuda0` or `opencl0:1`.
    pub id: String,
    /// The backend's name. The built-in ones are `cpu`, `cuda` and `opencl`.
    pub backend: String,
    /// The hardware's name, as its driver gives it.
    pub name: String,
    /// The PCI address, where the driver tells it.
    pub pci_address: Option<String>,
    /// Names the compiler and its target. Devices that agree on it share compiled kernels.
    pub binary_id: String,
    /// The driver and its version, for messages. If it is not empty, each kind of kernel must pass
    /// a known-answer test under it first.
    pub driver: String,
    /// Whether this is a GPU, rather than a processor or a simulator.
    pub is_gpu: bool,
    /// Whether the device has f64 and complex f64.
    pub has_f64: bool,
    /// Whether the prelude has atomic addition and compare-and-swap for 64-bit integers.
    pub has_64_bit_atomics: bool,
    /// Whether threads run in warps of 32, for which the prelude defines `ga_shuffle` and its kin.
    #[doc(hidden)]
    pub has_warps: bool,
    /// Whether a group may wait for one that started before it. OpenCL does not promise that.
    #[doc(hidden)]
    pub groups_may_wait: bool,
    /// Multiprocessors, or cores.
    pub compute_units: usize,
    /// Bytes of memory.
    pub total_memory: usize,
    /// Bytes in the largest buffer that can be allocated.
    pub largest_buffer: usize,
    /// Bytes of local (shared) memory for one group of threads.
    pub local_memory: usize,
    /// The most threads in a group.
    pub max_group_size: usize,
    /// The most threads along each axis of a group.
    pub max_group_shape: [usize; 3],
    /// The most groups along each axis of a launch.
    pub max_groups: [usize; 3],
    /// The most bytes of arguments that a kernel can take.
    pub max_argument_bytes: usize,
    /// Whether the device and its arrays still work in a forked child.
    #[doc(hidden)]
    pub survives_fork: bool,
    /// Whether the backend runs every task itself, and so has no templates.
    #[doc(hidden)]
    pub lacks_compiler: bool,
    /// Whether a scatter that accumulates takes its elements one after another, as NumPy's loop does.
    #[doc(hidden)]
    pub accumulates_in_turn: bool,
    /// Whether it only stands in for a device, to collect the sources of kernels. Nothing runs.
    pub(crate) is_dry_run: bool,
}

impl DeviceInfo {
    /// Whether tasks become kernels, made from the templates.
    pub(crate) fn compiles_kernels(&self) -> bool {
        !self.lacks_compiler
    }

    pub(crate) fn cannot_share(&self) -> Error {
        error!(
            Unsupported,
            "{} cannot share memory by its address; copy to a cuda or cpu device with `to_device`",
            self.id
        )
    }

    pub(crate) fn check_fits(&self, bytes: usize) -> Result<()> {
        let Self { id, largest_buffer, .. } = self;
        if bytes > *largest_buffer {
            bail!(OutOfMemory, "{bytes} bytes exceed the largest buffer on {id}, {largest_buffer}");
        }
        Ok(())
    }

    /// The dtype of floats for which none is named: f64, or f32 if the device has no f64.
    pub fn default_float(&self) -> DType {
        self.inferred(DType::F64)
    }

    /// The device's stand-in for a `dtype` that comes from NumPy's rules, and not from the caller.
    #[doc(hidden)]
    #[inline]
    pub fn inferred(&self, dtype: DType) -> DType {
        match dtype {
            DType::F64 if !self.has_f64 => DType::F32,
            DType::ComplexF64 if !self.has_f64 => DType::ComplexF32,
            _ => dtype,
        }
    }

    #[inline]
    pub(crate) fn check_dtype(&self, dtype: DType) -> Result<()> {
        if !self.has_f64 && dtype.real_part() == DType::F64 {
            bail!(Unsupported, "{} has no {dtype}; use {}", self.id, self.inferred(dtype));
        }
        Ok(())
    }
}

/// A compiled kernel's properties. A backend starts from `default()` and fills them in.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct KernelInfo {
    /// The most threads in a group for which the driver vouches. Registers can make it less than
    /// the device's limit.
    pub max_group_size: usize,
    /// Groups run best with a multiple of so many threads.
    pub preferred_group_multiple: usize,
    /// Bytes of local memory that a group takes before any is added at the launch.
    pub local_memory: usize,
    /// The size of each parameter, where the driver tells it.
    pub parameter_bytes: Option<Vec<usize>>,
}

macro_rules! stats {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {
        /// A device's counters since it was opened, from [`Device::stats`](crate::Device::stats).
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct Stats {
            $(pub(crate) $name: $type,)*
        }

        impl Stats {
            $($(#[$doc])* pub fn $name(&self) -> $type { self.$name })*
        }
    };
}

stats! {
    /// Kernels launched. On the CPU, each fused pass over the data counts as one.
    launches: u64,
    /// Kernels compiled from source.
    compiles: u64,
    /// Kernels loaded from the disk cache instead of being compiled.
    cache_loads: u64,
    /// Bytes that kernels read and wrote, counting once what broadcasts and large views share.
    bytes_moved: u64,
    /// Bytes copied from the host.
    bytes_uploaded: u64,
    /// Bytes copied to the host.
    bytes_downloaded: u64,
    /// Bytes of the buffers that arrays hold now.
    bytes_in_use: usize,
    /// The most that `bytes_in_use` has been.
    peak_bytes: usize,
    /// Bytes of freed buffers that the pool keeps for reuse.
    bytes_pooled: usize,
}
