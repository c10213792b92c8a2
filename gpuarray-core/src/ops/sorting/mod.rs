//! Sorting, searching and sets.

pub(crate) mod search;
pub(crate) mod sort;
pub(crate) mod top_k;
pub(crate) mod unique;

pub use search::Side;
pub use unique::UniqueAll;
