//! The elementwise task.

use gpuarray_core::internal::Map;
use rayon::ThreadPool;

use crate::machine::{Machine, Registers};
use crate::memory::Memory;
use crate::tile::{Tile, for_each_tile, tile_limits};

pub(crate) fn run(task: &Map, buffers: &[&Memory], workers: Option<&ThreadPool>) {
    let machine = Machine::for_stage(&task.stage, &task.shape, buffers);
    let limits = tile_limits(&task.shape, task.stage.operands());
    let each = |tile: &Tile, registers: &mut Registers| machine.run(tile, |_| &[], registers);
    for_each_tile(workers, (&task.shape, &limits, 0..task.shape.len()), each);
}
