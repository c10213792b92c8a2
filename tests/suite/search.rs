//! `searchsorted` and `isin`.

use gpuarray::{DType, Side, s};

use crate::fixture::{self, list};
use crate::outcome::{Mismatches, compare, refusals, sample, scalar, upload};
use crate::support::{self, pattern};

#[test]
fn every_pair_of_dtypes_agrees_with_numpy() {
    let (fixture, mut mismatches) = (fixture::load("search"), Mismatches::default());
    for device in support::devices() {
        for case in sample(device, list(&fixture["cases"]), 6) {
            let sorted = upload(device, &case["sorted"]);
            let values = case.get("values").map(|values| upload(device, values));
            let what = format!("{values:?} or {} in {sorted:?}", case["scalar"]);
            for (side, name) in [(Side::Left, "left"), (Side::Right, "right")] {
                let found = match &values {
                    Some(values) => sorted.searchsorted(values, side),
                    None => sorted.searchsorted(scalar(&case["scalar"]), side),
                };
                mismatches.check(format!("{name}: {what}"), || compare(found, &case["want"][name]));
            }
            if let Some(values) = values {
                let found = values.isin(sorted.flip(0).unwrap());
                mismatches.check(format!("isin: {what}"), || compare(found, &case["want"]["isin"]));
            }
        }
    }
    mismatches.assert_none();
}

#[test]
fn every_position_is_found_at_any_length_and_stride() {
    for device in support::devices() {
        for &length in sample(device, &[65i64, 0, 1, 2, 3, 63, 64, 4096, 4097], 9) {
            let falling: Vec<i64> = (0..2 * length).rev().collect();
            let evens = device.from_slice(&falling).unwrap().index(s![..;-2]).unwrap();
            let step = 1 + 2 * (length / 100);
            let values = device.arange(-1, 2 * length + 1, step, DType::I64).unwrap();
            let found = evens.searchsorted(&values, Side::Right).unwrap().to_vec::<i64>().unwrap();
            let sought = (-1..2 * length + 1).step_by(step as usize);
            assert_eq!(found, Vec::from_iter(sought.map(|x| (x.div_euclid(2) + 1).min(length))));
        }
    }
}

#[test]
fn a_nearby_length_compiles_nothing() {
    for device in support::compiling_devices() {
        let compiles_after = |length: i32| {
            let sorted = device.from_slice(&Vec::from_iter(0..length)).unwrap();
            let found = sorted.searchsorted(length - 2, Side::Left).unwrap();
            assert_eq!(found.item::<i64>().unwrap(), i64::from(length) - 2);
            device.stats().compiles()
        };
        assert_eq!(compiles_after(1000), compiles_after(1100));
    }
}

#[test]
fn isin_takes_any_shapes_and_a_scalar() {
    let cpu = support::cpu();
    let a = cpu.arange(0, 6, 1, DType::BF16).unwrap().reshape((2, 3)).unwrap().transpose();
    let set = cpu.from_slice(&[5u8, 9, 1, 1]).unwrap().reshape((2, 2)).unwrap();
    let places = |found: gpuarray::Result<gpuarray::Array>| {
        let found = found.unwrap().to_vec::<bool>().unwrap();
        Vec::from_iter((0..found.len()).filter(|&place| found[place]))
    };
    assert_eq!(places(a.isin(&set)), [2, 5]);
    assert_eq!(places(a.isin(3)), [1]);
    assert!(places(a.isin(3.0001)).is_empty());
    assert!(places(a.isin(set.index(s![..0]).unwrap())).is_empty());
    assert_eq!(a.index(s![..0]).unwrap().isin(&set).unwrap().shape(), [0, 2]);
}

#[test]
fn bad_arguments_are_refused() {
    let a = pattern(support::cpu(), &[2, 3], DType::F32, 1);
    let elsewhere = pattern(support::cpu(), &[3], DType::F32, 1);
    let mut mismatches = Mismatches::default();
    refusals! { mismatches;
        a.searchsorted(1, Side::Left) => Shape ["searchsorted", "(2, 3)"];
        elsewhere.searchsorted(&a, Side::Left) => Device ["searchsorted", "to_device"];
        a.isin(&elsewhere) => Device ["isin", "to_device"];
    }
    mismatches.assert_none();
}
