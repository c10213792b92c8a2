//! Sums of the consecutive segments of a vector, which also make sparse matrix products.

use super::scan::running_fold;
use crate::array::Array;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Reducer, Reduction};
use crate::graph::{Applied, Expansion, Fusing, Primitive, Prologue};
use crate::layout::{Layout, Order};
use crate::task::{Segments, Table, Task};

/// Segment `i` has the terms from `pointers[i]` up to `pointers[i + 1]`, which must not fall.
pub struct SegmentSums<'a> {
    /// A vector of one integer or more.
    pub pointers: &'a Array,
    /// A vector.
    pub values: &'a Array,
    /// An integer for each value, and a matrix. A term is then its value times that row of the matrix.
    pub factors: Option<(&'a Array, &'a Array)>,
    /// Whether a sum starts from -0.0, which leaves any term as it is, and not from 0.
    pub keeps_zeros_signed: bool,
}

impl SegmentSums<'_> {
    /// The deferred sums in `dtype`, with a row for each segment and the matrix's columns, or one.
    /// They have the same bits on every run.
    pub fn of(&self, dtype: DType) -> Result<Array> {
        let Self { pointers, values, factors, keeps_zeros_signed } = *self;
        let shape = [pointers.size() - 1, factors.map_or(1, |(_, table)| table.shape()[1])];
        if shape[0] == 0 || values.size() == 0 || factors.is_some_and(|it| it.1.size() == 0) {
            return values.device().zeros(shape, dtype);
        }
        // Integers wrap alike at any width, and bools count their true terms.
        let wide = if dtype.is_inexact() { dtype.widened() } else { DType::U64 };
        let (mut inputs, mut table) = (vec![values], None);
        if let Some((rows, matrix)) = factors {
            inputs.push(rows);
            table =
                Some(matrix.view().into_dtype(dtype)?.into_dtype(wide)?.try_contiguous(Order::C)?);
        }
        let summing = Summing {
            lengths: [values.size(), pointers.size()],
            table: table.as_ref().map(|table| [table.shape()[0], shape[1]]),
            dtypes: [dtype, wide],
            keeps_zeros_signed,
        };
        let result = (wide, Layout::contiguous(&shape, Order::C));
        let applied = Applied::new(summing, &[&inputs, &[pointers]], Fusing::Inputs, [result]);
        inputs.push(pointers);
        applied.defer(&inputs, table.as_ref().as_slice())?.remove(0).into_dtype(dtype)
    }
}

#[derive(Hash)]
struct Summing {
    lengths: [usize; 2],
    table: Option<[usize; 2]>,
    /// What a value is cast to first, and the dtype of the arithmetic.
    dtypes: [DType; 2],
    keeps_zeros_signed: bool,
}

impl Primitive for Summing {
    fn name(&self) -> &'static str {
        "segment_sums"
    }

    fn expand(&self, into: &mut Expansion) {
        let Prologue { mut stage, values } = into.prologue();
        let value = self.dtypes.iter().fold(values[0], |value, &to| stage.expr.cast(value, to));
        let row = values.get(1).map(|&row| stage.expr.cast(row, DType::I64));
        let terms = stage.finish([value].into_iter().chain(row).collect());

        let Prologue { mut stage, values } = into.prologue();
        let pointer = stage.expr.cast(values[0], DType::I64);

        let sum =
            Reduction { reducer: Reducer::Sum, dtype: self.dtypes[1], length: self.lengths[0] };
        let task = Segments {
            lengths: self.lengths,
            terms,
            pointers: stage.finish(vec![pointer]),
            table: self.table.map(|shape| Table { elements: into.sources[0].clone(), shape }),
            fold: if self.keeps_zeros_signed { running_fold(sum) } else { sum.fold() },
            sums: into.result().buffer.expect("a result has one"),
        };
        into.tasks.push(Task::Segments(task.into()));
    }
}
