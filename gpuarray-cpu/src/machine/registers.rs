//! A thread's working space for one machine.

use std::cell::RefCell;
use std::ptr;

use gpuarray_core::internal::Dims;

use super::Machine;
use crate::memory::Line;
use crate::tile::Tile;

/// A thread keeps this many spaces for its later tasks, of at most this many lines each.
const KEPT_SPACES: usize = 8;
const KEPT_LINES: usize = 1 << 15;

thread_local! {
    static SPARE: RefCell<Vec<Space>> = const { RefCell::new(Vec::new()) };
}

/// Where a node's lanes are: in a register, a buffer, an argument or the stage's scalars. There may
/// be only one if all are equal, or three for a ramp.
pub(super) type Value = *const [u8];
pub(super) const NO_VALUE: Value = &[];

#[derive(Default)]
pub(super) struct Space {
    pub lines: Vec<Line>,
    /// For each node.
    pub values: Vec<Value>,
    /// For each input, the first element of the tile that its register still holds.
    pub held: Vec<*const u8>,
    /// The address of the machine that ran last, and its tile's extents.
    last_run: (usize, Dims),
}

/// They take a kept space at their first use, so idle ones keep none from those that work.
#[derive(Default)]
pub(crate) struct Registers(pub(super) Space);

// SAFETY: the addresses are followed only during a run and through its `Results`, which borrow the
// registers, and all that the addresses lead to.
unsafe impl Send for Registers {}

impl Drop for Registers {
    fn drop(&mut self) {
        if !(1..=KEPT_LINES).contains(&self.0.lines.len()) {
            return;
        }
        let mut space = std::mem::take(&mut self.0);
        space.last_run.0 = 0;
        // A thread that is ending has nowhere to keep it.
        let _ = SPARE.try_with(|spare| {
            if spare.borrow().len() < KEPT_SPACES {
                spare.borrow_mut().push(space);
            }
        });
    }
}

impl Space {
    /// Makes room for `registers` that hold `tile`, and gives the bytes from one to the next.
    #[inline]
    pub fn prepare(&mut self, machine: &Machine, tile: &Tile, registers: usize) -> usize {
        if self.lines.is_empty() {
            *self =
                SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten().unwrap_or_default();
        }
        // An odd number of lines spreads the registers over the cache's sets.
        let lines = (tile.size() * machine.plan.widest).div_ceil(size_of::<Line>()) | 1;
        if self.lines.len() < lines * registers {
            self.lines.resize(lines * registers, Line::ZERO);
        }
        if self.values.len() < machine.program.nodes.len() {
            self.values.resize(machine.program.nodes.len(), NO_VALUE);
        }
        let address = ptr::from_ref(machine).addr();
        if self.last_run.0 != address || !self.last_run.1.iter().eq(&tile.extents) {
            self.last_run = (address, Dims::from_slice(&tile.extents));
            self.held.clear();
            self.held.resize(machine.inputs.len(), ptr::null());
        }
        lines * size_of::<Line>()
    }
}
