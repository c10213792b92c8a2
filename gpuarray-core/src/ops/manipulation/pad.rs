//! Borders round an array.

use super::borders::{Side, fill_borders};
use crate::array::Array;
use crate::dtype::Scalar;
use crate::error::{During, Result, bail};
use crate::layout::{Boundary, Dims, Layout, Order, Tuple, checked_size};

/// What [`Array::pad`] puts in the border. The examples add two on each side of `a b c`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum PadMode {
    /// `0 0 a b c 0 0`, with any number that the dtype holds.
    Constant(Scalar),
    /// `a a a b c c c`.
    Edge,
    /// `b c a b c a b`.
    Wrap,
    /// `c b a b c b a`.
    Reflect,
    /// `b a a b c c b`.
    Symmetric,
    /// `2a-c 2a-b a b c 2c-b 2c-a`, which keeps the slope at each end.
    OddReflect,
    /// `2a-b a a b c c 2c-b`.
    OddSymmetric,
    /// Even steps from the edge to this number, which is outermost. Integers are rounded down.
    LinearRamp(Scalar),
    /// The greatest of so many elements next to the border, or of the whole line.
    Maximum(Option<usize>),
    /// The least of them.
    Minimum(Option<usize>),
    /// Their mean. Integers are rounded to the nearest.
    Mean(Option<usize>),
    /// Their median. Integers are rounded to the nearest.
    Median(Option<usize>),
}

impl PadMode {
    /// The boundary of the window that gives this border, if one does.
    pub(crate) fn boundary(self) -> Option<Boundary> {
        Some(match self {
            Self::Constant(_) => Boundary::Fill,
            Self::Edge => Boundary::Edge,
            Self::Wrap => Boundary::Wrap,
            Self::Reflect => Boundary::Reflect,
            Self::Symmetric => Boundary::Symmetric,
            _ => return None,
        })
    }

    fn is_constant(self) -> bool {
        matches!(self, Self::Constant(_))
    }
}

/// # Rearranging: padding
impl Array {
    /// A copy with a border, like `numpy.pad`. `widths` has the `(before, after)` of each axis, or
    /// one pair for all. A border may be wider than the array. Axes are padded in order, so the
    /// corners come from the borders of earlier axes.
    ///
    /// # Errors
    /// If `widths` has another length, the constant does not fit the dtype, any other mode must
    /// extend an empty axis, an extreme is of no elements, or the result would be too large to address.
    ///
    /// ```
    /// use gpuarray::PadMode;
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3])?;
    /// assert_eq!(a.pad(&[(1, 0)], PadMode::Constant(9.into()))?.to_vec::<i32>()?, [9, 1, 2, 3]);
    /// assert_eq!(a.pad(&[(2, 1)], PadMode::Reflect)?.to_vec::<i32>()?, [3, 2, 1, 2, 3, 2]);
    /// assert_eq!(a.pad(&[(1, 1)], PadMode::Mean(None))?.to_vec::<i32>()?, [2, 1, 2, 3, 2]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn pad(&self, widths: &[(usize, usize)], mode: PadMode) -> Result<Array> {
        self.pad_sides(widths, &[(mode, mode)])
    }

    /// Like [`pad`](Self::pad), with the modes `(before, after)` of each axis, or one pair for all.
    ///
    /// # Errors
    /// As for `pad`, or if `modes` has another length.
    ///
    /// ```
    /// use gpuarray::PadMode::{Edge, LinearRamp};
    /// let a = gpuarray::device("cpu")?.from_slice(&[4, 7])?;
    /// let padded = a.pad_sides(&[(2, 1)], &[(LinearRamp(0.into()), Edge)])?;
    /// assert_eq!(padded.to_vec::<i32>()?, [0, 2, 4, 7, 7]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn pad_sides(
        &self,
        widths: &[(usize, usize)],
        modes: &[(PadMode, PadMode)],
    ) -> Result<Array> {
        self.padded(widths, modes).during("pad")
    }

    fn padded(&self, widths: &[(usize, usize)], modes: &[(PadMode, PadMode)]) -> Result<Array> {
        let shape = Tuple(self.shape());
        for (name, pairs) in [("widths", widths.len()), ("modes", modes.len())] {
            if pairs != 1 && pairs != self.ndim() {
                bail!(
                    Shape,
                    "{pairs} pairs of {name} are neither one, nor one for each of {shape}"
                );
            }
        }
        let pairs = widths.iter().cycle().zip(modes.iter().cycle()).take(self.ndim());
        let sides: Vec<[Side; 2]> = pairs
            .map(|(w, m)| [(w.0, m.0), (w.1, m.1)].map(|(width, mode)| Side { width, mode }))
            .collect();
        let (mut grown, mut starts) = (Dims::from_slice(self.shape()), Dims::new());
        for (axis, pair) in sides.iter().enumerate() {
            if grown[axis] == 0 && pair.iter().any(|s| s.width > 0 && !s.mode.is_constant()) {
                bail!(
                    Value,
                    "axis {axis} of shape {shape} is empty, so only a constant can pad it"
                );
            }
            grown[axis] = grown[axis].saturating_add(pair[0].width).saturating_add(pair[1].width);
            starts.push(pair[0].width);
        }
        checked_size(&grown, self.dtype())?;
        let layout = Layout::contiguous(&grown, self.layout().any_order());
        let mut all = modes.iter().flat_map(|&(before, after)| [before, after]);
        let first = all.next().unwrap_or(PadMode::Edge);
        // NaN differs from itself and 0 equals -0, so constants are compared by their bits.
        let bits = |fill: Scalar| fill.to_constant(self.dtype()).ok();
        let is_first = |mode| match (mode, first) {
            (PadMode::Constant(a), PadMode::Constant(b)) => bits(a) == bits(b),
            _ => mode == first,
        };
        if first.boundary().is_some() && all.all(is_first) {
            return self.in_window(layout, &starts, first);
        }
        if sides.iter().flatten().all(|side| side.mode.is_constant()) {
            return self.in_constants(&sides);
        }
        let padded = self.in_window(layout, &starts, PadMode::Constant(0.into()))?;
        if padded.size() > 0 {
            fill_borders(&padded, &sides)?;
        }
        Ok(padded)
    }

    /// A window for each side in turn, all of which fuse.
    fn in_constants(&self, sides: &[[Side; 2]]) -> Result<Array> {
        let mut padded = self.view();
        for (axis, &[before, after]) in sides.iter().enumerate() {
            for (side, start) in [(before, before.width), (after, 0)] {
                padded = padded.widened(axis, side, start, self.layout().any_order())?;
            }
        }
        // With no axes there has been no window, and so no copy.
        if sides.is_empty() { self.try_copy(Order::C) } else { Ok(padded) }
    }

    /// One axis grown by a side that has a boundary, with the old elements from `start`.
    pub(super) fn widened(
        &self,
        axis: usize,
        side: Side,
        start: usize,
        order: Order,
    ) -> Result<Array> {
        let mut shape = Dims::from_slice(self.shape());
        let mut starts = Dims::from_elem(0, self.ndim());
        (shape[axis], starts[axis]) = (shape[axis] + side.width, start);
        self.in_window(Layout::contiguous(&shape, order), &starts, side.mode)
    }

    /// [`windowed`](Self::windowed), for a `mode` that has a boundary.
    fn in_window(&self, layout: Layout, starts: &[usize], mode: PadMode) -> Result<Array> {
        let fill = match mode {
            PadMode::Constant(fill) => Some(fill.to_constant(self.dtype())?),
            _ => None,
        };
        self.windowed(layout, starts, mode.boundary().expect("the caller has checked"), fill)
    }
}
