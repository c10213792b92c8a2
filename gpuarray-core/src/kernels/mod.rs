//! Turns a task and a device's limits into launches, and a launch's key into source text.
//!
//! Nothing here touches a device. A template is a CLUDA file in `c/` with a planner beside this
//! file. The planner picks the kernel's shape; `source.rs` writes the rest from the [`Key`] alone,
//! so whatever is not in the key cannot cause a compile.

mod accumulate;
mod addressing;
mod batch;
mod compact;
mod correlation;
mod expression;
mod fft;
mod launch;
mod library;
mod linalg;
mod map;
mod map_bands;
mod map_unaligned;
mod matmul;
mod raw;
mod reduce;
mod reduce_tiled;
mod rows;
mod scan;
mod segments;
mod sides;
mod sort;
mod source;
mod stage;
mod top_k;
mod transpose;
mod unrolling;

pub(crate) use fft::is_smooth;
pub(crate) use launch::{Key, Launch};
pub(crate) use matmul::suits_direct_product;
pub(crate) use raw::{Variable, elementwise_text, raw_text};
use smallvec::{SmallVec, smallvec};

use crate::dtype::DType;
use crate::expr::Fold;
use crate::task::{Map, Operand, Stage, StageBuilder, Task};

/// What the templates need to know of a device. A planner that cannot meet them gives its smallest
/// kernel, for the caller to refuse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Limits {
    pub group_size: usize,
    pub local_memory: usize,
    pub argument_bytes: usize,
    pub compute_units: usize,
    pub is_gpu: bool,
    pub has_warps: bool,
    pub groups_may_wait: bool,
}

impl Limits {
    /// The largest power of two, up to `wanted`, that a group may have for threads.
    fn threads(&self, wanted: usize) -> usize {
        floor_power_of_two(wanted.min(self.group_size))
    }
}

fn floor_power_of_two(n: usize) -> usize {
    1 << n.max(1).ilog2()
}

/// The size of the accumulator as a C struct, or a little more.
fn state_bytes(fold: &Fold) -> usize {
    struct_bytes(fold.dtypes())
}

fn struct_bytes(fields: impl Iterator<Item = DType>) -> usize {
    let (mut end, mut alignment) = (0usize, 1);
    for size in fields.map(|dtype| dtype.itemsize()) {
        (end, alignment) = (end.next_multiple_of(size) + size, alignment.max(size));
    }
    end.next_multiple_of(alignment)
}

/// The launches that carry out a task, in order.
#[derive(PartialEq)]
pub(crate) struct Plan {
    pub launches: SmallVec<[Launch; 1]>,
    /// The byte size of each scratch buffer. They are numbered on from the task's buffers.
    pub temporaries: Vec<usize>,
    pub limits: Limits,
    task_buffers: usize,
    /// How many of the first `temporaries` are in use.
    taken: usize,
}

impl Plan {
    pub fn new(task: &Task, task_buffers: usize, limits: Limits) -> Self {
        let (launches, temporaries) = Default::default();
        let mut plan = Self { launches, temporaries, limits, task_buffers, taken: 0 };
        plan.add(task);
        plan
    }

    /// Appends the launches of `task`.
    fn add(&mut self, task: &Task) {
        let limits = &self.limits.clone();
        match task {
            Task::Accumulate(task) => self.launches.push(accumulate::plan(task, limits)),
            Task::Batch(task) => batch::plan(task, limits, self),
            Task::Map(task) => {
                let launch = transpose::plan(task, limits);
                self.launches.push(launch.unwrap_or_else(|| map::plan(task, limits)));
            }
            Task::Linalg(task) => linalg::plan(task, limits, self),
            Task::Matmul(task) => matmul::plan(task, limits, self),
            Task::RawMap(task) => self.launches.push(raw::plan(task, limits)),
            Task::Rows(task) => self.launches.push(rows::plan(task, limits)),
            Task::Scan(task) => scan::plan(task, limits, self),
            Task::Compact(task) => self.launches.push(compact::plan(task, limits)),
            Task::Correlation(task) => self.launches.push(correlation::plan(task, limits)),
            Task::Recurrence(_) => unreachable!("only a device without templates is given one"),
            Task::Segments(task) => segments::plan(task, limits, self),
            Task::Fft(task) => fft::plan(task, limits, self),
            Task::Reduce(task) => reduce::plan(task, limits, self),
            Task::TopK(task) => top_k::plan(task, limits, self),
            Task::Sort(task) => sort::plan(task, limits, self),
        }
    }

    /// Scratch buffers for `count` accumulators laid out by `strides`, as the stage that saves an
    /// accumulator there and the stage that reloads it.
    fn partials(&mut self, fold: &Fold, count: usize, strides: &[isize]) -> (Stage, Stage) {
        let (mut save, mut reload) = (StageBuilder::default(), StageBuilder::default());
        let mut reloaded = Vec::new();
        for part in save.expr.arguments(fold.dtypes()) {
            let dtype = save.expr.dtype(part);
            let buffer = Some(self.temporary(count * dtype.itemsize()));
            let operand = Operand { buffer, dtype, offset: 0, strides: strides.into() };
            save.write(operand.clone(), part);
            reloaded.push(reload.read(operand));
        }
        (save.finish(Vec::new()), reload.finish(reloaded))
    }

    /// The number of a new scratch buffer, which a launch fills with `count` zeros.
    fn zeros(&mut self, count: usize, dtype: DType) -> usize {
        let buffer = self.temporary(count * dtype.itemsize());
        let mut fill = StageBuilder::default();
        let zero = fill.expr.constant(0, dtype);
        fill.write(Operand { buffer: Some(buffer), dtype, offset: 0, strides: smallvec![1] }, zero);
        self.launches.push(map::plan(&Map::new(&[count], fill.finish(Vec::new())), &self.limits));
        buffer
    }

    /// The number of a scratch buffer that nothing else is using.
    fn temporary(&mut self, bytes: usize) -> usize {
        match self.temporaries.get_mut(self.taken) {
            Some(size) => *size = bytes.max(*size),
            None => self.temporaries.push(bytes),
        }
        self.taken += 1;
        self.task_buffers + self.taken - 1
    }

    /// Adds launches whose scratch buffers later ones may use again.
    fn briefly(&mut self, add: impl FnOnce(&mut Self)) {
        let taken = self.taken;
        add(self);
        self.taken = taken;
    }
}
