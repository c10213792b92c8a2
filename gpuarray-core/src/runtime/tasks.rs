//! Runs a task: in a library if one takes it, and else by the templates.

use smallvec::SmallVec;

use super::recorder::Clock;
use super::{BufferId, Prepared, Runtime};
use crate::backend::Backend;
use crate::error::Result;
use crate::task::Task;

impl<B: Backend> Runtime<B> {
    pub(super) fn run_task(
        &mut self,
        task: &Task,
        prepared: &mut Prepared,
        buffers: &[BufferId],
    ) -> Result<()> {
        if let Some(result) = self.run_in_library(task, prepared, buffers) {
            result?;
            self.stats.launches += 1;
        } else {
            let mut all = SmallVec::from_slice(buffers);
            let result = match self.should_slice(task, prepared) {
                true => self.run_in_slices(task, prepared, &mut all),
                false => self.run_templates(task, prepared, &mut all),
            };
            all[buffers.len()..].iter().for_each(|&scratch| self.pool.release(scratch));
            result?;
        }
        self.stats.bytes_moved += *prepared.bytes_moved.get_or_insert_with(|| task.traffic());
        Ok(())
    }

    /// The name of the library that is meant to run `task`, if any.
    pub(super) fn library_for(&mut self, task: &Task) -> Option<&'static str> {
        self.backend.libraries()?.name_for(task)
    }

    /// `None` leaves `task` to the templates.
    fn run_in_library(
        &mut self,
        task: &Task,
        prepared: &Prepared,
        buffers: &[BufferId],
    ) -> Option<Result<()>> {
        let name = if self.recorder.is_some() { self.library_for(task) } else { None };
        let run = |backend: &mut B| {
            let libraries = backend.libraries()?;
            let native: SmallVec<[_; 8]> = buffers.iter().map(|&id| self.pool.get(id)).collect();
            // SAFETY: only the scheduler makes tasks, and it keeps their invariants. An operation
            // marks one for a library only after asking.
            #[allow(unsafe_code)]
            unsafe {
                libraries.run(task, &native)
            }
        };
        let Some((name, recorder)) = name.zip(self.recorder.as_mut()) else {
            return run(&mut self.backend);
        };
        let has_run = prepared.bytes_moved.is_some();
        let clock = if has_run { Clock::Device } else { Clock::DeviceAfterLoading };
        recorder
            .time(&mut *self.backend, (name, clock), |backend| run(backend).transpose())
            .transpose()
    }
}
