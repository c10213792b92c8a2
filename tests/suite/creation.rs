//! Making arrays, against `tests/fixtures/creation.py`, and getting their elements back.

use gpuarray::{Array, Complex, DType, Device, Result, Scalar, Shape, checked, s};
use serde_json::Value;

use crate::fixture::{self, dtype, list, text};
use crate::outcome::{Mismatches, compare, integer, refusals, same, sample, scalar};
use crate::support::{self, assert_identical, host, pattern};

fn create(device: Device, case: &Value) -> Result<Array> {
    let (given, dtype) = (&case["arguments"], dtype(&case["dtype"]));
    let number = |place: usize| scalar(&given[place]);
    let count = || integer(&given[2]) as usize;
    match text(&case["op"]) {
        "full" => device.full(Shape::fortran((2, 3)), number(0), dtype),
        "arange" => device.arange(number(0), number(1), number(2), dtype),
        "linspace" if given[3] == true => device.linspace(number(0)..=number(1), count(), dtype),
        "linspace" => device.linspace(number(0)..number(1), count(), dtype),
        other => panic!("unknown function {other}"),
    }
}

/// `most` bounds the cases on a device that compiles.
fn matches_numpy(op: &str, most: usize) {
    let (fixture, mut mismatches) = (fixture::load("creation"), Mismatches::default());
    let cases: Vec<_> = list(&fixture["cases"]).iter().filter(|case| case["op"] == op).collect();
    for device in support::devices() {
        for case in sample(device, &cases, most) {
            mismatches.check(
                format_args!("{op} {} {} on {device}", case["arguments"], case["dtype"]),
                || compare(create(device, case), &case["want"]),
            );
        }
    }
    mismatches.assert_none();
}

#[test]
fn full_matches_numpy() {
    // Scalars are arguments, so all the cases of one dtype share a kernel.
    matches_numpy("full", usize::MAX);
}

#[test]
fn arange_matches_numpy() {
    matches_numpy("arange", usize::MAX);
}

#[test]
fn linspace_matches_numpy() {
    matches_numpy("linspace", 30);
}

#[test]
fn new_arrays_have_the_dtype_shape_and_order_asked_for() -> Result<()> {
    let cpu = support::cpu();
    for &dtype in DType::ALL {
        let shape = || Shape::fortran((2, 3));
        let model = cpu.empty((3, 4), dtype)?.index(s![..;-1, ..;2])?.transpose();
        let made = [
            (cpu.empty(shape(), dtype)?, None),
            (cpu.zeros(shape(), dtype)?, Some(false)),
            (cpu.ones(shape(), dtype)?, Some(true)),
            (model.empty_like()?, None),
            (model.zeros_like()?, Some(false)),
            (model.ones_like()?, Some(true)),
            (model.full_like(1.0)?, Some(true)),
        ];
        for (array, fill) in made {
            assert_eq!((array.dtype(), array.shape()), (dtype, &[2, 3][..]));
            assert_eq!(array.strides(), [1, 2]);
            assert!(array.flags().is_writable() && !array.may_share_memory(&model));
            if let Some(fill) = fill {
                assert_eq!(host(&array), host(&cpu.from_slice(&[fill; 6])?.astype(dtype)));
            }
        }
    }
    Ok(())
}

#[test]
fn single_elements_come_back_from_any_view() -> Result<()> {
    for device in support::devices() {
        let a = device.from_slice(&[0.0, -0.0, f32::NAN, 1e-45])?;
        let truths: Result<Vec<_>> = (0..4).map(|i| a.index(s![i, None])?.is_true()).collect();
        assert_eq!(truths?, [false, false, true, true], "{device}");
        assert_eq!(a.index(s![..2;-1])?.item::<f32>()?, 1e-45, "{device}");
        let z = device.from_slice(&[Complex::new(0.0f32, 2.0)])?;
        assert!(z.is_true()? && !z.real().is_true()?, "{device}");
        assert_eq!(z.imag().item::<f32>()?, 2.0, "{device}");
    }
    Ok(())
}

#[test]
fn arrays_move_between_all_devices_and_do_not_mix() -> Result<()> {
    let mut mismatches = Mismatches::default();
    let devices: Vec<_> = support::devices().into_iter().chain([support::cpu()]).collect();
    for (&from, &to) in devices.iter().flat_map(|a| devices.iter().map(move |b| (a, b))) {
        let a = pattern(from, &[3, 4], DType::I16, 1);
        let views = [s![1.., ..], s![..;-1, 1..;2], s![2, 3], s![..0, ..]].map(|i| a.index(i));
        // The last is longer than the chunks in which a transfer is staged.
        let long = from.from_slice(&(0..1_100_000).collect::<Vec<i32>>())?.index(s![5..]);
        for view in views.into_iter().chain([Ok(a.transpose()), long]) {
            let view = view?;
            mismatches.check(format_args!("{view:?} to {to}"), || {
                let moved = view.to_device(to).unwrap();
                assert_identical(&moved, &view, "to_device");
                same("device", moved.device(), to)?;
                same("aliases", moved.may_share_memory(&view), false)
            });
        }
        let moved = a.transpose().to_device(to)?;
        assert!(moved.flags().is_f_contiguous());
        if from != to {
            let (b, from, to) = (moved.transpose(), from.to_string(), to.to_string());
            refusals! { mismatches;
                checked::add(&a, &b) => Device ["add", &from, &to, "to_device"];
                a.at(s![...]).set(&b) => Device ["set", &from, &to, "to_device"];
                a.at(s![0]).mul(b.index(s![0]).unwrap()) => Device ["multiply", &from, &to];
            }
        }
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn errors_name_the_operation_and_the_values() -> Result<()> {
    let mut mismatches = Mismatches::default();
    for device in support::devices() {
        let (a, huge) = (device.zeros((2, 3), DType::U8)?, 1u64 << 58);
        let vast = a.index(s![0, 0])?.broadcast_to(huge)?;
        let i = Scalar::from(Complex::new(0.0, 1.0));
        refusals! { mismatches;
            device.zeros((2, -1), DType::U8) => Shape ["zeros", "(2, -1)"];
            device.ones([1; 65], DType::U8) => Shape ["ones", "65", "64"];
            device.empty((huge, 64), DType::U8) => Shape ["empty", "(288230376151711744, 64)"];
            device.empty((huge, huge, 0), DType::U8) => Shape ["empty", "too large"];
            device.empty(u64::MAX, DType::U8) => Shape ["empty", "too large"];
            device.empty(huge, DType::U8) => OutOfMemory ["empty", "288230376151711744"];
            device.zeros(huge, DType::U8) => OutOfMemory ["zeros", "288230376151711744"];
            vast.ones_like() => OutOfMemory ["ones_like", "288230376151711744"];
            vast.to_vec::<u8>() => OutOfMemory ["to_vec", "288230376151711744"];
            a.full_like(-1) => Overflow ["full_like", "-1", "uint8"];
            device.arange(0, 5, 0, DType::I32) => Value ["arange", "step", "0"];
            device.arange(0, f64::NAN, 1, DType::F32) => Value ["arange", "NaN"];
            device.arange(0, f64::INFINITY, 1, DType::F32) => Value ["arange", "inf"];
            device.arange(0, i, 1, DType::ComplexF32) => Value ["arange", "0+1i"];
            device.arange(0, 1e300, 1, DType::F32) => Shape ["arange", "too large"];
            device.arange(0, huge, 1, DType::U8) => OutOfMemory ["arange"];
            device.linspace(0.0.., 3, DType::F32) => Value ["linspace", "start..stop"];
            device.linspace(0..1, usize::MAX, DType::F32) => Shape ["linspace", "too large"];
            a.to_vec::<bool>() => DType ["to_vec", "uint8", "bool", "to_vec_as"];
            a.index(s![0, 0]).unwrap().item::<bool>() => DType ["item", "uint8", "bool"];
            a.item::<u8>() => Value ["item", "(2, 3)"];
            a.is_true() => Value ["is_true", "(2, 3)", "`any`"];
            a.index(s![..0]).unwrap().is_true() => Value ["is_true", "(0, 3)"];
        }
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn geometric_steps_keep_their_ends_and_their_ratio() -> Result<()> {
    for device in support::devices() {
        let (start, stop) = (device.from_slice(&[-0.3f32])?, device.from_slice(&[-76.8f32])?);
        let of_arrays = start.geomspace_to(&stop, 9, true)?;
        for numbers in [device.geomspace(-0.3..=-76.8, 9, DType::F32)?, of_arrays] {
            let numbers = numbers.to_vec::<f32>()?;
            assert_eq!([numbers[0], numbers[8]], [-0.3, -76.8], "{device}");
            assert!(numbers.windows(2).all(|n| (n[1] / n[0] - 2.0).abs() < 1e-5), "{numbers:?}");
        }
        assert!(device.geomspace(0..1, 3, DType::F32).is_err());
        assert!(start.geomspace_to(&stop.zeros_like()?, 3, true).is_err());
    }
    Ok(())
}

#[test]
fn powers_that_fit_are_exact() -> Result<()> {
    for device in support::devices() {
        let powers = device.from_slice(&[-3.0f32, 0.0])?.vander(15, true)?.astype(DType::I64);
        let want = [-3i64, 0].into_iter().flat_map(|x| (0..15).map(move |k| x.pow(k)));
        assert_eq!(powers.to_vec::<i64>()?, want.collect::<Vec<_>>(), "{device}");
    }
    Ok(())
}
