//! Convolution as a product of spectra.

use gpuarray_core::fft::{Over, fft, ifft, irfft, rfft};
use gpuarray_core::{Array, Index, Order, Result, checked};

use super::Spans;
use crate::fft::next_fast_real_len;
use crate::lines::{Lines, ZEROS, is_complex, promoted};

/// By one transform of each operand.
pub(super) fn whole(a: &Array, b: &Array, spans: &Spans) -> Result<Array> {
    let (a, b) = (a.floating()?, b.floating()?);
    let dtype = promoted(&a, b.dtype())?;
    let (mut axes, mut lengths, mut kept) = (vec![], vec![], vec![]);
    for (axis, span) in spans.iter().enumerate() {
        kept.push(span.clone().map_or(Index::from(..), Index::from));
        let (n, m) = (a.shape()[axis], b.shape()[axis]);
        if let Some(span) = span.as_ref().filter(|_| n > 1 && m > 1) {
            axes.push(axis);
            // The circular convolution may wrap round into the part that is dropped.
            lengths.push(fast_length(span.end.max(n + m - 1 - span.start))?);
        }
    }
    let (a, b) = (a.as_dtype(dtype)?, b.as_dtype(dtype)?);
    let over = || Over::axes(&axes).lengths(&lengths);
    let circular = if axes.is_empty() {
        checked::multiply(a, b)?
    } else if is_complex(dtype) {
        ifft(&checked::multiply(fft(&a, over())?, fft(&b, over())?)?, over())?
    } else {
        irfft(&checked::multiply(rfft(&a, over())?, rfft(&b, over())?)?, over())?
    };
    Ok(circular.index(kept)?.contiguous(Order::C))
}

/// A power of two if one is near, and else an even length with small factors.
fn fast_length(least: usize) -> Result<usize> {
    let smooth = 2 * next_fast_real_len(least.div_ceil(2))?;
    let power = least.next_power_of_two();
    Ok(if power - smooth <= smooth / 16 { power } else { smooth })
}

/// By overlap-save along the axis on which the operands differ most, if they differ enough.
pub(super) fn in_blocks(a: &Array, b: &Array, spans: &Spans) -> Result<Array> {
    let extents = |axis: usize| {
        let (n, m) = (a.shape()[axis], b.shape()[axis]);
        (n.max(m), n.min(m))
    };
    let block_for = |short: usize| (8 * short).next_power_of_two();
    let blocks_along = |&(axis, _): &(usize, _)| extents(axis).0 / block_for(extents(axis).1);
    let convolved = spans.iter().enumerate().filter_map(|(axis, it)| Some((axis, it.clone()?)));
    let Some((axis, span)) = convolved.max_by_key(blocks_along).filter(|it| blocks_along(it) >= 4)
    else {
        return whole(a, b, spans);
    };
    let (long, short) = if a.shape()[axis] > b.shape()[axis] { (a, b) } else { (b, a) };
    let (long, short) = (long.moveaxis(axis, -1)?, short.moveaxis(axis, -1)?);
    let (block, overlap) = (block_for(short.length()), short.length() - 1);
    let step = block - overlap;
    let count = span.len().div_ceil(step);
    let (skipped, before) =
        (span.start.saturating_sub(overlap), overlap.saturating_sub(span.start));
    let rest = long.part(skipped, long.length() - skipped)?;
    let padded = rest.extended(before, 0, ZEROS)?.resized(count * step + overlap)?;

    let mut inner = spans.to_vec();
    inner.remove(axis);
    inner.extend([None, Some(overlap..block)]);
    let pieces = whole(&padded.windows(block, step)?, &short.expand_dims(-2)?, &inner)?;
    let joined = pieces.reshape([&pieces.shape()[..a.ndim() - 1], &[count * step]].concat())?;
    Ok(joined.part(0, span.len())?.moveaxis(-1, axis)?.contiguous(Order::C))
}
