//! Decides whether two views of one buffer can touch the same bytes.

use num_integer::gcd;

use super::{Layout, reach};

/// False only if the views, each given with its item size, are certainly disjoint.
///
/// It tells apart views whose ranges do not meet, and interleaved ones such as two columns.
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
    gap < a.1 || period - gap < b.1
}

/// False only if every index certainly names an element of its own.
pub(crate) fn may_repeat(layout: &Layout) -> bool {
    let moving = layout.axes().filter(|&(extent, _)| extent > 1);
    let mut axes: Vec<_> = moving.map(|(extent, stride)| (stride.unsigned_abs(), extent)).collect();
    axes.sort_unstable();
    let mut covered = 0;
    axes.into_iter().any(|(stride, extent)| {
        let steps_inside = stride <= covered;
        covered += stride * (extent - 1);
        steps_inside
    })
}
