//! Many small tasks that share one launch.

mod builder;
mod hazards;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(crate) use builder::BatchBuilder;

use super::{Map, Stage, Task};
use crate::expr::{Fold, Instr, Program};

/// Maps and reductions that number one common list of buffers, in which two numbers are never the
/// same memory. No reduction among them is empty, or too large for one group.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    pub steps: Vec<Task>,
    /// Whether a step may read or overwrite what earlier ones wrote or read. If not, no step touches
    /// an element that another writes.
    pub is_ordered: bool,
    /// Variants that the kernel has whether or not a step needs them, so that it is not a new one.
    pub(crate) variants: Vec<Variant>,
}

impl Batch {
    /// The most elements of a map that shares the launch. A larger one gets its own.
    pub(crate) const MAP_ELEMENTS: usize = 1 << 17;
    /// One group of threads takes a whole reduction.
    const REDUCED_ELEMENTS: usize = 1 << 13;
    /// The largest accumulator, of which each thread keeps one in local memory.
    pub(crate) const STATE_BYTES: usize = 32;
    pub(crate) const MOST_STEPS: usize = 256;
    /// The most that one step may add to the kernel, as [`Variant::cost`] counts.
    const STEP_COST: usize = 640;

    /// Independent maps of any size, of which there is at least one. They may take several
    /// launches, so a failure can leave some of them done.
    pub(crate) fn of_pieces(pieces: Vec<Map>) -> Task {
        Self::of_steps(pieces.into_iter().map(Task::Map).collect(), false, Vec::new())
    }

    /// A lone step stands for itself.
    fn of_steps(mut steps: Vec<Task>, is_ordered: bool, variants: Vec<Variant>) -> Task {
        assert!(!steps.is_empty(), "no task is without outputs");
        match steps.len() {
            1 => steps.remove(0),
            _ => Task::Batch(Self { steps, is_ordered, variants }),
        }
    }

    /// Whether `task` is of a kind, size and cost to be a step.
    pub(crate) fn is_small(task: &Task) -> bool {
        let programs = || task.stages().into_iter().map(|(stage, _)| &*stage.program);
        let fold = if let Task::Reduce(task) = task { Some(&task.fold) } else { None };
        Self::has_small_shape(task) && !task.has_loop() && cost(programs(), fold) <= Self::STEP_COST
    }

    /// The part of [`Batch::is_small`] that does not read the programs.
    pub(crate) fn has_small_shape(task: &Task) -> bool {
        let holds = |shape: &[usize], most| (1..=most).contains(&shape.iter().product::<usize>());
        match task {
            Task::Map(task) => holds(&task.shape, Self::MAP_ELEMENTS),
            Task::Reduce(task) => {
                // With each part padded to the widest, this is never less than the size in C.
                let widest = task.fold.dtypes().map(|dtype| dtype.itemsize()).max().unwrap_or(0);
                holds(&task.shape, Self::REDUCED_ELEMENTS)
                    && widest * task.fold.identity.len() <= Self::STATE_BYTES
            }
            _ => false,
        }
    }
}

/// All that a kernel must have compiled in to run a step. Strides are data, so rows, columns and
/// single elements share a variant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// A map's program, or a reduction's load program.
    pub program: Arc<Program>,
    /// A reduction's fold and store program.
    pub totals: Option<(Fold, Arc<Program>)>,
    /// How many axes the outputs have, and how many are reduced.
    pub ranks: [usize; 2],
}

impl Variant {
    pub fn of(step: &Task) -> Self {
        let (program, totals) = parts(step);
        let totals = totals.map(|(fold, store)| (fold.clone(), store.clone()));
        Self { program: program.clone(), totals, ranks: ranks(step) }
    }

    /// Whether it is that of `step`. `Arc` compares pointers before it compares programs.
    pub fn runs(&self, step: &Task) -> bool {
        let totals = self.totals.as_ref().map(|(fold, store)| (fold, store));
        self.ranks == ranks(step) && (&self.program, totals) == parts(step)
    }

    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        [&*self.program].into_iter().chain(self.totals.iter().map(|(_, store)| &**store))
    }

    /// Roughly how many instructions it adds to a kernel, which decides how long that compiles.
    pub fn cost(&self) -> usize {
        cost(self.programs(), self.totals.as_ref().map(|(fold, _)| fold))
    }
}

fn parts(step: &Task) -> (&Arc<Program>, Option<(&Fold, &Arc<Program>)>) {
    match step {
        Task::Map(task) => (&task.stage.program, None),
        Task::Reduce(task) => (&task.load.program, Some((&task.fold, &task.store.program))),
        _ => unreachable!("a step is a map or a reduction"),
    }
}

fn cost<'a>(programs: impl Iterator<Item = &'a Program>, fold: Option<&Fold>) -> usize {
    let of_program = |program: &Program| {
        let is_access = |instr| matches!(instr, Instr::Load(_) | Instr::Gather(..));
        let loads = program.nodes.iter().filter(|node| is_access(node.instr)).count();
        program.cost() + 8 * (loads + program.stores.len() + program.scatters.len())
    };
    // The kernel joins accumulators in three places.
    programs.map(of_program).sum::<usize>() + fold.map_or(0, |fold| 3 * fold.combine.cost())
}

/// How many axes the kernel counts for a step's outputs, and for what each reduces. A single
/// element counts as an axis of length 1, and a map reduces none.
fn ranks(step: &Task) -> [usize; 2] {
    match step {
        Task::Map(task) => [task.shape.len().max(1), 0],
        Task::Reduce(task) => [task.kept.max(1), (task.shape.len() - task.kept).max(1)],
        _ => unreachable!("a step is a map or a reduction"),
    }
}

/// What one launch has room for among its arguments.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capacity {
    pub buffers: usize,
    /// 64-bit words that describe steps.
    pub words: usize,
}

impl Capacity {
    /// A device that compiles nothing gives 0. Below 1 KiB, the words go through a buffer.
    pub fn new(max_argument_bytes: usize) -> Self {
        const MOST_BYTES: usize = 4096;
        let bytes = if max_argument_bytes == 0 { MOST_BYTES } else { max_argument_bytes };
        let slots = bytes.clamp(1024, MOST_BYTES) / 8;
        let buffers = (slots / 8).min(32).min((bytes / 8).saturating_sub(1));
        // One word says how many steps there are.
        Self { buffers, words: slots - buffers - 1 }
    }

    /// How many words describe `step`. `kernels/batch/table.rs` lays them out.
    pub fn words_for(step: &Task) -> usize {
        let of_stage = |stage: &Stage, rank: usize, parts: usize| {
            let scalars: usize = stage.scalars.iter().map(|scalar| scalar.words().len()).sum();
            (stage.inputs.len() + stage.outputs.len()) * (1 + rank)
                + 3 * (rank - parts)
                + (stage.gathered.len() + stage.scattered.len() + scalars)
        };
        let [kept, reduced] = ranks(step);
        match step {
            Task::Map(task) => 1 + of_stage(&task.stage, kept, 1),
            Task::Reduce(task) => {
                2 + of_stage(&task.load, kept + reduced, 2) + of_stage(&task.store, kept, 1)
            }
            _ => unreachable!("a step is a map or a reduction"),
        }
    }
}
