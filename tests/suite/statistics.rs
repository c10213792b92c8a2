//! Quantiles, histograms, einsum and their like, against
//! `tests/fixtures/statistics_and_products.py`.

mod summaries;

use gpuarray::DType::{BF16, Bool, ComplexF32, F32, F64, I32, I64};
use gpuarray::{
    Array, Axes, Bins, ConvolveMode, Device, QuantileMethod, Result, Tolerance, einsum, s,
};
use serde_json::Value;

use crate::fixture::{self, dtype, list, text};
use crate::linalg::laid_out;
use crate::nvrtc;
use crate::outcome::{Mismatches, axes, compare, integer, refusals, sample, scalar, upload};
use crate::support::{self, assert_identical, is_simulator, is_slow_to_compile, pattern};

fn real(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn quantile(a: &Array, over: Axes, options: &Value) -> Result<Array> {
    let method = match options["method"].as_str() {
        Some("lower") => QuantileMethod::Lower,
        Some("higher") => QuantileMethod::Higher,
        Some("nearest") => QuantileMethod::Nearest,
        Some("midpoint") => QuantileMethod::Midpoint,
        _ => QuantileMethod::Linear,
    };
    match options["q"].as_array() {
        Some(q) => a.quantiles(&Vec::from_iter(q.iter().map(real)), over, method),
        None => a.quantile(real(&options["q"]), over, method),
    }
}

fn histogram(arrays: &[Array], options: &Value) -> Result<Array> {
    let count = options["bins"].as_u64().map(|count| count as usize);
    let bins = match (count, options["span"].as_array()) {
        (None, _) => Bins::Edges(&arrays[1]),
        (Some(count), None) => Bins::Count(count),
        (Some(count), Some(span)) => Bins::Range(count, real(&span[0]), real(&span[1])),
    };
    let weights = arrays.get(1 + usize::from(count.is_none()));
    let (counts, edges) = match options["density"] == true {
        true => arrays[0].histogram_density(bins, weights)?,
        false => arrays[0].histogram(bins, weights)?,
    };
    Ok(if options["part"] == 0 { counts } else { edges })
}

fn run(device: Device, case: &Value, layout: usize) -> Result<Array> {
    let arrays = list(&case["arrays"]).iter().enumerate();
    let arrays = arrays.map(|(k, array)| laid_out(upload(device, array), layout * (k + 1) % 3));
    let arrays = arrays.collect::<Result<Vec<_>>>()?;
    let (a, options) = (&arrays[0], &case["options"]);
    let over = || match options["keepdims"] == true {
        true => Axes::keep(axes(&options["axis"])),
        false => axes(&options["axis"]),
    };
    let mode = || match text(&options["mode"]) {
        "full" => ConvolveMode::Full,
        "same" => ConvolveMode::Same,
        _ => ConvolveMode::Valid,
    };
    let (ddof, end) = (|| real(&options["ddof"]), |side| options.get(side).map(scalar));
    let given = |letter, k: usize| text(&options["given"]).contains(letter).then(|| &arrays[k]);
    match (text(&case["op"]), options.get("dtype").map(dtype)) {
        ("median", _) => a.median(over()),
        ("quantile", _) => quantile(a, over(), options),
        ("histogram", _) => histogram(&arrays, options),
        ("interp", _) => a.interp(&arrays[1], &arrays[2], end("left"), end("right")),
        ("cov", None) => a.cov(ddof()),
        ("cov", Some(dtype)) => a.cov_as(ddof(), dtype),
        ("cov_weighted", _) => a.cov_weighted(ddof(), given('f', 1), given('a', 2)),
        ("corrcoef", None) => a.corrcoef(),
        ("corrcoef", Some(dtype)) => a.corrcoef_as(dtype),
        ("nanvar", _) => a.nanvar(over(), ddof()),
        ("nanstd", _) => a.nanstd(over(), ddof()),
        ("convolve", _) => a.convolve(&arrays[1], mode()),
        ("correlate", _) => a.correlate(&arrays[1], mode()),
        ("einsum", _) => einsum(text(&options["subscripts"]), &arrays),
        ("cross", _) => a.cross(&arrays[1], integer(&options["axis"])),
        ("kron", _) => a.kron(&arrays[1]),
        ("matrix_power", _) => a.matrix_power(options["n"].as_u64().unwrap()),
        ("round", _) => gpuarray::checked::round_to(a, integer(&options["decimals"]) as i32),
        (op, _) => unreachable!("no fixture holds {op}"),
    }
}

/// Runs the cases of `group` in each layout: about `most` on a GPU, and fewer on a simulator.
fn matches_numpy(group: &str, most: usize) {
    let (fixture, mut mismatches) =
        (fixture::load("statistics_and_products"), Mismatches::default());
    let cases =
        list(&fixture[group]).iter().flat_map(|case| [0, 1, 2].map(|layout| (case, layout)));
    let cases: Vec<_> = cases.collect();
    // Each case takes several kernels, whose templates PoCL gets in their own tests.
    for device in support::devices().into_iter().filter(|device| !is_slow_to_compile(device)) {
        let most = if is_simulator(&device) { most / 2 } else { most };
        for &(case, layout) in sample(device, &cases, most) {
            let what = format_args!("{case} in layout {layout} on {device}");
            mismatches.check(what, || compare(run(device, case, layout), &case["want"]));
        }
    }
    mismatches.assert_none();
}

macro_rules! groups {
    ($($test:ident: $group:literal, $most:literal;)*) => {$(
        #[test]
        fn $test() {
            matches_numpy($group, $most);
        }
    )*};
}

groups! {
    quantiles_match_numpy: "quantiles", 12;
    histograms_match_numpy: "histograms", 10;
    interp_matches_numpy: "interp", 10;
    covariances_and_nan_variances_match_numpy: "spreads", 10;
    convolutions_match_numpy: "convolutions", 16;
    einsum_matches_numpy: "einsum", 16;
    cross_kron_and_matrix_power_match_numpy: "products", 16;
    rounding_matches_numpy: "rounding", 16;
}

#[test]
fn even_bins_agree_with_their_edges_on_both_sides_of_the_estimates_limit() -> Result<()> {
    for device in support::devices() {
        let is_quick = !is_simulator(&device) && !is_slow_to_compile(&device);
        for &count in if is_quick { &[1 << 16, (1 << 16) + 1][..] } else { &[100] } {
            let edges = device.linspace(-0.3..=1.1, count + 1, F32)?;
            let x = gpuarray::concat(&[&edges, &edges.nextafter(-9)], 0)?;
            let (counts, _) = x.histogram(Bins::Range(count, -0.3, 1.1), None)?;
            let mut want = vec![2i64; count];
            want[count - 1] = 3;
            assert!(counts.to_vec::<i64>()? == want, "{count} bins on {device}");
        }
    }
    Ok(())
}

#[test]
fn bfloat16_keeps_its_dtype_and_rounds_once() -> Result<()> {
    let calls: [fn(&Array) -> Result<Array>; 5] = [
        |a| a.median(0),
        |a| a.quantile(0.5, 0, QuantileMethod::Linear),
        |a| a.convolve(a, ConvolveMode::Same),
        |a| einsum("i,i", &[a, a]),
        |a| Ok(a.histogram(Bins::Range(4, -4.0, 4.0), Some(a))?.0),
    ];
    let a = pattern(support::cpu(), &[300], F32, 1);
    for (k, call) in calls.iter().enumerate() {
        assert_identical(&call(&a.astype(BF16))?, &call(&a)?.astype(BF16), &format!("call {k}"));
    }
    Ok(())
}

#[test]
fn nothing_as_large_as_the_product_of_the_lengths_is_stored() -> Result<()> {
    let (cpu, n) = (support::cpu(), 500);
    let (v, tall) = (pattern(cpu, &[n], F32, 1), pattern(cpu, &[n, 2], F32, 2));
    v.convolve(&v, ConvolveMode::Full)?.eval()?;
    einsum("ia,ja,jb->ib", &[&tall, &tall, &tall])?.eval()?;
    einsum("i,j,j", &[&v, &v, &v])?.eval()?;
    assert!(cpu.stats().peak_bytes() < n * n / 2, "{:?}", cpu.stats());
    Ok(())
}

#[test]
fn these_are_one_pass() -> Result<()> {
    let cpu = support::cpu();
    let (a, v) = (pattern(cpu, &[50, 3], F32, 1), pattern(cpu, &[3], F32, 2));
    let calls: [&dyn Fn() -> Result<Array>; 6] = [
        &|| a.cross(&v, -1),
        &|| a.kron(&v),
        &|| a.nanstd(0, 1),
        &|| Ok(a.round_to(2)),
        &|| a.reshape(-1)?.convolve(&v, ConvolveMode::Valid),
        &|| einsum("ij,ij->j", &[&a, &a]),
    ];
    for (k, call) in calls.iter().enumerate() {
        let before = cpu.stats().launches();
        call()?.eval()?;
        assert_eq!(cpu.stats().launches() - before, 1, "call {k}");
    }
    Ok(())
}

#[test]
fn only_a_lone_einsum_operand_gives_a_view() -> Result<()> {
    let a = support::cpu().zeros((2, 2), I32)?;
    einsum("ii->i", &[&a])?.at(s![...]).set(7)?;
    a.matrix_power(1)?.at(s![...]).set(1)?;
    assert_eq!(a.to_vec::<i32>()?, [7, 0, 0, 7]);
    Ok(())
}

#[test]
fn whole_arrays_compare() -> Result<()> {
    let cpu = support::cpu();
    let a = cpu.from_slice(&[1.0, f64::NAN])?;
    assert!(a.array_equal(&a.astype(F32), true)? && !a.array_equal(&a, false)?);
    assert!(!a.array_equal(&a.flip(0)?, true)? && !a.array_equal(&a.expand_dims(0)?, true)?);
    let lenient = Tolerance::default().equal_nan();
    assert!(a.allclose(&a + 1e-6, lenient)? && !a.allclose(&a + 1e-4, lenient)?);
    assert!(!a.allclose(&a, Tolerance::default())? && cpu.zeros(0, F32)?.allclose(1, lenient)?);
    Ok(())
}

#[test]
fn errors_name_the_operation_and_the_values() -> Result<()> {
    let (cpu, mut mismatches) = (support::cpu(), Mismatches::default());
    let (a, v) = (cpu.ones((2, 3), F32)?, cpu.ones(3, F64)?);
    let (none, elsewhere) = (cpu.ones(0, F32)?, support::cpu().ones(3, F64)?);
    let (linear, full) = (QuantileMethod::Linear, ConvolveMode::Full);
    refusals! { mismatches;
        einsum("ij,jk", &[&a]) => Value ["einsum", "2 operands"];
        einsum("", &[] as &[Array]) => Value ["einsum", "there are 0"];
        einsum("i1", &[&a]) => Value ["einsum", "`1`"];
        einsum("...i...", &[&a]) => Value ["einsum", "`.`"];
        einsum("ij->i->j", &[&a]) => Value ["einsum", "`-`"];
        einsum("ij->k", &[&a]) => Value ["einsum", "`k`"];
        einsum("ij->ii", &[&a]) => Value ["einsum", "twice"];
        einsum("i", &[&a]) => Shape ["einsum", "(2, 3)"];
        einsum("ijk...", &[&a]) => Shape ["einsum", "(2, 3)"];
        einsum("ii", &[&a]) => Shape ["einsum", "`i`", "(2, 3)"];
        einsum("ij,i", &[&a, &v]) => Shape ["einsum", "`i`", "2 and 3"];
        einsum("...j->j", &[&a]) => Shape ["einsum", "`...`"];
        einsum("i,i", &[&v, &elsewhere]) => Device ["einsum"];
        a.quantile(f64::NAN, .., linear) => Value ["quantile", "NaN"];
        a.astype(Bool).quantiles(&[0.5], .., linear) => DType ["quantiles", "bool"];
        a.histogram(Bins::Count(2), Some(&v)) => Shape ["histogram", "(3,)", "(2, 3)"];
        a.histogram(Bins::Edges(&a), None) => Shape ["histogram", "(2, 3)"];
        a.histogram(Bins::Range(usize::MAX, 0.0, 1.0), None) => Shape ["histogram"];
        a.histogram(Bins::Range(2, 0.0, f64::INFINITY), None) => Value ["histogram", "inf"];
        v.histogram(Bins::Count(2), Some(&elsewhere)) => Device ["histogram"];
        a.astype(ComplexF32).histogram(Bins::Count(2), None) => DType ["histogram", "complex64"];
        a.interp(&v, &none, None, None) => Shape ["interp", "(3,)", "(0,)"];
        a.interp(&none, &none, None, None) => Shape ["interp", "(0,)"];
        a.interp(&v.astype(ComplexF32), &v, None, None) => DType ["interp", "complex64"];
        a.interp(&v, &elsewhere, None, None) => Device ["interp"];
        a.cov_as(1, I64) => DType ["cov", "int64"];
        a.cov_weighted(1, Some(&(&v / 2)), None) => DType ["cov_weighted", "whole"];
        a.cov_weighted(1, None, Some(&-&v)) => Value ["cov_weighted", "negative"];
        a.cov_weighted(1, None, Some(&none)) => Shape ["cov_weighted", "(0,)", "3 observations"];
        v.convolve(&none, full) => Shape ["convolve", "(0,)"];
        a.correlate(&v, full) => Shape ["correlate", "(2, 3)"];
        a.cross(&v, 0) => Shape ["cross", "(2, 3)", "axis 0"];
        a.matrix_power(2) => Shape ["matrix_power", "(2, 3)"];
        a.allclose(&none, Tolerance::default()) => Shape ["allclose", "(2, 3)"];
        v.array_equal(&elsewhere, false) => Device ["array_equal"];
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn the_fused_kernels_compile_with_nvrtc() {
    nvrtc::compiles(3, |device| {
        let v = device.empty(300, F32)?;
        v.nanvar(0, 1)?.eval()?;
        v.correlate(&v, ConvolveMode::Same)?.eval()?;
        v.interp(&v, &v, Some(0.into()), None)?.eval()
    });
}
