//! Merges consecutive small kernels into one launch.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::fusion::Kernel;
use super::{Binding, Effects, Launch, Part, Schedule};
use crate::graph::ValueId;
use crate::task::BatchBuilder;

#[derive(Default)]
pub(super) struct Batching {
    closed: Schedule,
    /// A small launch that no other has joined yet. Alone, it keeps its own template and plan.
    lone: Option<Launch>,
    /// What the steps in the builder do together.
    effects: Effects,
    parts: Vec<Part>,
    /// The place among their bindings of each value that they read or make.
    places: FxHashMap<ValueId, usize>,
}

impl Batching {
    pub fn len(&self) -> usize {
        self.closed.len()
    }

    pub fn is_empty(&self, builder: &BatchBuilder) -> bool {
        self.closed.is_empty() && self.lone.is_none() && builder.is_empty()
    }

    pub fn push(&mut self, mut launch: Launch, is_small: bool, builder: &mut BatchBuilder) {
        if is_small && self.joins(&launch, builder) {
            self.parts.append(&mut launch.parts);
            return;
        }
        self.close(builder);
        match is_small && launch.work.is_some() {
            true => self.lone = Some(launch),
            false => self.closed.push(launch),
        }
    }

    pub fn finish(mut self, builder: &mut BatchBuilder) -> Schedule {
        self.close(builder);
        self.closed
    }

    fn joins(&mut self, launch: &Launch, builder: &mut BatchBuilder) -> bool {
        let Some(lone) = self.lone.take() else {
            return !builder.is_empty() && self.add(launch, builder);
        };
        let has_joined =
            launch.work.is_some() && self.add(&lone, builder) && self.add(launch, builder);
        if has_joined {
            self.parts = lone.parts;
            return true;
        }
        builder.clear();
        (self.effects, self.lone) = (Effects::default(), Some(lone));
        self.places.clear();
        false
    }

    /// Adds a step, unless the builder refuses it.
    fn add(&mut self, launch: &Launch, builder: &mut BatchBuilder) -> bool {
        let (all, Effects { bindings, stored, passed_over }) = (&mut self.effects, &launch.effects);
        let known = all.bindings.len();
        let place = |binding: &Binding| {
            let earlier = match binding {
                Binding::Of(id) => self.places.get(id).copied().or_else(|| {
                    Some(known + all.bindings[known..].iter().position(|new| new == binding)?)
                }),
                Binding::New { .. } => None,
            };
            earlier.unwrap_or_else(|| {
                all.bindings.push(*binding);
                all.bindings.len() - 1
            })
        };
        let places: SmallVec<[usize; 8]> = bindings.iter().map(place).collect();
        if launch.work().is_some_and(|work| !builder.try_push(&work.tasks[0].0, &places)) {
            all.bindings.truncate(known);
            return false;
        }
        for (place, binding) in all.bindings.iter().enumerate().skip(known) {
            if let Binding::Of(id) = *binding {
                self.places.insert(id, place);
            }
        }
        for &(id, place) in stored {
            let place = place.map(|place| places[place]);
            self.places.extend(place.map(|place| (id, place)));
            all.stored.push((id, place));
        }
        all.passed_over.extend_from_slice(passed_over);
        true
    }

    fn close(&mut self, builder: &mut BatchBuilder) {
        self.closed.extend(self.lone.take());
        if builder.is_empty() {
            return;
        }
        let (tasks, effects) = (smallvec![builder.take()], std::mem::take(&mut self.effects));
        let kernel = Kernel { tasks, effects, origins: SmallVec::new(), fused: Vec::new() };
        let parts = std::mem::take(&mut self.parts);
        self.closed.push(Launch { parts, ..Launch::of(kernel, false) });
        self.places.clear();
    }
}
