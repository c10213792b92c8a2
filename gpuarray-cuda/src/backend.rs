//! One GPU, as a backend.

use std::collections::HashMap;

use cudarc::driver::sys;
use gpuarray_core::backend::{Argument, Backend, Grid, KernelInfo, Vocabulary};
use gpuarray_core::internal::{Library, Staging, Stream, Task};
use gpuarray_core::{DeviceInfo, Error, ErrorKind, Result};

use crate::blas::Blas;
use crate::buffer::{Buffer, ordinal_of};
use crate::compiler::{Compiler, prelude};
use crate::cufft::Cufft;
use crate::driver::{self, check, unavailable};
use crate::gpu::Gpu;
use crate::kernel::Kernel;
use crate::queue::Queue;
use crate::wheels;

/// One NVIDIA GPU, through its primary context and a stream of its own.
#[derive(Debug)]
pub struct Cuda {
    ordinal: usize,
    info: DeviceInfo,
    queue: Queue,
    staging: Staging<Queue>,
    compiler: Compiler,
    /// Images that await `compile`, by their source.
    compiled_ahead: HashMap<String, Vec<u8>>,
    blas: Blas,
    cufft: Cufft,
}

impl Cuda {
    /// How many GPUs the driver sees.
    ///
    /// # Errors
    /// If the driver is missing, too old, or cannot start.
    pub fn device_count() -> Result<usize> {
        driver::start()?;
        let mut count = 0;
        // SAFETY: the driver is loaded, and writes one int.
        check(unsafe { sys::cuDeviceGetCount(&mut count) }, "cuDeviceGetCount")?;
        Ok(count as usize)
    }

    /// After `device_count`: whether NVIDIA's driver is there, even broken, and may have a GPU.
    pub fn is_installed() -> bool {
        driver::is_installed()
    }

    /// Opens GPU number `ordinal`.
    ///
    /// # Errors
    /// If there is no such GPU, or the driver or NVRTC is missing or does not support it.
    pub fn open(ordinal: usize) -> Result<Self> {
        let count = Self::device_count()?;
        if ordinal >= count {
            return Err(unavailable(format!("the CUDA driver sees {count} GPUs")));
        }
        let gpu = Gpu::new(ordinal)?;
        let (driver_version, capability) = (driver::version()?, gpu.capability()?);
        let compiler = Compiler::new(capability, driver_version)?;
        let mut info = gpu.info()?;
        (info.id, info.binary_id) = (format!("cuda{ordinal}"), compiler.id());
        let (major, minor) = (driver_version / 1000, driver_version % 1000 / 10);
        info.driver = format!("CUDA {major}.{minor} with {}", compiler.name());

        let newest_usable = wheels::newest_usable(driver_version, capability);
        let queue = Queue::new(gpu.primary_context()?, newest_usable)?;
        Ok(Self {
            ordinal,
            queue,
            staging: Staging::new(queue),
            compiler,
            compiled_ahead: HashMap::new(),
            blas: Blas::new(queue),
            cufft: Cufft::new(queue, info.total_memory),
            info,
        })
    }
}

impl Backend for Cuda {
    type Buffer = Buffer;
    type Kernel = Kernel;

    fn info(&self) -> DeviceInfo {
        self.info.clone()
    }

    fn prelude(&self, vocabulary: Vocabulary) -> &str {
        prelude(vocabulary)
    }

    fn free_memory(&mut self) -> Option<usize> {
        let _entered = self.queue.context.enter().ok()?;
        cudarc::driver::result::mem_get_info().ok().map(|(free, _)| free)
    }

    fn allocate(&mut self, bytes: usize) -> Result<Buffer> {
        Buffer::new(self.queue.context, bytes)
    }

    fn trim(&mut self) {
        self.cufft.release();
    }

    fn upload(&mut self, buffer: &Buffer, offset: usize, data: &[u8]) -> Result<()> {
        self.staging.upload(buffer, offset, data)
    }

    fn download(&mut self, buffer: &Buffer, offset: usize, data: &mut [u8]) -> Result<()> {
        self.staging.download(buffer, offset, data)
    }

    fn compile(&mut self, source: &str, entry: &str) -> Result<(Kernel, Option<Vec<u8>>)> {
        let ahead = self.compiled_ahead.remove(source);
        let binary = ahead.map_or_else(|| self.compiler.compile(source), Ok)?;
        // SAFETY: this device's compiler has made the binary.
        Ok((unsafe { self.load(&binary, entry) }?, Some(binary)))
    }

    fn compile_ahead(&mut self, sources: Vec<String>) {
        self.compiled_ahead = self.compiler.compile_together(sources);
    }

    unsafe fn load(&mut self, binary: &[u8], entry: &str) -> Result<Kernel> {
        // SAFETY: the caller vouches that our compiler made it.
        unsafe { Kernel::load(self.queue.context, binary, entry) }
    }

    fn inspect(&mut self, kernel: &Kernel) -> Result<KernelInfo> {
        kernel.info()
    }

    unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        grid: Grid,
        arguments: &[Argument<Buffer>],
    ) -> Result<()> {
        // SAFETY: the caller's promise is passed on, and the stream is never destroyed.
        unsafe { kernel.launch(self.queue.stream, grid, arguments) }
    }

    fn synchronize(&mut self) -> Result<()> {
        self.staging.synchronize()
    }

    fn address(&self, buffer: &Buffer) -> Result<usize> {
        Ok(buffer.address as usize)
    }

    unsafe fn borrow(&mut self, address: usize, bytes: usize) -> Result<Buffer> {
        let _entered = self.queue.context.enter()?;
        // The last byte is an element's, which the first need not be.
        let ordinal = ordinal_of(address + bytes - 1)?;
        if ordinal != self.ordinal {
            let message = format!("the memory is on cuda{ordinal}, not on {}", self.info.id);
            return Err(Error::new(ErrorKind::Device, message));
        }
        Ok(Buffer::borrowed(self.queue.context, address, bytes))
    }

    fn stream(&self) -> Option<&dyn Stream> {
        Some(&self.queue)
    }

    fn has_library_for(&mut self, work: Library) -> bool {
        match work {
            Library::Matmul(dtype) => self.blas.takes(dtype),
            Library::Fft => self.cufft.is_present(),
        }
    }

    unsafe fn run(&mut self, task: &Task, buffers: &[&Buffer]) -> Option<Result<()>> {
        match task {
            // SAFETY: the caller vouches for the task.
            Task::Matmul(task) => unsafe { self.blas.multiply(task, buffers) },
            Task::Fft(task) if task.is_for_library => {
                // SAFETY: the caller vouches for the task, and only cuFFT's presence marks it.
                unsafe { self.cufft.run(task, buffers) }.transpose()
            }
            _ => None,
        }
    }
}
