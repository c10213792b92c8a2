//! Spectra of a signal's overlapping segments.

use gpuarray_core::fft::{Over, fft, ifft, irfft, rfft};
use gpuarray_core::internal::During;
use gpuarray_core::{Array, DType, PadMode, Result, checked};

use super::fourier::with_paired_bins_doubled;
use super::{Trend, detrend};
use crate::lines::{Lines, ZEROS, axis_of, is_complex};

/// The units of a spectrum.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scaling {
    /// A tone's bin has its amplitude, or its power.
    Spectrum,
    /// Power for each unit of frequency, at this sampling rate.
    Density(f64),
}

/// How [`ShortTime::welch`] joins the segments' powers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Average {
    /// Their mean.
    #[default]
    Mean,
    /// Their median, corrected for its bias.
    Median,
}

/// How a signal is cut into segments, and each is transformed.
///
/// Results have the signal's precision. Their frequencies are those of
/// [`rfftfreq`](crate::fft::rfftfreq), or of [`fftfreq`](crate::fft::fftfreq) if they are two-sided,
/// as those of a complex signal always are.
///
/// ```
/// use gpuarray::scipy::signal::{Average, ShortTime};
/// use gpuarray::{DType::F64, PadMode, assert_close};
/// let cpu = gpuarray::device("cpu")?;
/// let tone = cpu.from_slice(&[2.0, 0.0, -2.0, 0.0])?.tile(4)?;
/// let segments = ShortTime::new(&cpu.ones(4, F64)?, 2)?;
/// assert_close!(segments.welch(&tone, 0, Average::Mean)?.round_to(9), [0.0, 2.0, 0.0]);
/// let centred = segments.boundary(PadMode::Edge);
/// assert_close!(centred.istft(&centred.stft(&tone, 0)?)?.round_to(9), tone);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Debug)]
pub struct ShortTime {
    window: Array,
    hop: usize,
    fft_length: usize,
    trend: Option<Trend>,
    is_two_sided: bool,
    scaling: Scaling,
    boundary: Option<PadMode>,
    is_padded: bool,
}

impl ShortTime {
    /// Segments as long as `window`, that start `hop` apart, scaled as a [`Scaling::Spectrum`].
    ///
    /// # Errors
    /// If the window is not a real vector with elements, or `hop` is 0.
    pub fn new(window: &Array, hop: usize) -> Result<Self> {
        if window.ndim() != 1 || window.size() == 0 || is_complex(window.dtype()) {
            let (dtype, shape) = (window.dtype(), window.shape());
            bail!(Value, "a window must be real, 1-D and not empty, not {dtype} of {shape:?}");
        }
        if hop == 0 {
            bail!(Value, "the hop between segments must be at least 1");
        }
        Ok(Self {
            window: window.copy(),
            hop,
            fft_length: window.size(),
            trend: None,
            is_two_sided: false,
            scaling: Scaling::Spectrum,
            boundary: None,
            is_padded: false,
        })
    }

    /// Pads each segment with zeros to this length, which must be at least the window's.
    #[must_use]
    pub fn fft_length(self, fft_length: usize) -> Self {
        Self { fft_length, ..self }
    }

    /// Removes this from each segment.
    #[must_use]
    pub fn detrend(self, trend: Trend) -> Self {
        Self { trend: Some(trend), ..self }
    }

    /// Whether a real signal's spectra have their negative frequencies too.
    #[must_use]
    pub fn two_sided(self, is_two_sided: bool) -> Self {
        Self { is_two_sided, ..self }
    }

    /// The spectra's units.
    #[must_use]
    pub fn scaling(self, scaling: Scaling) -> Self {
        Self { scaling, ..self }
    }

    /// Extends the signal by half a window at each end, which centres the first segment on its start.
    #[must_use]
    pub fn boundary(self, mode: PadMode) -> Self {
        Self { boundary: Some(mode), ..self }
    }

    /// Whether zeros are added to fill a last segment. If not, samples that fill none are left out.
    #[must_use]
    pub fn padded(self, is_padded: bool) -> Self {
        Self { is_padded, ..self }
    }

    /// The segments of each line along `axis`, before the window. That axis is removed, and two are
    /// added last: for the segments, and for their samples.
    ///
    /// # Errors
    /// If the axis is out of range, or shorter than the window.
    pub fn segments(&self, x: &Array, axis: isize) -> Result<Array> {
        let (mut x, width) = (x.floating()?.moveaxis(axis_of(x, axis)?, -1)?, self.window.size());
        if let Some(mode) = self.boundary {
            x = x.extended(width / 2, width / 2, mode)?;
        }
        let Some(spare) = x.length().checked_sub(width) else {
            bail!(Shape, "the window of {width} is longer than the signal of {}", x.length());
        };
        if self.is_padded {
            x = x.extended(0, (spare.next_multiple_of(self.hop) - spare) % width, ZEROS)?;
        }
        let segments = x.windows(width, self.hop)?;
        self.trend.map_or_else(|| Ok(segments.view()), |trend| detrend(&segments, -1, trend))
    }

    /// The short-time Fourier transform, like `scipy.signal.stft`. Frequency takes the place of
    /// `axis`, and time is a new last axis.
    ///
    /// # Errors
    /// As for [`segments`](Self::segments), or if the FFT length is below the window's.
    pub fn stft(&self, x: &Array, axis: isize) -> Result<Array> {
        self.spectra(x, axis).during("stft")?.moveaxis(-1, axis_of(x, axis)?)
    }

    /// The power of each segment, like `scipy.signal.spectrogram`. If it is one-sided, it includes
    /// that of the negative frequencies.
    ///
    /// # Errors
    /// As for [`stft`](Self::stft).
    pub fn spectrogram(&self, x: &Array, axis: isize) -> Result<Array> {
        let powers = self.powers(x, axis).during("spectrogram")?;
        self.folded(powers, x)?.moveaxis(-1, axis_of(x, axis)?)
    }

    /// The average power of the segments, like `scipy.signal.welch`. With a window as long as the
    /// signal, it is a periodogram.
    ///
    /// # Errors
    /// As for [`stft`](Self::stft).
    #[doc(alias = "periodogram")]
    pub fn welch(&self, x: &Array, axis: isize, average: Average) -> Result<Array> {
        let powers = self.powers(x, axis).during("welch")?;
        let power = match average {
            Average::Mean => powers.mean(-2)?,
            Average::Median => {
                let pairs = (powers.shape()[powers.ndim() - 2] - 1) / 2;
                let term = |pair| 1.0 / (2 * pair + 1) as f64 - 1.0 / (2 * pair) as f64;
                powers.median(-2)? / (1.0 + (1..=pairs).map(term).sum::<f64>())
            }
        };
        self.folded(power, x)?.moveaxis(-1, axis_of(x, axis)?)
    }

    /// The signal whose [`stft`](Self::stft) is nearest to `spectra`, like `scipy.signal.istft`.
    /// Their last two axes are frequency and time. A complex signal needs
    /// [`two_sided`](Self::two_sided). Samples that the windows do not cover are not recovered.
    ///
    /// # Errors
    /// If `spectra` has fewer than two axes or no segments, or the FFT length is below the window's.
    pub fn istft(&self, spectra: &Array) -> Result<Array> {
        self.inverse(spectra).during("istft")
    }

    fn inverse(&self, spectra: &Array) -> Result<Array> {
        if spectra.ndim() < 2 || spectra.length() == 0 {
            bail!(Shape, "shape {:?} must end with frequencies and segments", spectra.shape());
        }
        let (count, width, over) = (spectra.length(), self.window.size(), self.over()?);
        let spectra = spectra.floating()?.swapaxes(-1, -2)?;
        let segments =
            if self.is_two_sided { ifft(&spectra, over) } else { irfft(&spectra, over) }?;
        let dtype = segments.dtype().real_for()?;
        let (window, gain) = self.window_and_gain(dtype)?;
        let sums =
            self.overlap_add(&checked::multiply(segments.part(0, width)?, &window * gain)?)?;
        let weights = self.overlap_add(&window.square().broadcast_to([count, width])?)?;
        let signal = sums / weights.gt(1e-10).select(&weights, 1);
        let margin = if self.boundary.is_some() { width / 2 } else { 0 };
        signal.part(margin, signal.length() - 2 * margin)
    }

    /// Adds segments into one line. Each is cut into hops, and a hop of the result is the sum of a
    /// diagonal of those.
    fn overlap_add(&self, segments: &Array) -> Result<Array> {
        let (outer, width) = (&segments.shape()[..segments.ndim() - 2], segments.length());
        let (count, hops) = (segments.shape()[outer.len()], width.div_ceil(self.hop));
        let mut widths = vec![(0, 0); outer.len()];
        widths.extend([(hops - 1, hops - 1), (0, hops * self.hop - width)]);
        let padded = segments.pad(&widths, ZEROS)?;
        let cut = padded.reshape(padded.shape_ending(&[hops, self.hop]))?.flip(-2)?;
        let sums = cut.sliding_window_view(hops, -3)?.diagonal(0, -3, -1)?.sum(-1)?;
        let line = sums.reshape([outer, &[(count + hops - 1) * self.hop]].concat())?;
        line.part(0, (count - 1) * self.hop + width)
    }

    fn over(&self) -> Result<Over> {
        let (length, width) = (self.fft_length, self.window.size());
        if length < width {
            bail!(Value, "the FFT length {length} is below the window's {width}");
        }
        Ok(Over::axes(-1).lengths(length))
    }

    /// The window, and what a transform through it is divided by.
    fn window_and_gain(&self, dtype: DType) -> Result<(Array, Array)> {
        let window = self.window.as_dtype(dtype)?;
        let gain = match self.scaling {
            Scaling::Spectrum => window.sum(0)?.abs(),
            Scaling::Density(rate) => (window.square().sum(0)? * rate).sqrt(),
        };
        Ok((window, gain))
    }

    fn is_one_sided(&self, x: &Array) -> bool {
        !self.is_two_sided && !is_complex(x.dtype())
    }

    /// The last two axes are time and frequency.
    fn spectra(&self, x: &Array, axis: isize) -> Result<Array> {
        let segments = self.segments(x, axis)?;
        let (window, gain) = self.window_and_gain(segments.dtype().real_for()?)?;
        let tapered = checked::multiply(segments, window / gain)?;
        if self.is_one_sided(x) {
            rfft(&tapered, self.over()?)
        } else {
            fft(&tapered, self.over()?)
        }
    }

    fn powers(&self, x: &Array, axis: isize) -> Result<Array> {
        let spectra = self.spectra(x, axis)?;
        Ok(spectra.real().square() + spectra.imag().square())
    }

    fn folded(&self, powers: Array, x: &Array) -> Result<Array> {
        if self.is_one_sided(x) {
            with_paired_bins_doubled(&powers, self.fft_length)
        } else {
            Ok(powers)
        }
    }
}
