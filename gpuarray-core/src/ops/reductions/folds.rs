//! `reduce` and `accumulate`, for every ufunc of two operands.

use super::joining::Joining;
use super::ranges::{Ranges, running_in_order, step};
use super::reduce::{fold_axes, total_dtype};
use super::scaled::prod_from;
use super::scan::scan;
use crate::array::{Array, Operand, Term};
use crate::dtype::DType;
use crate::error::{Result, bail};
use crate::expr::{Builder, Reducer, Ufunc};
use crate::layout::{Axes, Dims, Layout, Tuple, checked_size, resolve_axis};
use crate::ops::indexing::as_array;

/// What [`Ufunc::reduce_with`] takes beyond the array and its axes. The default is none of it.
#[derive(Debug, Default)]
pub struct ReduceOptions<'a> {
    dtype: Option<DType>,
    initial: Option<Operand<'a>>,
    mask: Option<&'a Array>,
}

impl<'a> ReduceOptions<'a> {
    /// Casts each element to `dtype`, and computes in that.
    #[must_use]
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }

    /// Starts each result from a scalar or a 0-d array.
    #[must_use]
    pub fn initial(self, initial: impl Into<Operand<'a>>) -> Self {
        Self { initial: Some(initial.into()), ..self }
    }

    /// Takes only the elements where `mask`, which broadcasts to the array, is nonzero.
    #[must_use]
    pub fn mask(self, mask: &'a Array) -> Self {
        Self { mask: Some(mask), ..self }
    }
}

/// Folds. Each fails unless the function takes two operands and gives one result, of the dtype that
/// it computes in. `Add` and `Multiply` widen integers to 64 bits, unless a dtype is given.
///
/// The functions with an [`identity`](Self::identity), and the maxima and minima, join elements as a
/// tree, with the same bits on every run. The others, such as `Subtract` and `Pow`, go from left to
/// right and round at each step. One thread then walks each line, so a single long line is slow.
impl Ufunc {
    /// The elements joined along `axes`, like `ufunc.reduce`.
    ///
    /// # Errors
    /// If an axis is out of range or repeated, there are several and the order matters, or there are
    /// no elements and no identity.
    pub fn reduce(self, x: &Array, axes: impl Into<Axes>) -> Result<Array> {
        self.reduce_with(x, axes, ReduceOptions::default())
    }

    /// [`reduce`](Self::reduce) with NumPy's `dtype`, `initial` and `where`.
    ///
    /// # Errors
    /// As for `reduce`. A mask needs an identity or an initial value.
    ///
    /// ```
    /// use gpuarray::{ReduceOptions, Ufunc};
    /// let a = gpuarray::device("cpu")?.from_slice(&[2.0, 0.0, 5.0])?;
    /// let options = ReduceOptions::default().initial(100).mask(&a);
    /// assert_eq!(Ufunc::Divide.reduce_with(&a, 0, options)?.item::<f64>()?, 10.0);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn reduce_with(
        self,
        x: &Array,
        axes: impl Into<Axes>,
        options: ReduceOptions,
    ) -> Result<Array> {
        let (axes, ReduceOptions { dtype, initial, mask }) = (axes.into(), options);
        self.method("reduce", 2, || {
            let dtype = self.total_dtype(x, dtype)?;
            let initial = initial.map(|initial| as_array(x, initial.term(), dtype)).transpose()?;
            let mask =
                mask.map(|mask| mask.view().into_dtype(DType::Bool)?.broadcast_to(x.shape()));
            let (mask, shape) = (mask.transpose()?, Tuple(x.shape()));
            match (&initial, self.identity(), axes.find_empty(x.shape())?) {
                (Some(initial), ..) if initial.ndim() > 0 => {
                    bail!(
                        Value,
                        "initial must be a number, not of shape {}",
                        Tuple(initial.shape())
                    )
                }
                (None, None, Some(axis)) => {
                    bail!(Value, "has no identity, and axis {axis} of shape {shape} is empty")
                }
                (None, None, _) if mask.is_some() => {
                    bail!(Value, "has no identity, so a mask needs an initial value")
                }
                _ if self.is_reorderable() => self.reduce_as_tree(x, axes, dtype, initial, mask),
                _ => self.reduce_in_order(x, &axes, dtype, initial, mask),
            }
        })
    }

    /// The running result along `axis`, like `ufunc.accumulate`.
    ///
    /// # Errors
    /// If the axis is out of range.
    pub fn accumulate(self, x: &Array, axis: isize) -> Result<Array> {
        self.method("accumulate", 2, || self.running(x, axis, None))
    }

    /// [`accumulate`](Self::accumulate) in `dtype`.
    pub fn accumulate_as(self, x: &Array, axis: isize, dtype: DType) -> Result<Array> {
        self.method("accumulate", 2, || self.running(x, axis, Some(dtype)))
    }

    /// The dtype of a fold of `x`, which must be `given` if that is.
    pub(super) fn total_dtype(self, x: &Array, given: Option<DType>) -> Result<DType> {
        let widens = matches!(self, Self::Add | Self::Multiply);
        let operand = given.unwrap_or(if widens { total_dtype(x.dtype()) } else { x.dtype() });
        x.device().info().check_dtype(operand)?;
        let dtype = x.inferred(self.computes_for(&[operand; 2])?);
        let result = self.row().gives[0].dtype(dtype);
        if result != given.unwrap_or(dtype) || result != dtype {
            bail!(DType, "cannot keep a total in {operand}, since two of those give {result}");
        }
        Ok(dtype)
    }

    fn reduce_as_tree(
        self,
        x: &Array,
        axes: Axes,
        dtype: DType,
        initial: Option<Array>,
        mask: Option<Array>,
    ) -> Result<Array> {
        let fold = Joining::new(self, dtype).fold;
        let x = match mask {
            Some(mask) => {
                let neutral = fold.identity[0].scalar().to_constant(dtype)?;
                x.view().into_dtype(dtype)?.or_fill(&mask, neutral)?
            }
            None => x.view(),
        };
        let total = match (self.reducer(dtype), &initial) {
            (Some(Reducer::Product), Some(initial)) => {
                return prod_from(initial, &x, axes, Some(dtype));
            }
            (Some(reducer), _) => x.reduce(reducer, axes, dtype)?,
            (None, _) => {
                // A lone element meets the identity too, which takes the sign from a `Gcd`.
                let mut x = x.into_dtype(dtype)?.into_dtype(dtype.widened())?;
                if axes.resolve(x.ndim())?.iter().all(|&axis| x.shape()[axis] == 1) {
                    x = self.of(&[Term::Array(&x), Term::Scalar(fold.identity[0].scalar())])?;
                }
                fold_axes(&[&x], &axes, &fold, &[dtype])?.remove(0)
            }
        };
        match initial {
            Some(initial) => self.of(&[Term::Array(&initial), Term::Array(&total)]),
            None => Ok(total),
        }
    }

    fn reduce_in_order(
        self,
        x: &Array,
        axes: &Axes,
        dtype: DType,
        initial: Option<Array>,
        mask: Option<Array>,
    ) -> Result<Array> {
        let sources = [Some(x), mask.as_ref()].into_iter().flatten();
        let (sources, axis, is_kept): (Result<Vec<_>>, _, _) = match axes.resolve(x.ndim())?[..] {
            [] => (sources.map(|source| source.expand_dims(0)).collect(), 0, false),
            [axis] => (Ok(sources.map(Array::view).collect()), axis, axes.are_kept()),
            _ => bail!(Value, "the order matters, so it takes at most one axis"),
        };
        let sources = sources?;
        let (x, sources) = (&sources[0], Vec::from_iter(&sources));
        let mut shape = Dims::from_slice(x.shape());
        let end = std::mem::replace(&mut shape[axis], 1).into();
        checked_size(&shape, dtype)?;
        let (begin, first) = match initial {
            Some(initial) => (0.into(), initial),
            None => (1.into(), x.narrowed(axis, 0, 1)),
        };
        let ranges =
            Ranges { axis, begin, end, layout: &Layout::dense_like(&shape, &[x.strides()]) };
        let total = ranges.fold(&step(self, dtype, dtype, &sources), &[first], &sources)?.remove(0);
        if is_kept { Ok(total) } else { total.squeeze(axis) }
    }

    fn running(self, x: &Array, axis: isize, dtype: Option<DType>) -> Result<Array> {
        let (dtype, axis) = (self.total_dtype(x, dtype)?, resolve_axis(axis, x.ndim())?);
        if !self.is_reorderable() {
            return running_in_order(&step(self, dtype, dtype, &[x]), x, axis);
        } else if let Some(reducer) = self.reducer(dtype) {
            return x.accumulate(reducer, axis.into(), dtype);
        }
        let (x, fold) = (x.view().into_dtype(dtype)?, Joining::new(self, dtype).fold);
        let lift = |builder: &mut Builder, x: &[_]| vec![builder.cast(x[0], dtype.widened())];
        let totals =
            scan(&[&x], axis.into(), fold, &[dtype], lift, |_, total| total.into())?.remove(0);
        // The first stays as it is, whatever meeting the identity would make of it.
        let first = |array: &Array| array.narrowed(axis, 0, x.shape()[axis].min(1));
        first(&totals).overwrite(first(&x).into()).map(|()| totals)
    }
}
