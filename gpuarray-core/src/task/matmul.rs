//! The matrix product task.

use super::Stage;
use super::merge::{MergedAxis, keep_axes, merge_axes};
use crate::dtype::DType;
use crate::layout::Dims;

/// How exactly [`Array::matmul_with`](crate::Array::matmul_with) must multiply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// Every bit of the operands counts.
    #[default]
    Full,
    /// f32 and complex f32 operands may be rounded to 11 significant bits, which lets cuBLAS use
    /// tensor cores. Sums stay in f32. Other dtypes and devices compute as for `Full`.
    Tf32,
}

/// One side of a product.
#[derive(Clone, Debug, PartialEq)]
pub struct Factor {
    /// The batch axes, the result's rows or columns, and the axis that is summed over.
    pub shape: Dims,
    /// Its one result is the element, in the dtype of the sums.
    pub load: Stage,
}

/// Hands `store` the sum over `k` of `left[.., row, k] * right[.., column, k]`. There is a `k`.
#[derive(Clone, Debug, PartialEq)]
pub struct Matmul {
    /// The batch axes, the rows and the columns.
    pub shape: Dims,
    pub left: Factor,
    pub right: Factor,
    pub store: Stage,
    /// Set if a backend's library may take the task. Each stage then only moves one operand, and
    /// the three have one dtype.
    pub for_library: Option<Precision>,
}

impl Matmul {
    /// The stages run over `shape`, with `depth` in place of the columns for `left` and in place
    /// of the rows for `right`.
    ///
    /// Batch axes along which one factor stays the same become more rows or columns of the other.
    /// The factors may change places, so that the output's inner axis is the columns.
    pub(crate) fn new(
        (shape, depth): (&[usize], usize),
        [mut left, mut right, mut store]: [Stage; 3],
        for_library: Option<Precision>,
    ) -> Self {
        // While axes are merged, every operand has strides for the batch, rows, columns and depth.
        let (m, n, k) = (shape.len() - 2, shape.len() - 1, shape.len());
        left.operands_mut().for_each(|operand| operand.strides.insert(n, 0));
        for operand in right.operands_mut() {
            operand.strides.swap(m, n);
            operand.strides.insert(m, 0);
        }
        let operands = || left.operands().chain(right.operands()).chain(store.operands());
        let merge = |axes: Dims| merge_axes(shape, axes, operands());
        let stays = |stage: &Stage, axis: usize| stage.operands().all(|o| o.strides[axis] == 0);
        let (like_rows, rest): (Dims, Dims) = (0..m).partition(|&axis| stays(&right, axis));
        let (like_columns, rest): (Dims, Dims) =
            rest.into_iter().partition(|&axis| stays(&left, axis));
        let mut batch = merge(rest);
        let [mut rows, mut columns] = [(like_rows, m), (like_columns, n)].map(|(mut axes, own)| {
            axes.push(own);
            let mut merged = merge(axes);
            let innermost = merged.pop().unwrap_or(MergedAxis { extent: 1, innermost: own });
            batch.extend(merged);
            innermost
        });

        let step = |axis: MergedAxis| match store.outputs.first() {
            Some(output) if axis.extent > 1 => output.strides[axis.innermost].unsigned_abs(),
            _ => usize::MAX,
        };
        if step(rows) < step(columns) {
            (left, right, rows, columns) = (right, left, columns, rows);
        }
        let keep = |stage: &mut Stage, last: [MergedAxis; 2]| -> Dims {
            let mut axes = batch.clone();
            axes.extend(last);
            stage.operands_mut().for_each(|operand| keep_axes(operand, &axes));
            axes.iter().map(|axis| axis.extent).collect()
        };
        let depth = MergedAxis { extent: depth, innermost: k };
        Self {
            shape: keep(&mut store, [rows, columns]),
            left: Factor { shape: keep(&mut left, [rows, depth]), load: left },
            right: Factor { shape: keep(&mut right, [columns, depth]), load: right },
            store,
            for_library,
        }
    }

    pub fn batch_shape(&self) -> &[usize] {
        &self.shape[..self.shape.len() - 2]
    }

    /// The rows, the columns, and the terms in each sum.
    pub fn extents(&self) -> [usize; 3] {
        let m = self.shape.len() - 2;
        [self.shape[m], self.shape[m + 1], self.left.shape[m + 1]]
    }

    pub(crate) fn sum_dtype(&self) -> DType {
        self.store.program.arguments[0]
    }
}
