//! Signals made by editing a whole spectrum.

use gpuarray_core::fft::{Norm, Over, fft, ifft, irfft, rfft};
use gpuarray_core::internal::During;
use gpuarray_core::{Array, IndexMode, Result, checked};

use crate::lines::{Lines, along, is_complex};

/// The analytic signal along `axis`, whose imaginary part is the Hilbert transform, like
/// `scipy.signal.hilbert`. With a `length`, `x` is first cut or padded with zeros.
///
/// # Errors
/// If `x` is complex, the axis is out of range, or the length is 0.
pub fn hilbert(x: &Array, length: Option<usize>, axis: isize) -> Result<Array> {
    let analytic = |x: &Array| {
        if is_complex(x.dtype()) {
            bail!(Value, "the signal must be real, not {}", x.dtype());
        }
        let length = length.unwrap_or(x.length());
        let over = || Over::axes(-1).lengths(length);
        ifft(&with_paired_bins_doubled(&rfft(x, over())?, length)?, over())
    };
    along(x, axis, analytic).during("hilbert")
}

/// Doubles those bins of half a spectrum that stand for a negative frequency too.
pub(super) fn with_paired_bins_doubled(half: &Array, length: usize) -> Result<Array> {
    let bin = half.counting(half.length())?;
    Ok((bin.gt(0) & bin.lt(length.div_ceil(2))).select(half * 2, half))
}

/// A periodic signal with `count` samples along `axis`, like `scipy.signal.resample`. A `window`
/// weighs the bins of the spectrum of `x`, in their usual order.
///
/// # Errors
/// If the axis is out of range or empty, `count` is 0, or the window does not have the axis's
/// length.
pub fn resample(x: &Array, count: usize, axis: isize, window: Option<&Array>) -> Result<Array> {
    let resampled = |x: &Array| {
        let over = Over::axes(-1).norm(Norm::Forward);
        let length = x.length();
        if is_complex(x.dtype()) {
            return from_spectrum(&weighed(&fft(x, over)?, window)?, count);
        }
        let mut half = rfft(x, over.clone())?;
        let bin = x.counting(half.length())?;
        if let Some(window) = window {
            check_window(window, x)?;
            let mirrored = window.take(-&bin, 0, IndexMode::Wrap)?;
            let weights = (window.floating()?.part(0, bin.size())? + mirrored) / 2;
            half = (&half * weights).as_dtype(half.dtype())?;
        }
        let shared = length.min(count);
        if shared.is_multiple_of(2) && count != length {
            let factor = if count < length { 2.0 } else { 0.5 };
            half = bin.eq(shared / 2).select(&half * factor, &half);
        }
        irfft(&half, over.lengths(count))
    };
    along(x, axis, resampled).during("resample")
}

/// As [`resample`], given the signal's whole spectrum. This is SciPy's `domain="freq"`.
///
/// # Errors
/// As for [`resample`].
pub fn resample_spectrum(
    spectrum: &Array,
    count: usize,
    axis: isize,
    window: Option<&Array>,
) -> Result<Array> {
    let resampled =
        |x: &Array| from_spectrum(&weighed(&(x.floating()? / x.length()), window)?, count);
    along(spectrum, axis, resampled).during("resample")
}

fn check_window(window: &Array, x: &Array) -> Result<()> {
    if window.shape() != [x.length()] {
        bail!(Shape, "the window must have shape [{}], not {:?}", x.length(), window.shape());
    }
    if window.device() != x.device() {
        bail!(Device, "the window is on another device; move it with `to_device`");
    }
    Ok(())
}

fn weighed(spectrum: &Array, window: Option<&Array>) -> Result<Array> {
    let Some(window) = window else { return Ok(spectrum.view()) };
    check_window(window, spectrum)?;
    checked::multiply(spectrum, window)
}

/// `count` samples of the sum of waves whose amplitudes are `spectrum`.
fn from_spectrum(spectrum: &Array, count: usize) -> Result<Array> {
    let length = spectrum.length();
    let shared = length.min(count);
    if shared == 0 {
        bail!(Value, "cannot make {count} samples from {length}");
    }
    let bin = spectrum.counting(count)?;
    let frequency = bin.le(count / 2).select(&bin, &bin - count);
    let taken = spectrum.take(&frequency, -1, IndexMode::Wrap)?;
    let mut bins = frequency.abs().le(shared / 2).select(taken, 0);
    if shared.is_multiple_of(2) && count != length {
        // The shorter spectrum has one bin for its highest frequency, and the longer has two.
        let highest =
            if count < length { &bins + spectrum.part(length - shared / 2, 1)? } else { &bins / 2 };
        bins = frequency.abs().eq(shared / 2).select(highest, &bins);
    }
    ifft(&bins, Over::axes(-1).norm(Norm::Forward))
}
