//! Small kernels that share a launch, and loops that settle on a few kernels.

use gpuarray::{Array, DType, Device, Result, Stats, s};

use crate::support::{self, assert_identical, count, launches, pattern};

type Work = fn(Device) -> Result<Vec<Array>>;

/// Checks `work` against eager evaluation, and that it takes at most so many launches.
#[track_caller]
fn check(most: u64, work: Work) -> Result<()> {
    let want = work(support::unfused_cpu())?;
    for device in support::devices() {
        let mut got = Vec::new();
        let launches = launches(device, || {
            got = work(device)?;
            gpuarray::eval(&got)
        });
        // With little room for arguments, a launch has room for fewer steps.
        let has_room = device.info().backend == "cpu" || device.info().max_argument_bytes >= 4096;
        assert!(launches <= if has_room { most } else { 5 * most }, "{launches} on {device}");
        got.iter().zip(&want).for_each(|(got, want)| assert_identical(got, want, "a result"));
    }
    Ok(())
}

#[test]
fn a_run_of_writes_into_elements_is_one_launch() -> Result<()> {
    check(1, |device| {
        let v = pattern(device, &[128], DType::F32, 1);
        (0..100).try_for_each(|i| v.at(s![i]).set(i))?;
        Ok(vec![v])
    })
}

#[test]
fn writes_that_read_earlier_ones_keep_their_order() -> Result<()> {
    check(12, |device| {
        let a = pattern(device, &[16, 700], DType::I32, 1);
        for k in 0..16 {
            for i in k + 1..16 {
                let factor = a.index(s![i, k])? * a.index(s![k, k])?;
                a.at(s![i, k..]).sub(factor * a.index(s![k, k..])?)?;
            }
        }
        Ok(vec![a])
    })
}

#[test]
fn dot_products_join_the_writes_that_they_serve() -> Result<()> {
    check(8, |device| {
        let (a, x) =
            (pattern(device, &[40, 1100], DType::I32, 1), pattern(device, &[1100], DType::I32, 2));
        for i in 0..40 {
            let before = a.index(s![i, ..=i])?.matmul(&x.index(s![..=i])?)?;
            let after = a.index(s![i, i + 1..])?.matmul(&x.index(s![i + 1..])?)?;
            x.at(s![i]).set(before - after)?;
        }
        Ok(vec![x])
    })
}

#[test]
fn independent_work_of_any_shapes_is_one_launch() -> Result<()> {
    check(1, |device| {
        let shapes = [&[100, 130][..], &[7], &[], &[3, 900, 2]];
        Ok(shapes.map(|shape| pattern(device, shape, DType::F32, 1).transpose() * 0.5).into())
    })?;
    check(1, |device| {
        let a = pattern(device, &[5000, 3], DType::I16, 1);
        a.at(s![.., 0]).set(1)?;
        a.at(s![.., 2]).add(a.index(s![.., 1])?)?;
        Ok(vec![a])
    })
}

#[test]
fn results_that_read_one_array_share_its_loads() -> Result<()> {
    let device = support::cpu();
    let [a, b, c] = [1, 2, 3].map(|seed| pattern(device, &[300, 300], DType::F32, seed));
    let moved =
        |work: &dyn Fn() -> Result<()>| count(device, Stats::bytes_moved, work) / (4 * 300 * 300);
    assert_eq!(moved(&|| gpuarray::eval(&[&a + &b, &a - &b])), 4);
    // An array that is updated in place comes along unasked, so that its terms need not be kept.
    c.at(s![...]).add(&a * 2)?;
    assert_eq!(moved(&|| (&a + 1).eval().and(c.eval())), 4);
    Ok(())
}

#[test]
fn a_loop_over_rows_of_any_length_compiles_only_at_its_start() -> Result<()> {
    for device in support::compiling_devices() {
        for length in [50, if support::is_simulator(&device) { 3000 } else { 140_001 }] {
            let (a, want) = (
                pattern(device, &[40, length], DType::U8, 1),
                pattern(support::unfused_cpu(), &[40, length], DType::U8, 1),
            );
            let sweep = |a: &Array, rows: std::ops::Range<usize>| {
                rows.into_iter().try_for_each(|i| a.at(s![i]).add(a.index(s![i - 1])? * 3))?;
                a.eval()
            };
            sweep(&a, 1..20)?;
            assert_eq!(count(device, Stats::compiles, || sweep(&a, 20..40)), 0);
            sweep(&want, 1..40)?;
            assert_identical(&a, &want, "the rows");
        }
    }
    Ok(())
}

#[test]
fn a_loop_whose_branches_depend_on_data_settles_on_a_few_kernels() -> Result<()> {
    let run = |device: Device, size: usize| {
        let (mut x, mut state) = (pattern(device, &[size], DType::F32, 1), 1u64);
        for _ in 0..1500 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            x = if state >> 63 == 0 { x * 0.5 } else { x + 1 };
        }
        x
    };
    for device in support::compiling_devices().into_iter().chain([support::like_a_gpu("cpu")]) {
        for size in [10, if device.info().is_gpu { 140_000 } else { 20 }] {
            let compiles = count(device, Stats::compiles, || {
                assert_identical(&run(device, size), &run(support::cpu(), size), "x");
                Ok(())
            });
            assert!(compiles <= 4, "{compiles} on {device}");
        }
    }
    Ok(())
}

#[test]
fn batches_compile_for_cuda() {
    crate::nvrtc::compiles(6, |device| {
        // The last has offsets beyond 32 bits.
        for (side, dtype) in [(64, DType::F16), (64, DType::ComplexF64), (70_000, DType::U8)] {
            let a = device.empty((side, side), dtype)?;
            (1..4).try_for_each(|i| a.at(s![-i, ..50]).add(a.index(s![i, ..50])?))?;
            a.eval()?;
            (1..4).try_for_each(|i| a.at(s![-i, i]).set(a.index(s![i, ..50])?.max(..)?))?;
            a.eval()?;
        }
        Ok(())
    });
}
