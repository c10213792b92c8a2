//! Views with any strides, which must be checked against the storage, and whether two views meet.

use std::sync::Arc;

use super::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::{
    Axes, Dims, Layout, Order, Shape, Tuple, checked_size, may_meet, may_repeat, reach,
    resolve_axis,
};
use crate::runtime::interrupts;

/// A search for a shared byte takes so many steps between two chances to be interrupted.
const POLLED_EVERY: usize = 1 << 16;

/// # Views: windows and strides
impl Array {
    /// A read-only view of every window of the extents `window` along `axes`, like NumPy's
    /// `sliding_window_view`. The old axes count the windows, and new last ones run within each.
    ///
    /// No element is copied, so a reduction over the new axes is one kernel. An axis may be named
    /// more than once.
    ///
    /// # Errors
    /// If an axis is out of range, the two lists differ in length, or an extent is negative or
    /// longer than its axis.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[3, 1, 4, 1, 5])?;
    /// let windows = a.sliding_window_view(2, 0)?;
    /// assert_eq!(windows.shape(), [4, 2]);
    /// assert_eq!(windows.max(-1)?.to_vec::<i32>()?, [3, 4, 4, 5]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias("windows", "axis_windows"))]
    pub fn sliding_window_view(
        &self,
        window: impl Into<Shape>,
        axes: impl Into<Axes>,
    ) -> Result<Array> {
        let layout =
            self.window_layout(&window.into(), &axes.into()).during("sliding_window_view")?;
        Ok(self.with_layout(layout).read_only())
    }

    /// A view from the same first element with any `shape` and `strides`, like NumPy's `as_strided`.
    /// The strides count elements.
    ///
    /// It may reach any part of the storage that this array is a view of. It is read-only if this
    /// array is, or if the strides could reach an element twice.
    ///
    /// # Errors
    /// If there is not a stride for each axis, or an element would lie outside the storage.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[0, 1, 2, 3, 4])?;
    /// assert_eq!(a.as_strided((2, 3), &[2, 1])?.to_vec::<i32>()?, [0, 1, 2, 2, 3, 4]);
    /// assert!(a.as_strided((3, 3), &[2, 1]).is_err());
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn as_strided(&self, shape: impl Into<Shape>, strides: &[isize]) -> Result<Array> {
        let view = || {
            let shape = shape.into().resolve(self.dtype)?;
            if shape.len() != strides.len() {
                let (shape, strides) = (Tuple(&shape), Tuple(strides));
                bail!(Shape, "the shape {shape} and the strides {strides} differ in length");
            }
            // A stride that is cut short here is still beyond any storage.
            let (itemsize, most) = (self.dtype.itemsize() as isize, isize::MAX / 16 * 16);
            let bytes = strides.iter().map(|step| step.saturating_mul(itemsize).clamp(-most, most));
            let axes: Vec<_> = shape.into_iter().zip(bytes).collect();
            self.checked_view(self.dtype, self.byte_offset(), &axes, true)
        };
        view().during("as_strided")
    }

    /// Whether the arrays have a byte in common, like `numpy.shares_memory`. Unlike
    /// [`may_share_memory`](Self::may_share_memory) it is exact.
    ///
    /// Slices are decided quickly, but strides from [`as_strided`](Self::as_strided) can take a
    /// search that is exponential in the number of axes. `max_work` limits its steps. With 0, as in
    /// NumPy, only arrays whose ranges of memory lie apart are decided.
    ///
    /// # Errors
    /// If the search would need more steps.
    ///
    /// ```
    /// use gpuarray::s;
    /// let a = gpuarray::device("cpu")?.zeros(10, gpuarray::DType::F32)?;
    /// assert!(a.index(s![..;2])?.shares_memory(&a.index(s![1..;3])?, None)?);
    /// assert!(!a.index(s![..;5])?.shares_memory(&a.index(s![1..;3])?, None)?);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn shares_memory(&self, other: &Array, max_work: Option<usize>) -> Result<bool> {
        if max_work == Some(0) && self.spanned().may_share_memory(&other.spanned()) {
            bail!(Value, "shares_memory: the ranges overlap, and no steps are allowed");
        } else if !self.may_share_memory(other) {
            return Ok(false);
        }
        let is_one_storage = Arc::ptr_eq(&self.storage, &other.storage);
        let [a, b] = [self, other].map(|array| {
            let address = array.storage.address.get().filter(|_| !is_one_storage);
            let offset = array.layout.offset + address.map_or(0, |at| at / array.dtype.itemsize());
            (Layout { offset, ..array.layout.clone() }, array.dtype.itemsize())
        });
        let (mut steps, mut outcome) = (0, Ok(()));
        let mut go_on = || {
            steps += 1;
            if max_work.is_some_and(|most| steps > most) {
                bail!(Value, "shares_memory: {} steps did not decide it", steps - 1);
            }
            if steps % POLLED_EVERY == 0 { interrupts::pause() } else { Ok(()) }
        };
        let meets = may_meet((&a.0, a.1), (&b.0, b.1), &mut || {
            outcome = go_on();
            outcome.is_err()
        });
        outcome.map(|()| meets)
    }

    /// A vector over all the memory from the lowest element to the highest.
    fn spanned(&self) -> Array {
        if self.size() == 0 {
            return self.view();
        }
        let (low, high) = reach(self.shape(), self.strides());
        let start = self.layout.offset.wrapping_add_signed(low);
        self.with_layout(Layout::from_axes([((high - low) as usize + 1, 1)], start))
    }

    fn window_layout(&self, window: &Shape, axes: &Axes) -> Result<Layout> {
        let window = window.resolve(self.dtype)?;
        let axes: Dims = match axes.listed() {
            Some(axes) => {
                axes.iter().map(|&axis| resolve_axis(axis, self.ndim())).collect::<Result<_>>()?
            }
            None => (0..self.ndim()).collect(),
        };
        if window.len() != axes.len() {
            let (window, axes) = (Tuple(&window), Tuple(&axes));
            bail!(Shape, "the window {window} needs one extent for each of the axes {axes}");
        }
        let mut layout = self.layout.clone();
        for (&length, &axis) in window.iter().zip(&axes) {
            let Some(shifts) = layout.shape[axis].checked_sub(length) else {
                let (window, shape) = (Tuple(&window), Tuple(self.shape()));
                bail!(Shape, "the window {window} does not fit axis {axis} of shape {shape}");
            };
            layout.shape[axis] = shifts + 1;
            layout.shape.push(length);
            layout.strides.push(layout.strides[axis]);
        }
        // There is one more empty window than there are elements, so the old strides reach too far.
        let is_empty = checked_size(&layout.shape, self.dtype)? == 0;
        Ok(if is_empty { Layout::contiguous(&layout.shape, Order::C) } else { layout })
    }

    fn checked_view(
        &self,
        dtype: DType,
        offset: usize,
        axes: &[(usize, isize)],
        writable: bool,
    ) -> Result<Array> {
        let bytes = self.device().lock().bytes(self.cell());
        self.device().info().check_dtype(dtype)?;
        let layout = checked_layout(dtype, offset, axes, bytes)?;
        let writable = writable && self.writable && (layout.size() == 0 || !may_repeat(&layout));
        Ok(Array { dtype, writable, ..self.with_any_layout(layout) })
    }
}

/// A view of any part of `array`'s storage, with the `(extent, stride)` of each axis. Strides and
/// `offset`, which is from the start of the storage, count bytes.
///
/// It is read-only unless `array` is writable, `writable` is set and no two elements can overlap.
///
/// # Errors
/// If an element would be unaligned or outside the storage.
pub fn strided_view(
    array: &Array,
    dtype: DType,
    offset: usize,
    axes: &[(usize, isize)],
    writable: bool,
) -> Result<Array> {
    array.checked_view(dtype, offset, axes, writable).during("strided view")
}

fn checked_layout(
    dtype: DType,
    offset: usize,
    axes: &[(usize, isize)],
    bytes: usize,
) -> Result<Layout> {
    let (given, itemsize) = (Layout::from_axes(axes.iter().copied(), offset), dtype.itemsize());
    let (shape, strides) = (Tuple(&given.shape), Tuple(&given.strides));
    let is_empty = checked_size(&given.shape, dtype)? == 0;
    let mut steps = given.strides.iter().map(|stride| stride.unsigned_abs()).chain([offset]);
    if steps.any(|step| step % itemsize != 0) {
        bail!(Value, "the strides {strides} and offset {offset} must be multiples of {itemsize}");
    }
    // The size has been checked, so the extents' sum times a stride fits.
    let spans = given.axes().map(|(n, stride)| n.saturating_sub(1) as i128 * stride as i128);
    let first = offset as i128 + spans.clone().map(|span| span.min(0)).sum::<i128>();
    let last = offset as i128 + spans.map(|span| span.max(0)).sum::<i128>();
    if offset > bytes || !is_empty && (first < 0 || last + itemsize as i128 > bytes as i128) {
        bail!(
            Value,
            "the shape {shape} with byte strides {strides} at offset {offset} leaves the {bytes} \
             bytes of the storage"
        );
    }
    // A stride that is never taken may be any number, which later views must not multiply.
    let step = |(extent, stride): (usize, isize)| {
        let span = stride.unsigned_abs().saturating_mul(extent.max(2) - 1);
        (extent, if span <= bytes { stride / itemsize as isize } else { 0 })
    };
    Ok(Layout::from_axes(given.axes().map(step), offset / itemsize))
}
