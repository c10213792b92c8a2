//! Removing a constant or a straight line.

use gpuarray_core::internal::During;
use gpuarray_core::{Array, Result, concat};

use crate::lines::{Lines, along};

/// What [`detrend`] removes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Trend {
    /// The mean.
    Constant,
    /// The least-squares line.
    #[default]
    Linear,
}

/// Each line along `axis` less its trend, like `scipy.signal.detrend`. Integers give f64.
///
/// # Errors
/// If the axis is out of range.
pub fn detrend(x: &Array, axis: isize, trend: Trend) -> Result<Array> {
    along(x, axis, |x| of_lines(x, trend)).during("detrend")
}

/// As [`detrend`], with a new trend starting at each of `breakpoints`.
///
/// # Errors
/// If the axis is out of range, or a breakpoint is beyond its end.
pub fn detrend_pieces(
    x: &Array,
    axis: isize,
    trend: Trend,
    breakpoints: &[usize],
) -> Result<Array> {
    let pieces = |x: &Array| {
        if breakpoints.iter().any(|&point| point > x.length()) {
            bail!(Value, "the breakpoints {breakpoints:?} must be within {} samples", x.length());
        }
        let mut edges = [breakpoints, &[0, x.length()]].concat();
        edges.sort_unstable();
        edges.dedup();
        if edges.len() <= 2 {
            return of_lines(x, trend);
        }
        let piece = |ends: &[usize]| of_lines(&x.part(ends[0], ends[1] - ends[0])?, trend);
        concat(&edges.windows(2).map(piece).collect::<Result<Vec<_>>>()?, -1)
    };
    along(x, axis, pieces).during("detrend")
}

fn of_lines(x: &Array, trend: Trend) -> Result<Array> {
    let x = x.floating()?;
    let centred = &x - x.mean(-1)?.expand_dims(-1)?;
    if trend == Trend::Constant || x.length() < 2 {
        return Ok(centred);
    }
    // This ramp has unit norm and is orthogonal to a constant, so the slope is one dot product.
    let count = x.length() as f64;
    let ramp = (x.counting(x.length())? * 2 - (x.length() - 1)).as_dtype(x.dtype().real_for()?)?
        / (count * (count * count - 1.0) / 3.0).sqrt();
    Ok(&centred - (&centred * &ramp).sum(-1)?.expand_dims(-1)? * &ramp)
}
