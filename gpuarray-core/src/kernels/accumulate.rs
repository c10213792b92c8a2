//! Plans the scatter-add template.

use super::addressing::Space;
use super::launch::{Access, Launch, Template, template};
use super::unrolling::affordable_unroll;
use super::{Limits, floor_power_of_two};
use crate::dtype::DType;
use crate::expr::BinaryOp;
use crate::task::Accumulate;

static ACCUMULATE: Template = template!("accumulate", "accumulate.c");

/// The most elements whose sums a group gathers in local memory.
const SLOTS: usize = 2048;
/// Enough groups to fill the device, and no more: each adds its sums to the target at the end.
const GROUPS_PER_UNIT: usize = 8;

pub(super) fn plan(task: &Accumulate, limits: &Limits) -> Launch {
    let count: usize = task.shape.iter().product();
    let (threads, unroll) = (limits.threads(256), affordable_unroll(&task.load, 4));
    let span =
        count.div_ceil(limits.compute_units * GROUPS_PER_UNIT).next_multiple_of(threads * unroll);
    let stage = ("read", &task.load, Space::new(&task.shape, &[]), Access::default());
    let mut launch = Launch::new(&ACCUMULATE, threads, count.div_ceil(span), &[stage]);
    let size = task.dtype.itemsize();
    // Integers of either sign wrap alike, so both are added as unsigned ones.
    let word = DType::unsigned_of_size(size);
    let wraps = task.op == BinaryOp::Add && task.dtype.is_integer();
    launch.typedef("number", if wraps { word } else { task.dtype });
    launch.define("LEAST", (task.op == BinaryOp::Minimum).into());
    launch.define("GREATEST", (task.op == BinaryOp::Maximum).into());
    launch.typedef("word", word);
    launch.scratch("target", word, task.buffer);
    launch.define("FLOATING", task.dtype.is_inexact().into());
    launch.define("BYTES", size);
    launch.define("UNROLL", unroll);
    let slots = floor_power_of_two(SLOTS.min(limits.local_memory / (4 + size)));
    launch.define("SLOTS", slots);
    launch.define("ALL_FIT", (task.end <= slots).into());
    launch.number("count", count);
    launch.number("span", span);
    launch
}
