//! Writes down all that the scheduler can see of a graph, so that equal outlines plan alike.
//!
//! Values and scalars are numbered in the order of the walk. An outline has no buffer, no
//! `ValueId` and no scalar's value.

use std::any::Any;
use std::hash::{Hash, Hasher};

use super::value::{Pending, State};
use super::{Edge, Graph, Input, Op, ValueId};
use crate::dtype::Constant;
use crate::layout::Layout;

/// Larger graphs get no outline, which bounds its size.
const MOST_WORDS: usize = 1 << 13;

/// A [`Hasher`] that keeps all that it is given, so that two descriptions compare exactly.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Description(Vec<u64>);

impl Hasher for Description {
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

impl Description {
    /// Adds one word: a few small fields, and a count below 2^32.
    #[inline]
    fn fields(&mut self, [a, b, c, d]: [u8; 4], count: usize) {
        self.0.push(u64::from(u32::from_le_bytes([a, b, c, d])) | (count as u64) << 32);
    }

    #[inline]
    fn layout(&mut self, layout: &Layout) {
        self.0.extend_from_slice(&[layout.ndim() as u64, layout.offset as u64]);
        for (extent, stride) in layout.axes() {
            self.0.extend_from_slice(&[extent as u64, stride as u64]);
        }
    }
}

/// One outline at a time. It keeps its allocations for the next.
#[derive(Default)]
pub(super) struct Outline {
    pub description: Description,
    pub values: Vec<ValueId>,
    pub scalars: Vec<Constant>,
    /// For each value, how many of its readers' edges are within the outline.
    edges_in: Vec<usize>,
    walk: u64,
}

impl Outline {
    /// Outlines what planning `root` into `destination` depends on, unless that cannot be done.
    pub fn trace(
        &mut self,
        graph: &Graph,
        root: ValueId,
        destination: Option<&Edge>,
    ) -> Option<()> {
        self.description.0.clear();
        self.values.clear();
        self.scalars.clear();
        self.edges_in.clear();
        self.walk = graph.start_walk();
        self.number(graph, root);
        self.description.write_u8(destination.is_some().into());
        if let Some(edge) = destination {
            self.edge(graph, edge);
        }
        let now = graph.pending(root).map_or(0, |pending| pending.born);
        let (root_layout, mut next) = (&graph[root].layout, 0);
        while let Some(value) = self.values.get(next).map(|&id| &graph[id]) {
            // Whether shared values overlap depends on their addresses.
            if value.is_shared() || self.description.0.len() > MOST_WORDS {
                return None;
            }
            let is_ready = value.buffer().is_some();
            let is_like_root = next > 0 && value.layout == *root_layout;
            let fields =
                [value.dtype as u8, is_ready.into(), value.held.into(), value.pinned.into()];
            self.description.fields(fields, is_like_root.into());
            if !is_like_root {
                self.description.layout(&value.layout);
            }
            match &value.state {
                State::Ready(_) => {}
                State::Pending(pending) => self.pending(graph, pending, now)?,
                State::Spent | State::Lost(_) => return None,
            }
            next += 1;
        }
        for (ids, edges_in) in self.values.chunks(64).zip(self.edges_in.chunks(64)) {
            let read_outside =
                ids.iter().zip(edges_in).map(|(&id, &n)| graph[id].readers.len() > n);
            self.description.0.push(read_outside.fold(0, |bits, bit| bits << 1 | u64::from(bit)));
        }
        Some(())
    }

    /// Gives the graph's scalars their numbers, which a plan then carries to wherever it puts them.
    pub fn number_scalars(&self, graph: &mut Graph) {
        let mut numbered = self.scalars.iter();
        for &id in &self.values {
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
        let (number, is_whole) = (self.number(graph, edge.value), edge.is_whole);
        self.description
            .fields([0, edge.dtype as u8, edge.is_gathered.into(), is_whole.into()], number);
        if !is_whole {
            self.description.layout(&edge.layout);
        }
        number
    }

    fn pending(&mut self, graph: &Graph, pending: &Pending, now: u64) -> Option<()> {
        let Pending {
            op,
            inputs,
            born,
            computed,
            is_due,
            in_place,
            siblings,
            companions,
            place: _,
            estimate: _,
        } = pending;
        let siblings = siblings.as_deref().unwrap_or_default();
        self.op(op, inputs.len())?;
        let companions = companions.iter().filter(|&&other| graph.pending(other).is_some());
        let counts =
            [*computed, (*in_place).into(), companions.clone().count() as u8, (*is_due).into()];
        self.description.fields(counts, siblings.len());
        self.description.0.push(now.wrapping_sub(*born));
        for input in inputs {
            match input {
                Input::View(edge) => {
                    let number = self.edge(graph, edge);
                    self.edges_in[number] += 1;
                }
                Input::Scalar(scalar) => {
                    self.description.fields([1, scalar.dtype as u8, 0, 0], 0);
                    self.scalars.push(scalar.numbered(self.scalars.len())?);
                }
                Input::Position { offset, strides } => {
                    self.description.fields([2, 0, 0, 0], 0);
                    (offset, strides).hash(&mut self.description);
                }
            }
        }
        for &sibling in siblings {
            let number = graph.pending(sibling).map(|_| self.number(graph, sibling));
            number.hash(&mut self.description);
        }
        for &companion in companions {
            let number = self.number(graph, companion);
            self.description.fields([3, 0, 0, 0], number);
        }
        Some(())
    }

    fn op(&mut self, op: &Op, inputs: usize) -> Option<()> {
        let description = &mut self.description;
        let fields = match *op {
            Op::Copy => [0; 4],
            Op::Unary(op, dtype) => [1, op as u8, dtype as u8, 0],
            Op::Binary(op, dtype) => [2, op as u8, dtype as u8, 0],
            Op::CompareAcrossSigns(op) => [3, op as u8, 0, 0],
            Op::Select => [4, 0, 0, 0],
            Op::Complex => [5, 0, 0, 0],
            Op::Gather => [6, 0, 0, 0],
            Op::Call(_) => [7, 0, 0, 0],
            Op::Produce(ref work) => [8, work.fusing as u8, 0, 0],
            Op::Reduce(_) => [9, 0, 0, 0],
            Op::Hold => return None,
        };
        description.fields(fields, inputs);
        match op {
            Op::Call(function) => function.hash(description),
            Op::Reduce(reducing) => reducing.hash(description),
            Op::Produce(work) => {
                let kind = (&work.producer as &dyn Any).type_id();
                (kind, &work.loads, &work.shape).hash(description);
                work.producer.describe(description)?;
            }
            _ => {}
        }
        Some(())
    }
}
