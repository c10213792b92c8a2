//! The task that reduces rows and uses their totals, reading each row once.

mod split;

use super::Stage;
use super::merge::merge_for_reducing;
use crate::expr::{Fold, Instr, Reg};
use crate::layout::{AxisSet, Dims};

/// Makes several passes over each row. What one computes stays on chip for the later ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Rows {
    /// The axes that number the rows, then those along a row, which has at least two elements.
    pub shape: Dims,
    pub kept: usize,
    /// At least one.
    pub passes: Vec<Pass>,
    /// Runs on each element after the passes, and makes every store that is not one for each row.
    pub last: Option<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    /// Runs on each element, and stores nothing. Its first results are the element's accumulator.
    pub elements: Step,
    pub fold: Fold,
    /// Runs over the kept axes only. Its first arguments are the row's accumulator.
    pub totals: Step,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub stage: Stage,
    /// Where its arguments come from, apart from an accumulator.
    pub takes: Vec<Earlier>,
}

/// A result of a step before this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Earlier {
    pub pass: usize,
    /// Whether it is from the pass's `totals`, and so one for the whole row.
    pub is_per_row: bool,
    pub result: usize,
}

/// A reduction within a program, whose arguments `state` are the row's fold of `lifted`.
pub(crate) struct Total {
    pub fold: Fold,
    pub lifted: Vec<Reg>,
    pub state: Vec<Reg>,
}

impl Rows {
    pub(crate) const LONGEST: usize = 1 << 16;
    pub(crate) const MOST_PASSES: usize = 8;
    /// Half the registers of a multiprocessor.
    const MOST_BYTES: usize = 128 << 10;
    /// One group takes a whole row, so dearer rows would compile slowly and leave the device idle.
    const MOST_COST: usize = 1 << 21;
    /// So many rows fill a device, and may be twice as long. The cache takes what registers cannot.
    const MANY: usize = 128;

    /// Cuts `whole` into passes at its `totals`, unless a row would not fit. Its operands have a
    /// stride for each axis of `shape`.
    pub(crate) fn new(
        shape: &[usize],
        reduced: AxisSet,
        mut whole: Stage,
        totals: &[Total],
    ) -> Option<Self> {
        if totals.is_empty() || whole.program.nodes.iter().any(|node| node.instr == Instr::Loop) {
            return None;
        }
        let (shape, kept) = merge_for_reducing(shape, reduced, &mut whole, None);
        let (passes, last) = split::into_passes(&whole, kept, totals)?;
        let task = Self { shape, kept, passes, last };
        let are_many = task.kept_shape().iter().product::<usize>() >= Self::MANY;
        let length = task.length().div_ceil(if are_many { 2 } else { 1 });
        let fits = length <= Self::LONGEST / 2 && length * task.carried_bytes() <= Self::MOST_BYTES;
        (fits && length * task.cost() <= Self::MOST_COST).then_some(task)
    }

    pub fn kept_shape(&self) -> &[usize] {
        &self.shape[..self.kept]
    }

    /// How many elements a row has.
    pub fn length(&self) -> usize {
        self.shape[self.kept..].iter().product()
    }

    /// The steps that run on each element, in order.
    pub fn element_steps(&self) -> impl Iterator<Item = &Step> + Clone {
        self.passes.iter().map(|pass| &pass.elements).chain(&self.last)
    }

    /// Roughly how many machine instructions an element takes.
    pub(crate) fn cost(&self) -> usize {
        self.element_steps().map(|step| step.stage.program.cost()).sum()
    }

    /// The most bytes of registers that an element keeps from one pass to the next.
    pub(crate) fn carried_bytes(&self) -> usize {
        let across = |boundary: usize| {
            let taken = self.element_steps().skip(boundary + 1).flat_map(|step| &step.takes);
            let carried = taken.filter(|from| !from.is_per_row && from.pass <= boundary);
            let mut carried: Vec<_> = carried.map(|from| (from.pass, from.result)).collect();
            carried.sort_unstable();
            carried.dedup();
            let bytes = |(pass, result): (usize, usize)| {
                let program = &self.passes[pass].elements.stage.program;
                program.dtype(program.results[result]).itemsize().max(4)
            };
            carried.into_iter().map(bytes).sum()
        };
        (0..self.passes.len()).map(across).max().unwrap_or(0)
    }
}
