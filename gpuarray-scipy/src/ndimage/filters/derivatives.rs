//! Edge detectors, and sums of derivatives along several axes.

use gpuarray_core::checked::{add, astype, multiply, sqrt};
use gpuarray_core::internal::{During, resolve_axes};
use gpuarray_core::{Array, Kind, Result};

use super::correlate::along;
use super::dtypes::{converted, in_turn};
use super::gaussian::blur;
use super::{FilterOptions, Gaussian};
use crate::ndimage::Mode;

/// The difference along `axis`, smoothed by 1, 2, 1 along the other axes that are filtered, like
/// `scipy.ndimage.sobel`.
///
/// # Errors
/// If `axis` is not among those that are filtered.
///
/// ```
/// use gpuarray::scipy::ndimage::{FilterOptions, sobel};
/// let step = gpuarray::device("cpu")?.from_nested([[0, 0, 1], [0, 0, 1]])?;
/// assert_eq!(sobel(&step, 1, &FilterOptions::default())?.to_vec::<i32>()?, [0, 4, 4, 0, 4, 4]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn sobel(image: &Array, axis: isize, options: &FilterOptions) -> Result<Array> {
    edges(image, axis, [1.0, 2.0, 1.0], options).during("sobel")
}

/// As [`sobel`], smoothed by 1, 1, 1.
pub fn prewitt(image: &Array, axis: isize, options: &FilterOptions) -> Result<Array> {
    edges(image, axis, [1.0; 3], options).during("prewitt")
}

fn edges(
    image: &Array,
    axis: isize,
    smoothing: [f64; 3],
    options: &FilterOptions,
) -> Result<Array> {
    let (axis, mut axes) =
        (resolve_axes(&axis.into(), image.ndim())?[0], options.boundaries(image)?);
    let Some(place) = axes.iter().position(|it| it.0 == axis) else {
        bail!(Axis, "axis {axis} is not among the axes to filter");
    };
    axes[..=place].rotate_right(1);
    in_turn(image, options.result_dtype(image, false)?, axes.len(), &|k, x, dtype| {
        along(x, if k == 0 { &[-1.0, 0.0, 1.0] } else { &smoothing }, axes[k], options.cval, dtype)
    })
}

/// The sum of the second differences along each axis, like `scipy.ndimage.laplace`.
pub fn laplace(image: &Array, options: &FilterOptions) -> Result<Array> {
    let difference = |_, boundary| {
        along(image, &[1.0, -2.0, 1.0], boundary, options.cval, options.result_dtype(image, false)?)
    };
    sum_over_axes(image, options, &difference).during("laplace")
}

/// The sum of the second derivatives of a blur, like `scipy.ndimage.gaussian_laplace`. The kernel's
/// own orders are not used. Each derivative has its axis's mode on every side.
pub fn gaussian_laplace(
    image: &Array,
    kernel: impl Into<Gaussian>,
    options: &FilterOptions,
) -> Result<Array> {
    laplace_of_blur(image, &kernel.into(), options).during("gaussian_laplace")
}

fn laplace_of_blur(image: &Array, kernel: &Gaussian, options: &FilterOptions) -> Result<Array> {
    let count = options.axes_of(image)?.len();
    sum_over_axes(image, options, &|k, (_, mode)| {
        blur(image, &derivative(kernel, 2, k, count), &options.clone().mode(mode))
    })
}

/// The length of the gradient of a blur, like `scipy.ndimage.gaussian_gradient_magnitude`. As there,
/// every axis is blurred, and the option `axes` only chooses the gradient's components.
pub fn gaussian_gradient_magnitude(
    image: &Array,
    kernel: impl Into<Gaussian>,
    options: &FilterOptions,
) -> Result<Array> {
    slope_of_blur(image, &kernel.into(), options).during("gaussian_gradient_magnitude")
}

fn slope_of_blur(image: &Array, kernel: &Gaussian, options: &FilterOptions) -> Result<Array> {
    let squares = sum_over_axes(image, options, &|_, (axis, mode)| {
        let kernel = derivative(kernel, 1, axis, image.ndim());
        let slope = blur(image, &kernel, &options.clone().axes(..).mode(mode))?;
        multiply(&slope, &slope)
    })?;
    match squares.dtype().kind() {
        _ if options.axes_of(image)?.is_empty() => Ok(squares),
        Kind::Float | Kind::Complex => sqrt(&squares),
        _ => converted(sqrt(&squares)?, squares.dtype()),
    }
}

/// The kernel's derivative of `order` along one of `count` axes.
fn derivative(kernel: &Gaussian, order: usize, along: usize, count: usize) -> Gaussian {
    kernel.clone().orders(&Vec::from_iter((0..count).map(|k| if k == along { order } else { 0 })))
}

/// A term, given its number, and its axis with that one's mode.
type Term<'t> = &'t dyn Fn(usize, (usize, Mode)) -> Result<Array>;

/// The sum of a term for each axis. With no axes it is the image, as in SciPy.
fn sum_over_axes(image: &Array, options: &FilterOptions, term: Term) -> Result<Array> {
    let mut terms = options.boundaries(image)?.into_iter().enumerate().map(|(k, it)| term(k, it));
    match terms.next() {
        Some(first) => terms.try_fold(first?, |total, term| add(total, term?)),
        None => astype(image, options.result_dtype(image, false)?),
    }
}
