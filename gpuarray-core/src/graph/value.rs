//! What the graph is made of.
//!
//! Every layout here is squeezed: it has no axis of length 1. So values that differ only in such
//! axes have equal shapes, and fuse.

use std::cell::Cell;
use std::sync::Arc;

use smallvec::SmallVec;

use super::footprint::Estimate;
use super::limits::MAX_OPS;
use super::shared::Shared;
use super::{Producing, Reducing, ValueId};
use crate::dtype::{Constant, DType};
use crate::error::{Error, Result};
use crate::expr::{BinaryOp, Program, UnaryOp};
use crate::layout::{Layout, Strides};
use crate::runtime::BufferId;

/// What a pending value computes. The result is then cast to the value's dtype.
#[derive(Clone)]
pub(crate) enum Op {
    Copy,
    /// The operands are cast to the dtype first.
    Unary(UnaryOp, DType),
    Binary(BinaryOp, DType),
    /// Compares a signed integer with a u64 exactly, though no dtype holds both.
    CompareAcrossSigns(BinaryOp),
    Select,
    /// Joins real and imaginary parts.
    Complex,
    /// The elements of the first input, a gathered edge, at the offsets in the second.
    Gather,
    /// A result of a program. The first inputs are its arguments, and it gathers from the rest.
    Call(Arc<Program>),
    Produce(Arc<Producing>),
    Reduce(Arc<Reducing>),
    /// Only holds the inputs of a task that is about to run. It is never evaluated.
    Hold,
}

impl Op {
    /// How many operations it counts as. A large function still leaves room to fuse others.
    #[inline]
    pub(super) fn weight(&self) -> usize {
        match self {
            Self::Call(function) => (function.nodes.len() / 4).clamp(1, MAX_OPS / 4),
            _ => 1,
        }
    }
}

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
    pub(super) value: ValueId,
    pub(super) dtype: DType,
    pub(super) layout: Layout,
    /// Whether the reader needs it in a buffer, to take any elements whatever its own shape.
    pub(super) is_gathered: bool,
    /// Where the reader stands in the value's `readers`, so that it can leave in constant time.
    pub(super) place: usize,
    /// Set, once it is in the graph, if its dtype and layout are the value's own.
    pub(super) is_whole: bool,
}

impl Edge {
    #[inline]
    pub(super) fn new(value: ValueId, dtype: DType, layout: Layout) -> Self {
        Self { value, dtype, layout, is_gathered: false, place: 0, is_whole: false }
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
}

/// An operation on inputs of one shape, and the dtype of its result.
pub(crate) struct Recipe {
    pub op: Op,
    pub inputs: Inputs,
    pub dtype: DType,
}

pub(super) struct Pending {
    pub op: Op,
    pub inputs: Inputs,
    pub born: u64,
    /// Where it stands in the graph's list of pending values.
    pub place: usize,
    pub estimate: Estimate,
    /// How many kernels have computed it without storing it.
    pub computed: u8,
    /// Whether its turn to be evaluated is about to come, so that a kernel should not pass it over.
    pub is_due: bool,
    /// Whether a write such as `a += b` made it.
    pub in_place: bool,
    /// Where the operation has several results, the value of each, this one among them.
    pub siblings: Option<Arc<[ValueId]>>,
    /// Reductions that can share this one's pass, for as long as they too are pending.
    pub companions: SmallVec<[ValueId; 2]>,
}

impl Pending {
    #[inline]
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        self.inputs.iter().filter_map(|input| match input {
            Input::View(edge) => Some(edge),
            _ => None,
        })
    }
}

#[allow(clippy::large_enum_variant, reason = "boxing would cost every operation an allocation")]
pub(super) enum State {
    Ready(BufferId),
    Pending(Pending),
    /// Its buffer has passed to another value, and it is about to be removed.
    Spent,
    /// It can never be computed, for this reason.
    Lost(Error),
}

/// The contents of an array's storage at one moment.
pub(super) struct Value {
    pub dtype: DType,
    /// Dense: how its elements lie, or will lie, in its buffer.
    pub layout: Layout,
    pub state: State,
    /// Whether a user's array has it.
    pub held: bool,
    /// Whether it is the source of the write in progress.
    pub pinned: bool,
    pub shared: Option<Box<Shared>>,
    /// Names these very contents for `checked.rs`, or is 0. A write in place clears it.
    pub stamp: u64,
    /// The pending values that read it, each with the input that does.
    pub readers: SmallVec<[(ValueId, usize); 2]>,
    bytes: usize,
    /// The last walk that met it, and its number there.
    visited: Cell<(u64, usize)>,
}

/// How a reader can compute a pending value on the spot.
#[derive(Clone, Copy)]
pub(super) enum Inline {
    Whole,
    /// It reads the real or the imaginary part.
    Part(UnaryOp),
}

impl Value {
    #[inline]
    pub fn new(dtype: DType, layout: Layout, state: State) -> Self {
        Self {
            bytes: layout.size() * dtype.itemsize(),
            visited: Cell::default(),
            dtype,
            layout,
            state,
            held: false,
            pinned: false,
            shared: None,
            stamp: 0,
            readers: SmallVec::new(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Its number in `walk`, which is `next` if the walk has not met it before.
    #[inline]
    pub fn visit(&self, walk: u64, next: usize) -> usize {
        if self.visited.get().0 != walk {
            self.visited.set((walk, next));
        }
        self.visited.get().1
    }

    pub fn pending(&self) -> Option<&Pending> {
        match &self.state {
            State::Pending(pending) => Some(pending),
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

    pub fn is_shared(&self) -> bool {
        self.shared.is_some()
    }

    pub fn is_unused(&self) -> bool {
        !self.held && !self.pinned && self.readers.is_empty()
    }

    pub fn producing(&self) -> Option<&Producing> {
        match &self.pending()?.op {
            Op::Produce(producing) => Some(producing),
            _ => None,
        }
    }

    pub fn reducing(&self) -> Option<&Reducing> {
        match &self.pending()?.op {
            Op::Reduce(reducing) => Some(reducing),
            _ => None,
        }
    }

    /// Whether it is pending, and the reader sees its own layout with broadcast axes in between.
    pub fn is_broadcast_by(&self, edge: &Edge) -> bool {
        let moving = edge.layout.axes().filter(|&(_, stride)| stride != 0);
        self.pending().is_some()
            && !edge.is_gathered
            && (edge.dtype, edge.layout.offset) == (self.dtype, 0)
            && moving.eq(self.layout.axes())
    }

    /// How the reader can inline this value, if it is elementwise.
    #[inline]
    pub fn inline_for(&self, edge: &Edge) -> Option<Inline> {
        self.matching(edge).filter(|_| self.producing().is_none() && self.reducing().is_none())
    }

    /// Only a reader that takes each element once, in the value's own layout, may share its
    /// kernel. Through a slice, transpose or broadcast it would be computed many times over.
    #[inline]
    pub fn matching(&self, edge: &Edge) -> Option<Inline> {
        if self.pending().is_none() || edge.is_gathered {
            None
        } else if edge.is_whole {
            Some(Inline::Whole)
        } else {
            self.matching_by_layout(edge)
        }
    }

    fn matching_by_layout(&self, edge: &Edge) -> Option<Inline> {
        if edge.dtype == self.dtype {
            (edge.layout == self.layout).then_some(Inline::Whole)
        } else if self.dtype.is_complex() && edge.dtype == self.dtype.real_part() {
            let part = *[UnaryOp::Real, UnaryOp::Imag].get(edge.layout.offset)?;
            (edge.layout == self.layout.part(edge.layout.offset, 2)).then_some(Inline::Part(part))
        } else {
            None
        }
    }
}
