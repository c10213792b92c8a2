//! Reductions and running totals.

mod bits;
mod folds;
pub(crate) mod joining;
pub(crate) mod ranges;
pub(crate) mod reduce;
pub(crate) mod scaled;
pub(crate) mod scan;
mod segments;

pub use bits::BitOrder;
pub use folds::ReduceOptions;
pub use scan::Along;
