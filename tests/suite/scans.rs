//! Running totals and `nonzero`: against `tests/fixtures/scans.py`, and each path against the CPU.

use gpuarray::{Along, DType, Device};

use crate::support::{self, pattern};
use crate::templates::{affordable, agree};

/// Sums of whole numbers, which are exact however they are grouped.
fn sums_agree(device: Device, shape: &[usize], axis: usize, dtype: DType) {
    agree(device, &format!("{dtype} {shape:?} along {axis}"), |d| {
        let a = pattern(d, shape, dtype, 1);
        let mut sums = vec![a.cumulative_sum(axis)?];
        if !support::is_slow_to_compile(&device) {
            sums.push(a.cumulative_sum(Along::exclusive(axis))?);
        }
        Ok(sums)
    });
}

#[test]
fn rows_cross_each_threshold() {
    let shapes = [
        [1, 1],
        [2000, 2],
        [300, 15],
        [290, 16],
        [17, 257],
        [3, 1920],
        [2, 1921],
        [1, 3840],
        [2, 3841],
        [1, 15_360],
        [1, 15_361],
        [3, 140_001],
        [1, 2_000_003],
    ];
    for device in support::compiling_devices() {
        affordable(device, &shapes).for_each(|shape| sums_agree(device, &shape, 1, DType::F32));
    }
}

#[test]
fn columns_cross_each_threshold() {
    let shapes = [
        [1, 300],
        [5, 257],
        [6, 257],
        [16, 130],
        [61, 63],
        [121, 64],
        [5100, 3],
        [5101, 3],
        [481, 65],
        [300_001, 3],
        [4099, 250],
    ];
    for device in support::compiling_devices() {
        affordable(device, &shapes).for_each(|shape| sums_agree(device, &shape, 0, DType::F32));
    }
}

#[test]
fn compaction_crosses_each_threshold() {
    for device in support::compiling_devices() {
        for [n] in affordable(device, &[[1], [4097], [8192], [8193], [1_000_003]]) {
            agree(device, &format!("{n} elements"), |d| {
                let a = pattern(d, &[n], DType::F32, 1);
                Ok([a.gt(0).nonzero()?, a.gt(-9).nonzero()?, a.gt(9).nonzero()?].concat())
            });
        }
    }
}

#[test]
fn the_templates_compile_for_cuda() {
    crate::nvrtc::compiles(10, |device| {
        for shape in [[1, 1 << 28], [1 << 14, 1 << 14], [1 << 26, 3], [3, 1 << 31]] {
            for axis in 0..2 {
                drop(device.empty(shape.map(|n: usize| n), DType::F32)?.cumulative_sum(axis)?);
            }
        }
        drop(device.empty(1 << 24, DType::ComplexF64)?.cumulative_prod(0)?);
        device.empty(1 << 24, DType::F32)?.gt(0).nonzero().map(drop)
    });
}
