//! Triangles, shifts, joins, borders and repeats.

use gpuarray::DType::{F32, F64, U8};
use gpuarray::{PadMode, concat, stack};

use crate::{Row, row};

#[rustfmt::skip]
pub fn rows(m: usize) -> Vec<Row> {
    let n = m * m;
    vec![
        row("triu", &[&[m, m]], F32, 6 * n, |a, _| a.triu(0)),
        // Beside the peers' row, to show any cliff.
        row("triu_transposed", &[&[m, m]], F32, 6 * n, |a, _| a.transpose().triu(0)),
        row("triu_batched", &[&[n / 64, 8, 8]], F32, 6 * n, |a, _| a.triu(0)),
        row("triu_f64", &[&[2, m / 2, m / 2]], F64, 6 * n, |a, _| a.triu(0)),
        row("triu_u8", &[&[m, m]], U8, 3 * n / 2, |a, _| a.triu(0)),
        row("triu_in_place", &[&[m, m]], F32, 2 * n, |a, _| a.triu_in_place(0).map(|()| a.view())),
        row("roll", &[&[m, m]], F32, 8 * n, |a, _| a.roll([3, 5], [0, 1])),
        row("roll_flat", &[&[n]], F32, 8 * n, |a, _| a.roll(5, ..)),
        row("roll_u8", &[&[m, m]], U8, 2 * n, |a, _| a.roll(5, 1)),
        row("concat", &[&[m, m / 2], &[m, m / 2]], F32, 8 * n, |a, b| concat(&[a, b], 1)),
        row("concat_4", &[&[m, m]], F32, 8 * n, |a, _| concat(&a.hsplit(4)?, 0)),
        row("concat_64", &[&[m, m]], F32, 8 * n, |a, _| concat(&a.hsplit(64)?, 0)),
        row("stack_last_2", &[&[n / 2], &[n / 2]], F32, 8 * n, |a, b| stack(&[a, b], -1)),
        row("stack_last_2_deferred", &[&[n / 2], &[n / 2]], F32, 8 * n, |a, b| stack(&[-a, -b], -1)),
        row("stack_last_8", &[&[8, n / 8]], F32, 8 * n, |a, _| stack(&a.unstack(0)?, -1)),
        row("pad", &[&[m - 6, m - 6]], F32, 8 * n, |a, _| a.pad(&[(3, 3)], PadMode::Constant(0.into()))),
        row("pad_reflect", &[&[m - 6, m - 6]], F32, 8 * n, |a, _| a.pad(&[(3, 3)], PadMode::Reflect)),
        row("tile", &[&[m / 16, m / 16]], F32, 4 * n, |a, _| a.tile([16, 16])),
        row("repeat", &[&[n / 4]], F32, 5 * n, |a, _| a.repeat(4, 0)),
        row("repeat_counts", &[&[n / 4]], F32, 5 * n, |a, _| a.repeat(a.gt(0).select(7u8, 1u8), 0)),
        row("diff", &[&[m, m]], F32, 8 * n, |a, _| a.diff(2, 1)),
    ]
}
