//! Plans the template in which each thread loads the terms of its own sums.

use super::{knob, start};
use crate::kernels::Limits;
use crate::kernels::launch::{Launch, Template};
use crate::kernels::map::affordable_unroll;
use crate::task::Matmul;

static DIRECT: Template = Template {
    name: "matmul_direct",
    text: concat!(include_str!("../c/matmul/arithmetic.c"), include_str!("../c/matmul/direct.c")),
};

/// How many terms of each sum are loaded at once.
const STEP: usize = 4;
/// The bytes of sums that a thread works on, enough to keep memory busy.
const SUM_BYTES: usize = 16;

/// Whether a product of so many rows, columns and terms would leave most of a tile idle.
pub(crate) fn suits_direct_product([rows, columns, depth]: [usize; 3]) -> bool {
    let (narrow, wide) = (rows.min(columns), rows.max(columns));
    match knob("MM_DIRECT", 2) {
        0 => return false,
        1 => return true,
        _ => {}
    }
    depth <= 2 || narrow <= 8 && depth <= 16 || wide <= 8 && depth <= 64
}

pub(super) fn plan(task: &Matmul, limits: &Limits) -> Launch {
    let (count, [.., depth]) = (task.shape.iter().product::<usize>(), task.extents());
    let step = depth.next_power_of_two().min(knob("MM_STEP", STEP));
    let wanted = knob("MM_SUM", SUM_BYTES) / task.sum_dtype().itemsize();
    let loads = [&task.left.load, &task.right.load].map(|load| affordable_unroll(load, 32) / step);
    let unroll = affordable_unroll(&task.store, wanted.min(loads[0]).min(loads[1]));
    let threads = limits.threads(knob("MM_THREADS", 256));

    let size = (threads, count.div_ceil(threads * unroll));
    let mut launch = start(&DIRECT, size, task, (&task.store, &task.shape));
    launch.define("UNROLL", unroll);
    launch.define("SHARING", knob("MM_S", 4));
    launch.define("STEP", step);
    launch.define("IS_ONE_STEP", (depth <= step).into());
    launch.define("ARE_STEPS_WHOLE", depth.is_multiple_of(step).into());
    launch.number("count", count);
    launch
}
