//! One OpenCL device, as a backend.

use std::sync::Arc;

use gpuarray_core::backend::{Argument, Backend, Grid, KernelInfo, Vocabulary};
use gpuarray_core::internal::{self, Span, Staging, Timer};
use gpuarray_core::{DeviceInfo, Result};

use crate::compiler::Compiler;
use crate::copies::Copies;
use crate::discovery::{self, Address};
use crate::handles::Buffer;
use crate::kernel::Kernel;
use crate::properties::Properties;
use crate::queue::Queue;
use crate::timer::EventTimer;

/// One OpenCL device, with an in-order queue of its own.
#[derive(Debug)]
pub struct OpenCl {
    properties: Properties,
    queue: Queue,
    staging: Staging<Copies>,
    compiler: Arc<Compiler>,
    timer: EventTimer,
}

impl OpenCl {
    /// Opens the device at `address`.
    ///
    /// # Errors
    /// If the OpenCL library or the device is missing, or the device cannot run gpuarray's kernels.
    pub fn open(address: Address) -> Result<Self> {
        let (platform, device) = discovery::find(address)?;
        let properties = Properties::of(address, platform, device)?;
        let queue = Queue::new(&device)?;
        let staging = Staging::new(Copies::new(queue.share()?, properties.shares_host_memory));
        let options = properties.build_options.clone();
        let compiler = Arc::new(Compiler { context: queue.context, options });
        Ok(Self { properties, queue, staging, compiler, timer: EventTimer::default() })
    }
}

impl Backend for OpenCl {
    type Buffer = Buffer;
    type Kernel = Kernel;

    fn info(&self) -> DeviceInfo {
        self.properties.info.clone()
    }

    fn prelude(&self, vocabulary: Vocabulary) -> &str {
        match vocabulary {
            Vocabulary::Templates => include_str!("cluda.h"),
            _ => concat!(include_str!("cluda.h"), include_str!("cluda_raw.h")),
        }
    }

    fn allocate(&mut self, bytes: usize) -> Result<Buffer> {
        let buffer = self.queue.allocate(bytes)?;
        if self.properties.info.is_gpu {
            self.queue.commit(&buffer)?;
        }
        Ok(buffer)
    }

    fn trim(&mut self) {
        // A dropped buffer is freed only after the work that uses it. Later calls report a failure.
        let _ = self.queue.finish();
    }

    fn upload(&mut self, buffer: &Buffer, offset: usize, data: &[u8]) -> Result<()> {
        self.staging.upload(buffer, offset, data)
    }

    fn download(&mut self, buffer: &Buffer, offset: usize, data: &mut [u8]) -> Result<()> {
        self.staging.download(buffer, offset, data)
    }

    fn compile(&mut self, source: &str, entry: &str) -> Result<(Kernel, Option<Vec<u8>>)> {
        self.compiler.build_source(source, entry, &|call, code| self.queue.refusal(call, code))
    }

    unsafe fn load(&mut self, binary: &[u8], entry: &str) -> Result<Kernel> {
        let refusal = |call, code| self.queue.refusal(call, code);
        // SAFETY: the caller's promise is passed on.
        unsafe { self.compiler.build_binary(binary, entry, &refusal) }
    }

    fn inspect(&mut self, kernel: &Kernel) -> Result<KernelInfo> {
        kernel.info(self.queue.context.default_device(), &self.properties)
    }

    unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        grid: Grid,
        arguments: &[Argument<Buffer>],
    ) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            kernel.set(arguments, grid.local_bytes())?;
            match self.timer.is_running() {
                true => self.timer.launch(&kernel.function, grid),
                false => self.queue.launch(&kernel.function, grid).map(drop),
            }
        }
    }

    fn synchronize(&mut self) -> Result<()> {
        self.staging.synchronize()
    }

    fn compiler(&self) -> Option<Arc<dyn internal::Compiler<Kernel>>> {
        // Oclgrind is not thread-safe, and a driver for the processor needs the cores to run kernels.
        let info = &self.properties.info;
        let works_ahead = info.is_gpu && !info.name.contains("Oclgrind");
        works_ahead.then(|| self.compiler.clone() as _)
    }

    fn handle(&self, buffer: &Buffer) -> Option<usize> {
        Some(buffer.0.expose_provenance())
    }

    fn timer(&mut self) -> Option<&mut dyn Timer> {
        Some(self)
    }
}

impl Timer for OpenCl {
    fn start(&mut self) -> Result<()> {
        self.staging.synchronize()?;
        self.timer.start(&self.queue)
    }

    fn stop(&mut self) -> Result<Box<dyn Span>> {
        self.timer.stop()
    }
}
