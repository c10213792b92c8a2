//! Reductions and running totals.

pub(crate) mod reduce;
pub(crate) mod scaled;
pub(crate) mod scan;

pub use scan::Along;
