//! The borders that no single window gives. Each is computed, and written into its place.

use super::join::concat;
use super::pad::PadMode;
use crate::array::Array;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, bail};
use crate::layout::{Axes, Order};
use crate::ops::elementwise::functions as f;

/// One end of an axis.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub width: usize,
    pub mode: PadMode,
}

/// Writes the two `sides` of each axis of `padded`, whose middle is already there.
pub(super) fn fill_borders(padded: &Array, sides: &[[Side; 2]]) -> Result<()> {
    let middle = |array: Array, axis: usize| {
        let [before, after] = sides[axis];
        array.narrowed(axis, before.width, padded.shape()[axis] - before.width - after.width)
    };
    for (axis, &[before, after]) in sides.iter().enumerate() {
        let forwards = (axis + 1..sides.len()).fold(padded.view(), middle);
        if forwards.size() == 0 {
            continue;
        }
        // The end of an axis is the start of its mirror image.
        let (lines, backwards) = (middle(forwards.view(), axis), forwards.flip(axis)?);
        let first = lines.border(axis, before)?;
        let last =
            match before.mode == after.mode && before.width > 0 && is_of_all(after, &lines, axis) {
                true => first.as_ref().map(Array::view),
                false => lines.flip(axis)?.border(axis, after)?,
            };
        for (target, side, border) in [(forwards, before, first), (backwards, after, last)] {
            if let Some(border) = border {
                target.narrowed(axis, 0, side.width).overwrite(border.into())?;
            }
        }
    }
    Ok(())
}

/// Whether the border is a statistic of whole lines, and so is the same at both ends.
fn is_of_all(side: Side, lines: &Array, axis: usize) -> bool {
    use PadMode::{Maximum, Mean, Median, Minimum};
    let (Maximum(length) | Minimum(length) | Mean(length) | Median(length)) = side.mode else {
        return false;
    };
    length.is_none_or(|length| length >= lines.shape()[axis])
}

impl Array {
    /// What goes before these lines along `axis`, in a shape that broadcasts to that of the border.
    fn border(&self, axis: usize, Side { width, mode }: Side) -> Result<Option<Array>> {
        if let PadMode::Maximum(Some(0)) | PadMode::Minimum(Some(0)) = mode {
            bail!(Value, "an extreme of 0 elements gives nothing to pad with");
        } else if width == 0 {
            return Ok(None);
        }
        let extent = self.shape()[axis];
        let nearest = |n: Option<usize>| self.narrowed(axis, 0, n.unwrap_or(extent).min(extent));
        let rounded = |x: Array| if self.dtype().is_integer() { f::round(&x) } else { Ok(x) };
        let over = Axes::keep(axis);
        Ok(Some(match mode {
            PadMode::Maximum(length) => nearest(length).max(over)?,
            PadMode::Minimum(length) => nearest(length).min(over)?,
            PadMode::Mean(length) => rounded(nearest(length).mean(over)?)?,
            PadMode::Median(length) => rounded(nearest(length).median(over)?)?,
            PadMode::LinearRamp(end) => nearest(Some(1)).ramp(axis, width, end)?,
            PadMode::OddReflect | PadMode::OddSymmetric if extent == 1 => self.view(),
            PadMode::OddReflect => nearest(Some(width + 1)).odd_border(axis, width, 1)?,
            PadMode::OddSymmetric => nearest(Some(width)).odd_border(axis, width, 0)?,
            PadMode::Constant(fill) => self.device().full((), fill, self.dtype())?,
            PadMode::Edge | PadMode::Wrap | PadMode::Reflect | PadMode::Symmetric => {
                self.widened(axis, Side { width, mode }, width, Order::C)?.narrowed(axis, 0, width)
            }
        }))
    }

    /// The steps from `end` towards these edges.
    fn ramp(&self, axis: usize, width: usize, end: Scalar) -> Result<Array> {
        let dtype = self.inferred(end.promote(self.dtype().promote(DType::F64)));
        let end = self.device().full((), end, dtype)?;
        let steps = end.linspace_to(&self.squeeze(axis)?, width, false)?.moveaxis(0, axis)?;
        if self.dtype().is_integer() { f::floor(&steps) } else { Ok(steps) }
    }

    /// Turns the lines about their first element, less the `skipped` ones, until the border is full.
    /// Each turn doubles their length.
    fn odd_border(&self, axis: usize, width: usize, skipped: usize) -> Result<Array> {
        let (mut lines, wanted) = (self.view(), self.shape()[axis] + width);
        while let (extent, missing @ 1..) = (lines.shape()[axis], wanted - lines.shape()[axis]) {
            let mirrored =
                lines.narrowed(axis, skipped, missing.min(extent - skipped)).flip(axis)?;
            let turned = f::subtract(f::multiply(lines.narrowed(axis, 0, 1), 2)?, mirrored)?;
            let turned = turned.into_dtype(self.dtype())?;
            if turned.shape()[axis] == width {
                return Ok(turned);
            }
            lines = concat(&[turned, lines], axis)?;
        }
        Ok(lines.narrowed(axis, 0, width))
    }
}
