//! Unscaled transforms of real lines, each by one FFT.
//!
//! Types II to IV use Makhoul's order: the even samples, and then the odd ones backwards. Their FFT
//! is then no longer than the line.

use std::f64::consts::PI;

use gpuarray_core::fft::{Norm, Over, fft, irfft, rfft};
use gpuarray_core::{Array, Complex, IndexMode, PadMode, Result};

use super::Type;
use crate::lines::{Lines, ZEROS};

pub(super) fn cosine(x: &Array, kind: Type) -> Result<Array> {
    let length = x.length();
    let place = x.counting(length)?;
    let take = |x: &Array, places: &Array| x.take(places, -1, IndexMode::Clip);
    let step = PI / (2 * length) as f64;
    let turns = |places: &Array, angle: f64| -> Result<Array> {
        Ok((places.as_dtype(x.dtype())? * Complex::new(0.0, angle)).exp())
    };
    let is_even_sample = place.lt(length.div_ceil(2));
    let reordered = || take(x, &is_even_sample.select(&place * 2, &place * -2 + (2 * length - 1)));
    Ok(match kind {
        Type::I => rfft(&x.extended(0, length - 2, PadMode::Reflect)?, -1)?.real(),
        Type::II => {
            let bin = place.minimum(-&place + length);
            let bins = take(&rfft(&reordered()?, -1)?, &bin)? * turns(&bin, -step)?;
            place.le(length / 2).select(bins.real(), -bins.imag()) * 2
        }
        Type::III => {
            let half = x.counting(length / 2 + 1)?;
            let mirrored = half.eq(0).select(0, take(x, &(-&half + length))?);
            let spectrum = x.part(0, half.size())? + mirrored * Complex::new(0.0, -1.0);
            let unscaled = Over::axes(-1).lengths(length).norm(Norm::Forward);
            let samples = irfft(&(spectrum * turns(&half, step)?), unscaled)?;
            let pair = &place >> 1;
            take(&samples, &(&place & 1).eq(0).select(&pair, -&pair + (length - 1)))?
        }
        Type::IV => {
            let samples = reordered()?;
            let signed = is_even_sample.select(&samples, -&samples);
            let spectrum = fft(&(signed * turns(&place, -2.0 * step)?), -1)?;
            (spectrum * turns(&(&place * 2 + 1), -step / 2.0)?).real() * 2
        }
    })
}

/// The sine transform of type I. The others are cosine transforms with changes of sign and order.
pub(super) fn first_sine(x: &Array) -> Result<Array> {
    let spectrum = rfft(&x.extended(1, x.length() + 1, ZEROS)?, -1)?;
    Ok(spectrum.part(1, x.length())?.imag() * -2)
}

/// `x` with every other element of each line negated.
pub(super) fn alternated(x: &Array) -> Result<Array> {
    Ok((x.counting(x.length())? & 1).eq(0).select(x, -x))
}
