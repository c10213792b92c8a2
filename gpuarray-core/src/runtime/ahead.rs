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

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{self, Sender};
    use std::sync::{Arc, Barrier};
    use std::time::{Duration, Instant};

    use smallvec::smallvec;

    use crate::backend::{Compiled, Compiler, DeviceInfo};
    use crate::dtype::DType;
    use crate::error::Result;
    use crate::runtime::compile_queue::CompileQueue;
    use crate::runtime::dry_run::Collector;
    use crate::runtime::{Executor, Prepared, Runtime, Settings};
    use crate::task::{Map, Operand, StageBuilder, Task};

    /// Ends no compile until two are in progress, and the test has joined them.
    struct Meeting(Barrier, Sender<()>);

    impl Compiler<()> for Meeting {
        fn compile(&self, _: &str, _: &str) -> Result<Compiled<()>> {
            self.1.send(()).unwrap();
            self.0.wait();
            Ok(Compiled::Kernel((), None))
        }
    }

    fn fill(dtype: DType) -> Task {
        let mut stage = StageBuilder::default();
        let zero = stage.expr.constant(0, dtype);
        stage.write(Operand { buffer: Some(0), dtype, offset: 0, strides: smallvec![1] }, zero);
        Task::Map(Map::new(&[8], stage.finish(Vec::new())))
    }

    #[test]
    fn the_kernels_of_a_schedule_compile_side_by_side_and_once() -> Result<()> {
        let info = DeviceInfo {
            total_memory: 1 << 20,
            largest_buffer: 1 << 20,
            compute_units: 1,
            max_group_size: 256,
            max_group_shape: [256; 3],
            max_groups: [256; 3],
            max_argument_bytes: 1024,
            ..DeviceInfo::default()
        };
        let ((jobs, on_demand), (started, ahead)) = (mpsc::channel(), mpsc::channel());
        let backend = Collector { info: info.clone(), preludes: Default::default(), jobs };
        let mut runtime = Runtime::new(backend, info, Settings::default());
        let meeting = Arc::new(Meeting(Barrier::new(3), started));
        runtime.compile_queue = Some(CompileQueue::new(meeting.clone(), 4));

        let tasks = [DType::I32, DType::F32, DType::I32].map(fill);
        runtime.compile_ahead(&mut tasks.iter().map(|task| (task, 1)));
        (0..2).for_each(|_| ahead.recv_timeout(Duration::from_secs(60)).unwrap());
        meeting.0.wait();
        let buffer = runtime.allocate(32)?;
        tasks.iter().try_for_each(|task| runtime.run(task, &mut Prepared::default(), &[buffer]))?;
        runtime.compile_ahead(&mut tasks.iter().map(|task| (task, 1)));
        runtime.stop_compiling_ahead(Instant::now() + Duration::from_secs(1));
        assert_eq!((ahead.try_iter().count(), on_demand.try_iter().count()), (0, 0));
        assert_eq!(runtime.stats().compiles(), 2);
        Ok(())
    }
}
