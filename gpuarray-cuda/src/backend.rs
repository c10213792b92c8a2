//! One GPU, as a backend.

use std::sync::Arc;

use gpuarray_core::backend::{Argument, Backend, Grid, KernelInfo, Vocabulary};
use gpuarray_core::internal::{self, Interop, Libraries, Staging, Stream, Timer};
use gpuarray_core::{DeviceInfo, Error, ErrorKind, Result};

use crate::blas::Blas;
use crate::buffer::{Buffer, ordinal_of};
use crate::compiler::{Compiler, prelude};
use crate::cufft::Cufft;
use crate::driver::{self, check, unavailable};
use crate::gpu::Gpu;
use crate::kernel::Kernel;
use crate::libraries::Vendor;
use crate::queue::Queue;
use crate::solver::Solver;
use crate::sys;
use crate::timer::EventTimer;
use crate::wheels;

/// One NVIDIA GPU, through its primary context and a stream of its own.
#[derive(Debug)]
pub struct Cuda {
    ordinal: usize,
    info: DeviceInfo,
    queue: Queue,
    staging: Staging<Queue>,
    compiler: Arc<Compiler>,
    vendor: Vendor,
    timer: EventTimer,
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
        let (major, minor) = driver::major_and_minor(driver_version);
        info.driver = format!("CUDA {major}.{minor} with {}", compiler.name());

        let newest_usable = wheels::newest_usable(driver_version, capability);
        let queue = Queue::new(gpu.primary_context()?, newest_usable)?;
        Ok(Self {
            ordinal,
            queue,
            staging: Staging::new(queue),
            compiler: Arc::new(compiler),
            vendor: Vendor {
                blas: Blas::new(queue),
                cufft: Cufft::new(queue, info.total_memory),
                solver: Solver::new(queue, info.total_memory),
            },
            timer: EventTimer::new(queue),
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
        let (mut free, mut total) = (0, 0);
        // SAFETY: the driver writes two sizes.
        let ask = || unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) };
        self.queue.context.call("cuMemGetInfo", ask).ok().map(|()| free)
    }

    fn allocate(&mut self, bytes: usize) -> Result<Buffer> {
        Buffer::new(self.queue.context, bytes)
    }

    fn trim(&mut self) {
        self.vendor.cufft.release();
        self.vendor.solver.release();
    }

    fn upload(&mut self, buffer: &Buffer, offset: usize, data: &[u8]) -> Result<()> {
        self.staging.upload(buffer, offset, data)
    }

    fn download(&mut self, buffer: &Buffer, offset: usize, data: &mut [u8]) -> Result<()> {
        self.staging.download(buffer, offset, data)
    }

    fn compile(&mut self, source: &str, entry: &str) -> Result<(Kernel, Option<Vec<u8>>)> {
        let binary = self.compiler.compile(source)?;
        // SAFETY: this device's compiler has made the binary.
        Ok((unsafe { self.load(&binary, entry) }?, Some(binary)))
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

    fn compiler(&self) -> Option<Arc<dyn internal::Compiler<Kernel>>> {
        Some(self.compiler.clone())
    }

    fn interop(&self) -> Option<&dyn Interop<Buffer>> {
        Some(self)
    }

    fn timer(&mut self) -> Option<&mut dyn Timer> {
        Some(&mut self.timer)
    }

    fn libraries(&mut self) -> Option<&mut dyn Libraries<Buffer>> {
        Some(&mut self.vendor)
    }
}

impl Interop<Buffer> for Cuda {
    fn address(&self, buffer: &Buffer) -> usize {
        buffer.address as usize
    }

    unsafe fn borrow(&self, address: usize, bytes: usize) -> Result<Buffer> {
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
}
