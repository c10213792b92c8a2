//! Compiles CUDA source for one kind of GPU, with the NVRTC that suits it. That needs no GPU.

use std::hint;

use gpuarray_core::Result;
use gpuarray_core::backend::Vocabulary;
use gpuarray_core::internal::{self, Compiled};

use crate::driver::{major_and_minor, unavailable};
use crate::nvrtc::Nvrtc;
use crate::wheels;

/// These leave out declarations that no template uses, which take a fifth of a small one's time.
const LEAN_OPTIONS: [&str; 3] =
    ["--minimal", "--builtin-move-forward=false", "--builtin-initializer-list=false"];

/// NVRTC, aimed at one kind of GPU.
#[derive(Debug)]
pub struct Compiler {
    nvrtc: &'static Nvrtc,
    /// False for a GPU that NVRTC does not know: it gets PTX, which the driver finishes.
    makes_cubin: bool,
    options: Vec<String>,
}

/// CLUDA in terms of CUDA.
pub fn prelude(vocabulary: Vocabulary) -> &'static str {
    match vocabulary {
        Vocabulary::Templates => include_str!("cluda.h"),
        _ => concat!(include_str!("cluda.h"), include_str!("cluda_raw.h")),
    }
}

/// Whether `source` is one of the library's own kernels, with none of a user's C.
fn is_template(source: &str) -> bool {
    source.starts_with(prelude(Vocabulary::Templates))
        && !source.starts_with(prelude(Vocabulary::Whole))
}

/// Each compile allocates and frees some 10 MiB. glibc hands that back to the system, to be faulted
/// in again, until it has seen a block of this size freed: see `M_MMAP_THRESHOLD` in mallopt(3).
fn keep_heap_between_compiles() {
    drop(hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
}

impl Compiler {
    /// The newest NVRTC for GPUs of a compute capability, such as 90 for 9.0, under a driver for a
    /// version of CUDA, such as 12040 for 12.4.
    ///
    /// # Errors
    /// If no copy suits both, with the remedy.
    pub fn new(capability: usize, driver_version: usize) -> Result<Self> {
        let driver = major_and_minor(driver_version);
        let newest = wheels::newest_usable(driver_version, capability);
        let mut refusal = None;
        for nvrtc in wheels::majors(newest).flat_map(Nvrtc::all) {
            match Self::aim(nvrtc, capability, driver) {
                Ok(compiler) => return Ok(compiler),
                Err(reason) => refusal = refusal.or(Some(reason)),
            }
        }
        Err(refusal.unwrap_or_else(|| {
            let wanted = match (newest, driver.0) {
                (12, 12) => "CUDA 12, which this driver needs,".into(),
                (12, _) => format!("CUDA 12, the last for GPUs of sm_{capability},"),
                _ => "CUDA 12 or 13".into(),
            };
            unavailable(format!(
                "the NVRTC of {wanted} was not found; in Python install gpuarray-rs[cuda{newest}], \
                 or else put {} on the library path",
                wheels::NVRTC.name(newest).display()
            ))
        }))
    }

    fn aim(nvrtc: &'static Nvrtc, capability: usize, driver: (usize, usize)) -> Result<Self> {
        let (major, minor) = nvrtc.version;
        let usable = nvrtc.targets.iter().copied().filter(|&target| target <= capability);
        let target = usable.max().ok_or_else(|| {
            unavailable(format!("NVRTC {major}.{minor} supports no GPU as old as sm_{capability}"))
        })?;
        // A driver loads the CUBINs of its own major version, but no newer PTX than its own.
        let makes_cubin = target == capability;
        if !makes_cubin && driver < nvrtc.version {
            return Err(unavailable(format!(
                "NVRTC {major}.{minor} is newer than the driver, which supports CUDA {}.{}; \
                 update the driver",
                driver.0, driver.1
            )));
        }
        let mut options = vec![
            format!("--gpu-architecture={}_{target}", if makes_cubin { "sm" } else { "compute" }),
            // Each operation rounds on its own, so that fusion changes no bit.
            "--fmad=false".into(),
        ];
        if nvrtc.version >= (12, 9) {
            // It would keep a second copy of each kernel in the driver's cache.
            options.push("--no-cache".into());
        }
        keep_heap_between_compiles();
        Ok(Self { nvrtc, makes_cubin, options })
    }

    /// Such as `NVRTC 13.0`.
    pub(crate) fn name(&self) -> String {
        format!("NVRTC {}.{}", self.nvrtc.version.0, self.nvrtc.version.1)
    }

    /// Names all that a binary depends on besides its source.
    pub(crate) fn id(&self) -> String {
        format!("{} {}", self.name(), self.options.join(" "))
    }

    /// An image that the driver can load.
    ///
    /// # Errors
    /// `ErrorKind::Compile`, with the compiler's messages.
    pub fn compile(&self, source: &str) -> Result<Vec<u8>> {
        let mut options = self.options.clone();
        if self.nvrtc.version >= (12, 4) && is_template(source) {
            options.extend(LEAN_OPTIONS.map(String::from));
        }
        self.nvrtc.compile(source, &options, self.makes_cubin)
    }
}

/// The image is loaded only when it is needed, since loading can wait for the GPU.
impl<Kernel> internal::Compiler<Kernel> for Compiler {
    fn compile(&self, source: &str, _: &str) -> Result<Compiled<Kernel>> {
        Self::compile(self, source).map(Compiled::Binary)
    }
}
