//! Plans the elementwise template for inputs whose inner axis is not the output's.

use super::addressing::Space;
use super::launch::{Access, Launch, Template, template};
use super::map::input_bits;
use super::unrolling::affordable_unroll;
use super::{Limits, struct_bytes};
use crate::task::{Map, Operand};

static TRANSPOSE: Template = template!("transpose", "transpose.c");

/// With a shorter side most of a square is idle, and the cache serves the plain template well.
const SHORTEST_SIDE: usize = 16;
/// The side of a square and the threads that share it, best first.
const SQUARES: [(usize, usize); 3] = [(64, 512), (32, 256), (16, 256)];

/// `None` if the plain elementwise template suits the task better.
pub(super) fn plan(task: &Map, limits: &Limits) -> Option<Launch> {
    let x = task.shape.len().checked_sub(1)?;
    let crosswise = |input: &Operand| {
        let axis = input.inner_axis().filter(|&axis| task.shape[axis] >= SHORTEST_SIDE)?;
        // An operand that is also written must be read by the thread that writes it.
        let is_read_only = !task.stage.outputs.contains(input);
        (axis != x && input.strides[x] != 0 && input.buffer.is_some() && is_read_only)
            .then_some(axis)
    };
    let y = task.stage.inputs.iter().find_map(crosswise)?;
    let (height, width) = (task.shape[y], task.shape[x]);

    let is_turned = |input: &Operand| crosswise(input) == Some(y);
    let staged = input_bits(&task.stage, is_turned);
    let turned = task.stage.inputs.iter().filter(|input| is_turned(input));
    let bytes = struct_bytes(turned.map(|input| input.dtype));
    let steps = affordable_unroll(&task.stage, 8);
    let (side, threads) = SQUARES.into_iter().find(|&(side, threads)| {
        side * (side + 1) * bytes <= limits.local_memory
            && threads <= limits.group_size
            && side * side <= threads * steps
            && side < 2 * height.min(width)
            && staged != 0
            && width >= SHORTEST_SIDE
    })?;

    let (mut shape, mut stage) = (task.shape.clone(), task.stage.clone());
    shape[y..x].rotate_left(1);
    for operand in stage.inputs.iter_mut().chain(&mut stage.outputs) {
        operand.strides[y..x].rotate_left(1);
    }
    let (down, across) = (height.div_ceil(side), width.div_ceil(side));
    let groups = shape[..x - 1].iter().product::<usize>() * down * across;
    let stage =
        ("main", &stage, Space::new(&shape, &[x - 1, x]), Access { staged, ..Access::default() });
    let mut launch = Launch::new(&TRANSPOSE, threads, groups, &[stage]);
    launch.define("SIDE", side);
    launch.divisor("across", across);
    launch.divisor("down", down);
    launch.number("width", width);
    launch.number("height", height);
    Some(launch)
}
