//! Puts a few elements of each line in their sorted places, with the others on the right side of each.

use super::sort::Part;
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result};
use crate::layout::{Layout, resolve_axis};
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::offsets::Offsets;
use crate::task::Needed;

/// From so many bytes in a line, a GPU's selection and one radix pass are quicker than its sort.
const LONG_LINE: usize = 1 << 22;
const MOST_PIVOTS: usize = 4;

/// `numpy.partition`, at `places` that rise.
pub fn partition(x: &Array, places: &[usize], axis: isize) -> Result<Array> {
    let partition = || match by_pivots(x, places, axis)? {
        Some(order) => {
            let offsets = Offsets::along(x, resolve_axis(axis, x.ndim())?, &order, x.shape())?;
            x.gather(&offsets)?.laid_out(Layout::dense_like(x.shape(), &[x.strides()]))
        }
        None => part_of_sort(x, places, axis, Part::Values),
    };
    partition().during("partition")
}

/// `numpy.argpartition`, at `places` that rise.
pub fn argpartition(x: &Array, places: &[usize], axis: isize) -> Result<Array> {
    let order = || {
        by_pivots(x, places, axis)?.map_or_else(|| part_of_sort(x, places, axis, Part::Indices), Ok)
    };
    order().during("argpartition")
}

fn part_of_sort(x: &Array, places: &[usize], axis: isize, part: Part) -> Result<Array> {
    x.sorted(axis, false, Needed::Partition(places.into()), [part]).map(|[result]| result)
}

/// The indices, if it pays to select the elements at `places` and to sort by how many of those each
/// element reaches and passes. That is one byte.
fn by_pivots(x: &Array, places: &[usize], axis: isize) -> Result<Option<Array>> {
    let (lines, size) = (x.moveaxis(axis, -1)?, x.dtype().itemsize());
    let last = lines.ndim() - 1;
    let pays = x.device().info().compiles_kernels()
        && size >= 4
        && !x.dtype().is_complex()
        && lines.shape()[last] >= LONG_LINE / size
        && (1..=MOST_PIVOTS).contains(&places.len());
    if !pays {
        return Ok(None);
    }
    let (ranked, mut classes) = (lines.sort_for(places)?, x.device().zeros((), DType::U8)?);
    for &place in places {
        let pivot = ranked.narrowed(last, place, 1);
        // NaN sorts last.
        let reaches = f::logical_or(f::greater_equal(&lines, &pivot)?, f::isnan(&lines)?)?;
        let stays = f::logical_or(f::less_equal(&lines, &pivot)?, f::isnan(&pivot)?)?;
        classes = f::add(f::add(classes, reaches)?, f::logical_not(&stays)?)?;
    }
    classes.moveaxis(-1, axis)?.argsort(axis).map(Some)
}
