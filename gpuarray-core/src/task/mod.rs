//! One family of work on laid-out operands: all that a backend is ever asked to compute.
//!
//! A task names buffers by number and is plain data. Its constructor puts the axes in memory
//! order and merges those that it can, since every axis left costs a division per element.

mod accumulate;
mod batch;
mod compact;
mod correlation;
mod fft;
mod linalg;
mod lines;
mod map;
mod matmul;
mod merge;
mod raw_map;
mod recurrence;
mod reduce;
mod rows;
mod scan;
mod segments;
mod sort;
mod stage;
mod top_k;
mod work;

pub use accumulate::Accumulate;
pub use batch::Batch;
pub(crate) use batch::{BatchBuilder, Capacity, Variant};
pub use compact::Compact;
pub use correlation::{Correlation, Omitted};
pub use fft::{Fft, FftKind};
pub(crate) use linalg::rows_below_diagonal;
pub use linalg::{Linalg, Routine, Slot, Stack};
pub use lines::Lines;
pub use map::Map;
pub use matmul::{Factor, Matmul, Precision};
pub use raw_map::RawMap;
pub use recurrence::Recurrence;
pub use reduce::Reduce;
pub(crate) use rows::Total;
pub use rows::{Earlier, Pass, Rows, Step};
pub use scan::{Scan, Stepping};
pub use segments::{Segments, Table};
use smallvec::SmallVec;
pub use sort::{Needed, Sort};
pub use stage::{Operand, Stage};
pub(crate) use stage::{Source, StageBuilder};
pub use top_k::TopK;

use crate::dtype::Constant;

/// Work for a device.
///
/// An output shares elements with an input only if the two operands are equal, and never with
/// another output. Gathers and scatters stay within their buffers, a scatter's buffer is not read,
/// and scatters to one element all write the same value. No task is without outputs, though a
/// reduction may have no elements to read.
///
/// A [`Reduce`] with a single total may store it over any element that it loads, since every load
/// comes first. In a [`Batch`], these rules hold for each step. Outside one, a buffer may have two
/// numbers, as long as no element that is written through one is touched through the other.
#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    Accumulate(Accumulate),
    Batch(Batch),
    Linalg(Box<Linalg>),
    Map(Map),
    Matmul(Matmul),
    RawMap(RawMap),
    Recurrence(Box<Recurrence>),
    Reduce(Reduce),
    Rows(Rows),
    Scan(Scan),
    Compact(Compact),
    Correlation(Box<Correlation>),
    Fft(Fft),
    Segments(Box<Segments>),
    Sort(Sort),
    TopK(TopK),
}

impl Task {
    /// What its family is called.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Accumulate(_) => "accumulate",
            Self::Compact(_) => "compact",
            Self::Correlation(_) => "correlate",
            Self::Fft(_) => "fft",
            Self::Segments(_) => "segments",
            Self::Map(_) | Self::RawMap(_) => "map",
            Self::Linalg(task) => task.routine.name(),
            Self::Matmul(_) => "matmul",
            Self::Recurrence(_) => "recurrence",
            Self::Reduce(_) => "reduce",
            Self::Rows(_) => "rows",
            Self::Scan(_) => "scan",
            Self::Sort(_) => "sort",
            Self::TopK(_) => "top_k",
            Self::Batch(_) => "batch",
        }
    }

    /// Whether it only prepares for a task on the same inputs, with which it counts as one use.
    pub(crate) fn is_preliminary(&self) -> bool {
        matches!(self, Self::Compact(Compact { packed: None, .. }))
    }

    /// Moves the operands in this `buffer` by so many elements.
    pub(crate) fn shift(&mut self, buffer: usize, by: isize) {
        let operands = self.stages_mut().into_iter().flat_map(Stage::operands_mut);
        operands.filter(|it| it.buffer == Some(buffer)).for_each(|operand| operand.offset += by);
    }

    /// Replaces each scalar that has a number by the one of `numbered` that has it too.
    pub(crate) fn set_scalars(&mut self, numbered: &[Constant]) {
        for scalar in self.stages_mut().into_iter().flat_map(|stage| &mut stage.scalars) {
            *scalar = scalar.number.map_or(*scalar, |number| numbered[usize::from(number)]);
        }
    }

    /// Each stage, in no particular order.
    pub(crate) fn stages_mut(&mut self) -> SmallVec<[&mut Stage; 2]> {
        match self {
            Self::Batch(batch) => batch.steps.iter_mut().flat_map(Self::stages_mut).collect(),
            Self::Map(Map { stage, .. })
            | Self::Accumulate(Accumulate { load: stage, .. })
            | Self::Compact(Compact { load: stage, .. }) => [stage].into_iter().collect(),
            Self::Correlation(task) => {
                [&mut task.load, &mut task.weights, &mut task.store].into_iter().collect()
            }
            Self::Recurrence(task) => task.loads.iter_mut().chain(&mut task.stores).collect(),
            Self::Segments(task) => [&mut task.terms, &mut task.pointers].into(),
            Self::Linalg(task) => {
                let slots = task.slots.iter_mut().flatten();
                slots.flat_map(|slot| slot.load.iter_mut().chain(&mut slot.store)).collect()
            }
            Self::Matmul(Matmul { left, right, store, .. }) => {
                [&mut left.load, &mut right.load, store].into_iter().collect()
            }
            Self::Scan(Scan { lines: Lines { load, store, .. }, .. })
            | Self::Sort(Sort { lines: Lines { load, store, .. }, .. })
            | Self::TopK(TopK { lines: Lines { load, store, .. }, .. })
            | Self::RawMap(RawMap { load, store, .. })
            | Self::Fft(Fft { load, store, .. })
            | Self::Reduce(Reduce { load, store, .. }) => [load, store].into(),
            Self::Rows(Rows { passes, last, .. }) => {
                let steps =
                    passes.iter_mut().flat_map(|pass| [&mut pass.elements, &mut pass.totals]);
                steps.chain(last).map(|step| &mut step.stage).collect()
            }
        }
    }

    /// Each stage, with the shape over which it runs.
    pub fn stages(&self) -> SmallVec<[(&Stage, &[usize]); 2]> {
        match self {
            Self::Accumulate(task) => [(&task.load, &task.shape[..])].into_iter().collect(),
            Self::Batch(batch) => batch.steps.iter().flat_map(Self::stages).collect(),
            Self::Correlation(task) => {
                let shapes = [&task.input_shape[..], &task.window, &task.shape];
                [&task.load, &task.weights, &task.store].into_iter().zip(shapes).collect()
            }
            Self::Recurrence(task) => {
                let shapes = [&task.shape[..], &task.state_shape].into_iter().cycle();
                task.loads.iter().chain(&task.stores).zip(shapes).collect()
            }
            Self::Segments(task) => {
                [(&task.terms, &task.lengths[..1]), (&task.pointers, &task.lengths[1..])].into()
            }
            Self::Linalg(task) => task.stages(),
            Self::Map(map) => [(&map.stage, &map.shape[..])].into_iter().collect(),
            Self::Matmul(Matmul { shape, left, right, store, .. }) => {
                let loads = [left, right].map(|factor| (&factor.load, &factor.shape[..]));
                loads.into_iter().chain([(store, &shape[..])]).collect()
            }
            Self::Scan(Scan { lines, .. }) | Self::Sort(Sort { lines, .. }) => {
                [(&lines.load, &lines.shape[..]), (&lines.store, &lines.shape[..])].into()
            }
            Self::TopK(TopK { lines, winners_shape, .. }) => {
                [(&lines.load, &lines.shape[..]), (&lines.store, &winners_shape[..])].into()
            }
            Self::RawMap(RawMap { shape, load, store, .. }) => {
                [(load, &shape[..]), (store, &shape[..])].into()
            }
            Self::Compact(task) => [(&task.load, &task.shape[..])].into_iter().collect(),
            Self::Fft(task) => {
                [(&task.load, task.shapes().0), (&task.store, task.shapes().1)].into()
            }
            Self::Rows(task) => {
                let elements = task.element_steps().map(|step| (&step.stage, &task.shape[..]));
                let totals = task.passes.iter().map(|pass| (&pass.totals.stage, task.kept_shape()));
                elements.chain(totals).collect()
            }
            Self::Reduce(reduce) => {
                [(&reduce.load, &reduce.shape[..]), (&reduce.store, reduce.kept_shape())].into()
            }
        }
    }
}
