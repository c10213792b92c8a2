//! Reductions against `tests/fixtures/reductions.py`, and their accuracy on long axes.

use gpuarray::{Array, Axes, DType, Device, Result, f16};
use serde_json::Value;

use crate::fixture::{self, dtype, list, text};
use crate::outcome::{Mismatches, Verdict, axes, compare, refusals, same, sample, upload};
use crate::support;

fn reduce(a: &Array, case: &Value) -> Result<Array> {
    let axes = axes(&case["axes"]);
    let axes = if case["keep"] == true { Axes::keep(axes) } else { axes };
    let ddof = case["ddof"].as_f64().unwrap();
    match (text(&case["op"]), (!case["as"].is_null()).then(|| dtype(&case["as"]))) {
        ("sum", None) => a.sum(axes),
        ("sum", Some(dtype)) => a.sum_as(axes, dtype),
        ("prod", None) => a.prod(axes),
        ("prod", Some(dtype)) => a.prod_as(axes, dtype),
        ("mean", None) => a.mean(axes),
        ("mean", Some(dtype)) => a.mean_as(axes, dtype),
        ("var", None) => a.var(axes, ddof),
        ("var", Some(dtype)) => a.var_as(axes, ddof, dtype),
        ("std", None) => a.std(axes, ddof),
        ("std", Some(dtype)) => a.std_as(axes, ddof, dtype),
        ("nansum", None) => a.nansum(axes),
        ("nansum", Some(dtype)) => a.nansum_as(axes, dtype),
        ("nanmean", None) => a.nanmean(axes),
        ("nanmean", Some(dtype)) => a.nanmean_as(axes, dtype),
        ("min", None) => a.min(axes),
        ("max", None) => a.max(axes),
        ("nanmin", None) => a.nanmin(axes),
        ("nanmax", None) => a.nanmax(axes),
        ("argmin", None) => a.argmin(axes),
        ("argmax", None) => a.argmax(axes),
        ("all", None) => a.all(axes),
        ("any", None) => a.any(axes),
        ("count_nonzero", None) => a.count_nonzero(axes),
        other => panic!("unknown reduction {other:?}"),
    }
}

/// Runs a section's cases whose input `is_wanted`, at most `most` on a device that compiles.
fn matches_numpy(section: &str, most: usize, is_wanted: impl Fn(DType) -> bool) {
    let (fixture, mut mismatches) = (fixture::load("reductions"), Mismatches::default());
    let cases: Vec<_> = list(&fixture[section])
        .iter()
        .filter(|group| is_wanted(dtype(&group["input"]["dtype"])))
        .flat_map(|group| list(&group["cases"]).iter().map(|case| (&group["input"], case)))
        .collect();
    for device in support::devices() {
        // Oclgrind takes a third of a second over the many work-groups that long rows fill.
        let most = if section == "long" && support::is_simulator(&device) { 14 } else { most };
        for (input, case) in sample(device, &cases, most) {
            let a = upload(device, input);
            let call = ["op", "axes", "keep", "ddof", "as"].map(|key| case[key].to_string());
            mismatches.check(format_args!("{a:?} {}", call.join(" ")), || {
                compare(reduce(&a, case), &case["want"])
            });
        }
    }
    mismatches.assert_none();
}

macro_rules! edge_tests {
    ($($name:ident: $section:literal $($kind:ident)+;)*) => {$(
        #[test]
        fn $name() {
            use gpuarray::Kind;
            matches_numpy($section, usize::MAX, |dtype| matches!(dtype.kind(), $(Kind::$kind)|+));
        }
    )*};
}

edge_tests! {
    short_rows_of_signed_edge_values: "short" Signed;
    short_rows_of_unsigned_edge_values: "short" Bool Unsigned;
    short_rows_of_inexact_edge_values: "short" Float Complex;
    long_rows_of_signed_edge_values: "long" Signed;
    long_rows_of_unsigned_edge_values: "long" Bool Unsigned;
    long_rows_of_inexact_edge_values: "long" Float Complex;
}

#[test]
fn any_axes_of_any_shape() {
    matches_numpy("axes", 60, |_| true);
}

#[test]
fn chosen_accumulators() {
    matches_numpy("as", 30, |_| true);
}

#[test]
fn errors_name_the_operation_and_the_values() -> Result<()> {
    let (a, mut mismatches) = (support::cpu().zeros((2, 0), DType::F32)?, Mismatches::default());
    refusals! { mismatches;
        a.sum(2) => Axis ["sum", "axis 2", "2 axes"];
        a.count_nonzero(-3) => Axis ["count_nonzero", "axis -3"];
        a.std([0, -2], 0) => Value ["std", "(0, -2)"];
        a.argmax(1) => Value ["argmax", "axis 1", "(2, 0)"];
        a.nanmin(..) => Value ["nanmin", "axis 1", "(2, 0)"];
        a.mean_as(0, DType::I32) => DType ["mean", "int32", "floating-point"];
    }
    mismatches.assert_none();
    Ok(())
}

fn near(got: Result<Array>, want: f64, tolerance: f64) -> Verdict {
    let got = got.unwrap().to_vec::<f32>().unwrap();
    let is_near = got.iter().all(|&got| (f64::from(got) / want - 1.0).abs() <= tolerance);
    if is_near { Ok(()) } else { Err(format!("{got:?}, not {want}")) }
}

/// `values` as the only row and as both columns of a matrix, each with the axis that they lie along.
fn row_and_columns<T: gpuarray::Element>(device: Device, values: &[T]) -> Vec<(Array, isize)> {
    let row = device.from_slice(values).unwrap().reshape((1, -1)).unwrap();
    if support::is_slow_to_compile(&device) {
        return vec![(row, 1)];
    }
    let doubled: Vec<T> = values.iter().flat_map(|&value| [value; 2]).collect();
    vec![(row, 1), (device.from_slice(&doubled).unwrap().reshape((-1, 2)).unwrap(), 0)]
}

#[test]
fn half_precision_sums_neither_stall_nor_overflow() {
    let mut mismatches = Mismatches::default();
    let first = |result: Result<Array>| result.unwrap().to_vec::<f16>().unwrap()[0].to_f32();
    for device in support::devices() {
        for (a, axis) in row_and_columns(device, &[f16::ONE; 6000]) {
            mismatches.check(format_args!("{a:?}"), || same("sum", first(a.sum(axis)), 6000.0));
        }
        for (a, axis) in row_and_columns(device, &[f16::from_f32(96.0); 5000]) {
            mismatches.check(format_args!("{a:?}"), || same("mean", first(a.mean(axis)), 96.0));
        }
    }
    mismatches.assert_none();
}

#[test]
fn more_ones_than_f32_can_count_sum_exactly() -> Result<()> {
    // A running total would stop at 2^24. A tree's large partial sums are even, and so exact.
    let (length, mut mismatches) = ((1 << 24) + (1 << 20), Mismatches::default());
    for device in support::devices().into_iter().filter(|device| !support::is_simulator(device)) {
        for (shape, axis) in [([2, length], 1), ([length, 2], 0)] {
            let ones = device.ones(shape, DType::F32)?;
            ones.eval()?;
            mismatches.check(format_args!("{ones:?}"), || near(ones.sum(axis), length.into(), 0.0));
        }
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn variance_survives_a_large_mean_and_a_first_outlier() {
    let mut mismatches = Mismatches::default();
    for device in support::devices() {
        let length = if support::is_simulator(&device) { 2000 } else { 300_000 };
        for (mean, first) in [(20_000.0, 20_000.0), (1e6, 1e6), (0.0, 1e6), (20_000.0, 0.0)] {
            let mut values: Vec<f32> = (0..length).map(|i| mean + (i as f32).sin()).collect();
            values[0] = first;
            let exact = values.iter().map(|&value| f64::from(value));
            let center = exact.clone().sum::<f64>() / f64::from(length);
            let want = exact.map(|x| (x - center).powi(2)).sum::<f64>() / f64::from(length);
            for (a, axis) in row_and_columns(device, &values) {
                mismatches.check(format_args!("{a:?} about {mean}, from {first}"), || {
                    near(a.var(axis, 0), want, 1e-5)
                });
            }
        }
    }
    mismatches.assert_none();
}

#[test]
fn a_variance_that_overflows_is_infinite() {
    for device in crate::support::devices() {
        let extremes = device.from_slice(&[f32::MAX, f32::MIN].repeat(20)).unwrap();
        assert_eq!(extremes.var(.., 0).unwrap().item::<f32>().unwrap(), f32::INFINITY);
    }
}
