//! Sums and products are regrouped to run in parallel, and must keep what a plain loop gives: a
//! running sum never falls, and a product stays in range.

use gpuarray::random::Generator;
use gpuarray::{Along, Array, Complex, DType, Device, Result, s};

use crate::rigged::rigged;
use crate::support::{self, is_simulator, is_slow_to_compile};

/// Each device, and each GPU again as one whose groups cannot wait for each other.
fn devices() -> Vec<Device> {
    let compiling = support::device_ids().iter().filter(|id| id.starts_with("cuda"));
    let never_waiting = compiling.map(|id| rigged(id, |info| info.groups_may_wait = false).0);
    support::devices().into_iter().chain(never_waiting).collect()
}

/// Shapes as `[lines, length]`, from one tile to many levels of them.
fn shapes(device: Device) -> &'static [[usize; 2]] {
    match (is_simulator(&device), is_slow_to_compile(&device)) {
        (true, _) => &[[1, 9001], [3, 700]],
        (_, true) => &[[1, 300_001]],
        _ if device.info().is_gpu => {
            &[[900, 7], [40, 300], [3, 140_001], [1, 9001], [300, 4099], [1, 20_000_003]]
        }
        _ => &[[900, 7], [40, 300], [3, 140_001], [1, 600_001]],
    }
}

/// The lines of `a` as rows, and again as columns in memory.
fn both_ways(a: &Array) -> [Array; 2] {
    [a.view(), a.transpose().copy().transpose()]
}

#[test]
fn a_running_sum_of_weights_never_falls_and_a_zero_leaves_it() -> Result<()> {
    for device in devices() {
        let dtypes =
            if device.info().is_gpu { &[DType::F32, DType::F64][..] } else { &[DType::F32] };
        for (&shape, &dtype) in
            shapes(device).iter().flat_map(|s| dtypes.iter().map(move |d| (s, d)))
        {
            let drawn = Generator::new(support::cpu(), 1).random(shape, dtype)?;
            // Tiny weights meet large totals, where the order of rounding shows most.
            let weights = drawn.lt(0.5).select(0, drawn.lt(0.7).select(&drawn * 1e-6, &drawn));
            let host = weights.astype(DType::F64).to_vec::<f64>()?;
            for weights in both_ways(&weights.to_device(device)?) {
                for (along, lag) in [(Along::from(1), 0), (Along::exclusive(1), 1)] {
                    let totals =
                        weights.cumulative_sum(along)?.astype(DType::F64).to_vec::<f64>()?;
                    let is_wrong = |&i: &usize| {
                        let step = totals[i] - totals[i - 1];
                        i % shape[1] > 0 && (step < 0.0 || host[i - lag] == 0.0 && step != 0.0)
                    };
                    let wrong = (1..totals.len()).find(is_wrong);
                    assert_eq!(wrong, None, "{weights:?} {:?} {along:?}", weights.strides());
                    let last: f64 = host[..shape[1] - lag].iter().sum();
                    assert!((totals[shape[1] - 1] - last).abs() <= 1e-5 * last);
                }
            }
        }
    }
    Ok(())
}

/// Powers of two, whose running products a loop keeps in range and a tree does not.
fn factors(pattern: usize, length: usize) -> Vec<f32> {
    let factor = |i: usize| match pattern {
        0 => {
            if i.is_multiple_of(2) {
                1024.0
            } else {
                1.0 / 1024.0
            }
        }
        1 => {
            if i == 0 {
                0.0
            } else {
                1024.0
            }
        }
        // Down to 2^-100, and then to and fro between that and 2^100.
        _ => {
            if ((i + 5) / 10).is_multiple_of(2) {
                2f32.powi(-20)
            } else {
                2f32.powi(20)
            }
        }
    };
    (0..length).map(factor).collect()
}

fn running(factors: &[f32]) -> Vec<f32> {
    let step = |total: &mut f32, factor: &f32| Some(*total * factor).inspect(|next| *total = *next);
    factors.iter().scan(1.0, step).collect()
}

#[test]
fn products_stay_in_range_where_a_loop_does() -> Result<()> {
    for device in devices() {
        for (number, &[lines, length]) in shapes(device).iter().enumerate() {
            for pattern in (0..3).filter(|&p| device.info().is_gpu || p == 2 - number % 3) {
                let line = factors(pattern, length);
                let want = running(&line);
                let a = device.from_slice(&line)?.broadcast_to([lines, length])?.copy();
                for a in both_ways(&a) {
                    let what = format!("pattern {pattern} in {a:?} {:?}", a.strides());
                    assert!(a.prod(1)?.to_vec::<f32>()? == vec![want[length - 1]; lines], "{what}");
                    assert!(a.cumulative_prod(1)?.to_vec::<f32>()? == want.repeat(lines), "{what}");
                }
            }
        }
    }
    Ok(())
}

#[test]
fn products_of_every_inexact_dtype_carry_their_exponent_apart() -> Result<()> {
    for device in support::devices().into_iter().filter(|device| !is_slow_to_compile(device)) {
        for dtype in [DType::F16, DType::BF16, DType::F64, DType::ComplexF32, DType::ComplexF64] {
            for pattern in 0..2 {
                let line = factors(pattern, 5001);
                let want: Vec<_> =
                    running(&line).into_iter().map(|x| Complex::new(x, 0.0)).collect();
                let a = device.from_slice(&line)?.astype(dtype);
                let read = |x: Array| x.astype(DType::ComplexF32).to_vec::<Complex<f32>>();
                assert_eq!(read(a.prod(0)?)?, want[5000..], "{a:?}");
                assert!(read(a.cumulative_prod(0)?)? == want, "{a:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn short_products_and_special_factors_are_the_loops() -> Result<()> {
    let (huge, tiny, inf) = (2f32.powi(100), 2f32.powi(-100), f32::INFINITY);
    let lines: [&[f32]; 9] = [
        &[tiny, huge, huge],
        &[tiny, huge, huge, tiny],
        &[huge, tiny, tiny, huge],
        &[0.0, huge, huge, huge],
        &[tiny, huge, huge, tiny, tiny, huge],
        &[-0.0, huge, huge, huge, huge, huge],
        &[inf, tiny, tiny, tiny, -tiny, tiny],
        &[1.0, 0.0, 2.0, 3.0, inf, 1.0],
        &[f32::from_bits(1), huge, huge, 1.0, -2.0, 1.0],
    ];
    let bits = |x: &[f32]| Vec::from_iter(x.iter().map(|x| (!x.is_nan()).then(|| x.to_bits())));
    for device in support::devices().into_iter().filter(|device| !is_slow_to_compile(device)) {
        for line in lines {
            let want = running(line);
            for rows in [1, 300] {
                let a = device.from_slice(line)?.broadcast_to([rows, line.len()])?.copy();
                for a in both_ways(&a) {
                    let got = a.prod(1)?.to_vec()?;
                    assert_eq!(bits(&got[..1]), bits(&want[line.len() - 1..]), "{line:?} {a:?}");
                    let got = a.cumulative_prod(1)?.to_vec()?;
                    assert_eq!(bits(&got[..line.len()]), bits(&want), "{line:?} {a:?}");
                }
            }
        }
    }
    Ok(())
}

#[test]
fn repeated_factors_at_one_index_join_the_element_in_range() -> Result<()> {
    for device in support::devices().into_iter().filter(|device| !is_slow_to_compile(device)) {
        let a = device.from_slice(&[2f32.powi(120), 2f32.powi(-120), 0.0, 3.0])?;
        let places = device.arange(0, 720, 1, DType::I64)? % 3;
        let halves_first = places.eq(0).select(0.5, 2.0).astype(DType::F32);
        a.at(s![&places]).mul(&halves_first)?;
        assert_eq!(a.to_vec::<f32>()?, [2f32.powi(-120), 2f32.powi(120), 0.0, 3.0]);
        a.at(s![&places]).div(&halves_first)?;
        assert_eq!(a.to_vec::<f32>()?, [2f32.powi(120), 2f32.powi(-120), 0.0, 3.0]);
    }
    Ok(())
}

#[test]
fn scaled_products_compile_for_cuda() {
    crate::nvrtc::compiles(6, |device| {
        for dtype in [DType::F32, DType::ComplexF64] {
            let a = device.empty((300, 40_000), dtype)?;
            for axis in 0..2 {
                a.prod(axis)?.eval()?;
                a.cumulative_prod(axis)?.eval()?;
            }
        }
        Ok(())
    });
}
