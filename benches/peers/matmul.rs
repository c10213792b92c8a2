//! Matrix products. Rows that are bound by arithmetic count no bytes.

use gpuarray::DType::{BF16, ComplexF32, F16, F32, F64, I32};
use gpuarray::{Array, Precision};

use crate::{Row, row};

#[rustfmt::skip]
pub fn rows(m: usize) -> Vec<Row> {
    let (n, half, quarter) = (m * m, m / 2, m / 4);
    let square = |name, side, dtype| row(name, &[&[side, side], &[side, side]], dtype, 0, Array::matmul);
    let large = |name, call| row(name, &[&[half, half], &[half, half]], F32, 0, call);
    let batched = |name, side: usize| {
        let shape = [n / 4 / (side * side), side, side];
        row(name, &[&shape, &shape], F32, 3 * n, Array::matmul)
    };
    vec![
        square("matmul_f32", half, F32),
        square("matmul_f16", half, F16),
        batched("matmul_batched_4x4", 4),
        // Shapes and dtypes beside the peers' rows, to show any cliff.
        large("matmul_a_transposed", |a, b| a.transpose().matmul(b)),
        large("matmul_b_transposed", |a, b| a.matmul(&b.transpose())),
        large("matmul_both_transposed", |a, b| a.transpose().matmul(&b.transpose())),
        large("matmul_tf32", |a, b| a.matmul_with(b, Precision::Tf32)),
        square("matmul_bf16", half, BF16),
        square("matmul_odd", half - 1, F32),
        square("matmul_half_side_f64", quarter, F64),
        square("matmul_half_side_c64", quarter, ComplexF32),
        square("matmul_half_side_i32", quarter, I32),
        square("matmul_1024", 1024, F32),
        square("matmul_256", 256, F32),
        batched("matmul_batched_3x3", 3),
        batched("matmul_batched_8x8", 8),
        batched("matmul_batched_12x12", 12),
        batched("matmul_batched_16x16", 16),
        batched("matmul_batched_32x32", 32),
        batched("matmul_batched_64x64", 64),
        row("matmul_matrix_vector", &[&[m, m], &[m]], F32, 4 * n, Array::matmul),
        row("matmul_vector_matrix", &[&[m], &[m, m]], F32, 4 * n, Array::matmul),
        row("matmul_vectors", &[&[n / 2], &[n / 2]], F32, 4 * n, Array::matmul),
        row("matmul_outer", &[&[m, 1], &[1, m]], F32, 4 * n, Array::matmul),
        row("matmul_8_terms", &[&[m, 8], &[8, m]], F32, 4 * n, Array::matmul),
        row("matmul_tall_3", &[&[n / 8, 3], &[3, 3]], F32, 3 * n, Array::matmul),
        row("matmul_tall_64_to_10", &[&[n / 64, 64], &[64, 10]], F32, n / 64 * 74 * 4, Array::matmul),
        row("matmul_4_columns", &[&[m, m], &[m, 4]], F32, 4 * n, Array::matmul),
        row("matmul_gram_3", &[&[n / 4, 3]], F32, 3 * n, |a, _| a.transpose().matmul(a)),
        row("matmul_gram_8", &[&[n / 8, 8]], F32, 4 * n, |a, _| a.transpose().matmul(a)),
        row("matmul_gram_64", &[&[n / 64, 64]], F32, 4 * n, |a, _| a.transpose().matmul(a)),
    ]
}
