//! Top-k and searching.

use gpuarray::DType::{F16, F32, F64, I32};
use gpuarray::{Array, Result, Side};

use crate::{Row, row};

#[rustfmt::skip]
pub fn rows(m: usize) -> Vec<Row> {
    let n = m * m;
    let rows_of = |length: usize| [n / length, length];
    vec![
        row("topk_rows", &[&rows_of(1 << 16)], F32, 4 * n, top::<64, 1>),
        row("topk_long", &[&[n]], F32, 4 * n, top::<1000, 0>),
        // Shapes and dtypes beside the peers' rows, to show any cliff.
        row("topk_rows_f64", &[&[n >> 17, 1 << 16]], F64, 4 * n, top::<64, 1>),
        row("topk_long_f64", &[&[n / 2]], F64, 4 * n, top::<1000, 0>),
        row("topk_rows_f16", &[&rows_of(1 << 16)], F16, 2 * n, top::<64, 1>),
        row("topk_4_of_32", &[&rows_of(32)], F32, 4 * n + 12 * n / 8, top::<4, 1>),
        row("topk_8_of_256", &[&rows_of(256)], F32, 4 * n + 12 * n / 32, top::<8, 1>),
        row("topk_32_of_256", &[&rows_of(256)], F32, 4 * n + 12 * n / 8, top::<32, 1>),
        row("topk_50_of_500", &[&rows_of(500)], F32, 4 * n + 12 * n / 10, top::<50, 1>),
        row("topk_5_of_1000", &[&rows_of(1000)], F32, 4 * n, top::<5, 1>),
        row("topk_64_of_8192", &[&rows_of(8192)], F32, 4 * n, top::<64, 1>),
        row("topk_1000_of_65536", &[&rows_of(1 << 16)], F32, 4 * n, top::<1000, 1>),
        row("topk_few_long_rows", &[&[16, n / 16]], F32, 4 * n, top::<64, 1>),
        row("topk_columns", &[&[m, m]], F32, 4 * n, top::<64, 0>),
        row("topk_10000", &[&[n]], F32, 4 * n, top::<10_000, 0>),
        row("topk_1000000", &[&[n]], F32, 4 * n, top::<1_000_000, 0>),
        row("searchsorted", &[&[m], &[n / 4]], F32, 3 * n, |a, b| a.sort(0)?.searchsorted(b, Side::Left)),
        row("isin", &[&[n / 4], &[m]], I32, n + n / 4, |a, b| a.isin(b)),
    ]
}

fn top<const K: isize, const AXIS: isize>(a: &Array, _: &Array) -> Result<Array> {
    let (values, indices) = a.top_k(K, AXIS)?;
    values.eval()?;
    Ok(indices)
}
