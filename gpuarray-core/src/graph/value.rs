//! What the graph is made of.
//!
//! Layouts here are squeezed: they have no axis of length 1. So values that differ only in such
//! axes have equal shapes, and fuse.

use std::cell::Cell;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Applied, Op, Reducing, Shared, Update, ValueId};
use crate::dtype::{Constant, DType};
use crate::error::{Error, Result};
use crate::layout::{Layout, Strides};
use crate::runtime::{BufferId, Site};

#[derive(Clone, Debug)]
pub(crate) enum Input {
    Scalar(Constant),
    /// The i64 `offset + coordinates · strides`.
    Position {
        offset: isize,
        strides: Strides,
    },
    View(Edge),
}

pub(crate) type Inputs = SmallVec<[Input; 2]>;

/// A value, as one of its readers sees it.
#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub value: ValueId,
    pub dtype: DType,
    pub layout: Layout,
    /// Whether the reader takes any elements, whatever its own shape, and so wants a buffer.
    pub is_gathered: bool,
    /// Set, once it is in the graph, if its dtype and layout are the value's own.
    pub is_whole: bool,
    /// Set, likewise, if the reader takes only a [sample](Value::is_sampled_by).
    pub is_sample: bool,
    /// Where the reader stands in the value's `readers`, so that it can leave in constant time.
    pub(super) place: usize,
}

impl Edge {
    #[inline]
    pub fn new(value: ValueId, dtype: DType, layout: Layout) -> Self {
        let (is_gathered, is_whole, is_sample) = (false, false, false);
        Self { value, dtype, layout, is_gathered, is_whole, is_sample, place: 0 }
    }

    /// Its offset, if it is such a small part of `value` as a loop takes one of in each step.
    #[inline]
    pub fn slice_offset(&self, value: &Value) -> Option<usize> {
        if self.is_whole || self.is_gathered {
            return None;
        }
        let moving = self.layout.axes().filter(|&(_, stride)| stride != 0);
        let elements: usize = moving.map(|(extent, _)| extent).product();
        let bytes = elements.saturating_mul(self.dtype.itemsize());
        let is_small = bytes < value.bytes && (elements < 1 << 14 || bytes <= value.bytes / 16);
        is_small.then_some(self.layout.offset)
    }
}

impl Input {
    /// The same input, to be read at computed offsets.
    pub fn gathered(self) -> Self {
        match self {
            Self::View(edge) => Self::View(Edge { is_gathered: true, ..edge }),
            scalar => scalar,
        }
    }

    #[inline]
    pub fn edge(&self) -> Option<&Edge> {
        match self {
            Self::View(edge) => Some(edge),
            _ => None,
        }
    }
}

/// An operation on its inputs, and the dtype of its result.
pub(crate) struct Recipe {
    pub op: Op,
    pub inputs: Inputs,
    pub dtype: DType,
}

impl Recipe {
    pub fn copy(input: Input, dtype: DType) -> Self {
        Self { op: Op::Copy, inputs: smallvec::smallvec![input], dtype }
    }
}

pub(crate) struct Pending {
    pub op: Op,
    pub inputs: Inputs,
    pub born: u64,
    /// Where it stands in the graph's list of pending values.
    pub(super) place: usize,
    /// Its operation's.
    pub weight: usize,
    /// At least as many as the operations that it depends on: shared ones may be counted again.
    pub ops: usize,
    pub history: History,
    /// Whether its turn to be evaluated is about to come, so that a kernel should store it.
    pub is_requested: bool,
    /// Whether a write such as `a += b` made it.
    pub in_place: bool,
    /// Where the operation has several results, the value of each, this one among them.
    pub results: Option<Arc<[ValueId]>>,
    /// Reductions that can share this one's pass, for as long as they too are pending.
    pub siblings: SmallVec<[ValueId; 2]>,
    /// Where the user asked for it, if that was during a profile.
    pub site: Option<Site>,
}

/// How kernels have used a value without materialising it.
#[derive(Clone, Copy, Default)]
pub(crate) struct History {
    /// How many have computed it.
    pub uses: u8,
    /// How many have computed only a sample of it.
    pub samples: u8,
    /// Whether it is a reduction that one has unrolled. It must then be added in that order each
    /// time, or its elements would differ from one use to the next.
    pub is_unrolled: bool,
}

impl Pending {
    #[inline]
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        self.inputs.iter().filter_map(Input::edge)
    }

    /// The old contents, if it writes into part of an array.
    #[inline]
    pub fn base(&self) -> Option<&Edge> {
        match &self.op {
            Op::Update(_) => self.inputs[0].edge(),
            Op::Primitive(applied) if applied.has_base => self.inputs[0].edge(),
            _ => None,
        }
    }

    /// Notes that a kernel has computed it, or a sample of it, and not materialised it.
    pub fn note_use(&mut self, is_sample: bool) {
        let count = if is_sample { &mut self.history.samples } else { &mut self.history.uses };
        *count = count.saturating_add(1);
        self.history.is_unrolled |= matches!(self.op, Op::Reduce(_));
    }
}

#[allow(clippy::large_enum_variant, reason = "boxing would cost every operation an allocation")]
pub(crate) enum State {
    Ready(BufferId),
    Pending(Pending),
    /// Its buffer has been donated, and it is about to be removed.
    Spent,
    /// It can never be computed, for this reason.
    Lost(Error),
}

/// The contents of an array's storage at one moment.
pub(crate) struct Value {
    pub dtype: DType,
    /// Dense: how its elements lie, or will lie, in its buffer.
    pub layout: Layout,
    pub(super) state: State,
    /// Whether a user's array has it.
    pub(super) held: bool,
    /// Whether the call in progress needs it.
    pub pinned: bool,
    pub shared: Option<Box<Shared>>,
    /// Names these very contents for the bounds-check cache, or is 0. A write in place clears it.
    pub stamp: u64,
    /// How surely a loop is working on it a piece at a time. See `engine/immediate.rs`.
    pub streak: u8,
    /// The pending values that read it, each with the input that does.
    pub readers: SmallVec<[(ValueId, usize); 2]>,
    /// Set while a schedule is being made, once its launches so far leave nothing to do for this.
    pub is_scheduled: bool,
    /// How many of `readers` are scheduled.
    pub scheduled_readers: usize,
    bytes: usize,
    /// The last walk that met it, and its number there.
    visited: Cell<(u64, usize)>,
}

impl Value {
    #[inline]
    pub(super) fn new(dtype: DType, layout: Layout) -> Self {
        Self {
            bytes: layout.size() * dtype.itemsize(),
            visited: Cell::default(),
            dtype,
            layout,
            state: State::Spent,
            held: false,
            pinned: false,
            shared: None,
            stamp: 0,
            streak: 0,
            readers: SmallVec::new(),
            is_scheduled: false,
            scheduled_readers: 0,
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Whether so many of its elements are few enough to compute by themselves, whatever becomes
    /// of the rest. For a small value that would only cost another compile.
    pub fn is_sampled_by(&self, elements: usize) -> bool {
        self.bytes >= 4 << 20 && elements <= self.layout.size() / 8
    }

    /// Its number in `walk`, which is `next` if the walk has not met it before.
    #[inline]
    pub fn visit(&self, walk: u64, next: usize) -> usize {
        if self.visited.get().0 != walk {
            self.visited.set((walk, next));
        }
        self.visited.get().1
    }

    pub fn was_met_by(&self, walk: u64) -> bool {
        self.visited.get().0 == walk
    }

    #[inline]
    pub fn pending(&self) -> Option<&Pending> {
        match &self.state {
            State::Pending(pending) if !self.is_scheduled => Some(pending),
            _ => None,
        }
    }

    pub fn buffer(&self) -> Option<BufferId> {
        match self.state {
            State::Ready(buffer) => Some(buffer),
            _ => None,
        }
    }

    pub fn check_not_lost(&self) -> Result<()> {
        match &self.state {
            State::Lost(error) => Err(error.repeated()),
            _ => Ok(()),
        }
    }

    pub fn is_lost(&self) -> bool {
        matches!(self.state, State::Lost(_))
    }

    pub fn is_held(&self) -> bool {
        self.held
    }

    pub fn is_shared(&self) -> bool {
        self.shared.is_some()
    }

    /// Whether only pending values can reach it.
    pub fn is_private(&self) -> bool {
        !(self.held || self.pinned || self.is_shared())
    }

    /// How many edges of values that are still to be scheduled read it.
    #[inline]
    pub fn reader_count(&self) -> usize {
        self.readers.len() - self.scheduled_readers
    }

    pub fn is_unused(&self) -> bool {
        !self.held && !self.pinned && self.reader_count() == 0
    }

    /// Whether it is an array that users update in place, as they do the state of a loop.
    pub fn is_state(&self) -> bool {
        self.held && self.pending().is_some_and(|pending| pending.in_place)
    }

    pub fn applied(&self) -> Option<&Applied> {
        match &self.pending()?.op {
            Op::Primitive(applied) => Some(applied),
            _ => None,
        }
    }

    pub fn reducing(&self) -> Option<&Reducing> {
        match &self.pending()?.op {
            Op::Reduce(reducing) => Some(reducing),
            _ => None,
        }
    }

    pub fn update(&self) -> Option<&Update> {
        match &self.pending()?.op {
            Op::Update(update) => Some(update),
            _ => None,
        }
    }

    /// Whether the reader sees its own layout with broadcast axes in between.
    pub fn is_broadcast_by(&self, edge: &Edge) -> bool {
        let moving = edge.layout.axes().filter(|&(_, stride)| stride != 0);
        (edge.dtype, edge.layout.offset) == (self.dtype, 0) && moving.eq(self.layout.axes())
    }
}
