//! Plans the elementwise template.

use super::addressing::Space;
use super::launch::{Access, Launch, Template};
use super::{Limits, floor_power_of_two};
use crate::task::{Map, Operand, Stage};

static MAP: Template = Template { name: "map", text: include_str!("c/map.c") };

/// The bytes that each thread must be loading at once to keep memory busy.
const BYTES_IN_FLIGHT: usize = 32;
/// Unrolling stops at this cost: such a kernel is not waiting for memory, and compiles slowly.
const UNROLLED_COST: usize = 256;
const PACK_BYTES: usize = 8;
/// Smaller arrays gain too little from packing to be worth another kernel.
const PACK_FROM: usize = 1 << 14;

pub(super) fn plan(task: &Map, limits: &Limits) -> Launch {
    let count: usize = task.shape.iter().product();
    let threads = limits.threads(256);
    let pack = if count >= PACK_FROM { pack_width(task) } else { 1 };
    let loaded = task.stage.inputs.iter().filter(|input| input.traffic(&task.shape) > 0);
    let streamed = loaded.filter(|input| input.strides.last().is_some_and(|&stride| stride != 0));
    let bytes: usize = streamed.map(|input| input.dtype.itemsize()).sum();
    let wanted = (BYTES_IN_FLIGHT / (pack * bytes).max(1)).clamp(1, 4).max(4 / pack);
    // A gather waits for its offset and then for its element, so it needs twice as many in flight.
    let wanted = if task.stage.gathered.is_empty() { wanted } else { 2 * wanted };
    let unroll = affordable_unroll(&task.stage, pack * wanted).div_ceil(pack);

    let tile = threads * unroll * pack;
    let (tiles, rest) = (count / tile, count % tile);
    let stage = ("main", &task.stage, Space::new(&task.shape, &[]), Access { pack, staged: 0 });
    let mut launch = Launch::new(&MAP, threads, tiles + rest.div_ceil(threads), &[stage]);
    launch.define("UNROLL", unroll);
    launch.define("PACK", pack);
    launch.number("tiles", tiles);
    launch.number("count", count);
    launch
}

/// How many elements of `stage`, up to `wanted`, a thread can hold and compute side by side.
pub(super) fn affordable_unroll(stage: &Stage, wanted: usize) -> usize {
    const REGISTER_BYTES: usize = 192;
    let registers: usize = stage.operands().map(|operand| operand.dtype.itemsize().max(4)).sum();
    let by_cost = UNROLLED_COST / stage.program.cost().max(1);
    floor_power_of_two(wanted.min(by_cost).min(REGISTER_BYTES / registers.max(1)))
}

/// How many elements to move as one word. Loads under 4 bytes cannot saturate memory.
fn pack_width(task: &Map) -> usize {
    let inner = task.shape.len() - 1;
    let moves = |operand: &&Operand| operand.buffer.is_some() && operand.strides[inner] != 0;
    let moving = task.stage.operands().filter(moves);
    let widest = moving.clone().map(|operand| operand.dtype.itemsize()).max().unwrap_or(PACK_BYTES);
    if widest > 2 || !task.stage.scattered.is_empty() {
        return 1;
    }
    let pack = affordable_unroll(&task.stage, PACK_BYTES / widest);
    let whole = |elements: &isize| elements.unsigned_abs().is_multiple_of(pack);
    let aligned = |operand: &Operand| {
        operand.strides[inner] == 1
            && whole(&operand.offset)
            && operand.strides[..inner].iter().all(whole)
    };
    let rows_are_whole = inner == 0 || task.shape[inner].is_multiple_of(pack);
    if rows_are_whole && moving.clone().all(aligned) { pack } else { 1 }
}
