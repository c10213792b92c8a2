//! Plans the matrix product templates.

mod direct;
mod tiled;

pub(crate) use direct::suits_direct_product;

use super::addressing::Space;
use super::launch::{Access, Launch, Template};
use super::{Limits, Plan};
use crate::task::{Factor, Matmul, Stage};

pub(super) fn plan(task: &Matmul, limits: &Limits, plan: &mut Plan) {
    let wants_tiles = !suits_direct_product(task.extents());
    match wants_tiles.then(|| tiled::Tiling::new(task, limits)).flatten() {
        Some(tiling) => tiling.plan(task, limits, plan),
        None => plan.launches.push(direct::plan(task, limits)),
    }
}

/// Starts a launch whose `store` runs over the result's axes, and then perhaps one of splits.
fn start(
    template: &'static Template,
    (threads, groups): (usize, usize),
    task: &Matmul,
    (store, store_shape): (&Stage, &[usize]),
) -> Launch {
    let m = task.batch_shape().len();
    let [left, right] = [("left", &task.left), ("right", &task.right)].map(|(name, factor)| {
        let Factor { shape, load } = factor;
        (name, load, Space::new(shape, &[m, m + 1]), Access::default())
    });
    let write = ("write", store, Space::new(store_shape, &[m, m + 1, m + 2]), Access::default());
    let mut launch = Launch::new(template, threads, groups, &[left, right, write]);
    let (dtype, [rows, columns, depth]) = (task.sum_dtype(), task.extents());
    launch.typedef("ga_sum", dtype);
    launch.define("IS_COMPLEX", dtype.is_complex().into());
    launch.define("IS_INTEGER", dtype.is_integer().into());
    launch.divisor("rows", rows);
    launch.divisor("columns", columns);
    launch.number("depth", depth);
    launch
}
