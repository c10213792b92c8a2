//! Reductions along rows together with what uses their totals, at several lengths.

use gpuarray::DType::{F16, F32, F64};
use gpuarray::{Array, Axes, Result};

use crate::{Row, row};

fn softmax(a: &Array, _: &Array) -> Result<Array> {
    let e = (a - a.max(Axes::keep(-1))?).exp();
    Ok(&e / e.sum(Axes::keep(-1))?)
}

fn layer_norm(a: &Array, gain: &Array) -> Result<Array> {
    Ok(gain * (a - a.mean(Axes::keep(-1))?) / (a.var(Axes::keep(-1), 0)? + 1e-5).sqrt())
}

#[rustfmt::skip]
pub fn rows(m: usize) -> Vec<Row> {
    let n = m * m;
    vec![
        row("softmax_rows_of_10", &[&[n / 10, 10]], F32, 8 * n, softmax),
        row("softmax_rows_of_100", &[&[n / 100, 100]], F32, 8 * n, softmax),
        row("softmax_rows_of_1024", &[&[n / 1024, 1024]], F32, 8 * n, softmax),
        row("softmax_rows_of_5000", &[&[n / 5000, 5000]], F32, 8 * n, softmax),
        row("softmax_rows_of_16384", &[&[n / 16384, 16384]], F32, 8 * n, softmax),
        row("softmax_rows_of_32768", &[&[n / 32768, 32768]], F32, 8 * n, softmax),
        row("softmax_rows_of_50000", &[&[n / 50000, 50000]], F32, 8 * n, softmax),
        row("softmax_f16", &[&[n / 4096, 4096]], F16, 4 * n, softmax),
        row("softmax_f64", &[&[n / 8192, 4096]], F64, 8 * n, softmax),
        row("layer_norm_rows_of_768", &[&[n / 768, 768], &[768]], F32, 8 * n, layer_norm),
        row("range_of_columns", &[&[m, m]], F32, 4 * n, |a, _| Ok(a.max(0)? - a.min(0)?)),
    ]
}
