//! Views whose layout is given in bytes, and so must be checked against the storage.

use super::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::{Layout, Tuple, checked_size, may_repeat};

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
    let bytes = array.device().lock().bytes(array.cell());
    array.device().info().check_dtype(dtype).during("strided view")?;
    let layout = checked_layout(dtype, offset, axes, bytes).during("strided view")?;
    let writable = writable && array.writable && (layout.size() == 0 || !may_repeat(&layout));
    Ok(Array { dtype, writable, ..array.with_layout(layout) })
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
            "the shape {shape} with strides {strides} at offset {offset} leaves the {bytes} bytes \
             of the storage"
        );
    }
    // A stride that is never taken may be any number, which later views must not multiply.
    let step = |(extent, stride): (usize, isize)| match stride.unsigned_abs() <= bytes {
        true => (extent, stride / itemsize as isize),
        false => (extent, 0),
    };
    Ok(Layout::from_axes(given.axes().map(step), offset / itemsize))
}
