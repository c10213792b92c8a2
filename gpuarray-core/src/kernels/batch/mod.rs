//! Plans the template that runs many small steps in one launch.
//!
//! The kernel's source depends on the set of variants alone. Which steps there are, and on what
//! they work, is in a table of a fixed size.

mod source;
mod table;

use std::mem;

use super::launch::{Template, template};
use super::{Limits, Plan};
use crate::task::{Batch, Capacity, Task};
use table::Table;

static BATCH: Template = template!("batch", "batch.c");

pub(super) fn plan(task: &Batch, limits: &Limits, plan: &mut Plan) {
    let new_table = || Table::new(task, Capacity::new(limits.argument_bytes));
    let (mut table, mut apart) = (new_table(), Vec::new());
    let launch = |table: Table, plan: &mut Plan| match table.steps() {
        [] => {}
        [step] => plan.add(step),
        _ => plan.launches.push(table.launch(threads(limits))),
    };
    for step in &task.steps {
        if table.try_add(step) {
            continue;
        }
        // What a `BatchBuilder` has collected never gets here.
        let mut next = new_table();
        let fits_next = next.try_add(step);
        if fits_next || task.is_ordered {
            launch(mem::replace(&mut table, next), plan);
        }
        match (fits_next, task.is_ordered) {
            (true, _) => {}
            (false, true) => plan.add(step),
            (false, false) => apart.push(step),
        }
    }
    launch(table, plan);
    apart.into_iter().for_each(|step: &Task| plan.add(step));
}

/// It is the same for any variants, so that the order of a sum does not depend on its company.
fn threads(limits: &Limits) -> usize {
    // A processor runs a group's threads one after another, even those with nothing to do.
    let wanted = if limits.is_gpu { 512 } else { 64 };
    let pointers = 8 * Capacity::new(limits.argument_bytes).buffers;
    limits.threads(wanted.min(limits.local_memory.saturating_sub(pointers) / Batch::STATE_BYTES))
}
