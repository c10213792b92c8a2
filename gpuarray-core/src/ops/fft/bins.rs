//! The frequencies of a spectrum's bins, and their order.

use crate::array::Array;
use crate::device::Device;
use crate::dtype::{DType, Kind};
use crate::error::{During, Result, bail};
use crate::layout::Axes;
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;

/// Moves the zero frequency to the middle of `axes`, like `numpy.fft.fftshift`.
///
/// # Errors
/// If an axis is out of range or repeated.
///
/// ```
/// use gpuarray::{DType, fft};
/// let frequencies = fft::fftfreq(gpuarray::device("cpu")?, 5, 0.2, DType::F32)?;
/// assert_eq!(frequencies.to_vec::<f32>()?, [0.0, 1.0, 2.0, -2.0, -1.0]);
/// assert_eq!(fft::fftshift(&frequencies, ..)?.to_vec::<f32>()?, [-2.0, -1.0, 0.0, 1.0, 2.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn fftshift(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    roll_by_half(x, &axes.into(), 1).during("fftshift")
}

/// The inverse of [`fftshift`], like `numpy.fft.ifftshift`. They differ for odd lengths.
///
/// # Errors
/// If an axis is out of range or repeated.
pub fn ifftshift(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    roll_by_half(x, &axes.into(), -1).during("ifftshift")
}

fn roll_by_half(x: &Array, axes: &Axes, sign: isize) -> Result<Array> {
    let axes = axes.resolve(x.ndim())?;
    let shifts: Vec<_> = axes.iter().map(|&axis| sign * (x.shape()[axis] / 2) as isize).collect();
    x.roll(shifts, &axes[..])
}

/// The frequency of each bin of [`fft`](super::fft()), for `n` samples that are `spacing` apart,
/// like `numpy.fft.fftfreq`. They are computed in f64, or in f32 on a device that has no f64.
///
/// # Errors
/// If `n` or `spacing` is 0, or `dtype` is not a real floating-point dtype of the device.
pub fn fftfreq(device: Device, n: usize, spacing: f64, dtype: DType) -> Result<Array> {
    let cycles = || {
        let bins = device.arange(0, n, 1, DType::I64)?;
        select(&f::less(&bins, n.div_ceil(2))?, &bins, f::subtract(&bins, n)?)
    };
    cycles().and_then(|cycles| frequencies(&cycles, n, spacing, dtype)).during("fftfreq")
}

/// The same for the `n / 2 + 1` bins of [`rfft`](super::rfft), like `numpy.fft.rfftfreq`.
///
/// # Errors
/// As for [`fftfreq`].
pub fn rfftfreq(device: Device, n: usize, spacing: f64, dtype: DType) -> Result<Array> {
    let cycles = device.arange(0, n / 2 + 1, 1, DType::I64);
    cycles.and_then(|cycles| frequencies(&cycles, n, spacing, dtype)).during("rfftfreq")
}

/// The frequencies that fit so many `cycles` into the samples.
fn frequencies(cycles: &Array, n: usize, spacing: f64, dtype: DType) -> Result<Array> {
    if n == 0 || spacing == 0.0 {
        bail!(Value, "{n} samples that are {spacing} apart span nothing");
    }
    if dtype.kind() != Kind::Float {
        bail!(DType, "{dtype} is not a real floating-point dtype");
    }
    let widest = cycles.device().info().default_float();
    f::multiply(cycles.cast(widest)?, (n as f64 * spacing).recip())?.cast(dtype)
}
