//! What is fused, stored and compiled, seen through a device's counters.

use gpuarray::{Array, Axes, DType, Device, PadMode, Result, Stats, s};

use crate::support::{self, count, launches, pattern};

const N: usize = 1024;
const BYTES: u64 = 4 * N as u64;

fn vector(device: Device, seed: u64) -> Array {
    pattern(device, &[N], DType::F32, seed)
}

fn bytes_moved(device: Device, work: impl FnOnce() -> Result<()>) -> u64 {
    count(device, Stats::bytes_moved, work)
}

#[test]
fn a_chain_of_operations_is_one_launch() {
    for device in support::devices() {
        let (a, b) = (vector(device, 1), vector(device, 2));
        let chain = || ((&a * &b).abs() + 1.0).sqrt() * 0.5 - &a / (&b * &b + 2.0);
        drop(chain());
        assert_eq!(device.stats().launches(), 0);
        assert_eq!(launches(device, || chain().eval()), 1);
        assert_eq!(bytes_moved(device, || chain().eval()), 3 * BYTES);
        assert_eq!(launches(device, || chain().sum(..)?.eval()), 1);
    }
}

#[test]
fn a_nearby_size_or_a_new_scalar_compiles_nothing() {
    for device in support::compiling_devices() {
        let step = |rows: usize, columns: usize, dt: f64| {
            let a = pattern(device, &[rows, columns], DType::F32, 1);
            let b = a.index(s![1.., 1..])? * dt + a.index(s![..-1, ..-1])?.pow(dt);
            b.at(s![0]).set(dt)?;
            (b.transpose().copy().var(1, 1)? - b.mean(0)?).eval()
        };
        assert!(count(device, Stats::compiles, || step(50, 70, 0.1)) > 0);
        assert_eq!(count(device, Stats::compiles, || step(53, 66, 0.25)), 0, "on {device}");
    }
}

#[test]
fn a_loop_settles_on_a_few_kernels() {
    for device in support::compiling_devices() {
        let (mut a, b) = (vector(device, 1), vector(device, 2));
        let mut run = |steps| {
            for step in 0..steps {
                a = &a * 0.5 + &b * f64::from(step);
            }
            Ok(())
        };
        assert!(count(device, Stats::compiles, || run(100)) <= 2);
        assert_eq!(count(device, Stats::compiles, || run(300)), 0, "on {device}");
    }
}

#[test]
fn without_fusion_each_operation_is_a_launch() {
    let device = support::unfused_cpu();
    let a = vector(device, 1);
    drop((&a * 2 + 1).abs());
    assert_eq!(device.stats().launches(), 3);
}

#[test]
fn a_reader_inlines_through_any_view_that_repeats_little_work() -> Result<()> {
    for device in support::devices() {
        let (a, b) = (
            pattern(device, &[32, 32], DType::ComplexF32, 1),
            pattern(device, &[32], DType::F32, 2),
        );
        let views: [fn(Array) -> Result<Array>; 10] = [
            |t| t.index(s![None, .., None]),
            |t| t.imag().index(s![1..]),
            |t| t.index(s![1.., ..;3]),
            |t| Ok(t.flip(0)?.transpose()),
            |t| t.diagonal(1, 0, 1),
            |t| t.reshape((4, 8, 32))?.index(s![1, 2..]),
            |t| t.reshape(-1)?.index(s![5..;7]),
            |t| t.roll([3, -1], [0, 1])?.roll(40, ..),
            |t| t.pad(&[(2, 70)], PadMode::Reflect)?.index(s![..30, -30..]),
            |t| t.pad(&[(1, 1)], PadMode::Constant(7.into())),
        ];
        for view in &views[..if support::is_slow_to_compile(&device) { 2 } else { views.len() }] {
            let (got, stored) = (view(&a * &b)? + 1, &a * &b);
            assert_eq!(launches(device, || got.eval()), 1);
            stored.eval()?;
            support::assert_identical(&got, &(view(stored)? + 1), "the view");
        }
    }
    Ok(())
}

#[test]
fn a_value_is_recomputed_only_where_that_costs_less_than_storing_it() -> Result<()> {
    let device = support::like_a_gpu("cpu");
    let a = pattern(device, &[1 << 20], DType::F32, 1);
    let kernels = |result: Array| gpuarray::explain(&[result]).unwrap().kernels().len();
    let difference = |t: Array| Ok::<_, gpuarray::Error>(t.index(s![1..])? - t.index(s![..-1])?);
    assert_eq!(kernels(difference(&a * &a)?), 1);
    assert_eq!(kernels(difference(a.exp().sin())?), 2);
    assert_eq!(kernels(&a * (a.index(s![3])? * 2)), 1);
    assert_eq!(kernels(&a * a.index(s![3])?.exp().sin().tanh().cos()), 2);

    // Each step of a stencil would otherwise multiply the work of all the steps before it.
    let smooth = |u: Array| Ok((u.roll(1, 0)? + u.roll(-1, 0)? + &u).tanh());
    let smoothed: Result<Array> = (0..8).try_fold(a.view(), |u, _| smooth(u));
    assert_eq!(kernels(smoothed?), 8);

    // What is stored is the work below a window, and not the window too.
    let smooth = |u: Array| {
        let wide = u.pad(&[(1, 1)], PadMode::Edge)?;
        Ok((wide.index(s![2..])? + wide.index(s![..-2])?).tanh())
    };
    let smoothed: Result<Array> = (0..8).try_fold(a.view(), |u, _| smooth(u));
    assert!(kernels(smoothed?) <= 8);
    Ok(())
}

#[test]
fn a_sample_of_a_large_value_leaves_the_rest_uncomputed() -> Result<()> {
    let device = support::cpu();
    let a = pattern(device, &[1024, 1024], DType::F32, 1);
    let (held, rows) = ((&a * 2 - a.index(s![0])?).abs(), device.from_slice(&[5i64, 900, 5])?);
    let picked = held.index(s![rows, 7])?;
    assert!(bytes_moved(device, || picked.eval()) < 100);
    held.eval()?;
    support::assert_identical(&picked, &held.index(s![rows, 7])?, "the sample");
    Ok(())
}

#[test]
fn filled_arrays_and_ranges_take_no_memory_in_an_expression() {
    let device = support::cpu();
    let ones = device.ones((N, N), DType::F32).unwrap();
    let total =
        (ones.index(s![3]).unwrap() * device.arange(0, N, 1, DType::F32).unwrap()).sum(..).unwrap();
    assert_eq!(bytes_moved(device, || total.eval()), 4);
    assert_eq!(total.item::<f32>().unwrap(), (N * (N - 1) / 2) as f32);
}

#[test]
fn a_value_that_another_needs_is_stored_on_the_way() {
    let device = support::cpu();
    let x = pattern(device, &[32, 32], DType::F32, 1);
    let softmax = {
        let e = x.exp();
        &e / e.sum(Axes::keep(0)).unwrap()
    };
    // One kernel stores `e` while it sums its columns, and the next divides in place.
    assert_eq!(launches(device, || softmax.eval()), 2);
    assert!(device.stats().peak_bytes() < 3 * BYTES as usize);
}

#[test]
fn a_value_that_only_a_handle_holds_is_stored_the_second_time() {
    let device = support::cpu();
    let held = vector(device, 1) + vector(device, 2);
    let moved = [(); 3].map(|()| bytes_moved(device, || held.sum(..)?.eval()) - 4);
    assert_eq!(moved, [2 * BYTES, 3 * BYTES, BYTES]);
}

#[test]
fn an_outer_difference_is_stored_only_the_third_time() {
    let device = support::cpu();
    let a = pattern(device, &[32], DType::F32, 1);
    let outer = a.index(s![.., None]).unwrap() - &a;
    let moved = [(); 4].map(|()| bytes_moved(device, || outer.sum(..)?.eval()) - 4);
    assert_eq!(moved, [128, 128, 128 + BYTES, BYTES]);
}

#[test]
fn a_loop_never_recomputes_its_history() {
    let device = support::cpu();
    let (mut x, mut y, step) = (vector(device, 1), vector(device, 2), vector(device, 3));
    for _ in 0..40 {
        x = &x + &step;
        y += &step;
        assert!(bytes_moved(device, || x.sum(..)?.eval()) <= 3 * BYTES + 4);
        assert_eq!(bytes_moved(device, || y.sum(..)?.eval()), 3 * BYTES + 4);
    }
    // `x` is one step behind at most, so a sum of it stores the step before.
    assert_eq!(bytes_moved(device, || (&x + 1).sum(..)?.eval()), 3 * BYTES + 4);
    assert_eq!(bytes_moved(device, || x.sum(..)?.eval()), BYTES + 4);
}

#[test]
fn updates_in_place_fuse_and_reuse_the_buffer() {
    for device in support::devices() {
        let (mut a, b) = (vector(device, 1), vector(device, 2));
        let peak = device.stats().peak_bytes();
        let update = || {
            a += &b;
            a *= 3;
            a.reshape((32, 32))?.reshape(-1)?.at(s![...]).sub(1)?;
            a.eval()
        };
        assert_eq!(launches(device, update), 1);
        assert_eq!(device.stats().peak_bytes(), peak);
    }
}

#[test]
fn assigning_a_view_to_itself_does_nothing() {
    let device = support::cpu();
    let a = vector(device, 1);
    assert_eq!(launches(device, || a.at(s![5..;2]).set(a.index(s![5..;2])?)), 0);
}

#[test]
fn a_partial_write_needs_a_temporary_only_if_it_overlaps_its_source() {
    let device = support::cpu();
    let a = pattern(device, &[32, 32], DType::F32, 1);
    let elements =
        |write: &dyn Fn() -> Result<()>| bytes_moved(device, || write().and(a.eval())) / 4;
    assert_eq!(elements(&|| a.at(s![1..]).mul(2)), 2 * 31 * 32);
    assert_eq!(elements(&|| a.at(s![..16]).add(a.index(s![16..])? * 2)), 3 * 16 * 32);
    assert_eq!(elements(&|| a.at(s![.., 0]).set(a.index(s![.., 1])?)), 2 * 32);
    assert_eq!(elements(&|| a.at(s![4..8, 4..8]).set(a.index(s![4..8, 8..12])?)), 2 * 16);
    assert_eq!(elements(&|| a.at(s![4..8, 4..8]).set(a.index(s![4..8, 7..11])?)), 4 * 16);
}

#[test]
fn a_partial_write_evaluates_small_readers_and_copies_for_large_ones() {
    let device = support::cpu();
    let a = vector(device, 1);
    let small = a.index(s![..4]).unwrap() * 2;
    assert_eq!(bytes_moved(device, || a.at(s![0]).set(7).and(a.eval())), 2 * 16 + 4);
    let large = [&a * 2, &a * 3];
    assert_eq!(bytes_moved(device, || a.at(s![0]).set(8).and(a.eval())), 2 * BYTES + 4);
    assert_eq!(large[1].to_vec::<f32>().unwrap()[0], 21.0);
    assert_eq!(launches(device, || small.eval()), 0);
}

#[test]
fn long_chains_and_many_inputs_are_cut() {
    let device = support::cpu();
    let mut a = device.from_slice(&[0i64, 1]).unwrap();
    let chain = launches(device, || {
        (0..100_000).for_each(|_| a = &a + 1);
        a.eval()
    });
    assert_eq!(a.to_vec::<i64>().unwrap(), [100_000, 100_001]);
    assert!((100_000 / 128..=100_000 / 120).contains(&chain), "{chain}");

    for device in support::devices() {
        let mut total = device.zeros((3, 2), DType::I32).unwrap();
        for term in 0..700 {
            let term = device.from_slice(&[term; 6]).unwrap().reshape((2, 3)).unwrap();
            total = &total + term.transpose();
        }
        assert_eq!(total.to_vec::<i32>().unwrap(), [699 * 700 / 2; 6]);
        assert!(device.stats().peak_bytes() <= 140 * 256, "{:?}", device.stats());
    }
}

#[test]
fn a_chain_of_single_elements_launches_nothing_on_the_cpu() {
    let device = support::cpu();
    let mut a = device.from_slice(&[0i64, 1]).unwrap().index(s![1]).unwrap();
    let chain = launches(device, || {
        (0..1000).for_each(|_| a = &a + 1);
        a.item::<i64>().map(|total| assert_eq!(total, 1001))
    });
    assert_eq!(chain, 0);
}

#[test]
fn synchronize_computes_what_is_held_but_not_a_spent_outer_difference() {
    let device = support::cpu();
    let a = vector(device, 1);
    let outer = a.index(s![.., None]).unwrap() - &a;
    let (sums, doubled) = (outer.sum(1).unwrap(), &a * 2);
    assert_eq!(launches(device, || device.synchronize()), 2);
    assert_eq!(launches(device, || sums.eval().and(doubled.eval())), 0);
    assert_eq!(device.stats().bytes_in_use() as u64, 3 * BYTES);
}

#[test]
fn arrays_that_are_evaluated_together_share_their_kernel() {
    let device = support::cpu();
    let a = vector(device, 1);
    for by_name in [true, false] {
        let first = &a * 2;
        let second = &first + 1;
        let evaluate =
            || if by_name { gpuarray::eval(&[&first, &second]) } else { device.synchronize() };
        assert_eq!(bytes_moved(device, evaluate), 3 * BYTES);
        support::assert_identical(&first, &(&a + &a), "the first");
    }
}

#[test]
fn debug_never_evaluates() {
    let device = support::cpu();
    let a = vector(device, 1).reshape((2, -1)).unwrap() + 1;
    assert_eq!(format!("{a:?}"), "Array((2, 512), float32, cpu)");
    assert_eq!(device.stats().launches(), 0);
}

#[test]
fn the_consumer_of_a_reduction_or_scan_is_its_store_program() {
    for device in support::devices() {
        let (a, b) =
            (pattern(device, &[32, 32], DType::F32, 1), pattern(device, &[32], DType::F32, 2));
        let of_sums = || Ok((&a + 1).sum(1)? * &b - 2);
        let of_scan = || Ok((&a + 1).cumulative_sum(1)? * &b - &a);
        for (consumer, bytes) in [(&of_sums as &dyn Fn() -> Result<Array>, 256), (&of_scan, 8320)] {
            assert_eq!(launches(device, || consumer()?.eval()), 1);
            assert_eq!(bytes_moved(device, || consumer()?.eval()), BYTES + bytes);
        }
    }
}

#[test]
fn a_reduction_that_outlives_its_consumer_is_not_computed_again() -> Result<()> {
    for device in support::devices() {
        let total = pattern(device, &[32, 32], DType::F32, 1).sum(0)?;
        assert_eq!(launches(device, || (&total * 2).eval()), 1);
        assert_eq!(launches(device, || total.eval()), 0);
    }
    Ok(())
}

#[test]
fn a_copy_of_what_nothing_else_needs_takes_its_buffer() -> Result<()> {
    for device in support::devices() {
        let copy = vector(device, 1).copy();
        assert_eq!(launches(device, || copy.eval()), 0);
        support::assert_identical(&copy, &vector(device, 1), "the copy");
    }
    Ok(())
}

#[test]
fn a_large_array_is_launched_once_its_updates_have_moved_on() -> Result<()> {
    let device = support::cpu();
    let arrays = Vec::from_iter((0..6).map(|seed| pattern(device, &[1 << 18], DType::F32, seed)));
    let update = |array: &Array| (0..20).try_for_each(|_| array.at(s![...]).add(1));
    assert_eq!(launches(device, || arrays.iter().try_for_each(update)), 4);
    assert_eq!(launches(device, || gpuarray::eval(&arrays)), 2);
    Ok(())
}

#[test]
fn a_loop_that_waits_in_each_step_comes_to_launch_its_first_kernel_early() -> Result<()> {
    // Gives the launches while each step is described, and the result.
    let relax = |device: Device, lengths: &[usize]| {
        let (mut u, mut early) = (pattern(device, &[1 << 18], DType::F32, 1), Vec::new());
        for &length in lengths {
            let mut sorted = u.view();
            early.push(launches(device, || {
                sorted = u.sort(0)?;
                u = (0..length).fold(sorted.view(), |u, _| u * 0.5 + 1);
                Ok(())
            }));
            u.max(..)?.item::<f32>()?;
        }
        Ok::<_, gpuarray::Error>((early, u))
    };
    let lengths = [5, 5, 5, 5, 5, 7, 5, 7, 5];
    let (early, got) = relax(support::like_a_gpu("cpu"), &lengths)?;
    assert_eq!(early, [0, 0, 0, 2, 2, 2, 0, 0, 0]);
    let (early, want) = relax(support::cpu(), &lengths)?;
    assert_eq!(early, [0; 9]);
    support::assert_identical(&got, &want, "the result");
    Ok(())
}

#[test]
fn overlapping_views_count_their_bytes_once() {
    let device = support::cpu();
    let a = pattern(device, &[100 * N], DType::F32, 1);
    let moved = |from: isize, to: isize| {
        bytes_moved(device, || (a.index(s![from..])? + a.index(s![..to])?).eval())
    };
    assert_eq!(moved(1, -1), 200 * BYTES - 4);
    assert_eq!(moved(-10, 10), 3 * 40);
}

#[test]
fn explain_runs_nothing_and_foretells_what_does() -> Result<()> {
    let device = support::cpu();
    let x = pattern(device, &[300, 200], DType::F32, 1);
    let result = (&x - x.mean(0)?).abs().sort(1)? * 2;
    let plan = gpuarray::explain(&[&result])?;
    let rows = plan.kernels().iter().map(|kernel| (kernel.name(), kernel.label()));
    let wanted =
        [("reduce", "mean"), ("map", "subtract, abs"), ("sort", "sort"), ("map", "multiply")];
    assert_eq!(Vec::from_iter(rows), wanted);
    assert!(
        plan.kernels()[1].reason().contains("sort") && plan.to_string().starts_with("4 kernels\n")
    );
    assert_eq!(device.stats().launches(), 0);
    assert_eq!(
        bytes_moved(device, || result.eval()),
        plan.kernels().iter().map(|k| k.bytes()).sum::<u64>()
    );
    assert!(gpuarray::explain(&[&result])?.kernels().is_empty());
    Ok(())
}
