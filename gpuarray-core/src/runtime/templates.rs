//! Runs a task as the launches of its templates.

use smallvec::SmallVec;

use super::Runtime;
use super::fitting::Fitting;
use super::recorder::Clock;
use super::recording::timed;
use crate::backend::{Argument, Backend, Grid};
use crate::error::{Result, bail};
use crate::kernels::{Launch, Plan};
use crate::runtime::loaded::KernelId;
use crate::runtime::{BufferId, Executor, Prepared};
use crate::task::Task;

/// With fewer groups for each compute unit, they all run at once.
const MANY_GROUPS: usize = 4;

impl<B: Backend> Runtime<B> {
    /// Runs `task` by the templates. Scratch buffers are appended to `buffers`.
    pub(super) fn run_templates(
        &mut self,
        task: &Task,
        prepared: &mut Prepared,
        buffers: &mut SmallVec<[BufferId; 8]>,
    ) -> Result<()> {
        let plan = match &prepared.plan {
            Some(kept) => {
                debug_assert!(*kept == Plan::new(task, buffers.len(), kept.limits));
                kept
            }
            None => {
                let plan = self.fit(task, buffers.len(), &mut prepared.kernels, false)?;
                &*prepared.plan.insert(plan)
            }
        };
        for &bytes in &plan.temporaries {
            buffers.push(self.allocate(bytes)?);
        }
        for (launch, kernel) in plan.launches.iter().zip(&mut prepared.kernels) {
            self.launch(launch, kernel, buffers)?;
            self.stats.launches += 1;
        }
        Ok(())
    }

    /// Plans `task` and loads its `kernels`, in smaller groups until the device can run them all.
    pub(super) fn fit(
        &mut self,
        task: &Task,
        buffers: usize,
        kernels: &mut SmallVec<[KernelId; 2]>,
        in_slices: bool,
    ) -> Result<Plan> {
        let mut fitting = Fitting::new(&self.info);
        'planning: loop {
            let mut plan = fitting.plan(task, buffers, &self.info)?;
            plan.launches.iter_mut().filter(|_| in_slices).for_each(Launch::allow_slices);
            self.queue_launches(&plan.launches);
            plan.launches.iter().try_for_each(|launch| self.check_trusted(&launch.key))?;
            kernels.clear();
            for launch in &plan.launches {
                let kernel = self.load(&launch.key, self.spills(launch))?;
                if !fitting.admits(&launch.key, &self.kernels[kernel].1, &self.info) {
                    continue 'planning;
                }
                kernels.push(kernel);
            }
            return Ok(plan);
        }
    }

    /// Whether the launch's words go in a buffer, for want of room among its arguments.
    pub(super) fn spills(&self, launch: &Launch) -> bool {
        8 * (launch.buffers.len() + launch.words.len()) > self.info.max_argument_bytes
    }

    /// The words that make `launch` run backwards, if it should. A sweep that starts where the one
    /// before it ended finds that part in the cache.
    fn mirrored_words(&mut self, launch: &Launch) -> Option<Vec<u64>> {
        if launch.groups < MANY_GROUPS * self.info.compute_units || !self.info.is_gpu {
            return None;
        }
        self.swept_backwards = launch.mirror.is_some() && !self.swept_backwards;
        let (mirror, mut words) =
            (launch.mirror.filter(|_| self.swept_backwards)?, launch.words.clone());
        words[mirror] = launch.groups as u64 - 1;
        Some(words)
    }

    /// `kernel` is the one that ran `launch` last time, if any, and is brought up to date.
    pub(super) fn launch(
        &mut self,
        launch: &Launch,
        kernel: &mut KernelId,
        buffers: &mut SmallVec<[BufferId; 8]>,
    ) -> Result<()> {
        let &Launch { ref key, groups, buffers: ref used, ref words, .. } = launch;
        if groups > self.info.max_groups[0] {
            bail!(
                Unsupported,
                "{groups} groups of threads are more than {} can launch",
                self.info.id
            );
        }
        let mirrored = self.mirrored_words(launch);
        let words: &[u8] = bytemuck::cast_slice(mirrored.as_ref().unwrap_or(words));
        let mut spilled = None;
        if self.spills(launch) {
            let buffer = self.allocate(words.len())?;
            buffers.push(buffer);
            self.backend.upload(self.pool.get(buffer), 0, words)?;
            spilled = Some(buffer);
        }
        let grid = Grid::new([groups], [key.threads]);
        if !self.kernels.mark_used(*kernel) {
            *kernel = self.load(key, spilled.is_some())?;
        }
        let buffer = |id| Argument::Buffer(self.pool.get(id));
        let mut arguments: SmallVec<[_; 24]> = used.iter().map(|&n| buffer(buffers[n])).collect();
        arguments.push(spilled.map_or(Argument::Bytes(words), buffer));
        // SAFETY: the source and the arguments come from one `Launch`, whose templates touch only
        // the task's operands, and those lie within their buffers by the invariant of `Layout`.
        // For a user's C within a template, the caller of `RawElementwise` has vouched.
        #[allow(unsafe_code)]
        let launch =
            |backend: &mut B| unsafe { backend.launch(&self.kernels[*kernel].0, grid, &arguments) };
        timed(&mut self.recorder, &mut *self.backend, (key.entry(), Clock::Device), launch)
    }
}
