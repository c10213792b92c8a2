//! The search in a widening window, which is the quickest where all background is near.

use gpuarray_core::internal::BinaryOp::Minimum;
use gpuarray_core::internal::{Formula, Function};
use gpuarray_core::{Array, DType, Operand, Order, PadMode, Result};

use super::{Nearest, Search};
use crate::ndimage::cache::cached;
use crate::ndimage::grid::{coordinates, slice_along};

/// How much further to each side a launch looks. Each step is two views, of the 32 that fuse.
const STEPS: usize = 12;
const MOST_STEPS: usize = 3 * STEPS;

/// Gives nothing if some element may have its nearest beyond the widest window.
pub(super) fn search(squares: &Array, search: Search) -> Result<Option<Nearest>> {
    let Search { axis, weight, far, wants_places } = search;
    let (device, shape, dtype) = (squares.device(), squares.shape(), squares.dtype());
    let extent = shape[axis];
    // Padding a short axis would multiply the memory, and the envelope of so few is cheap.
    if extent < 2 * STEPS {
        return Ok(None);
    }
    let mut widths = vec![(0, 0); shape.len()];
    widths[axis] = (MOST_STEPS, MOST_STEPS);
    let padded = squares.pad(&widths, PadMode::Constant(far))?.contiguous(Order::C);
    padded.eval()?;
    let moved = |start: usize| slice_along(&padded, axis, start..start + extent);
    let function = cached((dtype, wants_places), move || widen(dtype, wants_places));

    let (mut best, mut moves) = (moved(MOST_STEPS)?, device.zeros((), DType::I8)?);
    for radius in (STEPS..=MOST_STEPS).step_by(STEPS) {
        let mut arguments: Vec<Operand> =
            vec![best.into(), moves.view().into(), (radius - STEPS).into(), weight.into()];
        for step in radius - STEPS + 1..=radius {
            arguments.extend([moved(MOST_STEPS - step)?.into(), moved(MOST_STEPS + step)?.into()]);
        }
        let mut results = function.apply((device, shape), &arguments, &[])?;
        gpuarray_core::eval(&results)?;
        best = results.remove(0);
        moves = results.pop().unwrap_or(moves);
        let beyond = device.full((), (radius + 1).pow(2), dtype)? * weight;
        if radius + 1 >= extent || best.max(..)?.lt(beyond).is_true()? {
            let own = coordinates(device, shape, axis)?;
            return Ok(Some(Nearest { squares: best, places: wants_places.then(|| own + moves) }));
        }
    }
    Ok(None)
}

/// Takes the best so far, the move to it, the radius so far, the weight, and pairs of neighbours.
fn widen(dtype: DType, wants_places: bool) -> Function {
    let arguments = [vec![dtype, DType::I8, DType::I8], vec![dtype; 1 + 2 * STEPS]].concat();
    Function::new(&arguments, &[], |scope| {
        let [mut best, mut moves, mut step, weight]: [Formula; 4] =
            scope.arguments[..4].try_into().unwrap();
        for pair in scope.arguments[4..].chunks(2) {
            step = step + 1;
            let cost = step.cast(dtype) * step.cast(dtype) * weight;
            if wants_places {
                let (before, after) = (pair[0] + cost, pair[1] + cost);
                moves = before.gt(best).select(moves, -step);
                best = best.binary(Minimum, before);
                moves = after.lt(best).select(step, moves);
                best = best.binary(Minimum, after);
            } else {
                best = best.binary(Minimum, pair[0].binary(Minimum, pair[1]) + cost);
            }
        }
        if wants_places { vec![best, moves] } else { vec![best] }
    })
}
