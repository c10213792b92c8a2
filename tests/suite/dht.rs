//! The harmonic transform, against `tests/fixtures/dht.py` and its own identities.

use gpuarray::dht::{Dht, harmonic};
use gpuarray::{Array, Complex, DType, Device, Result, s};
use gpuarray_core::internal::Native;
use gpuarray_core::with_element;
use serde_json::Value;

use crate::fixture::{self, list};
use crate::outcome::{
    Mismatches, Verdict, axes, integer, integers, refusals, same, sample, upload,
};
use crate::rigged::without_f64;
use crate::support::{self, is_simulator, is_slow_to_compile, pattern};

fn dht(case: &Value) -> Dht {
    let [modes, order, added] = ["modes", "order", "add_points"].map(|key| integer(&case[key]));
    Dht::new(modes as usize, order as usize, added as usize).unwrap()
}

fn within(tolerance: f64, got: &Array, want: &Array) -> Verdict {
    same("shape", got.shape(), want.shape())?;
    let [got, want]: [Vec<Complex<f64>>; 2] = [got, want].map(|array| {
        with_element!(array.dtype(), T => array.to_vec::<T>().unwrap().into_iter().map(Native::cast).collect())
    });
    match got.iter().zip(&want).all(|(got, want)| (got - want).norm() <= tolerance) {
        true => Ok(()),
        false => Err(format!("{got:?} is not within {tolerance:e} of {want:?}")),
    }
}

#[test]
fn grids_and_weights_match_mpmath() -> Result<()> {
    let (cpu, fixture) = (support::cpu(), fixture::load("dht"));
    for case in list(&fixture["grids"]) {
        let (dht, picks) = (dht(case), integers(&case["picks"]));
        assert_eq!(dht.points(), integer(&case["points"]) as usize);
        let x = dht.grid(cpu, DType::F64)?.index(s![picks.clone()])?;
        within(1e-14, &x, &upload(cpu, &case["x"])).unwrap();
        let ratios = dht.weights(cpu, DType::F64)?.index(s![picks])? / upload(cpu, &case["w"]);
        within(5e-13, &ratios, &ratios.ones_like()?).unwrap();
    }
    Ok(())
}

#[test]
fn every_small_grid_has_all_its_roots() -> Result<()> {
    let cpu = support::cpu();
    for points in 1..80 {
        let dht = Dht::new(points, 1, 0)?;
        let (x, w) = (dht.grid(cpu, DType::F64)?, dht.weights(cpu, DType::F64)?);
        assert!(x.to_vec::<f64>()?.is_sorted_by(|a, b| a + 0.1 < *b), "{x}");
        let integral = (harmonic(0, &x)?.square() * w).sum(0)?.item::<f64>()?;
        assert!((integral - 1.0).abs() < 1e-14, "{integral} on {points} points");
    }
    Ok(())
}

#[test]
fn mode_functions_match_mpmath() -> Result<()> {
    let fixture = fixture::load("dht");
    for device in support::devices() {
        for case in list(&fixture["harmonics"]) {
            let mode = integer(&case["mode"]) as usize;
            if mode > 200 && is_simulator(&device) {
                continue;
            }
            let [x, want] = ["x", "want"].map(|key| upload(device, &case[key]));
            for (dtype, epsilon) in [(DType::F32, f32::EPSILON.into()), (DType::F64, f64::EPSILON)]
            {
                let got = harmonic(mode, &x.astype(dtype))?;
                assert_eq!(got.dtype(), dtype);
                // Rounding x²/2, which reaches the mode's number, costs that many ulps.
                within((4 + mode / 4) as f64 * epsilon, &got, &want).unwrap();
            }
        }
    }
    Ok(())
}

#[test]
fn mode_functions_vanish_far_out() -> Result<()> {
    let x = support::cpu().from_slice(&[f32::NEG_INFINITY, -1e30, 100.0, f32::NAN])?;
    let values = harmonic(300, &x)?.to_vec::<f32>()?;
    assert!(values[..3] == [0.0; 3] && values[3].is_nan(), "{values:?}");
    Ok(())
}

#[test]
fn every_mode_is_one_launch_of_one_kernel() {
    crate::nvrtc::compiles(1, |device| {
        let x = device.empty(100, DType::F32)?;
        for mode in [0, 3, 400] {
            (harmonic(mode, &(&x * 2))? + 1).eval()?;
        }
        assert_eq!((device.stats().launches(), device.stats().compiles()), (3, 1));
        Ok(())
    });
}

#[test]
fn transforms_match_their_definition() {
    use DType::{BF16, ComplexF32, ComplexF64, F16, F32, F64, I8};
    let (fixture, mut mismatches) = (fixture::load("dht"), Mismatches::default());
    // The input's dtype, the result's, and the tolerance on results of up to about 10.
    let real = [(F64, F64, 1e-13), (F32, F32, 1e-5), (F16, F16, 1e-2), (BF16, BF16, 7e-2)];
    let real = [&real[..], &[(I8, F64, 1e-13)]].concat();
    let complex = vec![(ComplexF64, ComplexF64, 1e-13), (ComplexF32, ComplexF32, 1e-5)];
    let mut cases = Vec::new();
    for case in list(&fixture["transforms"]) {
        let dtypes = if case["input"]["dtype"] == "float64" { &real } else { &complex };
        cases.extend(dtypes.iter().map(|dtypes| (case, *dtypes)));
    }
    for device in support::devices_and_templates() {
        let most = if is_simulator(&device) { 4 } else { 16 };
        for &(case, (dtype, result_dtype, tolerance)) in sample(device, &cases, most) {
            let (dht, input) = (dht(case), upload(device, &case["input"]).astype(dtype));
            mismatches.check(format_args!("{dht:?} of {input:?} over {}", case["axes"]), || {
                let got = match case["forward"] == true {
                    true => dht.forward(&input, axes(&case["axes"])).unwrap(),
                    false => dht.inverse(&input, axes(&case["axes"])).unwrap(),
                };
                same("dtype", got.dtype(), result_dtype)?;
                within(tolerance, &got, &upload(device, &case["want"]))
            });
        }
    }
    mismatches.assert_none();
}

#[test]
fn hundreds_of_modes_survive_a_round_trip() -> Result<()> {
    // The Gaussian underflows f64 at the ends of this grid. One plan serves every device.
    let dht = Dht::new(800, 1, 0)?;
    let is_quick = |device: &Device| !is_simulator(device) && !is_slow_to_compile(device);
    for device in support::devices().into_iter().filter(is_quick) {
        for (dtype, tolerance) in [(DType::F64, 1e-11), (DType::F32, 2e-5)] {
            let modes = pattern(device, &[800], dtype, 1);
            within(tolerance, &dht.forward(&dht.inverse(&modes, 0)?, 0)?, &modes).unwrap();
        }
    }
    Ok(())
}

#[test]
fn forward_is_exact_for_the_power_of_its_order() -> Result<()> {
    let modes = pattern(support::cpu(), &[12], DType::F64, 1) / 4;
    for order in 1..=3 {
        let projected = |add_points| {
            let dht = Dht::new(12, order, add_points)?;
            dht.forward(&dht.inverse(&modes, 0)?.pow(order), 0)
        };
        within(1e-13, &projected(0)?, &projected(25)?).unwrap();
    }
    Ok(())
}

#[test]
fn empty_batches_and_devices_without_f64_work() -> Result<()> {
    let (device, dht) = (without_f64("cpu"), Dht::new(3, 1, 2)?);
    assert_eq!(dht.inverse(&device.ones((0, 3), DType::F32)?, 1)?.shape(), [0, 5]);
    assert_eq!(dht.forward(&device.ones((5, 0), DType::F32)?, 0)?.shape(), [3, 0]);
    let modes = dht.forward(&harmonic(1, &dht.grid(device, DType::F32)?)?, ..)?;
    within(1e-6, &modes, &device.from_slice(&[0, 1, 0])?).unwrap();
    Ok(())
}

#[test]
fn mistakes_are_errors() -> Result<()> {
    let (cpu, dht, mut mismatches) = (support::cpu(), Dht::new(3, 1, 2)?, Mismatches::default());
    let a = cpu.ones((3, 5), DType::ComplexF32)?;
    refusals! { mismatches;
        Dht::new(0, 1, 0) => Value ["dht", "0 modes"];
        Dht::new(4, 0, 0) => Value ["dht", "order 0"];
        Dht::new(usize::MAX, usize::MAX, usize::MAX) => Value ["dht", "32768"];
        dht.forward(&a, 0) => Shape ["dht forward", "(3, 5)", "5 points"];
        dht.inverse(&a, ..) => Shape ["dht inverse", "axis 1", "(3, 5)", "3 modes"];
        dht.inverse(&a, 2) => Axis ["dht inverse", "axis 2"];
        dht.grid(cpu, DType::I32) => DType ["dht grid", "int32"];
        harmonic(1, &a) => DType ["harmonic", "complex64"];
        harmonic(usize::MAX, &a.real()) => Value ["harmonic", "32768"];
    }
    mismatches.assert_none();
    Ok(())
}
