//! Random programs of operations, views, writes and drops. Every device, fused and unfused, must
//! give exactly what an eager model on the host gives.

mod model;
mod reductions;
pub mod steps;

use gpuarray::{Array, Device, ErrorKind, s};
use gpuarray_core::internal::Settings;
use model::Model;
use proptest::prelude::*;
use steps::{Step, View, program};

use crate::interop::{alias_on, order};
use crate::rigged::without_f64;
use crate::support::{self, assert_identical, pattern};

/// Runs `steps` on the model and on `device` side by side. Steps that NumPy would refuse must
/// fail on both. `outsider` is the same hardware opened again, which `device` knows nothing of.
fn run([device, outsider]: [Device; 2], side: usize, steps: &[Step]) {
    let mut arrays: Vec<(Array, Model)> = Vec::new();
    let mut outside: Vec<(Array, Model)> = Vec::new();
    let info = device.info();
    // The model's arithmetic must infer the dtypes that the device does.
    let reference = if info.has_f64 { support::shared_cpu() } else { without_f64("cpu") };
    let upload = |model: &Model| model.upload_to(reference);
    for (number, step) in steps.iter().enumerate() {
        let pick = |choice: usize| &arrays[choice % arrays.len()];
        let what = format!("step {number}");
        let made = match *step {
            Step::New { dtype, seed } => {
                let dtype = info.inferred(dtype);
                let model = Model::of(&pattern(support::shared_cpu(), &[side, side], dtype, seed));
                Some((pattern(device, &[side, side], dtype, seed), model))
            }
            _ if arrays.is_empty() => None,
            Step::Compute { function, operands } => {
                let operands = operands.map(pick);
                let got = function.apply(operands.map(|(array, _)| array));
                let want = function.apply(operands.map(|(_, model)| upload(model)).each_ref());
                assert_eq!(failure(&got), failure(&want), "{what}");
                got.ok().zip(want.ok().map(|want| Model::of(&want)))
            }
            Step::View { view, of } => {
                let (array, model) = pick(of);
                view.apply(array).ok().map(|viewed| {
                    let is_alias = viewed.may_share_memory(array);
                    (viewed, model.view(view, is_alias))
                })
            }
            Step::Write { update, target, source } => {
                let [(target, target_model), (source, source_model)] =
                    [target, source].map(|(of, view)| aliasing_view(pick(of), view));
                let (got, written) = (update.apply(&target, &source), upload(&target_model));
                if target.flags().is_writable() {
                    let want = update.apply(&written, &upload(&source_model));
                    assert_eq!(failure(&got), failure(&want), "{what}");
                    target_model.assign(&written);
                } else {
                    assert!(got.is_err(), "{what}");
                }
                None
            }
            Step::Read { of } => {
                assert_identical(&pick(of).0, &pick(of).1.upload(), &what);
                None
            }
            Step::Drop { of } => {
                drop(arrays.remove(of % arrays.len()));
                None
            }
            Step::Synchronize => {
                device.synchronize().unwrap();
                None
            }
            Step::Export { view, of } => {
                let (array, model) = aliasing_view(pick(of), view);
                outside.insert(0, (alias_on(outsider, &array), model));
                None
            }
            Step::Import { view, of } => {
                let (array, model) = aliasing_view(pick(of), view);
                Some((alias_on(device, &array), model))
            }
            Step::WriteOutside { .. } if outside.is_empty() => None,
            Step::WriteOutside { of } => {
                let (array, model) = &outside[of % outside.len()];
                order(device, outsider);
                assert_identical(array, &model.upload(), &what);
                if array.flags().is_writable() {
                    let values =
                        |device| pattern(device, array.shape(), array.dtype(), number as u64);
                    array.at(s![...]).set(values(outsider)).unwrap();
                    model.assign(&values(support::shared_cpu()));
                }
                order(outsider, device);
                None
            }
        };
        // The newest goes first, where the low choices, which are drawn most, find it.
        arrays.splice(..0, made);
    }
    order(device, outsider);
    for (array, model) in arrays.into_iter().chain(outside) {
        assert_identical(&array, &model.upload(), "the end");
    }
    // Each import may keep the one before it alive until queued work is done.
    for _ in steps.iter().filter(|step| matches!(step, Step::Export { .. } | Step::Import { .. })) {
        [outsider, device].iter().for_each(|device| device.synchronize().unwrap());
    }
    assert_eq!(device.stats().bytes_in_use(), 0, "a buffer has leaked");
}

/// The view if it is one, else the whole array.
fn aliasing_view((array, model): &(Array, Model), view: View) -> (Array, Model) {
    match view.apply(array) {
        Ok(viewed) if viewed.may_share_memory(array) => (viewed, model.view(view, true)),
        _ => (array.view(), model.clone()),
    }
}

fn failure<T>(result: &gpuarray::Result<T>) -> Option<ErrorKind> {
    result.as_ref().err().map(gpuarray::Error::kind)
}

fn check(device: Device, cases: u32, seed: u64, sides: &[usize]) {
    let inputs = (prop::sample::select(sides.to_vec()), program(false));
    support::for_random(cases, seed, inputs, |(side, steps)| run([device; 2], side, &steps));
}

#[test]
fn programs_that_share_memory_agree_with_the_model() {
    for id in support::device_ids().iter().filter(|id| !id.starts_with("opencl")) {
        let cases = if id == "cpu" { 300 } else { 6 };
        for (fuse, cases) in [(true, cases), (false, cases / 3)] {
            let devices = [fuse, true]
                .map(|fuse| support::private(id, Settings { fuse, ..support::settings() }));
            let inputs = (prop::sample::select(&[1, 2, 3, 4, 7][..]), program(true));
            support::for_random(cases, 7, inputs, |(side, steps)| run(devices, side, &steps));
        }
    }
}

#[test]
fn the_cpu_agrees_with_the_model() {
    check(support::cpu(), 1500, 1, &[1, 2, 3, 4, 7]);
}

/// Beyond these sides, steps no longer take turns in a batch, seams are split off, and steps no
/// longer share a launch at all.
#[test]
fn the_cpu_agrees_with_the_model_on_both_sides_of_each_threshold() {
    check(support::cpu(), 40, 2, &[45, 46, 63, 65]);
    check(support::cpu(), 2, 9, &[362, 363, 513]);
}

#[test]
fn a_cpu_that_schedules_as_a_gpu_does_agrees_with_the_model() {
    check(support::like_a_gpu("cpu"), 500, 8, &[2, 3, 4, 7]);
}

#[test]
fn the_unfused_cpu_agrees_with_the_model() {
    check(support::unfused_cpu(), 300, 3, &[1, 2, 3, 4, 7]);
}

fn check_gpus(seed: u64, fuse: bool) {
    for id in support::device_ids().iter().filter(|id| *id != "cpu") {
        let device = support::private(id, Settings { fuse, ..support::settings() });
        match () {
            () if support::is_slow_to_compile(&device) => check(device, 1, seed, &[150]),
            () if support::is_simulator(&device) => check(device, 30, seed, &[2, 3, 7, 18]),
            () => check(device, 20, seed, &[2, 3, 7, 18, 45, 46, 150, 363]),
        }
    }
}

#[test]
fn gpus_agree_with_the_model() {
    check_gpus(4, true);
}

#[test]
fn gpus_agree_with_the_model_on_other_programs() {
    check_gpus(5, true);
}

#[test]
fn unfused_gpus_agree_with_the_model() {
    check_gpus(6, false);
}
