//! Remembers how graphs were planned, so that a repeat only fills in buffers, scalars and offsets.

use std::hash::Hasher;
use std::num::NonZeroUsize;

use lru::LruCache;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::fusion::{self, Kernel};
use super::key::{Key, Trace};
use super::launch::Arguments;
use super::variety::Variety;
use super::{Binding, Launch, Outcome, Part, Reason, Target};
use crate::graph::{Graph, ValueId};
use crate::task::BatchBuilder;

/// What the scheduler keeps of a device from one schedule to the next.
pub(crate) struct Planner {
    pub target: Target,
    pub(super) batch: BatchBuilder,
    variety: Variety,
    trace: Trace,
    /// By the hash of the key. One that has been seen only once has no plan, so that graphs which
    /// never repeat cost little more than their walk.
    plans: LruCache<u64, Option<Box<Cached>>, FxBuildHasher>,
}

struct Cached {
    key: Key,
    /// As it was first planned. Its values are those of that graph.
    outcome: Outcome<Launch>,
    /// The trace's number for each value that `outcome` names, and then for each that it fuses.
    numbers: Vec<usize>,
    /// The place of each binding of a slice, with the slice's number.
    slices: SmallVec<[(usize, usize); 4]>,
    /// The offset of each slice, if the plan holds for no others.
    offsets: Option<Vec<usize>>,
}

impl Planner {
    pub fn new(target: Target, capacity: NonZeroUsize) -> Self {
        let (batch, variety) = (BatchBuilder::new(target.argument_bytes), Variety::new());
        let plans = LruCache::with_hasher(capacity, FxBuildHasher);
        Self { target, batch, variety, trace: Trace::default(), plans }
    }

    /// The launch for `root`, or else what must come before it.
    pub(super) fn plan(
        &mut self,
        graph: &mut Graph,
        root: ValueId,
        horizon: u64,
        is_detailed: bool,
    ) -> Outcome<Launch> {
        let Self { target, variety, trace, plans, .. } = self;
        let plan = |graph: &mut Graph, trace: &Trace| {
            fusion::plan(graph, *target, root, &trace.passengers)
        };
        let mut is_known = trace.trace(graph, root, horizon).is_some();
        let entry = is_known.then(|| {
            plans.get_or_insert_mut(trace.key.finish(), || {
                is_known = false;
                None
            })
        });
        let entry = entry.filter(|_| is_known);
        if let Some(Some(cached)) = entry.as_deref()
            && cached.holds_for(trace)
        {
            let outcome = cached.filled_in(trace, is_detailed);
            if cfg!(debug_assertions) {
                trace.number_scalars(graph);
                assert!(are_alike(&outcome, plan(graph, trace).0), "the key lacks something");
            }
            return outcome;
        }
        if entry.is_some() {
            trace.number_scalars(graph);
        }
        let (outcome, is_relocatable) = plan(graph, trace);
        if let (Outcome::Run(kernel), true) = (&outcome, target.compiles) {
            let unfused = variety.values_to_unfuse(graph, &kernel.fused);
            if !unfused.is_empty() {
                return Outcome::First(unfused.iter().map(|&id| (id, Reason::Irregular)).collect());
            }
        }
        match (entry, outcome) {
            (Some(entry), outcome) => {
                let cached = entry.insert(Box::new(Cached::new(outcome, is_relocatable, trace)));
                cached.filled_in(trace, is_detailed)
            }
            (None, Outcome::Run(kernel)) => Outcome::Run(Launch::of(kernel, is_detailed)),
            (None, Outcome::First(first)) => Outcome::First(first),
        }
    }
}

impl Cached {
    fn new(outcome: Outcome, is_relocatable: bool, trace: &Trace) -> Self {
        let (mut slices, mut fused) = (SmallVec::new(), Vec::new());
        let mut outcome = match outcome {
            Outcome::First(first) => Outcome::First(first),
            Outcome::Run(mut kernel) => {
                let bound = kernel.effects.bindings.iter().zip(&kernel.origins).enumerate();
                slices.extend(bound.filter_map(|(place, bound)| {
                    let (&Binding::Of(id), &Some(offset)) = bound else { return None };
                    Some((place, trace.slices.iter().position(|&slice| slice == (id, offset))?))
                }));
                fused = std::mem::take(&mut kernel.fused);
                Outcome::Run(Launch::of(kernel, false))
            }
        };
        let number = |id: &ValueId| trace.values.iter().position(|value| value == id);
        let mut numbers = Vec::new();
        for_each_value(&mut outcome, |id| numbers.push(number(id)));
        numbers.extend(fused.iter().map(number));
        Self {
            key: trace.key.clone(),
            outcome,
            numbers: numbers.into_iter().collect::<Option<_>>().expect("the trace has them all"),
            slices,
            offsets: (!is_relocatable).then(|| trace.slices.iter().map(|slice| slice.1).collect()),
        }
    }

    fn holds_for(&self, trace: &Trace) -> bool {
        let offsets = || trace.slices.iter().map(|slice| &slice.1);
        self.key == trace.key && self.offsets.as_ref().is_none_or(|own| offsets().eq(own))
    }

    fn filled_in(&self, trace: &Trace, is_detailed: bool) -> Outcome<Launch> {
        let mut outcome = match &self.outcome {
            Outcome::First(first) => Outcome::First(first.clone()),
            Outcome::Run(launch) => {
                let origins =
                    self.slices.iter().map(|&(place, slice)| (place, trace.slices[slice].1));
                Outcome::Run(Launch {
                    work: launch.work.clone(),
                    arguments: Arguments {
                        scalars: trace.scalars.clone(),
                        origins: origins.collect(),
                    },
                    effects: launch.effects.clone(),
                    is_new: false,
                    size: launch.size,
                    parts: Vec::new(),
                })
            }
        };
        let mut values = self.numbers.iter().map(|&number| trace.values[number]);
        for_each_value(&mut outcome, |id| *id = values.next().expect("one for each"));
        if let (Outcome::Run(launch), true) = (&mut outcome, is_detailed) {
            launch.parts.push(Part { fused: values.collect(), reason: Reason::Requested });
        }
        outcome
    }
}

fn for_each_value(outcome: &mut Outcome<Launch>, mut visit: impl FnMut(&mut ValueId)) {
    match outcome {
        Outcome::Run(Launch { effects, .. }) => {
            for binding in &mut effects.bindings {
                if let Binding::Of(id) = binding {
                    visit(id);
                }
            }
            effects.stored.iter_mut().for_each(|(id, _)| visit(id));
            effects.passed_over.iter_mut().for_each(|(id, _)| visit(id));
        }
        Outcome::First(first) => first.iter_mut().for_each(|(id, _)| visit(id)),
    }
}

/// A debug build plans every hit afresh, so that the whole suite checks that keys are complete.
fn are_alike(cached: &Outcome<Launch>, fresh: Outcome) -> bool {
    match (cached, fresh) {
        (Outcome::First(cached), Outcome::First(fresh)) => *cached == fresh,
        (Outcome::Run(cached), Outcome::Run(Kernel { tasks, effects, .. })) => {
            let work = cached.work().expect("a plan has tasks");
            cached.effects == effects && work.tasks.iter().map(|(task, _)| task).eq(&tasks)
        }
        _ => false,
    }
}
