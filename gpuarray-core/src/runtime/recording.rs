//! The places where a runtime's work enters a profile. With none, each costs one branch.

use std::time::Instant;

use super::Runtime;
use super::recorder::{Activity, Clock, Recorder};
use crate::backend::{Backend, Stats};
use crate::error::Result;

impl<B: Backend> Runtime<B> {
    /// Runs `work` as one entry of the profile.
    #[inline]
    pub(super) fn recorded<T>(
        &mut self,
        activity: Activity,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.recorder.is_none() { work(self) } else { self.record_entry(activity, work) }
    }

    #[cold]
    fn record_entry<T>(
        &mut self,
        activity: Activity,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.recorder.take_if(|recorder| !recorder.is_wanted());
        if let Some(recorder) = &mut self.recorder {
            recorder.open(activity);
        }
        let (before, result, after) = (self.stats, work(self), self.stats);
        let bytes =
            |stats: Stats| stats.bytes_moved + stats.bytes_uploaded + stats.bytes_downloaded;
        match &mut self.recorder {
            Some(recorder) if result.is_ok() => {
                recorder.close(after.launches - before.launches, bytes(after) - bytes(before));
            }
            Some(recorder) => recorder.discard(),
            None => {}
        }
        result
    }

    /// Runs `work`, whose time counts as that of compiling.
    pub(super) fn compiling<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (start, result) = (Instant::now(), work(self));
        if let Some(recorder) = &mut self.recorder {
            recorder.add_compile_time(start.elapsed());
        }
        result
    }
}

/// Runs `work`, which queues the kernel, library or transfer of that name, and times it.
#[inline]
pub(super) fn timed<B: Backend, T>(
    recorder: &mut Option<Box<Recorder>>,
    backend: &mut B,
    name_and_clock: (&str, Clock),
    work: impl FnOnce(&mut B) -> Result<T>,
) -> Result<T> {
    match recorder {
        None => work(backend),
        Some(recorder) => recorder.time(backend, name_and_clock, work),
    }
}
