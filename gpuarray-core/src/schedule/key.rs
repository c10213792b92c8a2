//! Writes down all that the planner can see of a graph, so that equal keys plan alike.
//!
//! Values, scalars and slices are numbered in the order of the walk. A key has no buffer, no
//! `ValueId`, no scalar's value and no slice's offset, so each step of a loop over rows has one key.

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use super::passengers;
use crate::dtype::Constant;
use crate::graph::{Edge, Graph, Input, Pending, ValueId};
use crate::layout::{Layout, may_overlap};

/// Larger graphs get no key, which bounds its size.
const MOST_WORDS: usize = 1 << 13;

/// A [`Hasher`] that keeps all that it is given, so that two keys compare exactly.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Key(Vec<u64>);

impl Hasher for Key {
    fn finish(&self) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        hasher.write(bytemuck::cast_slice(&self.0));
        hasher.finish()
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0.extend(bytes.chunks(8).map(|chunk| {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            u64::from_ne_bytes(word)
        }));
    }

    fn write_u8(&mut self, number: u8) {
        self.0.push(number.into());
    }

    fn write_u32(&mut self, number: u32) {
        self.0.push(number.into());
    }

    fn write_usize(&mut self, number: usize) {
        self.0.push(number as u64);
    }
}

impl Key {
    /// Adds one word: a few small fields, and a count below 2^32.
    #[inline]
    fn fields(&mut self, fields: [u8; 4], count: usize) {
        self.0.push(u64::from(u32::from_le_bytes(fields)) | (count as u64) << 32);
    }

    #[inline]
    fn layout(&mut self, layout: &Layout, offset: usize) {
        self.0.extend_from_slice(&[layout.ndim() as u64, offset as u64]);
        for (extent, stride) in layout.axes() {
            self.0.extend_from_slice(&[extent as u64, stride as u64]);
        }
    }
}

#[inline]
fn bits<const N: usize>(flags: [bool; N]) -> u8 {
    flags.into_iter().fold(0, |bits, flag| bits << 1 | u8::from(flag))
}

/// One key at a time, with what it leaves out. It keeps its allocations for the next.
#[derive(Default)]
pub(super) struct Trace {
    pub key: Key,
    pub values: Vec<ValueId>,
    pub scalars: Vec<Constant>,
    /// Each ready value of which a slice is used, with the slice's offset.
    pub slices: Vec<(ValueId, usize)>,
    pub passengers: SmallVec<[ValueId; 4]>,
    /// For each value, how many of its readers' edges are within the key.
    edges_in: Vec<usize>,
    /// How many values have been written down.
    done: usize,
    /// The view that the root overwrites, if it is in a ready value.
    region: Option<Edge>,
    walk: u64,
}

impl Trace {
    /// Traces what planning `root` depends on, unless that cannot be done.
    pub fn trace(&mut self, graph: &Graph, root: ValueId, horizon: u64) -> Option<()> {
        self.key.0.clear();
        self.values.clear();
        self.scalars.clear();
        self.slices.clear();
        self.passengers.clear();
        self.edges_in.clear();
        (self.walk, self.done, self.region) = (graph.start_walk(), 0, None);
        self.number(graph, root);
        if let (Some(update), Some(base)) = (graph[root].update(), graph.pending(root)?.base())
            && graph.pending(base.value).is_none()
        {
            let region = Edge::new(base.value, update.dtype, update.region.clone());
            self.edge(graph, &region);
            self.region = Some(region);
        }
        self.write_values(graph)?;

        let is_shared = |&(&id, &edges): &(&ValueId, &usize)| graph[id].reader_count() > edges;
        let shared = self.values.iter().zip(&self.edges_in).filter(is_shared).map(|(&id, _)| id);
        self.passengers = passengers::find(graph, (root, self.walk), shared, horizon);
        for passenger in self.passengers.clone() {
            let number = self.number(graph, passenger);
            self.key.fields([4, 0, 0, 0], number);
        }
        self.write_values(graph)?;

        for (ids, edges_in) in self.values.chunks(32).zip(self.edges_in.chunks(32)) {
            let readers =
                ids.iter().zip(edges_in).map(|(&id, &n)| self.outside_readers(graph, id, n));
            let word = readers.fold(0, |word, code| word << 2 | code);
            self.key.0.push(word);
        }
        Some(())
    }

    /// 0 if nothing beyond the key reads `id`, 1 if little of it is read there, and else 2.
    #[inline]
    fn outside_readers(&self, graph: &Graph, id: ValueId, edges_in: usize) -> u64 {
        let value = &graph[id];
        if value.reader_count() == edges_in {
            return 0;
        }
        let is_inside =
            |reader: ValueId| graph[reader].was_met_by(self.walk) && self.is_entered(graph, reader);
        let is_harmless = |(reader, edge)| !graph.reads_much(reader, edge) || is_inside(reader);
        if value.pending().is_some() && graph.readers(id).all(is_harmless) { 1 } else { 2 }
    }

    /// Whether the planner can look into `id`.
    #[inline]
    fn is_entered(&self, graph: &Graph, id: ValueId) -> bool {
        id == self.values[0] || !graph.is_barrier(id)
    }

    fn write_values(&mut self, graph: &Graph) -> Option<()> {
        let root = &graph[self.values[0]];
        while let Some(&id) = self.values.get(self.done) {
            let value = &graph[id];
            // Whether shared values overlap depends on their addresses.
            if value.is_shared() || value.is_lost() || self.key.0.len() > MOST_WORDS {
                return None;
            }
            let pending = value.pending();
            let is_entered = pending.is_some() && self.is_entered(graph, id);
            let is_like_root = self.done > 0 && value.layout == root.layout;
            let flags =
                [pending.is_some(), is_entered, value.is_held(), value.pinned, is_like_root];
            self.key.fields([value.dtype as u8, bits(flags), 0, 0], 0);
            if !is_like_root {
                self.key.layout(&value.layout, 0);
            }
            if let Some(pending) = pending.filter(|_| is_entered) {
                self.pending(graph, pending)?;
            }
            self.done += 1;
        }
        Some(())
    }

    /// Gives the graph's scalars their numbers, which a plan then carries to wherever it puts them.
    pub fn number_scalars(&self, graph: &mut Graph) {
        let mut numbered = self.scalars.iter();
        for &id in &self.values {
            if graph.pending(id).is_none() || !self.is_entered(graph, id) {
                continue;
            }
            for input in graph.pending_mut(id).into_iter().flat_map(|pending| &mut pending.inputs) {
                if let Input::Scalar(scalar) = input {
                    *scalar = *numbered.next().expect("the walk met the same scalars");
                }
            }
        }
    }

    #[inline(always)]
    fn number(&mut self, graph: &Graph, id: ValueId) -> usize {
        let number = graph[id].visit(self.walk, self.values.len());
        if number == self.values.len() {
            self.values.push(id);
            self.edges_in.push(0);
        }
        number
    }

    #[inline(always)]
    fn edge(&mut self, graph: &Graph, edge: &Edge) -> usize {
        let number = self.number(graph, edge.value);
        if edge.is_whole {
            self.key.fields([0, edge.is_gathered.into(), 0, 0], number);
        } else {
            self.view(graph, edge, number);
        }
        number
    }

    fn view(&mut self, graph: &Graph, edge: &Edge, number: usize) {
        let value = &graph[edge.value];
        let slice = edge.slice_offset(value).filter(|_| value.pending().is_none());
        let overlaps = self.region.as_ref().filter(|to| to.value == edge.value).is_some_and(|to| {
            may_overlap((&edge.layout, edge.dtype.itemsize()), (&to.layout, to.dtype.itemsize()))
        });
        let flags = bits([edge.is_gathered, slice.is_some(), overlaps]);
        self.key.fields([5, flags, edge.dtype as u8, 0], number);
        // Slices at one offset share their loads, so the key says which those are.
        let offset = slice.map_or(edge.layout.offset, |offset| {
            let known = self.slices.iter().position(|&known| known == (edge.value, offset));
            self.slices.extend(known.is_none().then_some((edge.value, offset)));
            known.unwrap_or(self.slices.len() - 1)
        });
        self.key.layout(&edge.layout, offset);
    }

    fn pending(&mut self, graph: &Graph, pending: &Pending) -> Option<()> {
        let Pending { op, inputs, history, is_requested, in_place, .. } = pending;
        self.key.fields(op.code(), inputs.len());
        op.hash_parameters(&mut self.key);
        let results = pending.results.as_deref().unwrap_or_default();
        let siblings = pending.siblings.iter().filter(|&&other| graph.pending(other).is_some());
        let flags = bits([*is_requested, *in_place, history.is_unrolled]);
        let counts = [history.uses.min(2), history.samples.min(2), siblings.clone().count() as u8];
        self.key.fields([flags, counts[0], counts[1], counts[2]], results.len());
        for input in inputs {
            match input {
                Input::View(edge) => {
                    let number = self.edge(graph, edge);
                    self.edges_in[number] += 1;
                }
                Input::Scalar(scalar) => {
                    self.key.fields([1, scalar.dtype as u8, 0, 0], 0);
                    self.scalars.push(scalar.numbered(self.scalars.len())?);
                }
                Input::Position { offset, strides } => {
                    self.key.fields([2, 0, 0, 0], 0);
                    (offset, strides).hash(&mut self.key);
                }
            }
        }
        for &result in results {
            let number = graph.pending(result).map(|_| self.number(graph, result));
            number.hash(&mut self.key);
        }
        for &sibling in siblings {
            let number = self.number(graph, sibling);
            self.key.fields([3, 0, 0, 0], number);
        }
        Some(())
    }
}
