//! Python's slices.

use crate::error::{Result, bail};

/// `start:stop:step`, with Python's meaning.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub(crate) start: Option<isize>,
    pub(crate) stop: Option<isize>,
    pub(crate) step: isize,
}

impl Slice {
    /// The first position, the count and the step along an axis of length `extent`.
    pub(super) fn resolve(self, extent: usize) -> Result<(usize, usize, isize)> {
        let extent = extent as isize;
        // Going backwards, -1 stands for "before the first element".
        let (low, high) = match self.step {
            0 => bail!(Value, "a slice's step cannot be 0"),
            1.. => (0, extent),
            _ => (-1, extent - 1),
        };
        let (from, to) = if self.step > 0 { (low, high) } else { (high, low) };
        let place = |bound: isize| if bound < 0 { bound + extent } else { bound }.clamp(low, high);
        let (start, stop) = (self.start.map_or(from, place), self.stop.map_or(to, place));
        let distance = ((stop - start) * self.step.signum()).max(0) as usize;
        Ok(match distance.div_ceil(self.step.unsigned_abs()) {
            0 => (0, 0, 1),
            count => (start as usize, count, self.step),
        })
    }
}
