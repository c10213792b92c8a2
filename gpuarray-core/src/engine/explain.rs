//! Schedules values without running anything.

use std::num::NonZeroUsize;

use super::Engine;
use crate::error::Result;
use crate::graph::CellId;
use crate::schedule::{Planner, Reason, Scheduler};

/// A task that would run.
#[derive(Clone, Debug)]
pub(crate) struct Planned {
    pub name: &'static str,
    pub label: String,
    pub bytes: u64,
    pub reason: Reason,
}

impl Engine {
    /// What evaluating `cells` together would run. It leaves no trace in the device's own planner.
    pub fn explain(&mut self, cells: impl Iterator<Item = CellId>) -> Result<Vec<Planned>> {
        let ids = Vec::from_iter(cells.map(|cell| self.cells[cell]));
        ids.iter().try_for_each(|&id| self.graph[id].check_not_lost())?;
        self.simplify();
        let mut planner = Planner::new(self.planner.target, NonZeroUsize::MIN);
        let mut scheduler = Scheduler::new(&mut self.graph, &ids, Reason::Requested);
        scheduler.is_detailed = true;
        let schedule = scheduler.next(&mut self.graph, &mut planner, true);
        scheduler.finish(&mut self.graph);
        let mut planned = Vec::new();
        for launch in &schedule {
            let (Some(work), Some(last)) = (launch.work(), launch.parts.last()) else { continue };
            planned.extend(work.tasks.iter().map(|(task, _)| Planned {
                name: task.name(),
                label: launch.label(&self.graph),
                bytes: task.traffic(),
                reason: last.reason,
            }));
        }
        Ok(planned)
    }
}
