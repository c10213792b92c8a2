//! Discrete Fourier transforms, like `numpy.fft`.
//!
//! Each transform takes the axes to work [`Over`], so one function stands for three of NumPy's:
//!
//! | NumPy | Here |
//! |---|---|
//! | `fft(x)` | `fft(&x, -1)` |
//! | `fft2(x)` | `fft(&x, [-2, -1])` |
//! | `fftn(x)` | `fft(&x, ..)` |
//! | `fft(x, n=8, axis=0, norm="ortho")` | `fft(&x, Over::axes(0).lengths(8).norm(Norm::Ortho))` |
//!
//! Any length works, and those with no prime factor above 13 are fastest. Floats of up to 32 bits
//! are transformed in single precision. All else, integers included, is transformed in double.
//!
//! ```
//! use gpuarray::{DType, fft};
//! let cpu = gpuarray::device("cpu")?;
//! let seconds = cpu.linspace(0.0..2.0, 200, DType::F64)?;
//! let tone = (std::f64::consts::TAU * 7.5 * seconds).sin();
//! let loudest = fft::rfft(&tone, -1)?.abs().argmax(0)?.item::<i64>()?;
//! let hertz = fft::rfftfreq(cpu, 200, 0.01, DType::F64)?;
//! assert_eq!(hertz.to_vec::<f64>()?[loudest as usize], 7.5);
//! # Ok::<(), gpuarray::Error>(())
//! ```

mod bins;
mod over;
mod transform;

pub use bins::{fftfreq, fftshift, ifftshift, rfftfreq};
pub use over::{Norm, Over};
use transform::{Symmetry, transform};

use crate::array::Array;
use crate::error::{During, Result};
use crate::task::FftKind;

/// The spectrum of `x`, like `numpy.fft.fft`, `fft2` and `fftn`. It is complex.
///
/// # Errors
/// If an axis is out of range or repeated, the lengths do not pair with the axes, a length is
/// below 1, or the device lacks the precision.
///
/// ```
/// use gpuarray::{Complex, fft};
/// let x = gpuarray::device("cpu")?.from_slice(&[1.0f32, 2.0, 3.0, 4.0])?.reshape((2, 2))?;
/// let spectrum = fft::fft(&x, ..)?;
/// assert_eq!(spectrum.to_vec::<Complex<f32>>()?, [10.0, -2.0, -4.0, 0.0].map(Complex::from));
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[doc(alias("fft2", "fftn"))]
pub fn fft(x: &Array, over: impl Into<Over>) -> Result<Array> {
    transform(x, &over.into(), FftKind::Forward, Symmetry::Usual).during("fft")
}

/// The inverse of [`fft()`], like `numpy.fft.ifft`, `ifft2` and `ifftn`.
///
/// # Errors
/// As for [`fft()`].
#[doc(alias("ifft2", "ifftn"))]
pub fn ifft(x: &Array, over: impl Into<Over>) -> Result<Array> {
    transform(x, &over.into(), FftKind::Inverse, Symmetry::Usual).during("ifft")
}

/// The spectrum of a real `x`, like `numpy.fft.rfft`, `rfft2` and `rfftn`. Along the last of the
/// axes it has only the first `n / 2 + 1` bins, since the others are their conjugates.
///
/// # Errors
/// As for [`fft()`], and if `x` is complex or there is no axis.
#[doc(alias("rfft2", "rfftn"))]
pub fn rfft(x: &Array, over: impl Into<Over>) -> Result<Array> {
    transform(x, &over.into(), FftKind::FromReal, Symmetry::Usual).during("rfft")
}

/// The inverse of [`rfft`], like `numpy.fft.irfft`, `irfft2` and `irfftn`. It is real.
///
/// The lengths are those of the result. Without them, `m` bins along the last of the axes give
/// `2 * (m - 1)` elements, so an odd length must be stated. The imaginary parts of the first bin,
/// and of the last for an even length, are ignored.
///
/// # Errors
/// As for [`fft()`], and if there is no axis.
///
/// ```
/// use gpuarray::{Tolerance, fft};
/// let x = gpuarray::device("cpu")?.from_slice(&[3.0, 1.0, 4.0, 1.0, 5.0])?;
/// let back = fft::irfft(&fft::rfft(&x, 0)?, fft::Over::axes(0).lengths(5))?;
/// assert!(back.isclose(&x, Tolerance::default()).all(..)?.is_true()?);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[doc(alias("irfft2", "irfftn"))]
pub fn irfft(x: &Array, over: impl Into<Over>) -> Result<Array> {
    transform(x, &over.into(), FftKind::ToReal, Symmetry::Usual).during("irfft")
}

/// The real spectrum of a Hermitian signal whose first half is `x`, like `numpy.fft.hfft`. The
/// lengths are as for [`irfft`].
///
/// # Errors
/// As for [`irfft`].
pub fn hfft(x: &Array, over: impl Into<Over>) -> Result<Array> {
    transform(x, &over.into(), FftKind::ToReal, Symmetry::InSignal).during("hfft")
}

/// The inverse of [`hfft`], like `numpy.fft.ihfft`.
///
/// # Errors
/// As for [`rfft`].
pub fn ihfft(x: &Array, over: impl Into<Over>) -> Result<Array> {
    transform(x, &over.into(), FftKind::FromReal, Symmetry::InSignal).during("ihfft")
}
