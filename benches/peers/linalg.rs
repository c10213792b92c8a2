//! Norms, and the products that are bound by memory.

use gpuarray::DType::{ComplexF32, F16, F32};
use gpuarray::blas;

use crate::{Row, row};

#[rustfmt::skip]
pub fn rows(m: usize) -> Vec<Row> {
    let n = m * m;
    vec![
        row("norm", &[&[n]], F32, 4 * n, |a, _| a.vector_norm(.., 2)),
        row("norm_f16", &[&[n]], F16, 2 * n, |a, _| a.vector_norm(.., 2)),
        row("norm_complex", &[&[n / 2]], ComplexF32, 4 * n, |a, _| a.vector_norm(.., 2)),
        row("norm_order_3", &[&[n]], F32, 4 * n, |a, _| a.vector_norm(.., 3)),
        row("norm_columns", &[&[m, m]], F32, 4 * n, |a, _| a.vector_norm(0, 2)),
        row("norm_rows_of_3", &[&[n / 4, 3]], F32, 4 * n, |a, _| a.vector_norm(1, 2)),
        row("vecdot_rows", &[&[m, m], &[m, m]], F32, 8 * n, |a, b| a.vecdot(b, -1)),
        row("outer", &[&[m], &[m]], F32, 4 * n, |a, b| a.outer(b)),
        row("gemv", &[&[m, m], &[m]], F32, 4 * n, |a, x| {
            let y = x.copy();
            blas::gemv(2, a, x, 0.5, &y).map(|()| y)
        }),
        row("ger", &[&[m, m], &[m]], F32, 8 * n, |a, x| blas::ger(1e-6, x, x, 1, a).map(|()| a.view())),
    ]
}
