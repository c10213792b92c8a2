//! Makes values ready, by running their schedules.

use smallvec::SmallVec;

use super::Engine;
use crate::error::{ErrorKind, Result};
use crate::graph::{CellId, Value, ValueId};
use crate::runtime::BufferId;
use crate::schedule::{Launch, Reason, Scheduler};

impl Engine {
    /// Evaluates the cell's contents, and gives their buffer.
    pub fn buffer(&mut self, cell: CellId) -> Result<BufferId> {
        let id = self.cells[cell];
        self.evaluate(id)?;
        Ok(self.graph[id].buffer().expect("just evaluated"))
    }

    /// Evaluates what users hold, and waits, so that a plain timing is honest.
    pub fn synchronize(&mut self) -> Result<()> {
        self.evaluate_for(&self.graph.held_pending(), Reason::Held, u64::MAX)?;
        self.note_wait();
        self.executor.synchronize()
    }

    pub fn evaluate_cells(&mut self, cells: impl Iterator<Item = CellId>) -> Result<()> {
        self.evaluate_all(&cells.map(|cell| self.cells[cell]).collect::<SmallVec<[_; 4]>>())
    }

    pub(super) fn evaluate(&mut self, id: ValueId) -> Result<()> {
        self.evaluate_all(&[id])
    }

    pub(super) fn evaluate_all(&mut self, ids: &[ValueId]) -> Result<()> {
        self.evaluate_for(ids, Reason::Requested, u64::MAX)
    }

    /// Evaluates `ids`, and brings along nothing born from `horizon` on.
    pub(super) fn evaluate_for(
        &mut self,
        ids: &[ValueId],
        reason: Reason,
        horizon: u64,
    ) -> Result<()> {
        ids.iter().try_for_each(|&id| self.count_if_uncounted(id))?;
        while ids.iter().any(|&id| self.graph.pending(id).is_some()) {
            // Each launch that lacks memory gets its own chance to have some freed.
            let mut launches = 0;
            let attempt = |engine: &mut Self| {
                launches = 0;
                engine.run_schedules(ids, reason, horizon, &mut launches)
            };
            match self.with_memory(attempt) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory && launches > 0 => {}
                Err(error) => return Err(error),
                Ok(()) => break,
            }
        }
        ids.iter().filter_map(|&id| self.graph.get(id)).try_for_each(Value::check_not_lost)
    }

    fn run_schedules(
        &mut self,
        ids: &[ValueId],
        reason: Reason,
        horizon: u64,
        launches: &mut usize,
    ) -> Result<()> {
        self.simplify();
        let mut scheduler = Scheduler::new(&mut self.graph, ids, reason);
        (scheduler.horizon, scheduler.is_detailed) = (horizon, self.executor.is_profiling());
        let mut ran = Ok(());
        while ran.is_ok() && !scheduler.is_done() {
            let schedule = scheduler.next(&mut self.graph, &mut self.planner, false);
            self.compile_ahead(&schedule);
            ran = schedule.iter().try_for_each(|launch| self.run(launch).map(|()| *launches += 1));
        }
        scheduler.finish(&mut self.graph);
        ran
    }

    /// Rewrites the graph, now that it is known which of its values users have let go of.
    #[inline]
    pub(super) fn simplify(&mut self) {
        if !self.hoistable.is_empty() {
            self.hoistable.iter().rev().for_each(|&write| self.graph.hoist_above(write));
            self.hoistable.retain(|&write| self.graph.pending(write).is_some());
        }
    }

    /// Starts on all the kernels that are new, so that they compile side by side.
    fn compile_ahead(&mut self, schedule: &[Launch]) {
        if schedule.len() < 2 || !self.planner.target.compiles {
            return;
        }
        let new = schedule.iter().filter(|launch| launch.is_new);
        let new: Vec<_> =
            new.filter_map(|it| Some((it.work()?, it.effects.bindings.len()))).collect();
        let mut tasks =
            new.iter().flat_map(|(work, n)| work.tasks.iter().map(|(task, _)| (task, *n)));
        self.executor.compile_ahead(&mut tasks);
    }
}
