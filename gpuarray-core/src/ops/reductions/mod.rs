//! Reductions and running totals.

// In the order in which rustdoc shows their methods.
pub(crate) mod reduce;
pub(crate) mod scan;
mod bits;

mod folds;
pub(crate) mod joining;
pub(crate) mod ranges;
pub(crate) mod scaled;
pub(crate) mod segment_sums;
mod segments;

pub use bits::BitOrder;
pub use folds::ReduceOptions;
pub use scan::Along;
