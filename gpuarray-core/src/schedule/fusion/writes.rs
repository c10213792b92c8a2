//! Where a kernel's root goes: into a buffer of its own, or over part of its base.

use super::{Attempt, Fusion, Tasks};
use crate::expr::Reg;
use crate::graph::{Edge, Graph, Input, Pending, Update, ValueId};
use crate::schedule::index_map::{Domain, IndexMap};
use crate::schedule::{Binding, Reason};
use crate::task::{Map, Operand, Task};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    /// Every element is computed. For a write, that is a select between the old and the new.
    Whole,
    /// The base donates its buffer, and only the region is written.
    InPlace,
    /// The region is written into a copy of the base, which something else still needs.
    OntoCopy,
}

impl Route {
    pub fn first(graph: &Graph, root: ValueId) -> Self {
        match graph.pending(root).and_then(Pending::base) {
            Some(base) if graph[base.value].pending().is_none() => Self::InPlace,
            _ => Self::Whole,
        }
    }
}

impl<'g> Fusion<'g> {
    fn root(&self) -> &'g Pending {
        self.graph.pending(self.attempt.root).expect("a root is pending")
    }

    /// The value whose buffer the root starts from, unless it computes every element.
    pub(super) fn base(&self) -> Option<ValueId> {
        self.root().base().filter(|_| self.attempt.route != Route::Whole).map(|edge| edge.value)
    }

    /// The write and its source, if the kernel runs over its region alone.
    fn region(&self) -> Option<(&'g Update, &'g Input)> {
        let update = self.graph[self.attempt.root].update();
        Some((update.filter(|_| self.attempt.route != Route::Whole)?, &self.root().inputs[1]))
    }

    pub(super) fn start_root(&mut self) {
        let (Some((update, _)), Some(base)) = (self.region(), self.base()) else {
            self.domain = Domain::new(&self.graph[self.attempt.root].layout.shape);
            return;
        };
        self.domain = Domain::new(&update.region.shape);
        let view = Edge::new(base, update.dtype, update.region.clone());
        if self.attempt.route == Route::InPlace {
            let written = self.operand(&view);
            self.destination = Some((view, written));
        }
    }

    /// What the root's stage stores, unless this kind of kernel cannot compute it.
    pub(super) fn root_element(&mut self, map: &IndexMap) -> Option<Reg> {
        match self.region() {
            Some((_, source)) => Some(self.input(source, map)),
            None => {
                let result = self.compute(self.attempt.root, map).ok()?;
                // A passenger may read it.
                self.note_inlined(self.attempt.root, result, map.clone());
                Some(result)
            }
        }
    }

    pub(super) fn store_root(&mut self, result: Reg, map: &IndexMap) {
        let (root, rank) = (self.attempt.root, self.domain.shape.len());
        let output = match (self.region(), &self.destination) {
            (None, _) => self.output(root, map, rank),
            (Some((update, _)), Some((_, written))) => {
                let place = written.buffer.filter(|_| !update.is_immediate);
                self.effects.stored.push((root, place));
                written.clone()
            }
            (Some((update, _)), None) => {
                self.is_relocatable = false;
                Operand::of(self.new_buffer(root), update.dtype, &update.region)
            }
        };
        self.stage.write(output, result);
    }

    /// Whether the base can be overwritten as planned, once the kernel's stores are chosen. If not,
    /// this says what to try or to evaluate instead.
    pub(super) fn can_write_in_place(&mut self) -> bool {
        let Some(base) = self.base().filter(|_| self.attempt.route == Route::InPlace) else {
            return true;
        };
        let update = self.graph[self.attempt.root].update();
        let is_free = update.is_some_and(|update| update.is_immediate) || self.ends_here(base);
        let route = match update {
            _ if is_free && !self.overlaps => return true,
            Some(update) if update.window.is_some() => Route::Whole,
            _ if !is_free => Route::OntoCopy,
            _ => {
                let sources = self.root().edges().skip(1).map(|edge| edge.value);
                let reading = sources.filter(|&source| self.reads_through(source, base));
                self.first.extend(reading.map(|id| (id, Reason::Overlaps)).collect::<Vec<_>>());
                return false;
            }
        };
        let mode = if update.is_some() { super::Mode::Adopting } else { self.attempt.mode };
        self.retry = Some(Attempt { route, mode, ..self.attempt });
        false
    }

    /// Whether `source` is pending, and its kernel would read the memory of `base`.
    fn reads_through(&self, source: ValueId, base: ValueId) -> bool {
        let parts = self.graph.fusible_footprint(source).parts;
        let mut edges =
            parts.iter().filter_map(|&id| self.graph.pending(id)).flat_map(Pending::edges);
        edges.any(|edge| edge.value == base || self.graph.are_aliases(edge.value, base))
    }

    /// Puts the copy of the base before `tasks`, if they write onto one.
    pub(super) fn after_any_copy(&mut self, mut tasks: Tasks) -> Tasks {
        if let Some(base) = self.base().filter(|_| self.attempt.route == Route::OntoCopy) {
            let own = self.effects.stored.iter().find(|stored| stored.0 == self.attempt.root);
            let to = own.and_then(|stored| stored.1).expect("the root has a new buffer");
            let (from, value) = (self.bind(Binding::Of(base), None), &self.graph[base]);
            tasks.insert(0, Task::Map(Map::copy([from, to], value.bytes())));
        }
        tasks
    }
}
