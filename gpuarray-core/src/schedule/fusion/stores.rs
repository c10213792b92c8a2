//! Which of the values that a kernel computes it materialises, and in which buffers.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::writes::Route;
use super::{Fusion, Inlined, Mode};
use crate::graph::{Edge, ValueId};
use crate::schedule::index_map::IndexMap;
use crate::schedule::materialise::{Demand, should_materialise};
use crate::schedule::{Binding, Reason};
use crate::task::Operand;

impl Fusion<'_> {
    fn is_computed_here(&self, id: ValueId) -> bool {
        let results =
            self.graph.pending(self.attempt.root).and_then(|root| root.results.as_deref());
        results.unwrap_or(&[self.attempt.root]).contains(&id)
            || self.inlined.iter().any(|inlined| inlined.id == id)
    }

    fn is_passed_over(&self, id: ValueId) -> bool {
        self.effects.passed_over.iter().any(|passed| passed.0 == id)
    }

    /// Sorts the inlined values that outlive the kernel into those to store, which it returns, and
    /// those passed over. `None` means that something goes first, as does each one that must be
    /// materialised but that the kernel cannot store.
    pub(super) fn choose_stores(
        &mut self,
        can_store: impl Fn(&Inlined) -> bool,
    ) -> Option<SmallVec<[Inlined; 4]>> {
        if !self.first.is_empty() {
            for place in 0..self.first.len() {
                let consumer = self.consumer_to_store(self.first[place].0);
                self.first[place].0 = consumer.unwrap_or(self.first[place].0);
            }
            return None;
        }
        // Readers are settled before what they read.
        let is_root = |place: usize| self.inlined[place].id == self.attempt.root;
        let mut order: SmallVec<[usize; 16]> =
            (0..self.inlined.len()).filter(|&at| !is_root(at)).collect();
        order.sort_by_key(|&place| Reverse(self.graph.born(self.inlined[place].id)));
        let mut chosen = SmallVec::<[usize; 4]>::new();
        let inlined = std::mem::take(&mut self.inlined);
        let alike: SmallVec<[_; 16]> =
            order.chunk_by(|&a, &b| inlined[a].id == inlined[b].id).collect();
        self.inlined = inlined;
        for places in alike {
            let entries = places.iter().map(|&place| &self.inlined[place]);
            let evaluations = entries.fold(0usize, |sum, it| sum.saturating_add(it.evaluations));
            let id = self.inlined[places[0]].id;
            let Some(demand) = self.demand(id, evaluations) else { continue };
            let is_storable = |place: &&usize| {
                let inlined = &self.inlined[**place];
                inlined.is_whole && can_store(inlined)
            };
            if !should_materialise(self.graph, id, &demand) {
                self.effects.passed_over.push((id, demand.is_sample));
            } else if let Some(&place) = places.iter().find(is_storable) {
                chosen.push(place);
            } else {
                self.first.push((id, Reason::Outlives));
            }
        }
        // The order of outputs and obstacles must not depend on that in which values were deferred.
        chosen.sort_unstable();
        let place = |id| self.inlined.iter().position(|inlined| inlined.id == id);
        self.effects.passed_over.sort_by_cached_key(|passed| place(passed.0));
        self.first.sort_by_cached_key(|obstacle| place(obstacle.0));
        let stores = chosen.into_iter().map(|place| self.inlined[place].clone()).collect();
        (self.first.is_empty() && self.can_write_in_place()).then_some(stores)
    }

    /// The function of the primitive `id` that this kernel would store, if nothing else needs `id`.
    /// As the primitive's epilogue, it is stored instead of `id` and not beside it.
    fn consumer_to_store(&self, id: ValueId) -> Option<ValueId> {
        let (graph, mut top) = (self.graph, id);
        graph[id].applied().filter(|applied| applied.fusing.takes_consumer())?;
        while graph[top].is_private() && graph[top].reader_count() == 1 {
            let (reader, edge) = graph.readers(top).next()?;
            let inlined = self.inlined.iter().find(|it| it.id == reader && it.is_whole)?;
            let pending = graph.pending(reader)?;
            let is_alone = |it: &Edge| it.value == top || graph.pending(it.value).is_none();
            if !(edge.is_whole && pending.op.is_basic() && pending.edges().all(is_alone))
                || reader == self.attempt.root
            {
                return None;
            }
            top = reader;
            let demand = self.demand(top, inlined.evaluations);
            if demand.is_some_and(|demand| should_materialise(graph, top, &demand)) {
                return Some(top);
            }
        }
        None
    }

    /// What still wants the inlined value `id` after this kernel, if anything does.
    fn demand(&self, id: ValueId, evaluations: usize) -> Option<Demand> {
        let (value, mut is_read_elsewhere) = (&self.graph[id], false);
        let mut outlives = value.is_held() || value.pinned;
        for (reader, edge) in self.graph.readers(id) {
            let is_elsewhere = !self.is_computed_here(reader);
            outlives |= is_elsewhere || self.is_passed_over(reader);
            if is_elsewhere && self.graph.reads_much(reader, edge) {
                is_read_elsewhere = true;
                break;
            }
        }
        let results = value.pending()?.results.as_deref().unwrap_or(std::slice::from_ref(&id));
        let is_aim = |id: &ValueId| {
            *id == self.attempt.root
                || self.primitive == Some(*id)
                || self.reductions.contains(id)
                || self.attempt.passengers.is_some_and(|passengers| passengers.contains(id))
        };
        outlives.then(|| Demand {
            is_aim: results.iter().any(is_aim),
            is_read_elsewhere,
            is_sample: value.is_sampled_by(evaluations),
        })
    }

    pub(super) fn store(&mut self, kept: &Inlined) {
        let output = self.output(kept.id, &kept.map, kept.rank);
        self.stage.write(output, kept.reg);
    }

    /// Where a stage of this `rank` stores `id`, which then becomes ready.
    pub(super) fn output(&mut self, id: ValueId, map: &IndexMap, rank: usize) -> Operand {
        let value = &self.graph[id];
        let mut output = Operand::of(0, value.dtype, &value.layout);
        if let Some(mapped) = &map.0 {
            (output.offset, output.strides) = (mapped.offset.offset, mapped.offset.strides(rank));
        }
        // After one launch of several, a later one could fail, and the inputs must survive that.
        let may_donate = self.attempt.route != Route::OntoCopy
            && match self.attempt.mode {
                Mode::Map => !(self.splits() && self.attempt.target.compiles),
                // A row's total is stored before the last pass, which may load what it replaces.
                Mode::Rows(_) => !self.is_per_row(map),
                Mode::Adopting | Mode::Unrolling(..) => false,
            };
        let can_donate = |place: &usize| {
            let output = Operand { buffer: Some(*place), ..output.clone() };
            self.can_donate(*place, value.bytes(), &output)
        };
        let donor = (0..self.origins.len()).filter(|_| may_donate).find(can_donate);
        self.effects.stored.extend(donor.map(|place| (id, Some(place))));
        Operand { buffer: Some(donor.unwrap_or_else(|| self.new_buffer(id))), ..output }
    }

    /// The number of a new buffer that `id` becomes ready in.
    pub(super) fn new_buffer(&mut self, id: ValueId) -> usize {
        let place = self.bind(Binding::New { bytes: self.graph[id].bytes() }, None);
        self.effects.stored.push((id, Some(place)));
        place
    }

    /// Whether `output` can overwrite the buffer at `place`: each thread then reads only what it
    /// will write, and nothing can reach the old contents afterwards.
    fn can_donate(&self, place: usize, bytes: usize, output: &Operand) -> bool {
        let Binding::Of(input) = self.effects.bindings[place] else { return false };
        let mut reads = self.reads.iter().filter(|read| read.0 == input);
        self.graph[input].bytes() == bytes
            && self.base() != Some(input)
            && self.effects.stored.iter().all(|stored| stored.1 != Some(place))
            && reads.all(|read| read.1.as_ref() == Some(output))
            && self.ends_here(input)
    }

    /// Whether nothing can read the ready value `id` after this kernel.
    pub(super) fn ends_here(&self, id: ValueId) -> bool {
        let is_done = |reader| self.is_computed_here(reader) && !self.is_passed_over(reader);
        self.graph[id].is_private() && self.graph.readers(id).all(|(reader, _)| is_done(reader))
    }
}
