//! Integers that step evenly from lane to lane, as positions and most offsets made from them do.
//!
//! Such a value is held as three lanes: its first, second and last. Index arithmetic then costs
//! nothing for each element, and a gather of neighbours is a copy.

use bytemuck::{cast_slice, cast_slice_mut};
use gpuarray_core::DType;
use gpuarray_core::internal::{BinaryOp, Instr, Native, Node, Operand, UnaryOp};

use crate::simd::{for_lanes, vectorised};
use crate::tile::{Tile, for_each_run};

/// How many lanes stand for a ramp, in a tile that has more.
pub(super) const POINTS: usize = 3;

/// Whether `node`, given some `ramps` and otherwise uniform operands, is decided by the three
/// points: a ramp if they come out in line, or uniform if it is a comparison and they agree. That
/// holds for whatever is linear (even if it wraps), convex, concave or monotonic.
pub(super) fn is_decided_by_points(node: &Node, ramps: usize, [a, b, _]: [&[u8]; 3]) -> bool {
    use BinaryOp::{
        Add, FloorDivide, Greater, GreaterEqual, Less, LessEqual, Maximum, Minimum, Multiply,
        Subtract,
    };
    match node.instr {
        Instr::Binary(Add | Subtract | Maximum | Minimum, ..) => true,
        Instr::Binary(Less | LessEqual | Greater | GreaterEqual, ..) => true,
        Instr::Binary(Multiply, ..) => ramps == 1,
        // It is linear if the step is a multiple of the divisor.
        Instr::Binary(FloorDivide, ..) if let Ok(divisor) = b.try_into() => {
            let [first, second, _] = read(a).map(i128::from);
            (second - first).checked_rem(i64::from_ne_bytes(divisor).into()) == Some(0)
        }
        Instr::Unary(UnaryOp::Negative, _) => true,
        Instr::Cast(_) => matches!(node.dtype, DType::I32 | DType::I64),
        _ => false,
    }
}

/// The three lanes of i32 or i64 in `points`.
pub(super) fn read(points: &[u8]) -> [i64; POINTS] {
    std::array::from_fn(|at| match points.len() / POINTS {
        4 => cast_slice::<u8, i32>(points)[at].into(),
        _ => cast_slice::<u8, i64>(points)[at],
    })
}

/// The lanes that stand for all `count`, if the `points` of a node that they decide have such.
pub(super) fn settle(points: &[u8], count: usize) -> Option<&[u8]> {
    if let &[first, _, last] = points {
        return (first == last).then(|| &points[..1]);
    }
    let [first, second, last] = read(points).map(i128::from);
    let lanes = if first == second { &points[..points.len() / POINTS] } else { points };
    (last - first == (second - first) * (count as i128 - 1)).then_some(lanes)
}

/// Writes out every lane of a ramp.
pub(super) fn spread(points: &[u8], lanes: &mut [u8]) {
    let [first, second, _] = read(points);
    match points.len() / POINTS {
        4 => count_up::<i32>(first, second.wrapping_sub(first), cast_slice_mut(lanes)),
        _ => count_up::<i64>(first, second.wrapping_sub(first), cast_slice_mut(lanes)),
    }
}

fn count_up<T: Native>(first: i64, step: i64, lanes: &mut [T]) {
    vectorised!({
        // A counter from outside would be kept in memory.
        let (mut next, step) = (first, step);
        for_lanes!(at in lanes => {
            lanes[at] = T::cast_from_i64(next);
            next = next.wrapping_add(step);
        });
    });
}

/// Writes the operand's offsets in `tile` to `lanes`, and gives as few as stand for them all.
pub(super) fn positions<'l>(operand: &Operand, tile: &Tile, lanes: &'l mut [u8]) -> &'l [u8] {
    let used = match operand.dtype {
        DType::I32 => write_positions::<i32>(operand, tile, cast_slice_mut(lanes)),
        _ => write_positions::<i64>(operand, tile, cast_slice_mut(lanes)),
    };
    &lanes[..used * operand.dtype.itemsize()]
}

fn write_positions<T: Native>(operand: &Operand, tile: &Tile, lanes: &mut [T]) -> usize {
    let (mut used, count) = (lanes.len(), lanes.len());
    for_each_run(tile, &operand.strides, |run| {
        let (first, step) = ((operand.offset + run.offset) as i64, run.stride as i64);
        let at = |lane: usize| first + lane as i64 * step;
        let fits = |position: i64| T::cast_from_i64(position).cast::<i64>() == position;
        if run.length == count && count > POINTS && fits(first) && fits(at(count - 1)) {
            lanes[..POINTS].copy_from_slice(&[first, at(1), at(count - 1)].map(T::cast_from_i64));
            used = if step == 0 { 1 } else { POINTS };
        } else if run.lane_step == 1 {
            count_up(first, step, &mut lanes[run.lane..][..run.length]);
        } else {
            for k in 0..run.length {
                lanes[run.lane + k * run.lane_step] = T::cast_from_i64(at(k));
            }
        }
    });
    used
}
