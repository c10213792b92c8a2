//! Runs the scheduler's kernels, and records what became ready.
//!
//! The graph changes only after a task has been accepted, so a failure leaves every value
//! pending and every input intact.

use smallvec::SmallVec;

use super::fusion::{self, Binding, Kernel, Step};
use super::value::State;
use super::{Edge, Engine, Graph, ValueId};
use crate::error::Result;
use crate::runtime::{BufferId, Executor, Prepared};

impl Engine {
    /// Runs the kernel of `step`, or else hands back the obstacle that it is.
    pub(super) fn take(&mut self, step: Step) -> Result<Option<Step>> {
        let Step::Run(kernel) = &step else { return Ok(Some(step)) };
        self.graph.run(kernel, &mut Prepared::default(), &mut *self.executor)?;
        self.release_freed();
        Ok(None)
    }

    /// Takes the step that [`fusion::plan`] gives, without planning it if it is remembered.
    pub(super) fn advance(
        &mut self,
        root: ValueId,
        destination: Option<&Edge>,
    ) -> Result<Option<Step>> {
        let Some(known) = self.plans.recall(&mut self.graph, root, destination) else {
            return self.take(fusion::plan(&self.graph, root, destination));
        };
        match &known.step {
            Step::Run(kernel) => {
                self.graph.run(kernel, &mut known.prepared, &mut *self.executor)?
            }
            Step::First(first) => return Ok(Some(Step::First(first.clone()))),
            Step::Overlaps => return Ok(Some(Step::Overlaps)),
        }
        self.release_freed();
        Ok(None)
    }
}

impl Graph {
    /// Runs `kernel`, and records what it stored. The caller releases what that freed.
    fn run(
        &mut self,
        kernel: &Kernel,
        prepared: &mut Prepared,
        executor: &mut dyn Executor,
    ) -> Result<()> {
        let mut buffers = SmallVec::<[BufferId; 24]>::new();
        let bound = kernel.bindings.iter().try_for_each(|binding| {
            buffers.push(match *binding {
                Binding::Of(id) => {
                    self[id].check_not_lost()?;
                    self[id].buffer().expect("no pending value is bound")
                }
                Binding::New { bytes } => executor.allocate(bytes)?,
            });
            Ok(())
        });
        let ran = bound.and_then(|()| self.run_interruptibly(kernel, prepared, &buffers, executor));
        if let Err(error) = ran {
            for (binding, buffer) in kernel.bindings.iter().zip(buffers) {
                if matches!(binding, Binding::New { .. }) {
                    executor.release(buffer);
                }
            }
            return Err(error);
        }
        for &id in kernel.passed_over.iter().filter(|_| !kernel.task.is_preliminary()) {
            self.pending_mut(id).expect("passed over, so pending").computed += 1;
        }
        for &(_, place) in &kernel.stored {
            if let Binding::Of(taken_over) = kernel.bindings[place] {
                self.values[taken_over].state = State::Spent;
            }
        }
        for &(id, place) in &kernel.stored {
            self.finish(id, buffers[place]);
        }
        Ok(())
    }
}
