//! How an image goes on beyond its edges.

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
