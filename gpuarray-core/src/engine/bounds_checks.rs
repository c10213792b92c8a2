//! Remembers which index arrays were in range, so that using one again waits for nothing.

use std::collections::VecDeque;

use super::Engine;
use crate::dtype::DType;
use crate::graph::CellId;
use crate::layout::Layout;

const REMEMBERED: usize = 32;

/// The claim that a view of some contents holds only valid indices for an axis of `extent`.
#[derive(PartialEq)]
pub(crate) struct IndexCheck {
    stamp: u64,
    dtype: DType,
    layout: Layout,
    extent: usize,
}

#[derive(Default)]
pub(super) struct PassedChecks {
    /// The latest is last.
    checks: VecDeque<IndexCheck>,
    last_stamp: u64,
}

impl Engine {
    /// The claim about the cell's present contents, unless another library can change them.
    pub fn index_check(
        &mut self,
        cell: CellId,
        (dtype, layout): (DType, Layout),
        extent: usize,
    ) -> Option<IndexCheck> {
        let value = &mut self.graph[self.cells[cell]];
        if value.stamp == 0 {
            self.passed.last_stamp += 1;
            value.stamp = self.passed.last_stamp;
        }
        (!value.is_shared()).then_some(IndexCheck { stamp: value.stamp, dtype, layout, extent })
    }

    /// Whether the way in which a view is to be computed keeps it within an axis of `extent`.
    pub fn is_surely_within(
        &self,
        cell: CellId,
        (dtype, layout): (DType, Layout),
        extent: usize,
    ) -> bool {
        let interval = self.graph.interval(&self.input(cell, dtype, layout), &[]);
        interval.is_some_and(|(low, high)| -(extent as i128) <= low && high < extent as i128)
    }

    pub fn has_passed(&self, check: &IndexCheck) -> bool {
        self.passed.checks.contains(check)
    }

    /// A write since the claim was made has changed the stamp, so the claim is then never met again.
    pub fn record_passed(&mut self, check: IndexCheck) {
        let checks = &mut self.passed.checks;
        if checks.len() == REMEMBERED {
            checks.pop_front();
        }
        checks.push_back(check);
    }
}
