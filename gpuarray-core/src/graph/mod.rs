//! Deferred values, as data. `schedule` plans their kernels, and `engine` runs those.
//!
//! All views of an array share a cell, which holds the value that is the array's contents. A
//! pending value refers to values, never to cells, so a later write cannot change its meaning.

mod cells;
mod equality;
mod external;
mod footprint;
mod intervals;
mod op;
mod primitive;
mod reducing;
mod rewriting;
mod room;
mod selection;
mod siblings;
mod value;

use std::cell::Cell;

pub(crate) use cells::Cells;
pub(crate) use external::{Owner, Shared};
pub(crate) use op::{Op, Update, Window};
pub(crate) use primitive::{Applied, Expansion, Fusing, Primitive, Prologue};
pub(crate) use reducing::{Folding, Reducing, SHORT};
pub(crate) use selection::{Count, Pack, is_crosswise};
pub(crate) use siblings::MOST_REDUCTIONS;
use slotmap::SlotMap;
pub(crate) use value::{Edge, History, Input, Inputs, Pending, Recipe, State, Value};

use crate::dtype::DType;
use crate::layout::Layout;
use crate::runtime::BufferId;

/// The most operations that a pending value may depend on.
pub(crate) const MAX_OPS: usize = 128;

slotmap::new_key_type! {
    /// The storage that an array and its views share.
    pub(crate) struct CellId;
    pub(crate) struct ValueId;
}

/// The values of one device. A value lives while it is held, pinned or read.
#[derive(Default)]
pub(crate) struct Graph {
    values: SlotMap<ValueId, Value>,
    /// The pending values, in no order.
    pending: Vec<ValueId>,
    /// The operations of all of them, which no value's footprint can exceed.
    pending_ops: usize,
    /// The size of the held values, which is the memory that eager code would have in use.
    held_bytes: u128,
    /// The size of the ready values.
    stored_bytes: u128,
    /// Buffers whose values have died, for the engine to release.
    pub freed: Vec<(BufferId, Option<Box<Shared>>)>,
    /// Values that have lost their last reader, until they are collected.
    orphans: Vec<ValueId>,
    /// Whether any value has ever been shared.
    pub has_shared: bool,
    /// Up to this many values are known to fit in the host's memory.
    room: usize,
    births: u64,
    /// Until so many births, no value can have grown far past [`MAX_OPS`].
    pub is_small_until: u64,
    walks: Cell<u64>,
    /// The last few reductions, among which a new one looks for siblings.
    recent_reductions: smallvec::SmallVec<[ValueId; 4]>,
}

impl std::ops::Index<ValueId> for Graph {
    type Output = Value;

    #[inline]
    fn index(&self, id: ValueId) -> &Value {
        &self.values[id]
    }
}

impl std::ops::IndexMut<ValueId> for Graph {
    #[inline]
    fn index_mut(&mut self, id: ValueId) -> &mut Value {
        &mut self.values[id]
    }
}

impl Graph {
    /// The value, unless it has died.
    pub fn get(&self, id: ValueId) -> Option<&Value> {
        self.values.get(id)
    }

    /// What is left to do for `id`, or `None` if it is ready, is scheduled or has died.
    #[inline]
    pub fn pending(&self, id: ValueId) -> Option<&Pending> {
        self.values.get(id)?.pending()
    }

    /// The same, even if it is scheduled.
    #[inline]
    pub fn pending_mut(&mut self, id: ValueId) -> Option<&mut Pending> {
        match &mut self.values.get_mut(id)?.state {
            State::Pending(pending) => Some(pending),
            _ => None,
        }
    }

    /// The edges that read `id`, each with its reader, but for those that are scheduled.
    pub fn readers(&self, id: ValueId) -> impl Iterator<Item = (ValueId, &Edge)> + Clone {
        let edge = |&(reader, slot): &(ValueId, usize)| {
            Some((reader, self[reader].pending()?.inputs[slot].edge()?))
        };
        self[id].readers.iter().filter_map(edge)
    }

    /// The bytes that eager code would have in use, and those that are.
    #[inline]
    pub fn held_and_stored_bytes(&self) -> (u128, u128) {
        (self.held_bytes, self.stored_bytes)
    }

    /// A new number for [`Value::visit`]. Walks do not nest.
    pub fn start_walk(&self) -> u64 {
        self.walks.update(|walks| walks + 1);
        self.walks.get()
    }

    /// Adds a value that is ready or lost.
    pub fn add(&mut self, dtype: DType, layout: Layout, state: State) -> ValueId {
        let id = self.values.insert(Value::new(dtype, layout));
        self.set_state(id, state);
        id
    }

    #[inline]
    pub fn add_pending(&mut self, recipe: Recipe, layout: Layout) -> ValueId {
        let id = self.values.insert_with_key(|_| Value::new(recipe.dtype, layout));
        self.define(id, recipe);
        id
    }

    /// Gives a pending value that nothing reads another recipe and layout.
    pub fn redefine(&mut self, id: ValueId, recipe: Recipe, layout: Layout) {
        let was_held = self[id].held;
        self.set_held(id, false);
        self.set_state(id, State::Spent);
        self.values[id] = Value::new(recipe.dtype, layout);
        self.define(id, recipe);
        self.set_held(id, was_held);
        self.collect();
    }

    /// Gives a pending value another recipe for the same elements.
    fn replace_recipe(&mut self, id: ValueId, recipe: Recipe) {
        let old = self.pending_mut(id).expect("it has a recipe");
        let kept = (old.born, old.in_place, old.is_requested, old.site.take());
        self.set_state(id, State::Spent);
        self.define(id, recipe);
        let new = self.pending_mut(id).expect("just defined");
        (new.born, new.in_place, new.is_requested, new.site) = kept;
        self.collect();
    }

    #[inline]
    fn define(&mut self, id: ValueId, mut recipe: Recipe) {
        let weight = recipe.op.weight();
        let mut ops = weight;
        self.pending_ops += weight;
        let gathered = matches!(recipe.op, Op::Gather).then(|| self[id].layout.size());
        for (slot, input) in recipe.inputs.iter_mut().enumerate() {
            let Input::View(edge) = input else { continue };
            let value = &mut self.values[edge.value];
            edge.is_whole = edge.dtype == value.dtype && edge.layout == value.layout;
            edge.is_sample = match edge.is_gathered {
                true => gathered.is_some_and(|elements| value.is_sampled_by(elements)),
                false => !edge.is_whole && value.is_sampled_by(edge.layout.size()),
            };
            edge.place = value.readers.len();
            value.readers.push((id, slot));
            ops = ops.saturating_add(value.pending().map_or(0, |below| below.ops));
        }
        self.births += 1;
        let is_reduction = matches!(recipe.op, Op::Reduce(_));
        self.values[id].state = State::Pending(Pending {
            op: recipe.op,
            inputs: recipe.inputs,
            born: self.births,
            place: self.pending.len(),
            weight,
            ops: ops.min(self.pending_ops),
            history: History::default(),
            is_requested: false,
            in_place: false,
            results: None,
            siblings: Default::default(),
            site: None,
        });
        self.pending.push(id);
        if is_reduction {
            self.find_siblings(id);
        }
    }

    #[inline]
    pub fn set_held(&mut self, id: ValueId, held: bool) {
        let value = &mut self.values[id];
        match (std::mem::replace(&mut value.held, held), held) {
            (false, true) => self.held_bytes += value.bytes() as u128,
            (true, false) => self.held_bytes -= value.bytes() as u128,
            _ => {}
        }
    }

    /// Gives `id` a state other than pending. Any buffer that it had is now the caller's, who must
    /// also [`collect`](Self::collect) what only `id` was reading.
    pub fn set_state(&mut self, id: ValueId, state: State) {
        self.unlink(id);
        let value = &mut self.values[id];
        value.state = state;
        if value.buffer().is_some() {
            self.stored_bytes += value.bytes() as u128;
        }
    }

    /// Removes `id` if nothing needs it any more, and so on down.
    pub fn drop_if_unused(&mut self, id: ValueId) {
        if self[id].is_unused() {
            self.orphans.push(id);
            self.collect();
        }
    }

    pub fn collect(&mut self) {
        while let Some(id) = self.orphans.pop() {
            if self.values.get(id).is_some_and(Value::is_unused) {
                self.unlink(id);
                let value = &mut self.values[id];
                self.freed.extend(value.buffer().map(|buffer| (buffer, value.shared.take())));
                self.values.remove(id);
            }
        }
    }

    /// Takes `id` out of the graph's lists and counts, for the caller to replace its state.
    fn unlink(&mut self, id: ValueId) {
        // An edge's place is read afresh each time: removing one may move another of the same value.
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
        let value = &self.values[id];
        match value.state {
            State::Ready(_) => self.stored_bytes -= value.bytes() as u128,
            State::Pending(Pending { place, weight, .. }) => {
                self.pending_ops -= weight;
                self.pending.swap_remove(place);
                if let Some(&moved) = self.pending.get(place) {
                    self.pending_mut(moved).expect("listed as pending").place = place;
                }
            }
            State::Spent | State::Lost(_) => {}
        }
    }

    fn edge_mut(&mut self, reader: ValueId, slot: usize) -> Option<&mut Edge> {
        match &mut self.pending_mut(reader)?.inputs[slot] {
            Input::View(edge) => Some(edge),
            _ => None,
        }
    }

    /// How many values have been deferred.
    pub fn births(&self) -> u64 {
        self.births
    }

    /// When `id` was deferred, or 0 if it is not pending.
    pub fn born(&self, id: ValueId) -> u64 {
        self.pending(id).map_or(0, |pending| pending.born)
    }

    pub fn sort_oldest_first(&self, ids: &mut [ValueId]) {
        ids.sort_unstable_by_key(|&id| self.born(id));
    }

    /// The pending values that users hold, oldest first.
    pub fn held_pending(&self) -> Vec<ValueId> {
        let mut held: Vec<_> = self.pending.iter().copied().filter(|&id| self[id].held).collect();
        self.sort_oldest_first(&mut held);
        held
    }
}
