//! The workloads on which CuPy, PyTorch and JAX were timed, on the default device and beside its
//! copy speed. Each module also has other shapes and dtypes, to show any cliff.
//!
//! A figure is the wall time of a call whose result is really computed, over a run of calls that
//! ends with a wait. GB/s counts the fewest bytes that the work must move. Arrays have 2^28
//! elements on a GPU with the memory for it, and 2^24 elsewhere.

mod bandwidth;
mod broadcasts;
mod fft;
mod indexing;
mod kernels;
mod linalg;
mod matmul;
mod random;
mod rows;
mod scans;
mod sorting;
mod statistics;
mod structure;
mod top_k;

use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput};
use gpuarray::{Array, DType, Device, Result};

/// One workload: how to make its inputs, its least bytes, and the call on its first and last input.
struct Row {
    name: &'static str,
    inputs: Box<dyn Fn(Device) -> Result<Vec<Array>>>,
    bytes: usize,
    call: fn(&Array, &Array) -> Result<Array>,
}

/// A workload on noise of one dtype.
fn row(
    name: &'static str,
    shapes: &[&[usize]],
    dtype: DType,
    bytes: usize,
    call: fn(&Array, &Array) -> Result<Array>,
) -> Row {
    let shapes: Vec<_> = shapes.iter().map(|shape| shape.to_vec()).collect();
    let inputs = move |device| {
        shapes.iter().enumerate().map(|(seed, shape)| noise(device, shape, dtype, seed)).collect()
    };
    Row { name, inputs: Box::new(inputs), bytes, call }
}

/// A C-ordered array of hashed positions, uniform over u32.
fn random_bits(device: Device, shape: &[usize], seed: usize) -> Result<Array> {
    let size: usize = shape.iter().product();
    let mut bits = device.arange(0, size, 1, DType::U32)?.reshape(shape)? + ((seed as u32) << 29);
    for _ in 0..3 {
        bits = (&bits ^ (&bits >> 16)) * 0x045d_9f3b;
    }
    Ok(bits)
}

/// Floats in `-1..1` that are densest at 0, or integers from all of their range. Regular data can
/// run faster than real data does.
fn noise(device: Device, shape: &[usize], dtype: DType, seed: usize) -> Result<Array> {
    let [a, b] = [random_bits(device, shape, 2 * seed)?, random_bits(device, shape, 2 * seed + 1)?];
    if dtype.real_for().is_err() {
        return Ok((a.astype(DType::U64) << 32 | b).astype(dtype));
    }
    let wide = if dtype == DType::F64 { dtype } else { DType::F32 };
    Ok(((a.astype(wide) - b.astype(wide)) / 2f64.powi(32)).astype(dtype))
}

/// The median seconds of a call, or `None` if the command line leaves the row out.
fn measure(criterion: &mut Criterion, device: Device, row: &Row) -> Option<f64> {
    let (mut inputs, mut samples) = (Vec::new(), Vec::new());
    let mut group = criterion.benchmark_group(device.to_string());
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::BytesDecimal(row.bytes as u64));
    group.bench_function(row.name, |bencher| {
        if inputs.is_empty() {
            inputs = (row.inputs)(device).unwrap();
            inputs.iter().try_for_each(Array::eval).unwrap();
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
    let mut table = format!("\n{device:?}\n{:26}{:>10}{:>8}\n", "row", "µs", "GB/s");
    let side = if is_large { 1 << 14 } else { 1 << 12 };
    let topics: &[fn(usize) -> Vec<Row>] = &[
        bandwidth::rows,
        broadcasts::rows,
        fft::rows,
        indexing::rows,
        kernels::rows,
        linalg::rows,
        statistics::rows,
        matmul::rows,
        random::rows,
        rows::rows,
        scans::rows,
        sorting::rows,
        structure::rows,
        top_k::rows,
    ];
    for row in topics.iter().flat_map(|rows| rows(side)) {
        if let Some(seconds) = measure(&mut criterion, device, &row) {
            let (micros, speed) = (seconds * 1e6, row.bytes as f64 / seconds / 1e9);
            table += &format!("{:26}{micros:10.1}{speed:8.0}\n", row.name);
        }
    }
    print!("{table}");
    Ok(())
}
