//! Geometric transforms. Each says where in the input the elements of its result lie.

use gpuarray_core::internal::{During, resolve_axes};
use gpuarray_core::{Array, DType, Kind, Result, checked};

use super::Interpolation;
use crate::ndimage::grid::coordinates;

/// The values of `input` at `coordinates`, like `scipy.ndimage.map_coordinates`.
///
/// The first axis of `coordinates` has an entry for each axis of `input`. The others give the
/// result its shape.
///
/// # Errors
/// If `coordinates` are complex or of the wrong shape, the order is over 5, or `input` is complex
/// and the result is not.
///
/// ```
/// use gpuarray::scipy::ndimage::{Interpolation, map_coordinates};
/// let image = gpuarray::array![[0.0, 1.0], [2.0, 3.0]]?;
/// let points = gpuarray::array![[0.5, 1.0, 7.0], [0.5, 0.25, 0.0]]?;
/// let linear = Interpolation::order(1).cval(-1);
/// gpuarray::assert_close!(map_coordinates(&image, &points, linear)?, [1.5, 2.25, -1.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn map_coordinates(input: &Array, coordinates: &Array, how: Interpolation) -> Result<Array> {
    let run = || {
        let shape = coordinates.shape();
        check_count("rows of coordinates", shape.first().copied().unwrap_or(0), input)?;
        let widest = input.device().info().default_float();
        let float = match coordinates.dtype() {
            dtype if dtype.kind() == Kind::Complex => bail!(DType, "coordinates must be real"),
            DType::F16 | DType::BF16 | DType::F32 => match how.dtype.unwrap_or(input.dtype()) {
                DType::F16 | DType::BF16 | DType::F32 | DType::ComplexF32 => DType::F32,
                _ => widest,
            },
            _ => widest,
        };
        let rows = checked::astype(coordinates, float)?.unstack(0)?;
        how.resample(input, &Vec::from_iter(rows.into_iter().map(Some)), &shape[1..])
    };
    run().during("map_coordinates")
}

/// An array of `shape` whose element at `p` is `input` at `matrix · p + offset`, like
/// `scipy.ndimage.affine_transform`.
///
/// # Errors
/// Unless `matrix` has a row, and `offset` an entry, for each axis of `input`, and each row has an
/// entry for each axis of `shape`. Also as for [`map_coordinates`].
///
/// ```
/// use gpuarray::scipy::ndimage::{Interpolation, affine_transform};
/// let image = gpuarray::array![[1, 2], [3, 4]]?;
/// let shear = [[1.0, 0.0], [-1.0, 1.0]];
/// let sheared = affine_transform(&image, &shear, &[0.0; 2], &[2, 3], Interpolation::order(0))?;
/// gpuarray::assert_close!(sheared, [[1, 2, 0], [0, 3, 4]]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn affine_transform(
    input: &Array,
    matrix: &[impl AsRef<[f64]>],
    offset: &[f64],
    shape: &[usize],
    how: Interpolation,
) -> Result<Array> {
    let rows = Vec::from_iter(matrix.iter().map(AsRef::as_ref));
    transform(input, &rows, offset, shape, how).during("affine_transform")
}

fn transform(
    input: &Array,
    rows: &[&[f64]],
    offset: &[f64],
    shape: &[usize],
    how: Interpolation,
) -> Result<Array> {
    check_count("rows in the matrix", rows.len(), input)?;
    check_count("offsets", offset.len(), input)?;
    if shape.is_empty() || rows.iter().any(|row| row.len() != shape.len()) {
        bail!(Shape, "the matrix needs a column for each axis of the result's shape {shape:?}");
    }
    let along = |axis: usize| {
        let terms = rows[axis].iter().copied().enumerate();
        let is_alone = terms.clone().all(|(other, factor)| other == axis || factor == 0.0);
        if !is_alone || shape.len() != input.ndim() {
            return linear(input, shape, offset[axis], &Vec::from_iter(terms)).map(Some);
        }
        let (factor, offset) = (rows[axis][axis], offset[axis]);
        let is_kept = is_unmoved(input, shape, axis, how) && (factor, offset) == (1.0, 0.0);
        (!is_kept).then(|| linear(input, shape, offset, &[(axis, factor)])).transpose()
    };
    resample_each(input, shape, how, &along)
}

/// `input` moved towards its end by `shifts`, like `scipy.ndimage.shift`.
///
/// # Errors
/// Unless there is a shift for each axis. Also as for [`map_coordinates`].
pub fn shift(input: &Array, shifts: &[f64], how: Interpolation) -> Result<Array> {
    let back = Vec::from_iter(shifts.iter().map(|shift| -shift));
    shift_and_scale(input, &back, &vec![1.0; input.ndim()], input.shape(), how).during("shift")
}

/// An array of `shape` whose element at `p` is `input` at `(p + shifts) * scales`. It is SciPy's
/// `affine_transform` with a vector for a matrix, and rounds as that does.
///
/// # Errors
/// Unless `shifts`, `scales` and `shape` have an entry for each axis. Also as for
/// [`map_coordinates`].
pub fn zoom_shift(
    input: &Array,
    shifts: &[f64],
    scales: &[f64],
    shape: &[usize],
    how: Interpolation,
) -> Result<Array> {
    shift_and_scale(input, shifts, scales, shape, how).during("zoom_shift")
}

fn shift_and_scale(
    input: &Array,
    shifts: &[f64],
    scales: &[f64],
    shape: &[usize],
    how: Interpolation,
) -> Result<Array> {
    check_count("shifts", shifts.len(), input)?;
    check_count("scales", scales.len(), input)?;
    check_count("extents", shape.len(), input)?;
    resample_each(input, shape, how, &|axis| {
        let (shift, scale) = (shifts[axis], scales[axis]);
        let is_kept = is_unmoved(input, shape, axis, how) && (shift, scale) == (0.0, 1.0);
        (!is_kept).then(|| Ok((steps(input, shape, axis)? + shift) * scale)).transpose()
    })
}

/// `input` with each extent multiplied by its factor and rounded, like `scipy.ndimage.zoom`.
///
/// # Errors
/// Unless there is a finite factor for each axis, and none is negative. Also as for
/// [`map_coordinates`].
///
/// ```
/// use gpuarray::scipy::ndimage::{Interpolation, zoom};
/// let line = gpuarray::array![0.0, 3.0]?;
/// gpuarray::assert_close!(zoom(&line, &[2.0], Interpolation::order(1))?, [0, 1, 2, 3]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn zoom(input: &Array, factors: &[f64], how: Interpolation) -> Result<Array> {
    check_count("factors", factors.len(), input).during("zoom")?;
    if !factors.iter().all(|factor| (0.0..f64::INFINITY).contains(factor)) {
        bail!(Value, "zoom: the factors must be finite and not negative, but are {factors:?}");
    }
    let extent = |(&extent, factor): (&usize, &f64)| (extent as f64 * factor).round_ties_even();
    let shape = input.shape().iter().zip(factors).map(|pair| extent(pair) as usize);
    zoom_to(input, &Vec::from_iter(shape), how)
}

/// As [`zoom`], to a given `shape`.
///
/// # Errors
/// Unless `shape` has as many axes as `input`. Also as for [`map_coordinates`].
#[doc(alias = "resize")]
pub fn zoom_to(input: &Array, shape: &[usize], how: Interpolation) -> Result<Array> {
    let along = |axis: usize| {
        if is_unmoved(input, shape, axis, how) {
            return Ok(None);
        }
        let (from, to) = (input.shape()[axis] as f64, shape[axis] as f64);
        let steps = steps(input, shape, axis)?;
        Ok(Some(match how.grid_mode {
            true => (steps + 0.5) * (from / to) - 0.5,
            false if to <= 1.0 => steps,
            false if steps.dtype() == DType::F64 => steps * ((from - 1.0) / (to - 1.0)),
            // The rounding of f32 would often put the last element outside.
            false => (steps * ((from - 1.0) / (to - 1.0))).minimum(from - 1.0),
        }))
    };
    check_count("extents", shape.len(), input)
        .and_then(|()| resample_each(input, shape, how, &along))
        .during("zoom")
}

/// `input` turned about its centre in the plane of two `axes`, like `scipy.ndimage.rotate`.
///
/// A positive angle turns a picture anticlockwise. With `reshape`, the result grows to hold it all.
///
/// # Errors
/// Unless the axes are distinct and in range, and the angle is finite. Also as for
/// [`map_coordinates`].
///
/// ```
/// use gpuarray::scipy::ndimage::{Interpolation, rotate};
/// let image = gpuarray::array![[1, 2, 3], [4, 5, 6]]?;
/// let turned = rotate(&image, 90.0, [0, 1], true, Interpolation::default())?;
/// gpuarray::assert_close!(turned, [[3, 6], [2, 5], [1, 4]]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn rotate(
    input: &Array,
    degrees: f64,
    axes: [isize; 2],
    reshape: bool,
    how: Interpolation,
) -> Result<Array> {
    let mut plane = resolve_axes(&axes.into(), input.ndim()).during("rotate")?;
    plane.sort_unstable();
    if !degrees.is_finite() {
        bail!(Value, "rotate: the angle must be finite, not {degrees}");
    }
    let (sine, cosine) = sin_cos_degrees(degrees);
    let rows = [[cosine, sine], [-sine, cosine]];
    let mut shape = input.shape().to_vec();
    if reshape {
        let [height, width] = [0, 1].map(|k| shape[plane[k]] as f64);
        for (&axis, [down, across]) in plane.iter().zip(rows) {
            shape[axis] = (down.abs() * height + across.abs() * width + 0.5) as usize;
        }
    }
    let centre = |shape: &[usize], k: usize| (shape[plane[k]] as f64 - 1.0) / 2.0;
    let along = |axis: usize| {
        let Some(k) = plane.iter().position(|&it| it == axis) else { return Ok(None) };
        let [down, across] = rows[k];
        let moved = down * centre(&shape, 0) + across * centre(&shape, 1);
        let terms = [(plane[0], down), (plane[1], across)];
        linear(input, &shape, centre(input.shape(), k) - moved, &terms).map(Some)
    };
    resample_each(input, &shape, how, &along).during("rotate")
}

/// Exact at right angles, where a rounding would put an edge outside the image.
fn sin_cos_degrees(degrees: f64) -> (f64, f64) {
    let degrees = degrees % 360.0;
    let quarters = (degrees / 90.0).round();
    let rest = (degrees - 90.0 * quarters).to_radians().sin_cos();
    (0..quarters.rem_euclid(4.0) as u8).fold(rest, |(sine, cosine), _| (cosine, -sine))
}

fn check_count(what: &str, count: usize, input: &Array) -> Result<()> {
    if count != input.ndim() || count == 0 {
        let ndim = input.ndim();
        bail!(Shape, "needs one or more axes and as many {what}, but got {ndim} and {count}");
    }
    Ok(())
}

/// Whether an axis needs no sampling, if each element maps to its own place.
fn is_unmoved(input: &Array, shape: &[usize], axis: usize, how: Interpolation) -> bool {
    how.interpolates() && shape[axis] == input.shape()[axis]
}

fn resample_each(
    input: &Array,
    shape: &[usize],
    how: Interpolation,
    along: &dyn Fn(usize) -> Result<Option<Array>>,
) -> Result<Array> {
    how.resample(input, &(0..input.ndim()).map(along).collect::<Result<Vec<_>>>()?, shape)
}

/// The result's coordinates along `axis`. They are f64 where the device has that, since f32 would
/// misplace the far end of a large image by a thousandth of an element.
fn steps(input: &Array, shape: &[usize], axis: usize) -> Result<Array> {
    let device = input.device();
    checked::astype(&coordinates(device, shape, axis)?, device.info().default_float())
}

/// `offset`, plus the result's coordinates along some axes times their factors.
fn linear(input: &Array, shape: &[usize], offset: f64, terms: &[(usize, f64)]) -> Result<Array> {
    let term =
        |&(axis, factor): &(usize, f64)| checked::multiply(steps(input, shape, axis)?, factor);
    let first = checked::add(term(&terms[0])?, offset)?;
    terms[1..].iter().try_fold(first, |sum, next| checked::add(sum, term(next)?))
}
