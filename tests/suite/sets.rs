//! Arrays as sets, and orders by several keys.

use std::collections::BTreeSet;

use gpuarray::DType::{ComplexF32, F32, I16, I32, I64};
use gpuarray::{Array, Device, Result, lexsort};

use crate::outcome::{Mismatches, refusals};
use crate::support::{self, is_simulator, is_slow_to_compile};

/// Each case takes several kernels, whose templates PoCL gets in their own tests.
pub fn quick_devices() -> impl Iterator<Item = Device> {
    support::devices().into_iter().filter(|device| !is_slow_to_compile(device))
}

/// Scattered numbers below `limit`.
fn numbers(count: usize, limit: u64, seed: u64) -> Vec<i32> {
    let mixed = |k: u64| (k + seed).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
    (0..count as u64).map(|k| (mixed(k) % limit) as i32).collect()
}

fn indices(array: &Array) -> Result<Vec<usize>> {
    Ok(array.to_vec::<i64>()?.into_iter().map(|index| index as usize).collect())
}

#[test]
fn set_operations_match_those_of_the_standard_library() -> Result<()> {
    for device in quick_devices() {
        for (ours, theirs) in [(60, 45), (0, 5), (5, 0), (1, 1)] {
            let (x, y) = (numbers(ours, 70, 1), numbers(theirs, 90, 200));
            let (a, b) = (device.from_slice(&x)?, device.from_slice(&y)?.astype(I16));
            let [p, q] = [&x, &y].map(|list| BTreeSet::from_iter(list.iter().copied()));
            assert_eq!(a.union1d(&b)?.to_vec::<i32>()?, Vec::from_iter(&p | &q));
            assert_eq!(a.intersect1d(&b)?.to_vec::<i32>()?, Vec::from_iter(&p & &q));
            assert_eq!(a.setdiff1d(&b)?.to_vec::<i32>()?, Vec::from_iter(&p - &q));
            assert_eq!(a.setxor1d(&b)?.to_vec::<i32>()?, Vec::from_iter(&p ^ &q));

            let (common, in_a, in_b) = a.intersect1d_indices(&b)?;
            assert_eq!(common.to_vec::<i32>()?, Vec::from_iter(&p & &q));
            for (list, found) in [(&x, in_a), (&y, in_b)] {
                let first = |value| list.iter().position(|&other| other == value).unwrap();
                assert_eq!(indices(&found)?, Vec::from_iter((&p & &q).into_iter().map(first)));
            }
        }
    }
    Ok(())
}

#[test]
fn an_arrays_nans_are_one_element_that_no_other_has() -> Result<()> {
    let a = support::cpu().from_slice(&[f32::NAN, 1.0, f32::NAN, 1.0])?;
    let sets = [a.unique(), a.union1d(&a), a.intersect1d(&a), a.setdiff1d(&a), a.setxor1d(&a)];
    let shown = sets.map(|set| format!("{:?}", set.unwrap().to_vec::<f32>().unwrap()));
    assert_eq!(shown, ["[1.0, NaN]", "[1.0, NaN]", "[1.0]", "[NaN]", "[NaN, NaN]"]);
    assert_eq!(a.unique_values()?.size(), 3);
    Ok(())
}

#[test]
fn lexsort_is_stable_and_waits_for_nothing() -> Result<()> {
    for device in quick_devices() {
        let lists = [1, 500, 900].map(|seed| numbers(200, 4, seed));
        let mut want = Vec::from_iter(0..100);
        want.sort_by_key(|&k| (lists[2][2 * k + 1], lists[1][2 * k + 1], lists[0][2 * k + 1]));
        let key = |k: usize| device.from_slice(&lists[k])?.reshape((100, 2));
        let keys = [key(0)?, key(1)?.astype(F32), key(2)?.astype(I64)];
        let before = device.stats().bytes_downloaded();
        let order = lexsort(&keys, 0)?;
        order.eval()?;
        assert_eq!(device.stats().bytes_downloaded(), before);
        assert_eq!(indices(&order.index(gpuarray::s![.., 1])?)?, want);
    }
    Ok(())
}

#[test]
fn unique_slices_of_any_width_take_few_sorts() -> Result<()> {
    for device in quick_devices() {
        for width in [1, 3, if is_simulator(&device) { 20 } else { 300 }] {
            // Each row is 0 but for one element.
            let row = |k: i32| Vec::from_iter((0..width).map(|at| i32::from(at == k % width) * k));
            let rows = Vec::from_iter(numbers(50, 30, 7).into_iter().map(|k| row(k * 11)));
            let want = Vec::from_iter(BTreeSet::from_iter(rows.clone()));
            let columns = device.from_slice(&rows.concat())?.reshape((50, width))?.transpose();
            let before = device.stats().launches();
            let found = columns.unique_along(1)?;
            assert_eq!(found.values.transpose().to_vec::<i32>()?, want.concat());
            assert!(device.stats().launches() - before < 100);

            let first = |row| rows.iter().position(|other| other == row).unwrap();
            assert_eq!(indices(&found.indices)?, Vec::from_iter(want.iter().map(first)));
            let place = |row| want.binary_search(row).unwrap();
            assert_eq!(indices(&found.inverse_indices)?, Vec::from_iter(rows.iter().map(place)));
            let count = |row| rows.iter().filter(|other| *other == row).count();
            assert_eq!(indices(&found.counts)?, Vec::from_iter(want.iter().map(count)));
        }
    }
    Ok(())
}

#[test]
fn digitize_takes_edges_that_rise_or_fall() -> Result<()> {
    for device in quick_devices() {
        let (a, edges) = (device.from_slice(&[0, 1, 2, 3, 9])?, device.from_slice(&[1, 1, 3])?);
        assert_eq!(indices(&a.digitize(&edges, false)?)?, [0, 2, 2, 3, 3]);
        assert_eq!(indices(&a.digitize(&edges, true)?)?, [0, 0, 2, 2, 3]);
        assert_eq!(indices(&a.digitize(&edges.flip(0)?, false)?)?, [3, 1, 1, 0, 0]);
        assert_eq!(indices(&a.digitize(&edges.flip(0)?, true)?)?, [3, 3, 1, 1, 0]);
    }
    Ok(())
}

#[test]
fn errors_name_the_operation_and_the_values() -> Result<()> {
    let (cpu, mut mismatches) = (support::cpu(), Mismatches::default());
    let (a, v) = (cpu.ones((2, 3), I32)?, cpu.from_slice(&[0, 2, 1])?);
    let elsewhere = support::cpu().ones(3, I32)?;
    refusals! { mismatches;
        lexsort(&[] as &[Array], 0) => Value ["lexsort", "one key"];
        lexsort(&[&a, &v], 0) => Shape ["lexsort", "(2, 3)", "(3,)"];
        lexsort(&[&v], 1) => Axis ["lexsort", "axis 1"];
        lexsort(&[&v, &elsewhere], 0) => Device ["lexsort"];
        a.digitize(&v, false) => Value ["digitize", "only rise"];
        v.digitize(&a, false) => Shape ["digitize", "(2, 3)"];
        a.astype(ComplexF32).digitize(&v, false) => DType ["digitize", "complex64"];
        a.digitize(&elsewhere, false) => Device ["digitize"];
        a.unique_along(2) => Axis ["unique_along", "axis 2"];
        v.union1d(&elsewhere) => Device ["union1d"];
        v.intersect1d(&elsewhere) => Device ["intersect1d"];
        v.intersect1d_indices(&elsewhere) => Device ["intersect1d_indices"];
        v.setdiff1d(&elsewhere) => Device ["setdiff1d"];
        v.setxor1d(&elsewhere) => Device ["setxor1d"];
    }
    mismatches.assert_none();
    Ok(())
}
