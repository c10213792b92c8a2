//! B-splines on a grid of integers: their weights, and the coefficients that make them interpolate.

use gpuarray_core::internal::{During, Formula, resolve_axes};
use gpuarray_core::{Array, Axes, DType, Result, checked};

use super::{check_order, precision};
use crate::ndimage::filters::by_parts;
use crate::ndimage::{FilterOptions, Mode, correlate1d};

/// The coefficients of the spline of `order` through the elements, along `axes`, like
/// `scipy.ndimage.spline_filter` and `spline_filter1d`. Orders 0 and 1 change nothing.
///
/// Resampling does this itself. Do it once, and turn [`prefilter`](super::Interpolation::prefilter)
/// off, to sample one image many times. As in SciPy, `Nearest` counts as `Reflect` here, and
/// `Wrap` and the constant modes as `Mirror`.
///
/// # Errors
/// If `order` is over 5, an axis is out of range, or only `input` is complex and not `dtype`.
///
/// ```
/// use gpuarray::scipy::ndimage::{Mode, spline_filter};
/// let x = gpuarray::array![1.0, 4.0, 1.0]?;
/// gpuarray::assert_close!(spline_filter(&x, 3, .., Mode::Mirror, x.dtype())?, [-2, 7, -2]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[doc(alias = "spline_filter1d")]
pub fn spline_filter(
    input: &Array,
    order: usize,
    axes: impl Into<Axes>,
    mode: Mode,
    dtype: DType,
) -> Result<Array> {
    filter_as(input, order, &axes.into(), mode, dtype).during("spline_filter")
}

fn filter_as(input: &Array, order: usize, axes: &Axes, mode: Mode, dtype: DType) -> Result<Array> {
    check_order(order)?;
    let axes = resolve_axes(axes, input.ndim())?;
    let float = precision(input, dtype)?;
    by_parts(input, 0.0.into(), dtype, &|part, _, dtype| match order {
        0 | 1 => checked::astype(part, dtype),
        _ => checked::astype(&coefficients(part, order, &axes, mode, float)?, dtype),
    })
}

/// The coefficients for a real `input` and an order from 2, as `float`.
pub(super) fn coefficients(
    input: &Array,
    order: usize,
    axes: &[usize],
    mode: Mode,
    float: DType,
) -> Result<Array> {
    let mode = match mode {
        Mode::Reflect | Mode::Nearest => Mode::Reflect,
        Mode::GridWrap => Mode::GridWrap,
        _ => Mode::Mirror,
    };
    let epsilon = if float == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
    let weights = inverse_filter(order, epsilon);
    let options = FilterOptions::default().mode(mode).dtype(float);
    let filter = |image, &axis: &usize| correlate1d(&image, &weights[..], axis as isize, &options);
    axes.iter().try_fold(checked::astype(input, float)?, filter)
}

/// The impulse response of the filter that undoes a sampled B-spline, as far as it matters.
///
/// The usual recursion is serial along a line. Its response dies away so fast that a window does
/// as well, and gives each element a thread.
fn inverse_filter(order: usize, epsilon: f64) -> Vec<f64> {
    // The sampled spline's transfer function is a polynomial in u = z + 1/z, with these roots.
    let both = |middle: f64, square: f64| vec![middle + square.sqrt(), middle - square.sqrt()];
    let roots = match order {
        2 => vec![-6.0],
        3 => vec![-4.0],
        4 => both(-38.0, 1216.0),
        _ => both(-13.0, 105.0),
    };
    let gain: f64 = roots.iter().map(|root| 2.0 - root).product();
    // In partial fractions, each root gives a scale and the powers of a pole.
    let fraction = |&root: &f64| {
        let others = roots.iter().filter(|&&other| other != root);
        let spread = (root * root - 4.0).sqrt();
        let scale = gain / spread / others.map(|other| root - other).product::<f64>();
        (scale, 2.0 / (root - spread))
    };
    let terms: Vec<_> = roots.iter().map(fraction).collect();
    let radius = ((epsilon / 4.0).ln() / terms[0].1.abs().ln()).ceil() as i32;
    let weight = |k: i32| terms.iter().map(|(scale, pole)| scale * pole.powi(k.abs())).sum();
    (-radius..=radius).map(weight).collect()
}

/// The weights of `order + 1` neighbours, at a `fraction` of the way from one knot to the next.
pub(super) fn weights(order: usize, fraction: Formula<'_>) -> Vec<Formula<'_>> {
    if order == 1 {
        // These add up to exactly 1.
        let first = -fraction + 1;
        return vec![first, -first + 1];
    }
    // The recursion of Cox and de Boor, on each neighbour's polynomial.
    let mut pieces = vec![vec![1.0]];
    for degree in 1..=order {
        let mut next = vec![vec![0.0; degree + 1]; degree + 1];
        for (place, piece) in pieces.iter().enumerate() {
            for (power, coefficient) in piece.iter().enumerate() {
                let share = coefficient / degree as f64;
                next[place][power] += share * (place + 1) as f64;
                next[place][power + 1] -= share;
                next[place + 1][power] += share * (degree - place - 1) as f64;
                next[place + 1][power + 1] += share;
            }
        }
        pieces = next;
    }
    pieces.iter().map(|piece| fraction.polynomial(piece)).collect()
}
