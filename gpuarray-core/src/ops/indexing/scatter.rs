//! Writes through index arrays, whose indices may repeat.
//!
//! Distinct indices need only a plain scatter, and most sums go by atomics. For the rest a stable
//! sort brings equal offsets together, so that one thread writes each, with the same bits each run.

use super::selection::{MANY_INDICES, Pick, Selection};
use crate::array::{Array, Operand, Term};
use crate::dtype::{Constant, DType};
use crate::error::Result;
use crate::expr::{BinaryOp, Builder, Fold, Reducer, Reduction, Reg};
use crate::graph::{Expansion, Primitive, Prologue};
use crate::layout::{Dims, reach};
use crate::ops::elementwise::{binary, functions as f, update_call};
use crate::ops::reductions::scaled::apply_product;
use crate::ops::reductions::scan::{running_fold, scan};
use crate::task::{Accumulate, Task};

/// `value` as an array of `dtype` on the device of `target`.
pub(super) fn as_array(target: &Array, value: Term, dtype: DType) -> Result<Array> {
    match value {
        Term::Array(array) if array.dtype() == dtype => Ok(array.view()),
        Term::Array(array) => array.cast(dtype),
        Term::Scalar(scalar) => target.device().filled_with(scalar, dtype),
    }
}

impl Selection {
    /// `selection = value`, or `selection op= value`.
    pub fn write(&self, op: Option<BinaryOp>, value: Operand) -> Result<()> {
        let (target, shape) = (&self.array, self.shape());
        target.check_writable()?;
        let (value, dtype) = match op {
            Some(op) => {
                let dtype = update_call(op, target, value.term())?.dtype;
                (value, dtype)
            }
            None => (value.without_extra_axes(shape.len()), target.dtype()),
        };
        let values = as_array(target, value.term(), dtype)?;
        drop(value);
        values.check_on(target.device())?;
        let spread = values.layout().broadcast_to(&shape)?;
        let offsets = self.checked_offsets()?;
        let takes_turns = op.is_some() && target.device().info().accumulates_in_turn;
        if takes_turns && offsets.size() >= MANY_INDICES {
            // One thread adds, so what all the threads can compute is not left to it.
            offsets.eval()?;
            values.eval()?;
        }
        let values = values.with_layout(spread);
        if values.size() == 0 {
            return Ok(());
        }

        let mut picked_axes = values.layout().axes().skip(self.place).take(self.picked.len());
        let is_uniform = picked_axes.all(|(extent, stride)| extent == 1 || stride == 0);
        drop(picked_axes);
        match op {
            None if is_uniform => self.put(None, &offsets, vec![values], None),
            _ if self.is_distinct() => self.put(op, &offsets, vec![values], None),
            Some(BinaryOp::Add) if self.adds_atomically(dtype) => {
                self.accumulate(&offsets, &values)
            }
            Some(BinaryOp::Subtract) if self.adds_atomically(dtype) => {
                self.accumulate(&offsets, &f::negative(&values)?)
            }
            Some(op @ (BinaryOp::Multiply | BinaryOp::Divide)) if self.goes_in_turn(dtype) => {
                update_at(op, &self.array, &self.spread(&offsets)?, &values)
            }
            _ => self.put_sorted(op, &offsets, &values),
        }
    }

    /// Writes where `chosen`, or everywhere. No two of those writes give one element two values.
    /// The values have one part, or the two of a scaled product.
    fn put(
        &self,
        op: Option<BinaryOp>,
        offsets: &Array,
        mut parts: Vec<Array>,
        chosen: Option<Array>,
    ) -> Result<()> {
        let old = || self.array.gather_unchecked(&self.spread(offsets)?);
        let values = match op {
            None => parts.remove(0),
            Some(op) if parts.len() == 1 => binary(op, old()?, parts.remove(0))?,
            Some(op) => apply_product(op, &old()?, &std::mem::take(&mut parts))?,
        };
        let chosen =
            chosen.map_or_else(|| self.array.device().filled_with(true.into(), DType::Bool), Ok)?;
        let chosen = chosen.broadcast_to(values.shape())?;
        self.array.scatter_unchecked(&chosen, &self.spread(offsets)?, &values)
    }

    fn adds_atomically(&self, dtype: DType) -> bool {
        let size = dtype.real_part().itemsize();
        dtype == self.array.dtype()
            && (size == 4 || size == 8 && self.array.device().info().has_64_bit_atomics)
    }

    /// Whether one thread can apply the values as NumPy's loop does. A task may reorder its axes.
    fn goes_in_turn(&self, dtype: DType) -> bool {
        let takes_turns = self.array.device().info().accumulates_in_turn;
        let is_plain = dtype == self.array.dtype() && matches!(dtype, DType::F32 | DType::F64);
        takes_turns && is_plain && self.picked.len() == 1
    }

    fn accumulate(&self, offsets: &Array, values: &Array) -> Result<()> {
        let spread = self.spread(offsets)?;
        if !values.dtype().is_complex() {
            return update_at(BinaryOp::Add, &self.array, &spread, values);
        }
        // Both parts go in one launch, so that a failure cannot leave only one of them added.
        // Squeezing leaves room for their axis.
        let split = |array: &Array| array.squeeze(..)?.expand_dims(-1);
        let parts = |array: &Array| split(array)?.reinterpret(array.dtype().real_part());
        let values = parts(values)?;
        let part = self.array.device().linear(&[2], 0, &[1])?;
        let spread = f::add(split(&f::multiply(spread, 2)?)?, part)?;
        update_at(BinaryOp::Add, &parts(&self.array)?, &spread, &values)
    }

    fn put_sorted(&self, op: Option<BinaryOp>, offsets: &Array, values: &Array) -> Result<()> {
        let (low, high) = reach(self.array.shape(), self.array.strides());
        let key_dtype =
            if high.abs_diff(low) <= u32::MAX as usize { DType::U32 } else { DType::U64 };
        let keys = f::subtract(offsets.reshape(-1)?, low)?.cast(key_dtype)?;
        let (keys, order) = keys.sort_with_indices(0, false)?;
        let offsets = f::add(keys.cast(DType::I64)?, low)?;

        // The values as one row for each offset, in the order of the offsets.
        let picked_axes: Vec<_> = (self.place..self.place + self.picked.len()).collect();
        let rows: Dims = [keys.size()].iter().chain(&self.rest.shape).copied().collect();
        let values =
            values.moveaxis(&picked_axes[..], (0..picked_axes.len()).collect::<Vec<_>>())?;
        let mut values = vec![values.reshape(&rows[..])?.gather_along(&order)?];
        let as_column = |flags: Array| {
            let shape: Vec<_> =
                (0..rows.len()).map(|axis| if axis == 0 { rows[0] } else { 1 }).collect();
            flags.reshape(shape)
        };
        if let Some(op) = op {
            let starts = as_column(differs_from_neighbour(&keys, -1)?)?.broadcast_to(&rows[..])?;
            values = combine_runs(op, &starts, &values[0])?;
        }
        let ends = as_column(differs_from_neighbour(&keys, 1)?)?;
        let pick = Pick::Offsets { offsets: offsets.view(), are_distinct: false };
        Selection::new(self.array.view(), self.rest.clone(), 0, vec![pick])?.put(
            op,
            &offsets,
            values,
            Some(ends),
        )
    }
}

/// Updates `target` with `values` at `offsets`, which have their shape and may repeat.
pub(super) fn update_at(
    op: BinaryOp,
    target: &Array,
    offsets: &Array,
    values: &Array,
) -> Result<()> {
    target.scatter(UpdateAt(op, values.shape().into()), &[offsets, values])
}

/// Takes offsets and values of this shape.
#[derive(Hash)]
struct UpdateAt(BinaryOp, Dims);

impl Primitive for UpdateAt {
    fn name(&self) -> &'static str {
        "at"
    }

    fn expand(&self, into: &mut Expansion) {
        let (Self(op, shape), Prologue { stage, values }) = (self, into.prologue());
        let task = Accumulate::new(*op, shape, stage, [values[0], values[1]], &into.result());
        into.tasks.push(Task::Accumulate(task));
    }
}

/// Whether each key differs from the one `step` further on, or has none there.
fn differs_from_neighbour(keys: &Array, step: isize) -> Result<Array> {
    let place = keys.device().linear(keys.shape(), step, &[1])?;
    let clamped = f::minimum(f::maximum(&place, 0)?, keys.size() - 1)?;
    f::logical_or(
        f::not_equal(keys, keys.gather_unchecked(&clamped)?)?,
        f::not_equal(place, clamped)?,
    )
}

/// For each row, what the rows since the last of `starts` come to as one operand of `op`. A product
/// of floats comes as the significand and exponent, since only the target may bring it into range.
fn combine_runs(op: BinaryOp, starts: &Array, values: &Array) -> Result<Vec<Array>> {
    let dtype = values.dtype().widened();
    let reducer = match op {
        BinaryOp::Add | BinaryOp::Subtract => Reducer::Sum,
        BinaryOp::Maximum => Reducer::Extreme { greatest: true },
        BinaryOp::Minimum => Reducer::Extreme { greatest: false },
        _ if dtype.is_inexact() => Reducer::ScaledProduct,
        _ => Reducer::Product,
    };
    let reduction = Reduction { reducer, dtype, length: values.size() };
    let of_run = running_fold(reduction);
    let (parts, dtypes): (_, Vec<_>) = (of_run.identity.len(), of_run.dtypes().collect());

    // An accumulator is a total, and whether a run starts within what it covers.
    let mut builder = Builder::default();
    let [a, b] = [(); 2].map(|()| builder.arguments(of_run.dtypes().chain([DType::Bool])));
    let joined = of_run.combine_in(&mut builder, &a[..parts], &b[..parts]);
    let mut state: Vec<_> = (0..parts).map(|k| builder.select(b[parts], b[k], joined[k])).collect();
    state.push(builder.binary(BinaryOp::BitwiseOr, a[parts], b[parts]));
    let identity = [&of_run.identity[..], &[Constant::cast(false, DType::Bool)]].concat();
    let fold = Fold { identity, combine: builder.finish(state).0, kinds: Vec::new() };
    let lift = move |builder: &mut Builder, element: &[Reg]| {
        [reduction.lift(builder, element[0], None), vec![element[1]]].concat()
    };
    scan(&[values, starts], 0.into(), fold, &dtypes, lift, move |_, state| state[..parts].into())
}
