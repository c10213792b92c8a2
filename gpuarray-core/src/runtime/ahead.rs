//! Chooses the kernels that are compiled ahead: those of the coming tasks that no cache has, and
//! those of the known-answer tests that must come first.

use super::compile_queue::Job;
use super::disk_cache::fingerprint;
use super::fitting::Fitting;
use super::{Prepared, Runtime, waiting};
use crate::backend::Backend;
use crate::kernels::Launch;
use crate::task::Task;

impl<B: Backend> Runtime<B> {
    /// As [`Executor::compile_ahead`](super::Executor::compile_ahead).
    pub(super) fn queue_tasks(&mut self, tasks: &mut dyn Iterator<Item = (&Task, usize)>) {
        if self.compile_queue.is_none() {
            return;
        }
        // A task alone queues its own kernels when it runs, and so is planned only once.
        let (Some(first), Some(second)) = (tasks.next(), tasks.next()) else { return };
        let (fitting, mut unloaded) = (Fitting::new(&self.info), Vec::new());
        for (task, buffers) in [first, second].into_iter().chain(tasks) {
            if self.library_for(task).is_some() {
                continue;
            }
            let Ok(mut plan) = fitting.plan(task, buffers, &self.info) else { continue };
            if self.should_slice(task, &mut Prepared::default()) {
                plan.launches.iter_mut().for_each(Launch::allow_slices);
            }
            unloaded.extend(plan.launches.into_iter().filter(|l| !self.kernels.contains(&l.key)));
        }
        self.queue_kernels(unloaded.iter());
        unloaded.iter().for_each(|launch| self.queue_tests(&launch.key));
    }

    /// The same for the launches of a task that is about to run.
    pub(super) fn queue_launches(&mut self, launches: &[Launch]) {
        // One kernel with nothing beside it is best compiled on this thread.
        let is_alone = matches!(launches, [only] if !self.awaits_test(&only.key));
        if self.compile_queue.is_some() && !is_alone {
            self.queue_kernels(launches.iter());
            launches.iter().for_each(|launch| self.queue_tests(&launch.key));
        }
    }

    fn queue_kernels<'l>(&self, launches: impl Iterator<Item = &'l Launch>) {
        let Some(queue) = &self.compile_queue else { return };
        let mut seen = rustc_hash::FxHashSet::default();
        for launch @ Launch { key, .. } in launches {
            if self.kernels.contains(key) || !seen.insert(key) {
                continue;
            }
            waiting::announce();
            let source = self.source_of(key, self.spills(launch));
            let name = fingerprint(&self.info.binary_id, &source);
            if !self.disk_cache.as_ref().is_some_and(|cache| cache.has(name)) {
                queue.push(Job { name, source, entry: key.entry().into() });
            }
        }
    }
}
