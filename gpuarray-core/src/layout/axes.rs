//! Axes as users name them.

use std::ops::RangeFull;

use smallvec::SmallVec;

use super::integers::from_lists;
use super::{Dims, Integer, Tuple};
use crate::error::{Result, bail};

/// One axis (`1`, `-1`), several (`[0, 2]`, `(0, 2)`, a slice or a `Vec`) or all (`..`). Any integer
/// type will do.
///
/// ```
/// use gpuarray::{Axes, DType};
/// let a = gpuarray::device("cpu")?.ones((2, 3, 4), DType::F32)?;
/// assert_eq!(a.sum([0, -1])?.shape(), [3]);
/// assert_eq!(a.mean((0, a.ndim() - 1))?.shape(), [3]);
/// assert_eq!(a.sum(Axes::keep(1))?.shape(), [2, 1, 4]);
/// assert_eq!(a.sum(..)?.item::<f32>()?, 24.0);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[doc(alias = "Axis")]
#[derive(Clone, Debug)]
pub struct Axes {
    /// `None` stands for every axis.
    list: Option<SmallVec<[isize; 4]>>,
    keep: bool,
}

impl Axes {
    /// The same axes, which a reduction leaves in its result with length 1: NumPy's `keepdims`.
    #[doc(alias = "keepdims")]
    pub fn keep(axes: impl Into<Axes>) -> Self {
        Self { keep: true, ..axes.into() }
    }

    fn from_list(list: &[impl Integer]) -> Self {
        Self { list: Some(list.iter().map(|axis| axis.to_isize()).collect()), keep: false }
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

    /// The first of these axes along which `shape` has no elements.
    pub(crate) fn find_empty(&self, shape: &[usize]) -> Result<Option<usize>> {
        Ok(self.resolve(shape.len())?.into_iter().find(|&axis| shape[axis] == 0))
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

from_lists!(Axes);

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
