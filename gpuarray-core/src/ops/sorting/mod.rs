//! Sorting, searching and sets.

mod digitize;
mod lexsort;
mod runs;
pub(crate) mod search;
mod sets;
pub(crate) mod sort;
pub(crate) mod top_k;
pub(crate) mod unique;

pub use lexsort::lexsort;
pub use search::Side;
pub use unique::UniqueAll;
