//! Elementwise operations and reductions.

use gpuarray::DType::{self, F16, F32, U8};
use gpuarray::{Array, Result, s};

use crate::{Row, row};

#[rustfmt::skip]
pub fn rows(m: usize) -> Vec<Row> {
    let n = m * m;
    let images = [m / 64, 64, m.isqrt(), m.isqrt()];
    vec![
        row("copy", &[&[n]], F32, 8 * n, |a, _| Ok(a.copy())),
        row("add_f32", &[&[n], &[n]], F32, 12 * n, |a, b| Ok(a + b)),
        row("add_f16", &[&[n], &[n]], F16, 6 * n, |a, b| Ok(a + b)),
        row("add_u8", &[&[n], &[n]], U8, 3 * n, |a, b| Ok(a + b)),
        row("add_offset", &[&[n], &[n]], F32, 12 * n, |a, b| Ok(a.index(s![1..])? + b.index(s![..-1])?)),
        row("cast_f32_f16", &[&[n]], F32, 6 * n, |a, _| Ok(a.astype(F16))),
        row("broadcast", &[&[m, m], &[m, 1]], F32, 8 * n, |a, b| Ok(a * b)),
        row("add_transposed", &[&[m, m], &[m, m]], F32, 12 * n, |a, b| Ok(a + b.transpose())),
        row("transpose_copy", &[&[m, m]], F32, 8 * n, |a, _| Ok(a.transpose().copy())),
        row("nchw_to_nhwc", &[&images], F32, 8 * n, |a, _| Ok(a.permute_dims([0, 2, 3, 1])?.copy())),
        row("fused_chain", &[&[n], &[n]], F32, 12 * n, chain),
        row("fused_stencil", &[&[m, m]], F32, 8 * n, stencil),
        row("fused_sqdist", &[&[m, m], &[m, m]], F32, 8 * n, |a, b| (a - b).pow(2).sum(1)),
        row("sum_all", &[&[n]], F32, 4 * n, |a, _| a.sum(..)),
        row("sum_rows", &[&[m, m]], F32, 4 * n, |a, _| a.sum(1)),
        row("sum_columns", &[&[m, m]], F32, 4 * n, |a, _| a.sum(0)),
        row("sum_short_rows", &[&[n / 4, 3]], F32, 4 * n, |a, _| a.sum(1)),
        row("sum_few_columns", &[&[n / 4, 3]], F32, 3 * n, |a, _| a.sum(0)),
        row("sum_outer_axes", &[&images], F32, 4 * n, |a, _| a.sum([0, 2, 3])),
        row("argmax_rows", &[&[m, m]], F32, 4 * n, |a, _| a.argmax(1)),
        row("var_columns", &[&[m, m]], F32, 4 * n, |a, _| a.var(0, 0)),
        row("tiny_add", &[&[1000], &[1000]], F32, 12_000, |a, b| Ok(a + b)),
        // Shapes and dtypes beside the peers' rows, to show any cliff.
        row("odd_transpose", &[&[m - 1, m - 1]], F32, 8 * (m - 1) * (m - 1), |a, _| Ok(a.transpose().copy())),
        row("odd_sum_columns", &[&[m - 1, m - 1]], F32, 4 * (m - 1) * (m - 1), |a, _| a.sum(0)),
        row("odd_sum_rows", &[&[m - 1, m + 1023]], F32, 4 * (m - 1) * (m + 1023), |a, _| a.sum(1)),
        row("sum_rows_of_4", &[&[n / 4, 4]], F32, 5 * n, |a, _| a.sum(1)),
        row("sum_rows_of_5", &[&[n / 8, 5]], F32, 3 * n, |a, _| a.sum(1)),
        row("sum_rows_of_8", &[&[n / 8, 8]], F32, 4 * n + n / 2, |a, _| a.sum(1)),
        row("sum_rows_of_32", &[&[n / 32, 32]], F32, 4 * n + n / 8, |a, _| a.sum(1)),
        row("sum_rows_of_256", &[&[n / 256, 256]], F32, 4 * n, |a, _| a.sum(1)),
        row("sum_all_f16", &[&[n]], F16, 2 * n, |a, _| a.sum(..)),
        row("max_all", &[&[n]], F32, 4 * n, |a, _| a.max(..)),
        row("var_rows_f64", &[&[m / 2, m]], DType::F64, 4 * n, |a, _| a.var(1, 0)),
    ]
}

fn chain(a: &Array, b: &Array) -> Result<Array> {
    Ok(((a * b).abs() + 1.0).sqrt() * 0.5 - a / (b * b + 2.0))
}

fn stencil(a: &Array, _: &Array) -> Result<Array> {
    let vertical = a.index(s![..-2, 1..-1])? + a.index(s![2.., 1..-1])?;
    Ok(0.25 * (vertical + a.index(s![1..-1, ..-2])? + a.index(s![1..-1, 2..])?))
}
