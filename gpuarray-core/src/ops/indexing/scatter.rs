//! Writes through index arrays, whose indices may repeat.
//!
//! Distinct indices need only a plain scatter, and most sums and integer extremes go by atomics.
//! For the rest a stable sort brings equal offsets together, so that one thread writes each, with the
//! same bits each run.

use super::selection::{Pick, Selection};
use crate::array::{Array, Operand, Term};
use crate::dtype::{Constant, DType};
use crate::error::Result;
use crate::expr::{AnyOp, BinaryOp, Builder, Fold, Reg, Ufunc};
use crate::graph::{Expansion, Primitive, Prologue};
use crate::layout::{Dims, Layout, Order, reach};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::reductions::joining::Joining;
use crate::ops::reductions::ranges::{Ranges, along, step};
use crate::ops::reductions::scaled::apply_product;
use crate::ops::reductions::scan::scan;
use crate::task::{Accumulate, Task};

/// `value` as an array of `dtype` on the device of `target`.
pub(crate) fn as_array(target: &Array, value: Term, dtype: DType) -> Result<Array> {
    match value {
        Term::Array(array) if array.dtype() == dtype => Ok(array.view()),
        Term::Array(array) => array.cast(dtype),
        Term::Scalar(scalar) => target.device().filled_with(scalar, dtype),
    }
}

/// How a function updates an array.
#[derive(Clone, Copy)]
struct Update {
    op: Ufunc,
    /// What it computes in.
    dtype: DType,
    /// The function by which the values for one element may first be joined into one.
    joiner: Option<Ufunc>,
}

impl Update {
    fn new(op: Ufunc, target: &Array, value: Option<Term>) -> Result<Self> {
        let terms = Vec::from_iter([Term::Array(target)].into_iter().chain(value));
        // This refuses the scalars that a plain call would.
        op.to_call(&terms)?;
        let (mut dtype, own) = (op.computes_in(&terms)?, target.dtype());
        let joiner = match op {
            Ufunc::Subtract => Ufunc::Add,
            Ufunc::Divide => Ufunc::Multiply,
            _ => op,
        };
        // The low bits of these results depend only on the low bits of the operands.
        let wraps =
            [Ufunc::Add, Ufunc::Multiply, Ufunc::BitwiseAnd, Ufunc::BitwiseOr, Ufunc::BitwiseXor];
        if dtype.is_integer() && own.is_integer() && wraps.contains(&joiner) {
            dtype = own;
        }
        // Any other cast back changes what the next value meets by more than a rounding.
        let keeps = dtype == own || dtype.is_inexact() && dtype.kind() == own.kind();
        Ok(Self { op, dtype, joiner: (keeps && joiner.is_reorderable()).then_some(joiner) })
    }

    fn value_dtype(self) -> DType {
        self.op.row().operand_dtypes(self.dtype).last().unwrap_or(self.dtype)
    }
}

impl Selection {
    /// `selection = value`, or `selection op= value` with the result cast back by any means.
    pub fn write(&self, op: Option<Ufunc>, value: Operand) -> Result<()> {
        let (target, shape) = (&self.array, self.shape());
        target.check_writable()?;
        let (value, update) = match op {
            Some(op) => {
                let update = Update::new(op, target, Some(value.term()))?;
                (value, Some(update))
            }
            None => (value.without_extra_axes(shape.len()), None),
        };
        let dtype = update.map_or(target.dtype(), Update::value_dtype);
        let values = as_array(target, value.term(), dtype)?;
        drop(value);
        values.check_on(target.device())?;
        let spread = values.layout().broadcast_to(&shape)?;
        let offsets = self.checked_offsets()?;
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
            Some(Ufunc::Add) if self.is_atomic(dtype) => self.accumulate(&offsets, &values),
            Some(Ufunc::Subtract) if self.is_atomic(dtype) => {
                self.accumulate(&offsets, &f::negative(&values)?)
            }
            Some(Ufunc(AnyOp::Binary(op)))
                if self.goes_in_turn(op, dtype) || self.keeps_extremes(op, dtype) =>
            {
                update_at(op, &self.array, &self.spread(&offsets)?, &values)
            }
            _ => self.put_sorted(update, &offsets, Some(&values)),
        }
    }

    /// Applies a function of one operand to each element, once for each time that it is picked.
    pub fn map(&self, op: Ufunc) -> Result<()> {
        self.array.check_writable()?;
        let (update, offsets) = (Update::new(op, &self.array, None)?, self.checked_offsets()?);
        match self.shape().contains(&0) {
            true => Ok(()),
            false if self.is_distinct() => self.put(Some(op), &offsets, Vec::new(), None),
            false => self.put_sorted(Some(update), &offsets, None),
        }
    }

    /// Writes where `chosen`, or everywhere. No two of those writes give one element two values.
    /// The values have one part, the two of a scaled product, or none for a function of one operand.
    fn put(
        &self,
        op: Option<Ufunc>,
        offsets: &Array,
        mut parts: Vec<Array>,
        chosen: Option<Array>,
    ) -> Result<()> {
        let values = match op {
            None => parts.remove(0),
            Some(Ufunc(AnyOp::Binary(op))) if parts.len() == 2 => {
                apply_product(op, &self.old(offsets)?, &parts)?
            }
            Some(op) => {
                parts.insert(0, self.old(offsets)?);
                op.of(&Vec::from_iter(parts.iter().map(Term::Array)))?
            }
        };
        drop(parts);
        let chosen =
            chosen.map_or_else(|| self.array.device().filled_with(true.into(), DType::Bool), Ok)?;
        let chosen = chosen.broadcast_to(values.shape())?;
        self.array.scatter_unchecked(&chosen, &self.spread(offsets)?, &values)
    }

    fn old(&self, offsets: &Array) -> Result<Array> {
        self.array.gather_unchecked(&self.spread(offsets)?)
    }

    fn is_atomic(&self, dtype: DType) -> bool {
        let size = dtype.real_part().itemsize();
        dtype == self.array.dtype()
            && (size == 4 || size == 8 && self.array.device().info().has_64_bit_atomics)
    }

    /// Whether atomics can do it. The extremes of integers depend on no order.
    fn keeps_extremes(&self, op: BinaryOp, dtype: DType) -> bool {
        matches!((op, dtype), (BinaryOp::Minimum | BinaryOp::Maximum, DType::I32 | DType::I64))
            && self.is_atomic(dtype)
    }

    /// Whether one thread can apply the values as NumPy's loop does. A task may reorder its axes.
    fn goes_in_turn(&self, op: BinaryOp, dtype: DType) -> bool {
        use DType::{F32, F64};
        let has_loop = match op {
            BinaryOp::Multiply | BinaryOp::Divide => {
                matches!(dtype, F32 | F64) && self.picked.len() == 1
            }
            BinaryOp::Minimum | BinaryOp::Maximum => matches!(dtype, F32 | F64),
            _ => false,
        };
        has_loop && dtype == self.array.dtype() && self.array.device().info().accumulates_in_turn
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

    fn put_sorted(
        &self,
        update: Option<Update>,
        offsets: &Array,
        values: Option<&Array>,
    ) -> Result<()> {
        let (low, high) = reach(self.array.shape(), self.array.strides());
        let key_dtype =
            if high.abs_diff(low) <= u32::MAX as usize { DType::U32 } else { DType::U64 };
        let keys = f::subtract(offsets.reshape(-1)?, low)?.cast(key_dtype)?;
        let (keys, order) = keys.sort_with_indices(0, false)?;
        let offsets = f::add(keys.cast(DType::I64)?, low)?;

        // The values as one row for each offset, in the order of the offsets.
        let picked_axes: Vec<_> = (self.place..self.place + self.picked.len()).collect();
        let rows: Dims = [keys.size()].iter().chain(&self.rest.shape).copied().collect();
        let sorted = |values: &Array| {
            let values = values.moveaxis(&picked_axes[..], Vec::from_iter(0..picked_axes.len()))?;
            values.reshape(&rows[..])?.gather_along(&order)
        };
        let values = values.map(sorted).transpose()?;
        let as_column = |vector: Array| along(&vector, 0, rows.len());
        let starts = || differs_from_neighbour(&keys, -1);
        let ends = differs_from_neighbour(&keys, 1)?;
        let pick = Pick::Offsets { offsets: offsets.view(), are_distinct: false };
        let sorted = Selection::new(self.array.view(), self.rest.clone(), 0, vec![pick])?;
        let (op, parts) = match (update, values) {
            (None, values) => (None, Vec::from_iter(values)),
            (Some(Update { op, joiner: Some(joiner), .. }), Some(values)) => {
                let starts = as_column(starts()?).broadcast_to(&rows[..])?;
                (Some(op), combine_runs(joiner, &starts, &values)?)
            }
            (Some(Update { op, dtype, .. }), values) => {
                // The last of each run walks it. The others have nothing to do.
                let place = keys.device().linear(keys.shape(), 0, &[1])?;
                let begin = as_column(select(&starts()?, &place, 0)?.cumulative_max(0)?).into();
                let end = as_column(select(&ends, f::add(&place, 1)?, 0)?).into();
                let ranges =
                    Ranges { axis: 0, begin, end, layout: &Layout::contiguous(&rows, Order::C) };
                let sources = Vec::from_iter(&values);
                let step = step(op, dtype, self.array.dtype(), &sources);
                (None, ranges.fold(&step, &[sorted.old(&offsets)?], &sources)?)
            }
        };
        sorted.put(op, &offsets, parts, Some(as_column(ends)))
    }
}

/// Updates `target` with `values` at `offsets`, which have their shape and may repeat.
pub(super) fn update_at(
    op: BinaryOp,
    target: &Array,
    offsets: &Array,
    values: &Array,
) -> Result<()> {
    target.scatter(UpdateAt(op, values.shape().into(), target.shape().into()), &[offsets, values])
}

/// Takes offsets and values of the first shape, for a target of the second.
#[derive(Hash)]
struct UpdateAt(BinaryOp, Dims, Dims);

impl Primitive for UpdateAt {
    fn name(&self) -> &'static str {
        "at"
    }

    fn expand(&self, into: &mut Expansion) {
        let (Self(op, shape, extents), Prologue { stage, values }) = (self, into.prologue());
        let task =
            Accumulate::new(*op, shape, stage, [values[0], values[1]], (&into.result(), extents));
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

/// For each row, the rows since the last of `starts`, joined. A product of floats comes as the
/// significand and exponent, since only the target may bring it into range.
fn combine_runs(joiner: Ufunc, starts: &Array, values: &Array) -> Result<Vec<Array>> {
    let joining = Joining::new(joiner, values.dtype());
    let of_run = &joining.fold;
    let (parts, dtypes): (_, Vec<_>) = (of_run.identity.len(), of_run.dtypes().collect());

    // An accumulator is a total, and whether a run starts within what it covers.
    let mut builder = Builder::default();
    let [a, b] = [(); 2].map(|()| builder.arguments(of_run.dtypes().chain([DType::Bool])));
    let joined = of_run.combine_in(&mut builder, &a[..parts], &b[..parts]);
    let mut state: Vec<_> = (0..parts).map(|k| builder.select(b[parts], b[k], joined[k])).collect();
    state.push(builder.binary(BinaryOp::BitwiseOr, a[parts], b[parts]));
    let identity = [&of_run.identity[..], &[Constant::cast(false, DType::Bool)]].concat();
    let fold = Fold { identity, combine: builder.finish(state).0, kinds: Vec::new() };
    let lift = |builder: &mut Builder, elements: &[Reg]| {
        let dtypes = dtypes.iter().chain(&[DType::Bool]);
        elements.iter().zip(dtypes).map(|(&element, &dtype)| builder.cast(element, dtype)).collect()
    };
    let inputs = joining.parts(values)?;
    let inputs = Vec::from_iter(inputs.iter().chain([starts]));
    scan(&inputs, 0.into(), fold, &dtypes, lift, move |_, state| state[..parts].into())
}
