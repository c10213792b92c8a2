//! Writes into most of an array: their results, and the launches and bytes that they take.

use gpuarray::{Array, DType, Device, Index, PadMode, Result, Stats, s};

use crate::rigged::rigged;
use crate::support::{self, assert_identical, count, like_a_gpu, pattern};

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
fn writes_into_most_of_a_pending_array_fuse() -> Result<()> {
    let operator = |u: &Array| {
        let out = u * 5;
        out.at(s![1.., ..]).sub(u.index(s![..-1, ..])?)?;
        out.at(s![..-1, ..]).sub(u.index(s![1.., ..])?)?;
        out.at(s![.., 1..]).sub(u.index(s![.., ..-1])?)?;
        out.at(s![.., ..-1]).sub(u.index(s![.., 1..])?)?;
        Ok::<_, gpuarray::Error>(out)
    };
    for shape in [[9, 8], [90, 80]] {
        let want = operator(&grid(support::unfused_cpu(), &shape, 1))?;
        for device in [like_a_gpu("cpu"), support::cpu()] {
            let got = operator(&grid(device, &shape, 1))?;
            assert_eq!(kernels(&got), ["multiply, subtract x4, write x4"]);
            assert_identical(&got, &want, "the operator");
        }
    }
    Ok(())
}

fn kernels(array: &Array) -> Vec<String> {
    gpuarray::explain(&[array]).unwrap().kernels().iter().map(|it| it.label().into()).collect()
}

#[test]
fn a_source_that_reads_the_target_costs_one_pass() -> Result<()> {
    let (device, n) = (support::cpu(), 511);
    for is_held in [true, false] {
        let (u, inner) = (grid(device, &[n, n], 1), s![1..-1, 1..-1]);
        let source = || Ok::<_, gpuarray::Error>(u.index(s![2.., 2..])? * 2);
        let want = expected(&u, &inner, &source()?)?;
        let held = is_held.then(source).transpose()?;
        u.at(&inner).set(held.as_ref().map_or_else(source, |held| Ok(held.view()))?)?;
        assert_eq!(count(device, Stats::bytes_moved, || u.eval()) as usize / (8 * n * n), 1);
        assert_eq!(u.to_vec::<i32>()?, want.to_vec::<i32>()?);
    }
    Ok(())
}

#[test]
fn a_filled_target_is_stored_only_around_the_write() -> Result<()> {
    let device = support::cpu();
    let out = device.zeros(100, DType::I32)?;
    out.at(s![10..]).set(1)?;
    assert_eq!(count(device, Stats::bytes_moved, || out.eval()), 4 * 100);
    Ok(())
}

#[test]
fn a_write_that_fails_stays_deferred_and_spoils_nothing() -> Result<()> {
    for first in [1, 90] {
        let (device, breaker) = rigged("cpu", |_| {});
        let u = grid(device, &[100], 1);
        let (held, in_use) = (&u * 2, device.stats().bytes_in_use());
        u.at(s![first..]).set(held.index(s![..-first])?)?;
        breaker.set(true);
        assert!(u.eval().is_err());
        breaker.set(false);
        assert_eq!(device.stats().bytes_in_use(), in_use);
        let old = grid(support::cpu(), &[100], 1);
        let want = expected(&old, &s![first..], &(old.index(s![..-first])? * 2))?;
        assert_identical(&u, &want, "the target");
        assert_identical(&held, &(old * 2), "the source");
    }
    Ok(())
}

/// Large enough to be cut into an interior and margins on a GPU.
#[test]
fn stencils_have_the_same_elements_on_both_sides_of_being_split() -> Result<()> {
    let stencils: [fn(&Array) -> Result<Array>; 5] = [
        |u| Ok(u.roll([1, -2], [0, 1])? + u.roll(-1, 0)?.roll(1, 1)? * u),
        |u| (u * 2).pad(&[(1, 2), (3, 1)], PadMode::Reflect),
        |u| Ok((u + 1).pad(&[(2, 1)], PadMode::Constant(9.into()))? * 3),
        |u| u.roll([u.shape()[0] / 2, u.shape()[1] / 3], [0, 1]),
        |u| {
            let u = u.copy();
            u.eval()?;
            u.at(s![1..-1, 1..-1]).add(u.index(s![2.., 1..-1])? - u.index(s![1..-1, ..-2])?)?;
            Ok(u)
        },
    ];
    for device in support::devices().into_iter().chain([like_a_gpu("cpu")]) {
        let is_slow = support::is_simulator(&device) || support::is_slow_to_compile(&device);
        let shapes = [[63, 65], [65, 64], [2047, 2048], [2051, 2049]];
        for shape in &shapes[..if is_slow { 1 } else { shapes.len() }] {
            let on_host = grid(support::unfused_cpu(), shape, 1);
            let u = on_host.to_device(device)?;
            for stencil in stencils {
                let (got, want) = (stencil(&u)?, stencil(&on_host)?);
                assert_eq!(kernels(&got).len(), 1);
                assert!(got.to_vec::<i32>()? == want.to_vec::<i32>()?, "{shape:?} on {device}");
            }
        }
    }
    Ok(())
}

#[test]
fn work_after_a_small_write_into_a_pending_array_takes_no_second_pass() -> Result<()> {
    let writes: [fn(&Array) -> Result<()>; 3] = [
        |y| y.at(s![0]).set(5).and_then(|()| y.at(s![.., -1]).set(-1)),
        |y| y.at(s![[1, 7], [2, 9]]).sub(1),
        |y| y.at(s![y.device().from_slice(&[4, 4])?, 3]).set(y.index(s![5, ..2])?),
    ];
    for device in support::devices().into_iter().filter(|device| !support::is_simulator(device)) {
        for write in writes {
            let work = |device| {
                let y = grid(device, &[1100, 1000], 1) * 3;
                write(&y)?;
                y.at(s![...]).mul(7)?;
                Ok::<_, gpuarray::Error>(2 - y)
            };
            let got = work(device)?;
            assert!(count(device, Stats::bytes_moved, || got.eval()) < 9 * 1100 * 1000);
            assert!(got.to_vec::<i32>()? == work(support::unfused_cpu())?.to_vec::<i32>()?);
        }
    }
    Ok(())
}
