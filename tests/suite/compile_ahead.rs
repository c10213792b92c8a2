//! Kernels are compiled on other threads before they are needed, those of known-answer tests too.

use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use gpuarray::backend::{Argument, Backend, Grid, KernelInfo, Vocabulary};
use gpuarray::{DType, Device, DeviceInfo, Error, ErrorKind, Result};
use gpuarray_core::internal::{Compiled, Compiler, Settings};

use crate::support::{self, with_backend};

/// A compiler that only takes note. Its binary is the source, which the backend then compiles.
#[derive(Default)]
struct Log {
    ahead: Mutex<Vec<String>>,
    grown: Condvar,
    on_demand: Mutex<Vec<String>>,
    fails: bool,
}

impl<Kernel> Compiler<Kernel> for Log {
    fn compile(&self, source: &str, entry: &str) -> Result<Compiled<Kernel>> {
        assert_eq!(thread::current().name(), Some("gpuarray-compile"));
        self.ahead.lock().unwrap().push(entry.into());
        self.grown.notify_all();
        match self.fails {
            true => Err(Error::new(ErrorKind::OutOfMemory, "the test broke this call")),
            false => Ok(Compiled::Binary(source.into())),
        }
    }
}

impl Log {
    /// Returns once the queue has stood still for a while, so that the caller takes no job from it.
    fn settle(&self) {
        let mut ahead = self.ahead.lock().unwrap();
        loop {
            let (guard, wait) = self.grown.wait_timeout(ahead, Duration::from_millis(250)).unwrap();
            if wait.timed_out() {
                return;
            }
            ahead = guard;
        }
    }
}

struct Logged<B>(B, Arc<Log>);

impl<B: Backend> Backend for Logged<B> {
    type Buffer = B::Buffer;
    type Kernel = B::Kernel;

    fn info(&self) -> DeviceInfo {
        self.0.info()
    }

    fn prelude(&self, vocabulary: Vocabulary) -> &str {
        self.0.prelude(vocabulary)
    }

    fn allocate(&mut self, bytes: usize) -> Result<B::Buffer> {
        self.0.allocate(bytes)
    }

    fn upload(&mut self, buffer: &B::Buffer, offset: usize, data: &[u8]) -> Result<()> {
        self.0.upload(buffer, offset, data)
    }

    fn download(&mut self, buffer: &B::Buffer, offset: usize, data: &mut [u8]) -> Result<()> {
        self.0.download(buffer, offset, data)
    }

    fn compile(&mut self, source: &str, entry: &str) -> Result<(B::Kernel, Option<Vec<u8>>)> {
        self.1.on_demand.lock().unwrap().push(entry.into());
        self.0.compile(source, entry)
    }

    unsafe fn load(&mut self, binary: &[u8], entry: &str) -> Result<B::Kernel> {
        Ok(self.0.compile(str::from_utf8(binary).unwrap(), entry)?.0)
    }

    fn inspect(&mut self, kernel: &B::Kernel) -> Result<KernelInfo> {
        self.0.inspect(kernel)
    }

    unsafe fn launch(
        &mut self,
        kernel: &B::Kernel,
        grid: Grid,
        arguments: &[Argument<B::Buffer>],
    ) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.launch(kernel, grid, arguments) }
    }

    /// Each known-answer test begins with one, after its kernels have been queued.
    fn synchronize(&mut self) -> Result<()> {
        self.1.settle();
        self.0.synchronize()
    }

    fn compiler(&self) -> Option<Arc<dyn Compiler<B::Kernel>>> {
        Some(self.1.clone())
    }
}

fn logged(fails: bool) -> impl Iterator<Item = (Device, Arc<Log>)> {
    support::device_ids().iter().filter(|id| *id != "cpu").map(move |id| {
        let log = Arc::new(Log { fails, ..Log::default() });
        let settings = Settings { checks_driver: true, ..support::settings() };
        let device =
            with_backend!(id, inner => Device::with_settings(Logged(inner, log.clone()), settings));
        (device, log)
    })
}

#[test]
fn a_dry_run_finds_every_kernel_of_each_known_answer_test() -> Result<()> {
    for (device, log) in logged(false) {
        for test in gpuarray::known_answer_tests() {
            device.check_answers(test)?;
            assert_eq!(*log.on_demand.lock().unwrap(), [""; 0], "{test} on {device}");
        }
    }
    Ok(())
}

#[test]
fn a_kernel_compiles_beside_those_of_its_test() -> Result<()> {
    for (device, log) in logged(false) {
        assert_eq!((device.from_slice(&[1, 2])? + 1).to_vec::<i32>()?, [2, 3]);
        assert_eq!(*log.ahead.lock().unwrap(), ["map", "map"]);
        assert!(log.on_demand.lock().unwrap().is_empty());
        assert_eq!(device.stats().compiles(), 1);
    }
    Ok(())
}

#[test]
fn what_fails_ahead_is_compiled_on_demand() -> Result<()> {
    for (device, log) in logged(true) {
        let sums = device.from_slice(&[1, 2, 3])?.cumulative_sum_as(0, DType::I32)?;
        assert_eq!(sums.to_vec::<i32>()?, [1, 3, 6]);
        assert_eq!(log.on_demand.lock().unwrap().len(), log.ahead.lock().unwrap().len());
    }
    Ok(())
}
