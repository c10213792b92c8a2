//! Writes into most of an array: their results, and the launches and bytes that they take.

use gpuarray::{Array, DType, Device, Index, Result, Stats, s};

use crate::rigged::rigged;
use crate::support::{self, assert_identical, count, launches, like_a_gpu, pattern};

fn grid(device: Device, shape: &[usize], seed: u64) -> Array {
    pattern(device, shape, DType::I32, seed)
}

/// `target[index] = value`, worked out on the host.
fn expected(target: &Array, index: &[Index], value: &Array) -> Result<Array> {
    let cpu = gpuarray::device("cpu")?;
    let places =
        cpu.arange(0, target.size(), 1, DType::I64)?.reshape(target.shape())?.index(index)?;
    let mut elements = target.to_vec::<i32>()?;
    let values = value.broadcast_to(places.shape())?.to_vec::<i32>()?;
    places
        .to_vec::<i64>()?
        .into_iter()
        .zip(values)
        .for_each(|(at, new)| elements[at as usize] = new);
    cpu.from_slice(&elements)?.reshape(target.shape())
}

type Target = fn(&Array) -> Result<Array>;
const TARGETS: [Target; 5] = [
    |u| Ok(u * 3),
    |u| Ok(u.copy()),
    |u| u.device().full(u.shape(), 7, DType::I32),
    |u| Ok(u.transpose().copy().transpose() + 1),
    |u| u.device().from_slice(&u.to_vec::<i32>()?)?.reshape(u.shape()),
];

/// Of the target, another array, and the index of a part of those that has the region's shape.
type Source = fn(&Array, &Array, &[Index]) -> Result<Array>;
const SOURCES: [Source; 6] = [
    |_, u, from| Ok(u.index(from)? * 2 + 1),
    |target, _, from| Ok(target.index(from)? - 1),
    |_, u, from| u.index(from)?.flip(..),
    |_, u, from| Ok(u.index(from)?.copy() + u.index(from)?.index(s![..1])?),
    |_, u, from| u.index(from)?.cumulative_sum_as(0, DType::I32),
    |_, u, from| {
        let part = u.index(from)?;
        Ok(u.device().arange(0, part.shape()[1], 1, DType::I32)? * part)
    },
];

fn check(u: &Array, target: Target, source: Source, [to, from]: &[[Index; 2]; 2]) -> Result<()> {
    let want = expected(&target(u)?, to, &source(&target(u)?, u, from)?)?;
    let got = target(u)?;
    let held = source(&got, u, from)?;
    got.at(to).set(&held)?;
    assert_identical(&got, &want, &format!("{to:?} from {from:?}"));
    assert_identical(&held, &want.index(to)?, "the source");
    Ok(())
}

fn regions() -> [[[Index; 2]; 2]; 6] {
    [
        [s![1.., ..], s![..-1, ..]],
        [s![.., ..-1], s![.., 1..]],
        [s![1..-1, 1..-1], s![2.., ..-2]],
        [s![2..-1, 1..-2], s![..-3, 3..]],
        [s![..5, ..], s![-5.., ..]],
        [s![..;-1, 1..], s![.., ..-1]],
    ]
}

#[test]
fn every_kind_of_target_source_and_region_gives_the_same_elements() -> Result<()> {
    for device in [support::cpu(), like_a_gpu("cpu")] {
        let u = grid(device, &[12, 11], 1);
        for region in &regions() {
            for (target, source) in TARGETS.iter().flat_map(|&t| SOURCES.map(|s| (t, s))) {
                check(&u, target, source, region)?;
            }
        }
    }
    Ok(())
}

#[test]
fn a_deferred_write_stays_within_its_buffers() -> Result<()> {
    for id in support::device_ids() {
        let u = grid(like_a_gpu(id), &[12, 11], 1);
        regions()[..3].iter().try_for_each(|region| check(&u, TARGETS[0], SOURCES[0], region))?;
    }
    Ok(())
}

#[test]
fn writes_into_most_of_a_pending_array_fuse_on_a_gpu() -> Result<()> {
    let operator = |u: &Array| {
        let out = u * 5;
        out.at(s![1.., ..]).sub(u.index(s![..-1, ..])?)?;
        out.at(s![..-1, ..]).sub(u.index(s![1.., ..])?)?;
        out.at(s![.., 1..]).sub(u.index(s![.., ..-1])?)?;
        out.at(s![.., ..-1]).sub(u.index(s![.., 1..])?)?;
        out.eval().map(|()| out)
    };
    let (gpu, cpu) = (like_a_gpu("cpu"), support::cpu());
    let (fused, plain) = (operator(&grid(gpu, &[9, 8], 1))?, operator(&grid(cpu, &[9, 8], 1))?);
    assert_eq!([gpu, cpu].map(|device| device.stats().launches()), [1, 5]);
    assert_identical(&fused, &plain, "the operator");

    let u = grid(gpu, &[10], 1);
    let write = |length: usize| {
        let out = &u * 5;
        launches(gpu, || out.at(s![..length]).add(1).and_then(|()| out.eval()))
    };
    assert_eq!([write(5), write(4)], [1, 2]);
    Ok(())
}

#[test]
fn a_source_that_reads_the_target_costs_one_pass() -> Result<()> {
    let device = support::cpu();
    for (n, passes) in [(512, 1), (511, 2)] {
        let (inner, region) = (s![1..-1, 1..-1], 4 * (n - 2) * (n - 2));
        for is_held in [true, false] {
            let u = grid(device, &[n, n], 1);
            let source = || Ok::<_, gpuarray::Error>(u.index(s![2.., 2..])? * 2);
            let want = expected(&u, &inner, &source()?)?;
            let held = is_held.then(source).transpose()?;
            let moved = count(device, Stats::bytes_moved, || match &held {
                Some(held) => u.at(&inner).set(held),
                None => u.at(&inner).set(source()?),
            });
            assert_eq!(moved as usize / (2 * region), passes);
            assert_eq!(u.to_vec::<i32>()?, want.to_vec::<i32>()?);
        }
    }
    Ok(())
}

#[test]
fn a_filled_or_copied_target_is_stored_only_around_the_write() {
    let device = support::cpu();
    let u = grid(device, &[100], 1);
    let moved = |out: Array| count(device, Stats::bytes_moved, || out.at(s![10..]).set(1));
    assert_eq!(moved(device.zeros(100, DType::I32).unwrap()), 4 * 100);
    assert_eq!(moved(u.copy()), 4 * 110);
}

#[test]
fn a_failed_write_beside_leaves_the_array_as_it_was() -> Result<()> {
    let (device, breaker) = rigged("cpu", |_| {});
    let u = grid(device, &[100], 1);
    let (held, in_use) = (u.index(s![..-1])? * 2, device.stats().bytes_in_use());
    breaker.set(true);
    assert!(u.at(s![1..]).set(&held).is_err());
    breaker.set(false);
    assert_eq!(device.stats().bytes_in_use(), in_use);
    assert_identical(&u, &grid(device, &[100], 1), "the target");
    Ok(())
}
