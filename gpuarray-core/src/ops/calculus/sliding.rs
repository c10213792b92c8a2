//! Weighted sums of a window that slides along one axis or two.

use smallvec::smallvec;

use crate::array::Array;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Builder, Regs};
use crate::graph::{Applied, Expansion, Fusing, Primitive, Prologue};
use crate::layout::{Boundary, Dims, Layout, Order};
use crate::ops::manipulation::PadMode;
use crate::task::{Correlation, Omitted, Task};

/// With a longer window, so many tiles load each element that it should be cheap to compute.
const SHORT_WINDOW: usize = 33;

/// For each element, the sum of some weights times the elements round it.
pub struct Sliding<'a> {
    /// Real, with the input's rank.
    pub weights: &'a Array,
    /// For each axis, how many of the weights come before the element itself.
    pub before: &'a [usize],
    /// The result's.
    pub shape: &'a [usize],
    /// What lies beyond the input's ends.
    pub beyond: PadMode,
    /// The terms that do not count.
    pub omitted: Omitted,
    /// That of the arithmetic and of the result.
    pub dtype: DType,
}

impl Sliding<'_> {
    /// The deferred sums for a real `x`, in C order, if the template takes them. It takes f32 and
    /// f64 along one axis or two, and borders that repeat elements or a constant.
    pub fn over(&self, x: &Array) -> Result<Option<Array>> {
        let Self { weights, before, shape, omitted, dtype, .. } = *self;
        let (window, extents) = (weights.shape(), x.shape());
        let slides = |&a: &usize| (window[a], before[a], shape[a]) != (1, 0, extents[a]);
        let sliding: Dims = (0..x.ndim()).filter(slides).collect();
        let fits =
            |&a: &usize| extents[a].max(shape[a]) + window[a].max(before[a]) < Correlation::LONGEST;
        let is_taken = matches!(dtype, DType::F32 | DType::F64)
            && matches!(sliding.len(), 1 | 2)
            && sliding.iter().all(fits)
            && [extents, window, shape].iter().all(|it| !it.contains(&0));
        let Some(boundary) = self.beyond.boundary().filter(|_| is_taken) else { return Ok(None) };

        let fill = if let PadMode::Constant(fill) = self.beyond { fill } else { 0.into() };
        let fill = x.device().filled_with(fill, dtype)?.broadcast_to(window)?;
        let is_short = window.iter().all(|&extent| extent <= SHORT_WINDOW);
        let fusing = if is_short { Fusing::Full } else { Fusing::Cheap };
        let shapes = [extents, window, shape].map(Dims::from_slice);
        let before = before.into();
        let correlating = Correlating { shapes, sliding, before, boundary, omitted, dtype };
        let result = (dtype, Layout::contiguous(shape, Order::C));
        let applied = Applied::new(correlating, &[&[x], &[weights, &fill]], fusing, [result]);
        Ok(applied.defer(&[x, weights, &fill], &[])?.pop())
    }
}

#[derive(Hash)]
struct Correlating {
    /// Those of the input, the window and the result.
    shapes: [Dims; 3],
    sliding: Dims,
    before: Dims,
    boundary: Boundary,
    omitted: Omitted,
    dtype: DType,
}

impl Primitive for Correlating {
    fn name(&self) -> &'static str {
        "correlate"
    }

    fn results(&self, epilogue: &mut Builder) -> Regs {
        smallvec![epilogue.arguments([self.dtype].into_iter())[0]]
    }

    fn expand(&self, into: &mut Expansion) {
        let [load, weights] = [(); 2].map(|()| {
            let Prologue { mut stage, values } = into.prologue();
            let results = values.iter().map(|&value| stage.expr.cast(value, self.dtype)).collect();
            stage.finish(results)
        });
        let task = Correlation::new(
            self.shapes.each_ref().map(|shape| &shape[..]),
            [load, weights, into.epilogue()],
            (&self.sliding, &self.before),
            (self.boundary, self.omitted),
        );
        into.tasks.push(Task::Correlation(task.into()));
    }
}
