//! Morphology of images of numbers.

use gpuarray_core::internal::During;
use gpuarray_core::{Array, Result};

use crate::ndimage::filters::Extreme::{self, Dilation, Least};
use crate::ndimage::filters::extreme_filter;
use crate::ndimage::{FilterOptions, Footprint};

/// The least of each window, less any [heights](Footprint::heights), like
/// `scipy.ndimage.grey_erosion`.
///
/// # Errors
/// As for [`minimum_filter`](crate::ndimage::minimum_filter).
pub fn grey_erosion(
    image: &Array,
    footprint: impl Into<Footprint>,
    options: &FilterOptions,
) -> Result<Array> {
    extreme_filter(image, &footprint.into(), options, Least).during("grey_erosion")
}

/// The greatest within the footprint's mirror image, plus any heights, like
/// `scipy.ndimage.grey_dilation`.
pub fn grey_dilation(
    image: &Array,
    footprint: impl Into<Footprint>,
    options: &FilterOptions,
) -> Result<Array> {
    extreme_filter(image, &footprint.into(), options, Dilation).during("grey_dilation")
}

/// An erosion and then a dilation, which removes narrow peaks.
///
/// ```
/// use gpuarray::scipy::ndimage::{FilterOptions, grey_opening};
/// let line = gpuarray::device("cpu")?.from_slice(&[1, 9, 1, 5, 5, 5, 1])?;
/// let opened = grey_opening(&line, 3, &FilterOptions::default())?;
/// assert_eq!(opened.to_vec::<i32>()?, [1, 1, 1, 5, 5, 5, 1]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn grey_opening(
    image: &Array,
    footprint: impl Into<Footprint>,
    options: &FilterOptions,
) -> Result<Array> {
    both(image, &footprint.into(), options, [Least, Dilation]).during("grey_opening")
}

/// A dilation and then an erosion, which fills narrow valleys.
pub fn grey_closing(
    image: &Array,
    footprint: impl Into<Footprint>,
    options: &FilterOptions,
) -> Result<Array> {
    both(image, &footprint.into(), options, [Dilation, Least]).during("grey_closing")
}

fn both(
    image: &Array,
    footprint: &Footprint,
    options: &FilterOptions,
    steps: [Extreme; 2],
) -> Result<Array> {
    let first = extreme_filter(image, footprint, &options.clone().dtype(image.dtype()), steps[0])?;
    extreme_filter(&first, footprint, options, steps[1])
}
