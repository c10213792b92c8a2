//! A user's kernel between built-in operations, beside the same in built-in operations alone.

use std::sync::LazyLock;

use gpuarray::DType::F32;
use gpuarray::kernel::{Accumulator, Elementwise, Parameter, Reduction};

use crate::{Row, row};

static LEAKY: LazyLock<Elementwise> = LazyLock::new(|| {
    let [a, b] = ["a", "b"].map(|name| Parameter::input(name, F32));
    Elementwise::new([Parameter::output("y", F32), a, b], "y = a > 0 ? a * b : 0.25f * a").unwrap()
});

static RANGE: LazyLock<Reduction> = LazyLock::new(|| {
    let low = Accumulator::new("low", F32, "x", "fmin(a, b)", "INFINITY");
    let high = Accumulator::new("high", F32, "x", "fmax(a, b)", "-INFINITY");
    Reduction::new([Parameter::input("x", F32)], [low, high]).unwrap()
});

#[rustfmt::skip]
pub fn rows(m: usize) -> Vec<Row> {
    let n = m * m;
    vec![
        row("kernel_sum", &[&[n], &[n]], F32, 8 * n, |a, b| LEAKY.apply((a + 0.5, b))?[0].abs().sum(..)),
        row("kernel_sum_built_in", &[&[n], &[n]], F32, 8 * n, |a, b| {
            let a = a + 0.5;
            a.gt(0).select(&a * b, 0.25 * &a).abs().sum(..)
        }),
        row("kernel_min_and_max", &[&[n]], F32, 4 * n, |a, _| gpuarray::stack(&RANGE.reduce(a, ..)?, 0)),
    ]
}
