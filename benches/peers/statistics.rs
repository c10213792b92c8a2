//! Quantiles, histograms, convolution and einsum.

use gpuarray::ConvolveMode::{Same, Valid};
use gpuarray::DType::F32;
use gpuarray::{Bins, einsum};

use crate::{Row, row};

#[rustfmt::skip]
pub fn rows(m: usize) -> Vec<Row> {
    let n = m * m;
    vec![
        row("median_rows", &[&[m, m]], F32, 4 * n, |a, _| a.median(1)),
        row("nanvar", &[&[n]], F32, 4 * n, |a, _| a.nanvar(.., 0)),
        row("histogram", &[&[n]], F32, 4 * n, |a, _| Ok(a.histogram(Bins::Range(100, -1.0, 1.0), None)?.0)),
        row("convolve_9", &[&[n], &[9]], F32, 8 * n, |a, v| a.convolve(v, Same)),
        row("convolve_long", &[&[2 * m], &[m]], F32, 16 * m, |a, v| a.convolve(v, Valid)),
        row("cross", &[&[n / 4, 3], &[n / 4, 3]], F32, 9 * n, |a, b| a.cross(b, -1)),
        row("einsum_trace_of_product", &[&[m, m], &[m, m]], F32, 8 * n, |a, b| einsum("ij,ji", &[a, b])),
    ]
}
