//! Axes as users name them.

use std::ops::RangeFull;

use smallvec::SmallVec;

use super::{Dims, Tuple};
use crate::error::{Result, bail};

/// Any primitive integer, so that callers need no casts. Users cannot name it.
pub trait Integer: Copy {
    /// The value, saturated: anything too large for `isize` is out of range anyway.
    fn to_isize(self) -> isize;
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Integer for $type {
            #[inline]
            fn to_isize(self) -> isize {
                (self as i128).clamp(isize::MIN as i128, isize::MAX as i128) as isize
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

/// One axis (`1`, `-1`), several (`[0, 2]`) or all (`..`).
#[derive(Clone, Debug)]
pub struct Axes {
    /// `None` stands for every axis.
    list: Option<SmallVec<[isize; 4]>>,
    keep: bool,
}

impl Axes {
    /// The same axes, which a reduction leaves in its result with length 1: NumPy's `keepdims`.
    pub fn keep(axes: impl Into<Axes>) -> Self {
        Self { keep: true, ..axes.into() }
    }

    pub(crate) fn are_kept(&self) -> bool {
        self.keep
    }

    pub(crate) fn are_all(&self) -> bool {
        self.list.is_none()
    }

    /// The axes as they were written, or `None` for `..`.
    pub(crate) fn listed(&self) -> Option<&[isize]> {
        self.list.as_deref()
    }

    /// The one axis, or `None` for `..`, which stands for the flattened array.
    pub(crate) fn resolve_single(&self, ndim: usize) -> Result<Option<usize>> {
        match self.listed() {
            None => Ok(None),
            Some(&[axis]) => resolve_axis(axis, ndim).map(Some),
            Some(list) => bail!(Value, "the axes {} must be one axis, or `..`", Tuple(list)),
        }
    }

    /// The axes of an array of rank `ndim`, in the order given.
    pub(crate) fn resolve(&self, ndim: usize) -> Result<Dims> {
        let Some(list) = &self.list else { return Ok((0..ndim).collect()) };
        let mut resolved = Dims::new();
        for &axis in list {
            let position = resolve_axis(axis, ndim)?;
            if resolved.contains(&position) {
                bail!(Value, "axis {axis} is repeated in {}", Tuple(list));
            }
            resolved.push(position);
        }
        Ok(resolved)
    }

    pub(crate) fn resolve_set(&self, ndim: usize) -> Result<AxisSet> {
        Ok(self.resolve(ndim)?.into_iter().collect())
    }
}

impl From<RangeFull> for Axes {
    fn from(_: RangeFull) -> Self {
        Self { list: None, keep: false }
    }
}

impl<I: Integer> From<I> for Axes {
    fn from(axis: I) -> Self {
        [axis].into()
    }
}

impl<I: Integer> From<&[I]> for Axes {
    fn from(axes: &[I]) -> Self {
        Self { list: Some(axes.iter().map(|axis| axis.to_isize()).collect()), keep: false }
    }
}

impl<I: Integer, const N: usize> From<[I; N]> for Axes {
    fn from(axes: [I; N]) -> Self {
        axes[..].into()
    }
}

impl<I: Integer> From<Vec<I>> for Axes {
    fn from(axes: Vec<I>) -> Self {
        axes[..].into()
    }
}

/// Counts a negative axis from the end, and checks the range.
pub(crate) fn resolve_axis(axis: isize, ndim: usize) -> Result<usize> {
    let position = if axis < 0 { axis + ndim as isize } else { axis };
    if !(0..ndim as isize).contains(&position) {
        bail!(Axis, "axis {axis} is out of range for an array with {ndim} axes");
    }
    Ok(position as usize)
}

/// A set of axis numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct AxisSet(u64);

impl AxisSet {
    pub fn contains(self, axis: usize) -> bool {
        axis < super::MAX_AXES && self.0 >> axis & 1 == 1
    }
}

impl FromIterator<usize> for AxisSet {
    fn from_iter<I: IntoIterator<Item = usize>>(axes: I) -> Self {
        Self(axes.into_iter().fold(0, |set, axis| set | 1 << axis))
    }
}
