//! Reductions that share a kernel: over rows that stay on chip, in one pass, and unrolled.

use gpuarray::{Array, Axes, DType, Device, Result, Stats, s};

use crate::rigged::rigged;
use crate::support::{
    self, assert_identical, count, devices, is_simulator, is_slow_to_compile, launches, pattern,
};

fn unfused() -> Device {
    support::unfused_cpu()
}

fn softmax(x: &Array) -> Result<Array> {
    let e = (x - x.max(Axes::keep(-1))?).exp();
    Ok(&e / e.sum(Axes::keep(-1))?)
}

fn layer_norm(x: &Array, gain: &Array) -> Result<Array> {
    let (mean, variance) = (x.mean(Axes::keep(-1))?, x.var(Axes::keep(-1), 0)?);
    Ok(gain * (x - mean) / (variance + 1e-5).sqrt() + 1)
}

/// Three passes, each of which needs the one before, with exact results.
fn exact_chain(x: &Array) -> Result<Array> {
    let lowered = x - x.max(Axes::keep(-1))?;
    let shifted = &lowered + lowered.sum_as(Axes::keep(-1), x.dtype())?;
    Ok(&shifted * 2 + (&shifted * x).argmin(Axes::keep(-1))?.astype(x.dtype()))
}

#[track_caller]
fn assert_close(got: &Array, want: &Array, tolerance: f64) {
    assert_eq!(got.shape(), want.shape());
    let [got, want] = [got, want].map(|array| array.astype(DType::F64).to_vec::<f64>().unwrap());
    for (got, want) in got.into_iter().zip(want) {
        assert!((got - want).abs() <= tolerance * want.abs().max(1e-2), "{got} is not {want}");
    }
}

#[test]
fn softmax_and_layer_norm_read_their_input_once() -> Result<()> {
    let reference = unfused();
    let wide = |shape: &[usize], seed| pattern(reference, shape, DType::F64, seed);
    for device in devices() {
        let (x, gain) =
            (pattern(device, &[2, 3, 100], DType::F32, 1), pattern(device, &[100], DType::F32, 2));
        let moved = |y: &Array| count(device, Stats::bytes_moved, || y.eval());
        let y = softmax(&x)?;
        assert_eq!(moved(&y), 2 * 2400);
        assert_close(&y, &softmax(&wide(&[2, 3, 100], 1))?, 2e-6);
        let y = layer_norm(&x, &gain)?;
        assert_eq!(moved(&y), 2 * 2400 + 400);
        assert_close(&y, &layer_norm(&wide(&[2, 3, 100], 1), &wide(&[100], 2))?, 5e-5);
    }
    Ok(())
}

#[test]
fn many_long_rows_may_take_two_exponentials() -> Result<()> {
    for (rows, kernels) in [(2, 2), (128, 1)] {
        let x = pattern(support::like_a_gpu("cpu"), &[rows, 30_000], DType::F32, 1);
        let shifted = &x - x.max(Axes::keep(-1))?;
        let log_total = shifted.exp().sum(Axes::keep(-1))?.log();
        let y = (shifted - log_total).exp() / 3;
        assert_eq!(gpuarray::explain(&[y])?.kernels().len(), kernels);
    }
    Ok(())
}

#[test]
fn many_rows_may_be_twice_as_long() -> Result<()> {
    let centred = |x: &Array| Ok::<_, gpuarray::Error>(x - x.max(Axes::keep(-1))?);
    for device in devices().into_iter().filter(|it| !is_slow_to_compile(it) && !is_simulator(it)) {
        for (shape, is_one) in
            [([127, 32_769], false), ([128, 50_257], true), ([128, 65_537], false)]
        {
            let x = pattern(device, &shape, DType::F32, 1);
            let got = centred(&x)?;
            assert_eq!(launches(device, || got.eval()) == 1, is_one, "{shape:?} on {device}");
            assert!(got.to_bytes()? == centred(&x.to_device(unfused())?)?.to_bytes()?, "{shape:?}");
        }
    }
    Ok(())
}

#[test]
fn rows_of_every_size_class_are_exact() -> Result<()> {
    for device in devices() {
        let lengths: &[usize] = match () {
            () if is_slow_to_compile(&device) => &[700],
            () if is_simulator(&device) => &[2, 3, 5, 32, 33, 257, 900],
            () => &[2, 3, 4, 5, 9, 32, 33, 256, 257, 768, 769, 1024, 4097, 16384, 16385, 40000],
        };
        for &length in lengths {
            let shape = [if length < 100 { 70 } else { 3 }, length];
            let got = exact_chain(&pattern(device, &shape, DType::I32, 1))?;
            let launches = launches(device, || got.eval());
            assert_eq!(launches == 1, length <= 16384, "{launches} launches at {length}");
            let want = exact_chain(&pattern(unfused(), &shape, DType::I32, 1))?;
            assert_identical(&got, &want, &format!("rows of {length}"));
        }
    }
    Ok(())
}

#[test]
fn rows_may_have_any_dtype_and_layout() -> Result<()> {
    type View = fn(Array) -> Result<Array>;
    let views: [View; 3] = [Ok, |x| x.index(s![..;-1, 1.., ..;2]), |x| x.permute_dims([1, 0, 2])];
    let centred = |x: &Array, axes: &[isize]| {
        Ok::<_, gpuarray::Error>(x - x.sum_as(Axes::keep(axes), x.dtype())?)
    };
    for device in devices().into_iter().filter(|device| !is_slow_to_compile(device)) {
        let dtypes = [DType::U8, DType::F16, DType::I64, DType::ComplexF32];
        for (dtype, (view, axes)) in dtypes.into_iter().cycle().zip(
            views
                .into_iter()
                .flat_map(|view| [(view, &[2][..]), (view, &[1, 2]), (view, &[0, 1, 2])]),
        ) {
            let got = centred(&view(pattern(device, &[3, 4, 10], dtype, 1))?, axes)?;
            assert_eq!(launches(device, || got.eval()), 1);
            let want = centred(&view(pattern(unfused(), &[3, 4, 10], dtype, 1))?, axes)?;
            assert_identical(&got, &want, &format!("{dtype} over {axes:?}"));
        }
    }
    Ok(())
}

#[test]
fn a_row_kernel_stores_the_totals_that_are_held_and_can_work_in_place() -> Result<()> {
    for device in devices() {
        let mut x = device.from_slice(&[1f32, 5.0, 2.0, 0.0, -1.0, -3.0])?.reshape((2, 3))?;
        let greatest = x.max(Axes::keep(1))?;
        x -= &greatest;
        let before = device.stats().bytes_in_use();
        assert_eq!(launches(device, || x.eval().and(greatest.eval())), 1);
        assert_eq!(device.stats().peak_bytes(), 2 * before, "only the totals need a buffer");
        assert_eq!(x.to_vec::<f32>()?, [-4.0, 0.0, -3.0, 0.0, -1.0, -3.0]);
        assert_eq!(greatest.to_vec::<f32>()?, [5.0, 0.0]);
    }
    Ok(())
}

#[test]
fn a_total_that_needs_another_reads_the_rows_once() -> Result<()> {
    let log_sum_exp = |x: &Array| {
        let greatest = x.max(Axes::keep(1))?;
        Ok::<_, gpuarray::Error>((x - &greatest).exp().sum(Axes::keep(1))?.log() + greatest)
    };
    for device in devices() {
        let got = log_sum_exp(&pattern(device, &[5, 40], DType::F32, 1))?;
        assert_eq!(count(device, Stats::bytes_moved, || got.eval()), 800 + 20);
        assert_close(&got, &log_sum_exp(&pattern(unfused(), &[5, 40], DType::F64, 1))?, 1e-6);
    }
    Ok(())
}

#[test]
fn a_variance_within_a_row_is_accurate_beside_a_large_mean() -> Result<()> {
    for device in devices() {
        let steps = (0..60).map(|i| 1.6e7 + (i % 3) as f32);
        let special = [7.3, f32::INFINITY, f32::NAN]
            .into_iter()
            .flat_map(|x| [7.3; 59].into_iter().chain([x]));
        let x = device.from_slice(&steps.chain(special).collect::<Vec<_>>())?.reshape((4, 60))?;
        let spread = x.var(Axes::keep(1), 0)?.broadcast_to([4, 60])?.copy();
        assert_eq!(launches(device, || spread.eval()), 1);
        let got = spread.index(s![.., 9])?.to_vec::<f32>()?;
        assert!((got[0] - 2.0 / 3.0).abs() < 1e-5 && got[1] == 0.0, "{got:?} on {device}");
        assert!(got[2].is_nan() && got[3].is_nan(), "{got:?} on {device}");
    }
    Ok(())
}

#[test]
fn reductions_of_one_input_share_a_pass() -> Result<()> {
    for device in devices() {
        let [x, reference] = [device, unfused()].map(|on| pattern(on, &[30, 20], DType::F32, 1));
        let range = x.max(0)? - x.min(0)?;
        assert_eq!(count(device, Stats::bytes_moved, || range.eval()), 2400 + 80);
        assert_identical(&range, &(reference.max(0)? - reference.min(0)?), "the range");

        // Nothing joins these but their input.
        let apart =
            |x: &Array| Ok::<_, gpuarray::Error>([x.argmin(1)?, x.min(1)?, x.square().sum(1)?]);
        let got = apart(&x)?;
        assert_eq!(launches(device, || got.iter().try_for_each(Array::eval)), 1);
        got.iter().zip(apart(&reference)?).for_each(|(a, b)| assert_identical(a, &b, "a total"));
    }
    Ok(())
}

#[test]
fn nothing_is_evaluated_for_the_sake_of_a_shared_pass() -> Result<()> {
    for device in devices() {
        let x = pattern(device, &[30, 20], DType::I32, 1);
        let weighted = (&x * x.index(s![0])?.cumulative_max(0)?).max(1)?;
        let plain = x.max(1)?;
        assert_eq!(launches(device, || plain.eval()), 1);
        assert_eq!(launches(device, || weighted.eval()), 2);
    }
    Ok(())
}

#[test]
fn all_pairs_in_a_few_dimensions_are_never_stored() -> Result<()> {
    let forces = |at: &Array| {
        let delta = at.index(s![None, .., ..])? - at.index(s![.., None, ..])?;
        let strength = delta.square().sum_as(-1, at.dtype())? % 7;
        (delta * strength.expand_dims(2)?).sum_as(1, at.dtype())
    };
    let nearest = |at: &Array| {
        let delta = at.index(s![.., None, ..])? - at.index(s![..9])?;
        delta.square().sum(2)?.argmin(1)
    };
    for device in devices() {
        for dimensions in if is_slow_to_compile(&device) { 3..=3 } else { 2..=9 } {
            let [at, reference] =
                [device, unfused()].map(|on| pattern(on, &[40, dimensions], DType::I32, 1));
            for work in [forces, nearest] {
                let got = work(&at)?;
                assert_eq!(launches(device, || got.eval()), if dimensions <= 8 { 1 } else { 2 });
                assert_identical(&got, &work(&reference)?, &format!("{dimensions} dimensions"));
            }
        }
    }
    Ok(())
}

#[test]
fn a_short_sum_that_is_computed_again_has_the_same_bits() -> Result<()> {
    for device in devices().into_iter().filter(|device| !is_slow_to_compile(device)) {
        let at = pattern(device, &[30, 4], DType::F32, 1) / 7 + 0.1;
        at.eval()?;
        let distances = (at.index(s![.., None, ..])? - at.flip(1)?).square().sum(2)?;
        let least = distances.min(1)?.to_vec::<f32>()?;
        let stored = distances.to_vec::<f32>()?;
        let least_stored =
            stored.chunks(30).map(|row| row.iter().copied().fold(f32::MAX, f32::min));
        assert_eq!(least, least_stored.collect::<Vec<_>>());
    }
    Ok(())
}

#[test]
fn rows_work_in_small_groups() -> Result<()> {
    for id in support::device_ids().iter().filter(|id| *id != "cpu") {
        let (device, _) = rigged(id, |info| (info.max_group_size, info.local_memory) = (16, 256));
        for length in if is_slow_to_compile(&device) { &[][..] } else { &[100, 1500] } {
            let [got, want] = [device, unfused()]
                .map(|on| exact_chain(&pattern(on, &[2, *length], DType::I32, 1)));
            assert_identical(&got?, &want?, &format!("rows of {length}"));
        }
    }
    Ok(())
}

#[test]
fn row_kernels_compile_for_cuda() {
    crate::nvrtc::compiles(3, |device| {
        softmax(&device.empty((9, 32768), DType::F16)?)?.eval()?;
        exact_chain(&device.empty((1usize << 31, 3), DType::I16)?)?.eval()?;
        layer_norm(&device.empty((9, 1000), DType::F64)?, &device.empty(1000, DType::F64)?)?.eval()
    });
}
