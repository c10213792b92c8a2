//! Work on all pairs of two small arrays, which is bound by arithmetic. Bytes say little here.

use gpuarray::DType::{F32, F64};
use gpuarray::{Array, Result, s};

use crate::{Row, row};

#[rustfmt::skip]
pub fn rows(m: usize) -> Vec<Row> {
    let (n, k) = (m * m, m / 4);
    vec![
        row("pair_distances_5", &[&[m / 2, 5], &[m / 2, 5]], F32, n, distances),
        row("pair_distances_256", &[&[k, 256], &[k, 256]], F32, 4 * k * k, distances),
        row("pair_distances_256_f64", &[&[k, 256], &[k, 256]], F64, 8 * k * k, distances),
        row("pair_distances_long", &[&[100, 6 * m], &[100, 6 * m]], F32, 4800 * m, distances),
        row("pair_distances_32_centres", &[&[32 * m, 16], &[32, 16]], F32, 6144 * m, distances),
        row("deep_product", &[&[32 * m, 32], &[32 * m, 16]], F32, 6144 * m, |a, b| a.transpose().matmul(b)),
        row("min_plus", &[&[m / 8, m / 8], &[m / 8, m / 8]], F32, 3 * n / 16, |a, b| (a.expand_dims(2)? + b).min(1)),
        row("gaussian_sums", &[&[2 * m], &[2 * m]], F32, 24 * m, |x, y| (-(x.expand_dims(1)? - y).pow(2)).exp().sum(1)),
        row("gravity", &[&[2 * m, 3], &[2 * m]], F32, 56 * m, gravity),
        row("outer_product", &[&[m, 1], &[m]], F32, 4 * n, |a, b| Ok(a * b)),
        row("power_minus_1_5", &[&[n]], F32, 8 * n, |a, _| Ok(a.abs().pow(-1.5))),
    ]
}

fn distances(a: &Array, b: &Array) -> Result<Array> {
    (a.expand_dims(1)? - b).pow(2).sum(2)
}

fn gravity(positions: &Array, masses: &Array) -> Result<Array> {
    let gaps = positions - positions.expand_dims(1)?;
    let pulls = masses * (gaps.pow(2).sum(2)? + 0.01).pow(-1.5);
    (gaps * pulls.index(s![.., .., None])?).sum(1)
}
