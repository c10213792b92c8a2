//! The k greatest or least elements along an axis.

use crate::array::Array;
use crate::dtype::{DType, Kind};
use crate::error::{During, Result, bail};
use crate::expr::{Builder, Reg};
use crate::graph::{Applied, Expansion, Fusing, Primitive, Prologue};
use crate::layout::{Dims, Layout, Tuple, resolve_axis};
use crate::ops::indexing::offsets::Offsets;
use crate::task::{Lines, StageBuilder, Task, TopK};

/// Up to this k, selecting beats sorting on any line.
const FEW: usize = 32;
/// Beyond that, a line is sorted unless it is this many times longer than k.
const SELECTS_FROM: usize = 4;

/// # Sorting: top-k
///
/// A positive `k` takes the greatest elements along `axis`, greatest first, and a negative
/// `k` the least, least first. The order is that of [`sort`](Self::sort), so NaN is the greatest,
/// and among equal elements the lower index comes first.
///
/// Each fails if `axis` is outside `-ndim..ndim`, or `k` is 0 or beyond the axis's length. An
/// index dtype must be an integer that holds every index of the axis.
impl Array {
    /// The top `k` elements along `axis`, and their i64 indices.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[3, 9, 1, 9, 4])?;
    /// let (values, indices) = a.top_k(3, 0)?;
    /// assert_eq!(values.to_vec::<i32>()?, [9, 9, 4]);
    /// assert_eq!(indices.to_vec::<i64>()?, [1, 3, 4]);
    /// assert_eq!(a.top_k_values(-2, 0)?.to_vec::<i32>()?, [1, 3]);
    /// assert_eq!(a.top_k_indices(-2, 0, gpuarray::DType::U8)?.to_vec::<u8>()?, [2, 0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias("topk", "argpartition"))]
    pub fn top_k(&self, k: isize, axis: isize) -> Result<(Array, Array)> {
        self.top_k_as(k, axis, DType::I64)
    }

    /// [`top_k`](Self::top_k) with indices of `index_dtype`.
    pub fn top_k_as(&self, k: isize, axis: isize, index_dtype: DType) -> Result<(Array, Array)> {
        self.top(k, axis, [Part::Values, Part::Indices(index_dtype)])
            .map(Into::into)
            .during("top_k")
    }

    /// The values of [`top_k`](Self::top_k) alone.
    pub fn top_k_values(&self, k: isize, axis: isize) -> Result<Array> {
        self.top(k, axis, [Part::Values]).map(|[values]| values).during("top_k_values")
    }

    /// The indices of [`top_k`](Self::top_k) alone, as `dtype`.
    pub fn top_k_indices(&self, k: isize, axis: isize, dtype: DType) -> Result<Array> {
        self.top(k, axis, [Part::Indices(dtype)]).map(|[indices]| indices).during("top_k_indices")
    }

    fn top<const N: usize>(&self, k: isize, axis: isize, parts: [Part; N]) -> Result<[Array; N]> {
        let axis = resolve_axis(axis, self.ndim())?;
        let (length, count) = (self.shape()[axis], k.unsigned_abs());
        if !(1..=length).contains(&count) {
            bail!(
                Value,
                "k is {k}, but axis {axis} of shape {} has {length} elements; \
                 |k| must be from 1 to that many",
                Tuple(self.shape())
            );
        }
        parts.iter().try_for_each(|part| part.check(length))?;

        let request = Request { array: self, axis, count, greatest: k > 0 };
        let selects = count <= FEW || count <= length / SELECTS_FROM;
        let results = if self.dtype().is_complex() || !selects || !TopK::can_select(count, length) {
            request.by_sorting(&parts)?
        } else if count <= TopK::MOST_RANKED {
            request.select(&parts)?
        } else {
            request.by_sorting_winners(&parts)?
        };
        Ok(results.try_into().expect("there is one for each part"))
    }
}

/// One of the things that top-k can give.
#[derive(Clone, Copy, Hash)]
enum Part {
    Values,
    Indices(DType),
}

impl Part {
    fn check(self, length: usize) -> Result<()> {
        let Self::Indices(dtype) = self else { return Ok(()) };
        if !dtype.is_integer() {
            bail!(DType, "indices cannot be {dtype}; choose an integer dtype");
        }
        if length as i128 - 1 > dtype.integer_range().1 {
            bail!(Overflow, "{dtype} cannot index an axis of {length}; choose a wider dtype");
        }
        Ok(())
    }
}

/// A call whose arguments have been checked.
struct Request<'a> {
    array: &'a Array,
    axis: usize,
    count: usize,
    greatest: bool,
}

impl Request<'_> {
    fn by_sorting(&self, parts: &[Part]) -> Result<Vec<Array>> {
        let (array, axis) = (self.array, self.axis as isize);
        let sorted = match (parts, self.greatest) {
            ([Part::Values], true) => vec![array.sort_descending(axis)?],
            ([Part::Values], false) => vec![array.sort(axis)?],
            ([Part::Indices(_)], true) => vec![array.argsort_descending(axis)?],
            ([Part::Indices(_)], false) => vec![array.argsort(axis)?],
            _ => <[Array; 2]>::from(array.sort_with_indices(axis, self.greatest)?).into(),
        };
        // A copy lets go of the rest of each line.
        let head = |(sorted, part): (&Array, &Part)| {
            sorted.narrowed(self.axis, 0, self.count).cast(self.dtype_of(*part))
        };
        sorted.iter().zip(parts).map(head).collect()
    }

    /// For winners that come in order of position, which a stable sort keeps among equals.
    fn by_sorting_winners(&self, parts: &[Part]) -> Result<Vec<Array>> {
        let mut needed = vec![Part::Values];
        needed.extend(parts.iter().filter(|part| matches!(part, Part::Indices(_))));
        let winners = self.select(&needed)?;
        let (values, order) = winners[0].sort_with_indices(self.axis as isize, self.greatest)?;
        let ordered = |part: &Part| {
            let (Part::Indices(_), [_, indices]) = (part, &winners[..]) else {
                return Ok(values.view());
            };
            indices.gather(&Offsets::along(indices, self.axis, &order, order.shape())?)
        };
        parts.iter().map(ordered).collect()
    }

    /// Runs the task, whose order [`TopK::MOST_RANKED`] describes.
    fn select(&self, parts: &[Part]) -> Result<Vec<Array>> {
        let Self { array, axis, count, greatest } = *self;
        let mut shape = array.shape().to_vec();
        shape[axis] = count;
        let layout = Layout::dense_like(&shape, &[array.strides()]);
        let results = parts.iter().map(|&part| (self.dtype_of(part), layout.clone()));
        let (shape, parts) = (array.shape().into(), parts.into());
        let selecting = Selecting { shape, axis, count, greatest, parts };
        let applied = Applied::new(selecting, &[&[array]], Fusing::Inputs, results);
        Ok(applied.defer(&[array], &[])?.into_vec())
    }

    fn dtype_of(&self, part: Part) -> DType {
        match part {
            Part::Values => self.array.dtype(),
            Part::Indices(dtype) => dtype,
        }
    }
}

#[derive(Hash)]
struct Selecting {
    shape: Dims,
    axis: usize,
    count: usize,
    greatest: bool,
    /// What each result is.
    parts: Vec<Part>,
}

impl Primitive for Selecting {
    fn name(&self) -> &'static str {
        "top_k"
    }

    fn expand(&self, into: &mut Expansion) {
        let Prologue { stage: mut load, values } = into.prologue();
        let dtype = load.expr.dtype(values[0]);
        let [unsigned, word] =
            [1, 4].map(|least| DType::unsigned_of_size(dtype.itemsize().max(least)));
        let key = load.expr.order_key(values[0], !self.greatest);
        let bits = same_bits(&mut load.expr, values[0], unsigned);
        let loaded = [key, bits].map(|reg| load.expr.cast(reg, word));

        let mut store = StageBuilder::default();
        let winner = store.expr.arguments([word, DType::I64].into_iter());
        let bits = store.expr.cast(winner[0], unsigned);
        let value = same_bits(&mut store.expr, bits, dtype);
        for (target, part) in into.results.drain(..).zip(&self.parts) {
            let Some(target) = target else { continue };
            store.write(target, if matches!(part, Part::Values) { value } else { winner[1] });
        }
        let (load, store) = (load.finish(loaded.into()), store.finish(Vec::new()));
        let lines = Lines::new(&self.shape, self.axis, load, store);
        into.tasks.push(Task::TopK(TopK::new(lines, self.count, dtype.itemsize())));
    }
}

/// `x` as another real dtype of its size.
fn same_bits(expr: &mut Builder, x: Reg, to: DType) -> Reg {
    let is_float = [expr.dtype(x), to].iter().any(|dtype| dtype.kind() == Kind::Float);
    if is_float { expr.bitcast(x, to) } else { expr.cast(x, to) }
}
