//! Resampling.

use gpuarray::Complex;
use gpuarray::scipy::ndimage::{self, Interpolation};

use super::filters::Boundary;
use crate::convert::{ArrayLike, Type};

/// The order, the mode, the parts of `cval`, `prefilter`, and the result's dtype.
type Spline = (usize, Boundary, [f64; 2], bool, Type);

fn how((order, mode, [re, im], prefilter, dtype): Spline) -> Interpolation {
    let how = Interpolation::order(order).mode(mode.0).cval(Complex::new(re, im));
    how.prefilter(prefilter).dtype(dtype.0)
}

functions! {
    ndimage_spline_filter(x: ArrayLike, order: usize, axes: Vec<isize>, mode: Boundary, dtype: Type)
        => ndimage::spline_filter(&x, order, axes, mode.0, dtype.0);
    ndimage_map_coordinates(x: ArrayLike, coordinates: ArrayLike, spline: Spline)
        => ndimage::map_coordinates(&x, &coordinates, how(spline));
    ndimage_affine_transform(x: ArrayLike, matrix: Vec<Vec<f64>>, offset: Vec<f64>, shape: Vec<usize>, spline: Spline)
        => ndimage::affine_transform(&x, &matrix, &offset, &shape, how(spline));
    ndimage_zoom_shift(x: ArrayLike, shifts: Vec<f64>, scales: Vec<f64>, shape: Vec<usize>, spline: Spline)
        => ndimage::zoom_shift(&x, &shifts, &scales, &shape, how(spline));
    ndimage_shift(x: ArrayLike, shifts: Vec<f64>, spline: Spline) => ndimage::shift(&x, &shifts, how(spline));
    ndimage_zoom(x: ArrayLike, shape: Vec<usize>, grid_mode: bool, spline: Spline)
        => ndimage::zoom_to(&x, &shape, how(spline).grid_mode(grid_mode));
    ndimage_rotate(x: ArrayLike, degrees: f64, axes: [isize; 2], reshape: bool, spline: Spline)
        => ndimage::rotate(&x, degrees, axes, reshape, how(spline));
}
