//! Convolution, recursive filters, resampling and spectra, like `scipy.signal`.
//!
//! Filters and windows are designed elsewhere, and given here as numbers.
//!
//! ```
//! use gpuarray::scipy::signal::{Filter, Method, Mode, convolve};
//! let cpu = gpuarray::device("cpu")?;
//! let x = cpu.from_slice(&[4.0, 0.0, 0.0, 8.0])?;
//! let echo = Filter::new(&[1.0], &[1.0, -0.5])?;
//! gpuarray::assert_close!(echo.apply(&x, 0)?, [4.0, 2.0, 1.0, 8.5]);
//! let pair = cpu.from_slice(&[0.5, 0.5])?;
//! gpuarray::assert_close!(convolve(&x, &pair, Mode::Valid, Method::Auto)?, [2.0, 0.0, 4.0]);
//! # Ok::<(), gpuarray::Error>(())
//! ```

mod convolution;
mod fourier;
mod polyphase;
mod recursive;
mod short_time;
mod trend;

pub use convolution::{
    Method, Mode, convolve, convolve2d, correlate, correlate2d, fftconvolve, oaconvolve,
};
pub use fourier::{hilbert, resample, resample_spectrum};
pub use polyphase::{Extension, resample_poly, upfirdn};
pub use recursive::Filter;
pub use short_time::{Average, Scaling, ShortTime};
pub use trend::{Trend, detrend, detrend_pieces};
