//! Binary search in a sorted array. It is an elementwise program, with a gather for each step.

use crate::array::{Array, Operand, Term};
use crate::dtype::{Constant, DType, Kind, Scalar};
use crate::error::{During, Result, bail};
use crate::expr::{BinaryOp, Builder, Reg};
use crate::graph::{Applied, Expansion, Fusing, Primitive, Prologue};
use crate::layout::{Dims, Layout, Order, Tuple};
use crate::ops::elementwise::functions as f;
use crate::ops::function::Function;
use crate::task::{self, Map, StageBuilder, Task};
use crate::{Complex, with_element};

/// A program's steps are a multiple of this, so that nearby lengths share a kernel.
const STEP_CLASS: usize = 6;
/// For so many values, it pays to prepare what they are looked up in.
const MANY_VALUES: usize = 1 << 17;

/// Where [`Array::searchsorted`] puts a value among elements equal to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Side {
    /// Before them.
    #[default]
    Left,
    /// After them.
    Right,
}

/// # Sorting: searching
impl Array {
    /// The i64 positions at which `values` would keep this array sorted, like `numpy.searchsorted`.
    ///
    /// The array must be in the order of [`sort`](Self::sort), or the positions mean nothing.
    /// Both sides are compared in their common dtype. A scalar is never rounded to the array's.
    ///
    /// # Errors
    /// If the array is not 1-D, or the devices differ.
    ///
    /// ```
    /// use gpuarray::Side;
    /// let cpu = gpuarray::device("cpu")?;
    /// let (a, values) = (cpu.from_slice(&[1, 2, 2, 5])?, cpu.from_slice(&[2.0, 4.5, 9.0])?);
    /// assert_eq!(a.searchsorted(&values, Side::Left)?.to_vec::<i64>()?, [1, 3, 4]);
    /// assert_eq!(a.searchsorted(2, Side::Right)?.item::<i64>()?, 3);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn searchsorted<'a>(&self, values: impl Into<Operand<'a>>, side: Side) -> Result<Array> {
        let search = || {
            if self.ndim() != 1 {
                bail!(Shape, "the sorted array must be 1-D, not of shape {}", Tuple(self.shape()));
            }
            self.search(&self.counterpart(&values.into())?, Answer::Position(side))
        };
        search().during("searchsorted")
    }

    /// Whether each element equals one of `test_elements`, like `numpy.isin`. NaN equals nothing.
    ///
    /// # Errors
    /// If the devices differ.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let (a, wanted) = (cpu.from_slice(&[0, 2, 4, 6])?, cpu.from_slice(&[4u8, 1, 2])?);
    /// assert_eq!(a.isin(&wanted)?.to_vec::<bool>()?, [false, true, true, false]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "in1d")]
    pub fn isin<'a>(&self, test_elements: impl Into<Operand<'a>>) -> Result<Array> {
        self.counterpart(&test_elements.into()).and_then(|set| self.is_among(&set)).during("isin")
    }

    fn is_among(&self, set: &Array) -> Result<Array> {
        let common = self.dtype().promote(set.dtype());
        if common.is_inexact() && self.dtype().is_integer() && set.dtype().is_integer() {
            // A u64 and a signed integer can be equal only where i64 holds both.
            let signed = self.cast(DType::I64)?;
            let is_found = signed.is_among(&set.cast(DType::I64)?)?;
            return f::logical_and(is_found, f::greater_equal(signed, 0)?);
        }
        if common.is_integer()
            && let Some(found) = self.is_in_table(set)?
        {
            return Ok(found);
        }
        // A cast to the common dtype keeps the order.
        set.reshape(-1)?.sort(0)?.search(self, Answer::Presence)
    }

    /// For many integers on the CPU, where a gather is slow and a wait is free: one look in a table of
    /// the set's range, unless that would outgrow them.
    fn is_in_table(&self, set: &Array) -> Result<Option<Array>> {
        let device = self.device();
        if device.info().compiles_kernels() || self.size() < MANY_VALUES || set.size() == 0 {
            return Ok(None);
        }
        // A copy, which no other thread can change once it has been measured.
        let set = set.cast(DType::I64)?.try_copy(Order::C)?.reshape(-1)?;
        let [least, greatest] = [set.min(..)?, set.max(..)?];
        let least = least.item::<i64>()?;
        let span = greatest.item::<i64>()?.abs_diff(least);
        if span > 4 * (self.size() + set.size()) as u64 {
            return Ok(None);
        }
        // Each end has a place for all that lies beyond it.
        let table = device.zeros(span as usize + 3, DType::Bool)?;
        let places = |x: &Array| f::subtract(x.cast(DType::I64)?, least.wrapping_sub(1));
        table.at([places(&set)?.into()]).set(true)?;
        table.gather_clamped(&places(self)?)?.try_contiguous(Order::C).map(Some)
    }

    /// The other operand as an array. A scalar takes this array's dtype only if that holds it.
    fn counterpart(&self, other: &Operand) -> Result<Array> {
        match other.term() {
            Term::Array(array) => array.check_on(self.device()).map(|()| array.view()),
            Term::Scalar(scalar) => {
                let dtypes = [self.dtype(), scalar.default_dtype(), DType::U64];
                let dtype = dtypes.into_iter().find(|&dtype| holds(dtype, scalar));
                self.device().filled_with(scalar, self.inferred(dtype.unwrap_or(DType::F64)))
            }
        }
    }

    /// Looks up each of `values` in this sorted 1-D array.
    fn search(&self, values: &Array, answer: Answer) -> Result<Array> {
        let (device, shape) = (self.device(), values.shape());
        let common = self.promoted(values.dtype());
        let dtype = if answer == Answer::Presence { DType::Bool } else { DType::I64 };

        if self.size() == 0 {
            return device.zeros(shape, dtype);
        }
        let is_real_float = common.kind() == Kind::Float;
        if is_real_float
            && answer != Answer::Presence
            && values.size() >= MANY_VALUES.max(self.size())
        {
            return self.order_keys(common)?.search(&values.order_keys(common)?, answer);
        }
        let (length, stride) = (self.size(), self.strides()[0]);
        let lookup = Lookup { shape: shape.into(), common, length, stride, answer };
        let result = (dtype, Layout::contiguous(shape, Order::C));
        let applied = Applied::new(lookup, &[&[values]], Fusing::Inputs, [result]);
        Ok(applied.defer(&[values], &[self])?.remove(0))
    }

    /// Unsigned integers in the order that the elements have as the real `dtype`.
    fn order_keys(&self, dtype: DType) -> Result<Array> {
        let keys = Function::new(&[dtype], &[], |scope| {
            vec![scope.arguments[0].with(|expr| expr.order_key(scope.arguments[0].reg, false))]
        });
        Ok(keys.apply((self.device(), self.shape()), &[self.into()], &[])?.remove(0))
    }
}

/// Takes values of `shape`, and as a source the sorted array.
#[derive(Hash)]
struct Lookup {
    shape: Dims,
    /// What both are compared as.
    common: DType,
    length: usize,
    stride: isize,
    answer: Answer,
}

impl Primitive for Lookup {
    fn name(&self) -> &'static str {
        "searchsorted"
    }

    fn expand(&self, into: &mut Expansion) {
        let Prologue { mut stage, values } = into.prologue();
        let (value, sorted) = (stage.expr.cast(values[0], self.common), &into.sources[0]);
        let mut search = Search { stage, sorted, length: self.length, stride: self.stride, value };
        let found = match self.answer {
            Answer::Position(side) => search.position(side),
            Answer::Presence => search.presence(),
        };
        search.stage.write(into.result(), found);
        let map = Map::new(&self.shape, search.stage.finish(Vec::new()));
        into.tasks.push(Task::Map(map));
    }
}

/// Whether `scalar` becomes `dtype` unchanged.
fn holds(dtype: DType, scalar: Scalar) -> bool {
    match scalar {
        _ if scalar.promote(dtype) != dtype => false,
        Scalar::Int(whole) if dtype.is_integer() => {
            let (min, max) = dtype.integer_range();
            (min..=max).contains(&whole)
        }
        _ => {
            let stored: Scalar = with_element!(dtype, T => scalar.cast::<T>().into());
            let [a, b] = [stored, scalar].map(Scalar::cast::<Complex<f64>>);
            [(a.re, b.re), (a.im, b.im)].iter().all(|&(a, b)| a == b || b.is_nan())
        }
    }
}

#[derive(Clone, Copy, PartialEq, Hash)]
enum Answer {
    Position(Side),
    Presence,
}

/// Writes the program that looks for `value` in `sorted`, which is not empty.
struct Search<'a> {
    stage: StageBuilder,
    sorted: &'a task::Operand,
    length: usize,
    stride: isize,
    value: Reg,
}

impl Search<'_> {
    /// How many elements come before the value.
    fn position(&mut self, side: Side) -> Reg {
        let halvings = self.length.next_power_of_two().ilog2() as usize;
        let keys = |expr: &mut Builder, x| match expr.dtype(x).is_inexact() {
            true => expr.sort_key(x, false),
            false => vec![x],
        };
        let sought = keys(&mut self.stage.expr, self.value);
        let precedes = |search: &mut Self, position| {
            let element = search.element(position);
            let keys = keys(&mut search.stage.expr, element);
            comes_before(&mut search.stage.expr, &keys, &sought, side)
        };
        // The answer is within `low..=low + span`.
        let (mut low, mut span) = (self.stage.expr.constant(0, DType::I64), self.length);
        for steps_left in (0..halvings.max(1).next_multiple_of(STEP_CLASS)).rev() {
            // Spare steps move by 0. They come first, while all threads still read one address.
            let half = if steps_left < halvings { span / 2 } else { 0 };
            span -= half;
            let half = self.scalar(half);
            let middle = self.stage.expr.binary(BinaryOp::Add, low, half);
            let is_before = precedes(self, middle);
            low = self.stage.expr.select(is_before, middle, low);
        }
        let is_before = precedes(self, low);
        let step = self.stage.expr.cast(is_before, DType::I64);
        self.stage.expr.binary(BinaryOp::Add, low, step)
    }

    fn presence(&mut self) -> Reg {
        let (position, last) = (self.position(Side::Left), self.scalar(self.length - 1));
        let position = self.stage.expr.binary(BinaryOp::Minimum, position, last);
        let element = self.element(position);
        self.stage.expr.binary(BinaryOp::Equal, element, self.value)
    }

    /// The element at `position`, in the value's dtype.
    fn element(&mut self, position: Reg) -> Reg {
        let offset = match self.stride {
            1 => position,
            stride => {
                let stride = self.scalar(stride);
                self.stage.expr.binary(BinaryOp::Multiply, position, stride)
            }
        };
        let element = self.stage.gather(self.sorted, offset);
        self.stage.expr.cast(element, self.stage.expr.dtype(self.value))
    }

    fn scalar(&mut self, number: impl Into<Scalar>) -> Reg {
        self.stage.expr.scalar(Constant::cast(number, DType::I64))
    }
}

/// Whether an element with the keys `a` stays ahead of a value with the keys `b`.
fn comes_before(expr: &mut Builder, a: &[Reg], b: &[Reg], side: Side) -> Reg {
    if a.len() == 1 {
        let op = if side == Side::Left { BinaryOp::Less } else { BinaryOp::LessEqual };
        return expr.binary(op, a[0], b[0]);
    }
    let by_the_rest = comes_before(expr, &a[1..], &b[1..], side);
    let [is_tied, is_less] =
        [BinaryOp::Equal, BinaryOp::Less].map(|op| expr.binary(op, a[0], b[0]));
    expr.select(is_tied, by_the_rest, is_less)
}
