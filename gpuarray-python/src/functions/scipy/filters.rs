//! ndimage's filters and morphology.

use gpuarray::scipy::ndimage::{
    self, BinaryOptions, FilterOptions, Footprint, Gaussian, Mode, Weights,
};
use gpuarray::{Array, Error, ErrorKind, Result};
use pyo3::prelude::*;

use crate::convert::{ArrayLike, Number, Over, Type, extracted, worded};
use crate::device::Place;
use crate::imports::Import;

worded!(Boundary(Mode):
    "reflect" => Mode::Reflect, "grid-mirror" => Mode::Reflect, "constant" => Mode::Constant,
    "nearest" => Mode::Nearest, "mirror" => Mode::Mirror, "wrap" => Mode::Wrap,
    "grid-constant" => Mode::GridConstant, "grid-wrap" => Mode::GridWrap,
);

/// The tuple `(modes, cval, origins, axes, dtype)`.
struct Options(FilterOptions);

extracted!(Options, |object| {
    let (modes, cval, origins, axes, dtype): (Vec<Boundary>, Number, Vec<isize>, Over, Type) =
        object.extract()?;
    let options = FilterOptions::default().modes(&Vec::from_iter(modes.iter().map(|it| it.0)));
    Ok(Self(options.cval(cval.0).origins(&origins).axes(axes.0).dtype(dtype.0)))
});

/// The tuple `(sigmas, orders, truncate, radii)`.
struct Bell(Gaussian);

extracted!(Bell, |object| {
    let (sigmas, orders, truncate, radii): (Vec<f64>, Vec<usize>, f64, Vec<Option<usize>>) =
        object.extract()?;
    let kernel = Gaussian::new(&sigmas).orders(&orders).truncate(truncate).radii(&radii);
    Ok(Self(kernel.exp_for_integers(numpy_exp)))
});

fn numpy_exp(powers: Vec<f64>) -> Result<Vec<f64>> {
    static NUMPY: Import = Import::new("numpy");
    let found = Python::attach(|py| {
        NUMPY.get(py)?.call_method1("exp", (powers,))?.call_method0("tolist")?.extract()
    });
    found.map_err(|error: PyErr| Error::new(ErrorKind::Value, error.to_string()))
}

/// The tuple `(values, shape)` for weights on the host, or else an array.
struct Kernel(Result<Weights>);

extracted!(Kernel, |object| Ok(Self(match object.is_instance_of::<pyo3::types::PyTuple>() {
    true =>
        object.extract().map(|(values, shape): (_, Vec<usize>)| Weights::new(values, &shape))?,
    false => Ok(Weights::from(&*object.extract::<ArrayLike>()?)),
})));

/// The tuple `(shape, mask, heights)`, where a box has no mask.
struct Neighbours(Result<Footprint>);

extracted!(Neighbours, |object| {
    let (shape, mask, heights): (Vec<usize>, Option<Vec<bool>>, Option<Vec<f64>>) =
        object.extract()?;
    let flat = mask.map_or_else(|| Ok(shape[..].into()), |mask| Footprint::new(mask, &shape));
    Ok(Self(heights.into_iter().fold(flat, |flat, heights| flat?.heights(heights))))
});

/// The tuple `(structure, iterations, mask, border, origins, axes)`.
struct Steps(Option<Neighbours>, usize, Option<ArrayLike>, bool, Vec<isize>, Over);

extracted!(Steps, |object| object.extract().map(|(a, b, c, d, e, f)| Self(a, b, c, d, e, f)));

impl Steps {
    fn of(
        self,
        x: &Array,
        operation: fn(&Array, &BinaryOptions) -> Result<Array>,
    ) -> Result<Array> {
        let Self(structure, iterations, mask, border, origins, axes) = self;
        let mut options = BinaryOptions::default().iterations(iterations).border(border);
        if let Some(structure) = structure {
            options = options.structure(structure.0?);
        }
        if let Some(mask) = &mask {
            options = options.mask(mask);
        }
        operation(x, &options.origins(&origins).axes(axes.0))
    }
}

functions! {
    ndimage_correlate(x: ArrayLike, weights: Kernel, options: Options) => ndimage::correlate(&x, weights.0?, &options.0);
    ndimage_convolve(x: ArrayLike, weights: Kernel, options: Options) => ndimage::convolve(&x, weights.0?, &options.0);
    ndimage_correlate1d(x: ArrayLike, weights: Kernel, axis: isize, options: Options)
        => ndimage::correlate1d(&x, weights.0?, axis, &options.0);
    ndimage_convolve1d(x: ArrayLike, weights: Kernel, axis: isize, options: Options)
        => ndimage::convolve1d(&x, weights.0?, axis, &options.0);
    ndimage_gaussian_filter(x: ArrayLike, kernel: Bell, options: Options) => ndimage::gaussian_filter(&x, kernel.0, &options.0);
    ndimage_gaussian_laplace(x: ArrayLike, kernel: Bell, options: Options) => ndimage::gaussian_laplace(&x, kernel.0, &options.0);
    ndimage_gaussian_gradient_magnitude(x: ArrayLike, kernel: Bell, options: Options)
        => ndimage::gaussian_gradient_magnitude(&x, kernel.0, &options.0);
    ndimage_uniform_filter(x: ArrayLike, sizes: Vec<usize>, options: Options) => ndimage::uniform_filter(&x, &sizes[..], &options.0);
    ndimage_sobel(x: ArrayLike, axis: isize, options: Options) => ndimage::sobel(&x, axis, &options.0);
    ndimage_prewitt(x: ArrayLike, axis: isize, options: Options) => ndimage::prewitt(&x, axis, &options.0);
    ndimage_laplace(x: ArrayLike, options: Options) => ndimage::laplace(&x, &options.0);
    ndimage_minimum_filter(x: ArrayLike, footprint: Neighbours, options: Options)
        => ndimage::minimum_filter(&x, footprint.0?, &options.0);
    ndimage_maximum_filter(x: ArrayLike, footprint: Neighbours, options: Options)
        => ndimage::maximum_filter(&x, footprint.0?, &options.0);
    ndimage_rank_filter(x: ArrayLike, rank: isize, footprint: Neighbours, options: Options)
        => ndimage::rank_filter(&x, rank, footprint.0?, &options.0);
    ndimage_percentile_filter(x: ArrayLike, percentile: f64, footprint: Neighbours, options: Options)
        => ndimage::percentile_filter(&x, percentile, footprint.0?, &options.0);
    ndimage_grey_erosion(x: ArrayLike, footprint: Neighbours, options: Options) => ndimage::grey_erosion(&x, footprint.0?, &options.0);
    ndimage_grey_dilation(x: ArrayLike, footprint: Neighbours, options: Options) => ndimage::grey_dilation(&x, footprint.0?, &options.0);
    ndimage_grey_opening(x: ArrayLike, footprint: Neighbours, options: Options) => ndimage::grey_opening(&x, footprint.0?, &options.0);
    ndimage_grey_closing(x: ArrayLike, footprint: Neighbours, options: Options) => ndimage::grey_closing(&x, footprint.0?, &options.0);
    ndimage_binary_erosion(x: ArrayLike, steps: Steps) => steps.of(&x, ndimage::binary_erosion);
    ndimage_binary_dilation(x: ArrayLike, steps: Steps) => steps.of(&x, ndimage::binary_dilation);
    ndimage_binary_opening(x: ArrayLike, steps: Steps) => steps.of(&x, ndimage::binary_opening);
    ndimage_binary_closing(x: ArrayLike, steps: Steps) => steps.of(&x, ndimage::binary_closing);
    ndimage_binary_fill_holes(x: ArrayLike, steps: Steps) => steps.of(&x, ndimage::binary_fill_holes);
    ndimage_generate_binary_structure(ndim: usize, connectivity: usize, device: Place)
        => ndimage::generate_binary_structure(ndim, connectivity)?.to_array(device.0);
}
