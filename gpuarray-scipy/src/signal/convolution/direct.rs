//! Convolution by sliding a window: in the core's template, or else as one fused reduction.

use gpuarray_core::internal::{Omitted, Sliding};
use gpuarray_core::{Array, DType, Index, PadMode, Result, checked};

use super::Spans;
use crate::lines::{Lines, promoted};

/// Part of the convolution with `kernel`, whose extent is 1 along each axis that has no span.
pub(in crate::signal) fn direct(
    x: &Array,
    kernel: &Array,
    spans: &Spans,
    boundary: PadMode,
) -> Result<Array> {
    let dtype = promoted(x, kernel.dtype())?;
    let wide = if matches!(dtype, DType::F16 | DType::BF16) { DType::F32 } else { dtype };
    if let Some(sums) = slid(x, kernel, spans, boundary, wide)? {
        return sums.as_dtype(dtype);
    }
    let (mut widths, mut reach, mut axes, mut window) = (vec![], vec![], vec![], vec![]);
    for (axis, span) in spans.iter().enumerate() {
        let (extent, width) = (x.shape()[axis], kernel.shape()[axis]);
        let span = span.clone().unwrap_or(0..extent);
        let before = (width - 1).saturating_sub(span.start);
        widths.push((before, span.end.saturating_sub(extent)));
        reach.push(Index::from(span.start + before + 1 - width..span.end + before));
        if width > 1 {
            axes.push(axis);
            window.push(width);
        }
    }
    let mut x = x.as_dtype(dtype)?;
    if widths.iter().any(|&pair| pair != (0, 0)) {
        x = x.pad(&widths, boundary)?;
    }
    // The window's axes go first, so that neighbours in the result read neighbours.
    let leading = Vec::from_iter(0..axes.len());
    let trailing = Vec::from_iter(x.ndim()..x.ndim() + axes.len());
    let windows = x.index(reach)?.sliding_window_view(&window, &axes)?;
    let shape = [window, vec![1; x.ndim()]].concat();
    let weights = kernel.as_dtype(wide)?.flip(..)?.reshape(shape)?;
    let terms = checked::multiply(windows.moveaxis(trailing, &leading)?, weights)?;
    if axes.is_empty() { terms } else { terms.sum_as(leading, wide)? }.as_dtype(dtype)
}

fn slid(
    x: &Array,
    kernel: &Array,
    spans: &Spans,
    beyond: PadMode,
    dtype: DType,
) -> Result<Option<Array>> {
    let (mut before, mut shape) = (Vec::new(), Vec::new());
    for (axis, span) in spans.iter().enumerate() {
        let span = span.clone().unwrap_or(0..x.shape()[axis]);
        before.extend((kernel.shape()[axis] - 1).checked_sub(span.start));
        shape.push(span.len());
    }
    // Threads do better to share each of a few long sums.
    if before.len() < spans.len() || shape.iter().product::<usize>() < kernel.size() / 8 {
        return Ok(None);
    }
    let (weights, before, shape) = (&kernel.flip(..)?, &before[..], &shape[..]);
    Sliding { weights, before, shape, beyond, omitted: Omitted::Nothing, dtype }.over(x)
}
