//! The windows that taper a signal. They are computed from each element's position, and so fuse.

use std::f64::consts::PI;

use crate::array::Array;
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::ops::elementwise::functions as f;

/// The shape of a symmetric window, for [`Device::window`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Window {
    /// A triangle, like `numpy.bartlett`.
    Bartlett,
    /// Three cosine terms, like `numpy.blackman`.
    Blackman,
    /// A raised cosine that ends at 0.08, like `numpy.hamming`.
    Hamming,
    /// A raised cosine that ends at 0, like `numpy.hanning`.
    Hann,
    /// A Bessel function with this beta, like `numpy.kaiser`. A greater one is narrower.
    Kaiser(f64),
}

/// # Making arrays: windows
impl Device {
    /// `length` samples of a window, whose middle is 1.
    ///
    /// They are computed in f64, or in f32 on a device that has no f64.
    ///
    /// # Errors
    /// Unless `dtype` is floating-point, or if the array is larger than any buffer on this device.
    ///
    /// ```
    /// use gpuarray::{DType, Window};
    /// let taper = gpuarray::device("cpu")?.window(Window::Bartlett, 5, DType::F32)?;
    /// assert_eq!(taper.to_vec::<f32>()?, [0.0, 0.5, 1.0, 0.5, 0.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias("hanning", "hamming", "blackman", "bartlett", "kaiser"))]
    pub fn window(&self, window: Window, length: usize, dtype: DType) -> Result<Array> {
        sampled(*self, window, length, dtype).during("window")
    }
}

fn sampled(device: Device, window: Window, length: usize, dtype: DType) -> Result<Array> {
    if !dtype.is_inexact() {
        bail!(DType, "the dtype must be floating-point, not {dtype}");
    } else if length < 2 {
        return device.ones(length, dtype);
    }
    device.info().check_fits(length.saturating_mul(dtype.itemsize()))?;
    // From -1 to 1. The integers make it exactly symmetric.
    let positions = device.linear(&[length], 1 - length as isize, &[2])?;
    let x = f::divide(positions.cast(device.info().default_float())?, (length - 1) as f64)?;
    let wave =
        |height: f64, turns: f64| f::multiply(height, f::cos(&f::multiply(turns * PI, &x)?)?);
    let samples = match window {
        Window::Bartlett => f::subtract(1.0, f::abs(&x)?)?,
        Window::Blackman => f::add(f::add(0.42, wave(0.5, 1.0)?)?, wave(0.08, 2.0)?)?,
        Window::Hamming => f::add(0.54, wave(0.46, 1.0)?)?,
        Window::Hann => f::add(0.5, wave(0.5, 1.0)?)?,
        Window::Kaiser(beta) => {
            let heights = f::multiply(beta, f::sqrt(&f::subtract(1.0, f::square(&x)?)?)?)?;
            f::divide(f::i0(&heights)?, f::i0(&device.full((), beta, x.dtype())?)?)?
        }
    };
    samples.into_dtype(dtype)
}
