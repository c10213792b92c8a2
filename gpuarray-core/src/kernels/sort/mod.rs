//! Plans a sort: by merging where a line fits one group, else by radix, or by selecting where only a
//! few places are needed.

mod merge;
mod radix;
mod select;

use super::addressing::Space;
use super::launch::{Access, Launch, Template};
use super::{Limits, Plan};
use crate::task::{Sort, Stage};

pub(super) fn plan(task: &Sort, limits: &Limits, plan: &mut Plan) {
    if let Some(launch) = merge::plan(task, limits) {
        plan.launches.push(launch);
    } else if let Some(places) = select::places(task, limits) {
        select::plan(task, places, limits, plan);
    } else {
        radix::plan(task, limits, plan);
    }
}

/// Starts a launch of a template that begins with `key.c`. `stages` run over the task's lines.
fn start(
    template: &'static Template,
    (threads, groups): (usize, usize),
    task: &Sort,
    stages: &[(&'static str, &Stage)],
) -> Launch {
    let lines = Space::new(&task.lines.shape, &[task.lines.axis()]);
    let over_lines = |&(name, stage)| (name, stage, lines.clone(), Access::default());
    let order = ("order", &task.order, Space::new(&[], &[]), Access::default());
    let stages: Vec<_> = stages.iter().map(over_lines).chain([order]).collect();
    let mut launch = Launch::new(template, threads, groups, &stages);
    launch.typedef("sort_value", task.dtype());
    launch.define("KEY_BYTES", task.dtype().itemsize());
    launch.number("length", task.lines.length());
    launch
}
