//! The choices that users make through the environment.

use std::env;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use etcetera::BaseStrategy;

/// Read once for each device. Tests set the fields directly.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Settings {
    pub fuse: bool,
    /// Whether work is scheduled as for a device that compiles kernels, even if it does not.
    pub schedules_as_gpu: bool,
    /// Whether each buffer has just the bytes asked for, so that a sanitizer sees any overrun.
    pub exact_buffers: bool,
    pub vendor_libraries: bool,
    /// Whether each kind of kernel must pass a known-answer test before it is used.
    pub checks_driver: bool,
    /// How many kernels a device keeps loaded: so many of its own, and as many of users'.
    pub loaded_kernels: usize,
    /// How many shapes of graph a device remembers the plan for.
    pub remembered_plans: NonZeroUsize,
    /// The seconds of work between two chances to stop, where the caller can interrupt.
    pub slice_seconds: f64,
    pub cache_dir: Option<PathBuf>,
    pub cache_bytes: u64,
    pub dump_dir: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            fuse: true,
            schedules_as_gpu: false,
            exact_buffers: false,
            vendor_libraries: true,
            checks_driver: true,
            loaded_kernels: 4096,
            remembered_plans: const { NonZeroUsize::new(1024).unwrap() },
            slice_seconds: 0.05,
            cache_dir: None,
            cache_bytes: 256 << 20,
            dump_dir: None,
        }
    }
}

impl Settings {
    /// From `GPUARRAY_FUSE`, `GPUARRAY_VENDOR_LIBS`, `GPUARRAY_CACHE_DIR` and `GPUARRAY_DUMP`.
    pub fn from_env() -> Self {
        let folder = |name| env::var_os(name).map(|path| (!path.is_empty()).then(|| path.into()));
        let user_cache =
            || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("gpuarray"));
        let is_on = |name| env::var_os(name).is_none_or(|value| value != "0");
        Self {
            fuse: is_on("GPUARRAY_FUSE"),
            vendor_libraries: is_on("GPUARRAY_VENDOR_LIBS"),
            cache_dir: folder("GPUARRAY_CACHE_DIR").unwrap_or_else(user_cache),
            dump_dir: folder("GPUARRAY_DUMP").flatten(),
            ..Self::default()
        }
    }
}
