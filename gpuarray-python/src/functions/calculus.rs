//! Differences, integrals, interpolation, convolution, windows and polynomials.

use gpuarray::linalg::Threshold;
use gpuarray::polynomial::{self, Fit};
use gpuarray::{Array, ConvolveMode, DType, EdgeOrder, Result, Spacing, Window};

use crate::convert::{ArrayLike, Number, Term, TypeOrDefault, worded};
use crate::device::Place;

worded!(Overlap(ConvolveMode):
    "full" => ConvolveMode::Full, "same" => ConvolveMode::Same, "valid" => ConvolveMode::Valid,
);
worded!(Taper(Window):
    "bartlett" => Window::Bartlett, "blackman" => Window::Blackman,
    "hamming" => Window::Hamming, "hanning" => Window::Hann,
);

fn spacing(step: Term, coordinates: &Option<ArrayLike>) -> Spacing<'_> {
    coordinates.as_deref().map_or(Spacing::Step(step.into()), Spacing::Coordinates)
}

/// What `lstsq` gives, and then the covariance if it is wanted.
fn findings(fit: Fit, has_covariance: bool) -> Result<Vec<Array>> {
    let covariance = has_covariance.then(|| fit.covariance()).transpose()?;
    let rank = fit.coefficients.device().full((), fit.rank, DType::I32)?;
    let found = [fit.coefficients, fit.residuals, rank, fit.singular_values];
    Ok(found.into_iter().chain(covariance).collect())
}

functions! {
    diff(x: ArrayLike, order: usize, axis: isize) => x.diff(order, axis);
    gradient(y: ArrayLike, step: Term, x: Option<ArrayLike>, axis: isize, is_second_order: bool)
        => y.gradient(spacing(step, &x), axis, if is_second_order { EdgeOrder::Second } else { EdgeOrder::First });
    trapezoid(y: ArrayLike, step: Term, x: Option<ArrayLike>, axis: isize) => y.trapezoid(spacing(step, &x), axis);
    unwrap_phase(p: ArrayLike, period: Term, least_jump: Option<f64>, axis: isize)
        => p.unwrap_phase(period, least_jump, axis);
    interp(x: ArrayLike, xp: ArrayLike, fp: ArrayLike, left: Option<Number>, right: Option<Number>)
        => x.interp(&xp, &fp, left.map(|end| end.0), right.map(|end| end.0));
    convolve(a: ArrayLike, v: ArrayLike, mode: Overlap) => a.convolve(&v, mode.0);
    correlate(a: ArrayLike, v: ArrayLike, mode: Overlap) => a.correlate(&v, mode.0);
    window(shape: Taper, length: usize, dtype: TypeOrDefault, device: Place)
        => device.0.window(shape.0, length, dtype.on(device.0));
    kaiser(beta: f64, length: usize, dtype: TypeOrDefault, device: Place)
        => device.0.window(Window::Kaiser(beta), length, dtype.on(device.0));
    polyval(coefficients: ArrayLike, x: ArrayLike) => polynomial::polyval(&coefficients, &x);
    roots(coefficients: ArrayLike) => polynomial::roots(&coefficients);
    polyfit(x: ArrayLike, y: ArrayLike, degree: usize, weights: Option<ArrayLike>, rcond: f64, has_covariance: bool)
        => findings(polynomial::polyfit(&x, &y, degree, weights.as_deref(), Threshold::Relative(rcond))?, has_covariance);
    basis_fit(design: ArrayLike, y: ArrayLike, weights: Option<ArrayLike>, rcond: f64)
        => findings(polynomial::fit(&design, &y, weights.as_deref(), Threshold::Relative(rcond))?, false);
}
