//! Matrix products.

use faer::linalg::matmul::matmul;
use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef};
use num_complex::Complex;

use crate::workspace::parallelism;

/// A matrix's first element, and the steps to the next row and the next column.
pub type Strided<T> = (*mut T, [isize; 2]);

/// The elements whose matrices faer multiplies.
pub trait Gemm: Sized {
    /// Sets `c` to `a` times `b`, or `adds` that to it. `extents` are its rows, its columns and the
    /// terms of each sum. More than one thread come from the rayon pool in which this is called.
    ///
    /// # Safety
    /// Within the extents, `a` and `b` may be read, and `c` may be written and overlaps neither.
    unsafe fn gemm(matrices: [Strided<Self>; 3], extents: [usize; 3], adds: bool, threads: usize);
}

/// # Safety
/// As for [`Gemm::gemm`].
unsafe fn gemm<T: ComplexField>(
    [a, b, c]: [Strided<T>; 3],
    [rows, columns, depth]: [usize; 3],
    adds: bool,
    threads: usize,
) {
    // SAFETY: the caller's promise is faer's condition.
    let (a, b, c) = unsafe {
        (
            MatRef::from_raw_parts(a.0, rows, depth, a.1[0], a.1[1]),
            MatRef::from_raw_parts(b.0, depth, columns, b.1[0], b.1[1]),
            MatMut::from_raw_parts_mut(c.0, rows, columns, c.1[0], c.1[1]),
        )
    };
    let (old, one) = (if adds { Accum::Add } else { Accum::Replace }, T::one_impl());
    // Its kernels run down the columns of the result.
    match c.col_stride() == 1 {
        true => {
            matmul(c.transpose_mut(), old, b.transpose(), a.transpose(), one, parallelism(threads))
        }
        false => matmul(c, old, a, b, one, parallelism(threads)),
    }
}

macro_rules! implement {
    ($($type:ty),*) => {$(
        impl Gemm for $type {
            #[inline(never)]
            unsafe fn gemm(matrices: [Strided<Self>; 3], extents: [usize; 3], adds: bool, threads: usize) {
                // SAFETY: the caller's promise is passed on.
                unsafe { gemm(matrices, extents, adds, threads) }
            }
        }
    )*};
}
implement!(f32, f64, Complex<f32>, Complex<f64>);
