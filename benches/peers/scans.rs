//! Running totals, and selecting by a mask.

use gpuarray::DType::{F16, F32, F64, U8};
use gpuarray::{Along, s};

use crate::{Row, row};

#[rustfmt::skip]
pub fn rows(m: usize) -> Vec<Row> {
    let n = m * m;
    vec![
        row("cumsum", &[&[n]], F32, 8 * n, |a, _| a.cumulative_sum(0)),
        row("cumsum_columns", &[&[m, m]], F32, 8 * n, |a, _| a.cumulative_sum(0)),
        row("mask_select", &[&[n]], F32, 6 * n, |a, _| a.index(s![a.gt(0)])),
        // Shapes and dtypes beside the peers' rows, to show any cliff.
        row("cumsum_f64", &[&[n / 2]], F64, 8 * n, |a, _| a.cumulative_sum(0)),
        row("cumsum_f16", &[&[n]], F16, 4 * n, |a, _| a.cumulative_sum(0)),
        row("cumsum_u8", &[&[n / 2]], U8, 9 * n / 2, |a, _| a.cumulative_sum(0)),
        row("cummax_exclusive", &[&[n]], F32, 8 * n, |a, _| a.cumulative_max(Along::exclusive(0))),
        row("cumsum_rows", &[&[m, m]], F32, 8 * n, |a, _| a.cumulative_sum(1)),
        row("cumsum_rows_of_3", &[&[n / 4, 3]], F32, 6 * n, |a, _| a.cumulative_sum(1)),
        row("cumsum_rows_of_100", &[&[n / 100, 100]], F32, 8 * n, |a, _| a.cumulative_sum(1)),
        row("cumsum_rows_of_2048", &[&[n / 2048, 2048]], F32, 8 * n, |a, _| a.cumulative_sum(1)),
        row("cumsum_few_rows", &[&[8, n / 8]], F32, 8 * n, |a, _| a.cumulative_sum(1)),
        row("cumsum_few_columns", &[&[n / 4, 3]], F32, 6 * n, |a, _| a.cumulative_sum(0)),
        row("cumsum_100_columns", &[&[n / 100, 100]], F32, 8 * n, |a, _| a.cumulative_sum(0)),
        row("cumsum_18000_columns", &[&[n / 18_000, 18_000]], F32, 8 * n, |a, _| a.cumulative_sum(0)),
        row("cumsum_1024_columns", &[&[n / 1024, 1024]], F32, 8 * n, |a, _| a.cumulative_sum(0)),
        row("cumsum_columns_of_4", &[&[4, n / 4]], F32, 8 * n, |a, _| a.cumulative_sum(0)),
        row("cumsum_columns_f64", &[&[m / 2, m]], F64, 8 * n, |a, _| a.cumulative_sum(0)),
        row("odd_cumsum_columns", &[&[m - 1, m - 1]], F32, 8 * n, |a, _| a.cumulative_sum(0)),
        row("mask_select_f64", &[&[n / 2]], F64, 6 * n, |a, _| a.index(s![a.gt(0)])),
        row("mask_select_u8", &[&[n]], U8, 3 * n / 2, |a, _| a.index(s![a.gt(127)])),
        row("mask_select_sparse", &[&[n]], F32, 4 * n, |a, _| a.index(s![a.gt(0.99)])),
        row("mask_select_transposed", &[&[m, m]], F32, 6 * n, |a, _| a.transpose().index(s![a.transpose().gt(0)])),
        row("nonzero", &[&[n]], F32, 8 * n, |a, _| Ok(a.gt(0).nonzero()?.remove(0))),
    ]
}
