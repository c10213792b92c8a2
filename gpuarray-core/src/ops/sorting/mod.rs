//! Sorting, searching and sets.

// In the order in which rustdoc shows their methods.
pub(crate) mod sort;
pub(crate) mod top_k;
pub(crate) mod search;
mod digitize;
pub(crate) mod unique;
mod sets;

mod lexsort;
pub(crate) mod partition;
mod runs;

pub use lexsort::lexsort;
pub use search::Side;
pub use unique::UniqueAll;
