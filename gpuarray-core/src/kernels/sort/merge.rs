//! Plans the sort of lines that each fit in one group's local memory.

use super::start;
use crate::kernels::Limits;
use crate::kernels::launch::{Launch, Template};
use crate::task::Sort;

static MERGE: Template = Template {
    name: "sort_merge",
    text: concat!(include_str!("../c/sort/key.c"), include_str!("../c/sort/merge.c")),
};

const THREADS: usize = 256;
/// How many items a thread may take. More mean fewer rounds of merging.
const RUNS: [usize; 3] = [4, 8, 16];
/// The most bytes of items that a thread keeps in registers.
const RUN_BYTES: usize = 256;
/// Up to this length, padding a line to whole long runs would waste more than they save.
const SHORT_LINE: usize = 128;
/// With fewer elements for each compute unit, long runs would leave most threads idle.
const FEW_PER_UNIT: usize = 8192;
/// So many threads on one line move enough neighbours at a time to use memory well.
const SECTOR_LANES: usize = 8;

/// The size of `sort_item`.
fn item_bytes(key_bytes: usize) -> usize {
    match key_bytes {
        1 | 2 => 4,
        4 => 8,
        _ => key_bytes + 8,
    }
}

/// `None` if the lines are too long.
pub(super) fn plan(task: &Sort, limits: &Limits) -> Option<Launch> {
    let (lines, length) = (task.lines.count(), task.lines.length());
    let item = item_bytes(task.dtype().itemsize());
    let preferred = match length {
        ..=4 => 4,
        _ if length <= SHORT_LINE || lines * length < limits.compute_units * FEW_PER_UNIT => 8,
        _ => super::radix::knob("K_MRUN", 16),
    };
    let threads_for = |run| {
        limits.threads(
            super::radix::knob("K_MTHREADS", THREADS).min(limits.local_memory / ((run + 1) * item)),
        )
    };
    let fits = |&run: &usize| run * item <= RUN_BYTES && length <= run * threads_for(run);
    let run = RUNS.into_iter().filter(fits).min_by_key(|run| run.abs_diff(preferred))?;

    let (threads, lanes) = (threads_for(run), length.div_ceil(run));
    let groups = lines.div_ceil(threads / lanes);
    let stages = [("read", &task.lines.load), ("write", &task.lines.store)];
    let mut launch = start(&MERGE, (threads, groups), task, &stages);
    launch.define("RUN", run);
    launch.define("RUN_BITS", run.ilog2() as usize);
    launch.define("VALUES", task.stores_values.into());
    launch.define("BY_LINE", (lanes >= SECTOR_LANES).into());
    launch.define("SHARING", super::radix::knob("K_MSHARE", 1));
    launch.divisor("lanes", lanes);
    launch.number("lines", lines);
    launch.number("group_lines", threads / lanes);
    Some(launch)
}
