//! The task that sums consecutive segments of a list of terms.

use super::{Operand, Stage};
use crate::dtype::DType;
use crate::expr::Fold;

/// Segment `i` has the terms from pointer `i` up to pointer `i + 1`. Should the pointers fall or
/// be out of range, the sums mean nothing, but no access strays.
///
/// The terms and the ends of the segments form one list of *items*, which is cut into equal tiles.
/// So the work is even whatever the lengths, and the order of a sum depends only on the pointers.
#[derive(Clone, Debug, PartialEq)]
pub struct Segments {
    /// How many terms there are, and how many pointers.
    pub lengths: [usize; 2],
    /// Gives a term's value and, if there is a table, the i64 number of its row.
    pub terms: Stage,
    /// Gives an i64.
    pub pointers: Stage,
    pub table: Option<Table>,
    /// A sum of floats or of u64.
    pub fold: Fold,
    /// The buffer that gets a dense row of sums for each segment.
    pub sums: usize,
}

/// A matrix in C order, which is not empty. A term is its value times a row of this, or the last row
/// if there is no such.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub elements: Operand,
    pub shape: [usize; 2],
}

impl Segments {
    pub fn count(&self) -> usize {
        self.lengths[1] - 1
    }

    pub fn items(&self) -> usize {
        self.lengths[0] + self.count()
    }

    /// How many sums a segment has.
    pub fn width(&self) -> usize {
        self.table.as_ref().map_or(1, |table| table.shape[1])
    }

    pub fn dtype(&self) -> DType {
        self.fold.identity[0].dtype
    }
}
