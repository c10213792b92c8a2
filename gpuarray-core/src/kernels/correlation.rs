//! Plans the template that slides a window of weights over tiles in local memory.

use super::addressing::Space;
use super::launch::{Access, Launch, Template, template};
use super::unrolling::affordable_unroll;
use super::{Limits, floor_power_of_two};
use crate::layout::Boundary;
use crate::task::{Correlation, Omitted};

static CORRELATE: Template = template!("correlate", "correlate.c");

/// The most elements and weights that a group keeps in local memory.
const PATCH: usize = 5120;
const WEIGHTS: usize = 512;
/// How many weights a thread takes at a time.
const STEP: usize = 4;
/// How many sums a thread has. Along a row an odd number spreads the threads over the memory banks.
const RUN_DOWN: usize = 8;
const RUN_ACROSS: usize = 7;
/// With a step's elements, such a run holds a whole number of steps, so four turns move no register.
const LONG_RUN: usize = 13;
const LONG_WINDOW: usize = 256;
const LONG_CHUNK: usize = 2048;
const LONG_ROOM: usize = THREADS / 2 * LONG_RUN + 2 * LONG_CHUNK;
const THREADS: usize = 256;
/// The threads that share a row of a tile with several rows.
const LANES: usize = 32;

pub(super) fn plan(task: &Correlation, limits: &Limits) -> Launch {
    let (y, dtype) = (task.row_axis(), task.dtype());
    let ([rows, columns], [height, width]) = ([task.shape[y], task.shape[y + 1]], task.window);
    let room = limits.local_memory / dtype.itemsize();
    let weights = floor_power_of_two(room / 8).clamp(STEP, WEIGHTS);
    let least = RUN_DOWN + STEP;
    let patch = room.saturating_sub(weights).clamp(least, PATCH);
    let threads = limits.threads(THREADS.min(patch / least));

    let goes_down = height >= width && rows >= 2 * RUN_DOWN;
    let is_one_row = !goes_down && rows < threads / LANES / 2;
    // A long window is bound by arithmetic. Smaller groups share that out more evenly, and longer
    // runs and chunks leave less else to do.
    let is_long = is_one_row && width >= LONG_WINDOW && threads == THREADS && room >= LONG_ROOM;
    let (threads, run_across, weights, patch) = if is_long {
        let (threads, size) = (threads / 2, task.shape.iter().product::<usize>());
        let is_busy = size >= limits.compute_units * threads * LONG_RUN;
        let run = if is_busy { LONG_RUN } else { RUN_ACROSS };
        (threads, run, LONG_CHUNK, threads * run + LONG_CHUNK)
    } else {
        (threads, RUN_ACROSS, weights, patch)
    };
    let lanes = if is_one_row { threads } else { threads.min(LANES) };
    let (tile, chunk) = if goes_down {
        let tile = [threads / lanes * RUN_DOWN, lanes];
        (tile, chunk_of([height, width], tile, [patch, weights]))
    } else {
        let tile = [threads / lanes, lanes * run_across];
        let [along, across] = chunk_of([width, height], [tile[1], tile[0]], [patch, weights]);
        (tile, [across, along])
    };

    let (down, across) = (rows.div_ceil(tile[0]), columns.div_ceil(tile[1]));
    let groups = task.shape[..y].iter().product::<usize>() * down * across;
    let stages = [
        ("read", &task.load, Space::new(&task.input_shape, &[y, y + 1]), Access::default()),
        ("weigh", &task.weights, Space::new(&task.window, &[1]), Access::default()),
        ("write", &task.store, Space::new(&task.shape, &[y, y + 1]), Access::default()),
    ];
    let mut launch = Launch::new(&CORRELATE, threads, groups, &stages);
    launch.typedef("number", dtype);
    let is = |boundary| usize::from(task.boundary == boundary);
    for (name, value) in [
        ("DOWN", goes_down.into()),
        ("RUN", if goes_down { RUN_DOWN } else { run_across }),
        ("STEP", STEP),
        ("LANES", lanes),
        ("PATCH", patch),
        ("WEIGHTS", weights),
        ("LOADS", affordable_unroll(&task.load, 4)),
        ("STORES", affordable_unroll(&task.store, 4)),
        ("FILLS", is(Boundary::Fill)),
        ("WRAPS", is(Boundary::Wrap)),
        ("MIRRORS", is(Boundary::Reflect) + is(Boundary::Symmetric)),
        ("REPEATS_ENDS", is(Boundary::Symmetric)),
        ("OMITS_ZEROS", (task.omitted == Omitted::ZeroWeights).into()),
        ("OMITS_OUTSIDE", (task.omitted == Omitted::Outside).into()),
    ] {
        launch.define(name, value);
    }
    let chunks_across = width.div_ceil(chunk[1]);
    launch.divisor("across", across);
    launch.divisor("down", down);
    launch.divisor("chunks_across", chunks_across);
    launch.divisor("chunk_width", chunk[1]);
    launch.divisor("pitch", tile[1] + chunk[1] - 1);
    for (name, value) in [
        ("chunks", height.div_ceil(chunk[0]) * chunks_across),
        ("chunk_height", chunk[0]),
        ("rows", rows),
        ("columns", columns),
        ("input_rows", task.input_shape[y]),
        ("input_columns", task.input_shape[y + 1]),
        ("height", height),
        ("width", width),
        ("above", task.before[0]),
        ("left", task.before[1]),
    ] {
        launch.number(name, value);
    }
    launch
}

/// The extents of equal chunks of a `window`, which have room for their weights and for the patch
/// that they reach from a `tile`. In each pair the axis along a thread's run comes first.
fn chunk_of(window: [usize; 2], tile: [usize; 2], [patch, weights]: [usize; 2]) -> [usize; 2] {
    let evenly = |extent: usize, most: usize| extent.div_ceil(extent.div_ceil(most));
    let most = (patch / tile[1] + 1 - tile[0]).min(weights) / STEP;
    let along = evenly(window[0].div_ceil(STEP), most) * STEP;
    let most = (patch / (tile[0] + along - 1) + 1 - tile[1]).min(weights / along);
    [along, evenly(window[1], most)]
}
