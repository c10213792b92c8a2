//! Runs a long kernel some groups at a time, since nothing can stop one that has been launched.

use std::time::Instant;

use smallvec::SmallVec;

use super::Runtime;
use crate::backend::Backend;
use crate::error::Result;
use crate::runtime::prepared::Estimate;
use crate::runtime::{BufferId, Executor, Length, Prepared, interrupts};
use crate::task::Task;

/// Instructions a second on one compute unit of a GPU, and of a processor.
const GPU_SPEED: f64 = 2e11;
const PROCESSOR_SPEED: f64 = 2e10;
/// A slice has at least so many groups for each compute unit of a GPU, to keep it busy.
const RESIDENT_GROUPS: usize = 8;
/// A slice has at most so many times the groups of the one before.
const MOST_GROWTH: f64 = 8.0;

impl<B: Backend> Runtime<B> {
    /// It is worked out once for each task, since that walks all of its programs.
    #[inline]
    pub(super) fn estimate(&self, task: &Task, prepared: &mut Prepared) -> Estimate {
        *prepared.estimate.get_or_insert_with(|| self.measure(task))
    }

    fn measure(&self, task: &Task) -> Estimate {
        let speed = if self.info.is_gpu { GPU_SPEED } else { PROCESSOR_SPEED };
        let seconds = task.work() / (speed * self.info.compute_units.max(1) as f64);
        let length = match seconds / self.slice_seconds {
            // A GPU cannot stop within a loop, and a processor can.
            _ if !self.info.is_gpu && task.has_loop() => Length::Long,
            slices if slices < 0.1 => Length::Brief,
            slices if slices < 2.0 => Length::Medium,
            _ => Length::Long,
        };
        Estimate { seconds, length }
    }

    /// Whether the templates should run `task` in slices. A user's C numbers the groups itself.
    pub(super) fn should_slice(&self, task: &Task, prepared: &mut Prepared) -> bool {
        interrupts::is_enabled()
            && !matches!(task, Task::RawMap(_))
            && self.estimate(task, prepared).seconds >= self.slice_seconds
    }

    /// As `run_templates`, but waits after each slice, and stops there at an interrupt.
    pub(super) fn run_in_slices(
        &mut self,
        task: &Task,
        prepared: &mut Prepared,
        buffers: &mut SmallVec<[BufferId; 8]>,
    ) -> Result<()> {
        let mut kernels = SmallVec::new();
        let mut plan = self.fit(task, buffers.len(), &mut kernels, true)?;
        for &bytes in &plan.temporaries {
            buffers.push(self.allocate(bytes)?);
        }
        let fewest =
            self.info.compute_units.max(1) * if self.info.is_gpu { RESIDENT_GROUPS } else { 1 };
        let first_share = self.slice_seconds / self.estimate(task, prepared).seconds / MOST_GROWTH;
        for (launch, kernel) in plan.launches.iter_mut().zip(&mut kernels) {
            let (all, mut done) = (launch.groups, 0);
            let mut wanted = all as f64 * first_share;
            if !launch.can_be_sliced() {
                self.launch(launch, kernel, buffers)?;
                done = all;
            }
            while done < all {
                let groups =
                    (wanted as usize).max(fewest).min(self.info.max_groups[0]).min(all - done);
                launch.set_slice(done..done + groups);
                let start = Instant::now();
                self.launch(launch, kernel, buffers)?;
                self.backend.synchronize()?;
                interrupts::poll()?;
                let growth = self.slice_seconds / start.elapsed().as_secs_f64();
                (done, wanted) = (done + groups, groups as f64 * growth.min(MOST_GROWTH));
            }
            self.stats.launches += 1;
        }
        Ok(())
    }
}
