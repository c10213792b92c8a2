//! The search by a lower envelope of parabolas, in n log n steps for a line of any content.
//!
//! Take two adjacent blocks of a line. As an element moves along, the later block only gains on the
//! earlier, so one *crossover* says which of them is nearer. Blocks pair up as a binary tree, and
//! each crossover is kept at the place where the later block starts. Bisection finds it, from those
//! of smaller blocks.

use gpuarray_core::internal::{Formula, Function, Scope, positions, repeat_while};
use gpuarray_core::{Array, Index, Operand, Order, Result};

use super::{Nearest, Search};
use crate::ndimage::cache::cached;
use crate::ndimage::grid::{coordinates, dense_strides, position_dtype, slice_along};

pub(super) fn search(squares: &Array, search: Search) -> Result<Nearest> {
    let Search { axis, weight, wants_places, .. } = search;
    let (device, shape, dtype) = (squares.device(), squares.shape(), squares.dtype());
    let (extent, index) = (shape[axis], position_dtype(squares.size()));
    let squares = squares.contiguous(Order::C);
    squares.eval()?;
    let crossovers = device.zeros(shape, index)?;
    let mut strides = dense_strides(shape);
    let stride = std::mem::take(&mut strides[axis]);
    let apply = |function: &Function, places: Array, block: usize| {
        let mut shape = shape.to_vec();
        shape[axis] = places.size();
        let starts = positions(device, &shape, 0, &strides)?;
        let arguments: [Operand; 6] = [
            starts.into(),
            stride.into(),
            extent.into(),
            weight.into(),
            places.into(),
            block.into(),
        ];
        function.apply((device, &shape), &arguments, &[&squares, &crossovers])
    };
    let (arguments, sources) = ([index, index, index, dtype, index, index], [dtype, index]);
    let bisect = cached(sources, move || {
        Function::new(&arguments, &sources, |scope| vec![Line::new(scope).crossover()])
    });
    let descend = cached(sources, move || {
        Function::new(&arguments, &sources, |scope| {
            let line = Line::new(scope);
            let nearest = line.nearest(line.place, scope.constant(0, index));
            vec![line.square(line.place, nearest), nearest]
        })
    });

    let own = coordinates(device, shape, axis)?;
    let mut block = 1;
    while block < extent {
        let later = || Index::slice(Some(block as isize), None, 2 * block as isize);
        let found = apply(&bisect, slice_along(&own, axis, later())?, block)?.remove(0);
        found.eval()?;
        slice_along(&crossovers, axis, later())?.at([]).set(found)?;
        block *= 2;
    }
    let mut results = apply(&descend, own, block)?;
    Ok(Nearest { squares: results.remove(0), places: results.pop().filter(|_| wants_places) })
}

/// An element's view of its line, and of the blocks of one size.
struct Line<'s, 'b> {
    scope: &'s Scope<'b>,
    start: Formula<'b>,
    stride: Formula<'b>,
    extent: Formula<'b>,
    weight: Formula<'b>,
    place: Formula<'b>,
    block: Formula<'b>,
}

impl<'s, 'b> Line<'s, 'b> {
    fn new(scope: &'s Scope<'b>) -> Self {
        let [start, stride, extent, weight, place, block] = scope.arguments[..].try_into().unwrap();
        Self { scope, start, stride, extent, weight, place, block }
    }

    /// The squared distance from `at` to the background, by way of `site`.
    fn square(&self, at: Formula<'b>, site: Formula<'b>) -> Formula<'b> {
        let steps = (at - site).cast(self.weight.dtype());
        self.scope.load(0, self.start + site * self.stride) + steps * steps * self.weight
    }

    /// The best site for `at` in the block that starts at `first`.
    fn nearest(&self, at: Formula<'b>, first: Formula<'b>) -> Formula<'b> {
        let step = |[site, half]: [Formula<'b>; 2]| {
            let later = site + half;
            let crossover = self.scope.load(1, self.start + later * self.stride);
            [(later.lt(self.extent) & !at.lt(crossover)).select(later, site), half >> 1]
        };
        repeat_while([first, self.block >> 1], |[_, half]| half.gt(0), step)[0]
    }

    /// The first element for which the block at this place beats the one before, or the extent.
    fn crossover(&self) -> Formula<'b> {
        let step = |[low, high]: [Formula<'b>; 2]| {
            let middle = (low + high) >> 1;
            let best = |first| self.square(middle, self.nearest(middle, first));
            let has_crossed = best(self.place).lt(best(self.place - self.block));
            [has_crossed.select(low, middle + 1), has_crossed.select(middle, high)]
        };
        let first = [self.scope.constant(0, self.extent.dtype()), self.extent];
        repeat_while(first, |[low, high]| low.lt(high), step)[0]
    }
}
