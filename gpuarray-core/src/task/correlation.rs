//! The task that slides a window of weights over planes of elements.

use super::Stage;
use super::merge::{MergedAxis, keep_axes, merge_axes};
use crate::dtype::DType;
use crate::layout::{Boundary, Dims};

/// A shorter axis would leave most of a tile idle, if it were the columns.
const FEWEST_COLUMNS: usize = 16;

/// The terms that a weighted sum leaves out. That shows only where one would have been NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Omitted {
    Nothing,
    /// Those whose weight is 0.
    ZeroWeights,
    /// Those beyond the input, which must be filled with 0.
    Outside,
}

/// Hands `store` the sum over the window of `weights[i, j] * input[.., y + i - before[0], x + j -
/// before[1]]`, in f32 or f64. No shape is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Correlation {
    /// The axes that number the planes, then the result's rows and columns.
    pub shape: Dims,
    /// The same for the input.
    pub input_shape: Dims,
    pub window: [usize; 2],
    pub before: [usize; 2],
    pub boundary: Boundary,
    pub omitted: Omitted,
    pub load: Stage,
    /// Runs over the window. It gives a weight, and the one value that fills the boundary.
    pub weights: Stage,
    pub store: Stage,
}

impl Correlation {
    /// A window and an axis that it lies along must be shorter than this together, so that
    /// coordinates beyond the ends fit a 32-bit index.
    pub(crate) const LONGEST: usize = 1 << 30;

    /// The shapes are those of the three stages, and have one rank. The first and the last differ
    /// only along the `sliding` axes: one or two, beyond which the window has a length of 1.
    pub(crate) fn new(
        [input_shape, window, shape]: [&[usize]; 3],
        [mut load, mut weights, mut store]: [Stage; 3],
        (sliding, before): (&[usize], &[usize]),
        (boundary, omitted): (Boundary, Omitted),
    ) -> Self {
        let order = load.memory_order(input_shape);
        let (slid, others): (Dims, Dims) =
            order.iter().copied().partition(|axis| sliding.contains(axis));
        let mut axes = merge_axes(shape, others, load.operands().chain(store.operands()));
        let whole = |axis| MergedAxis { extent: shape[axis], innermost: axis };
        let place = |axis| order.iter().position(|&other| other == axis);
        let plane = match (&slid[..], axes.last().copied()) {
            (&[rows, columns], _) => [whole(rows), whole(columns)],
            (_, Some(inner))
                if inner.extent >= FEWEST_COLUMNS && place(inner.innermost) > place(slid[0]) =>
            {
                axes.pop();
                [whole(slid[0]), inner]
            }
            _ => {
                let longest = (0..axes.len()).max_by_key(|&at| axes[at].extent);
                let single = MergedAxis { extent: 1, innermost: shape.len() };
                [longest.map_or(single, |at| axes.remove(at)), whole(slid[0])]
            }
        };
        axes.extend(plane);
        for (stage, kept) in [(&mut load, &axes[..]), (&mut weights, &plane), (&mut store, &axes)] {
            for operand in stage.operands_mut() {
                // For a vector's single row.
                operand.strides.push(0);
                keep_axes(operand, kept);
            }
        }
        let if_sliding = |axis: MergedAxis, of: &[usize]| {
            slid.contains(&axis.innermost).then(|| of[axis.innermost])
        };
        Self {
            shape: axes.iter().map(|axis| axis.extent).collect(),
            input_shape: axes
                .iter()
                .map(|&it| if_sliding(it, input_shape).unwrap_or(it.extent))
                .collect(),
            window: plane.map(|axis| if_sliding(axis, window).unwrap_or(1)),
            before: plane.map(|axis| if_sliding(axis, before).unwrap_or(0)),
            boundary,
            omitted,
            load,
            weights,
            store,
        }
    }

    /// The number of the axis of the rows.
    pub fn row_axis(&self) -> usize {
        self.shape.len() - 2
    }

    pub fn taps(&self) -> usize {
        self.window[0] * self.window[1]
    }

    pub fn dtype(&self) -> DType {
        self.store.program.arguments[0]
    }
}
