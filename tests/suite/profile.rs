//! Profiles. No test asserts a speed.

use std::time::{Duration, Instant};

use gpuarray::kernel::{Parameter, RawKernel};
use gpuarray::profile::{Activity, Record};
use gpuarray::{DType, ErrorKind, Result};

use crate::rigged::rigged;
use crate::support::{self, pattern};

#[test]
fn a_profile_agrees_with_the_counters_and_the_clock() -> Result<()> {
    // A rigged backend has no timer, as a user's has none.
    let without_timers = support::device_ids().iter().map(|id| rigged(id, |_| ()).0);
    for device in support::devices().into_iter().chain(without_timers) {
        let earlier = pattern(device, &[64, 64], DType::F32, 1) + 1;
        let profiler = device.profile()?;
        let (before, start) = (device.stats(), Instant::now());
        let x = device.from_slice(&[1f32; 64])?;
        assert_eq!((&x * 2).sum(..)?.item::<f32>()?, 128.0);
        let _held = earlier.matmul(&earlier)?;
        let profile = profiler.finish()?;

        let (after, records) = (device.stats(), profile.records());
        let activities = Vec::from_iter(records.iter().map(Record::activity));
        use Activity::{Download, Kernel, Upload};
        assert_eq!(activities, [Upload, Kernel, Download, Kernel], "{profile}");
        let sum = |count: fn(&Record) -> u64| records.iter().map(count).sum::<u64>();
        assert_eq!(sum(Record::launches), after.launches() - before.launches());
        assert_eq!(sum(Record::bytes), after.bytes_moved() - before.bytes_moved() + 256 + 4);
        assert_eq!(profile.compile_time().is_zero(), after.compiles() == 0, "{profile}");
        assert!(profile.device_time() > Duration::ZERO);
        // Compiling is not counted twice. The slack is for the drift between two clocks.
        let counted = profile.device_time() + profile.compile_time();
        assert!(counted <= start.elapsed() + Duration::from_millis(1), "{profile}");
    }
    Ok(())
}

#[test]
fn a_record_names_the_caller() -> Result<()> {
    let device = support::cpu();
    let profiler = device.profile()?;
    let (_, line) = (device.from_slice(&[1, 2])?, line!());
    let profile = profiler.finish()?;
    let [at] = profile.records()[0].locations() else { panic!("{profile}") };
    match at.line() {
        Some(found) => assert!(found == line && at.place().ends_with("profile.rs"), "{at}"),
        None => assert!(at.place().ends_with("a_record_names_the_caller"), "{at}"),
    }
    Ok(())
}

#[test]
fn many_launches_are_each_timed_and_give_the_right_result() -> Result<()> {
    for device in support::devices() {
        let mut x = device.from_slice(&[0; 100])?;
        let profiler = device.profile()?;
        for _ in 0..600 {
            x += 1;
            x.eval()?;
        }
        let profile = profiler.finish()?;
        assert_eq!((profile.records().len(), x.to_vec::<i32>()?), (600, vec![600; 100]));
        let in_turn = |pair: &[Record]| pair[0].start() + pair[0].device_time() <= pair[1].start();
        assert!(profile.records().windows(2).all(in_turn));
    }
    Ok(())
}

#[test]
fn a_raw_kernel_is_recorded_by_its_name() -> Result<()> {
    for device in support::compiling_devices() {
        let x = device.empty(1, DType::I32)?;
        let profiler = device.profile()?;
        let source = "KERNEL void seven(GLOBAL_MEM ga_int* x) { x[0] = 7; }";
        let kernel = RawKernel::new(device, source, "seven", [Parameter::output("x", DType::I32)])?;
        // SAFETY: it writes the one element of `x`.
        unsafe { kernel.launch(1, (&x,)) }?;
        let profile = profiler.finish()?;
        let describe = |r: &Record| (r.activity(), r.launches(), r.compile_time().is_zero());
        let found = Vec::from_iter(profile.records().iter().map(describe));
        assert_eq!(found, [(Activity::RawKernel, 0, false), (Activity::RawKernel, 1, true)]);
        assert!(profile.records().iter().all(|record| record.name() == "seven"));
    }
    Ok(())
}

#[test]
fn a_device_has_one_profile_at_a_time_and_failed_work_is_left_out() -> Result<()> {
    let (device, breaker) = rigged("cpu", |_| ());
    let x = device.from_slice(&[1, 2])?;
    let first = device.profile()?;
    assert_eq!(device.profile().unwrap_err().kind(), ErrorKind::Value);
    drop(first);

    let (second, y) = (device.profile()?, &x + 1);
    breaker.set(true);
    assert!(y.eval().is_err());
    breaker.set(false);
    assert_eq!(second.finish()?.records().len(), 1);

    let (third, _z) = (device.profile()?, &x + 2);
    breaker.set(true);
    assert_eq!(third.finish().unwrap_err().kind(), ErrorKind::Driver);
    breaker.set(false);
    assert!(device.profile()?.finish()?.records().is_empty());
    Ok(())
}
