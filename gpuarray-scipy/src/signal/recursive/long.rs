//! Filters that are finite, or whose state is too long for `blocks`: a convolution, and then the
//! feedback alone.

use std::ops::Range;

use gpuarray_core::{Array, Complex, Result};

use super::blocks::{self, upload};
use super::system::{Section, System};
use super::tables::LOW_ORDER;
use crate::lines::{Lines, ZEROS};
use crate::signal::convolution::direct;

/// The tables grow with the square of this.
const HIGHEST_ORDER: usize = 1024;

/// Whether `section` is better run here.
pub(super) fn suits(section: &Section) -> bool {
    let is_reduced = || feedback(section).1.order() < section.order();
    section.a.len() == 1 || section.order() > LOW_ORDER && is_reduced()
}

pub(super) fn check_order(section: &Section) -> Result<()> {
    let order = feedback(section).1.order();
    if order > HIGHEST_ORDER {
        bail!(
            Value,
            "feedback of order {order} is above the limit of {HIGHEST_ORDER}; factor the filter"
        );
    }
    Ok(())
}

/// The greatest spacing that divides every lag with feedback, and the filter of one sample in so
/// many. A comb filter is then of order 1.
fn feedback(section: &Section) -> (usize, Section) {
    let lags = || (0..section.a.len()).filter(|&lag| section.a[lag] != 0.0.into());
    let spacing = lags().fold(0, gcd).max(1);
    let a =
        section.a[..=lags().next_back().unwrap_or(0)].iter().copied().step_by(spacing).collect();
    (spacing, Section { b: vec![1.0.into()], a })
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// As [`blocks::run`].
pub(super) fn run(
    section: &Section,
    x: &Array,
    state: &Array,
    ends: Option<&mut Vec<Array>>,
) -> Result<Array> {
    let (lines, length, order) = (x.shape()[0], x.length(), section.order());
    let mut y = convolved(x, &section.b, 0..length)? + state.resized(length)?;
    let (spacing, feedback) = feedback(section);
    if feedback.order() > 0 {
        let rows = length.div_ceil(spacing);
        let phases = y.resized(rows * spacing)?.reshape([lines, rows, spacing])?.swapaxes(1, 2)?;
        let phases = fed_back(feedback, &phases.reshape([lines * spacing, rows])?)?;
        let joined = phases.reshape([lines, spacing, rows])?.swapaxes(1, 2)?;
        y = joined.reshape([lines, rows * spacing])?.part(0, length)?;
    }

    let Some(ends) = ends else { return Ok(y) };
    // The state is what the samples so far will add to the next outputs.
    let spill = |x: &Array, taps: &[Complex<f64>]| {
        let reach = length.min(taps.len() - 1);
        if reach == 0 {
            return state.zeros_like();
        }
        convolved(&x.part(length - reach, reach)?, taps, reach..reach + taps.len() - 1)?
            .resized(order)
    };
    let unused = state.part(length.min(order), order.saturating_sub(length))?.resized(order)?;
    ends.push(spill(x, &section.b)? - spill(&y, &section.a)? + unused);
    Ok(y)
}

fn convolved(x: &Array, taps: &[Complex<f64>], span: Range<usize>) -> Result<Array> {
    let taps = upload(x.device(), taps, x.dtype())?.expand_dims(0)?;
    direct(x, &taps, &[None, Some(span)], ZEROS)
}

/// Filters from rest by `feedback` alone. Where the numerator has cancelled its resonances, blocks
/// leave far larger states than the whole line does, and their sum loses digits. One step of
/// iterative refinement wins those back.
fn fed_back(feedback: Section, x: &Array) -> Result<Array> {
    let rest = x.device().zeros([x.shape()[0], feedback.order()], x.dtype())?;
    let system = System(std::slice::from_ref(&feedback));
    let y = blocks::run(system, x, &rest, None)?;
    let residual = x - convolved(&y, &feedback.a, 0..x.length())?;
    let correction = blocks::run(system, &residual, &rest, None)?;
    Ok(correction.isfinite().select(&y + &correction, &y))
}
