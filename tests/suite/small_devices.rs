//! Devices with small limits work, or refuse clearly.
//!
//! The runtime holds each compiled kernel's real local memory against the limit, and `rigged` each
//! launch's group. `rigged` also hides from the compiler what the device is said to lack.

use gpuarray::DType::{self, ComplexF32, ComplexF64, F32, I8, I64};
use gpuarray::{Device, DeviceInfo, ErrorKind, Result, s};

use crate::families::{FAMILIES, Family};
use crate::rigged::rigged;
use crate::support::{self, is_simulator, is_slow_to_compile, pattern};
use crate::templates::agree;

fn limited(limit: fn(&mut DeviceInfo)) -> impl Iterator<Item = Device> {
    let ids = support::device_ids().iter().filter(|id| *id != "cpu");
    ids.map(move |id| rigged(id, limit).0).filter(|device| !is_slow_to_compile(device))
}

fn run(device: Device, family: &Family, dtype: DType) -> Result<()> {
    let input = pattern(device, &family.shape(), dtype, 1);
    family.check(|| input.view())
}

/// Each family with each dtype. The simulator takes one dtype for each, and the shorter families
/// alone, unless `PROPTEST_CASES` asks for a longer run.
fn cases(device: Device, dtypes: &[DType]) -> impl Iterator<Item = (&'static Family, DType)> {
    let takes_all = !is_simulator(&device) || support::is_long_search();
    let families = FAMILIES.iter().enumerate();
    let families = families.filter(move |(_, family)| takes_all || !family.is_long());
    families.flat_map(move |(number, family)| {
        let dtypes = if takes_all { dtypes } else { &dtypes[number % dtypes.len()..][..1] };
        dtypes.iter().map(move |&dtype| (family, dtype))
    })
}

/// The families that `device` refuses, each for the `reason` given.
fn refused(device: Device, dtypes: &[DType], reason: &str) -> Vec<&'static str> {
    let mut refused = Vec::new();
    for (family, dtype) in cases(device, dtypes) {
        if let Err(error) = run(device, family, dtype) {
            let is_clear =
                error.kind() == ErrorKind::Unsupported && error.to_string().contains(reason);
            assert!(is_clear, "{} of {dtype} on {device}: {error}", family.name);
            refused.push(family.name);
        }
    }
    refused.dedup();
    refused
}

#[test]
fn a_modest_device_runs_every_family() {
    let devices = limited(|info| {
        (info.max_group_size, info.local_memory, info.max_argument_bytes) = (256, 16 << 10, 256);
        (info.has_f64, info.has_64_bit_atomics) = (false, false);
        (info.has_warps, info.groups_may_wait) = (false, false);
    });
    for device in devices {
        for (family, dtype) in cases(device, &[F32, I64, ComplexF32]) {
            run(device, family, dtype).unwrap();
        }
    }
}

#[test]
fn little_local_memory_refuses_only_long_sorts_and_selects() {
    for device in limited(|info| (info.max_group_size, info.local_memory) = (64, 2 << 10)) {
        let refused = refused(device, &[ComplexF64, I8, I64], "bytes of local memory");
        let ranks = |name: &&str| ["sorts", "top-k", "medians"].iter().any(|it| name.contains(it));
        assert!(refused.iter().all(ranks), "{refused:?}");
        let error = pattern(device, &[1000], F32, 1).sort(0).and_then(|it| it.eval()).unwrap_err();
        assert!(error.to_string().contains("`sort_pass` needs"), "{error}");
        assert!(error.to_string().contains("has 2048"), "{error}");
    }
}

#[test]
fn tiny_groups_refuse_only_what_sorts() {
    for device in limited(|info| info.max_group_size = 1) {
        let refused = refused(device, &[I8], "needs groups of 32 threads");
        // A top-k sorts its winners if they are many, a median sorts where it cannot select, and
        // cuSOLVER's eigenvalues are sorted.
        let is_cuda = device.info().backend == "cuda";
        let sorts = |&name: &&str| {
            name.contains("sorts")
                || ["split top-k", "medians"].contains(&name)
                || is_cuda && name == "large spectra"
        };
        assert!(refused.iter().all(sorts), "{refused:?}");
    }
}

#[test]
fn scratch_beyond_the_largest_buffer_is_refused() -> Result<()> {
    for device in limited(|info| info.largest_buffer = 4096) {
        // A prime length is padded to 2048 complex numbers.
        let x = device.ones(521, F32)?;
        let x = x.index(s![..;-1])?;
        let error = gpuarray::fft::rfft(&x, 0).and_then(|y| y.eval()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        assert!(error.to_string().contains("exceed the largest buffer"), "{error}");
        assert_eq!(x.sum(..)?.item::<f32>()?, 521.0);
    }
    Ok(())
}

#[test]
fn kernels_fit_a_device_with_small_groups_and_little_room_for_arguments() {
    for id in support::device_ids().iter().filter(|id| *id != "cpu") {
        let (device, _) = rigged(id, |info| {
            (info.max_group_size, info.local_memory, info.max_argument_bytes) = (96, 1024, 64);
        });
        agree(device, "a small device", |d| {
            let a = pattern(d, &[70, 90], DType::F64, 1);
            Ok(vec![a.transpose().copy(), a.sum(0)?, a.argmax(..)?])
        });
    }
}
