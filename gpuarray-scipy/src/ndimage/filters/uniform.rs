//! Means of boxes.

use gpuarray_core::internal::{BinaryOp, During, Omitted};
use gpuarray_core::{Array, Result, checked};

use super::dtypes::{by_parts, converted, in_turn, with_room_for_cval, working_dtype};
use super::{FilterOptions, Footprint};
use crate::ndimage::window::Window;

/// A longer box is quicker to sum in levels, whose cost grows only as its logarithm.
const MOST_SLID: usize = 128;

/// The mean of a box round each element, along each axis in turn, like
/// `scipy.ndimage.uniform_filter`. `size` is one for all axes, or a list.
///
/// # Errors
/// If `size` is a footprint other than a flat box, or an option does not fit it.
///
/// ```
/// use gpuarray::scipy::ndimage::{FilterOptions, uniform_filter};
/// let line = gpuarray::device("cpu")?.from_slice(&[3.0, 0.0, 6.0, 9.0])?;
/// let means = uniform_filter(&line, 3, &FilterOptions::default())?;
/// assert_eq!(means.to_vec::<f64>()?, [2.0, 3.0, 5.0, 8.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn uniform_filter(
    image: &Array,
    size: impl Into<Footprint>,
    options: &FilterOptions,
) -> Result<Array> {
    means(image, &size.into(), options).during("uniform_filter")
}

/// As [`uniform_filter`], along one axis.
pub fn uniform_filter1d(
    image: &Array,
    size: usize,
    axis: isize,
    options: &FilterOptions,
) -> Result<Array> {
    means(image, &size.into(), &options.clone().axes(axis)).during("uniform_filter1d")
}

fn means(image: &Array, size: &Footprint, options: &FilterOptions) -> Result<Array> {
    if !size.is_flat_box() {
        bail!(Value, "the footprint must be a flat box; for any other, use correlate");
    }
    let lines = size.window(image, options)?.lines();
    in_turn(image, options.result_dtype(image, false)?, lines.len(), &|k, x, dtype| {
        by_parts(x, options.cval, dtype, &|x, cval, dtype| {
            let (line, working) = (Window { cval, ..lines[k].clone() }, working_dtype(x, dtype));
            let size = line.spans[0].size;
            let ones = || x.device().ones(size, working);
            let slid = (size <= MOST_SLID).then(|| line.slide(x, ones, Omitted::Nothing, working));
            let sums = match slid.transpose()?.flatten() {
                Some(sums) => sums,
                None => line
                    .over(&with_room_for_cval(x, &line, working)?)?
                    .fold_line(BinaryOp::Add, working)?,
            };
            converted(checked::divide(sums, size as f64)?, dtype)
        })
    })
}
