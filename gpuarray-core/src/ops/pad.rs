//! Borders round an array.

use super::composite::select;
use super::elementwise::functions as f;
use super::grid::{Grid, remainder};
use crate::array::Array;
use crate::dtype::Scalar;
use crate::error::{During, Result, bail};
use crate::layout::{Dims, Tuple};

/// What [`Array::pad`] puts in the border. The examples add two on each side of `a b c`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum PadMode {
    /// `0 0 a b c 0 0`, with any number that the dtype holds.
    Constant(Scalar),
    /// `a a a b c c c`.
    Edge,
    /// `b c a b c a b`.
    Wrap,
    /// `c b a b c b a`.
    Reflect,
    /// `b a a b c c b`.
    Symmetric,
}

impl Array {
    /// A copy with a border, like `numpy.pad`. `widths` has the `(before, after)` of each axis, or
    /// one pair for all. A border may be wider than the array.
    ///
    /// # Errors
    /// If `widths` has another length, the constant does not fit the dtype, any other mode must
    /// extend an empty axis, or the result would be too large to address.
    ///
    /// ```
    /// use gpuarray::PadMode;
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3])?;
    /// assert_eq!(a.pad(&[(1, 0)], PadMode::Constant(9.into()))?.to_vec::<i32>()?, [9, 1, 2, 3]);
    /// assert_eq!(a.pad(&[(2, 1)], PadMode::Reflect)?.to_vec::<i32>()?, [3, 2, 1, 2, 3, 2]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn pad(&self, widths: &[(usize, usize)], mode: PadMode) -> Result<Array> {
        self.padded(widths, mode).during("pad")
    }

    fn padded(&self, widths: &[(usize, usize)], mode: PadMode) -> Result<Array> {
        if widths.len() != 1 && widths.len() != self.ndim() {
            let shape = Tuple(self.shape());
            bail!(Shape, "the widths {widths:?} must be one pair, or one for each axis of {shape}");
        }
        let (mut shape, mut starts) = (Dims::from_slice(self.shape()), Vec::new());
        for (axis, &(before, after)) in widths.iter().cycle().take(self.ndim()).enumerate() {
            shape[axis] = shape[axis].saturating_add(before).saturating_add(after);
            if (before, after) != (0, 0) {
                starts.push((axis, before));
            }
        }
        let grid = Grid::over(self, &shape)?.in_order(self.layout().any_order());
        let fill = match mode {
            PadMode::Constant(fill) => fill.to_constant(self.dtype())?,
            PadMode::Edge => return self.extended(&grid, &starts, clamped),
            PadMode::Wrap => return self.extended(&grid, &starts, cycled),
            PadMode::Reflect => return self.extended(&grid, &starts, mirrored::<0>),
            PadMode::Symmetric => return self.extended(&grid, &starts, mirrored::<1>),
        };
        if starts.is_empty() {
            return grid.spread(self, self.dtype());
        }
        let (inside, elements) = grid.place(self, &starts)?;
        elements.or_fill(&inside, fill)
    }

    /// Fills the grid from the positions that `fold` makes of its coordinates.
    fn extended(&self, grid: &Grid, starts: &[(usize, usize)], fold: Fold) -> Result<Array> {
        let mut positions = Vec::new();
        for &(axis, start) in starts {
            match self.shape()[axis] {
                0 => bail!(
                    Value,
                    "axis {axis} of shape {} is empty, so only a constant can pad it",
                    Tuple(self.shape())
                ),
                1 => {}
                extent => {
                    let border = start.max(grid.layout().shape[axis] - start - extent);
                    let span = Span { start, extent, border };
                    positions.push((axis, fold(grid.coordinate(axis)?, span)?));
                }
            }
        }
        grid.pick(self, positions)
    }
}

/// Where an array lies along one axis of its padded copy.
#[derive(Clone, Copy)]
struct Span {
    start: usize,
    extent: usize,
    /// The wider of its two borders.
    border: usize,
}

/// Takes the padded copy's coordinates to positions in the array.
type Fold = fn(Array, Span) -> Result<Array>;

fn clamped(coordinates: Array, span: Span) -> Result<Array> {
    f::minimum(f::maximum(f::subtract(coordinates, span.start)?, 0)?, span.extent - 1)
}

fn cycled(coordinates: Array, span: Span) -> Result<Array> {
    if span.border > span.extent {
        return phase(coordinates, span.start, span.extent);
    }
    let n = f::subtract(coordinates, span.start)?;
    let n = select(&f::less(&n, 0)?, f::add(&n, span.extent)?, &n)?;
    select(&f::less(&n, span.extent)?, &n, f::subtract(&n, span.extent)?)
}

/// Runs to and fro, taking each end `AGAIN` more times as it turns.
fn mirrored<const AGAIN: usize>(coordinates: Array, span: Span) -> Result<Array> {
    let period = 2 * (span.extent - 1 + AGAIN);
    let n = if span.border > period / 2 {
        phase(coordinates, span.start, period)?
    } else {
        let n = f::subtract(coordinates, span.start)?;
        f::maximum(&n, f::subtract(-(AGAIN as isize), &n)?)?
    };
    f::minimum(&n, f::subtract(period - AGAIN, &n)?)
}

/// `(coordinates - start) % period`. Only a border that turns more than once needs this division.
fn phase(coordinates: Array, start: usize, period: usize) -> Result<Array> {
    remainder(&f::add(coordinates, period - start % period)?, period)
}
