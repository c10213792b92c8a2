//! Plans the elementwise template.

use super::addressing::Space;
use super::launch::{Access, Launch, Template, template};
use super::unrolling::affordable_unroll;
use super::{Limits, map_bands};
use crate::task::{Map, Operand, Stage};

static MAP: Template = template!("map", "map.c");

/// The bytes that each thread must be loading at once to keep memory busy.
pub(super) const BYTES_IN_FLIGHT: usize = 32;
const PACK_BYTES: usize = 8;
/// Smaller arrays gain too little from packs or bands to be worth another kernel.
const LARGE: usize = 1 << 14;
const THREADS: usize = 256;
/// No cache holds this many bytes until they are next read.
const BEYOND_CACHE: usize = 128 << 20;

pub(super) fn plan(task: &Map, limits: &Limits) -> Launch {
    let count: usize = task.shape.iter().product();
    let is_large = count >= LARGE;
    let pack = if is_large { pack_width(task) } else { 1 };
    if is_large
        && pack == 1
        && let Some(launch) = map_bands::plan(task, limits)
    {
        return launch;
    }
    let gathers = !task.stage.gathered.is_empty();
    let loaded = task.stage.inputs.iter().filter(|input| input.traffic(&task.shape) > 0);
    let streamed = loaded.filter(|input| input.strides.last().is_some_and(|&stride| stride != 0));
    let bytes: usize = streamed.map(|input| input.dtype.itemsize()).sum();
    let wanted = (BYTES_IN_FLIGHT / (pack * bytes).max(1)).clamp(1, 4).max(4 / pack);
    // A gather waits for its offset and then for its element, so it needs twice as many in flight.
    let wanted = if gathers { 2 * wanted } else { wanted };
    let unroll = affordable_unroll(&task.stage, pack * wanted).div_ceil(pack);

    // Where each row is gathered alike, fewer and larger groups keep their rows in the cache. Only
    // a light program leaves them enough registers.
    let picks_columns = gathers && task.stage.inputs.iter().any(is_shared_by_rows);
    let is_crowded = picks_columns && unroll == wanted && limits.is_gpu && count >= 64 * LARGE;
    let threads = limits.threads(if is_crowded { 4 * THREADS } else { THREADS });

    let tile = threads * unroll * pack;
    let (tiles, rest) = (count / tile, count % tile);
    // What is gathered needs the cache more than its indices do.
    let passing = if gathers { passing_inputs(&task.stage, &task.shape) } else { 0 };
    let access = Access { pack, passing, ..Access::default() };
    let stage = ("main", &task.stage, Space::new(&task.shape, &[]), access);
    let mut launch = Launch::new(&MAP, threads, tiles + rest.div_ceil(threads), &[stage]);
    launch.define("UNROLL", unroll);
    launch.define("PACK", pack);
    launch.number("tiles", tiles);
    launch.number("count", count);
    launch
}

/// Whether the input moves along a row, and is the same for the next.
pub(super) fn is_shared_by_rows(input: &Operand) -> bool {
    input.buffer.is_some() && matches!(input.strides[..], [.., 0, step] if step != 0)
}

/// A bit for each input that is read once, and would only push other data out of the cache.
fn passing_inputs(stage: &Stage, shape: &[usize]) -> u64 {
    let is_passing =
        |input: &Operand| input.traffic(shape) >= BEYOND_CACHE && !input.strides.contains(&0);
    let slots = stage.inputs.iter().enumerate().take(64);
    slots.filter(|(_, input)| is_passing(input)).fold(0, |bits, (slot, _)| bits | 1 << slot)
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
