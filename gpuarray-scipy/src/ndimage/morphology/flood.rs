//! Dilating until nothing changes, by labelling. A step at a time would take a pass for each
//! element of the longest path.

use gpuarray_core::checked::{bitwise_or, select};
use gpuarray_core::{Array, DType, IndexMode, Result, s};

use crate::ndimage::window::Window;
use crate::ndimage::{Footprint, label};

/// With more axes than this, the structure that `label` takes would be too large.
const MOST_AXES: usize = 8;

/// The `structure` as [`label`] takes it, if it has its centre, is symmetric and reaches one step.
pub(super) fn connectivity(
    image: &Array,
    structure: &Footprint,
    window: &Window,
) -> Result<Option<Array>> {
    let ndim = image.ndim();
    if !(1..=MOST_AXES).contains(&ndim) || window.spans.iter().any(|span| span.size > 3) {
        return Ok(None);
    }
    let mut touches = vec![false; 3usize.pow(ndim as u32)];
    let centre = touches.len() / 2;
    for mut tap in structure.taps(window)? {
        let mut place = centre as isize;
        for span in window.spans.iter().rev() {
            let step = (tap % span.size) as isize - span.before as isize;
            if step.abs() > 1 {
                return Ok(None);
            }
            place += step * 3isize.pow((ndim - 1 - span.axis) as u32);
            tap /= span.size;
        }
        touches[place as usize] = true;
    }
    let is_fit = touches[centre] && touches.iter().eq(touches.iter().rev());
    is_fit.then(|| image.device().from_vec(touches, vec![3; ndim])).transpose()
}

/// The `seeds`, and each connected part of `mask` that has one.
pub(super) fn flooded(seeds: &Array, mask: &Array, connectivity: &Array) -> Result<Array> {
    let (labels, count) = label(mask, Some(connectivity))?;
    let is_reached = seeds.device().zeros(count + 1, DType::Bool)?;
    is_reached.at([select(seeds, &labels, 0)?.into()]).set(true)?;
    is_reached.at(s![0]).set(false)?;
    bitwise_or(seeds, is_reached.take(&labels, 0, IndexMode::Clip)?)
}
