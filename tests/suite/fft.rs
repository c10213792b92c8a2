//! Fourier transforms against NumPy, and the template and cuFFT against the CPU.

use gpuarray::DType::{ComplexF32, ComplexF64, F32, F64};
use gpuarray::fft::{self, Norm, Over};
use gpuarray::{Array, Complex, DType, Device, Order, Result, s};
use serde_json::Value;

use crate::fixture::{self, list, text};
use crate::nvrtc;
use crate::outcome::{self, Mismatches, Verdict, integer, integers, refusals, same, upload};
use crate::rigged::rigged;
use crate::support::{self, is_simulator, is_slow_to_compile, pattern};

type Transform = fn(&Array, Over) -> Result<Array>;

fn function(name: &str) -> Transform {
    match name {
        "fft" => fft::fft,
        "ifft" => fft::ifft,
        "rfft" => fft::rfft,
        "irfft" => fft::irfft,
        "hfft" => fft::hfft,
        "ihfft" => fft::ihfft,
        other => panic!("no transform is called {other}"),
    }
}

fn widened(array: &Array) -> Vec<Complex<f64>> {
    array.to_device(gpuarray::device("cpu").unwrap()).unwrap().astype(ComplexF64).to_vec().unwrap()
}

/// Whether the error's norm is within a few roundings of that of `exact`.
fn close(got: &Array, exact: &Array) -> Verdict {
    same("shape", got.shape(), exact.shape())?;
    let tolerance = match got.dtype() {
        DType::F16 => 1e-3,
        F32 | ComplexF32 => 5.0 * f64::from(f32::EPSILON),
        // The reference is no more precise than the result.
        _ => 10.0 * f64::EPSILON,
    };
    let (got, exact) = (widened(got), widened(exact));
    let error: f64 = got.iter().zip(&exact).map(|(a, b)| (a - b).norm_sqr()).sum();
    let size: f64 = exact.iter().map(Complex::norm_sqr).sum();
    match error.sqrt() <= tolerance * size.sqrt() {
        true => Ok(()),
        false => Err(format!("relative error {:e}", (error / size).sqrt())),
    }
}

fn noise(shape: &[usize], dtype: DType) -> Array {
    let part = |seed| pattern(gpuarray::device("cpu").unwrap(), shape, dtype, seed);
    if dtype.real_for().unwrap() == dtype { part(1) } else { part(1) + part(2) * Complex::<f64>::I }
}

/// Runs `call` on `device`, and in double precision on the CPU. The input must survive.
fn agrees(device: Device, x: &Array, call: impl Fn(&Array) -> Result<Array>) -> Verdict {
    let there = x.to_device(device).unwrap();
    let exact = x.astype(gpuarray::result_type(&[x.dtype(), F64]).unwrap());
    close(&call(&there).unwrap(), &call(&exact).unwrap())?;
    if widened(&there) == widened(x) { Ok(()) } else { Err("the input has changed".into()) }
}

/// A function's name, and its input's shape and dtype, the axes, and any lengths.
type Case = (&'static str, Vec<usize>, DType, &'static [isize], Option<usize>);

fn check_cases<'a>(
    device: Device,
    cases: impl IntoIterator<Item = &'a Case>,
    all: &mut Mismatches,
) {
    for case @ (name, shape, dtype, axes, length) in cases {
        let over = length.iter().fold(Over::axes(*axes), |over, &n| over.lengths(n));
        all.check(format!("{case:?} on {device}"), || {
            agrees(device, &noise(shape, *dtype), |x| function(name)(x, over.clone()))
        });
    }
}

fn gpus() -> impl Iterator<Item = Device> {
    support::devices_and_templates().into_iter().filter(|device| device.info().id != "cpu")
}

fn over(case: &Value) -> Over {
    let over = match &case["axes"] {
        Value::Array(_) => Over::axes(integers(&case["axes"])),
        axis => Over::axes(integer(axis)),
    };
    let over = match &case["n"] {
        Value::Null => over,
        Value::Array(_) => over.lengths(integers(&case["n"])),
        n => over.lengths(integer(n)),
    };
    over.norm(match text(&case["norm"]) {
        "ortho" => Norm::Ortho,
        "forward" => Norm::Forward,
        _ => Norm::Backward,
    })
}

#[test]
fn transforms_match_numpy() {
    let (fixture, mut all) = (fixture::load("fft"), Mismatches::default());
    for device in support::devices_and_templates() {
        for case in outcome::sample(device, list(&fixture["transforms"]), 12) {
            for order in [Order::C, Order::F] {
                let (name, want) = (text(&case["name"]), &case["want"]);
                let x = upload(device, &case["x"]).contiguous(order);
                all.check(format!("{name} of {x:?} in {order:?}, {:?}", over(case)), || {
                    match function(name)(&x, over(case)) {
                        Ok(got) if want["error"].is_null() => {
                            same("dtype", got.dtype(), fixture::dtype(&want["dtype"]))?;
                            close(&got, &upload(device, &want["exact"]))
                        }
                        got => outcome::compare(got, want),
                    }
                });
            }
        }
    }
    all.assert_none();
}

#[test]
fn shifts_and_frequencies_match_numpy() {
    let (fixture, mut all) = (fixture::load("fft"), Mismatches::default());
    for device in support::devices() {
        for case in outcome::sample(device, list(&fixture["shifts"]), 12) {
            let shift = if case["name"] == "fftshift" { fft::fftshift } else { fft::ifftshift };
            let got = shift(&upload(device, &case["x"]), outcome::axes(&case["axes"]));
            all.check(case, || outcome::compare(got, &case["want"]));
        }
        for case in outcome::sample(device, list(&fixture["frequencies"]), 32) {
            let bins = if case["name"] == "fftfreq" { fft::fftfreq } else { fft::rfftfreq };
            let (n, spacing) = (integer(&case["n"]) as usize, case["spacing"].as_f64().unwrap());
            let got = bins(device, n, spacing, fixture::dtype(&case["want"]["dtype"]));
            all.check(case, || outcome::compare(got, &case["want"]));
        }
    }
    all.assert_none();
}

#[test]
fn bad_arguments_are_named() {
    let (cpu, mut all) = (support::cpu(), Mismatches::default());
    let (x, z) = (cpu.ones((2, 1), F32).unwrap(), cpu.ones(4, ComplexF32).unwrap());
    refusals! { all;
        fft::fft(&x, 2) => Axis ["fft", "axis 2"];
        fft::fft(&cpu.ones((), F32).unwrap(), -1) => Axis ["fft", "axis -1"];
        fft::ifft(&x, [0, -2]) => Value ["ifft", "repeated"];
        fft::fft(&x, Over::axes(..).lengths(3)) => Shape ["fft", "(3,)", "(0, 1)"];
        fft::fft(&x, Over::axes(0).lengths(usize::MAX)) => Shape ["fft"];
        fft::irfft(&x, 1) => Value ["irfft", "length 0", "(2, 1)"];
        fft::rfft(&z, 0) => DType ["rfft", "complex64"];
        fft::ihfft(&x, [0; 0]) => Value ["ihfft", "axis"];
        fft::fftshift(&x, 2) => Axis ["fftshift", "axis 2"];
        fft::fftfreq(cpu, 0, 1.0, F32) => Value ["fftfreq", "0 samples"];
        fft::rfftfreq(cpu, 4, 1.0, DType::I32) => DType ["rfftfreq", "int32"];
    }
    all.assert_none();
}

/// The CPU is the reference of the other tests, so its tiles and threads face a closed form.
#[test]
fn a_large_impulse_gives_a_plane_wave_on_the_cpu() {
    let (cpu, [rows, columns]) = (support::cpu(), [310, 250]);
    let impulse = cpu.zeros((rows, columns), F64).unwrap();
    impulse.at(s![1, 1]).set(1).unwrap();
    let [down, along] = [rows, columns].map(|n| fft::fftfreq(cpu, n, 1.0, F64).unwrap());
    let turns = down.expand_dims(1).unwrap() + along;
    let wave = (turns * Complex::new(0.0, -std::f64::consts::TAU)).exp();
    close(&fft::fft(&impulse, ..).unwrap(), &wave).unwrap();
    let half = wave.index(s![.., ..columns / 2 + 1]).unwrap();
    close(&fft::rfft(&impulse, ..).unwrap(), &half).unwrap();
    close(&fft::irfft(&half, ..).unwrap(), &impulse).unwrap();
}

#[test]
fn every_butterfly_matches_the_cpu() {
    let columns =
        (1..=16).map(|n| ("fft", vec![n, 5], [ComplexF32, ComplexF64][n % 2], &[0][..], None));
    let (cases, mut all): (Vec<Case>, _) = (columns.collect(), Mismatches::default());
    for device in gpus() {
        check_cases(device, outcome::sample(device, &cases, 16), &mut all);
    }
    all.assert_none();
}

#[test]
fn lines_of_several_rounds_match_the_cpu() {
    let cases: [Case; 11] = [
        ("fft", vec![3, 16], ComplexF32, &[1], None),
        ("ifft", vec![5, 64], ComplexF64, &[1], None),
        ("fft", vec![1001], ComplexF32, &[0], None),
        ("fft", vec![2, 30, 3], ComplexF32, &[1], None),
        ("fft", vec![2, 24, 5], ComplexF32, &[1], None),
        ("rfft", vec![2, 150], F32, &[1], None),
        ("irfft", vec![2, 129], ComplexF32, &[1], None),
        ("irfft", vec![2, 23], ComplexF64, &[1], Some(45)),
        ("ifft", vec![2, 53], ComplexF64, &[1], None),
        ("rfft", vec![29, 4], F32, &[0], None),
        ("irfft", vec![2, 18], ComplexF32, &[1], None),
    ];
    let mut all = Mismatches::default();
    let most = |device: &Device| if is_simulator(device) { 8 } else { cases.len() };
    gpus().for_each(|device| {
        check_cases(device, outcome::sample(device, &cases, most(&device)), &mut all)
    });
    all.assert_none();
}

#[test]
fn small_devices_take_several_passes() {
    let cases: [Case; 6] = [
        ("fft", vec![512], ComplexF32, &[0], None),
        ("ifft", vec![30, 5], ComplexF32, &[0], None),
        ("rfft", vec![420], F32, &[0], None),
        ("irfft", vec![2, 136], ComplexF32, &[0, 1], None),
        ("fft", vec![67], ComplexF32, &[0], None),
        ("rfft", vec![17, 2, 3], F32, &[0, 2], None),
    ];
    let mut all = Mismatches::default();
    for id in support::device_ids().iter().filter(|id| id.starts_with("opencl")) {
        let (device, _) = rigged(id, |info| {
            (info.max_group_size, info.local_memory, info.has_f64) = (16, 1024, false);
        });
        check_cases(device, outcome::sample(device, &cases, 6), &mut all);
    }
    all.assert_none();
}

#[test]
fn long_lines_match_the_cpu() {
    let cases: [Case; 9] = [
        ("fft", vec![9, 8192], ComplexF32, &[1], None),
        ("fft", vec![100_003], ComplexF32, &[0], None),
        ("ifft", vec![3, 8192], ComplexF64, &[1], None),
        ("fft", vec![3, 16384], ComplexF32, &[1], None),
        ("fft", vec![20, 6250], ComplexF32, &[1], None),
        ("irfft", vec![10_008], ComplexF64, &[0], None),
        ("rfft", vec![2, 45_045], F32, &[1], None),
        ("irfft", vec![40, 2049], ComplexF32, &[1], None),
        ("fft", vec![2, 3125], ComplexF32, &[1], None),
    ];
    let mut all = Mismatches::default();
    for device in gpus().filter(|device| !is_simulator(device)) {
        check_cases(device, outcome::sample(device, &cases, 9), &mut all);
    }
    all.assert_none();
}

#[test]
fn large_arrays_of_several_axes_match_the_cpu() {
    let cases: [Case; 9] = [
        ("irfft", vec![50, 1025], ComplexF64, &[1], None),
        ("fft", vec![4096, 20], ComplexF64, &[0], None),
        ("fft", vec![2048, 70], ComplexF32, &[0], None),
        ("fft", vec![4096, 33], ComplexF32, &[0, 1], None),
        ("ifft", vec![30, 20, 50], ComplexF64, &[0, 1], None),
        ("rfft", vec![3, 100, 135], F32, &[1, 2], None),
        ("rfft", vec![12, 34, 64], F64, &[0, 1, 2], None),
        ("irfft", vec![96, 257], ComplexF32, &[0, 1], None),
        ("fft", vec![1 << 21], ComplexF32, &[0], None),
    ];
    let mut all = Mismatches::default();
    for device in gpus().filter(|device| device.info().is_gpu) {
        check_cases(device, &cases, &mut all);
    }
    all.assert_none();
}

#[test]
fn views_are_transformed_where_they_lie() {
    type View = fn(&Array) -> Result<Array>;
    let views: [View; 5] = [
        |x| x.index(s![..;-1, .., 1..;2]),
        |x| x.permute_dims([2, 0, 1]),
        |x| x.index(s![1..]),
        |x| x.index(s![.., ..1])?.broadcast_to((3, 4, 7)),
        |x| Ok(x.imag()),
    ];
    let (x, mut all) = (noise(&[3, 5, 7], ComplexF32), Mismatches::default());
    for device in support::devices_and_templates() {
        for (number, view) in outcome::sample(device, &views, 5).enumerate() {
            all.check(format!("view {number} on {device}"), || {
                let got = fft::fft(&view(&x.to_device(device).unwrap()).unwrap(), [1, 2]);
                let dense = view(&x).unwrap().astype(ComplexF64).copy();
                close(&got.unwrap(), &fft::fft(&dense, [1, 2]).unwrap())
            });
        }
    }
    all.assert_none();
}

#[test]
fn operations_before_and_after_cost_the_template_no_launch() {
    type Around = fn(&Array, &Array) -> Result<Array>;
    let cheap: Around = |x, w| Ok(fft::ifft(&(x * w), ..)? * w);
    // Too costly to be unrolled.
    let costly: Around = |x, w| Ok((fft::ifft(&(x / 4).sin().cos(), ..)? * w).sin().cos());
    let cases = [(&[4, 32][..], cheap), (&[17], cheap), (&[48], costly)];
    for device in support::template_devices() {
        for &(shape, around) in &cases[..if is_slow_to_compile(&device) { 1 } else { 3 }] {
            let (x, w) = (noise(shape, ComplexF32), noise(&shape[shape.len() - 1..], F32));
            let [x_there, w_there] = [&x, &w].map(|a| a.to_device(device).unwrap());
            let launches = |result: &Array| {
                let before = device.stats().launches();
                result.eval().unwrap();
                device.stats().launches() - before
            };
            let bare = launches(&fft::fft(&x_there, ..).unwrap());
            let fused = around(&x_there, &w_there).unwrap();
            assert_eq!(launches(&fused), bare, "{shape:?} on {device}");
            close(&fused, &around(&x.astype(ComplexF64), &w).unwrap()).unwrap();
        }
    }
}

#[test]
fn another_batch_or_a_nearby_prime_compiles_nothing() {
    for device in gpus().filter(|device| !is_slow_to_compile(device)) {
        let run = |shape: [usize; 2]| {
            fft::fft(&device.empty(shape, ComplexF32).unwrap(), 1).unwrap().eval().unwrap();
            device.stats().compiles()
        };
        assert_eq!(run([2, 17]), run([3, 19]), "on {device}");
    }
}

#[test]
fn cufft_outlasts_its_cache_of_plans() {
    let cases: Vec<Case> =
        (2..42).chain(2..4).map(|n| ("irfft", vec![3, 9], ComplexF64, &[1][..], Some(n))).collect();
    let mut all = Mismatches::default();
    for device in support::devices().into_iter().filter(|device| device.info().backend == "cuda") {
        check_cases(device, &cases, &mut all);
    }
    all.assert_none();
}

#[test]
#[ignore = "takes 18 GB of a GPU's memory"]
fn more_than_2_to_the_31_elements_are_transformed() {
    let (rows, length) = ((1 << 21) + 3, 1024);
    for device in support::compiling_devices().into_iter().filter(|device| device.info().is_gpu) {
        let line = noise(&[length], ComplexF32);
        let scales = (device.arange(0, rows, 1, DType::I32).unwrap() % 7).astype(F32);
        let x = scales.expand_dims(1).unwrap() * line.to_device(device).unwrap();
        let last = fft::fft(&x, 1).unwrap().index(s![-1]).unwrap().copy();
        let exact = fft::fft(&line.astype(ComplexF64), 0).unwrap() * ((rows - 1) % 7);
        close(&last, &exact).unwrap();
    }
}

#[test]
fn the_template_compiles_with_narrow_and_wide_indices() {
    nvrtc::compiles(8, |device| {
        fft::fft(&device.empty((4096, 8192), ComplexF32)?, ..)?.eval()?;
        fft::irfft(&device.empty((100, 18), ComplexF64)?, 1)?.eval()?;
        fft::rfft(&device.empty((1 << 15, 77 << 10), F32)?, 1)?.eval()
    });
}
