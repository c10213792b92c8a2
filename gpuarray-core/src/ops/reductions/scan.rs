//! Running totals along an axis.

use std::sync::Arc;

use num_complex::Complex;
use smallvec::smallvec;

use super::reduce::total_dtype;
use crate::array::Array;
use crate::dtype::{Constant, DType};
use crate::error::{During, Result};
use crate::expr::{BinaryOp, Builder, Fold, Program, Reducer, Reduction, Reg, Regs, Scaled};
use crate::graph::{Applied, Expansion, Fusing, Primitive, Prologue};
use crate::layout::{Dims, Integer, Layout, resolve_axis};
use crate::task::{Lines, Scan, Stepping, Task};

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

    pub(crate) fn moved_to(self, axis: usize) -> Self {
        Self { axis: axis as isize, ..self }
    }
}

impl<I: Integer> From<I> for Along {
    fn from(axis: I) -> Self {
        Self { axis: axis.to_isize(), exclusive: false }
    }
}

/// # Reductions: running totals
///
/// Each has the array's shape, and fails if the axis is out of range. As in NumPy,
/// a 0-d array counts as having one axis.
///
/// The `_as` forms cast each element to `dtype` and accumulate in it: NumPy's `dtype=`. f16 and
/// bf16 always accumulate in f32. Floats are grouped otherwise than by NumPy's one loop, so they
/// round differently, but in the same way on every run. A sum of non-negative numbers never falls,
/// a zero leaves it as it is, and a product stays in range wherever NumPy's does.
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
    #[doc(alias("cumsum", "accumulate_axis_inplace"))]
    pub fn cumulative_sum(&self, axis: impl Into<Along>) -> Result<Array> {
        self.cumulative_sum_as(axis, total_dtype(self.dtype()))
    }

    /// [`cumulative_sum`](Self::cumulative_sum) in `dtype`.
    pub fn cumulative_sum_as(&self, axis: impl Into<Along>, dtype: DType) -> Result<Array> {
        self.accumulate(Reducer::Sum, axis.into(), dtype).during("cumulative_sum")
    }

    /// The running product, like `numpy.cumulative_prod`. Integers and `bool` multiply in 64 bits.
    #[doc(alias = "cumprod")]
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

    pub(super) fn accumulate(&self, reducer: Reducer, along: Along, dtype: DType) -> Result<Array> {
        if self.ndim() == 0 {
            return self.reshape(1)?.accumulate(reducer, along, dtype);
        }
        let reduction = Reduction { reducer, dtype, length: self.size() };
        let has_signed_zeros = reducer == Reducer::Sum && dtype.is_inexact();
        let lift =
            move |builder: &mut Builder, values: &[Reg]| reduction.lift(builder, values[0], None);
        let finish = move |builder: &mut Builder, state: &[Reg]| {
            if !(has_signed_zeros && along.exclusive) {
                return smallvec![state[0]];
            }
            // The sum of no elements is +0.0.
            let zero = builder.constant(0, dtype.widened());
            smallvec![builder.binary(BinaryOp::Add, state[0], zero)]
        };
        let mut scanning = Scanning::new(&[self], along, running_fold(reduction), lift, finish)?;
        if reducer == Reducer::Product && dtype.is_inexact() {
            scanning.keep_exponents_apart(dtype.widened());
        }
        Ok(scanning.defer(&[self], &[dtype])?.remove(0))
    }
}

/// The reduction's fold, with an identity that leaves every bit of a total as it is.
pub(crate) fn running_fold(reduction: Reduction) -> Fold {
    let (mut fold, dtype) = (reduction.fold(), reduction.dtype.widened());
    if reduction.reducer == Reducer::Sum && dtype.is_inexact() {
        fold.identity = vec![Constant::cast(Complex::new(-0.0, -0.0), dtype)];
    }
    fold
}

/// Scans `inputs`, which have one shape, into a new array for each of `dtypes`.
///
/// `lift` makes an accumulator of an element from each input, and `finish` makes the results of a
/// running total. `fold` need not be commutative, but its identity must be one on either side.
pub(crate) fn scan(
    inputs: &[&Array],
    along: Along,
    fold: Fold,
    dtypes: &[DType],
    lift: impl Fn(&mut Builder, &[Reg]) -> Vec<Reg>,
    finish: impl Fn(&mut Builder, &[Reg]) -> Regs,
) -> Result<Vec<Array>> {
    Scanning::new(inputs, along, fold, lift, finish)?.defer(inputs, dtypes)
}

#[derive(Hash)]
struct Scanning {
    shape: Dims,
    axis: usize,
    exclusive: bool,
    /// Of what `lift` gives and `finish` takes.
    fold: Fold,
    /// The fold for stretches of a line and the way back from it, where `fold` will not do.
    of_stretches: Option<(Fold, Arc<Program>)>,
    lift: Arc<Program>,
    finish: Arc<Program>,
}

impl Scanning {
    fn new(
        inputs: &[&Array],
        along: Along,
        fold: Fold,
        lift: impl Fn(&mut Builder, &[Reg]) -> Vec<Reg>,
        finish: impl Fn(&mut Builder, &[Reg]) -> Regs,
    ) -> Result<Self> {
        let (shape, axis) = (inputs[0].shape().into(), resolve_axis(along.axis, inputs[0].ndim())?);
        let lift = function(inputs.iter().map(|input| input.dtype()), lift);
        let finish = function(fold.dtypes(), |builder, state| finish(builder, state).into_vec());
        Ok(Self { shape, axis, exclusive: along.exclusive, fold, of_stretches: None, lift, finish })
    }

    /// For a product of `dtype`, where a stretch can overflow although no running total does.
    fn keep_exponents_apart(&mut self, dtype: DType) {
        let mut builder = Builder::default();
        let value = Scaled::arguments(&mut builder, dtype).value(&mut builder);
        self.of_stretches = Some((Scaled::fold(dtype), builder.finish(vec![value]).0));
    }

    fn defer(self, inputs: &[&Array], dtypes: &[DType]) -> Result<Vec<Array>> {
        let strides: Vec<_> = inputs.iter().map(|input| input.strides()).collect();
        let layout = Layout::dense_like(&self.shape, &strides);
        let results = dtypes.iter().map(|&dtype| (dtype, layout.clone()));
        Ok(Applied::new(self, &[inputs], Fusing::Full, results).defer(inputs, &[])?.into_vec())
    }
}

/// The program that `body` writes for arguments of these dtypes. It takes no scalar.
fn function(
    dtypes: impl Iterator<Item = DType>,
    body: impl Fn(&mut Builder, &[Reg]) -> Vec<Reg>,
) -> Arc<Program> {
    let mut builder = Builder::default();
    let arguments = builder.arguments(dtypes);
    let results = body(&mut builder, &arguments);
    builder.finish(results).0
}

impl Primitive for Scanning {
    fn name(&self) -> &'static str {
        "scan"
    }

    fn results(&self, epilogue: &mut Builder) -> Regs {
        let state = epilogue.arguments(self.fold.dtypes());
        epilogue.call(&self.finish, &state)
    }

    fn expand(&self, into: &mut Expansion) {
        let Prologue { mut stage, values } = into.prologue();
        let lifted = stage.expr.call(&self.lift, &values).into_vec();
        let lines = Lines::new(&self.shape, self.axis, stage.finish(lifted), into.epilogue());
        let (fold, stepping) = match self.of_stretches.clone() {
            Some((wide, resume)) => (wide, Some(Stepping { fold: self.fold.clone(), resume })),
            None => (self.fold.clone(), None),
        };
        into.tasks.push(Task::Scan(Scan { lines, fold, stepping, exclusive: self.exclusive }));
    }
}
