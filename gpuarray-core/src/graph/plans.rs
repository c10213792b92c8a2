//! Remembers how graphs were planned, so that a repeat only fills in buffers and scalars.

use std::hash::Hasher;
use std::num::NonZeroUsize;

use lru::LruCache;
use rustc_hash::FxBuildHasher;

use super::fusion::{self, Binding, Kernel, Step};
use super::outline::{Description, Outline};
use super::{Edge, Graph, ValueId};
use crate::runtime::Prepared;

pub(super) struct Plans {
    outline: Outline,
    /// By the hash of the outline. One that has been seen only once has no plan, so that graphs
    /// which never repeat, as in a loop over `a[i]`, cost little more than their walk.
    seen: LruCache<u64, Option<Box<Known>>, FxBuildHasher>,
}

pub(super) struct Known {
    pub step: Step,
    pub prepared: Prepared,
    description: Description,
    /// The outline's number for each value that `step` names.
    numbers: Vec<usize>,
}

impl Plans {
    pub fn new(capacity: NonZeroUsize) -> Self {
        Self { outline: Outline::default(), seen: LruCache::with_hasher(capacity, FxBuildHasher) }
    }

    /// What [`fusion::plan`] gives, if such a graph has been seen before.
    pub fn recall(
        &mut self,
        graph: &mut Graph,
        root: ValueId,
        destination: Option<&Edge>,
    ) -> Option<&mut Known> {
        let Self { outline, seen } = self;
        outline.trace(graph, root, destination)?;
        let mut is_new = false;
        let entry = seen.get_or_insert_mut(outline.description.finish(), || {
            is_new = true;
            None
        });
        if is_new {
            return None;
        }
        let mut plan = || {
            outline.number_scalars(graph);
            fusion::plan(graph, root, destination)
        };
        match entry {
            Some(known) if known.description == outline.description => {
                known.fill_in(outline);
                debug_assert!(known.step == plan(), "the outline lacks something that plans read");
            }
            _ => *entry = Known::new(plan(), outline).map(Box::new),
        }
        entry.as_deref_mut()
    }
}

impl Known {
    /// `None` if `step` names a value outside the outline.
    fn new(mut step: Step, outline: &Outline) -> Option<Self> {
        let mut numbers = Vec::new();
        for_each_value(&mut step, |id| numbers.push(outline.values.iter().position(|v| v == id)));
        let numbers = numbers.into_iter().collect::<Option<_>>()?;
        let description = outline.description.clone();
        Some(Self { step, prepared: Prepared::default(), description, numbers })
    }

    fn fill_in(&mut self, outline: &Outline) {
        let mut values = self.numbers.iter().map(|&number| outline.values[number]);
        for_each_value(&mut self.step, |id| *id = values.next().expect("one for each"));
        if let (Step::Run(kernel), false) = (&mut self.step, outline.scalars.is_empty()) {
            kernel.task.set_scalars(&outline.scalars);
            self.prepared.set_scalars(&outline.scalars);
        }
    }
}

fn for_each_value(step: &mut Step, mut visit: impl FnMut(&mut ValueId)) {
    match step {
        Step::Run(Kernel { task: _, bindings, stored, passed_over }) => {
            for binding in bindings {
                if let Binding::Of(id) = binding {
                    visit(id);
                }
            }
            stored.iter_mut().map(|(id, _)| id).chain(passed_over).for_each(visit);
        }
        Step::First(first) => first.iter_mut().for_each(visit),
        Step::Overlaps => {}
    }
}
