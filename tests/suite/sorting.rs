//! Sorts and unique elements: against NumPy, and each path against the CPU.

use gpuarray::QuantileMethod::Lower;
use gpuarray::{Array, DType, Device, Order, Result, s};

use crate::fixture::{self, list};
use crate::outcome::{Mismatches, compare, refusals, sample, upload};
use crate::rigged::rigged;
use crate::support::{self, is_simulator, is_slow_to_compile, pattern};
use crate::templates::{affordable, agree};

#[test]
fn sorts_agree_with_numpy() {
    let (fixture, mut mismatches) = (fixture::load("sorting"), Mismatches::default());
    for device in support::devices().into_iter().filter(|device| !is_slow_to_compile(device)) {
        let most = if is_simulator(&device) { 4 } else { 5 };
        for case in sample(device, list(&fixture["cases"]), most) {
            let a = upload(device, &case["input"]);
            let skipped = usize::from(device.info().id != "cpu");
            for (axis, want) in (0..).zip(list(&case["sorts"])).skip(skipped) {
                let results = [
                    ("sort", a.sort(axis)),
                    ("sort_descending", a.sort_descending(axis - 2)),
                    ("argsort", a.argsort(axis - 2)),
                    ("argsort_descending", a.argsort_descending(axis)),
                ];
                for (name, got) in results {
                    let what = format!("{name} of {} along {axis} on {device}", a.dtype());
                    mismatches.check(what, || compare(got, &want[name]));
                }
            }
        }
    }
    mismatches.assert_none();
}

#[test]
fn unique_elements_agree_with_numpy() -> Result<()> {
    let (fixture, mut mismatches) = (fixture::load("sorting"), Mismatches::default());
    for device in support::devices().into_iter().filter(|device| !is_slow_to_compile(device)) {
        for case in sample(device, list(&fixture["cases"]), 3) {
            let a = upload(device, &case["input"]).copy_in(Order::F);
            let (all, counts, inverse) = (a.unique_all()?, a.unique_counts()?, a.unique_inverse()?);
            let results = [
                ("values", vec![a.unique_values()?, all.values, counts.0, inverse.0]),
                ("indices", vec![all.indices]),
                ("inverse_indices", vec![all.inverse_indices, inverse.1]),
                ("counts", vec![all.counts, counts.1]),
            ];
            for (name, arrays) in results {
                for got in arrays {
                    let what = format!("{name} of {} on {device}", a.dtype());
                    mismatches.check(what, || compare(Ok(got), &case[name]));
                }
            }
        }
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn unique_elements_of_empty_0d_and_long_arrays() -> Result<()> {
    for device in support::devices().into_iter().filter(|device| !is_slow_to_compile(device)) {
        let empty = device.zeros((3, 0), DType::F32)?.unique_all()?;
        let shapes = [&empty.values, &empty.indices, &empty.counts].map(Array::shape);
        assert_eq!((shapes, empty.inverse_indices.shape()), ([&[0][..]; 3], &[3, 0][..]));
        let single = device.zeros((), DType::F32)?.unique_all()?;
        assert_eq!((single.inverse_indices.ndim(), single.counts.to_vec::<i64>()?), (0, vec![1]));
        if device.info().is_gpu {
            agree(device, "a long array", |d| {
                let all = noise(d, [3, 70_001], DType::F32)?.unique_all()?;
                Ok(vec![all.values, all.indices, all.inverse_indices, all.counts])
            });
        }
    }
    Ok(())
}

/// Scrambled bits, in which a float's NaNs are of every kind. Ties and signed zeros abound.
fn noise(device: Device, [lines, length]: [usize; 2], dtype: DType) -> Result<Array> {
    let word = |i: u64| {
        let mixed = i.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        match (mixed >> 20) % 8 {
            0 => mixed & 0x8000_0000_8000_0000,
            1 => mixed | 0x7ff0_0000_7ff0_0000,
            2 => mixed & 0x0100_0100_0001_0001,
            _ => mixed ^ mixed >> 32,
        }
    };
    let words: Vec<_> =
        (0..(lines * length * dtype.itemsize()).div_ceil(16) as u64 * 2).map(word).collect();
    device
        .from_slice(&words)?
        .reinterpret(dtype)?
        .index(s![..lines * length])?
        .reshape((lines, length))
}

/// Compares the bits of the sorted values, and the indices in the other direction.
fn check(device: Device, what: &str, input: &Array) {
    let bytes = |a: Array| a.reinterpret(DType::U8)?.to_vec::<u8>();
    let results = |device| -> Result<_> {
        let a = input.to_device(device)?;
        Ok([bytes(a.sort(1)?)?, bytes(a.argsort_descending(1)?)?])
    };
    let (got, want) = (results(device).unwrap(), results(input.device()).unwrap());
    for (name, (got, want)) in ["sort", "argsort"].iter().zip(got.iter().zip(&want)) {
        let (shape, dtype) = (input.shape(), input.dtype());
        let first_wrong = || got.iter().zip(want).position(|(got, want)| got != want);
        assert!(
            got == want,
            "{name} of {what} {shape:?} {dtype} on {device}: byte {:?}",
            first_wrong()
        );
    }
}

fn check_noise(device: Device, dtype: DType, shapes: &[[usize; 2]]) {
    let cpu = support::cpu();
    shapes.iter().for_each(|&shape| check(device, "noise", &noise(cpu, shape, dtype).unwrap()));
}

#[test]
fn the_cpu_sorts_lines_of_any_length_as_the_standard_library_does() {
    for shape in [[700, 3], [3, 1024], [3, 1025], [1, 65_536], [2, 65_537]] {
        let a = noise(support::cpu(), shape, DType::I16).unwrap();
        let (mut values, mut indices) = (Vec::new(), Vec::new());
        for line in a.to_vec::<i16>().unwrap().chunks(shape[1]) {
            let mut order: Vec<i64> = (0..line.len() as i64).collect();
            order.sort_by_key(|&i| line[i as usize]);
            values.extend(order.iter().map(|&i| line[i as usize]));
            indices.extend(order);
        }
        assert!(a.sort(1).unwrap().to_vec::<i16>().unwrap() == values, "{shape:?}");
        assert!(a.argsort(1).unwrap().to_vec::<i64>().unwrap() == indices, "{shape:?}");
    }
}

/// It sorts keys alone unless a -0.0 or a NaN, however late in the line, would lose its bits.
#[test]
fn the_cpu_sorts_values_as_their_indices_do() -> Result<()> {
    let cpu = support::cpu();
    let bytes = |a: Array| a.reinterpret(DType::U8)?.to_vec::<u8>();
    for &dtype in DType::ALL {
        for shape in [[700, 3], [3, 1025], [1, 65_537]] {
            let few = (noise(cpu, shape, DType::I8)? % 9 - 4).astype(dtype);
            let many = noise(cpu, shape, DType::I16)?.astype(dtype);
            for (a, last) in [(&few, 1.0), (&few, -0.0), (&many, 1.0), (&many, f64::NAN)] {
                a.at(s![-1, -1]).set(cpu.from_slice(&[last])?.astype(dtype))?;
                let sorts = [
                    (a.sort(1)?, a.argsort(1)?),
                    (a.sort_descending(1)?, a.argsort_descending(1)?),
                ];
                for (values, indices) in sorts {
                    let taken = a.take_along_axis(&indices, 1)?;
                    assert!(bytes(values)? == bytes(taken)?, "{dtype} {shape:?} ending in {last}");
                }
            }
        }
    }
    Ok(())
}

/// The devices that both compile and run fast enough for many kernels on large arrays.
fn gpus() -> impl Iterator<Item = Device> {
    support::compiling_devices().into_iter().filter(|device| device.info().is_gpu)
}

#[test]
fn lines_that_fit_a_group_cross_each_threshold() {
    for device in support::compiling_devices().into_iter().filter(|d| !is_slow_to_compile(d)) {
        let shapes = [[3, 1], [257, 4], [9, 5], [5, 9], [2, 56], [2, 57], [1, 129], [3, 700]];
        check_noise(device, DType::F32, &shapes);
        check_noise(device, DType::ComplexF64, &[[3, 20]]);
    }
}

#[test]
fn many_lines_take_longer_runs() {
    for device in gpus() {
        let shapes = [[9001, 128], [9001, 129], [1101, 1025], [1, 2048], [3, 2049], [3, 4096]];
        check_noise(device, DType::F32, &shapes);
        check_noise(device, DType::F16, &[[9, 4096]]);
        check_noise(device, DType::F64, &[[3, 2048], [1101, 1000]]);
        check_noise(device, DType::ComplexF64, &[[3, 2048]]);
    }
}

#[test]
fn long_lines_cross_each_threshold() {
    let shapes =
        [[1, 4097], [3, 6144], [70, 16_383], [70, 16_384], [2, 600_001], [300, 4097], [200, 6144]];
    gpus().for_each(|device| check_noise(device, DType::F32, &shapes));
}

#[test]
fn long_lines_of_narrow_elements_sort() {
    for device in gpus() {
        check_noise(device, DType::I8, &[[2, 4097], [2, 600_000]]);
        check_noise(device, DType::BF16, &[[2, 4097]]);
    }
}

#[test]
fn long_lines_of_8_byte_elements_sort() {
    gpus().for_each(|device| check_noise(device, DType::F64, &[[2, 2049], [2, 350_001]]));
}

#[test]
fn long_lines_of_complex_elements_sort() {
    for device in gpus() {
        check_noise(device, DType::ComplexF32, &[[2, 20_000]]);
        check_noise(device, DType::ComplexF64, &[[3, 2049], [2, 100_001]]);
    }
}

#[test]
fn ordered_and_equal_input_sorts_on_each_path() {
    for device in support::compiling_devices().into_iter().filter(|device| !is_simulator(device)) {
        // A single byte takes one radix pass, and so the fewest kernels.
        let dtype = if is_slow_to_compile(&device) { DType::I8 } else { DType::F32 };
        for shape in [[2, 1000], [2, 4097], [2, 70_001]] {
            let scrambled = noise(support::cpu(), shape, dtype).unwrap();
            let sorted = scrambled.sort(1).unwrap();
            check(device, "noise", &scrambled);
            check(device, "sorted", &sorted);
            check(device, "reversed", &sorted.flip(1).unwrap().copy());
            check(device, "equal", &sorted.zeros_like().unwrap());
        }
    }
}

#[test]
fn bytes_that_never_vary_may_be_skipped() -> Result<()> {
    let never_waiting = support::device_ids().iter().filter(|id| id.starts_with("cuda"));
    let never_waiting = never_waiting.map(|id| rigged(id, |info| info.groups_may_wait = false).0);
    let devices = support::compiling_devices().into_iter().filter(|device| !is_simulator(device));
    let bits = noise(support::cpu(), [2, 4500], DType::I64)?;
    for device in devices.chain(never_waiting) {
        for mask in [0, 0xff, 0xff00, 0xff_ffff, 0xff00_ff00, 0x7f00_00ff_00ff_0000, -1_i64] {
            let kept = &bits & mask;
            check(device, &format!("bits {mask:x}"), &kept);
            check(device, &format!("bits {mask:x} about 0"), &(&kept - mask / 2));
            // Lines may differ in which bytes vary.
            kept.at(s![0]).set(bits.index(s![0])? & 0xff_0000_0000_i64)?;
            check(device, &format!("bits {mask:x} in one line"), &kept);
        }
        for dtype in [DType::I32, DType::F32].into_iter().filter(|_| device.info().is_gpu) {
            check(device, "small numbers", &(&bits % 100 - 50).astype(dtype));
        }
    }
    Ok(())
}

#[test]
fn a_few_ranks_are_those_of_a_sort() -> Result<()> {
    let q = [0.0, 0.01, 0.5];
    for device in support::compiling_devices() {
        let is_quick = device.info().is_gpu && !is_simulator(&device);
        let all = [DType::F32, DType::F64, DType::F16, DType::I8, DType::U16, DType::I64];
        let dtypes = all[..if is_quick { all.len() } else { 1 }].iter();
        for &dtype in dtypes.filter(|&&dtype| dtype != DType::F64 || device.info().has_f64) {
            for shape in affordable(device, &[[2, 4099], [1, 32_769], [2, 32_768], [3, 400_001]]) {
                let scrambled = noise(support::cpu(), shape, dtype)?;
                let numbers = scrambled.isnan().select(1, &scrambled);
                // Here the keys that match all lie in one group's stretch.
                let sorted = numbers.sort(1)?;
                let inputs = [sorted, numbers.zeros_like()?, numbers, scrambled];
                for input in &inputs[..if is_simulator(&device) { 1 } else { inputs.len() }] {
                    let picks = |a: &Array| -> Result<_> {
                        Ok([a.quantiles(&q, 1, Lower)?, a.quantile(0.7, 1, Lower)?])
                    };
                    let got = picks(&input.to_device(device)?)?;
                    for (got, want) in got.iter().zip(picks(input)?) {
                        let got = got.to_device(want.device())?;
                        let agree = got.eq(&want) | (got.isnan() & want.isnan());
                        assert!(agree.all(..)?.item::<bool>()?, "{input:?} on {device}");
                    }
                }
            }
        }
        let zeros = device.full(5001, -0.0, DType::F32)?.copy().quantile(0.5, 0, Lower)?;
        assert!(zeros.signbit().item::<bool>()?);
    }
    Ok(())
}

/// With no compute units to fill, a group walks over several tiles, and short lines take long runs.
#[test]
fn a_small_device_sorts() {
    for id in support::device_ids().iter().filter(|id| *id != "cpu") {
        let (device, _) = rigged(id, |info| {
            (info.max_group_size, info.local_memory, info.compute_units) = (256, 16 << 10, 0);
        });
        if !is_slow_to_compile(&device) {
            check_noise(device, DType::I16, &[[2, 2049]]);
            check_noise(device, DType::F32, &[[3, 130]]);
        }
        if device.info().is_gpu {
            check_noise(device, DType::ComplexF64, &[[2, 100], [2, 5000]]);
        }
    }
}

#[test]
fn any_layout_sorts_as_its_copy_does() -> Result<()> {
    let views = |device| -> Result<[Array; 2]> {
        let a = pattern(device, &[3, 17, 32], DType::I16, 1);
        let row = a.index(s![0, 0])?.broadcast_to((2, 3, 32))?;
        Ok([(a * 3).index(s![..;-1, .., ..;2])?.permute_dims([2, 0, 1])?, row])
    };
    for (view, axis) in views(support::cpu())?.iter().flat_map(|v| [(v, 0), (v, 1), (v, 2)]) {
        let rows = view.moveaxis(axis, -1)?.copy_in(Order::C);
        let indices = view.argsort(axis)?;
        assert!(indices.flags().is_c_contiguous());
        assert_eq!(
            indices.moveaxis(axis, -1)?.to_vec::<i64>()?,
            rows.argsort(-1)?.to_vec::<i64>()?
        );
        assert_eq!(
            view.sort(axis)?.moveaxis(axis, -1)?.to_vec::<i16>()?,
            rows.sort(-1)?.to_vec::<i16>()?
        );
    }
    for device in support::compiling_devices().into_iter().filter(|d| !is_slow_to_compile(d)) {
        agree(device, "views", |d| {
            let [a, b] = views(d)?;
            Ok(vec![a.sort(0)?, a.argsort(1)?, a.sort(2)?, b.argsort(0)?, b.sort(2)?])
        });
    }
    let columns = pattern(support::cpu(), &[20, 30], DType::F32, 1).transpose();
    assert!(columns.sort(1)?.flags().is_f_contiguous());
    Ok(())
}

#[test]
fn empty_arrays_sort_and_bad_axes_are_refused() -> Result<()> {
    let mut mismatches = Mismatches::default();
    for device in support::devices() {
        let (empty, single) = (device.zeros((0, 30), DType::F32)?, device.zeros((), DType::F32)?);
        for axis in [0, 1] {
            assert_eq!(empty.sort(axis)?.shape(), [0, 30]);
            assert_eq!(empty.transpose().argsort(axis)?.shape(), [30, 0]);
        }
        refusals! { mismatches;
            empty.sort(2) => Axis ["sort", "axis 2", "2 axes"];
            empty.sort_descending(-3) => Axis ["sort_descending", "axis -3"];
            single.argsort(0) => Axis ["argsort", "0 axes"];
            single.argsort_descending(-1) => Axis ["argsort_descending", "axis -1"];
        }
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
#[ignore = "needs a GPU with 32 GB"]
fn lines_beyond_32_bit_indices_sort() -> Result<()> {
    for device in gpus() {
        let n = (1isize << 32) + 5;
        let a = device.full(n, 7, DType::U8)?;
        a.at(s![1]).set(9)?;
        a.at(s![-2]).set(3)?;
        let sorted = a.sort(0)?;
        assert_eq!(sorted.index(s![..2])?.to_vec::<u8>()?, [3, 7]);
        assert_eq!(sorted.index(s![-2..])?.to_vec::<u8>()?, [7, 9]);
        assert_eq!(sorted.sum(..)?.item::<u64>()?, 7 * n as u64 - 2);
        let half = a.index(s![n / 2..])?;
        let (indices, last) = (half.argsort(0)?, half.size() as i64 - 1);
        assert_eq!(indices.index(s![..2])?.to_vec::<i64>()?, [last - 1, 0]);
        assert_eq!(indices.index(s![-2..])?.to_vec::<i64>()?, [last - 2, last]);
        drop((a, sorted, half, indices));
        device.empty_pool();
    }
    Ok(())
}

#[test]
fn sorts_compile_for_cuda() {
    crate::nvrtc::compiles(15, |device| {
        device.empty(1 << 26, DType::F32)?.sort(0)?.eval()?;
        device.empty((1 << 16, 1024), DType::F32)?.argsort(1)?.eval()?;
        device.empty(1 << 20, DType::ComplexF64)?.argsort(0)?.eval()?;
        device.empty((1 << 16, 1024), DType::F32)?.sort(1)?.eval()?;
        device.empty((9, 1000), DType::ComplexF64)?.sort(1)?.eval()?;
        device.empty(1usize << 31, DType::F16)?.argsort(0)?.eval()?;
        device.empty((1 << 16, 1 << 16), DType::U8)?.sort(1)?.eval()?;
        device.empty((1 << 30, 4), DType::U8)?.sort(1)?.eval()
    });
}
