//! The fold of a variance.

use std::ops::Add;

use bytemuck::{Pod, cast_slice};
use num_traits::Float;

use super::{Joiner, total};
use crate::lanes::Lanes;
use crate::simd::vectorised;

/// The part of the accumulator that holds a lifted element.
pub(super) const PIVOT: usize = 1;

/// The accumulator of a variance. It holds zero.
pub(super) struct Moments<T>(pub T);

/// The lanes of the four parts, from `first` on.
fn moments<T: Pod>(totals: &mut [Lanes], first: usize) -> [&mut [T]; 4] {
    let parts: &mut [Lanes; 4] = totals.try_into().expect("moments have four parts");
    parts.each_mut().map(|part| &mut part.elements()[first..])
}

impl<T: Pod + Float + Send + Sync> Joiner for Moments<T> {
    /// Welford's update, of the offset from the pivot.
    fn absorb(&self, totals: &mut [Lanes], lifted: &[&[u8]]) {
        let [counts, pivots, offsets, squares] = moments::<T>(totals, 0);
        let totals = counts.iter_mut().zip(pivots).zip(offsets.iter_mut().zip(squares));
        let lifted = cast_slice::<u8, T>(lifted[PIVOT]);
        vectorised!(for (((count, pivot), (offset, squares)), &x) in totals.zip(lifted) {
            let (before, first) = (*count, if count.is_zero() { x } else { *pivot });
            let gap = x - first - *offset;
            let shift = gap / (before + T::one());
            // An infinite element gives NaN, but squares that have overflowed stay infinite.
            let (within, between) = (*squares + x * T::zero(), gap * shift * before);
            let joined = within + if within == T::infinity() { T::zero() } else { between };
            (*count, *pivot, *offset, *squares) =
                (before + T::one(), first, *offset + shift, joined);
        });
    }

    /// Two passes over each row, which is in the cache.
    fn fold_rows(&self, totals: &mut [Lanes], first: usize, lifted: &[&[u8]], length: usize) {
        let [counts, pivots, offsets, squares] = moments::<T>(totals, first);
        let rows = cast_slice::<u8, T>(lifted[PIVOT]).chunks_exact(length);
        let count = T::from(length).expect("any length is near a float");
        vectorised!(for (lane, row) in rows.enumerate() {
            let pivot = row[0];
            let offset = total(row, self.0, |x| x - pivot, Add::add) / count;
            let square = |x: T| (x - pivot - offset) * (x - pivot - offset);
            let sum = total(row, self.0, square, Add::add);
            let has_overflowed = sum.is_nan() && row.iter().all(|x| x.is_finite());
            (counts[lane], pivots[lane], offsets[lane]) = (count, pivot, offset);
            squares[lane] = if has_overflowed { T::infinity() } else { sum };
        });
    }
}
