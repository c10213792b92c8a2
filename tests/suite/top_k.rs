//! Top-k against a stable sort on the host, on both sides of each threshold.

use std::cmp::Ordering;

use gpuarray::{Array, Complex, DType, Device, Order, Scalar, s};

use crate::outcome::{Mismatches, refusals, sample};
use crate::rigged::rigged;
use crate::support::{self, host, identical, pattern};

/// NumPy's sort order.
fn order(a: Scalar, b: Scalar) -> Ordering {
    let real = |a: f64, b: f64| a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()));
    match (a, b) {
        (Scalar::Bool(a), Scalar::Bool(b)) => a.cmp(&b),
        (Scalar::Int(a), Scalar::Int(b)) => a.cmp(&b),
        (Scalar::Float(a), Scalar::Float(b)) => real(a, b),
        (Scalar::Complex(a), Scalar::Complex(b)) => {
            let nans = |z: Complex<f64>| (z.re.is_nan(), z.im.is_nan());
            nans(a).cmp(&nans(b)).then(real(a.re, b.re)).then(real(a.im, b.im))
        }
        _ => unreachable!("an array has one dtype"),
    }
}

#[track_caller]
fn check(array: &Array, k: isize, axis: isize) {
    let (values, indices) = array.top_k(k, axis).unwrap();
    let what = format!("top {k} along {axis} of {array:?}");
    let (mut shape, count) = (array.shape().to_vec(), k.unsigned_abs());
    let length = std::mem::replace(&mut shape[axis as usize], count);
    assert_eq!((values.shape(), indices.shape()), (&shape[..], &shape[..]), "{what}");
    assert_eq!((values.dtype(), indices.dtype()), (array.dtype(), DType::I64), "{what}");

    let by_lines = |a: &Array| {
        host(&a.to_device(gpuarray::device("cpu").unwrap()).unwrap().moveaxis(axis, -1).unwrap())
    };
    let [elements, values, indices] = [array, &values, &indices].map(by_lines);
    for (number, line) in elements.chunks(length).enumerate() {
        let mut sorted: Vec<usize> = (0..length).collect();
        sorted.sort_by(
            |&a, &b| if k > 0 { order(line[b], line[a]) } else { order(line[a], line[b]) },
        );
        for (place, &want) in sorted[..count].iter().enumerate() {
            let at = number * count + place;
            assert_eq!(indices[at], want.into(), "{what}: line {number}, place {place}");
            assert!(identical(values[at], line[want]), "{what}: line {number}, place {place}");
        }
    }
}

/// Lines of each awkward kind in turn, starting with the `first`.
fn awkward(device: Device, [lines, length]: [usize; 2], dtype: DType, first: usize) -> Array {
    let element = |i: usize| {
        let hash = (i as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (hash ^ hash >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32;
        match (first + i / length) % 7 {
            0 => (hash as f64 - 2e9) / 7.0,
            1 => [-0.0, 0.0, 0.0, -0.0, f64::NAN, -1.0][hash as usize % 6],
            2 => (i % length) as f64,
            3 => f64::NAN,
            4 => -((i % length / 3) as f64),
            5 => [f64::INFINITY, -f64::NAN, f64::NEG_INFINITY]
                .get(hash as usize % 300)
                .map_or(2.0, |&x| x),
            _ => 1.0 + (hash % 1000) as f64 * f64::EPSILON,
        }
    };
    let elements: Vec<f64> = (0..lines * length).map(element).collect();
    let on_host = gpuarray::device("cpu").unwrap().from_slice(&elements).unwrap().astype(dtype);
    on_host.reshape((lines, length)).unwrap().to_device(device).unwrap()
}

/// PoCL takes many seconds to compile a kernel that selects, so only one test gives it any.
fn quick_devices() -> impl Iterator<Item = Device> {
    support::devices().into_iter().filter(|device| !support::is_slow_to_compile(device))
}

/// Checks each `(lines, length, k)` that `device` can afford.
fn check_cases(device: Device, dtype: DType, cases: &[(usize, usize, isize)]) {
    let most = if support::is_simulator(&device) { 4500 } else { usize::MAX };
    let cases: Vec<_> = cases.iter().filter(|case| case.0 * case.1 <= most).collect();
    let count = if support::is_slow_to_compile(&device) { 1 } else { cases.len() };
    for (turn, &&(lines, length, k)) in cases.iter().take(count).enumerate() {
        check(&awkward(device, [lines, length], dtype, turn), k, 1);
    }
}

#[test]
fn short_lines_are_a_threads_work() {
    #[rustfmt::skip]
    let cases = [
        (7, 17, -16), (128, 33, 3), (7, 1, 1), (129, 3, -2), (7, 32, 32), (7, 33, -32),
        (128, 1024, -20), (128, 1025, 20), (127, 100, 3), (2, 131, 33), (2, 132, -33),
    ];
    for id in support::device_ids() {
        let (device, _) = rigged(id, |info| info.compute_units = 1);
        check_cases(device, DType::F32, &cases);
        if device.info().is_gpu {
            check_cases(device, DType::F64, &cases);
        }
    }
}

#[test]
fn lines_that_fit_local_memory_are_a_groups_work() {
    #[rustfmt::skip]
    let cases = [
        (2, 511, 64), (2, 513, -64), (2, 513, 65), (16, 50, -1), (7, 1100, -256), (7, 1100, 257),
        (1, 4099, 4), (2200, 260, 5), (7, 32_768, -64), (3, 32_769, 64),
    ];
    support::devices().into_iter().for_each(|device| check_cases(device, DType::F32, &cases));
}

#[test]
fn long_lines_are_split_among_groups() {
    let cases = [(7, 8193, -2000), (1, 300_001, 3000), (2, 150_001, -600)];
    for device in quick_devices() {
        check_cases(device, DType::F32, &cases);
        if device.info().is_gpu {
            check_cases(device, DType::F64, &cases);
            check_cases(device, DType::F32, &[(1, 2_500_011, 10), (1, 400_000, -90_000)]);
        }
    }
}

#[test]
fn small_devices_split_short_lines_too() {
    for id in support::device_ids().iter().filter(|id| *id != "cpu") {
        let (device, _) = rigged(id, |info| (info.max_group_size, info.local_memory) = (32, 2560));
        if !support::is_slow_to_compile(&device) {
            check_cases(device, DType::F32, &[(2, 601, -100), (1, 1501, 70), (1, 1301, -256)]);
            check_cases(device, DType::F64, &[(1, 601, 70), (40, 20, -9)]);
        }
    }
}

#[test]
fn every_dtype_keeps_its_order_and_its_values() {
    for device in quick_devices() {
        let most = if support::is_simulator(&device) { 5 } else { DType::ALL.len() };
        for &dtype in sample(device, DType::ALL, most) {
            let array = match dtype.real_for() {
                Ok(_) => awkward(device, [7, 80], dtype, 0),
                Err(_) => pattern(device, &[2, 80], dtype, 1),
            };
            check(&array, if dtype.itemsize() == 2 { 20 } else { -20 }, 1);
            check(&array, 2, 0);
        }
    }
}

#[test]
fn any_layout_and_axis_and_pending_input_works() {
    for device in quick_devices() {
        let a = pattern(device, &[2, 520, 2], DType::I32, 2);
        let views = [
            (a.view(), 1),
            (&a * a.flip(1).unwrap() + 1, 1),
            (a.copy_in(Order::F), 1),
            (a.index(s![..;-1, 1..;2, ..]).unwrap(), 1),
            (a.transpose(), 0),
            (a.index(s![.., ..1, None, 0]).unwrap().broadcast_to((2, 2, 70)).unwrap(), 2),
            (device.full(300, 7, DType::I32).unwrap(), 0),
        ];
        let most = if support::is_simulator(&device) { 2 } else { views.len() };
        sample(device, &views, most).for_each(|(view, axis)| check(view, -2, *axis));
    }
    let cpu = support::cpu();
    check(&pattern(cpu, &[2, 1100, 3], DType::I16, 3).flip(1).unwrap(), 260, 1);
    for k in [2, 300, 1200] {
        let (values, _) = cpu.zeros((0, 1200), DType::F32).unwrap().top_k(k, -1).unwrap();
        assert_eq!((values.shape(), host(&values)), (&[0, k as usize][..], vec![]));
    }
}

#[test]
fn values_and_indices_come_alone_and_in_any_integer_dtype() {
    let is_quick = |device: &Device| device.info().is_gpu || device.info().id == "cpu";
    for device in support::devices().into_iter().filter(is_quick) {
        let a = awkward(device, [2, 1100], DType::F32, 0);
        for k in [-5, 260, -400, 400] {
            let (values, indices) = a.top_k(k, 1).unwrap();
            support::assert_identical(&a.top_k_values(k, -1).unwrap(), &values, "values");
            let narrow = a.top_k_indices(k, -1, DType::I16).unwrap();
            support::assert_identical(&narrow, &indices.astype(DType::I16), "indices");
        }
    }
}

#[test]
fn a_nan_keeps_its_payload() {
    let bits = [0xffc0_1234u32, 0x8000_0000, 0x7f80_0001, 0];
    for device in support::devices() {
        let a = device.from_slice(&bits.map(f32::from_bits)).unwrap();
        let top = a.top_k_values(4, 0).unwrap().to_vec::<f32>().unwrap();
        assert_eq!(
            Vec::from_iter(top.into_iter().map(f32::to_bits)),
            [0, 2, 1, 3].map(|i| bits[i])
        );
    }
}

#[test]
fn bad_arguments_are_refused() {
    let a = pattern(support::cpu(), &[128, 129], DType::F32, 1);
    assert_eq!(a.top_k_as(1, 0, DType::I8).unwrap().1.dtype(), DType::I8);
    let mut mismatches = Mismatches::default();
    refusals! { mismatches;
        a.top_k(0, 0) => Value ["top_k", "k is 0"];
        a.top_k(129, 0) => Value ["top_k", "129", "128"];
        a.top_k_values(isize::MIN, 1) => Value ["top_k_values", "129"];
        a.top_k(1, 2) => Axis ["top_k", "axis 2"];
        a.index(s![0, 0]).unwrap().top_k(1, 0) => Axis ["top_k", "0 axes"];
        a.top_k_as(1, 1, DType::I8) => Overflow ["top_k", "129"];
        a.top_k_indices(1, 1, DType::F32) => DType ["top_k_indices", "integer"];
        a.top_k_indices(1, 1, DType::Bool) => DType ["top_k_indices", "bool"];
    }
    mismatches.assert_none();
}

#[test]
fn every_template_compiles_for_cuda() {
    crate::nvrtc::compiles(12, |device| {
        for (lines, length, dtype) in [(4096, 1 << 16, DType::F32), (1 << 14, 1 << 18, DType::I64)]
        {
            let a = device.empty((lines, length), dtype)?;
            let flat = a.reshape(-1)?;
            for (array, k, axis) in
                [(&a, 64, 1), (&a, 8, 0), (&flat, 9, 0), (&a.reshape((-1, 32))?, 4, 1)]
            {
                array.top_k(k, axis)?.0.eval()?;
            }
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs a GPU with 6 GiB"]
fn indices_reach_beyond_32_bits() {
    const LENGTH: i64 = (1 << 32) + 1001;
    let has_room = |device: &Device| device.info().is_gpu && device.info().largest_buffer > 5 << 30;
    for device in support::devices().into_iter().filter(has_room) {
        let a = device.zeros(LENGTH as usize, DType::U8).unwrap();
        a.at(s![-1]).set(9).unwrap();
        a.at(s![LENGTH / 2]).set(8).unwrap();
        let indices = a.top_k_indices(4, 0, DType::I64).unwrap();
        assert_eq!(indices.to_vec::<i64>().unwrap(), [LENGTH - 1, LENGTH / 2, 0, 1]);
        a.at(s![LENGTH / 2]).set(0).unwrap();
        let position = a.searchsorted(1, gpuarray::Side::Left).unwrap();
        assert_eq!(position.item::<i64>().unwrap(), LENGTH - 1);
    }
}
