//! The bin of each element, among edges that rise or fall.

use super::search::Side;
use crate::array::Array;
use crate::error::{During, Result, bail};
use crate::layout::Tuple;
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::manipulation::join::stack;

/// # Sorting: into bins
impl Array {
    /// How many of the rising or falling `edges` come before each element, as i64, like
    /// `numpy.digitize`. A bin includes its lesser edge, or with `right` its greater one.
    ///
    /// Finding the edges' direction waits for the device. [`searchsorted`](Self::searchsorted) does
    /// not.
    ///
    /// # Errors
    /// If either array is complex, `edges` is not 1-D or both rises and falls, or the devices
    /// differ.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let (a, edges) = (cpu.from_slice(&[0.5, 2.0, 9.0])?, cpu.from_slice(&[1, 2, 5])?);
    /// assert_eq!(a.digitize(&edges, false)?.to_vec::<i64>()?, [0, 2, 3]);
    /// assert_eq!(a.digitize(&edges.flip(0)?, true)?.to_vec::<i64>()?, [3, 2, 0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn digitize(&self, edges: &Array, right: bool) -> Result<Array> {
        let bins = || {
            if self.dtype().is_complex() || edges.dtype().is_complex() {
                bail!(DType, "needs real numbers, not {} and {}", self.dtype(), edges.dtype());
            } else if edges.ndim() != 1 {
                bail!(Shape, "the edges must be 1-D, not of shape {}", Tuple(edges.shape()));
            }
            let side = if right { Side::Left } else { Side::Right };
            match rises(edges)? {
                true => edges.searchsorted(self, side),
                false => f::subtract(edges.size(), edges.flip(0)?.searchsorted(self, side)?),
            }
        };
        bins().during("digitize")
    }
}

/// Whether the first step that is not level goes up. As in NumPy, one to or from NaN does not.
fn rises(edges: &Array) -> Result<bool> {
    let Some(steps) = edges.size().checked_sub(1).filter(|&steps| steps > 0) else {
        return Ok(true);
    };
    let [a, b] = [0, 1].map(|start| edges.narrowed(0, start, steps));
    let kinds = stack(&[f::less(&a, &b)?, f::greater(&a, &b)?, f::not_equal(&a, &b)?], 0)?;
    let places = edges.device().coordinates(kinds.shape(), 1)?;
    let firsts = select(&kinds, places, i64::MAX)?.min(1)?.to_vec::<i64>()?;
    let (rise, fall, change) = (firsts[0], firsts[1], firsts[2]);
    if if rise == change { fall } else { rise } != i64::MAX {
        bail!(Value, "the edges must only rise or only fall");
    }
    Ok(rise == change)
}
