//! Finds out which kernels a known-answer test needs, by running it on a backend that does nothing.

use std::sync::mpsc::{self, Sender};

use super::compile_queue::Job;
use super::disk_cache::fingerprint;
use super::{KnownAnswerTest, Runtime, Settings, interrupts};
use crate::backend::{Argument, Backend, DeviceInfo, Grid, KernelInfo, Vocabulary};
use crate::error::Result;

/// The kernels that `test` will ask `backend` for, unless one must be planned again to fit.
pub(super) fn kernels_of(
    test: &dyn KnownAnswerTest,
    backend: &impl Backend,
    info: &DeviceInfo,
) -> impl Iterator<Item = Job> {
    let info = DeviceInfo { is_dry_run: true, ..info.clone() };
    let preludes = [Vocabulary::Templates, Vocabulary::Whole].map(|v| backend.prelude(v).into());
    let (jobs, collected) = mpsc::channel();
    let collector = Collector { info: info.clone(), preludes, jobs };
    let runtime = Box::new(Runtime::new(collector, info.clone(), Settings::default()));
    // The real run meets any failure again, and reports it.
    let _ = interrupts::uninterrupted(|| test.run(runtime, &info));
    Vec::from_iter(collected.try_iter()).into_iter()
}

/// A backend that sends on each source that it is asked to compile.
pub(super) struct Collector {
    pub info: DeviceInfo,
    /// For the templates, and for users' kernels.
    pub preludes: [String; 2],
    pub jobs: Sender<Job>,
}

#[allow(unsafe_code, reason = "the trait declares these calls unsafe, and they do nothing")]
impl Backend for Collector {
    type Buffer = ();
    type Kernel = ();

    fn info(&self) -> DeviceInfo {
        self.info.clone()
    }

    fn prelude(&self, vocabulary: Vocabulary) -> &str {
        &self.preludes[usize::from(vocabulary == Vocabulary::Whole)]
    }

    fn allocate(&mut self, _: usize) -> Result<()> {
        Ok(())
    }

    fn upload(&mut self, (): &(), _: usize, _: &[u8]) -> Result<()> {
        Ok(())
    }

    /// A count reads as 1, since with 0 the kernel that places a mask's elements would be skipped.
    /// A lone byte is a flag for a fault, which would end the test, and reads as 0.
    fn download(&mut self, (): &(), _: usize, data: &mut [u8]) -> Result<()> {
        data.fill(0);
        if let [lowest, _, ..] = data {
            *lowest = 1;
        }
        Ok(())
    }

    fn compile(&mut self, source: &str, entry: &str) -> Result<((), Option<Vec<u8>>)> {
        let name = fingerprint(&self.info.binary_id, source);
        let _ = self.jobs.send(Job { name, source: source.into(), entry: entry.into() });
        Ok(((), None))
    }

    unsafe fn load(&mut self, _: &[u8], _: &str) -> Result<()> {
        Ok(())
    }

    fn inspect(&mut self, (): &()) -> Result<KernelInfo> {
        Ok(KernelInfo { max_group_size: self.info.max_group_size, ..KernelInfo::default() })
    }

    unsafe fn launch(&mut self, (): &(), _: Grid, _: &[Argument<()>]) -> Result<()> {
        Ok(())
    }

    fn synchronize(&mut self) -> Result<()> {
        Ok(())
    }
}
