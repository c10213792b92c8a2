//! The task that reduces rows and uses their totals.

use gpuarray_core::internal::{Dims, Earlier, Fold, Rows, Step};
use rayon::ThreadPool;

use crate::machine::{Lanes, Machine, Registers};
use crate::memory::Memory;
use crate::tile::{Tile, for_each_tile};

pub(crate) fn run(task: &Rows, buffers: &[&Memory], workers: Option<&ThreadPool>) {
    let length = task.length();
    let elements: Vec<_> =
        task.element_steps().map(|s| Machine::for_stage(&s.stage, &task.shape, buffers)).collect();
    let totals = task.passes.iter().map(|pass| &pass.totals.stage);
    let totals: Vec<_> =
        totals.map(|s| Machine::for_stage(s, task.kept_shape(), buffers)).collect();
    let combines: Vec<_> = task.passes.iter().map(|p| Machine::pure(&p.fold.combine)).collect();
    let each = |row: &Tile, registers: &mut Registers| {
        let kept =
            Tile { start: row.start[..task.kept].into(), extents: row.extents[..task.kept].into() };
        // For each pass, the results of its elements and then those of its totals.
        let mut results: Vec<Vec<Lanes>> = Vec::new();
        for (pass, step) in task.element_steps().enumerate() {
            let taken = arguments(step, &results);
            elements[pass].run(row, |slot| taken[slot].bytes(), registers);
            results.push(elements[pass].results(length, registers).map(Lanes::copied).collect());
            let Some(own) = task.passes.get(pass) else { break };
            let state = fold(&own.fold, &combines[pass], &results[2 * pass], length, registers);
            let taken: Vec<_> = state.iter().chain(arguments(&own.totals, &results)).collect();
            totals[pass].run(&kept, |slot| taken[slot].bytes(), registers);
            let spread = |value: &[u8]| Lanes::copied(&value.repeat(length));
            results.push(totals[pass].results(1, registers).map(spread).collect());
        }
    };
    let whole_rows = |(axis, &extent)| if axis < task.kept { 1 } else { extent };
    let limits: Dims = task.shape.iter().enumerate().map(whole_rows).collect();
    for_each_tile(workers, (&task.shape, &limits, 0..task.kept), each);
}

fn arguments<'a>(step: &Step, results: &'a [Vec<Lanes>]) -> Vec<&'a Lanes> {
    let lanes =
        |from: &Earlier| &results[2 * from.pass + usize::from(from.is_per_row)][from.result];
    step.takes.iter().map(lanes).collect()
}

/// Joins `count` accumulators as a tree, into the first lane.
fn fold(
    fold: &Fold,
    combine: &Machine,
    lifted: &[Lanes],
    mut count: usize,
    registers: &mut Registers,
) -> Vec<Lanes> {
    let mut parts = lifted[..fold.identity.len()].to_vec();
    while count > 1 {
        let staying = count.div_ceil(2);
        let argument = |slot: usize| match slot.checked_sub(parts.len()) {
            None => parts[slot].bytes(),
            Some(part) => &parts[part].bytes()[staying * fold.identity[part].dtype.itemsize()..],
        };
        combine.run(&Tile::whole(&[count - staying]), argument, registers);
        for (part, joined) in parts.iter_mut().zip(combine.results(count - staying, registers)) {
            part.resized(joined.len()).copy_from_slice(joined);
        }
        count = staying;
    }
    parts
}
