//! Convolution, filters and spectra.

use gpuarray::DType::{ComplexF32, F32};
use gpuarray::scipy::signal::{Average, Extension, Filter, Method, Mode, ShortTime};
use gpuarray::scipy::signal::{convolve, upfirdn};
use gpuarray::{Complex, PadMode, Result, assert_close};

#[test]
fn a_filter_in_blocks_agrees_with_a_loop_in_the_signals_precision() -> Result<()> {
    let (b, a) = ([0.125f32, 0.25, 0.125], [1.0f32, -1.875, 0.9375]);
    let samples = Vec::from_iter((0..700).map(|at| (at * at % 17) as f32 - 8.0));
    let mut state = [1.0, -2.0];
    let step = |&x: &f32| {
        let [b, a] = [b, a].map(|terms| terms.map(f64::from));
        let (x, y) = (f64::from(x), state[0] + b[0] * f64::from(x));
        state = [state[1] + b[1] * x - a[1] * y, b[2] * x - a[2] * y];
        y as f32
    };
    let wanted = Vec::from_iter(samples.iter().map(step));
    for device in crate::devices() {
        let filter = Filter::new(&b.map(f64::from), &a.map(f64::from))?;
        let (x, start) = (device.from_slice(&samples)?, device.from_slice(&[1f32, -2.0])?);
        let (y, end) = filter.apply_from(&x, 0, &start)?;
        assert!((y - device.from_slice(&wanted)?).abs().max(0)?.item::<f32>()? < 1e-4);
        let state = device.from_slice(&state.map(|part| part as f32))?;
        assert!((end - state).abs().max(0)?.item::<f32>()? < 1e-4);
    }
    Ok(())
}

#[test]
fn complex_coefficients_make_a_real_signal_complex() -> Result<()> {
    let (one, i) = (Complex::new(1.0, 0.0), Complex::new(0.0, 1.0));
    for device in crate::devices() {
        let y = Filter::new(&[one], &[one, -i])?.apply(&device.ones(130, F32)?, 0)?;
        assert_eq!(y.dtype(), ComplexF32);
        assert_close!(y.imag(), device.from_slice(&[0f32, 1.0, 1.0, 0.0].repeat(33)[..130])?);
    }
    Ok(())
}

#[test]
fn convolution_resampling_and_spectra_give_known_answers() -> Result<()> {
    for device in crate::devices() {
        let (x, taps) = (device.from_slice(&[1f32, 2.0, 3.0])?, device.from_slice(&[1f32, 10.0])?);
        for method in [Method::Direct, Method::Fft] {
            assert_close!(convolve(&x, &taps, Mode::Full, method)?.rint(), [1, 12, 23, 30]);
        }
        assert_close!(upfirdn(&x, &taps, (1, 1), 0, Extension::Smooth)?, [1, 12, 23, 34]);
        let tone = device.from_slice(&[2f32, 0.0, -2.0, 0.0])?.tile(4)?;
        let segments = ShortTime::new(&device.ones(4, F32)?, 2)?;
        assert_close!(segments.welch(&tone, 0, Average::Median)?.gt(1e-6), [false, true, false]);
        let centred = segments.boundary(PadMode::Edge);
        assert_close!(centred.istft(&centred.stft(&tone, 0)?)?.round_to(3), tone);
    }
    Ok(())
}
