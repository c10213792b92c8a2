//! Running totals and `nonzero`: against `tests/fixtures/scans.py`, and each path against the CPU.

use gpuarray::{Along, Array, DType, Device, Order, Result, s};
use serde_json::Value;

use crate::fixture::{self, dtype, list, text};
use crate::outcome::{Mismatches, compare, integer, refusals, sample, upload};
use crate::rigged::{rigged, without_f64};
use crate::support::{self, assert_identical, is_simulator, is_slow_to_compile, pattern};
use crate::templates::agree;

fn accumulate(a: &Array, case: &Value) -> Result<Array> {
    let axis = integer(&case["axis"]);
    let axis = if case["exclusive"] == true { Along::exclusive(axis) } else { axis.into() };
    match (text(&case["op"]), (!case["as"].is_null()).then(|| dtype(&case["as"]))) {
        ("sum", None) => a.cumulative_sum(axis),
        ("sum", Some(dtype)) => a.cumulative_sum_as(axis, dtype),
        ("prod", None) => a.cumulative_prod(axis),
        ("prod", Some(dtype)) => a.cumulative_prod_as(axis, dtype),
        ("min", None) => a.cumulative_min(axis),
        ("max", None) => a.cumulative_max(axis),
        other => panic!("unknown scan {other:?}"),
    }
}

#[test]
fn running_totals_match_numpy() {
    let (fixture, mut mismatches) = (fixture::load("scans"), Mismatches::default());
    let cases: Vec<_> = list(&fixture["groups"])
        .iter()
        .flat_map(|group| list(&group["cases"]).iter().map(|case| (&group["input"], case)))
        .collect();
    for device in support::devices() {
        for (input, case) in sample(device, &cases, if is_simulator(&device) { 40 } else { 80 }) {
            let a = upload(device, input);
            let call = ["op", "axis", "exclusive", "as"].map(|key| case[key].to_string());
            mismatches.check(format_args!("{a:?} {}", call.join(" ")), || {
                compare(accumulate(&a, case), &case["want"])
            });
        }
    }
    mismatches.assert_none();
}

#[test]
fn nonzero_matches_numpy_in_either_memory_order() {
    let (fixture, mut mismatches) = (fixture::load("scans"), Mismatches::default());
    let groups: Vec<_> =
        list(&fixture["groups"]).iter().filter(|g| g["nonzero"].is_array()).collect();
    for device in support::devices().into_iter().filter(|device| !is_slow_to_compile(device)) {
        for group in sample(device, &groups, if is_simulator(&device) { 4 } else { 8 }) {
            for order in [Order::C, Order::F] {
                let a = upload(device, &group["input"]).contiguous(order);
                let (found, want) = (a.nonzero().unwrap(), list(&group["nonzero"]));
                assert_eq!(found.len(), want.len());
                for (found, want) in found.into_iter().zip(want) {
                    mismatches.check(format_args!("{a:?} {order:?}"), || compare(Ok(found), want));
                }
            }
        }
    }
    mismatches.assert_none();
}

#[test]
fn errors_name_the_operation() -> Result<()> {
    let (a, mut mismatches) = (support::cpu().ones((2, 3), DType::I8)?, Mismatches::default());
    let narrow = without_f64("cpu").ones(3, DType::I8)?;
    refusals! { mismatches;
        a.cumulative_sum(2) => Axis ["cumulative_sum", "axis 2", "2 axes"];
        a.cumulative_min(Along::exclusive(-3)) => Axis ["cumulative_min", "axis -3"];
        narrow.cumulative_prod_as(0, DType::F64) => Unsupported ["cumulative_prod", "float64"];
        a.index(s![0, 0]).unwrap().nonzero() => Value ["nonzero", "0-d"];
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn the_cpu_agrees_with_a_plain_loop_on_long_lines() -> Result<()> {
    for [rows, columns] in [[131_072, 1], [140_001, 1], [50_001, 3], [40, 5000]] {
        let a = pattern(support::cpu(), &[rows, columns], DType::I64, 1);
        let elements = a.to_vec::<i64>()?;
        let mut want = elements.clone();
        (columns..want.len()).for_each(|i| want[i] += want[i - columns]);
        assert_eq!(a.cumulative_sum(0)?.to_vec::<i64>()?, want);
        let before = a.contiguous(Order::F).cumulative_sum(Along::exclusive(0))?;
        assert_eq!((before + &a).to_vec::<i64>()?, want);

        let found = a.contiguous(Order::F).gt(0).nonzero()?;
        let positive: Vec<_> = (0..).zip(&elements).filter(|e| *e.1 > 0).map(|e| e.0).collect();
        assert_eq!((&found[0] * columns + &found[1]).to_vec::<i64>()?, positive);
        let chosen = a.contiguous(Order::F).index(s![a.gt(0)])?.to_vec::<i64>()?;
        assert!(chosen.iter().eq(elements.iter().filter(|&&element| element > 0)));
    }
    Ok(())
}

/// The shapes that `device` runs in good time: `small` ones on Oclgrind, `large` ones on PoCL.
fn shapes_for(device: Device, small: &[[usize; 2]], large: &[[usize; 2]]) -> Vec<[usize; 2]> {
    match (is_simulator(&device), is_slow_to_compile(&device)) {
        (true, _) => small.into(),
        (_, true) => large[..1].into(),
        _ => [small, large].concat(),
    }
}

/// Sums of whole numbers, which are exact however they are grouped.
fn sums_agree(device: Device, shape: &[usize], axis: usize, dtype: DType) {
    let along = [axis.into(), Along::exclusive(axis)];
    // Where kernels are dear, the length picks one of the two.
    let along = if device.info().is_gpu { &along[..] } else { &along[shape[axis] % 2..][..1] };
    agree(device, &format!("{dtype} {shape:?} {along:?}"), |d| {
        let a = pattern(d, shape, dtype, 1);
        along.iter().map(|&along| a.cumulative_sum(along)).collect()
    });
}

#[test]
fn rows_cross_each_threshold() {
    let small = [[2000, 2], [260, 15], [16, 257], [3, 1920], [2, 1921], [1, 3841], [1, 15_361]];
    let large = [[3, 140_001], [1, 3840], [1, 15_360], [1, 2_000_003], [5, 400_000]];
    for device in support::compiling_devices() {
        for shape in shapes_for(device, &small, &large) {
            sums_agree(device, &shape, 1, DType::F32);
        }
    }
}

#[test]
fn columns_cross_each_threshold() {
    let small = [[1, 300], [5, 257], [6, 257], [63, 65], [113, 64], [5101, 3]];
    let large = [[4099, 300], [64, 63], [64, 255], [5100, 3], [300_001, 3], [300, 12_001]];
    for device in support::compiling_devices() {
        for shape in shapes_for(device, &small, &large) {
            sums_agree(device, &shape, 0, DType::F32);
        }
    }
}

#[test]
fn wide_totals_carry_across_tiles() {
    for device in support::compiling_devices().into_iter().filter(|d| d.info().is_gpu) {
        for dtype in [DType::I8, DType::F16, DType::F64, DType::ComplexF64] {
            sums_agree(device, &[1_000_001], 0, dtype);
            sums_agree(device, &[3001, 70], 0, dtype);
        }
    }
}

/// Multiplying at repeated indices scans with a fold that does not commute.
#[test]
fn tiles_are_joined_in_order() {
    for device in support::compiling_devices().into_iter().filter(|d| d.info().is_gpu) {
        for n in [9001, 1_000_003] {
            agree(device, &format!("{n} factors"), |d| {
                let products = d.ones(9, DType::I32)?;
                let places = pattern(d, &[n], DType::I64, 1);
                products.at(s![places]).mul(pattern(d, &[n], DType::I32, 2) | 1)?;
                Ok(vec![products])
            });
        }
    }
}

#[test]
fn views_and_pending_inputs_are_scanned_along_every_axis() {
    for device in support::compiling_devices().into_iter().filter(|d| !is_slow_to_compile(d)) {
        agree(device, "a strided view", |d| {
            let a = pattern(d, &[5, 9, 21], DType::I16, 1).index(s![1.., ..;-2, 1..])?;
            let b = pattern(d, &[4, 1, 20], DType::U8, 2);
            let mut totals = vec![a.transpose().cumulative_min(0)?];
            for axis in 0..3 {
                totals.push((&a * &b).cumulative_sum(axis)?);
            }
            Ok(totals)
        });
    }
}

#[test]
fn small_groups_with_little_local_memory_suffice() {
    for id in support::device_ids().iter().filter(|id| *id != "cpu") {
        let (device, _) = rigged(id, |info| {
            (info.max_group_size, info.local_memory, info.groups_may_wait) = (64, 16 << 10, false);
        });
        if !is_slow_to_compile(&device) {
            sums_agree(device, &[2, 1001], 1, DType::ComplexF64);
            agree(device, "nonzero", |d| pattern(d, &[2500], DType::I8, 1).nonzero());
        }
    }
}

#[test]
fn compaction_crosses_each_threshold() {
    for device in support::compiling_devices() {
        for [n, least] in shapes_for(device, &[[8193, 1]], &[[1_000_003, 0], [8192, 4], [4097, 5]])
        {
            agree(device, &format!("{n} elements"), |d| {
                let a = pattern(d, &[n], DType::F32, 1);
                let mut chosen = vec![a.index(s![a.ge(least)])?];
                if !is_slow_to_compile(&device) {
                    chosen.extend(a.gt(-9).nonzero()?);
                }
                Ok(chosen)
            });
        }
    }
}

#[test]
fn a_mask_is_fused_into_both_passes() -> Result<()> {
    let cpu = support::cpu();
    let a = pattern(cpu, &[100_000], DType::F32, 1);
    let before = cpu.stats().bytes_in_use();
    let chosen = a.index(s![a.gt(3)])?;
    assert!(cpu.stats().peak_bytes() - before < 4 * chosen.size() + a.size() / 2);
    Ok(())
}

#[test]
fn long_sums_are_accurate_and_repeatable() -> Result<()> {
    for device in
        support::devices().into_iter().filter(|d| !is_simulator(d) && !is_slow_to_compile(d))
    {
        let n = if device.info().is_gpu { 1 << 26 } else { 1 << 18 };
        let a = device.arange(0, n, 1, DType::F32)?.sin() + 0.25;
        a.eval()?;
        let first = a.cumulative_sum(0)?;
        for _ in 0..if device.info().is_gpu { 30 } else { 1 } {
            assert!(!(a.cumulative_sum(0)? - &first).any(..)?.is_true()?, "on {device}");
        }
        let (last, sum) = (first.index(s![-1])?.item::<f32>()?, a.sum(..)?.item::<f32>()?);
        assert!((last / sum - 1.0).abs() < 1e-4, "{last} is not {sum} on {device}");
    }
    let counted = support::cpu().ones(6000, DType::F16)?.cumulative_sum(0)?;
    assert_identical(
        &counted,
        &support::cpu().arange(1, 6001, 1, DType::I32)?.astype(DType::F16),
        "f16",
    );
    Ok(())
}

#[test]
fn the_templates_compile_for_cuda() {
    crate::nvrtc::compiles(8, |device| {
        for (shape, axis) in [([1, 1 << 28], 1), ([1 << 26, 3], 0), ([1 << 26, 3], 1)] {
            device.empty(shape, DType::F32)?.cumulative_sum(axis)?.eval()?;
        }
        device.empty(1u64 << 31, DType::ComplexF64)?.cumulative_prod(0)?.eval()?;
        device.empty(1 << 24, DType::F32)?.gt(0).nonzero().map(drop)
    });
}

#[test]
fn a_function_of_a_scan_that_two_reductions_read_is_its_epilogue() -> Result<()> {
    let device = support::like_a_gpu("cpu");
    let x = pattern(device, &[300, 40], DType::F32, 1);
    x.eval()?;
    let paths = (x.cumulative_sum(1)? * 0.01).exp();
    let (by_column, by_row) = (paths.mean(0)?, paths.min(1)?);
    drop(paths);
    let explained = gpuarray::explain(&[&by_column, &by_row])?.to_string();
    let kernels = Vec::from_iter(explained.lines().filter(|line| line.contains("exp")));
    assert!(kernels.len() == 1 && kernels[0].contains("scan"), "{explained}");
    Ok(())
}
