//! Running totals along an axis.

use num_complex::Complex;

use super::reduce::total_dtype;
use crate::array::{Array, Parts, run_task};
use crate::dtype::{Constant, DType};
use crate::error::{During, Result};
use crate::expr::{BinaryOp, Builder, Fold, Reducer, Reduction, Reg};
use crate::layout::{Integer, Layout, checked_size, resolve_axis};
use crate::task::{Lines, Scan, StageBuilder, Task};

/// The axis of a running total: a number such as `0` or `-1`, or one within [`Along::exclusive`].
#[derive(Clone, Copy, Debug)]
pub struct Along {
    axis: isize,
    exclusive: bool,
}

impl Along {
    /// The same axis, along which each total leaves out its own element. The first is then the
    /// total of nothing: 0 for a sum, 1 for a product, and the dtype's far end for an extreme.
    pub fn exclusive(axis: impl Into<Along>) -> Self {
        Self { exclusive: true, ..axis.into() }
    }
}

impl<I: Integer> From<I> for Along {
    fn from(axis: I) -> Self {
        Self { axis: axis.to_isize(), exclusive: false }
    }
}

/// Running totals. Each has the array's shape, and fails if the axis is out of range. As in NumPy,
/// a 0-d array counts as having one axis.
///
/// The `_as` forms cast each element to `dtype` and accumulate in it: NumPy's `dtype=`. f16 and
/// bf16 always accumulate in f32. Floats are grouped otherwise than by NumPy's one loop, so they
/// round and overflow differently, but in the same way on every run.
impl Array {
    /// The running sum, like `numpy.cumulative_sum`. Integers and `bool` sum in 64 bits.
    ///
    /// ```
    /// use gpuarray::Along;
    /// let a = gpuarray::device("cpu")?.from_slice(&[3u8, 255, 1])?;
    /// assert_eq!(a.cumulative_sum(0)?.to_vec::<u64>()?, [3, 258, 259]);
    /// assert_eq!(a.cumulative_sum(Along::exclusive(0))?.to_vec::<u64>()?, [0, 3, 258]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn cumulative_sum(&self, axis: impl Into<Along>) -> Result<Array> {
        self.cumulative_sum_as(axis, total_dtype(self.dtype()))
    }

    /// [`cumulative_sum`](Self::cumulative_sum) in `dtype`.
    pub fn cumulative_sum_as(&self, axis: impl Into<Along>, dtype: DType) -> Result<Array> {
        self.accumulate(Reducer::Sum, axis.into(), dtype).during("cumulative_sum")
    }

    /// The running product, like `numpy.cumulative_prod`. Integers and `bool` multiply in 64 bits.
    pub fn cumulative_prod(&self, axis: impl Into<Along>) -> Result<Array> {
        self.cumulative_prod_as(axis, total_dtype(self.dtype()))
    }

    /// [`cumulative_prod`](Self::cumulative_prod) in `dtype`.
    pub fn cumulative_prod_as(&self, axis: impl Into<Along>, dtype: DType) -> Result<Array> {
        self.accumulate(Reducer::Product, axis.into(), dtype).during("cumulative_prod")
    }

    /// The least element so far, or NaN from the first one on, like `numpy.minimum.accumulate`.
    pub fn cumulative_min(&self, axis: impl Into<Along>) -> Result<Array> {
        let reducer = Reducer::Extreme { greatest: false };
        self.accumulate(reducer, axis.into(), self.dtype()).during("cumulative_min")
    }

    /// The greatest element so far, or NaN from the first one on, like `numpy.maximum.accumulate`.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[2, 1, 5, 4, 9, 0])?.reshape((2, 3))?;
    /// assert_eq!(a.cumulative_max(-1)?.to_vec::<i32>()?, [2, 2, 5, 4, 9, 9]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn cumulative_max(&self, axis: impl Into<Along>) -> Result<Array> {
        let reducer = Reducer::Extreme { greatest: true };
        self.accumulate(reducer, axis.into(), self.dtype()).during("cumulative_max")
    }

    fn accumulate(&self, reducer: Reducer, along: Along, dtype: DType) -> Result<Array> {
        if self.ndim() == 0 {
            return self.reshape(1)?.accumulate(reducer, along, dtype);
        }
        let reduction = Reduction { reducer, dtype, length: self.size() };
        let mut fold = reduction.fold();
        // Only adding -0.0 changes nothing, but the sum of no elements is +0.0.
        let has_signed_zeros = reducer == Reducer::Sum && dtype.is_inexact();
        if has_signed_zeros {
            fold.identity = vec![Constant::cast(Complex::new(-0.0, -0.0), dtype.widened())];
        }
        let lift = |builder: &mut Builder, values: &[Reg]| reduction.lift(builder, values[0], None);
        scan(&[self], along, &fold, dtype, lift, |builder, state| {
            if !(has_signed_zeros && along.exclusive) {
                return state[0];
            }
            let zero = builder.constant(0, dtype.widened());
            builder.binary(BinaryOp::Add, state[0], zero)
        })
    }
}

/// Scans `inputs`, which have one shape, into a new array of `dtype`.
///
/// `lift` makes an accumulator of an element from each input, and `finish` makes the result of a
/// running total. `fold` need not be commutative, but its identity must be one on either side.
pub(crate) fn scan(
    inputs: &[&Array],
    along: Along,
    fold: &Fold,
    dtype: DType,
    lift: impl Fn(&mut Builder, &[Reg]) -> Vec<Reg>,
    finish: impl Fn(&mut Builder, &[Reg]) -> Reg,
) -> Result<Array> {
    let (device, shape) = (inputs[0].device(), inputs[0].shape());
    let axis = resolve_axis(along.axis, shape.len())?;
    device.info().check_dtype(dtype)?;
    checked_size(shape, dtype)?;
    let strides: Vec<_> = inputs.iter().map(|input| input.strides()).collect();
    let totals = device.allocate(Layout::dense_like(shape, &strides), dtype)?;
    run_task(inputs, &[], &[&totals], |Parts { mut load, values, mut targets, .. }| {
        let lifted = lift(&mut load.expr, &values);
        let mut store = StageBuilder::default();
        let state = store.expr.arguments(fold.dtypes());
        let total = finish(&mut store.expr, &state);
        store.write(targets.remove(0), total);
        let lines = Lines::new(shape, axis, load.finish(lifted), store.finish(Vec::new()));
        Task::Scan(Scan { lines, fold: fold.clone(), exclusive: along.exclusive })
    })?;
    Ok(totals)
}
