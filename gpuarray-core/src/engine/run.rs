//! Runs a launch, and records what became ready.
//!
//! The graph changes only after the backend has accepted every task of the launch, so a failure
//! leaves every value pending and every input intact.

use smallvec::SmallVec;

use super::Engine;
use crate::error::Result;
use crate::graph::State;
use crate::runtime::BufferId;
use crate::schedule::{Binding, Effects, Launch};

type Buffers = SmallVec<[BufferId; 24]>;

impl Engine {
    pub(super) fn run(&mut self, launch: &Launch) -> Result<()> {
        let (Effects { bindings, stored, .. }, mut buffers) = (&launch.effects, Buffers::new());
        self.head_start.note_launch(&self.graph, &launch.effects);
        let ran = self.bind(bindings, &mut buffers).and_then(|()| {
            let mut work = launch.work();
            work.iter_mut().flat_map(|work| &mut work.tasks).try_for_each(|(task, prepared)| {
                if !launch.parts.is_empty() {
                    self.executor.annotate(launch.label(&self.graph), launch.sites(&self.graph));
                }
                self.run_interruptibly(task, prepared, (bindings, &buffers))
            })
        });
        for (place, (binding, &buffer)) in bindings.iter().zip(&buffers).enumerate() {
            let is_kept = || ran.is_ok() && stored.iter().any(|stored| stored.1 == Some(place));
            if matches!(binding, Binding::New { .. }) && !is_kept() {
                self.executor.release(buffer);
            }
        }
        ran.map(|()| self.commit(&launch.effects, &buffers))
    }

    fn bind(&mut self, bindings: &[Binding], buffers: &mut Buffers) -> Result<()> {
        for binding in bindings {
            buffers.push(match *binding {
                Binding::Of(id) => {
                    self.graph[id].check_not_lost()?;
                    self.graph[id].buffer().expect("no pending value is bound")
                }
                Binding::New { bytes } => self.executor.allocate(bytes)?,
            });
        }
        Ok(())
    }

    fn commit(&mut self, effects: &Effects, buffers: &[BufferId]) {
        let Effects { bindings, stored, passed_over } = effects;
        for &(id, is_sample) in passed_over {
            self.graph.pending_mut(id).expect("passed over, so pending").note_use(is_sample);
        }
        // In a batch a buffer can be donated again and again, and the last value keeps it.
        let mut owners: SmallVec<[_; 24]> = bindings.iter().map(Binding::value).collect();
        for &(id, place) in stored {
            if let Some(donor) = place.and_then(|place| owners[place].replace(id)) {
                self.graph.set_state(donor, State::Spent);
            }
            self.graph
                .set_state(id, place.map_or(State::Spent, |place| State::Ready(buffers[place])));
        }
        self.graph.collect();
        self.release_freed();
    }
}
