//! Decides whether two views of one buffer can touch the same bytes.

use std::cmp::Reverse;

use num_integer::gcd;
use smallvec::{SmallVec, smallvec};

use super::ShortSort;
use super::{Layout, reach};

/// False only if the views, each given with its item size, are certainly disjoint.
///
/// It is exact for boxes of one array, and tells apart interleaved views such as two columns.
pub(crate) fn may_overlap(a: (&Layout, usize), b: (&Layout, usize)) -> bool {
    if a.0.size() == 0 || b.0.size() == 0 {
        return false;
    }
    let bytes = |(layout, itemsize): (&Layout, usize)| {
        let (low, high) = reach(&layout.shape, &layout.strides);
        let first = layout.offset as isize;
        (first + low) as usize * itemsize..(first + high + 1) as usize * itemsize
    };
    let (a_bytes, b_bytes) = (bytes(a), bytes(b));
    if a_bytes.end <= b_bytes.start || b_bytes.end <= a_bytes.start {
        return false;
    }
    // Every element of either view lies a multiple of `period` from that view's first.
    let period = [a, b].into_iter().fold(0, |period, (layout, itemsize)| {
        let moving = layout.axes().filter(|&(extent, _)| extent > 1);
        moving.fold(period, |period, (_, stride)| gcd(period, stride.unsigned_abs() * itemsize))
    });
    if period == 0 {
        return true;
    }
    let gap = (b_bytes.start % period + period - a_bytes.start % period) % period;
    let mut tries = 0;
    let mut gives_up = || {
        tries += 1;
        tries >= 64
    };
    (gap < a.1 || period - gap < b.1) && may_meet(a, b, &mut gives_up)
}

/// A stride in bytes, and the least and the greatest multiple of it.
type Term = (i128, i128, i128);

/// Searches two views that are not empty for a byte of each at the same address. Before each step it
/// asks whether it `gives_up`, and then the answer is true.
pub(crate) fn may_meet(
    a: (&Layout, usize),
    b: (&Layout, usize),
    gives_up: &mut impl FnMut() -> bool,
) -> bool {
    let mut terms: SmallVec<[Term; 8]> = smallvec![(1, 1 - b.1 as i128, a.1 as i128 - 1)];
    for ((layout, itemsize), sign) in [(a, 1), (b, -1)] {
        for (extent, stride) in layout.axes().filter(|&(extent, stride)| extent > 1 && stride != 0)
        {
            let step = sign * stride as i128 * itemsize as i128;
            let last = (extent as i128 - 1) * step.signum();
            terms.push((step.abs(), last.min(0), last.max(0)));
        }
    }
    terms.sort_short_by_key(|term| Reverse(term.0));
    terms.dedup_by(|next, kept| {
        let is_alike = next.0 == kept.0;
        if is_alike {
            *kept = (kept.0, kept.1 + next.1, kept.2 + next.2);
        }
        is_alike
    });
    let start = |(layout, itemsize): (&Layout, usize)| layout.offset as i128 * itemsize as i128;
    may_sum_to(start(b) - start(a), &terms, gives_up)
}

/// Whether multiples of `terms`, greatest first, add up to `total`, or the search gave up.
fn may_sum_to(total: i128, terms: &[Term], gives_up: &mut impl FnMut() -> bool) -> bool {
    let Some((&(step, least, most), rest)) = terms.split_first() else { return total == 0 };
    let reach = |(low, high), &(step, least, most): &Term| (low + step * least, high + step * most);
    let (low, high) = rest.iter().fold((0, 0), reach);
    let (first, last) = (-(high - total).div_euclid(step), (total - low).div_euclid(step));
    (first.max(least)..=last.min(most))
        .any(|times| gives_up() || may_sum_to(total - times * step, rest, gives_up))
}

/// False only if every index certainly names an element of its own.
pub(crate) fn may_repeat(layout: &Layout) -> bool {
    let moving = layout.axes().filter(|&(extent, _)| extent > 1);
    let mut axes: SmallVec<[_; 4]> =
        moving.map(|(extent, stride)| (stride.unsigned_abs(), extent)).collect();
    axes.sort_short_by_key(|&axis| axis);
    let mut covered = 0;
    axes.into_iter().any(|(stride, extent)| {
        let steps_inside = stride <= covered;
        covered += stride * (extent - 1);
        steps_inside
    })
}
