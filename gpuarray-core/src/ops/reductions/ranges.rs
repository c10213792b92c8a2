//! Folds over ranges of an array's lines, as programs that loop. They are deferred, and fuse.

use std::sync::Arc;

use super::joining::Joining;
use super::reduce::fold_axes;
use crate::array::{Arg, Array, Operand};
use crate::dtype::{Constant, DType};
use crate::error::Result;
use crate::expr::BinaryOp::{Add, Less, Maximum, Minimum, Multiply};
use crate::expr::{Builder, Instr, Program, Regs, Ufunc};
use crate::layout::{Dims, Layout, Order};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::IndexMode;

/// Long ranges are covered by the totals of aligned blocks of 2 to this power, and so on up.
const BLOCK_BITS: usize = 5;
/// Each pass of a running fold fills in 2 to this power times as many of its results.
const REFINED_BITS: usize = 3;

/// One step of a fold by `ufunc`, which computes in `dtype`. It takes the total so far, of the
/// dtype `total`, and the next of each of `elements`: none, an operand, or that and whether it counts.
pub(crate) fn step(ufunc: Ufunc, dtype: DType, total: DType, elements: &[&Array]) -> Arc<Program> {
    let mut builder = Builder::default();
    let dtypes = [total].into_iter().chain(elements.iter().map(|array| array.dtype()));
    let arguments = builder.arguments(dtypes);
    let (operands, counts) = arguments.split_at(ufunc.nin());
    let next = ufunc.append(&mut builder, dtype, operands)[0];
    let next = builder.cast(next, total);
    let next = counts.first().map_or(next, |&counts| builder.select(counts, next, arguments[0]));
    builder.finish(vec![next]).0
}

/// The ranges `begin..end` along an axis, one for each element of a result with a dense `layout`.
/// The bounds are integers that broadcast to that, and count only as far as they lie within the axis.
pub(crate) struct Ranges<'a> {
    pub axis: usize,
    pub begin: Operand<'a>,
    pub end: Operand<'a>,
    pub layout: &'a Layout,
}

impl Ranges<'_> {
    /// What `step` makes of the state `first` and of each range's elements in turn. It takes the
    /// state's parts and an element of each of `sources`, which have the result's shape off the axis.
    ///
    /// One thread walks each range.
    pub fn fold(&self, step: &Program, first: &[Array], sources: &[&Array]) -> Result<Vec<Array>> {
        let (device, shape) = (first[0].device(), &self.layout.shape);
        let whole = |number: isize| Arg::Scalar(Constant::cast(number, DType::I64));
        let extent =
            sources.first().map_or(isize::MAX, |source| source.shape()[self.axis] as isize);
        let line_starts = |source: &&Array| source.line_starts(self.axis, shape);
        let starts: Vec<_> = sources.iter().map(line_starts).collect::<Result<_>>()?;

        let mut arguments = Vec::from_iter(first.iter().map(Arg::Array));
        for bound in [&self.begin, &self.end] {
            arguments.push(bound.term().to_arg(DType::I64)?);
        }
        arguments.push(whole(extent));
        for (starts, source) in starts.iter().zip(sources) {
            arguments.extend([Arg::Array(starts.array()), whole(source.strides()[self.axis])]);
        }
        let parts = &step.arguments[..first.len()];
        let results: Vec<_> = parts.iter().map(|&dtype| (dtype, self.layout.clone())).collect();
        Ok(device.apply(&walk(step, parts, sources), &arguments, sources, &results)?.into_vec())
    }

    /// The accumulators `first`, joined with those of each range of `x` in some order that depends
    /// only on the range. No thread takes more than a few blocks' worth from each level of totals,
    /// so ranges may differ in length or overlap at no cost.
    pub fn join(mut self, joining: &Joining, first: Vec<Array>, x: &Array) -> Result<Vec<Array>> {
        let (axis, layout, block) = (self.axis, self.layout, 1 << BLOCK_BITS);
        let (mut fold, mut state, mut level) = (joining.fold.clone(), first, joining.parts(x)?);
        let dtypes: Vec<_> = fold.dtypes().collect();
        loop {
            let (sources, blocks) = (Vec::from_iter(&level), level[0].shape()[axis] / block);
            if blocks < 2 {
                return self.fold(&fold.combine, &state, &sources);
            }
            let (begin, end) = (self.begin.term(), self.end.term());
            let low = f::bitwise_right_shift(f::add(begin, block - 1)?, BLOCK_BITS)?;
            let high = f::bitwise_right_shift(end, BLOCK_BITS)?;
            let has_blocks = f::less(&low, &high)?;
            let edge =
                |blocks| select(&has_blocks, f::bitwise_left_shift(blocks, BLOCK_BITS)?, end);
            for (begin, end) in
                [(begin.into(), edge(&low)?.into()), (edge(&high)?.into(), end.into())]
            {
                state =
                    Ranges { axis, begin, end, layout }.fold(&fold.combine, &state, &sources)?;
            }

            let mut shape = Dims::from_slice(level[0].shape());
            shape[axis] = block;
            shape.insert(axis, blocks);
            let split = |(part, &dtype): (&Array, _)| {
                part.narrowed(axis, 0, blocks * block).reshape(&shape[..])?.into_dtype(dtype)
            };
            let split: Vec<_> = level.iter().zip(&dtypes).map(split).collect::<Result<_>>()?;
            level = fold_axes(&Vec::from_iter(&split), &(axis + 1).into(), &fold, &dtypes)?;
            // Some kinds are only for the accumulators of single elements.
            fold.kinds.clear();
            (self.begin, self.end) = (low.into(), high.into());
        }
    }
}

/// The loop around `step`. It takes the state's `parts`, a range's two bounds and the axis's extent,
/// and for each source the offset of the line and the stride along it.
fn walk(step: &Program, parts: &[DType], sources: &[&Array]) -> Arc<Program> {
    let mut builder = Builder::default();
    let mut first = builder.arguments(parts.iter().copied());
    let numbers = builder.arguments(std::iter::repeat_n(DType::I64, 3 + 2 * sources.len()));
    let [zero, one] = [0, 1].map(|number| builder.constant(number, DType::I64));
    let end = builder.binary(Minimum, numbers[1], numbers[2]);
    first.push(builder.binary(Maximum, numbers[0], zero));

    let variables = builder.start_loop(&first);
    let (state, place) = (&variables[..parts.len()], variables[parts.len()]);
    let goes_on = builder.binary(Less, place, end);
    builder.leave_unless(goes_on);
    // An element that has finished may be taken through more rounds.
    let valid = builder.select(goes_on, place, zero);
    let mut arguments = Regs::from(state);
    for (slot, (source, line)) in sources.iter().zip(numbers[3..].chunks(2)).enumerate() {
        let along = builder.binary(Multiply, valid, line[1]);
        let offset = builder.binary(Add, line[0], along);
        arguments.push(builder.push(Instr::Gather(slot, offset), source.dtype()));
    }
    let mut next = builder.call(step, &arguments);
    next.push(builder.binary(Add, place, one));
    builder.end_loop(goes_on, &variables, &next);
    builder.finish(state.into()).0
}

/// A vector as an array that varies only along `axis` of `ndim`.
pub(crate) fn along(vector: &Array, axis: usize, ndim: usize) -> Array {
    vector.with_axes(vector.layout().axes().chain((axis + 1..ndim).map(|_| (1, 0))))
}

/// Every total of a fold from left to right along `axis`, whose `step` takes one element.
///
/// A program stores only what its loop ends with. So a first pass finds a few evenly spaced totals,
/// and each later one goes on from those to more. Every total comes of the same steps in the same
/// order, however often they are repeated.
pub(super) fn running_in_order(step: &Program, x: &Array, axis: usize) -> Result<Array> {
    let (extent, dtype) = (x.shape()[axis], step.arguments[0]);
    if x.size() == 0 {
        return x.cast(dtype);
    }
    // The first passes are small, but walk every element before the last asks for its memory.
    x.device().info().check_fits(x.size().saturating_mul(dtype.itemsize()))?;
    let mut totals = x.narrowed(axis, 0, 1).cast(dtype)?;
    let passes = (extent.next_power_of_two().ilog2() as usize).div_ceil(REFINED_BITS);
    for spacing in (0..passes).rev().map(|pass| 1usize << (pass * REFINED_BITS)) {
        let mut shape = Dims::from_slice(x.shape());
        shape[axis] = extent.div_ceil(spacing);
        let place = x.device().linear(&shape[axis..=axis], 0, &[1])?;
        let known = f::bitwise_right_shift(&place, REFINED_BITS)?;
        let after = |place, spacing| f::add(f::multiply(along(place, axis, x.ndim()), spacing)?, 1);
        let (begin, end) = (after(&known, spacing << REFINED_BITS)?, after(&place, spacing)?);
        // `take` gives C order, which all but the last result may as well keep.
        let layout = &match spacing {
            1 => Layout::dense_like(&shape, &[x.strides()]),
            _ => Layout::contiguous(&shape, Order::C),
        };
        let first = totals.take(&known, axis as isize, IndexMode::Clip)?;
        let ranges = Ranges { axis, begin: begin.into(), end: end.into(), layout };
        totals = ranges.fold(step, &[first], &[x])?.remove(0);
    }
    Ok(totals)
}
