//! Weighted sums of sliding windows, against a loop on the host.

use gpuarray::{Array, ConvolveMode, DType, Device, PadMode, Result, s};
use gpuarray_core::internal::{Omitted, Sliding};

use crate::rigged::rigged;
use crate::support::{self, launches, pattern};

const MODES: [PadMode; 5] = [
    PadMode::Constant(gpuarray::Scalar::Int(3)),
    PadMode::Edge,
    PadMode::Wrap,
    PadMode::Reflect,
    PadMode::Symmetric,
];

/// The window is centred, as nearly as it can be.
fn slid(x: &Array, weights: &Array, beyond: PadMode, omitted: Omitted) -> Result<Array> {
    let before = &Vec::from_iter(weights.shape().iter().map(|extent| extent / 2));
    let sliding =
        Sliding { weights, before, shape: x.shape(), beyond, omitted, dtype: weights.dtype() };
    Ok(sliding.over(x)?.unwrap())
}

fn by_a_loop(x: &Array, weights: &Array, beyond: PadMode, skips_zeros: bool) -> Result<Vec<f64>> {
    let widths =
        Vec::from_iter(weights.shape().iter().map(|extent| (extent / 2, (extent - 1) / 2)));
    let padded = x.to_device(support::shared_cpu())?.pad(&widths, beyond)?;
    let offsets = |shape: &[usize]| {
        let along = |offsets: Vec<usize>, (&extent, &pitch): (&usize, &usize)| {
            Vec::from_iter(offsets.iter().flat_map(|at| (0..extent).map(move |i| at * pitch + i)))
        };
        shape.iter().zip(padded.shape()).fold(vec![0], along)
    };
    let (elements, mut taps) = (
        padded.to_vec_as::<f64>()?,
        Vec::from_iter(offsets(weights.shape()).into_iter().zip(weights.to_vec_as::<f64>()?)),
    );
    taps.retain(|tap| !skips_zeros || tap.1 != 0.0);
    let sum =
        |corner: usize| taps.iter().map(|(tap, weight)| elements[corner + tap] * weight).sum();
    Ok(offsets(x.shape()).into_iter().map(sum).collect())
}

fn check(x: &Array, window: &[usize], beyond: PadMode) -> Result<()> {
    let weights = pattern(x.device(), window, x.dtype(), 2);
    let got = slid(x, &weights, beyond, Omitted::Nothing)?.to_vec_as::<f64>()?;
    assert!(got == by_a_loop(x, &weights, beyond, false)?, "{window:?} on {x:?}, {beyond:?}");
    Ok(())
}

#[test]
fn tiles_and_chunks_cover_any_image_and_window() -> Result<()> {
    let cases: [[&[usize]; 2]; 10] = [
        [&[1800], &[5]],
        [&[40], &[1030]],
        [&[65, 33], &[9, 1]],
        [&[9, 230], &[1, 6]],
        [&[17, 3], &[140, 2]],
        [&[2, 3], &[7, 8]],
        [&[1, 5], &[4, 1]],
        [&[2, 17, 3], &[1, 5, 1]],
        [&[18, 2, 17], &[3, 1, 1]],
        [&[17, 5, 3], &[3, 2, 1]],
    ];
    for device in support::devices() {
        for (number, [shape, window]) in cases.into_iter().enumerate() {
            let dtype = [DType::F32, device.info().default_float()][number / 5];
            let count = if support::is_simulator(&device) || support::is_slow_to_compile(&device) {
                1
            } else {
                5
            };
            for &beyond in MODES.iter().cycle().skip(number).take(count) {
                check(&pattern(device, shape, dtype, 1), window, beyond)?;
            }
        }
    }
    Ok(())
}

#[test]
fn long_windows_take_longer_runs_where_there_is_work_enough() -> Result<()> {
    for id in support::device_ids() {
        let (device, _) = rigged(id, |info| info.compute_units = 1);
        let windows = if support::is_simulator(&device) { &[256][..] } else { &[255, 256, 2051] };
        for (&window, length) in windows.iter().flat_map(|it| [(it, 1663), (it, 1700)]) {
            let dtype = device.info().default_float();
            check(&pattern(device, &[length], dtype, 1), &[window], MODES[0])?;
        }
    }
    Ok(())
}

#[test]
fn large_images_in_any_layout_are_shared_out() -> Result<()> {
    for device in support::devices().into_iter().filter(|device| !support::is_simulator(device)) {
        let x = pattern(device, &[301, 540], DType::F32, 1);
        check(&x, &[5, 4], PadMode::Reflect)?;
        check(&x.transpose(), &[1, 17], PadMode::Wrap)?;
        check(&x.index(s![..;-1, ..;2])?, &[17, 1], MODES[0])?;
    }
    Ok(())
}

#[test]
fn small_groups_with_little_local_memory_suffice() -> Result<()> {
    for id in support::device_ids().iter().filter(|id| *id != "cpu") {
        let (device, _) = rigged(id, |info| (info.max_group_size, info.local_memory) = (16, 1024));
        for window in [[21, 3], [2, 40]] {
            check(&pattern(device, &[19, 23], DType::F32, 1), &window, PadMode::Symmetric)?;
        }
    }
    Ok(())
}

#[test]
fn what_is_not_finite_spoils_only_the_terms_that_count() -> Result<()> {
    let same = |got: &[f64], want: &[f64]| {
        got.iter().zip(want).all(|(a, b)| a == b || a.is_nan() && b.is_nan())
    };
    for device in support::devices() {
        let x = pattern(device, &[18, 21], DType::F32, 1);
        x.at(s![4, 5]).set(f32::INFINITY)?;
        x.at(s![15, 0]).set(f32::NAN)?;
        for (window, omitted) in [([5, 3], Omitted::Nothing), ([2, 7], Omitted::ZeroWeights)] {
            let weights = pattern(device, &window, DType::F32, 2);
            weights.at(s![0, 1]).set(0)?;
            let got = slid(&x, &weights, PadMode::Edge, omitted)?.to_vec_as::<f64>()?;
            assert!(
                same(&got, &by_a_loop(&x, &weights, PadMode::Edge, omitted != Omitted::Nothing)?),
                "{omitted:?}"
            );
        }
        let (ones, weights) =
            (device.ones(70, DType::F32)?, device.from_slice(&[1.0, f32::INFINITY, 2.0])?);
        let got = ones.convolve(&weights, ConvolveMode::Full)?.to_vec_as::<f64>()?;
        assert_eq!(got, [&[1.0][..], &[f64::INFINITY; 70], &[2.0]].concat());
        // On a GPU, so few results of `convolve` do not reach the template.
        let got = slid(&ones, &weights.roll(1, 0)?, PadMode::Constant(0.into()), Omitted::Outside)?;
        assert_eq!(got.to_vec_as::<f64>()?, [&[f64::INFINITY; 69][..], &[3.0]].concat());
    }
    Ok(())
}

fn sharpened(
    device: Device,
    dtype: DType,
    window: &[usize],
    beyond: PadMode,
) -> Result<[Array; 2]> {
    let (x, weights) = (pattern(device, &[20, 30], dtype, 1), pattern(device, window, dtype, 2));
    let result = &x * 2 - slid(&(&x + 1), &weights, beyond, Omitted::ZeroWeights)?;
    Ok([result, x])
}

#[test]
fn the_work_on_both_sides_takes_no_launch() -> Result<()> {
    for device in support::devices() {
        let [result, x] = sharpened(device, DType::F32, &[3, 4], PadMode::Wrap)?;
        assert_eq!(launches(device, || result.eval()), 1);
        let want =
            by_a_loop(&(&x + 1), &pattern(device, &[3, 4], DType::F32, 2), PadMode::Wrap, true)?;
        assert_eq!((x * 2 - result).to_vec_as::<f64>()?, want);
    }
    Ok(())
}

#[test]
fn the_template_compiles_with_nvrtc() {
    crate::nvrtc::compiles(5, |device| {
        for (number, beyond) in MODES.into_iter().enumerate() {
            let (dtype, window) = [(DType::F32, [9, 1]), (DType::F64, [2, 9])][number % 2];
            sharpened(device, dtype, &window, beyond)?[0].eval()?;
        }
        Ok(())
    });
}
