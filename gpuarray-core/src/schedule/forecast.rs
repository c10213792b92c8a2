//! Shows the planner the graph as it will be after the launches so far, and then takes that back.

use smallvec::SmallVec;

use super::Effects;
use crate::graph::{Graph, History, ValueId};

#[derive(Default)]
pub(super) struct Forecast {
    /// The values that will be ready, or will have died.
    scheduled: Vec<ValueId>,
    /// Each value once for each edge of theirs that reads it.
    read: Vec<ValueId>,
    histories: Vec<(ValueId, History)>,
}

impl Forecast {
    pub fn note(&mut self, graph: &mut Graph, effects: &Effects) {
        for &(id, is_sample) in &effects.passed_over {
            let pending = graph.pending_mut(id).expect("passed over, so pending");
            self.histories.push((id, pending.history));
            pending.note_use(is_sample);
        }
        let mut ending: SmallVec<[ValueId; 8]> = effects.stored.iter().map(|it| it.0).collect();
        while let Some(id) = ending.pop() {
            let Some(pending) = graph.pending(id) else { continue };
            let first = self.read.len();
            self.read.extend(pending.edges().map(|edge| edge.value));
            graph[id].is_scheduled = true;
            self.scheduled.push(id);
            for &input in &self.read[first..] {
                graph[input].scheduled_readers += 1;
                ending.extend(graph[input].is_unused().then_some(input));
            }
        }
    }

    pub fn undo(self, graph: &mut Graph) {
        self.scheduled.into_iter().for_each(|id| graph[id].is_scheduled = false);
        self.read.into_iter().for_each(|id| graph[id].scheduled_readers = 0);
        for (id, history) in self.histories.into_iter().rev() {
            graph.pending_mut(id).expect("nothing has run").history = history;
        }
    }
}
