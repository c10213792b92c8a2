//! How an image goes on beyond its edges.

use gpuarray_core::internal::BinaryOp::{Maximum, Minimum, Remainder};
use gpuarray_core::internal::Formula;
use gpuarray_core::{PadMode, Scalar};

/// What lies beyond the edges of an image. The examples extend `a b c` by two on each side.
///
/// A grid mode differs from its plain one only between the elements, so not for filters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// `b a | a b c | c b`. SciPy also calls this "grid-mirror", and NumPy "symmetric".
    #[default]
    Reflect,
    /// `k k | a b c | k k`, where `k` is the option `cval`. Nothing is interpolated beyond an edge.
    Constant,
    /// `a a | a b c | c c`.
    Nearest,
    /// `c b | a b c | b a`. NumPy calls this "reflect".
    Mirror,
    /// `b c | a b c | a b`. For interpolation the first and last elements coincide.
    Wrap,
    /// As `Constant`, and interpolation goes on beyond an edge.
    GridConstant,
    /// As `Wrap`, and for interpolation the first element comes one step after the last.
    GridWrap,
}

impl Mode {
    /// Whether a constant lies beyond the edges.
    pub(crate) fn is_constant(self) -> bool {
        matches!(self, Self::Constant | Self::GridConstant)
    }

    /// The element that the integer `position` stands for, on an axis whose `extent` is at least 1
    /// and of the same dtype, in which twice that must fit. A constant mode gives the nearest.
    pub(crate) fn index<'b>(self, position: Formula<'b>, extent: Formula<'b>) -> Formula<'b> {
        let last = extent - 1;
        // Few positions are outside, and only they pay for a division.
        let folded = |beyond: &dyn Fn() -> Formula<'b>| {
            (!is_inside(position, extent)).then_or(beyond, position)
        };
        let turned = |period: Formula<'b>, end: Formula<'b>| {
            let phase = position.binary(Remainder, period);
            phase.binary(Minimum, end - phase)
        };
        match self {
            Self::Constant | Self::GridConstant | Self::Nearest => {
                position.binary(Minimum, last).binary(Maximum, 0)
            }
            Self::Wrap | Self::GridWrap => folded(&|| position.binary(Remainder, extent)),
            Self::Reflect => folded(&|| turned(extent + extent, extent + last)),
            // A remainder by 0 is 0, which suits an axis of one element.
            Self::Mirror => folded(&|| turned(last + last, last + last)),
        }
    }

    /// The same border for `pad`.
    pub(crate) fn padding(self, cval: Scalar) -> PadMode {
        match self {
            Self::Reflect => PadMode::Symmetric,
            Self::Constant | Self::GridConstant => PadMode::Constant(cval),
            Self::Nearest => PadMode::Edge,
            Self::Mirror => PadMode::Reflect,
            Self::Wrap | Self::GridWrap => PadMode::Wrap,
        }
    }
}

/// Whether `position` is from 0 to just under `extent`.
pub(crate) fn is_inside<'b>(position: Formula<'b>, extent: Formula<'b>) -> Formula<'b> {
    position.gt(-1) & position.lt(extent)
}
