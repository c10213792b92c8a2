//! The scan task.

use super::Lines;
use crate::expr::Fold;

/// Folds the results of `load` along each line, and hands every running total to `store`.
#[derive(Clone, Debug, PartialEq)]
pub struct Scan {
    pub lines: Lines,
    /// Need not be commutative: its first accumulator always holds the earlier elements.
    pub fold: Fold,
    /// Whether an element's total stops just short of that element.
    pub exclusive: bool,
}
