//! Convolution, filters, resampling and spectra.

use gpuarray::scipy::signal::{
    self, Average, Extension, Filter, Method, Mode, Scaling, ShortTime, Trend,
};
use gpuarray::{Complex, PadMode, Result};
use pyo3::prelude::*;

use crate::convert::{ArrayLike, Number, Over, Type, extracted, worded};
use crate::device::Place;

worded!(Extent(Mode): "full" => Mode::Full, "same" => Mode::Same, "valid" => Mode::Valid);
worded!(Means(Method): "auto" => Method::Auto, "direct" => Method::Direct, "fft" => Method::Fft);
worded!(Removed(Trend): "constant" => Trend::Constant, "linear" => Trend::Linear);
worded!(Averaging(Average): "mean" => Average::Mean, "median" => Average::Median);
worded!(Named(PadMode):
    "edge" => PadMode::Edge, "wrap" => PadMode::Wrap, "reflect" => PadMode::Reflect,
    "symmetric" => PadMode::Symmetric, "antireflect" => PadMode::OddReflect,
);
worded!(Extrapolated(Extension):
    "antisymmetric" => Extension::Antisymmetric, "smooth" => Extension::Smooth,
    "line" => Extension::Line,
);

/// The name of a way to pad, or the number to pad with.
pub struct Border(PadMode);

extracted!(Border, |object| match object.extract::<Named>() {
    Ok(named) => Ok(Self(named.0)),
    Err(_) => Ok(Self(PadMode::Constant(object.extract::<Number>()?.0))),
});

/// A [`Border`], or one of the ways that only resampling has.
pub struct Beyond(Extension);

extracted!(Beyond, |object| match object.extract::<Extrapolated>() {
    Ok(named) => Ok(Self(named.0)),
    Err(_) => Ok(Self(object.extract::<Border>()?.0.into())),
});

/// `(b, a)`, or `(sections, None)`. Each is flat, with the two parts of each number side by side.
pub struct Coefficients(Vec<f64>, Option<Vec<f64>>);

extracted!(Coefficients, |object| object.extract().map(|(b, a)| Self(b, a)));

impl Coefficients {
    fn filter(&self) -> Result<Filter> {
        let complex = |parts: &[f64]| {
            Vec::from_iter(parts.chunks_exact(2).map(|it| Complex::new(it[0], it[1])))
        };
        let b = complex(&self.0);
        match &self.1 {
            Some(a) => Filter::new(&b, &complex(a)),
            None => Filter::from_sections(b.as_chunks().0),
        }
    }
}

/// The fields of Python's `Segmentation`.
#[derive(FromPyObject)]
pub struct Segmentation {
    window: ArrayLike,
    hop: usize,
    nfft: usize,
    trend: Option<Removed>,
    is_two_sided: bool,
    density_rate: Option<f64>,
    boundary: Option<Border>,
    is_padded: bool,
}

impl Segmentation {
    fn short_time(self) -> Result<ShortTime> {
        let plain = ShortTime::new(&self.window, self.hop)?
            .fft_length(self.nfft)
            .two_sided(self.is_two_sided)
            .scaling(self.density_rate.map_or(Scaling::Spectrum, Scaling::Density))
            .padded(self.is_padded);
        let detrended = self.trend.into_iter().fold(plain, |it, trend| it.detrend(trend.0));
        Ok(self.boundary.into_iter().fold(detrended, |it, border| it.boundary(border.0)))
    }
}

functions! {
    signal_convolve(a: ArrayLike, b: ArrayLike, mode: Extent, method: Means)
        => signal::convolve(&a, &b, mode.0, method.0);
    signal_correlate(a: ArrayLike, b: ArrayLike, mode: Extent, method: Means)
        => signal::correlate(&a, &b, mode.0, method.0);
    signal_convolve2d(a: ArrayLike, b: ArrayLike, mode: Extent, boundary: Border)
        => signal::convolve2d(&a, &b, mode.0, boundary.0);
    signal_correlate2d(a: ArrayLike, b: ArrayLike, mode: Extent, boundary: Border)
        => signal::correlate2d(&a, &b, mode.0, boundary.0);
    signal_fftconvolve(a: ArrayLike, b: ArrayLike, mode: Extent, axes: Over)
        => signal::fftconvolve(&a, &b, mode.0, axes.0);
    signal_oaconvolve(a: ArrayLike, b: ArrayLike, mode: Extent, axes: Over)
        => signal::oaconvolve(&a, &b, mode.0, axes.0);

    signal_filter(terms: Coefficients, x: ArrayLike, axis: isize) => terms.filter()?.apply(&x, axis);
    signal_filter_from(terms: Coefficients, x: ArrayLike, axis: isize, state: ArrayLike)
        => terms.filter()?.apply_from(&x, axis, &state);
    signal_filter_both_ways(terms: Coefficients, x: ArrayLike, axis: isize, margin: usize, mode: Border)
        => terms.filter()?.apply_both_ways(&x, axis, margin, mode.0);
    signal_steady_state(terms: Coefficients, dtype: Type, device: Place)
        => terms.filter()?.steady_state(device.0, dtype.0);

    signal_upfirdn(x: ArrayLike, taps: ArrayLike, ratio: (usize, usize), axis: isize, mode: Beyond)
        => signal::upfirdn(&x, &taps, ratio, axis, mode.0);
    signal_resample_poly(x: ArrayLike, taps: ArrayLike, ratio: (usize, usize), axis: isize, mode: Beyond)
        => signal::resample_poly(&x, &taps, ratio, axis, mode.0);
    signal_resample(x: ArrayLike, count: usize, axis: isize, window: Option<ArrayLike>, is_spectrum: bool) => {
        let resample = if is_spectrum { signal::resample_spectrum } else { signal::resample };
        resample(&x, count, axis, window.as_deref())
    };
    signal_hilbert(x: ArrayLike, length: Option<usize>, axis: isize) => signal::hilbert(&x, length, axis);
    signal_detrend(x: ArrayLike, axis: isize, trend: Removed, breakpoints: Vec<usize>)
        => signal::detrend_pieces(&x, axis, trend.0, &breakpoints);

    signal_segments(how: Segmentation, x: ArrayLike, axis: isize) => how.short_time()?.segments(&x, axis);
    signal_stft(how: Segmentation, x: ArrayLike, axis: isize) => how.short_time()?.stft(&x, axis);
    signal_spectrogram(how: Segmentation, x: ArrayLike, axis: isize)
        => how.short_time()?.spectrogram(&x, axis);
    signal_welch(how: Segmentation, x: ArrayLike, axis: isize, average: Averaging)
        => how.short_time()?.welch(&x, axis, average.0);
    signal_istft(how: Segmentation, spectra: ArrayLike) => how.short_time()?.istft(&spectra);
}
