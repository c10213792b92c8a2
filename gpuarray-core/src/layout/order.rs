//! Finds the order in which several arrays' axes lie in memory.

use super::Dims;

/// The axes of `shape` from outermost to innermost, as NumPy's `K` order has them.
///
/// An axis moves inside another only if every operand that strides along both agrees.
pub(crate) fn memory_order(shape: &[usize], operands: &[&[isize]]) -> Dims {
    let belongs_inside = |axis: usize, other: usize| {
        let votes = operands.iter().map(|strides| (strides[axis].abs(), strides[other].abs()));
        let votes = votes.filter(|&(a, b)| a != 0 && b != 0 && shape[axis] > 1 && shape[other] > 1);
        votes.map(|(a, b)| a < b).reduce(|all, vote| all && vote)
    };
    let mut order: Dims = (0..shape.len()).collect();
    for start in (0..shape.len().saturating_sub(1)).rev() {
        let mut place = start;
        for inner in start + 1..shape.len() {
            match belongs_inside(order[start], order[inner]) {
                Some(true) => place = inner,
                Some(false) => break,
                None => {}
            }
        }
        order[start..=place].rotate_left(1);
    }
    order
}
