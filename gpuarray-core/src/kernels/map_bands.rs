//! Plans the elementwise template for stencils and outer products, whose neighbouring rows load
//! the same elements.

use super::Limits;
use super::addressing::{NARROW_LIMIT, Space};
use super::launch::{Access, Launch, Template, template};
use super::map::{BYTES_IN_FLIGHT, is_shared_by_rows};
use super::unrolling::affordable_unroll;
use crate::task::{Map, Operand};

static BANDS: Template = template!("map_bands", "map_bands.c");

/// Narrower rows would scatter a group's loads over many bands.
const NARROWEST: usize = 64;
/// Two views that are more rows apart than this share little within a band.
const FARTHEST: usize = 4;

/// `None` if the plain elementwise template suits the task better.
pub(super) fn plan(task: &Map, limits: &Limits) -> Option<Launch> {
    let (&width, outer) = task.shape.split_last()?;
    let (inner, rows) = (outer.len(), outer.iter().product::<usize>());
    // One index counts the threads, and it is narrow if the rows and the columns each are.
    if inner == 0 || width < NARROWEST || rows * width >= NARROW_LIMIT {
        return None;
    }
    let inputs = || task.stage.inputs.iter().filter(|input| input.buffer.is_some());
    let is_whole = |input: &Operand| !input.strides.contains(&0);
    let is_outer_product = inputs().any(is_shared_by_rows) && !inputs().any(is_whole);
    let are_rows_apart = |a: &Operand, b: &Operand| {
        let (pitch, distance) = (a.strides[inner - 1].unsigned_abs(), a.offset.abs_diff(b.offset));
        (a.buffer, &a.strides) == (b.buffer, &b.strides)
            && (pitch / 2 + 1..=FARTHEST * pitch).contains(&distance)
    };
    let is_stencil = inputs().any(|a| inputs().any(|b| are_rows_apart(a, b)));
    let widest = task.stage.operands().map(|operand| operand.dtype.itemsize()).max()?;
    let unroll = affordable_unroll(&task.stage, BYTES_IN_FLIGHT / widest.max(4));
    let shares = (is_stencil || is_outer_product) && task.stage.gathered.is_empty();
    if !shares || unroll == 1 || rows < unroll {
        return None;
    }
    let threads = limits.threads(256);
    let groups = ((rows / unroll + rows % unroll) * width).div_ceil(threads);
    let stage = ("main", &task.stage, Space::new(&task.shape, &[inner]), Access::default());
    let mut launch = Launch::new(&BANDS, threads, groups, &[stage]);
    launch.define("UNROLL", unroll);
    launch.divisor("width", width);
    launch.number("bands", rows / unroll);
    launch.number("rows", rows);
    launch.sweep(&task.stage, &task.shape);
    Some(launch)
}
