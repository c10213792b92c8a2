//! Plans the reduction templates.

use smallvec::smallvec;

use super::addressing::Space;
use super::launch::{Access, Launch, Template, template};
use super::unrolling::affordable_unroll;
use super::{Limits, Plan, floor_power_of_two, reduce_tiled, state_bytes};
use crate::layout::Strides;
use crate::task::{Operand, Reduce, Stage};

static REDUCE: Template = template!("reduce", "reduce.c");
static SHORT: Template = template!("reduce_short", "reduce_short.c");

/// Up to this length a thread takes several outputs. Longer rows would overflow the cache that way.
pub(super) const SHORT_LENGTH: usize = 4;
const SHORT_UNROLL: usize = 2;
const THREADS: usize = 256;
/// How many loads a thread has in flight.
const BATCH: usize = 8;
/// How many batches a thread of a large reduction takes, if that leaves it threads enough.
const BATCHES: usize = 4;
/// The most columns that a group takes while it has rows to spare.
const WIDEST: usize = 64;
/// The fewest, which are still a sector of memory.
const NARROWEST: usize = 8;
/// So many threads fill a compute unit.
const RESIDENT_THREADS: usize = 2048;
/// A thread folds at most this many elements, which bounds the rounding error of a long sum.
const MOST_PER_THREAD: usize = 512;
/// A second launch costs more than folding this many elements on each thread.
const FEW_PER_THREAD: usize = 64;
const LONG: usize = 1 << 14;
/// From this many elements, a light reduction of long lines takes larger groups.
const LARGE: usize = 1 << 22;
/// The registers that such a group may use for one element on each thread.
const GROUP_BYTES: usize = 8 << 10;
/// What the groups on one compute unit may save of a split reduction.
const PARTIAL_BYTES: usize = 8 << 10;

pub(super) fn plan(task: &Reduce, limits: &Limits, plan: &mut Plan) {
    if task.length() <= SHORT_LENGTH {
        plan.launches.push(short(task, limits));
        return;
    }
    if reduce_tiled::plan(task, limits, plan) {
        return;
    }
    let tiling = Tiling::new(task, runs_along_rows(task), limits);
    if tiling.splits == 1 {
        let space = Space::new(task.kept_shape(), &[task.kept]);
        plan.launches.push(tiling.launch(task, &task.store, space));
        return;
    }
    let (save_partials, rest) = split(task, task.kept, (tiling.splits, tiling.along_rows), plan);
    plan.launches.push(tiling.launch(task, &save_partials, Space::new(&rest.shape, &[task.kept])));
    self::plan(&rest, limits, plan);
}

/// The operand that moves the most bytes.
fn largest(task: &Reduce) -> Option<&Operand> {
    task.load.operands().max_by_key(|operand| operand.traffic(&task.shape))
}

/// Whether neighbours in memory belong to one output, in the largest operand.
fn runs_along_rows(task: &Reduce) -> bool {
    let inner = largest(task).and_then(Operand::inner_axis);
    task.kept == 0 || inner.is_none_or(|axis| axis >= task.kept)
}

/// The threads that must share a row to read memory well. Rows that lie a multiple of a cache line
/// apart meet in the same banks, and so need more.
fn fewest_lanes(task: &Reduce) -> usize {
    let size = largest(task).map_or(4, |operand| operand.dtype.itemsize());
    if (task.length() * size).is_multiple_of(128) { 32 / size } else { 16 / size }
}

fn start(
    template: &'static Template,
    (threads, groups): (usize, usize),
    task: &Reduce,
    (store, store_space): (&Stage, Space),
) -> Launch {
    let read = ("read", &task.load, Space::new(&task.shape, &[task.kept]), Access::default());
    let write = ("write", store, store_space, Access::default());
    let mut launch = Launch::new(template, threads, groups, &[read, write]);
    launch.key.fold = Some(task.fold.clone());
    launch.number("outputs", task.kept_shape().iter().product());
    launch.number("length", task.length());
    launch.sweep(&task.load, &task.shape);
    launch
}

fn short(task: &Reduce, limits: &Limits) -> Launch {
    let (threads, unroll) = (limits.threads(THREADS), affordable_unroll(&task.load, SHORT_UNROLL));
    let groups = task.kept_shape().iter().product::<usize>().div_ceil(threads * unroll);
    let store = (&task.store, Space::new(task.kept_shape(), &[task.kept]));
    let mut launch = start(&SHORT, (threads, groups), task, store);
    launch.define("UNROLL", unroll);
    launch
}

/// How `reduce.c` shares out the elements; that file explains the names.
struct Tiling {
    along_rows: bool,
    threads: usize,
    unroll: usize,
    lanes: usize,
    width: usize,
    tiles: usize,
    splits: usize,
    span: usize,
}

impl Tiling {
    fn new(task: &Reduce, along_rows: bool, limits: &Limits) -> Self {
        let (outputs, length) = (task.kept_shape().iter().product::<usize>(), task.length());
        let (state, unroll) = (state_bytes(&task.fold), affordable_unroll(&task.load, BATCH));
        // Memory serves a few wide streams faster than many narrow ones.
        let streams =
            (along_rows || outputs < WIDEST) && length >= LONG && outputs * length >= LARGE;
        let threads = if streams && unroll == BATCH && limits.is_gpu {
            let moved: usize =
                task.load.operands().map(|operand| operand.dtype.itemsize().max(4)).sum();
            (GROUP_BYTES / moved.max(2 * state)).clamp(THREADS, 4 * THREADS)
        } else {
            THREADS
        };
        let threads = limits.threads(threads.min(limits.local_memory / state));

        let (useful_lanes, is_large) = (length.div_ceil(BATCH), outputs * length >= LARGE);
        let (lanes, width) = if along_rows {
            // Where threads abound, several batches on each share the cost of starting and joining them.
            let fewer = useful_lanes.div_ceil(BATCHES).max(fewest_lanes(task));
            let lanes = if is_large { useful_lanes.min(fewer) } else { useful_lanes };
            let lanes = lanes.next_power_of_two().min(threads);
            (lanes, threads / lanes)
        } else {
            // Narrower groups have more lanes, which may spare a small reduction its second launch.
            let unsplit = floor_power_of_two(threads / length.div_ceil(FEW_PER_THREAD));
            let widest = if is_large || unsplit < NARROWEST { WIDEST } else { unsplit.min(WIDEST) };
            let neighbours = task.shape[task.kept - 1].min(widest).min(threads);
            let width = neighbours.max(threads / useful_lanes).min(outputs);
            (threads / width, width)
        };
        let tiles = outputs.div_ceil(width);

        let per_thread = length.div_ceil(lanes);
        let mut splits = per_thread.div_ceil(MOST_PER_THREAD);
        if per_thread > FEW_PER_THREAD {
            // Many short groups beat few long ones, which leave the device idle at the end.
            // But each saves its accumulators, which the second launch must read.
            let groups_each = PARTIAL_BYTES / (width * state);
            let busy = limits.compute_units * groups_each.clamp(16, 128);
            let full = limits.compute_units * RESIDENT_THREADS.div_ceil(threads);
            let most = (full / tiles).min(per_thread / 16).max(per_thread / (BATCHES * BATCH));
            splits = splits.max((busy / tiles).min(most));
        }
        let span = length.div_ceil(splits).next_multiple_of(lanes * unroll);
        Self {
            along_rows,
            threads,
            unroll,
            lanes,
            width,
            tiles,
            splits: length.div_ceil(span),
            span,
        }
    }

    fn launch(&self, task: &Reduce, store: &Stage, store_space: Space) -> Launch {
        let size = (self.threads, self.tiles * self.splits);
        let mut launch = start(&REDUCE, size, task, (store, store_space));
        launch.define("ALONG_ROWS", self.along_rows.into());
        launch.define("UNROLL", self.unroll);
        launch.define("IS_LONG", (task.length() >= LONG).into());
        launch.divisor("lanes", self.lanes);
        launch.divisor("width", self.width);
        launch.divisor("tiles", self.tiles);
        launch.divisor("splits", self.splits);
        launch.number("span", self.span);
        launch.number("first_staying", self.lanes.next_power_of_two() / 2);
        launch
    }
}

/// The stage that saves an accumulator for each place on the first `kept` axes and each split, and
/// the task that folds those. With `along_rows`, one place's splits lie together.
pub(super) fn split(
    task: &Reduce,
    kept: usize,
    (splits, along_rows): (usize, bool),
    plan: &mut Plan,
) -> (Stage, Reduce) {
    let mut shape = crate::layout::Dims::from_slice(&task.shape[..kept]);
    let places: usize = shape.iter().product();
    let (mut stride, split_stride) = if along_rows { (splits, 1) } else { (1, places) };
    let mut strides: Strides = smallvec![split_stride as isize; kept + 1];
    for axis in (0..kept).rev() {
        strides[axis] = stride as isize;
        stride *= shape[axis];
    }
    shape.push(splits);

    let (save, load) = plan.partials(&task.fold, places * splits, &strides);
    let (fold, store) = (task.fold.clone(), task.store.clone());
    (save, Reduce { shape, kept: task.kept, load, fold, store })
}
