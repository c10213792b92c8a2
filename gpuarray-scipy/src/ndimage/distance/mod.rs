//! The exact Euclidean distance transform, an axis at a time.
//!
//! After each axis, an element holds the squared distance to the nearest background that differs
//! from it only along the axes so far. Of equally near ones it takes the first, as SciPy does.

mod envelope;
mod window;

use gpuarray_core::internal::{During, positions};
use gpuarray_core::{Array, DType, IndexMode, Result, Scalar, checked, stack};

use super::grid::{coordinates, dense_strides, position_dtype};

/// Each element's distance from the nearest that is 0, like `scipy.ndimage.distance_transform_edt`.
///
/// `sampling` gives the spacing along each axis, which is otherwise 1. The result is f64 where the
/// device has that. With no 0 at all it is SciPy's: the distance from one step before the first
/// element, along the first axis. This waits for the device.
///
/// # Errors
/// Unless `sampling` has a finite spacing for each axis.
///
/// ```
/// use gpuarray::scipy::ndimage::distance_transform_edt;
/// let image = gpuarray::array![[0, 1], [1, 1]]?;
/// gpuarray::assert_close!(distance_transform_edt(&image, Some(&[3.0, 4.0]))?, [[0, 4], [3, 5]]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn distance_transform_edt(input: &Array, sampling: Option<&[f64]>) -> Result<Array> {
    Ok(transform(input, sampling, false).during("distance_transform_edt")?.0)
}

/// As [`distance_transform_edt`], and also the i32 coordinates of each element's nearest 0, along
/// one more axis at the front.
///
/// # Errors
/// As for `distance_transform_edt`, or if an extent does not fit an i32.
pub fn distance_transform_edt_indices(
    input: &Array,
    sampling: Option<&[f64]>,
) -> Result<(Array, Array)> {
    let run = || {
        if input.shape().iter().any(|&extent| i32::try_from(extent).is_err()) {
            bail!(Shape, "the indices are int32, which cannot span {:?}", input.shape());
        }
        let (distances, indices) = transform(input, sampling, true)?;
        Ok((distances, stack(&indices, 0)?))
    };
    run().during("distance_transform_edt")
}

/// The search along one axis, for the least of `squares[j] + (i - j)² weight` at each `i`.
#[derive(Clone, Copy)]
struct Search {
    axis: usize,
    weight: Scalar,
    /// A squared distance beyond all real ones, to which any of those can still be added.
    far: Scalar,
    wants_places: bool,
}

/// The least squared distances, and if wanted, the `j` that gives each.
struct Nearest {
    squares: Array,
    places: Option<Array>,
}

fn transform(
    input: &Array,
    sampling: Option<&[f64]>,
    wants_places: bool,
) -> Result<(Array, Vec<Array>)> {
    let input = if input.ndim() == 0 { input.reshape(1)? } else { input.view() };
    let (device, shape) = (input.device(), input.shape());
    let float = device.info().default_float();
    let sampling = sampling.map_or_else(|| vec![1.0; shape.len()], <[f64]>::to_vec);
    if sampling.len() != shape.len() || !sampling.iter().all(|spacing| spacing.is_finite()) {
        bail!(Value, "needs a finite spacing for each of {} axes, not {sampling:?}", shape.len());
    }
    if input.size() == 0 {
        let indices = shape.iter().map(|_| device.zeros(shape, DType::I32));
        return Ok((device.zeros(shape, float)?, indices.collect::<Result<_>>()?));
    }

    // In units of the greatest spacing nothing overflows, and equal spacings give exact integers.
    let unit = sampling.iter().fold(0.0, |most: f64, spacing| most.max(spacing.abs()));
    let is_uniform = sampling.iter().all(|spacing| spacing.abs() == unit);
    let diagonal: f64 = shape.iter().map(|&extent| (extent as f64 + 64.0).powi(2)).sum();
    let (dtype, far): (_, Scalar) = match is_uniform {
        true if diagonal < 2f64.powi(30) => (DType::I32, (1 << 30).into()),
        true if diagonal < 2f64.powi(62) => (DType::I64, (1i64 << 62).into()),
        _ => (float, f64::INFINITY.into()),
    };
    // A power of two keeps equal distances equal.
    let unit = if is_uniform { unit } else { unit.log2().floor().exp2() };
    let search = |axis: usize| {
        let weight = if is_uniform { 1.into() } else { (sampling[axis] / unit).powi(2).into() };
        Search { axis, weight, far, wants_places }
    };

    let Nearest { mut squares, places } = first_axis(&input, search(0), dtype)?;
    let mut places = Vec::from_iter(places);
    for search in (1..shape.len()).map(search) {
        let nearest = match window::search(&squares, search)? {
            Some(nearest) => nearest,
            None => envelope::search(&squares, search)?,
        };
        squares = nearest.squares;
        places.extend(nearest.places);
    }

    let is_found = squares.lt(far);
    let square = |axis| {
        let steps = coordinates(device, shape, axis)? + i64::from(axis == 0);
        Ok(steps.astype(dtype).square() * search(axis).weight)
    };
    let otherwise: Array = (0..shape.len()).map(square).sum::<Result<_>>()?;
    let distances = checked::astype(&is_found.select(squares, otherwise), float)?.sqrt() * unit;
    Ok((distances, trace_back(&places, &is_found)?))
}

/// Two scans find the background before and after each element.
fn first_axis(input: &Array, search: Search, dtype: DType) -> Result<Nearest> {
    let extent = input.shape()[0] as i64;
    let is_object = checked::astype(input, DType::Bool)?;
    let index = position_dtype(2 * extent as usize);
    let own = coordinates(input.device(), input.shape(), 0)?.astype(index);
    let before = is_object.select(-extent, &own).cumulative_max(0)?;
    let after = is_object.flip(0)?.select(2 * extent, own.flip(0)?).cumulative_min(0)?.flip(0)?;
    let (back, ahead) = (&own - &before, &after - &own);
    let steps = back.minimum(&ahead);
    let squares = steps.lt(extent).select(steps.astype(dtype).square() * search.weight, search.far);
    let places = search.wants_places.then(|| back.le(ahead).select(before, after));
    Ok(Nearest { squares, places })
}

/// The coordinates of the nearest background, from the places that each axis chose, last first.
fn trace_back(places: &[Array], is_found: &Array) -> Result<Vec<Array>> {
    let (device, shape) = (is_found.device(), is_found.shape());
    let strides = dense_strides(shape);
    let (mut at, mut indices) = (positions(device, shape, 0, &strides)?, Vec::new());
    for (axis, places) in places.iter().enumerate().rev() {
        let place = places.reshape(-1)?.take(&at, 0, IndexMode::Clip)?;
        at = checked::add(at, (&place - coordinates(device, shape, axis)?) * strides[axis])?;
        indices.insert(0, is_found.select(place, -i32::from(axis == 0)).astype(DType::I32));
    }
    Ok(indices)
}
