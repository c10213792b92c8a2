//! Borders round an array.

use crate::array::Array;
use crate::dtype::Scalar;
use crate::error::{During, Result, bail};
use crate::graph::Boundary;
use crate::layout::{Dims, Layout, Tuple, checked_size};

/// What [`Array::pad`] puts in the border. The examples add two on each side of `a b c`.
#[derive(Clone, Copy, Debug)]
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
}

impl Array {
    /// A copy with a border, like `numpy.pad`. `widths` has the `(before, after)` of each axis, or
    /// one pair for all. A border may be wider than the array.
    ///
    /// # Errors
    /// If `widths` has another length, the constant does not fit the dtype, any other mode must
    /// extend an empty axis, or the result would be too large to address.
    ///
    /// ```
    /// use gpuarray::PadMode;
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3])?;
    /// assert_eq!(a.pad(&[(1, 0)], PadMode::Constant(9.into()))?.to_vec::<i32>()?, [9, 1, 2, 3]);
    /// assert_eq!(a.pad(&[(2, 1)], PadMode::Reflect)?.to_vec::<i32>()?, [3, 2, 1, 2, 3, 2]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn pad(&self, widths: &[(usize, usize)], mode: PadMode) -> Result<Array> {
        self.padded(widths, mode).during("pad")
    }

    fn padded(&self, widths: &[(usize, usize)], mode: PadMode) -> Result<Array> {
        if widths.len() != 1 && widths.len() != self.ndim() {
            let shape = Tuple(self.shape());
            bail!(Shape, "the widths {widths:?} must be one pair, or one for each axis of {shape}");
        }
        let (mut shape, mut starts) = (Dims::from_slice(self.shape()), Dims::new());
        for (extent, &(before, after)) in shape.iter_mut().zip(widths.iter().cycle()) {
            *extent = extent.saturating_add(before).saturating_add(after);
            starts.push(before);
        }
        checked_size(&shape, self.dtype())?;
        let (boundary, fill) = match mode {
            PadMode::Constant(fill) => (Boundary::Fill, Some(fill.to_constant(self.dtype())?)),
            PadMode::Edge => (Boundary::Edge, None),
            PadMode::Wrap => (Boundary::Wrap, None),
            PadMode::Reflect => (Boundary::Reflect, None),
            PadMode::Symmetric => (Boundary::Symmetric, None),
        };
        let has_grown_from_nothing = |&axis: &usize| self.shape()[axis] == 0 && shape[axis] > 0;
        if let (Some(axis), None) = ((0..self.ndim()).find(has_grown_from_nothing), fill) {
            let shape = Tuple(self.shape());
            bail!(Value, "axis {axis} of shape {shape} is empty, so only a constant can pad it");
        }
        self.windowed(
            Layout::contiguous(&shape, self.layout().any_order()),
            &starts,
            boundary,
            fill,
        )
    }
}
