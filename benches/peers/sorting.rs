//! Sorts.

use gpuarray::DType::{ComplexF64, F16, F32, F64, I64, U8};

use crate::{Row, row};

#[rustfmt::skip]
pub fn rows(m: usize) -> Vec<Row> {
    let n = m * m / 4;
    let sort = |name, shape: &[usize], dtype| {
        row(name, &[shape], dtype, 2 * n * dtype.itemsize(), |a, _| a.sort(-1))
    };
    let argsort = |name, shape: &[usize], dtype| {
        row(name, &[shape], dtype, n * (dtype.itemsize() + 8), |a, _| a.argsort(-1))
    };
    vec![
        sort("sort", &[n], F32),
        argsort("argsort_rows", &[n / 1024, 1024], F32),
        // Shapes and dtypes beside the peers' rows, to show any cliff.
        sort("sort_u8", &[n], U8),
        sort("sort_f16", &[n], F16),
        sort("sort_i64", &[n], I64),
        sort("sort_c128", &[n], ComplexF64),
        Row { inputs: Box::new(move |device| Ok(vec![device.ones(n, F32)?])), ..sort("sort_all_equal", &[n], F32) },
        argsort("argsort_long", &[n], F32),
        argsort("argsort_long_f64", &[n], F64),
        argsort("argsort_rows_f64", &[n / 1024, 1024], F64),
        sort("sort_rows_of_4", &[n / 4, 4], F32),
        sort("sort_rows_of_32", &[n / 32, 32], F32),
        sort("sort_rows_of_1025", &[n / 1025, 1025], F32),
        sort("sort_rows_of_4096", &[n / 4096, 4096], F32),
        sort("sort_rows_of_4097", &[n / 4097, 4097], F32),
        sort("sort_rows_of_50000", &[n / 50_000, 50_000], F32),
        sort("sort_few_rows", &[8, n / 8], F32),
        row("sort_columns", &[&[1024, n / 1024]], F32, 8 * n, |a, _| a.sort(0)),
        row("sort_short_columns", &[&[16, n / 16]], F32, 8 * n, |a, _| a.sort(0)),
        row("sort_small", &[&[100_000]], F32, 800_000, |a, _| a.sort(0)),
        row("unique_inverse", &[&[n]], F32, 12 * n, |a, _| Ok(a.unique_inverse()?.1)),
    ]
}
