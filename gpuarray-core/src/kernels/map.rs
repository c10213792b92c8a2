//! Plans the elementwise template.

use super::addressing::Space;
use super::launch::{Access, Launch, Template, template};
use super::unrolling::{RUN_COST, affordable_unroll};
use super::{Limits, map_bands, map_unaligned};
use crate::expr::{Instr, Node, PARTNER_STEP, PARTNERS};
use crate::layout::{Layout, Order};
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
    if task.shape.iter().product::<usize>() < LARGE {
        return plain(task, limits, 1, 0);
    }
    let counting = if limits.group_size >= PARTNER_STEP { counting_positions(task) } else { 0 };
    let packed = match if counting == 0 { pack_width(task) } else { 1 } {
        1 => None,
        pack if is_aligned(task, pack) => Some(plain(task, limits, pack, 0)),
        pack => map_unaligned::plan(task, (pack, unrolling(task, pack).0), limits),
    };
    packed
        .or_else(|| map_bands::plan(task, limits))
        .unwrap_or_else(|| plain(task, limits, 1, counting))
}

/// Plans `map.c`, where a thread takes whole packs, or all the partners that `counting` finds.
fn plain(task: &Map, limits: &Limits, pack: usize, counting: u64) -> Launch {
    let count: usize = task.shape.iter().product();
    let (unroll, is_light) = if counting != 0 { (PARTNERS, false) } else { unrolling(task, pack) };
    let gathers = !task.stage.gathered.is_empty();

    // Where each row is gathered alike, fewer and larger groups keep their rows in the cache. Only
    // a light program leaves them enough registers.
    let picks_columns = gathers && task.stage.inputs.iter().any(is_shared_by_rows);
    let is_crowded = picks_columns && is_light && limits.is_gpu && count >= 64 * LARGE;
    let threads = limits.threads(if is_crowded { 4 * THREADS } else { THREADS });

    let tile = threads * unroll * pack;
    let (tiles, rest) = (count / tile, count % tile);
    // What is gathered needs the cache more than its indices do.
    let passing = if gathers { passing_inputs(&task.stage, &task.shape) } else { 0 };
    let access = Access { pack, passing, counting, ..Access::default() };
    let stage = ("main", &task.stage, Space::new(&task.shape, &[]), access);
    let mut launch = Launch::new(&MAP, threads, tiles + rest.div_ceil(threads), &[stage]);
    launch.define("UNROLL", unroll);
    launch.define("PARTNER_STEP", if counting != 0 { PARTNER_STEP } else { 0 });
    launch.define("PACK", pack);
    launch.number("tiles", tiles);
    launch.number("count", count);
    launch.sweep(&task.stage, &task.shape);
    launch
}

/// How many packs a thread can take at once, and whether that keeps memory busy.
fn unrolling(task: &Map, pack: usize) -> (usize, bool) {
    let loaded = task.stage.inputs.iter().filter(|input| input.traffic(&task.shape) > 0);
    let streamed = loaded.filter(|input| input.strides.last().is_some_and(|&stride| stride != 0));
    let bytes: usize = streamed.map(|input| input.dtype.itemsize()).sum();
    let wanted = (BYTES_IN_FLIGHT / (pack * bytes).max(1)).clamp(1, 4).max(4 / pack);
    // A gather waits for its offset and then for its element, so it needs twice as many in flight.
    let wanted = if task.stage.gathered.is_empty() { wanted } else { 2 * wanted };
    let unroll = affordable_unroll(&task.stage, pack * wanted).div_ceil(pack);
    (unroll, unroll == wanted)
}

/// Whether the input moves along a row, and is the same for the next.
pub(super) fn is_shared_by_rows(input: &Operand) -> bool {
    input.buffer.is_some() && matches!(input.strides[..], [.., 0, step] if step != 0)
}

/// A bit for each input that is read once, and would only push other data out of the cache.
fn passing_inputs(stage: &Stage, shape: &[usize]) -> u64 {
    input_bits(stage, |input| input.traffic(shape) >= BEYOND_CACHE && !input.strides.contains(&0))
}

/// How many elements could move as one word. Loads under 4 bytes cannot saturate memory.
fn pack_width(task: &Map) -> usize {
    let widest = moving(task).map(|operand| operand.dtype.itemsize()).max().unwrap_or(PACK_BYTES);
    let are_dense = moving(task).all(|operand| operand.strides.last() == Some(&1));
    let has_packs = widest <= 2 && are_dense && task.stage.scattered.is_empty();
    if has_packs { affordable_unroll(&task.stage, PACK_BYTES / widest) } else { 1 }
}

/// Whether every row of every operand is whole packs, and starts on one.
fn is_aligned(task: &Map, pack: usize) -> bool {
    let inner = task.shape.len() - 1;
    let whole = |elements: &isize| elements.unsigned_abs().is_multiple_of(pack);
    (inner == 0 || task.shape[inner].is_multiple_of(pack))
        && moving(task).all(|it| whole(&it.offset) && it.strides[..inner].iter().all(whole))
}

/// The operands in memory that move along a row.
fn moving(task: &Map) -> impl Iterator<Item = &Operand> {
    task.stage.operands().filter(|it| it.buffer.is_some() && it.strides.last() != Some(&0))
}

/// If partners share a block of random bits, a bit for each input that counts them.
fn counting_positions(task: &Map) -> u64 {
    let program = &task.stage.program;
    let draws = |node: &Node| matches!(node.instr, Instr::Philox { .. });
    if !program.nodes.iter().any(draws) || program.cost() > RUN_COST {
        return 0;
    }
    let flat = Layout::contiguous(&task.shape, Order::C).strides;
    let counting = input_bits(&task.stage, |it| {
        it.buffer.is_none()
            && it.offset % (PARTNERS * PARTNER_STEP) as isize == 0
            && it.strides == flat
    });
    let mut nodes = program.nodes.iter().zip(program.sharing(counting));
    if nodes.any(|(node, sharing)| sharing > 1 && draws(node)) { counting } else { 0 }
}

pub(super) fn input_bits(stage: &Stage, is_chosen: impl Fn(&Operand) -> bool) -> u64 {
    let slots = stage.inputs.iter().enumerate().take(64);
    slots.filter(|(_, input)| is_chosen(input)).fold(0, |bits, (slot, _)| bits | 1 << slot)
}
