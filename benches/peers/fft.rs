//! Fourier transforms. The bytes are those of one pass, though long lines take several.

use gpuarray::DType::{ComplexF32 as C64, ComplexF64 as C128, F32};
use gpuarray::fft::{fft, ifft, irfft, rfft};

use crate::{Row, row};

#[rustfmt::skip]
pub fn rows(side: usize) -> Vec<Row> {
    let m = side / 2;
    let n = m * m;
    vec![
        row("fft2", &[&[m, m]], C64, 16 * n, |a, _| fft(a, ..)),
        // Shapes and dtypes beside the peers' row, to show any cliff.
        row("fft2_f64", &[&[m / 2, m]], C128, 16 * n, |a, _| fft(a, ..)),
        row("fft2_of_1024", &[&[n >> 20, 1024, 1024]], C64, 16 * n, |a, _| fft(a, [1, 2])),
        row("fft2_of_2048", &[&[n >> 22, 2048, 2048]], C64, 16 * n, |a, _| fft(a, [1, 2])),
        row("fft2_filter", &[&[m, m], &[m, m]], C64, 40 * n, |a, b| ifft(&(fft(a, ..)? * b), ..)),
        row("fft3", &[&[n >> 16, 256, 256]], C64, 16 * n, |a, _| fft(a, ..)),
        row("fft_long", &[&[n]], C64, 16 * n, |a, _| fft(a, 0)),
        row("fft_columns", &[&[m, m]], C64, 16 * n, |a, _| fft(a, 0)),
        row("fft_rows", &[&[m, m]], C64, 16 * n, |a, _| fft(a, 1)),
        row("fft_rows_of_16", &[&[n / 16, 16]], C64, 16 * n, |a, _| fft(a, 1)),
        row("fft_rows_of_1000", &[&[n / 1000, 1000]], C64, 16 * n, |a, _| fft(a, 1)),
        row("fft_rows_of_1009", &[&[n / 1009, 1009]], C64, 16 * n, |a, _| fft(a, 1)),
        row("fft_rows_of_1024", &[&[n / 1024, 1024]], C64, 16 * n, |a, _| fft(a, 1)),
        row("fft_large_prime", &[&[1_000_003]], C64, 16_000_048, |a, _| fft(a, 0)),
        row("rfft_rows", &[&[2 * n / 1024, 1024]], F32, 16 * n, |a, _| rfft(a, 1)),
        row("irfft_rows", &[&[2 * n / 1024, 513]], C64, 16 * n, |a, _| irfft(a, 1)),
        row("rfft2", &[&[2 * m, m]], F32, 16 * n, |a, _| rfft(a, ..)),
    ]
}
