//! Turns pending values into launches. Nothing here touches a device, or changes what a value is.
//!
//! The scheduler takes the values that are wanted in turn. It plans each one's kernel, unless the
//! planner names others that must come first. It then goes on as if that kernel had run, so a
//! schedule is known, and can be compiled, before any of it is launched.

mod batching;
mod description;
mod donation;
mod forecast;
mod fusion;
mod head_start;
mod index_map;
mod key;
mod launch;
pub(crate) mod materialise;
mod passengers;
mod plans;
mod reason;
mod target;
mod variety;

use batching::Batching;
pub(crate) use donation::blockers;
use forecast::Forecast;
pub(crate) use fusion::{Outcome, plan_task};
pub(crate) use head_start::HeadStart;
pub(crate) use launch::{Binding, Effects, Launch, Part};
pub(crate) use plans::Planner;
pub(crate) use reason::Reason;
use smallvec::{SmallVec, smallvec};
pub(crate) use target::Target;

use crate::graph::{Graph, ValueId};

/// A schedule ends after so many launches, which is enough to keep a host's cores compiling, or
/// after so many small kernels in a row.
const MOST_LAUNCHES: usize = 64;
const MOST_SMALL_KERNELS: usize = 4096;

pub(crate) type Schedule = SmallVec<[Launch; 1]>;

/// A value that is to be made ready.
#[derive(Clone, Copy)]
struct Goal {
    id: ValueId,
    reason: Reason,
    /// Whether a write in place is waiting for it.
    serves_write: bool,
}

/// Makes the schedules for some values, one after another. Each must have run before the next.
pub(crate) struct Scheduler {
    goals: SmallVec<[Goal; 8]>,
    requested: SmallVec<[ValueId; 4]>,
    /// Values born from then on are not brought along.
    pub horizon: u64,
    /// Whether launches list their [`Part`]s.
    pub is_detailed: bool,
}

impl Scheduler {
    /// Marks the `roots` as requested, until [`finish`](Self::finish).
    pub fn new(graph: &mut Graph, roots: &[ValueId], reason: Reason) -> Self {
        let goal = |&id: &ValueId| Goal { id, reason, serves_write: false };
        let mut roots = SmallVec::<[ValueId; 8]>::from_slice(roots);
        // The newest goes first, because its kernel may compute the older ones on the way.
        graph.sort_oldest_first(&mut roots);
        let goals: SmallVec<[Goal; 8]> = roots.iter().map(goal).collect();
        let mut requested = SmallVec::new();
        for &Goal { id, .. } in goals.iter().rev().skip(1) {
            let is_optional = reason == Reason::Held && graph.outweighs_its_buffers(id);
            if let Some(pending) = graph.pending_mut(id).filter(|_| !is_optional) {
                pending.is_requested = true;
                requested.push(id);
            }
        }
        Self { goals, requested, horizon: u64::MAX, is_detailed: false }
    }

    pub fn is_done(&self) -> bool {
        self.goals.is_empty()
    }

    pub fn finish(self, graph: &mut Graph) {
        for id in self.requested {
            if let Some(pending) = graph.pending_mut(id) {
                pending.is_requested = false;
            }
        }
    }

    /// The next launches.
    ///
    /// Looking ahead delays the first launch, so it stops at a large kernel unless there is
    /// something to compile. With `is_whole` it never stops.
    pub fn next(&mut self, graph: &mut Graph, planner: &mut Planner, is_whole: bool) -> Schedule {
        let (mut batching, mut forecast) = (Batching::default(), Forecast::default());
        let (mut is_cold, mut small_kernels) = (false, 0);
        while let Some(&goal) = self.goals.last() {
            if !is_due(graph, goal) {
                self.goals.pop();
                continue;
            }
            let writes = graph.is_barrier(goal.id) && graph[goal.id].update().is_some();
            let serves_write = goal.serves_write || writes;
            let mut launch = match self.step(graph, planner, goal.id) {
                Outcome::Run(launch) => launch,
                Outcome::First(mut first) => {
                    assert!(!first.is_empty(), "a kernel is held up only by another");
                    first.sort_by_key(|&(id, _)| graph.born(id));
                    if first[0].1 == Reason::Irregular {
                        first.reverse();
                    }
                    let goal = |(id, reason)| Goal { id, reason, serves_write };
                    self.goals.extend(first.into_iter().map(goal));
                    continue;
                }
            };
            self.goals.pop();
            launch.parts.iter_mut().for_each(|part| part.reason = goal.reason);
            let is_small = launch.can_share(graph, serves_write);
            is_cold |= launch.is_new && planner.target.compiles;
            small_kernels = if is_small { small_kernels + 1 } else { 0 };
            let is_enough = match is_small {
                true => small_kernels == MOST_SMALL_KERNELS,
                false => !is_cold || batching.len() >= MOST_LAUNCHES,
            };
            let is_last = self.goals.is_empty() || is_enough && !is_whole;
            if is_last && batching.is_empty(&planner.batch) {
                // Nothing has been forecast, and nothing can join it.
                return smallvec![launch];
            }
            if !is_last {
                forecast.note(graph, &launch.effects);
            }
            batching.push(launch, is_small, &mut planner.batch);
            if is_last {
                break;
            }
        }
        forecast.undo(graph);
        batching.finish(&mut planner.batch)
    }

    /// The launch for `id`, or else what must come before it.
    fn step(&self, graph: &mut Graph, planner: &mut Planner, id: ValueId) -> Outcome<Launch> {
        if graph[id].bytes() == 0 {
            return Outcome::Run(Launch::naming(Binding::New { bytes: 0 }, id));
        }
        if let Some(original) = donation::original(graph, id) {
            return match graph.pending(original) {
                Some(_) => Outcome::First(vec![(original, Reason::OwnKernel)]),
                None => Outcome::Run(Launch::naming(Binding::Of(original), id)),
            };
        }
        match donation::before_writing(graph, id) {
            first if !first.is_empty() => Outcome::First(first),
            _ => planner.plan(graph, id, self.horizon, self.is_detailed),
        }
    }
}

fn is_due(graph: &Graph, goal: Goal) -> bool {
    let Some(pending) = graph.pending(goal.id) else { return false };
    // An outer difference that has served its purpose need never be stored.
    let has_served = goal.reason == Reason::Held && pending.history.uses > 0;
    !(has_served && graph.outweighs_its_buffers(goal.id))
}
