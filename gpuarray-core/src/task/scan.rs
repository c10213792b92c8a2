//! The scan task.

use std::sync::Arc;

use super::Lines;
use crate::expr::{Fold, Program};

/// Folds the results of `load` along each line, and hands every running total to `store`.
///
/// A float sum adds each level's prefix from the inside out, and a level's prefixes in turn. The
/// total at the end of a part is then exactly the prefix of the next, so a zero changes nothing, and
/// sums of non-negative numbers never fall.
#[derive(Clone, Debug, PartialEq)]
pub struct Scan {
    pub lines: Lines,
    /// Need not be commutative: its first accumulator always holds the earlier elements.
    pub fold: Fold,
    /// If there is one, `load` gives and `store` takes its accumulators, and not those of `fold`.
    pub stepping: Option<Stepping>,
    /// Whether an element's total stops just short of that element.
    pub exclusive: bool,
}

/// A cheaper accumulator for a running total, which cannot hold the total of just any stretch.
///
/// It has the first parts of the scan's own accumulator, whose others are then the identity's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stepping {
    /// Takes in one element at a time.
    pub fold: Fold,
    /// Makes this accumulator of the scan's own, for all the elements from a line's start.
    pub resume: Arc<Program>,
}

impl Scan {
    /// The fold of the elements that `load` gives.
    pub fn element_fold(&self) -> &Fold {
        self.stepping.as_ref().map_or(&self.fold, |stepping| &stepping.fold)
    }
}
