//! Which of the values that a kernel computes it stores, and in which buffers.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::{Binding, Fusion, Inlined, Mode, operand};
use crate::graph::ValueId;
use crate::task::Operand;

impl Fusion<'_> {
    fn is_computed_here(&self, id: ValueId) -> bool {
        id == self.root || self.inlined.iter().any(|inlined| inlined.id == id)
    }

    /// Sorts the inlined values that outlive the kernel into those to store, which it returns,
    /// and those passed over. Storing spares a loop from recomputing its history, but a value
    /// that only a handle holds is often a temporary, which Rust keeps until the `;`.
    pub(super) fn choose_stores(&mut self) -> SmallVec<[Inlined; 4]> {
        let (graph, mut stores) = (self.graph, SmallVec::new());
        // Readers are settled before what they read, and a value in two stages only in the first.
        let mut readers_first: SmallVec<[&Inlined; 16]> = self.inlined.iter().collect();
        readers_first.sort_by_key(|inlined| {
            (Reverse(graph.pending(inlined.id).map(|p| p.born)), !inlined.frame.is_whole())
        });
        readers_first.dedup_by_key(|inlined| inlined.id);
        for inlined @ &Inlined { id, .. } in readers_first {
            let value = &graph[id];
            let pending = value.pending().expect("only pending values are inlined");
            let mut readers = value.readers.iter().map(|&(reader, _)| reader);
            let read_elsewhere = readers.clone().any(|reader| !self.is_computed_here(reader));
            if !(value.held || read_elsewhere || readers.any(|r| self.passed_over.contains(&r))) {
                continue;
            }
            let results = pending.siblings.as_deref().unwrap_or(std::slice::from_ref(&id));
            let is_dear = value.producing().is_some()
                || results.iter().any(|id| *id == self.root || self.reductions.contains(id))
                || pending.is_due
                || pending.computed >= 2;
            let wanted = read_elsewhere
                || value.held && pending.in_place
                || pending.computed >= 1
                || value.reducing().is_some();
            if is_dear || wanted && !graph.outweighs_its_buffers(id) {
                stores.push(inlined.clone());
            } else {
                self.passed_over.push(id);
            }
        }
        stores
    }

    /// The same, unless something goes first, as each one does that the kernel cannot store.
    pub(super) fn choose_stores_among(
        &mut self,
        can_store: impl Fn(&Inlined) -> bool,
    ) -> Option<SmallVec<[Inlined; 4]>> {
        if !self.first.is_empty() {
            return None;
        }
        let stores = self.choose_stores();
        self.first.extend(stores.iter().filter(|kept| !can_store(kept)).map(|kept| kept.id));
        self.first.is_empty().then_some(stores)
    }

    /// Where the kernel stores `id`, which then becomes ready.
    pub(super) fn output(&mut self, id: ValueId) -> Operand {
        let value = &self.graph[id];
        // A producer can take several launches, and its inputs must survive if a later one fails.
        let is_one_launch = match self.mode {
            Mode::Map | Mode::Rows(_) => true,
            Mode::Adopting { .. } => self.producer.is_none() && self.reductions.is_empty(),
            Mode::Unrolling(..) => false,
        };
        let spare = self.bindings.iter().enumerate().position(|(place, binding)| {
            is_one_launch
                && matches!(*binding, Binding::Of(input) if self.can_take_over(input, id))
                && self.stored.iter().all(|&(_, taken)| taken != place)
        });
        let buffer = spare.unwrap_or_else(|| self.bind(Binding::New { bytes: value.bytes() }));
        self.stored.push((id, buffer));
        operand(buffer, value.dtype, &value.layout)
    }

    /// Whether `output` can overwrite `input`: each thread then reads only what it will write,
    /// and nothing can reach `input` afterwards.
    fn can_take_over(&self, input: ValueId, output: ValueId) -> bool {
        let (old, new) = (&self.graph[input], &self.graph[output]);
        let mut loads = self.loads.iter().filter(|load| load.0 == input);
        let ends_here = |id| self.is_computed_here(id) && !self.passed_over.contains(&id);
        !old.held
            && !old.pinned
            && !old.is_shared()
            && !self.read_apart.contains(&input)
            && old.bytes() == new.bytes()
            && loads.all(|&(_, dtype, layout)| dtype == new.dtype && *layout == new.layout)
            && old.readers.iter().all(|&(reader, _)| ends_here(reader))
    }
}
