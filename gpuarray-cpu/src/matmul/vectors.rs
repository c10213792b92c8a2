//! Products of a large matrix and a vector, which are bound by memory. Reading several lines at once
//! keeps more of it busy. How the terms are grouped depends only on the extents.

use std::{array, slice};

use gpuarray_core::Result;
use gpuarray_core::internal::zeroed;

use super::{GRAIN, Matrix};
use crate::cancel::checkpoint;
use crate::math::Real;
use crate::simd::{for_lanes, vectorised};
use crate::team::Team;
use crate::tile::blocks;

/// How many lines are read at once.
const LINES: usize = 4;
/// How many elements of a line go at a time: their sums stay in the cache, and as subtotals they
/// keep a long sum accurate.
const SPAN: usize = 2048;
/// The fewest lines whose multiples make a subtotal.
const FEWEST_LINES: usize = 256;

/// Sets each of `sums` to that of `matrix[i, k] * vector[k]`.
///
/// # Safety
/// The matrix may be read within the extents, and one of its strides is 1.
pub(super) unsafe fn product<T: Real + Send + Sync>(
    matrix: Matrix<T>,
    vector: &[T],
    sums: &mut [T],
    team: Team,
) -> Result<()> {
    let (rows, depth, by_rows) = (sums.len(), vector.len(), matrix.strides[1] == 1);
    let lines = match by_rows {
        true => Lines { first: matrix.first, pitch: matrix.strides[0], shape: [rows, depth] },
        false => Lines { first: matrix.first, pitch: matrix.strides[1], shape: [depth, rows] },
    };
    if by_rows {
        let band = GRAIN.div_ceil(depth).next_multiple_of(LINES);
        team.for_each(sums.chunks_mut(band).enumerate(), |(), (number, sums)| match depth {
            ..64 => vectorised!(lines.short_dots(number * band, vector, sums)),
            // The totals of all the lines must fit the registers of AVX2.
            _ if const { size_of::<T>() == 8 } => {
                vectorised!(lines.dots::<8>(number * band, vector, sums));
            }
            _ => vectorised!(lines.dots::<16>(number * band, vector, sums)),
        });
        return Ok(());
    }
    let band = GRAIN.div_ceil(rows).clamp(FEWEST_LINES, SPAN);
    let mut subtotals = zeroed::<T>(depth.div_ceil(band) * rows)?;
    let bands = subtotals.chunks_mut(rows).zip(blocks(depth, band));
    let parts = bands.flat_map(|(sums, ks)| {
        sums.chunks_mut(SPAN).enumerate().map(move |part| (part, ks.clone()))
    });
    team.for_each(parts, |(), ((number, sums), ks)| {
        vectorised!(lines.add_multiples([ks.start, number * SPAN], &vector[ks], sums));
    });
    while subtotals.len() > rows {
        let kept = (subtotals.len() / rows).div_ceil(2) * rows;
        let (low, high) = subtotals.split_at_mut(kept);
        for_lanes!(at in low; high => { low[at] = low[at] + high[at]; });
        subtotals.truncate(kept);
    }
    sums.copy_from_slice(&subtotals);
    Ok(())
}

/// Dense lines of a matrix, all of whose elements may be read.
struct Lines<T> {
    first: *const T,
    pitch: isize,
    shape: [usize; 2],
}

// SAFETY: nothing writes a product's factors.
unsafe impl<T> Sync for Lines<T> {}

impl<T: Real> Lines<T> {
    /// Past the last line, it gives that one again.
    #[inline(always)]
    fn get(&self, line: usize) -> &[T] {
        let line = line.min(self.shape[0] - 1) as isize;
        // SAFETY: it is one of the lines.
        unsafe { slice::from_raw_parts(self.first.offset(line * self.pitch), self.shape[1]) }
    }

    /// Sets each of `sums` to the dot product of a line, from the `first` on, with `vector`.
    #[inline(always)]
    fn dots<const WIDTH: usize>(&self, first: usize, vector: &[T], sums: &mut [T]) {
        sums.fill(T::zero());
        for span in blocks(vector.len(), SPAN) {
            checkpoint();
            let (groups, rest) = vector[span.clone()].as_chunks::<WIDTH>();
            for (line, sums) in (first..).step_by(LINES).zip(sums.chunks_mut(LINES)) {
                let lines: [_; LINES] =
                    array::from_fn(|k| self.get(line + k)[span.clone()].as_chunks::<WIDTH>());
                let totals = lane_totals(lines.map(|line| line.0), groups);
                // Left in sight, the sums below would make the compiler shuffle above.
                let totals = std::hint::black_box(&totals);
                for ((sum, totals), line) in sums.iter_mut().zip(totals).zip(&lines) {
                    let quarter = |k| {
                        totals[k * WIDTH / 4..][..WIDTH / 4].iter().fold(T::zero(), |a, &b| a + b)
                    };
                    let whole = (quarter(0) + quarter(1)) + (quarter(2) + quarter(3));
                    let rest = line.1.iter().zip(rest).take(WIDTH - 1);
                    *sum = *sum + rest.fold(whole, |total, (&a, &b)| total + a * b);
                }
            }
        }
    }

    /// As `dots`. Joining a short line's lanes costs as much as its products, so that has a loop of its
    /// own over many lines, which can be vectorised.
    #[inline(always)]
    fn short_dots(&self, first: usize, vector: &[T], sums: &mut [T]) {
        const BAND: usize = 64;
        checkpoint();
        let grouped = if vector.len() < 8 { 0 } else { vector.len() / 4 * 4 };
        let (groups, rest) = (vector[..grouped].as_chunks::<4>().0, &vector[grouped..]);
        let mut lanes = [[T::zero(); 4]; BAND];
        for (first, sums) in (first..).step_by(BAND).zip(sums.chunks_mut(BAND)) {
            let used = if groups.is_empty() { 0 } else { sums.len().div_ceil(LINES) };
            let outs = &mut lanes.as_chunks_mut::<LINES>().0[..used];
            for (line, out) in (first..).step_by(LINES).zip(outs) {
                *out = lane_totals(array::from_fn(|k| self.get(line + k).as_chunks().0), groups);
            }
            for (sum, &[a, b, c, d]) in sums.iter_mut().zip(&lanes) {
                *sum = (a + b) + (c + d);
            }
            if !rest.is_empty() {
                self.add_columns([first, grouped], rest, sums);
            }
        }
    }

    /// Adds to `sums` the columns from the `corner` on, each times one of the few `factors`.
    #[inline(always)]
    fn add_columns(&self, corner: [usize; 2], factors: &[T], sums: &mut [T]) {
        let line = |k: usize| &self.get(corner[0] + k)[corner[1]..][..factors.len()];
        let (groups, rest) = sums.as_chunks_mut::<8>();
        for (first, sums) in (0..).step_by(8).zip(&mut *groups) {
            let (lines, mut totals): ([_; 8], _) = (array::from_fn(|k| line(first + k)), *sums);
            for (at, &factor) in factors.iter().enumerate() {
                totals = array::from_fn(|k| totals[k] + lines[k][at] * factor);
            }
            *sums = totals;
        }
        for (k, sum) in (8 * groups.len()..).zip(rest) {
            *sum = line(k).iter().zip(factors).fold(*sum, |total, (&a, &b)| total + a * b);
        }
    }

    /// Adds to `sums` the lines from the `corner` on, each times one of the `factors`.
    #[inline(always)]
    fn add_multiples(&self, corner: [usize; 2], factors: &[T], sums: &mut [T]) {
        checkpoint();
        let (groups, rest) = factors.as_chunks::<LINES>();
        let line = |k: usize| &self.get(corner[0] + k)[corner[1]..];
        for (k, &[w, x, y, z]) in (0..).step_by(LINES).zip(groups) {
            let [a, b, c, d] = array::from_fn(|next| line(k + next));
            for_lanes!(at in sums; a, b, c, d => {
                sums[at] = sums[at] + ((a[at] * w + b[at] * x) + (c[at] * y + d[at] * z));
            });
        }
        for (k, &factor) in (groups.len() * LINES..).zip(rest) {
            let a = line(k);
            for_lanes!(at in sums; a => { sums[at] = sums[at] + a[at] * factor; });
        }
    }
}

/// For each of the `lines`, the sum in each lane of its products with the `groups` of factors.
#[inline(always)]
fn lane_totals<T: Real, const WIDTH: usize>(
    lines: [&[[T; WIDTH]]; LINES],
    groups: &[[T; WIDTH]],
) -> [[T; WIDTH]; LINES] {
    let lines = lines.map(|line| &line[..groups.len()]);
    let mut totals = [[T::zero(); WIDTH]; LINES];
    for (at, factors) in groups.iter().enumerate() {
        for (totals, line) in totals.iter_mut().zip(lines) {
            let terms = line[at];
            *totals = array::from_fn(|lane| totals[lane] + terms[lane] * factors[lane]);
        }
    }
    totals
}
