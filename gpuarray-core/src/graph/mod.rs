//! Deferred values, and the scheduler that turns them into tasks.
//!
//! All views of an array share a cell, which holds the value that is the array's contents. A
//! pending value refers to values, never to cells, so a later write cannot change its meaning.
//!
//! Invariant: a buffer is written only when nothing can read its old contents afterwards.

mod beside;
mod cells;
mod checked;
mod companions;
mod eager;
mod engine;
mod equality;
mod evaluate;
mod footprint;
mod fusion;
mod hoarding;
mod interruptible;
mod limits;
mod masked;
mod outline;
mod plans;
mod producer;
mod reclaim;
mod reducing;
mod room;
mod run;
mod shared;
mod transfer;
mod value;
mod write;

use std::cell::Cell;

pub(crate) use checked::IndexCheck;
pub(crate) use engine::Engine;
use footprint::Estimate;
pub(crate) use outline::Description;
pub(crate) use producer::{Fusing, Load, Loads, Producer, Producing};
pub(crate) use reducing::{Folding, Reducing, SHORT};
pub(crate) use shared::Owner;
use slotmap::SlotMap;
pub(crate) use value::{Edge, Input, Inputs, Op, Recipe};
use value::{Pending, State, Value};
pub(crate) use write::PartialWrite;

use crate::dtype::DType;
use crate::layout::Layout;
use crate::runtime::BufferId;

slotmap::new_key_type! {
    /// The storage that an array and its views share.
    pub(crate) struct CellId;
    pub(crate) struct ValueId;
}

/// The values of one device. A value lives while it is held, pinned or read.
#[derive(Default)]
struct Graph {
    values: SlotMap<ValueId, Value>,
    /// The pending values, in no order.
    pending: Vec<ValueId>,
    /// The operations of all of them, which no value's footprint can exceed.
    pending_ops: usize,
    /// Buffers whose values have died, for the engine to release.
    freed: Vec<(BufferId, Option<Box<shared::Shared>>)>,
    /// Values that have lost their last reader, until they are collected.
    orphans: Vec<ValueId>,
    /// Whether any value has ever been shared.
    has_shared: bool,
    /// Up to this many values are known to fit in the host's memory.
    room: usize,
    births: u64,
    walks: Cell<u64>,
    /// The last few reductions, among which a new one looks for companions.
    recent_reductions: smallvec::SmallVec<[ValueId; 4]>,
}

impl std::ops::Index<ValueId> for Graph {
    type Output = Value;

    #[inline]
    fn index(&self, id: ValueId) -> &Value {
        &self.values[id]
    }
}

impl Graph {
    /// What is left to do for `id`, or `None` if it is ready or has died.
    #[inline]
    fn pending(&self, id: ValueId) -> Option<&Pending> {
        self.values.get(id)?.pending()
    }

    #[inline]
    fn pending_mut(&mut self, id: ValueId) -> Option<&mut Pending> {
        match &mut self.values.get_mut(id)?.state {
            State::Pending(pending) => Some(pending),
            _ => None,
        }
    }

    /// A new number for [`Value::visit`]. Walks do not nest.
    fn start_walk(&self) -> u64 {
        self.walks.update(|walks| walks + 1);
        self.walks.get()
    }

    fn add_ready(&mut self, dtype: DType, layout: Layout, buffer: BufferId) -> ValueId {
        self.values.insert(Value::new(dtype, layout, State::Ready(buffer)))
    }

    fn add_pending(&mut self, mut recipe: Recipe, layout: Layout) -> ValueId {
        let id = self.values.insert_with_key(|_| Value::new(recipe.dtype, layout, State::Spent));
        let mut estimate = Estimate::of(&recipe.op);
        for (slot, input) in recipe.inputs.iter_mut().enumerate() {
            let Input::View(edge) = input else { continue };
            let value = &mut self.values[edge.value];
            edge.is_whole = edge.dtype == value.dtype && edge.layout == value.layout;
            edge.place = value.readers.len();
            value.readers.push((id, slot));
            estimate.include(edge, value);
        }
        self.births += 1;
        self.pending_ops += recipe.op.weight();
        estimate.ops = estimate.ops.min(self.pending_ops);
        let is_reduction = matches!(recipe.op, Op::Reduce(_));
        self.values[id].state = State::Pending(Pending {
            op: recipe.op,
            inputs: recipe.inputs,
            born: self.births,
            place: self.pending.len(),
            estimate,
            computed: 0,
            is_due: false,
            in_place: false,
            siblings: None,
            companions: Default::default(),
        });
        self.pending.push(id);
        if is_reduction {
            self.find_companions(id);
        }
        id
    }

    /// Gives a pending value its buffer. What only it was reading dies.
    fn finish(&mut self, id: ValueId, buffer: BufferId) {
        self.retire(id).state = State::Ready(buffer);
        self.collect();
    }

    /// Removes `id` if nothing needs it any more, and so on down.
    fn drop_if_unused(&mut self, id: ValueId) {
        if self[id].is_unused() {
            self.orphans.push(id);
            self.collect();
        }
    }

    fn collect(&mut self) {
        while let Some(id) = self.orphans.pop() {
            if self.values.get(id).is_some_and(Value::is_unused) {
                self.retire(id);
                self.values.remove(id);
            }
        }
    }

    /// Takes `id` out of the graph's lists, for the caller to give it a new state or remove it,
    /// and then to `collect` what only it was reading.
    fn retire(&mut self, id: ValueId) -> &mut Value {
        // An edge's place is read afresh each time: removing one may move its sibling.
        for slot in 0..self.pending(id).map_or(0, |pending| pending.inputs.len()) {
            let Some(&mut Edge { value, place, .. }) = self.edge_mut(id, slot) else { continue };
            let readers = &mut self.values[value].readers;
            readers.swap_remove(place);
            if readers.is_empty() {
                self.orphans.push(value);
            } else if let Some(&(moved, its_slot)) = readers.get(place) {
                self.edge_mut(moved, its_slot).expect("a reader has its edge").place = place;
            }
        }
        let value = &mut self.values[id];
        match value.state {
            State::Ready(buffer) => self.freed.push((buffer, value.shared.take())),
            State::Pending(Pending { place, ref op, .. }) => {
                self.pending_ops -= op.weight();
                self.pending.swap_remove(place);
                if let Some(&moved) = self.pending.get(place) {
                    self.pending_mut(moved).expect("listed as pending").place = place;
                }
            }
            State::Spent | State::Lost(_) => {}
        }
        &mut self.values[id]
    }

    fn edge_mut(&mut self, reader: ValueId, slot: usize) -> Option<&mut Edge> {
        match &mut self.pending_mut(reader)?.inputs[slot] {
            Input::View(edge) => Some(edge),
            _ => None,
        }
    }

    /// Puts pending values in the order in which they should be evaluated. A newer one goes
    /// first because its kernel may compute the older ones on the way.
    fn sort_newest_first(&self, ids: &mut [ValueId]) {
        ids.sort_unstable_by_key(|&id| std::cmp::Reverse(self.pending(id).map(|p| p.born)));
    }

    fn mark_due(&mut self, id: ValueId) {
        if let Some(pending) = self.pending_mut(id) {
            pending.is_due = true;
        }
    }

    fn held_pending(&self) -> Vec<ValueId> {
        let mut held: Vec<_> = self.pending.iter().copied().filter(|&id| self[id].held).collect();
        self.sort_newest_first(&mut held);
        held
    }
}
