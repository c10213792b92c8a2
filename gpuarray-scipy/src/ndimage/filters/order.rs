//! Order statistics of windows: extremes, medians and any other rank.

use gpuarray_core::checked::astype;
use gpuarray_core::internal::{BinaryOp, During};
use gpuarray_core::{Array, DType, Kind, Result};

use super::dtypes::{converted, in_turn, with_room_for_cval, working_dtype};
use super::{FilterOptions, Footprint};
use crate::ndimage::window::{Argument, Fold, Term, Window};

/// The least of each window, like `scipy.ndimage.minimum_filter`. One with a NaN gives NaN.
///
/// # Errors
/// If the image is complex, the footprint is empty or has other axes than those filtered, or an
/// option does not fit it.
pub fn minimum_filter(
    image: &Array,
    footprint: impl Into<Footprint>,
    options: &FilterOptions,
) -> Result<Array> {
    extreme_filter(image, &footprint.into(), options, Extreme::Least).during("minimum_filter")
}

/// As [`minimum_filter`], for the greatest.
pub fn maximum_filter(
    image: &Array,
    footprint: impl Into<Footprint>,
    options: &FilterOptions,
) -> Result<Array> {
    extreme_filter(image, &footprint.into(), options, Extreme::Greatest).during("maximum_filter")
}

/// As [`minimum_filter`], along one axis.
pub fn minimum_filter1d(
    image: &Array,
    size: usize,
    axis: isize,
    options: &FilterOptions,
) -> Result<Array> {
    let options = options.clone().axes(axis);
    extreme_filter(image, &size.into(), &options, Extreme::Least).during("minimum_filter1d")
}

/// As [`maximum_filter`], along one axis.
pub fn maximum_filter1d(
    image: &Array,
    size: usize,
    axis: isize,
    options: &FilterOptions,
) -> Result<Array> {
    let options = options.clone().axes(axis);
    extreme_filter(image, &size.into(), &options, Extreme::Greatest).during("maximum_filter1d")
}

/// The middle element of each window, or the greater of the middle two, like
/// `scipy.ndimage.median_filter`. One with a NaN gives NaN.
///
/// # Errors
/// As for [`minimum_filter`], or if the footprint has heights or more than 2^24 elements.
///
/// ```
/// use gpuarray::scipy::ndimage::{FilterOptions, median_filter};
/// let noisy = gpuarray::device("cpu")?.from_slice(&[1, 2, 99, 4, 5])?;
/// let clean = median_filter(&noisy, 3, &FilterOptions::default())?;
/// assert_eq!(clean.to_vec::<i32>()?, [1, 2, 4, 5, 5]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn median_filter(
    image: &Array,
    footprint: impl Into<Footprint>,
    options: &FilterOptions,
) -> Result<Array> {
    ranked(image, Rank::Percentile(50.0), &footprint.into(), options).during("median_filter")
}

/// As [`median_filter`], for the element of this `rank`, where 0 is the least and -1 the greatest.
pub fn rank_filter(
    image: &Array,
    rank: isize,
    footprint: impl Into<Footprint>,
    options: &FilterOptions,
) -> Result<Array> {
    ranked(image, Rank::Place(rank), &footprint.into(), options).during("rank_filter")
}

/// As [`median_filter`], for a `percentile` from -100 to 100. A negative one counts from the top.
pub fn percentile_filter(
    image: &Array,
    percentile: f64,
    footprint: impl Into<Footprint>,
    options: &FilterOptions,
) -> Result<Array> {
    ranked(image, Rank::Percentile(percentile), &footprint.into(), options)
        .during("percentile_filter")
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::ndimage) enum Extreme {
    Least,
    Greatest,
    /// The greatest in the footprint's mirror image.
    Dilation,
}

fn result_dtype(image: &Array, options: &FilterOptions) -> Result<DType> {
    if image.dtype().kind() == Kind::Complex {
        bail!(DType, "complex numbers have no order here; filter their parts or magnitudes");
    }
    options.result_dtype(image, false)
}

pub(in crate::ndimage) fn extreme_filter(
    image: &Array,
    footprint: &Footprint,
    options: &FilterOptions,
    extreme: Extreme,
) -> Result<Array> {
    let (dtype, window) = (result_dtype(image, options)?, footprint.window(image, options)?);
    let join = if extreme == Extreme::Least { BinaryOp::Minimum } else { BinaryOp::Maximum };
    match extreme {
        _ if footprint.is_empty() => bail!(Value, "an all-zero footprint has no extreme"),
        Extreme::Dilation => extremes(image, &footprint.flipped(), window.reflected(), join, dtype),
        _ => extremes(image, footprint, window, join, dtype),
    }
}

fn extremes(
    image: &Array,
    footprint: &Footprint,
    window: Window,
    join: BinaryOp,
    dtype: DType,
) -> Result<Array> {
    if footprint.is_flat_box() || image.size() == 0 {
        let lines = window.lines();
        return in_turn(image, dtype, lines.len(), &|k, x, dtype| {
            let x = with_room_for_cval(x, &lines[k], working_dtype(x, dtype))?;
            converted(lines[k].over(&x)?.fold_line(join, x.dtype())?, dtype)
        });
    }
    // Here alone SciPy gives the constant the image's dtype.
    let taps = footprint.taps(&window)?;
    let total = match &footprint.heights {
        None => window.over(image)?.fold_taps(&taps, join)?,
        Some(heights) => {
            let sign = if join == BinaryOp::Minimum { -1.0 } else { 1.0 };
            let terms: Vec<_> = taps.iter().map(|&tap| (tap, sign * heights[tap])).collect();
            raised_extremes(image, &window, &terms, join, working_dtype(image, dtype))?
        }
    };
    converted(total, dtype)
}

/// The extreme of each tap plus its height. As in SciPy, integers add the first height as a float,
/// and the others in their own dtype, where they wrap.
fn raised_extremes(
    image: &Array,
    window: &Window,
    terms: &[(usize, f64)],
    join: BinaryOp,
    working: DType,
) -> Result<Array> {
    let padded = window.over(image)?;
    let fold = |dtype: DType, total, terms: &[(usize, f64)]| {
        padded.fold(Fold { term: Term::Raised, join, dtype }, total, terms.len(), &|k| {
            Ok(vec![Argument::Array(padded.tap(terms[k].0)?), Argument::Number(terms[k].1)])
        })
    };
    match image.dtype() {
        own if own.kind() == Kind::Float || terms.len() == 1 => fold(working, None, terms),
        DType::Bool => fold(working, Some(fold(DType::U8, None, &terms[1..])?), &terms[..1]),
        own => fold(working, Some(fold(own, None, &terms[1..])?), &terms[..1]),
    }
}

#[derive(Clone, Copy)]
enum Rank {
    Place(isize),
    Percentile(f64),
}

impl Rank {
    fn among(self, count: usize) -> Result<usize> {
        match self {
            Self::Place(rank) if (-(count as isize)..count as isize).contains(&rank) => {
                Ok(rank.rem_euclid(count as isize) as usize)
            }
            Self::Place(rank) => bail!(Value, "rank {rank} is not within a footprint of {count}"),
            Self::Percentile(share) if share.abs() <= 100.0 => {
                let share = if share < 0.0 { share + 100.0 } else { share };
                Ok(((count as f64 * share / 100.0) as usize).min(count - 1))
            }
            Self::Percentile(share) => bail!(Value, "percentile {share} is not from -100 to 100"),
        }
    }
}

fn ranked(
    image: &Array,
    rank: Rank,
    footprint: &Footprint,
    options: &FilterOptions,
) -> Result<Array> {
    let (dtype, window) = (result_dtype(image, options)?, footprint.window(image, options)?);
    if footprint.is_empty() || !footprint.is_flat() {
        bail!(Value, "the footprint must have an element, and no heights");
    }
    let taps = footprint.taps(&window)?;
    match rank.among(taps.len())? {
        _ if image.size() == 0 => astype(image, dtype),
        0 => extremes(image, footprint, window, BinaryOp::Minimum, dtype),
        rank if rank == taps.len() - 1 => {
            extremes(image, footprint, window, BinaryOp::Maximum, dtype)
        }
        rank => {
            let image = with_room_for_cval(image, &window, working_dtype(image, dtype))?;
            converted(window.over(&image)?.select(&taps, rank)?, dtype)
        }
    }
}
