//! The fold of `argmin` and `argmax`.

use bytemuck::{Pod, cast_slice};

use super::{Joiner, total};
use crate::lanes::Lanes;
use crate::simd::vectorised;

/// The first NaN or else the first extreme, with its position. It holds the worst value.
pub(super) struct Extreme<T, const GREATEST: bool>(pub T);

#[inline(always)]
fn is_nan<T: PartialOrd>(x: T) -> bool {
    x.ne(&x)
}

impl<T: Pod + PartialOrd, const GREATEST: bool> Extreme<T, GREATEST> {
    #[inline(always)]
    fn beats(a: T, b: T) -> bool {
        if GREATEST { a > b } else { a < b }
    }
}

impl<T: Pod + PartialOrd + Send + Sync, const GREATEST: bool> Joiner for Extreme<T, GREATEST> {
    fn absorb(&self, totals: &mut [Lanes], lifted: &[&[u8]]) {
        let [bests, places] = totals else { unreachable!("an extreme has two parts") };
        let totals = bests.elements::<T>().iter_mut().zip(places.elements::<i32>());
        let lifted = cast_slice::<u8, T>(lifted[0]).iter().zip(cast_slice::<u8, i32>(lifted[1]));
        vectorised!(for ((best, place), (&x, &position)) in totals.zip(lifted) {
            let holds = |a: T, b: T| Self::beats(a, b) | (a == b) | is_nan(a);
            let wins = holds(x, *best) & (!holds(*best, x) | (position < *place));
            // Written as plain choices, these become branches around the stores.
            *best = if Self::beats(x, *best) | is_nan(x) { x } else { *best };
            *place ^= (*place ^ position) & -i32::from(wins);
        });
    }

    fn fold_rows(&self, totals: &mut [Lanes], first: usize, lifted: &[&[u8]], length: usize) {
        let [bests, places] = totals else { unreachable!("an extreme has two parts") };
        let (earlier, bests) = bests.elements::<T>().split_at_mut(first);
        // A lone row after others is the next tile of the same output, and is seldom its best.
        let earlier = if lifted[0].len() == length * size_of::<T>() { &*earlier } else { &[] };
        let totals = bests.iter_mut().zip(&mut places.elements()[first..]);
        let rows = cast_slice::<u8, T>(lifted[0]).chunks_exact(length);
        let rows = rows.zip(cast_slice::<u8, i32>(lifted[1]).chunks_exact(length));
        let better = |a: T, b: T| if Self::beats(b, a) | is_nan(b) { b } else { a };
        vectorised!(for ((best, place), row) in totals.zip(rows) {
            let found = total(row.0, self.0, |x| x, better);
            if earlier.iter().any(|&best| Self::beats(best, found)) {
                (*best, *place) = (found, i32::MAX);
                continue;
            }
            // NaNs are given places before all others.
            let rank = |x: T, position: i32| {
                let if_beaten = if Self::beats(found, x) { i32::MAX } else { 0 };
                position | if_beaten | if is_nan(x) { i32::MIN } else { 0 }
            };
            let mut least = i32::MAX;
            for (&x, &position) in row.0.iter().zip(row.1) {
                least = least.min(rank(x, position));
            }
            (*best, *place) = (found, least & i32::MAX);
        });
    }
}
