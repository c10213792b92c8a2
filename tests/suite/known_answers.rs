//! A driver is trusted with a template only after it has passed that template's known-answer test.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use gpuarray::{DType, Device, DeviceInfo, ErrorKind, Result};
use gpuarray_core::internal::Settings;

use crate::families::FAMILIES;
use crate::rigged::{Breaker, Fault, rigged_with};
use crate::support::{self, pattern};

fn with_drivers() -> impl Iterator<Item = &'static String> {
    support::device_ids().iter().filter(|id| *id != "cpu")
}

fn checking(id: &str, cache: Option<&Path>, change: fn(&mut DeviceInfo)) -> (Device, Breaker) {
    let cache_dir = cache.map(Into::into);
    rigged_with(id, change, Settings { checks_driver: true, cache_dir, ..support::settings() })
}

fn running_sums(device: Device) -> Result<Vec<i32>> {
    device.from_slice(&[1, 2, 3])?.cumulative_sum_as(0, DType::I32)?.to_vec()
}

#[test]
fn the_cpu_gives_the_known_answers() {
    let cpu = support::cpu();
    for test in gpuarray::known_answer_tests() {
        let refusal = cpu.check_answers(test).err().map(|error| error.kind());
        assert_eq!(
            refusal,
            (test == "raw elementwise").then_some(ErrorKind::Unsupported),
            "{test}"
        );
    }
    assert_eq!(cpu.check_answers("absent").unwrap_err().kind(), ErrorKind::Value);
    assert_eq!((cpu.stats().launches(), cpu.stats().peak_bytes()), (0, 0));
}

#[test]
fn every_template_is_tested_before_its_first_use() -> Result<()> {
    for id in with_drivers() {
        let folder = tempfile::tempdir().unwrap();
        let dump_dir = Some(folder.path().into());
        let settings = Settings {
            checks_driver: true,
            vendor_libraries: false,
            dump_dir,
            ..support::settings()
        };
        let (device, breaker) = rigged_with(id, |_| (), settings);
        for family in FAMILIES {
            let input = pattern(device, &family.shape(), DType::F32, 1);
            family.check(|| input.view())?;
        }
        // Only the user's kernels are dumped, so the tests compiled the rest.
        let (mut tested, mut used) = (breaker.compiled(), BTreeSet::new());
        for file in fs::read_dir(folder.path()).unwrap() {
            let name = file.unwrap().file_name().into_string().unwrap();
            let entry = name.split('-').next().unwrap().to_owned();
            tested.remove(tested.iter().position(|compiled| *compiled == entry).unwrap());
            used.insert(entry);
        }
        assert_eq!(BTreeSet::from_iter(tested), used, "on {id}");
        assert!(used.len() >= 37, "{used:?}");
    }
    Ok(())
}

#[test]
fn a_wrong_answer_is_an_error_that_names_the_driver() -> Result<()> {
    for id in with_drivers() {
        let cache = tempfile::tempdir().unwrap();
        let (device, breaker) = checking(id, Some(cache.path()), |_| ());
        breaker.miscompile("EXCLUSIVE ? running : next", "running");
        let assert_refused = |device: Device| {
            let error = running_sums(device).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Driver);
            for part in [&device.info().driver[..], "\"scans\"", "element 0 of a running sum"] {
                assert!(error.to_string().contains(part), "{error}");
            }
        };
        assert_refused(device);
        assert_refused(device);
        assert_eq!((device.from_slice(&[1, 2])? + 1).to_vec::<i32>()?, [2, 3]);

        // The verdict outlives the process, until the test is run again.
        let (mended, breaker) = checking(id, Some(cache.path()), |_| ());
        assert_refused(mended);
        assert!(breaker.compiled().is_empty());
        mended.check_answers("scans")?;
        assert_eq!(running_sums(mended)?, [1, 3, 6]);
    }
    Ok(())
}

#[test]
fn a_test_runs_once_for_each_driver_version_and_changes_no_counter() -> Result<()> {
    for id in with_drivers() {
        let cache = tempfile::tempdir().unwrap();
        let compiles = |change| -> Result<usize> {
            let (device, breaker) = checking(id, Some(cache.path()), change);
            assert_eq!((device.from_slice(&[1, 2])? + 1).to_vec::<i32>()?, [2, 3]);
            let stats = device.stats();
            assert_eq!((stats.launches(), stats.compiles(), stats.bytes_uploaded()), (1, 1, 8));
            Ok(breaker.compiled().len())
        };
        let updated = |info: &mut DeviceInfo| info.driver += ".1";
        assert_eq!([compiles(|_| ())?, compiles(|_| ())?, compiles(updated)?], [2, 1, 2]);
    }
    Ok(())
}

#[test]
fn a_failure_within_a_test_is_no_verdict() -> Result<()> {
    for id in with_drivers() {
        let cache = tempfile::tempdir().unwrap();
        let (device, breaker) = checking(id, Some(cache.path()), |_| ());
        let sums = device.from_slice(&[1, 2])? + 1;
        for after in 0..5 {
            breaker.arm(Fault { after, lasts: true, kind: ErrorKind::OutOfMemory });
            assert_eq!(sums.to_vec::<i32>().unwrap_err().kind(), ErrorKind::OutOfMemory);
        }
        breaker.repair();
        assert_eq!(sums.to_vec::<i32>()?, [2, 3]);
    }
    Ok(())
}
