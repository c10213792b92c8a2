//! A view as a box within its buffer.

use super::ShortSort;
use super::{Dims, Layout};

/// Most of a buffer: a stretch of each axis of `whole`, with steps of 1.
pub(crate) struct Region {
    /// Covers the buffer, with the strides of the view.
    pub whole: Layout,
    /// The coordinates of the first element.
    pub start: Dims,
}

impl Region {
    /// `part`, which is squeezed, if it is a box with at least half of a buffer's `size` elements.
    pub fn of(part: &Layout, size: usize) -> Option<Self> {
        if part.ndim() == 0 || part.size() < size.div_ceil(2) {
            return None;
        }
        let mut order: Dims = (0..part.ndim()).collect();
        order.sort_short_by_key(|&axis| std::cmp::Reverse(part.strides[axis]));
        let (mut whole, mut start) = (Layout { offset: 0, ..part.clone() }, part.shape.clone());
        let mut outer = size;
        for &axis in &order {
            let stride =
                usize::try_from(part.strides[axis]).ok().filter(|&s| outer.is_multiple_of(s))?;
            (whole.shape[axis], start[axis]) = (outer / stride, part.offset % outer / stride);
            if start[axis] + part.shape[axis] > whole.shape[axis] {
                return None;
            }
            outer = stride;
        }
        (outer == 1).then_some(Self { whole, start })
    }
}
