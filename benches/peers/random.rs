//! Random numbers. Each call draws from the same seed, in the shape and dtype of its input.

use gpuarray::DType::{F32, F64, I32};
use gpuarray::{Array, random::Generator};

use crate::{Row, row};

fn rng(like: &Array) -> Generator {
    Generator::new(like.device(), 0)
}

#[rustfmt::skip]
pub fn rows(m: usize) -> Vec<Row> {
    let n = m * m;
    vec![
        row("random_f32", &[&[n]], F32, 4 * n, |a, _| rng(a).random(a.size(), F32)),
        row("random_integers", &[&[n]], I32, 4 * n, |a, _| rng(a).integers(0..1000, a.size(), I32)),
        row("random_normal", &[&[n]], F32, 4 * n, |a, _| rng(a).normal(0, 1, a.size(), F32)),
        row("random_normal_f64", &[&[n]], F64, 8 * n, |a, _| rng(a).normal(0, 1, a.size(), F64)),
        row("random_gamma", &[&[n]], F32, 4 * n, |a, _| rng(a).gamma(2.5, 1, a.size(), F32)),
        row("random_sum", &[&[n]], F32, 0, |a, _| rng(a).random(a.size(), F32)?.sum(..)),
    ]
}
