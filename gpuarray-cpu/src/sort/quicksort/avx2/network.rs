//! Sorting networks for a matrix of keys, whose rows are vectors.
//!
//! The keys are numbered down the columns, so most comparisons are between whole rows. Batcher's
//! odd-even network sorts the columns, bitonic ones merge them, and then the matrix is transposed.
//! Every distance is a constant, so the loops unroll and the rows stay in registers.

use super::vector::Vector;
use crate::sort::Word;

/// Sorts the first `ROWS` vectors of `keys`: 8 or 16.
#[target_feature(enable = "avx2")]
pub(super) fn sort<K: Word, const ROWS: usize>(keys: &mut [K]) {
    let lanes = Vector::<K>::LANES;
    let (keys, mut matrix) = (&mut keys[..ROWS * lanes], Matrix([Vector::splat(K::zero()); ROWS]));
    for row in 0..ROWS {
        matrix.0[row] = Vector::load(&keys[row * lanes..]).biased();
    }
    matrix.sort_columns();
    matrix.mirror::<1, 1>();
    matrix.finish_columns();
    matrix.mirror::<2, 3>();
    matrix.order_lanes::<1>();
    matrix.finish_columns();
    if lanes == 8 {
        matrix.mirror::<4, 7>();
        matrix.order_lanes::<2>();
        matrix.order_lanes::<1>();
        matrix.finish_columns();
        matrix.transpose::<4>();
    }
    matrix.transpose::<2>();
    matrix.transpose::<1>();
    for row in 0..ROWS {
        let place = row % lanes * ROWS + row / lanes * lanes;
        matrix.0[row].biased().store(&mut keys[place..]);
    }
}

struct Matrix<K, const ROWS: usize>([Vector<K>; ROWS]);

impl<K: Word, const ROWS: usize> Matrix<K, ROWS> {
    #[inline]
    #[target_feature(enable = "avx2")]
    fn sort_columns(&mut self) {
        self.order_rows::<1, 1>();
        self.order_rows::<2, 2>();
        self.order_rows::<2, 1>();
        self.order_rows::<4, 4>();
        self.order_rows::<4, 2>();
        self.order_rows::<4, 1>();
        if ROWS == 16 {
            self.order_rows::<8, 8>();
            self.order_rows::<8, 4>();
            self.order_rows::<8, 2>();
            self.order_rows::<8, 1>();
        }
    }

    /// Sorts columns that are bitonic.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn finish_columns(&mut self) {
        self.order_rows::<8, 8>();
        self.order_rows::<4, 4>();
        self.order_rows::<2, 2>();
        self.order_rows::<1, 1>();
    }

    /// A step of the odd-even merge of runs of `RUN` rows, which compares rows `STEP` apart.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn order_rows<const RUN: usize, const STEP: usize>(&mut self) {
        for row in 0..ROWS.saturating_sub(STEP) {
            if (row & STEP == 0) == (RUN == STEP) && row / (2 * RUN) == (row + STEP) / (2 * RUN) {
                [self.0[row], self.0[row + STEP]] = self.0[row].min_max(self.0[row + STEP]);
            }
        }
    }

    /// Starts to merge runs of `RUN` columns: each key meets its mirror image in the next run.
    /// `LAST` is `2 * RUN - 1`.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn mirror<const RUN: usize, const LAST: usize>(&mut self) {
        for row in 0..ROWS / 2 {
            let [least, most] = self.0[row].min_max(self.0[ROWS - 1 - row].crossed::<LAST>());
            self.0[row] = least.blended::<RUN>(most);
            self.0[ROWS - 1 - row] = most.blended::<RUN>(least).crossed::<LAST>();
        }
    }

    /// Compares columns `STEP` apart.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn order_lanes<const STEP: usize>(&mut self) {
        for row in &mut self.0 {
            let [least, most] = row.min_max(row.crossed::<STEP>());
            *row = least.blended::<STEP>(most);
        }
    }

    /// Swaps `BIT` of each key's row with that of its column.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn transpose<const BIT: usize>(&mut self) {
        for row in 0..ROWS - BIT {
            if row & BIT == 0 {
                let (upper, lower) = (self.0[row], self.0[row + BIT]);
                self.0[row] = upper.blended::<BIT>(lower.crossed::<BIT>());
                self.0[row + BIT] = upper.crossed::<BIT>().blended::<BIT>(lower);
            }
        }
    }
}
