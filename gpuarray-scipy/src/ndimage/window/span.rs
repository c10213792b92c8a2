//! One axis of a window.
//!
//! A tap that is further away than the axis is long reads the same as a nearer one. So no border is
//! wider than the image, however large the window is.

use gpuarray_core::Result;

use crate::ndimage::Mode;

#[derive(Clone, Copy)]
pub(in crate::ndimage) struct Span {
    pub axis: usize,
    pub size: usize,
    /// How many taps come before the element itself.
    pub before: usize,
    pub mode: Mode,
}

/// Neighbours on the padded axis, which a window has `repeats` times.
pub(super) struct Stretch {
    pub start: usize,
    pub length: usize,
    pub repeats: usize,
}

impl Span {
    pub fn new(axis: usize, size: usize, origin: isize, mode: Mode) -> Result<Self> {
        if size == 0 || size > isize::MAX as usize {
            bail!(Value, "a window cannot have a size of {size}, as on axis {axis}");
        }
        let (least, most) = (-(size as isize / 2), (size as isize - 1) / 2);
        if !(least..=most).contains(&origin) {
            bail!(
                Value,
                "invalid origin {origin}: for a size of {size} it is from {least} to {most}"
            );
        }
        Ok(Self { axis, size, before: (origin - least) as usize, mode })
    }

    fn after(self) -> usize {
        self.size - 1 - self.before
    }

    pub(super) fn fits(self, extent: usize) -> bool {
        self.before.max(self.after()) <= extent
    }

    /// After how many elements the extended axis repeats, if it does.
    fn period(self, extent: usize) -> Option<usize> {
        match self.mode {
            Mode::Reflect => Some(2 * extent),
            Mode::Mirror => Some((2 * extent - 2).max(1)),
            Mode::Wrap | Mode::GridWrap => Some(extent),
            Mode::Constant | Mode::GridConstant | Mode::Nearest => None,
        }
    }

    /// The borders before and after an axis of `extent`.
    pub(super) fn widths(self, extent: usize) -> (usize, usize) {
        if self.fits(extent) { (self.before, self.after()) } else { (extent, extent) }
    }

    /// Where on the padded axis the first element has this tap.
    pub fn start(self, tap: usize, extent: usize) -> usize {
        if self.fits(extent) {
            return tap;
        }
        let start = tap as i128 - self.before as i128 + extent as i128;
        match self.period(extent) {
            Some(period) => start.rem_euclid(period as i128) as usize,
            None => start.clamp(0, 2 * extent as i128) as usize,
        }
    }

    /// The starts of all the taps.
    pub(super) fn stretches(self, extent: usize) -> Vec<Stretch> {
        let (size, first) = (self.size, self.start(0, extent));
        let all = match self.period(extent) {
            _ if self.fits(extent) => vec![(0, size, 1)],
            Some(period) => {
                let to_the_end = (size % period).min(period - first);
                let from_the_start = size % period - to_the_end;
                vec![(0, period, size / period), (first, to_the_end, 1), (0, from_the_start, 1)]
            }
            None => vec![
                (first, self.start(size - 1, extent) - first + 1, 1),
                (0, 1, self.before.saturating_sub(extent)),
                (2 * extent, 1, self.after().saturating_sub(extent)),
            ],
        };
        let all = all.into_iter().filter(|&(_, length, repeats)| length > 0 && repeats > 0);
        all.map(|(start, length, repeats)| Stretch { start, length, repeats }).collect()
    }
}
