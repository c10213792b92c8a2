//! Products by plain loops: of integers, and of matrices too small or narrow for gemm.

use super::Matrix;
use crate::cancel::checkpoint;
use crate::number::Number;
use crate::simd::{for_lanes, vectorised};
use crate::tile::blocks;

/// The terms and columns of the right factor that the plain loops pack, to stay in the cache.
const PANEL: [usize; 2] = [64, 256];
/// The most terms and columns of a right factor for which gemm has more overhead than work.
pub(super) const NARROW: [usize; 2] = [16, 16];

/// Sets each `c[i, j]` to the sum of `a[i, k] * b[j, k]`.
///
/// # Safety
/// Within the extents, `a` and `b` may be read, and `c` may be written and overlaps neither.
pub(super) unsafe fn by_dots<T: Number>(
    [a, b, c]: [Matrix<T>; 3],
    [rows, columns, depth]: [usize; 3],
) {
    for i in 0..rows {
        for j in 0..columns {
            // SAFETY: the caller vouches for every index within the extents.
            unsafe {
                let add = |sum: T, k| sum.add_product(*a.at(i, k), *b.at(j, k));
                *c.at(i, j) = (0..depth).fold(T::default(), add);
            }
        }
    }
}

/// As [`by_dots`], with a whole row of sums in registers.
///
/// # Safety
/// As for [`by_dots`], and `b` is [`NARROW`].
pub(super) unsafe fn by_narrow_rows<T: Number>(three: [Matrix<T>; 3], extents: [usize; 3]) {
    #[inline(always)]
    unsafe fn of_width<T: Number, const WIDTH: usize>(
        [a, b, c]: [Matrix<T>; 3],
        [rows, columns, depth]: [usize; 3],
    ) {
        let mut packed = [[T::default(); WIDTH]; NARROW[0]];
        let packed = &mut packed[..depth];
        // SAFETY: the caller vouches for every index within the extents.
        unsafe {
            for (k, line) in packed.iter_mut().enumerate() {
                copy_short((b.at(0, k), b.strides[0]), (line.as_mut_ptr(), 1), columns);
            }
            // Two rows at a time, so that one's additions need not wait for each other.
            for pair in (0..rows).step_by(2).map(|i| [i, (i + 1).min(rows - 1)]) {
                let (mut upper, mut lower) = ([T::default(); WIDTH], [T::default(); WIDTH]);
                for (k, line) in packed.iter().enumerate() {
                    let (x, y) = (*a.at(pair[0], k), *a.at(pair[1], k));
                    for_lanes!(j in upper, lower; line => {
                        upper[j] = upper[j].add_product(x, line[j]);
                        lower[j] = lower[j].add_product(y, line[j]);
                    });
                }
                // Left in sight, the stores would keep the sums out of vector registers.
                for (sums, i) in std::hint::black_box(&[upper, lower]).iter().zip(pair) {
                    copy_short((sums.as_ptr(), 1), (c.at(i, 0), c.strides[1]), columns);
                }
            }
        }
    }
    // SAFETY: the caller's promise is passed on.
    vectorised!(unsafe {
        match extents[1] {
            ..=4 => of_width::<T, 4>(three, extents),
            5..=8 => of_width::<T, 8>(three, extents),
            _ => of_width::<T, { NARROW[1] }>(three, extents),
        }
    });
}

/// Copies up to 16 elements, each side with its step. Neighbours go in two pieces that may overlap.
///
/// # Safety
/// All of the first side may be read, and all of the second may be written and is apart from it.
#[inline(always)]
unsafe fn copy_short<T: Copy>(
    (from, from_step): (*const T, isize),
    (to, to_step): (*mut T, isize),
    length: usize,
) {
    // SAFETY: each piece lies within the `length`, for which the caller vouches.
    unsafe {
        macro_rules! in_pieces {
            ($piece:literal) => {
                for start in [0, length - $piece] {
                    from.add(start).copy_to_nonoverlapping(to.add(start), $piece);
                }
            };
        }
        match (from_step, to_step, length) {
            (1, 1, 8..=16) => in_pieces!(8),
            (1, 1, 4..8) => in_pieces!(4),
            (1, 1, 2..4) => in_pieces!(2),
            _ => (0..length as isize)
                .for_each(|at| *to.offset(at * to_step) = *from.offset(at * from_step)),
        }
    }
}

/// As [`by_dots`], with `b` packed into contiguous panels, over which the inner loop vectorises.
///
/// # Safety
/// As for [`by_dots`].
pub(super) unsafe fn by_panels<T: Number>(
    [a, b, c]: [Matrix<T>; 3],
    [rows, columns, depth]: [usize; 3],
    panel: &mut Vec<T>,
) {
    let mut sums = [T::default(); PANEL[1]];
    for js in blocks(columns, PANEL[1]) {
        let sums = &mut sums[..js.len()];
        for ks in blocks(depth, PANEL[0]) {
            checkpoint();
            panel.clear();
            // SAFETY: the caller vouches for every index within the extents.
            unsafe {
                ks.clone().for_each(|k| panel.extend(js.clone().map(|j| *b.at(j, k))));
                for i in 0..rows {
                    for (sum, j) in sums.iter_mut().zip(js.clone()) {
                        *sum = if ks.start == 0 { T::default() } else { *c.at(i, j) };
                    }
                    for (k, line) in ks.clone().zip(panel.chunks_exact(js.len())) {
                        let x = *a.at(i, k);
                        sums.iter_mut()
                            .zip(line)
                            .for_each(|(sum, &y)| *sum = sum.add_product(x, y));
                    }
                    sums.iter().zip(js.clone()).for_each(|(&sum, j)| *c.at(i, j) = sum);
                }
            }
        }
    }
}
