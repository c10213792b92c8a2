//! Products of floats, by the gemm crates' real kernels. Their complex ones take thrice as long to
//! compile.

use std::ops::Neg;

use gemm_common::Parallelism;

use super::Matrix;
use crate::cancel::checkpoint;
use crate::tile::blocks;

/// The most work in one call of gemm, which cannot be stopped: multiplications times their bytes.
const MOST_WORK: usize = 1 << 34;
/// The terms and columns of a complex right factor that are packed at a time.
const COMPLEX_PANEL: [usize; 2] = [512; 2];

pub(super) trait Real: Copy + Neg<Output = Self> {
    /// Sets each `c[i, j]` to the sum of `a[i, k] * b[j, k]`, or if it `adds`, adds that to it.
    ///
    /// # Safety
    /// As for [`real`].
    unsafe fn gemm(three: [Matrix<Self>; 3], extents: [usize; 3], adds: bool, on: Parallelism);
}

macro_rules! reals {
    ($($T:ident: $kernels:ident),*) => {$(
        impl Real for $T {
            unsafe fn gemm([a, b, c]: [Matrix<$T>; 3], [m, n, k]: [usize; 3], adds: bool, on: Parallelism) {
                // SAFETY: the caller's promise is gemm's condition. It takes each column stride
                // first, and scales the old output, if it is told to read that, by the first scalar.
                unsafe {
                    $kernels::gemm::$T::get_gemm_fn()(
                        m, n, k,
                        c.first, c.strides[1], c.strides[0], adds,
                        a.first, a.strides[1], a.strides[0],
                        b.first, b.strides[0], b.strides[1],
                        1.0, 1.0, false, false, false, on,
                    );
                }
            }
        }
    )*};
}
reals!(f32: gemm_f32, f64: gemm_f64);

/// The same problem with `c` transposed.
fn transposed<T>(
    [a, b, c]: [Matrix<T>; 3],
    [rows, columns, depth]: [usize; 3],
) -> ([Matrix<T>; 3], [usize; 3]) {
    ([b, a, Matrix { strides: [c.strides[1], c.strides[0]], ..c }], [columns, rows, depth])
}

/// As [`Real::gemm`], in blocks that depend only on the extents.
///
/// # Safety
/// Within the extents, `a` and `b` may be read, and `c` may be written and overlaps neither.
pub(super) unsafe fn real<T: Real>(
    [a, b, c]: [Matrix<T>; 3],
    extents: [usize; 3],
    adds: bool,
    on: Parallelism,
) {
    if extents.into_iter().fold(size_of::<T>(), usize::saturating_mul) > MOST_WORK {
        let axis = (0..3).rev().max_by_key(|&axis| extents[axis]).expect("there are three");
        let (mut first, mut second, mut skipped) = (extents, extents, [0; 3]);
        first[axis] = (extents[axis] / 2).next_multiple_of(64);
        (second[axis], skipped[axis]) = (extents[axis] - first[axis], first[axis]);
        let [i, j, k] = skipped;
        let later = [a.starting_at(i, k), b.starting_at(j, k), c.starting_at(i, j)];
        // SAFETY: both halves lie within the extents.
        return unsafe {
            real([a, b, c], first, adds, on);
            checkpoint();
            real(later, second, adds || k > 0, on);
        };
    }
    // The kernels' vectors run down the columns of the output.
    let ([mut a, mut b, c], extents) = match c.strides[1].abs() < c.strides[0].abs() {
        true => transposed([a, b, c], extents),
        false => ([a, b, c], extents),
    };
    // They go fastest forwards through the left factor.
    if a.strides[1] < 0 {
        for factor in [&mut a, &mut b] {
            *factor = factor.starting_at(0, extents[2] - 1);
            factor.strides[1] = -factor.strides[1];
        }
    }
    // SAFETY: these are the caller's elements, in another order.
    unsafe { T::gemm([a, b, c], extents, adds, on) }
}

/// `Re(a) b + Im(a) (i b)`: two real products, in which each complex column is two real ones.
///
/// # Safety
/// As for [`real`], and the rows of `c` or its columns are dense.
pub(super) unsafe fn complex<T: Real>(
    three: [Matrix<[T; 2]>; 3],
    extents: [usize; 3],
    on: Parallelism,
) {
    let is_by_rows = three[2].strides[1] == 1 || extents[1] == 1;
    let ([a, b, c], [rows, columns, depth]) =
        if is_by_rows { (three, extents) } else { transposed(three, extents) };
    let mut panel = Vec::new();
    for js in blocks(columns, COMPLEX_PANEL[1]) {
        for ks in blocks(depth, COMPLEX_PANEL[0]) {
            checkpoint();
            panel.clear();
            // SAFETY: the caller vouches for every index within the extents.
            ks.clone().for_each(|k| panel.extend(js.clone().map(|j| unsafe { *b.at(j, k) })));
            let out = Matrix { first: c.at(0, js.start).cast(), strides: [2 * c.strides[0], 1] };
            for part in 0..2 {
                if part == 1 {
                    panel.iter_mut().for_each(|z| *z = [-z[1], z[0]]);
                }
                let first = a.at(0, ks.start).cast::<T>().wrapping_add(part);
                let left = Matrix { first, strides: a.strides.map(|stride| 2 * stride) };
                let width = 2 * js.len();
                let right =
                    Matrix { first: panel.as_mut_ptr().cast(), strides: [1, width as isize] };
                let adds = ks.start + part > 0;
                // SAFETY: these are the panel, and parts of the caller's elements.
                unsafe { real([left, right, out], [rows, width, ks.len()], adds, on) };
            }
        }
    }
}
