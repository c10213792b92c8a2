//! Elementwise operations and reductions on the default device, beside its copy speed.
//!
//! A figure is the wall time of a call whose result is really computed, over a run of calls that
//! ends with a wait. GB/s counts the fewest bytes that the work must move. Arrays have 2^28
//! elements on a GPU with the memory for it, and 2^24 elsewhere.

use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput};
use gpuarray::{Array, DType, Device, Result, s};

/// One workload: its inputs' shapes and dtype, its least bytes, and the call.
struct Row {
    name: &'static str,
    shapes: Vec<Vec<usize>>,
    dtype: DType,
    bytes: usize,
    call: fn(&Array, &Array) -> Result<Array>,
}

#[rustfmt::skip]
fn rows(m: usize) -> Vec<Row> {
    use DType::{F16, F32, U8};
    let n = m * m;
    let images = [m / 64, 64, m.isqrt(), m.isqrt()];
    let row = |name, shapes: &[&[usize]], dtype, bytes, call| {
        Row { name, shapes: shapes.iter().map(|shape| shape.to_vec()).collect(), dtype, bytes, call }
    };
    vec![
        row("copy", &[&[n]], F32, 8 * n, |a, _| Ok(a.copy())),
        row("add_f32", &[&[n], &[n]], F32, 12 * n, |a, b| Ok(a + b)),
        row("add_f16", &[&[n], &[n]], F16, 6 * n, |a, b| Ok(a + b)),
        row("add_u8", &[&[n], &[n]], U8, 3 * n, |a, b| Ok(a + b)),
        row("add_offset", &[&[n], &[n]], F32, 12 * n, |a, b| Ok(a.index(s![1..])? + b.index(s![..-1])?)),
        row("cast_f32_f16", &[&[n]], F32, 6 * n, |a, _| Ok(a.astype(F16))),
        row("broadcast", &[&[m, m], &[m, 1]], F32, 8 * n, |a, b| Ok(a * b)),
        row("add_transposed", &[&[m, m], &[m, m]], F32, 12 * n, |a, b| Ok(a + b.transpose())),
        row("transpose_copy", &[&[m, m]], F32, 8 * n, |a, _| Ok(a.transpose().copy())),
        row("nchw_to_nhwc", &[&images], F32, 8 * n, |a, _| Ok(a.permute_dims([0, 2, 3, 1])?.copy())),
        row("fused_chain", &[&[n], &[n]], F32, 12 * n, chain),
        row("fused_stencil", &[&[m, m]], F32, 8 * n, stencil),
        row("fused_sqdist", &[&[m, m], &[m, m]], F32, 8 * n, |a, b| (a - b).pow(2).sum(1)),
        row("sum_all", &[&[n]], F32, 4 * n, |a, _| a.sum(..)),
        row("sum_rows", &[&[m, m]], F32, 4 * n, |a, _| a.sum(1)),
        row("sum_columns", &[&[m, m]], F32, 4 * n, |a, _| a.sum(0)),
        row("sum_short_rows", &[&[n / 4, 3]], F32, 4 * n, |a, _| a.sum(1)),
        row("sum_few_columns", &[&[n / 4, 3]], F32, 3 * n, |a, _| a.sum(0)),
        row("sum_outer_axes", &[&images], F32, 4 * n, |a, _| a.sum([0, 2, 3])),
        row("argmax_rows", &[&[m, m]], F32, 4 * n, |a, _| a.argmax(1)),
        row("var_columns", &[&[m, m]], F32, 4 * n, |a, _| a.var(0, 0)),
        row("tiny_add", &[&[1000], &[1000]], F32, 12_000, |a, b| Ok(a + b)),
        // Shapes and dtypes beside the peers' rows, to show any cliff.
        row("odd_transpose", &[&[m - 1, m - 1]], F32, 8 * (m - 1) * (m - 1), |a, _| Ok(a.transpose().copy())),
        row("odd_sum_columns", &[&[m - 1, m - 1]], F32, 4 * (m - 1) * (m - 1), |a, _| a.sum(0)),
        row("sum_rows_of_4", &[&[n / 4, 4]], F32, 5 * n, |a, _| a.sum(1)),
        row("sum_rows_of_5", &[&[n / 8, 5]], F32, 3 * n, |a, _| a.sum(1)),
        row("sum_rows_of_8", &[&[n / 8, 8]], F32, 4 * n + n / 2, |a, _| a.sum(1)),
        row("sum_rows_of_32", &[&[n / 32, 32]], F32, 4 * n + n / 8, |a, _| a.sum(1)),
        row("sum_rows_of_256", &[&[n / 256, 256]], F32, 4 * n, |a, _| a.sum(1)),
        row("sum_all_f16", &[&[n]], F16, 2 * n, |a, _| a.sum(..)),
        row("max_all", &[&[n]], F32, 4 * n, |a, _| a.max(..)),
        row("var_rows_f64", &[&[m / 2, m]], DType::F64, 4 * n, |a, _| a.var(1, 0)),
    ]
}

fn chain(a: &Array, b: &Array) -> Result<Array> {
    Ok(((a * b).abs() + 1.0).sqrt() * 0.5 - a / (b * b + 2.0))
}

fn stencil(a: &Array, _: &Array) -> Result<Array> {
    let vertical = a.index(s![..-2, 1..-1])? + a.index(s![2.., 1..-1])?;
    Ok(0.25 * (vertical + a.index(s![1..-1, ..-2])? + a.index(s![1..-1, 2..])?))
}

/// Hashed positions, in `0..100`. Regular data can run faster than real data does.
fn noise(device: Device, shape: &[usize], dtype: DType, seed: usize) -> Result<Array> {
    let size: usize = shape.iter().product();
    let mut bits = device.arange(seed * size, (seed + 1) * size, 1, DType::U32)?;
    for _ in 0..3 {
        bits = (&bits ^ (&bits >> 16)) * 0x45d9_f3b;
    }
    let values = (bits.astype(DType::F32) * (100.0 / 2f64.powi(32))).astype(dtype);
    values.eval()?;
    values.reshape(shape)
}

/// The median seconds of a call, or `None` if the command line leaves the row out.
fn measure(criterion: &mut Criterion, device: Device, row: &Row) -> Option<f64> {
    let (mut inputs, mut samples) = (Vec::new(), Vec::new());
    let mut group = criterion.benchmark_group(device.to_string());
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::BytesDecimal(row.bytes as u64));
    group.bench_function(row.name, |bencher| {
        for (seed, shape) in row.shapes.iter().enumerate().skip(inputs.len()) {
            inputs.push(noise(device, shape, row.dtype, seed).unwrap());
        }
        let run = |calls| {
            let start = Instant::now();
            for _ in 0..calls {
                (row.call)(&inputs[0], &inputs[inputs.len() - 1]).unwrap().eval().unwrap();
            }
            device.synchronize().unwrap();
            start.elapsed()
        };
        if samples.is_empty() {
            run(1);
        }
        bencher.iter_custom(|calls| {
            let elapsed = run(calls);
            samples.push(elapsed.as_secs_f64() / calls as f64);
            elapsed
        });
    });
    // The earlier samples are criterion's warm-up.
    let mut measured = samples.split_off(samples.len().saturating_sub(SAMPLES));
    measured.sort_by(f64::total_cmp);
    measured.get(measured.len() / 2).copied()
}

const SAMPLES: usize = 11;

fn main() -> Result<()> {
    let device = gpuarray::default_device()?;
    let is_large = device.info().is_gpu && device.info().total_memory >= 6 << 30;
    let mut criterion = Criterion::default()
        .sample_size(SAMPLES)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_millis(250))
        .configure_from_args();
    let mut table = format!("\n{device:?}\n{:18}{:>10}{:>8}\n", "row", "µs", "GB/s");
    for row in rows(if is_large { 1 << 14 } else { 1 << 12 }) {
        if let Some(seconds) = measure(&mut criterion, device, &row) {
            let (micros, speed) = (seconds * 1e6, row.bytes as f64 / seconds / 1e9);
            table += &format!("{:18}{micros:10.1}{speed:8.0}\n", row.name);
        }
    }
    print!("{table}");
    Ok(())
}
