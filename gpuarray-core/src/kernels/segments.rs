//! Plans the launches that sum segments: to find where tiles start, to sum within each, and to join
//! the parts of the segments that cross from one to another.

use super::addressing::Space;
use super::launch::{Access, Launch, Template, template};
use super::unrolling::affordable_run;
use super::{Limits, Plan};
use crate::dtype::DType;
use crate::task::Segments;

static STARTS: Template = template!("segment_starts", "segments/pointers.c", "segments/starts.c");
static SUMS: Template =
    template!("segment_sums", "matmul/arithmetic.c", "segments/pointers.c", "segments/sums.c");
static CARRIES: Template =
    template!("segment_carries", "segments/pointers.c", "segments/carries.c");

/// The most items for each thread. An odd number spreads the threads over the memory banks.
const RUN: usize = 7;
/// From this width, neighbouring threads take neighbouring columns of the table.
const WIDE: usize = 8;

pub(super) fn plan(task: &Segments, limits: &Limits, plan: &mut Plan) {
    let (dtype, width) = (task.dtype(), task.width());
    let is_wide = width >= WIDE;
    let run = if is_wide { 1 } else { (affordable_run(&[&task.terms], 128).min(RUN) - 1) | 1 };
    let each = if is_wide { dtype.itemsize() + 8 } else { (run + 1) * dtype.itemsize() };
    let threads = limits.threads(256.min(limits.local_memory / each));
    let (tile, band) = (threads * run, if is_wide { width.min(threads) } else { 1 });
    let (tiles, bands) = (task.items().div_ceil(tile), width.div_ceil(band));
    let starts = plan.temporary((tiles + 1) * size_of::<i64>());
    let carries = plan.temporary(tiles * width * dtype.itemsize());

    let [terms, pointers] =
        [("term", &task.terms, 0), ("bound", &task.pointers, 1)].map(|(name, stage, at)| {
            (name, stage, Space::new(&task.lengths[at..=at], &[]), Access::default())
        });
    let start = |template, groups, stages: &[_]| {
        let mut launch = Launch::new(template, threads, groups, stages);
        launch.scratch("starts", DType::I64, starts);
        launch.number("terms", task.lengths[0]);
        launch.number("count", task.count());
        launch.number("tiles", tiles);
        launch
    };
    let with_sums = |mut launch: Launch| {
        launch.key.fold = Some(task.fold.clone());
        launch.scratch("sums", dtype, task.sums);
        launch.scratch("carries", dtype, carries);
        launch.number("width", width);
        launch
    };

    let mut sums = with_sums(start(&SUMS, tiles * bands, &[terms, pointers.clone()]));
    sums.typedef("ga_sum", dtype);
    sums.define("IS_COMPLEX", dtype.is_complex().into());
    sums.define("IS_INTEGER", dtype.is_integer().into());
    sums.define("HAS_TABLE", task.table.is_some().into());
    sums.define("IS_WIDE", is_wide.into());
    sums.define("RUN", run);
    sums.divisor("bands", bands);
    sums.divisor("band", band);
    if let Some(table) = &task.table {
        sums.scratch("table", dtype, table.elements.buffer.expect("a table has one"));
        sums.number("table_offset", table.elements.offset as usize);
        sums.number("last_row", table.shape[0] - 1);
    }
    if tiles == 1 {
        return plan.launches.push(sums);
    }
    let pointers = [pointers];
    let mut first = start(&STARTS, tiles.div_ceil(threads), &pointers);
    let mut last = with_sums(start(&CARRIES, (tiles * width).div_ceil(threads), &pointers));
    [&mut first, &mut last].into_iter().for_each(|launch| launch.number("tile", tile));
    plan.launches.extend([first, sums, last]);
}
