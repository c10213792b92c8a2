//! Plans the reduction templates.

use smallvec::smallvec;

use super::addressing::Space;
use super::launch::{Access, Launch, Template};
use super::map::affordable_unroll;
use super::{Limits, Plan, state_bytes};
use crate::layout::Strides;
use crate::task::{Operand, Reduce, Stage};

static REDUCE: Template = Template { name: "reduce", text: include_str!("c/reduce.c") };
static SHORT: Template = Template { name: "reduce_short", text: include_str!("c/reduce_short.c") };

/// Up to this length a thread takes several outputs. Longer rows would overflow the cache that way.
const SHORT_LENGTH: usize = 4;
const SHORT_UNROLL: usize = 2;
const THREADS: usize = 256;
/// How many loads a thread has in flight.
const BATCH: usize = 8;
/// The most columns that a group takes while it has rows to spare.
const WIDEST: usize = 64;
/// A thread folds at most this many elements, which bounds the rounding error of a long sum.
const MOST_PER_THREAD: usize = 512;
/// A second launch costs more than folding this many elements on each thread.
const FEW_PER_THREAD: usize = 64;

pub(super) fn plan(task: &Reduce, limits: &Limits, plan: &mut Plan) {
    if task.length() <= SHORT_LENGTH {
        plan.launches.push(short(task, limits));
        return;
    }
    let tiling = Tiling::new(task, runs_along_rows(task), limits);
    if tiling.splits == 1 {
        let space = Space::new(task.kept_shape(), &[task.kept]);
        plan.launches.push(tiling.launch(task, &task.store, space));
        return;
    }
    let (save_partials, rest) = split(task, &tiling, plan);
    plan.launches.push(tiling.launch(task, &save_partials, Space::new(&rest.shape, &[task.kept])));
    self::plan(&rest, limits, plan);
}

/// Whether neighbours in memory belong to one output, in the operand that moves the most bytes.
fn runs_along_rows(task: &Reduce) -> bool {
    let largest = task.load.operands().max_by_key(|operand| operand.traffic(&task.shape));
    task.kept == 0 || largest.and_then(Operand::inner_axis).is_none_or(|axis| axis >= task.kept)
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
        let threads = limits.threads(THREADS.min(limits.local_memory / state_bytes(&task.fold)));
        let unroll = affordable_unroll(&task.load, BATCH);

        let useful_lanes = length.div_ceil(BATCH);
        let (lanes, width) = if along_rows {
            let lanes = useful_lanes.next_power_of_two().min(threads);
            (lanes, threads / lanes)
        } else {
            let neighbours = task.shape[task.kept - 1].min(WIDEST).min(threads);
            let width = neighbours.max(threads / useful_lanes).min(outputs);
            (threads / width, width)
        };
        let tiles = outputs.div_ceil(width);

        let per_thread = length.div_ceil(lanes);
        let mut splits = per_thread.div_ceil(MOST_PER_THREAD);
        if per_thread > FEW_PER_THREAD {
            // Many short groups beat few long ones, which leave the device idle at the end.
            let busy = limits.compute_units * if along_rows { 128 } else { 32 };
            splits = splits.max((busy / tiles).min(per_thread / 16));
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
        launch.divisor("lanes", self.lanes);
        launch.divisor("width", self.width);
        launch.divisor("tiles", self.tiles);
        launch.divisor("splits", self.splits);
        launch.number("span", self.span);
        launch.number("first_staying", self.lanes.next_power_of_two() / 2);
        launch
    }
}

/// The stage that saves each split's accumulator, and the task that folds those.
fn split(task: &Reduce, tiling: &Tiling, plan: &mut Plan) -> (Stage, Reduce) {
    let mut shape = crate::layout::Dims::from_slice(task.kept_shape());
    let outputs: usize = shape.iter().product();
    let (mut stride, split_stride) =
        if tiling.along_rows { (tiling.splits, 1) } else { (1, outputs) };
    let mut strides: Strides = smallvec![split_stride as isize; task.kept + 1];
    for axis in (0..task.kept).rev() {
        strides[axis] = stride as isize;
        stride *= shape[axis];
    }
    shape.push(tiling.splits);

    let (save, load) = plan.partials(&task.fold, outputs * tiling.splits, &strides);
    let (fold, store) = (task.fold.clone(), task.store.clone());
    (save, Reduce { shape, kept: task.kept, load, fold, store })
}
