//! Interrupts work at each of its chances to stop, with every kernel cut into slices.

use std::cell::Cell;
use std::io;
use std::time::Duration;

use gpuarray::{Array, DType, Device, Result, s};
use gpuarray_core::internal::Settings;
use gpuarray_core::internal::interrupts::{Interrupter, Request, interruptible};

use super::injection::{Contents, contents};
use super::operations::COMPOSITES;
use crate::families::FAMILIES;
use crate::support::{self, pattern};

thread_local! {
    /// What is asked for, and how many chances pass first.
    static PLAN: Cell<(Request, usize)> = const { Cell::new((Request::Nothing, 0)) };
    static HANDLED: Cell<bool> = const { Cell::new(false) };
}

static INTERRUPTER: Interrupter = Interrupter {
    ask: || {
        let (request, after) = PLAN.get();
        PLAN.set((request, after.wrapping_sub(1)));
        if after == 0 { request } else { Request::Nothing }
    },
    handle: || {
        HANDLED.set(true);
        if PLAN.get().0 == Request::Stop { Err(io::Error::other("Ctrl-C")) } else { Ok(()) }
    },
    period: Duration::ZERO,
};

/// What `work` gives, and whether the request came while it ran.
fn asking<T>(plan: (Request, usize), work: impl FnOnce() -> Result<T>) -> (Result<T>, bool) {
    PLAN.set(plan);
    HANDLED.set(false);
    (interruptible(&INTERRUPTER, work), HANDLED.get())
}

/// The first chances, and then ever fewer of the rest.
fn chances() -> impl Iterator<Item = usize> {
    std::iter::successors(Some(0), |after| Some(after + 1 + after / 4))
}

fn slicing_devices() -> impl Iterator<Item = Device> {
    let settings =
        Settings { slice_seconds: 1e-12, vendor_libraries: false, ..support::settings() };
    let devices =
        support::device_ids().iter().map(move |id| support::private(id, settings.clone()));
    devices.filter(|device| !support::is_slow_to_compile(device))
}

fn all_contents(arrays: &[Array]) -> Vec<Contents> {
    arrays.iter().map(|array| contents(array).unwrap()).collect()
}

#[test]
fn every_template_gives_the_same_in_slices_and_after_an_interrupt() -> Result<()> {
    for device in slicing_devices() {
        let is_simulator = support::is_simulator(&device);
        for family in FAMILIES.iter().filter(|family| !(is_simulator && family.is_long())) {
            let dtype =
                if family.name.contains("transforms") { DType::ComplexF32 } else { DType::F32 };
            let input = pattern(device, &family.shape(), dtype, 1);
            let program = || contents(&(family.program)(&input)?);
            let (before, wanted) = (contents(&input)?, program()?);
            for request in [Request::Stop, Request::Handler] {
                for after in chances().take(if is_simulator { 2 } else { usize::MAX }) {
                    let (outcome, was_asked) = asking((request, after), program);
                    let what = format!("{} on {device}, {request:?} after {after}", family.name);
                    assert_eq!(outcome.is_err(), was_asked && request == Request::Stop, "{what}");
                    assert!(outcome.or_else(|_| program())? == wanted, "{what}");
                    assert!(contents(&input)? == before, "{what}");
                    if !was_asked {
                        break;
                    }
                }
            }
        }
    }
    Ok(())
}

#[test]
fn an_interrupted_write_is_made_whole_or_not_at_all() {
    for device in slicing_devices().filter(|device| !support::is_simulator(device)) {
        for &(name, dtype, operation) in COMPOSITES {
            let operand = |seed| pattern(device, &[8, 8], dtype, seed);
            let operands = || vec![operand(1) + 0, operand(2), operand(3)];
            let (before, unharmed) = (all_contents(&operands()), operands());
            operation(&unharmed).unwrap();
            let written = all_contents(&unharmed);
            for after in chances() {
                let operands = operands();
                let work = || operation(&operands).and_then(|_| device.synchronize());
                let (outcome, was_asked) = asking((Request::Stop, after), work);
                let now = all_contents(&operands);
                assert!(now == written || outcome.is_err() && now == before, "{name}, {after}");
                if !was_asked {
                    break;
                }
            }
        }
    }
}

/// Its kernel has many groups, and is long enough to stop halfway on a processor too.
#[test]
fn a_long_update_in_place_is_taken_back() -> Result<()> {
    for device in slicing_devices().filter(|device| !support::is_simulator(device)) {
        let rows = if device.info().is_gpu { 1 << 16 } else { 1 << 11 };
        let (x, y) =
            (pattern(device, &[rows, 1], DType::I32, 1), pattern(device, &[999], DType::I32, 2));
        let update = |totals: &Array| {
            totals.at(s![1..]).add((&x - &y).abs().sum_as(1, DType::I32)?)?;
            device.synchronize()
        };
        let fresh = || pattern(device, &[rows + 1], DType::I32, 3);
        let (before, done) = (contents(&fresh())?, fresh());
        let written = update(&done).and_then(|()| contents(&done))?;
        for after in chances() {
            let totals = fresh();
            let (outcome, was_asked) = asking((Request::Stop, after), || update(&totals));
            let now = contents(&totals)?;
            assert!(now == written || outcome.is_err() && now == before, "{device}, {after}");
            if !was_asked {
                break;
            }
        }
    }
    Ok(())
}

#[test]
fn slices_compile_for_cuda() {
    let settings = Settings { slice_seconds: 1e-12, ..support::settings() };
    crate::nvrtc::compiles_with(settings, 10, |device| {
        for family in FAMILIES.iter().filter(|family| family.name != "mask") {
            let input = device.empty(&family.shape()[..], DType::F32)?;
            asking((Request::Nothing, 0), || (family.program)(&input)?.eval()).0?;
        }
        Ok(())
    });
}
