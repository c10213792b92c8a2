//! The elementwise task.

use gpuarray_core::internal::Map;

use crate::machine::{Machine, Registers};
use crate::memory::Memory;
use crate::team::Team;
use crate::tile::{Tile, tile_limits};

pub(crate) fn run(task: &Map, buffers: &[&Memory], team: Team) {
    let machine = Machine::for_stage(&task.stage, &task.shape, buffers);
    let limits = tile_limits(&task.shape, task.stage.operands(), machine.lanes());
    team.for_each_tile(
        (&task.shape, &limits, 0..task.shape.len()),
        |tile: &Tile, registers: &mut Registers| {
            machine.run(tile, |_| &[], registers);
        },
    );
}
