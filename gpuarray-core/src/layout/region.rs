//! A view as a box within its buffer, and the boxes around it.

use super::{Dims, Layout};

/// Most of a buffer: a stretch of each axis of `whole`, with steps of 1.
pub(crate) struct Region {
    /// Covers the buffer, with the strides of `part`.
    pub whole: Layout,
    pub part: Layout,
    /// The coordinates of the first element.
    pub start: Dims,
    /// The axes, from outermost in memory to innermost.
    pub order: Dims,
}

impl Region {
    /// `part`, which is squeezed, if it is a box with at least half of a buffer's `size` elements.
    pub fn of(part: &Layout, size: usize) -> Option<Self> {
        if part.ndim() == 0 || part.size() < size.div_ceil(2) {
            return None;
        }
        let mut order: Dims = (0..part.ndim()).collect();
        order.sort_unstable_by_key(|&axis| std::cmp::Reverse(part.strides[axis]));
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
        (outer == 1).then(|| Self { whole, part: part.clone(), start, order })
    }

    /// Squeezed views that have each element outside the region once. Two equal margins on
    /// opposite sides are one view.
    pub fn margins(&self) -> Vec<Layout> {
        let (mut margins, mut inside) = (Vec::new(), self.whole.clone());
        for &axis in &self.order {
            let (before, length) = (self.start[axis], self.part.shape[axis]);
            let (end, stride) = (before + length, self.whole.strides[axis]);
            let after = self.whole.shape[axis] - end;
            let first = inside.narrowed(axis, 0, before);
            if before == after {
                let sides = std::iter::once((2, end as isize * stride));
                margins.push(Layout::from_axes(sides.chain(first.axes()), first.offset));
            } else {
                margins.extend([first, inside.narrowed(axis, end, after)]);
            }
            inside = inside.narrowed(axis, before, length);
        }
        margins.iter().filter(|margin| margin.size() > 0).map(Layout::squeezed).collect()
    }

    /// The offset at the first element of `whole` of what steps by `strides` and is at `offset`
    /// at the first element of the region.
    pub fn extended(&self, offset: isize, strides: &[isize]) -> isize {
        let steps = self.start.iter().zip(strides);
        steps.fold(offset, |at, (&start, &stride)| {
            at.wrapping_sub(stride.wrapping_mul(start as isize))
        })
    }
}
