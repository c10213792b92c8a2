//! Gathers and scatters.

use gpuarray::DType::{self, F16, F32, F64, I64};
use gpuarray::{Array, Device, Result, s};

use crate::{Row, noise, random_bits};

type Call = fn(&Array, &Array) -> Result<Array>;

/// A workload on noise of `shape`, and on i64 indices of `picks` that are uniform below `bound`.
fn row(
    name: &'static str,
    (shape, dtype): (&[usize], DType),
    (picks, bound): (&[usize], usize),
    bytes: usize,
    call: Call,
) -> Row {
    let (shape, picks) = (shape.to_vec(), picks.to_vec());
    let inputs = move |device: Device| {
        Ok(vec![
            noise(device, &shape, dtype, 0)?,
            random_bits(device, &picks, 2)?.astype(I64) % bound,
        ])
    };
    Row { name, inputs: Box::new(inputs), bytes, call }
}

#[rustfmt::skip]
pub fn rows(m: usize) -> Vec<Row> {
    let n = m * m;
    let k = n / 8;
    vec![
        row("take_rows", (&[n / 256, 256], F32), (&[n / 256], n / 256), 8 * n, |a, i| a.index(s![i])),
        row("gather_2d", (&[m, m], F32), (&[2, k], m), 24 * k, |a, i| a.index(s![i.index(s![0])?, i.index(s![1])?])),
        row("take_rows_f64", (&[n / 512, 256], F64), (&[n / 512], n / 512), 8 * n, |a, i| a.index(s![i])),
        row("take_short_rows", (&[n / 16, 4], F32), (&[n / 16], n / 16), 2 * n + n / 2, |a, i| a.index(s![i])),
        row("take_columns", (&[m, m], F32), (&[m], m), 8 * n, |a, i| a.index(s![.., i])),
        row("mask_assign", (&[n], F32), (&[1], 1), 8 * n, |a, _| a.at(s![a.gt(0)]).set(0.5).map(|()| a.view())),
        row("scatter_add", (&[n], F32), (&[k], n), 16 * k, add_ramp),
        row("scatter_add_1000_bins", (&[n], F32), (&[k], 1000), 8 * k, add_ramp),
        row("scatter_add_1000_bins_f64", (&[n / 2], F64), (&[k], 1000), 8 * k, add_ramp),
        row("scatter_add_colliding", (&[n], F32), (&[k], 1), 8 * k, add_ramp),
        row("scatter_add_colliding_f16", (&[n], F16), (&[k], 1), 8 * k, add_ramp),
        row("scatter_set", (&[n], F32), (&[k], n), 16 * k, |a, i| a.at(s![i]).set(i).map(|()| a.view())),
        row("bincount", (&[1], F32), (&[k], 256), 8 * k, |_, i| i.bincount(None, 0)),
    ]
}

/// Adds a value that differs from index to index, and that needs no array of its own.
fn add_ramp(a: &Array, indices: &Array) -> Result<Array> {
    let values = a.device().arange(0, indices.size(), 1, F32)? * 1e-9 + 1e-3;
    a.at(s![indices]).add(values.astype(a.dtype()))?;
    Ok(a.view())
}
