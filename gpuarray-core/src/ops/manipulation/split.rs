//! Cuts an array into views along an axis.

use crate::array::Array;
use crate::error::{During, Result, bail};
use crate::layout::{Integers, Tuple, resolve_axis};
use crate::runtime::host;

/// # Rearranging
impl Array {
    /// Views of consecutive parts along `axis`, like `numpy.split`. `at` is a number of equal
    /// parts, or a list of the indices at which to cut, read as a slice's bounds are.
    ///
    /// # Errors
    /// If the axis is out of range, or the number is not positive or does not divide its extent.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4])?;
    /// assert_eq!(a.split(2, 0)?[1].to_vec::<i32>()?, [3, 4]);
    /// assert_eq!(a.split([1, -1], 0)?[1].to_vec::<i32>()?, [2, 3]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "split_at")]
    pub fn split(&self, at: impl Into<Integers>, axis: isize) -> Result<Vec<Array>> {
        self.cut_evenly(&at.into(), axis).during("split")
    }

    /// Like [`split`](Self::split), but the first parts are one longer where the number does not
    /// divide the extent: `numpy.array_split`.
    ///
    /// # Errors
    /// If the axis is out of range, the number is not positive, or the host cannot hold so many.
    pub fn array_split(&self, at: impl Into<Integers>, axis: isize) -> Result<Vec<Array>> {
        let axis = resolve_axis(axis, self.ndim());
        axis.and_then(|axis| self.cut(&at.into(), axis)).during("array_split")
    }

    /// [`split`](Self::split) along the second axis, or a vector's only one, like `numpy.hsplit`.
    ///
    /// # Errors
    /// As for [`split`](Self::split), or if the array is 0-d.
    pub fn hsplit(&self, at: impl Into<Integers>) -> Result<Vec<Array>> {
        self.cut_with_rank(1, &at.into(), (self.ndim() > 1).into()).during("hsplit")
    }

    /// [`split`](Self::split) along the first axis, like `numpy.vsplit`.
    ///
    /// # Errors
    /// As for [`split`](Self::split), or if the array has fewer than two axes.
    pub fn vsplit(&self, at: impl Into<Integers>) -> Result<Vec<Array>> {
        self.cut_with_rank(2, &at.into(), 0).during("vsplit")
    }

    /// [`split`](Self::split) along the third axis, like `numpy.dsplit`.
    ///
    /// # Errors
    /// As for [`split`](Self::split), or if the array has fewer than three axes.
    pub fn dsplit(&self, at: impl Into<Integers>) -> Result<Vec<Array>> {
        self.cut_with_rank(3, &at.into(), 2).during("dsplit")
    }

    /// A view of each position along `axis`, without that axis, like `numpy.unstack`.
    ///
    /// # Errors
    /// If the axis is out of range.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4])?.reshape((2, 2))?;
    /// assert_eq!(a.unstack(1)?[0].to_vec::<i32>()?, [1, 3]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn unstack(&self, axis: isize) -> Result<Vec<Array>> {
        let axis = resolve_axis(axis, self.ndim()).during("unstack")?;
        parts(self.shape()[axis], |i| self.at_position(axis, i)).during("unstack")
    }

    fn cut_with_rank(&self, least: usize, at: &Integers, axis: isize) -> Result<Vec<Array>> {
        if self.ndim() < least {
            bail!(Shape, "the rank of shape {} is below {least}", Tuple(self.shape()));
        }
        self.cut_evenly(at, axis)
    }

    fn cut_evenly(&self, at: &Integers, axis: isize) -> Result<Vec<Array>> {
        let axis = resolve_axis(axis, self.ndim())?;
        let extent = self.shape()[axis];
        if let (false, &[count @ (1..)]) = (at.is_list, &at.values[..])
            && extent as i128 % count != 0
        {
            bail!(
                Value,
                "axis {axis}, whose extent is {extent}, has no {count} equal parts; \
                 use `array_split`"
            );
        }
        self.cut(at, axis)
    }

    fn cut(&self, at: &Integers, axis: usize) -> Result<Vec<Array>> {
        let extent = self.shape()[axis];
        let between =
            |start: usize, stop: usize| self.narrowed(axis, start, stop.saturating_sub(start));
        if at.is_list {
            let bound = |i: usize| match at.values.get(i) {
                Some(&index @ ..0) => (extent as i128 + index).max(0) as usize,
                Some(&index) => index.min(extent as i128) as usize,
                None => extent,
            };
            let part = |i: usize| between(i.checked_sub(1).map_or(0, bound), bound(i));
            return parts(at.values.len() + 1, part);
        }
        let Ok(count @ 1..) = usize::try_from(at.values[0]) else {
            bail!(Value, "the number of parts must be positive, not {}", at.values[0]);
        };
        let start = |i: usize| i * (extent / count) + i.min(extent % count);
        parts(count, |i| between(start(i), start(i + 1)))
    }
}

/// Lists `count` views. A count that no array's size bounds must not abort the process.
fn parts(count: usize, part: impl Fn(usize) -> Array) -> Result<Vec<Array>> {
    let mut parts = Vec::new();
    if host::reserve(&mut parts, count).is_err() {
        bail!(OutOfMemory, "the host cannot hold a list of {count} arrays");
    }
    parts.extend((0..count).map(part));
    Ok(parts)
}
