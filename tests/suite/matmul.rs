//! Matrix products: against `tests/fixtures/matmul.py`, and each path against a plain sum on the CPU.

use gpuarray::DType::{self, BF16, Bool, ComplexF32, ComplexF64, F16, F32, F64, I8, I32, I64};
use gpuarray::{Array, Complex, Device, DeviceInfo, Order, Precision, Result, s};

use crate::fixture::{self, list};
use crate::nvrtc;
use crate::outcome::{Mismatches, compare, refusals, sample, upload};
use crate::rigged::rigged;
use crate::support::{self, assert_identical, is_simulator, is_slow_to_compile, pattern};

/// Checks at most so many cases on a GPU, and so many on the simulator.
fn match_numpy(group: &str, [on_gpu, on_simulator]: [usize; 2]) {
    let (fixture, mut mismatches) = (fixture::load("matmul"), Mismatches::default());
    for device in quick_devices() {
        let most = if is_simulator(&device) { on_simulator } else { on_gpu };
        for case in sample(device, list(&fixture[group]), most) {
            let (a, b) = (upload(device, &case["a"]), upload(device, &case["b"]));
            mismatches
                .check(format_args!("{a:?} @ {b:?}"), || compare(a.matmul(&b), &case["want"]));
        }
    }
    mismatches.assert_none();
}

fn quick_devices() -> impl Iterator<Item = Device> {
    support::devices_and_templates().into_iter().filter(|device| !is_slow_to_compile(device))
}

#[test]
fn shapes_match_numpy() {
    match_numpy("shapes", [usize::MAX, 12]);
}

#[test]
fn every_dtype_matches_numpy() {
    match_numpy("dtypes", [23, 8]);
}

#[test]
fn mixed_dtypes_match_numpy() {
    match_numpy("mixed", [12, 3]);
}

#[test]
fn infinities_reach_only_their_own_sums() {
    match_numpy("not_finite", [3, 3]);
}

/// The product of two stacks by elementwise operations on the CPU. Its sums must be exact.
fn expected(a: &Array, b: &Array) -> Result<Array> {
    let (cpu, dtype) = (gpuarray::device("cpu")?, a.dtype());
    let wide = if [F16, BF16].contains(&dtype) { F32 } else { dtype };
    let [a, b] = [a, b].map(|stack| stack.to_device(cpu).unwrap().astype(wide));
    Ok((a.expand_dims(-1)? * b.expand_dims(-3)?).sum_as(-2, wide)?.astype(dtype))
}

/// Equal but for the sign of zero, which depends on the order of the terms.
#[track_caller]
fn assert_equal(got: &Array, want: &Array, what: &str) {
    let [got, want] = [got, want].map(|array| {
        array.eval().unwrap();
        let array = array.to_device(gpuarray::device("cpu").unwrap()).unwrap();
        &array + array.zeros_like().unwrap()
    });
    assert_identical(&got, &want, what);
}

#[track_caller]
fn check(a: &Array, b: &Array) {
    let what = format!("{a:?} {:?} @ {b:?} {:?}", a.strides(), b.strides());
    let got = a.matmul(b).unwrap();
    assert!(got.flags().is_c_contiguous(), "{what}");
    assert_equal(&got, &expected(a, b).unwrap(), &what);
}

/// Noise with imaginary parts if it may have them, and mostly false if it is bool.
fn noise(device: Device, shape: &[usize], dtype: DType, seed: u64) -> Array {
    let part = |seed| pattern(gpuarray::device("cpu").unwrap(), shape, F32, seed);
    let values = match dtype {
        Bool => part(seed).eq(0),
        ComplexF32 | ComplexF64 => part(seed) + part(seed + 2) * Complex::new(0f32, 1.0),
        _ => part(seed),
    };
    values.astype(dtype).to_device(device).unwrap()
}

/// Checks a product of each `[batch, rows, terms, columns]` that `device` can run in good time.
fn check_sizes(device: Device, dtype: DType, sizes: &[[usize; 4]]) {
    let most = if is_simulator(&device) { 9000 } else { usize::MAX };
    for &[batch, m, k, n] in sizes.iter().filter(|size| size.iter().product::<usize>() <= most) {
        check(&noise(device, &[batch, m, k], dtype, 1), &noise(device, &[batch, k, n], dtype, 2));
    }
}

#[test]
fn tiny_matrices_and_vectors_on_both_sides_of_each_threshold() {
    #[rustfmt::skip]
    let sizes = [
        [17, 4, 4, 4], [7, 3, 3, 3], [1, 36, 1, 30], [1, 20, 2, 20], [1, 20, 3, 20], [1, 9, 16, 8],
        [1, 9, 17, 8], [1, 3, 64, 8], [1, 8, 65, 3], [3, 10, 4, 1], [3, 10, 5, 1], [1, 1, 300, 70],
        [1, 4, 63, 4], [1, 4, 64, 4], [1025, 4, 4, 4], [1, 1, 100_000, 1], [40_000, 2, 3, 2],
    ];
    quick_devices().for_each(|device| check_sizes(device, F32, &sizes));
}

#[test]
fn tiles_cover_ragged_edges_and_split_long_sums() {
    #[rustfmt::skip]
    let sizes = [
        [2, 16, 16, 16], [1, 17, 33, 15], [1, 9, 255, 9], [1, 3, 256, 7], [2, 5, 1000, 6],
        [1, 700, 19, 3], [1, 3, 19, 700], [1, 130, 70, 270], [300, 60, 9, 31], [1, 10, 9001, 64],
    ];
    quick_devices().for_each(|device| check_sizes(device, F32, &sizes));
}

#[test]
fn tiles_take_every_kind_of_sum() {
    for device in quick_devices() {
        for dtype in [Bool, I8, I64, F16, ComplexF32, ComplexF64] {
            check_sizes(device, dtype, &[[1, 9, 17, 10], [1, 17, 270, 10], [2, 140, 67, 261]]);
        }
    }
}

/// With one compute unit even a small product gets the largest tiles that the limits allow.
#[test]
fn tiles_shrink_to_the_limits_of_the_device() {
    let limits: [fn(&mut DeviceInfo); 3] = [
        |info| info.compute_units = 1,
        |info| (info.compute_units, info.max_group_size, info.local_memory) = (1, 256, 16 << 10),
        |info| (info.max_group_size, info.has_f64) = (32, false),
    ];
    for id in support::device_ids().iter().filter(|id| *id != "cpu") {
        let devices = limits.into_iter().map(|limit| rigged(id, limit).0);
        for device in devices.filter(|device| !is_slow_to_compile(device)) {
            let side = if is_simulator(&device) { 17 } else { 125 };
            // No library takes integers.
            check(&noise(device, &[side, 11], I32, 1), &noise(device, &[11, side + 2], I32, 2));
        }
    }
}

#[test]
fn large_products_agree_with_the_cpu_in_every_memory_order() -> Result<()> {
    use Order::{C, F};
    let devices = support::devices_and_templates().into_iter();
    for device in devices.filter(|device| device.info().id != "cpu" && !is_simulator(device)) {
        let [m, n] = if device.info().is_gpu { [2040, 2170] } else { [250, 380] };
        let cpu = gpuarray::device("cpu")?;
        let (a, b) = (noise(cpu, &[m, 37], F32, 1), noise(cpu, &[37, n], F32, 2));
        let want = a.matmul(&b)?.to_device(device)?;
        let orders = [(F, F), (F, C), (C, F), (C, C)];
        for (left, right) in &orders[..if is_slow_to_compile(&device) { 1 } else { 4 }] {
            let a = a.to_device(device)?.copy_in(*left);
            let b = b.to_device(device)?.copy_in(*right);
            device.synchronize()?;
            let differs = a.matmul(&b)?.ne(&want).any(..)?;
            assert!(!differs.item::<bool>()?, "{left:?} by {right:?} on {device}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "takes 9 GiB on each device; run with --include-ignored"]
fn more_than_four_billion_outputs() -> Result<()> {
    const SIDE: usize = (1 << 16) + 8;
    for device in support::devices_and_templates().into_iter().filter(|d| d.info().is_gpu) {
        for (dtype, depth) in [(I8, 2), (F16, 8)] {
            let a = noise(device, &[SIDE, depth], dtype, 1);
            let b = noise(device, &[depth, SIDE], dtype, 2);
            let product = a.matmul(&b)?;
            for rows in [0..2, SIDE / 2..SIDE / 2 + 2, SIDE - 2..SIDE] {
                let want = expected(&a.index(s![rows.start..rows.end])?, &b)?;
                assert_equal(&product.index(s![rows.start..rows.end])?, &want, "distant rows");
            }
        }
    }
    Ok(())
}

fn check_layouts(dtype: DType, [m, k, n]: [usize; 3]) -> Result<()> {
    for device in quick_devices() {
        let views = |rows: usize, columns: usize, seed| -> Result<[Array; 7]> {
            let all = noise(device, &[2, 3, 2 * rows, 2 * columns], dtype, seed);
            Ok([
                all.index(s![0, 0, 1..rows + 1, 1..columns + 1])?,
                noise(device, &[3, columns, rows], dtype, seed).swapaxes(1, 2)?,
                all.index(s![.., ..;-1, ..;-2, ..;2])?,
                all.index(s![.., ..1, ..rows, ..columns])?,
                all.index(s![0, 0, 0, ..columns])?.broadcast_to((3, rows, columns))?,
                noise(device, &[columns, rows, 3], dtype, seed).transpose(),
                noise(device, &[2, 3, rows, columns], dtype, seed),
            ])
        };
        let (lefts, rights) = (views(m, k, 1)?, views(k, n, 2)?);
        let pairs = [(0, 0), (1, 1), (2, 4), (3, 1), (4, 5), (5, 2), (6, 0), (0, 6), (1, 3)];
        for (i, j) in pairs.into_iter().take(if is_simulator(&device) { 3 } else { pairs.len() }) {
            check(&lefts[i], &rights[j]);
        }
    }
    Ok(())
}

#[test]
fn tiny_matrices_may_have_any_strides() -> Result<()> {
    check_layouts(F32, [3, 4, 2])?;
    check_layouts(I32, [5, 6, 1])
}

#[test]
fn larger_matrices_may_have_any_strides() -> Result<()> {
    check_layouts(F64, [17, 3, 9])
}

/// Odd strides leave 16-bit matrices off every alignment, and a grid's last axes end at 65535.
#[test]
fn a_library_takes_unaligned_matrices_and_long_batches() -> Result<()> {
    for device in support::devices().into_iter().filter(|device| device.info().is_gpu) {
        for dtype in [F16, BF16, F32] {
            let all = noise(device, &[3, 35, 37], dtype, 1);
            check(&all.index(s![.., 1.., 1..34])?, &all.index(s![.., 1..34, 2..])?);
        }
        let (a, b) = (noise(device, &[66_000, 17, 3], F32, 1), noise(device, &[3, 17], F32, 2));
        let scales = noise(device, &[66_000, 1, 1], F32, 3);
        assert!(!a.matmul(&(&b * &scales))?.ne(a.matmul(&b)? * &scales).any(..)?.item::<bool>()?);
    }
    Ok(())
}

#[test]
fn one_matrix_times_a_stack_of_vectors_is_one_product() -> Result<()> {
    for device in quick_devices() {
        let matrix = noise(device, &[18, 11], F32, 1);
        check(&matrix, &noise(device, &[20, 11, 1], F32, 2));
        check(&noise(device, &[20, 1, 18], F32, 2), &matrix);
    }
    Ok(())
}

#[test]
fn transposed_and_repeated_matrices_are_not_copied() -> Result<()> {
    for device in quick_devices() {
        let (a, b) = (noise(device, &[3, 12, 10], F32, 1), noise(device, &[11, 12], F32, 2));
        let (a, b) = (a.swapaxes(1, 2)?, b.transpose().broadcast_to((3, 12, 11))?);
        device.synchronize()?;
        assert_eq!(support::launches(device, || a.matmul(&b)?.eval()), 1, "{device}");
    }
    Ok(())
}

#[test]
fn templates_fuse_what_comes_before_and_after() -> Result<()> {
    for device in support::compiling_devices() {
        // Each thread on its own, tiles, and tiles whose sums are split.
        let cases = [([30, 3, 5], 1), ([13, 18, 14], 1), ([3, 260, 6], 2)];
        for &([m, k, n], kernels) in &cases[..if is_slow_to_compile(&device) { 1 } else { 3 }] {
            let [a, b, c] = [[m, k], [k, n], [m, n]].map(|shape| noise(device, &shape, I32, 1));
            let want =
                (expected(&(&a + 1), &(2 * &b))? - c.to_device(gpuarray::device("cpu")?)?).abs();
            let product = (&a + 1).matmul(&(2 * &b))?;
            let got = (product - &c).abs();
            let before = device.stats().launches();
            got.eval()?;
            assert_eq!(device.stats().launches() - before, kernels, "{m} x {k} x {n} on {device}");
            assert_equal(&got, &want, "a fused product");
        }
    }
    Ok(())
}

#[test]
fn a_product_may_overwrite_its_own_factor() -> Result<()> {
    for device in quick_devices() {
        for side in [4, 20] {
            let mut a = noise(device, &[side, side], F32, 1);
            let want = expected(&a, &a)? + a.to_device(gpuarray::device("cpu")?)?;
            a += a.matmul(&a)?;
            assert_equal(&a, &want, "a += a @ a");
        }
    }
    Ok(())
}

#[test]
fn nearby_sizes_compile_nothing() -> Result<()> {
    for device in quick_devices() {
        check_sizes(device, I32, &[[1, 11, 10, 13], [5, 3, 3, 3]]);
        let before = device.stats().compiles();
        check_sizes(device, I32, &[[1, 14, 13, 10], [9, 5, 3, 2]]);
        assert_eq!(device.stats().compiles(), before, "{device}");
    }
    Ok(())
}

#[test]
fn only_tf32_drops_bits() -> Result<()> {
    for device in quick_devices() {
        let side = if device.info().is_gpu { 512 } else { 16 };
        // TF32 has no room for the last bit, and every partial sum is exact in f32.
        let x = 1.0 + 0.5f32.powi(13);
        let (a, b) = (device.full((side, side), x, F32)?, device.ones((side, side), F32)?);
        let extremes = |precision| -> Result<[f32; 2]> {
            let mean = a.matmul_with(&b, precision)? / side;
            Ok([mean.min(..)?.item()?, mean.max(..)?.item()?])
        };
        assert_eq!(extremes(Precision::default())?, [x, x], "{device}");
        assert!([[x, x], [1.0, 1.0]].contains(&extremes(Precision::Tf32)?), "{device}");
    }
    Ok(())
}

#[test]
fn long_sums_of_16_bit_floats_are_rounded_once() -> Result<()> {
    for device in quick_devices().filter(|device| !is_simulator(device)) {
        for dtype in [F16, BF16] {
            // The halves nearly cancel, so any partial sum in 16 bits would spoil the total.
            let a = noise(device, &[32, 4096], dtype, 1).abs();
            let b = noise(device, &[4096, 24], dtype, 2).abs();
            b.at(s![2048..]).mul(-1)?;
            check(&a, &b);
        }
    }
    Ok(())
}

#[test]
fn errors_name_both_shapes() -> Result<()> {
    let (cpu, mut mismatches) = (support::cpu(), Mismatches::default());
    let ones = |shape: &[usize]| cpu.ones(shape, I32).unwrap();
    let elsewhere = support::cpu().ones(2, I32)?;
    let long = ones(&[1, 1]).broadcast_to((1usize << 40, 1))?;
    refusals! { mismatches;
        ones(&[2, 3]).matmul(&ones(&[4, 5])) => Shape ["matmul", "(2, 3) and (4, 5)", "3 against 4"];
        ones(&[3]).matmul(&ones(&[2])) => Shape ["matmul", "(3,) and (2,)"];
        ones(&[2, 1, 3]).matmul(&ones(&[4, 3, 1])) => Shape ["matmul", "(2, 1, 3) and (4, 3, 1)", "batch"];
        ones(&[]).matmul(&ones(&[3])) => Shape ["matmul", "() and (3,)", "0-d"];
        long.matmul(&long.transpose()) => Shape ["matmul", "too large"];
        ones(&[2]).matmul(&elsewhere) => Device ["matmul", "to_device"];
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn stacks_may_have_as_many_axes_as_any_array() -> Result<()> {
    let cpu = support::cpu();
    let stack = cpu.ones([vec![1; 62], vec![2, 7]].concat(), I32)?;
    assert_eq!(stack.matmul(&cpu.ones(7, I32)?)?.to_vec::<i32>()?, [7, 7]);
    Ok(())
}

#[test]
fn templates_compile_with_nvrtc() {
    nvrtc::compiles(7, |device| {
        let products = [
            (F32, [1, 8192, 8192, 8192]),
            (F16, [1, 65_536, 64, 65_536]),
            (ComplexF64, [1, 10, 100_000, 64]),
            (I64, [1, 2048, 2048, 2048]),
            (F32, [1 << 22, 4, 4, 4]),
            (Bool, [1 << 28, 3, 5, 3]),
        ];
        products.into_iter().try_for_each(|(dtype, [batch, m, k, n])| {
            device.empty((batch, m, k), dtype)?.matmul(&device.empty((batch, k, n), dtype)?)?.eval()
        })
    });
}
