//! Products by plain loops: of integers, and of matrices too small or narrow for gemm.

use super::{Matrix, blocks};
use crate::cancel::checkpoint;
use crate::number::Number;
use crate::simd::{for_lanes, vectorised};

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
                line[..columns]
                    .iter_mut()
                    .enumerate()
                    .for_each(|(j, element)| *element = *b.at(j, k));
            }
            for i in 0..rows {
                let mut sums = [T::default(); WIDTH];
                for (k, line) in packed.iter().enumerate() {
                    let x = *a.at(i, k);
                    for_lanes!(j in sums; line => { sums[j] = sums[j].add_product(x, line[j]); });
                }
                // Left in sight, the stores would keep the sums out of vector registers.
                let sums = std::hint::black_box(&sums);
                (0..WIDTH).filter(|&j| j < columns).for_each(|j| *c.at(i, j) = sums[j]);
            }
        }
    }
    // SAFETY: the caller's promise is passed on.
    vectorised!(unsafe {
        if extents[1] <= 4 {
            of_width::<T, 4>(three, extents)
        } else {
            of_width::<T, { NARROW[1] }>(three, extents)
        }
    });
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
