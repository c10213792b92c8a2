//! The task that runs a linear recurrence along each line, one sample after another.

use super::Stage;

/// Passes each line through a cascade of filters in transposed direct form II, in f64. It has no
/// template: on a GPU one thread would be far too slow over a line, so there callers use a scan.
#[derive(Clone, Debug, PartialEq)]
pub struct Recurrence {
    /// The lines, and the samples in each.
    pub shape: [usize; 2],
    /// The lines, and the sum of the orders.
    pub state_shape: [usize; 2],
    /// For each filter, its `[b, a]` at each lag from 0. Its order is at least 1, and its first `a` is 1.
    pub filters: Vec<Vec<[f64; 2]>>,
    /// The stages that load the samples and the first states.
    pub loads: [Stage; 2],
    /// Those that store the outputs and the last states.
    pub stores: [Stage; 2],
}
