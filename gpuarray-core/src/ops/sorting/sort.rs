//! Stable sorts along one axis.

use crate::array::{Arg, Array, Call};
use crate::dtype::DType;
use crate::error::{During, Result};
use crate::graph::{Applied, Expansion, Fusing, Op, Primitive, Prologue};
use crate::layout::{Dims, Layout, Order, resolve_axis};
use crate::task::{Needed, Sort, Task};

/// Longer lines that run across memory are sorted faster between two transposing copies.
const LONGEST_ACROSS: usize = 16;

/// # Sorting
///
/// Every sort is stable: equal elements, such as -0.0 and 0.0, keep their order and their
/// bits. NaN counts as greatest. Complex numbers go by real and then imaginary part, followed as in
/// NumPy by those with NaN for the imaginary part, the real part, and both.
///
/// Each fails if `axis` is outside `-ndim..ndim`.
impl Array {
    /// A copy that is sorted along `axis`, like `numpy.sort`.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[3, 1, 2, 0, 5, 4])?.reshape((2, 3))?;
    /// assert_eq!(a.sort(-1)?.to_vec::<i32>()?, [1, 2, 3, 0, 4, 5]);
    /// assert_eq!(a.sort_descending(0)?.to_vec::<i32>()?, [3, 5, 4, 0, 1, 2]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn sort(&self, axis: isize) -> Result<Array> {
        self.sorted(axis, false, Needed::All, [Part::Values]).map(|[values]| values).during("sort")
    }

    /// As [`sort`](Self::sort), greatest first.
    pub fn sort_descending(&self, axis: isize) -> Result<Array> {
        self.sorted(axis, true, Needed::All, [Part::Values])
            .map(|[values]| values)
            .during("sort_descending")
    }

    /// The i64 indices that sort the array along `axis`, like `numpy.argsort`.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1.0, f64::NAN, 0.5, 1.0])?;
    /// assert_eq!(a.argsort(0)?.to_vec::<i64>()?, [2, 0, 3, 1]);
    /// assert_eq!(a.argsort_descending(0)?.to_vec::<i64>()?, [1, 0, 3, 2]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn argsort(&self, axis: isize) -> Result<Array> {
        self.sorted(axis, false, Needed::All, [Part::Indices])
            .map(|[indices]| indices)
            .during("argsort")
    }

    /// As [`argsort`](Self::argsort), greatest first. Among equals the lower index still leads.
    pub fn argsort_descending(&self, axis: isize) -> Result<Array> {
        let indices = self.sorted(axis, true, Needed::All, [Part::Indices]);
        indices.map(|[indices]| indices).during("argsort_descending")
    }

    /// The sorted values and their i64 indices, from one sort.
    pub(crate) fn sort_with_indices(
        &self,
        axis: isize,
        descending: bool,
    ) -> Result<(Array, Array)> {
        self.sorted(axis, descending, Needed::All, [Part::Values, Part::Indices]).map(Into::into)
    }

    /// Lines along the last axis that are sure to have their sorted values only at the rising `ranks`.
    pub(crate) fn sort_for(&self, ranks: &[usize]) -> Result<Array> {
        self.sorted(-1, false, Needed::Places(ranks.into()), [Part::Values]).map(|[values]| values)
    }

    pub(super) fn sorted<const N: usize>(
        &self,
        axis: isize,
        descending: bool,
        needed: Needed,
        parts: [Part; N],
    ) -> Result<[Array; N]> {
        let (shape, axis) = (self.shape(), resolve_axis(axis, self.ndim())?);
        let own_order = Layout::dense_like(shape, &[self.strides()]);
        let is_across = shape[axis] > LONGEST_ACROSS && own_order.strides[axis] > 1;
        let (source, layout) = if is_across {
            let others = (0..self.ndim()).filter(|&other| other != axis);
            let along = Layout::dense(shape, others.chain([axis]));
            (self.laid_out(along.clone())?, along)
        } else {
            (self.view(), own_order.clone())
        };
        let result =
            |part| (if part == Part::Values { self.dtype() } else { DType::I64 }, layout.clone());
        let sorting =
            Sorting { shape: shape.into(), axis, descending, needed, parts: parts.into() };
        // Fusing would gain little: a sort reads its input twice, and its kernels compile slowly.
        let applied = Applied::new(sorting, &[&[&source]], Fusing::Nothing, parts.map(result));
        let targets = applied.defer(&[&source], &[])?;

        // NumPy gives values in the array's own order of axes, and indices in C order.
        let finish = |(target, part): (Array, Part)| {
            let wanted = match part {
                Part::Values => own_order.clone(),
                Part::Indices => Layout::contiguous(shape, Order::C),
            };
            let is_ready = wanted.squeezed() == layout.squeezed();
            if is_ready { Ok(target.with_layout(wanted)) } else { target.laid_out(wanted) }
        };
        let results = targets.into_iter().zip(parts).map(finish).collect::<Result<Vec<_>>>()?;
        Ok(results.try_into().expect("there is one for each part"))
    }

    /// A deferred copy with the dense `layout`.
    pub(super) fn laid_out(&self, layout: Layout) -> Result<Array> {
        Call::new(Op::Copy, [Arg::Array(self)], self.dtype()).defer_as(self.device(), layout)
    }
}

/// One of the things that a sort can give.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Part {
    Values,
    Indices,
}

#[derive(Hash)]
struct Sorting {
    shape: Dims,
    axis: usize,
    descending: bool,
    needed: Needed,
    /// What each result is.
    parts: Vec<Part>,
}

impl Primitive for Sorting {
    fn name(&self) -> &'static str {
        "sort"
    }

    fn expand(&self, into: &mut Expansion) {
        let Prologue { stage, values } = into.prologue();
        let target = |part| into.results[self.parts.iter().position(|&p| p == part)?].clone();
        let (lines, targets) =
            ((&self.shape[..], self.axis), [Part::Values, Part::Indices].map(target));
        let sort = Sort::new(lines, (stage, values[0]), self.descending, targets);
        into.tasks.push(Task::Sort(Sort { needed: self.needed.clone(), ..sort }));
    }
}
