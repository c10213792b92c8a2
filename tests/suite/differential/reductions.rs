//! Random programs that are mostly reductions and broadcasts of their results, so that they share
//! kernels in every way. Wrapping integers give one right answer in any order.

use gpuarray::{Array, Axes, DType, Device, Result, checked, s};
use gpuarray_core::internal::{BinaryOp, binary};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::support::{self, assert_identical, pattern};

/// Every array has three axes, each of the program's extent or of length 1, so any two broadcast.
#[derive(Clone, Debug)]
enum Step {
    New { axes: Vec<usize>, seed: u64, is_transposed: bool },
    Binary(BinaryOp, usize, usize),
    AddScalar(usize),
    Reduce(Reducer, usize, Vec<usize>),
    Roll(usize),
    Update { target: usize, source: usize, is_partial: bool },
    Read(usize),
    Drop(usize),
}

#[derive(Clone, Copy, Debug)]
enum Reducer {
    Sum,
    Max,
    ArgMin,
    Any,
}

fn program() -> impl Strategy<Value = Vec<Step>> {
    use BinaryOp::{Add, Maximum, Multiply, Subtract};
    let choice = || prop_oneof![3 => 0..2usize, 2 => 0..4usize, 1 => 0..12usize];
    let axes = || subsequence(vec![0, 1, 2], 1..=3);
    let reduced = prop_oneof![3 => Just(vec![2]), 2 => Just(vec![1]), 2 => axes()];
    let reducer =
        select(&[Reducer::Sum, Reducer::Sum, Reducer::Max, Reducer::ArgMin, Reducer::Any][..]);
    let new = (
        prop_oneof![Just(vec![0, 1, 2]), subsequence(vec![0, 1, 2], 2), axes()],
        0..100u64,
        prop::bool::weighted(0.1),
    );
    let new =
        new.prop_map(|(axes, seed, is_transposed)| Step::New { axes, seed, is_transposed }).boxed();
    let step = prop_oneof![
        2 => new.clone(),
        14 => (select(&[Add, Subtract, Multiply, Maximum][..]), choice(), choice())
            .prop_map(|(op, a, b)| Step::Binary(op, a, b)),
        2 => choice().prop_map(Step::AddScalar),
        8 => (reducer, choice(), reduced).prop_map(|(reducer, of, axes)| Step::Reduce(reducer, of, axes)),
        1 => choice().prop_map(Step::Roll),
        3 => (choice(), choice(), prop::bool::weighted(0.3))
            .prop_map(|(target, source, is_partial)| Step::Update { target, source, is_partial }),
        2 => choice().prop_map(Step::Read),
        12 => (1..6usize).prop_map(Step::Drop),
    ];
    ([new.clone(), new], prop::collection::vec(step, 4..40))
        .prop_map(|(first, rest)| [&first[..], &rest].concat())
}

/// Takes a step on `arrays`, newest first, and gives the array that it reads, if any.
fn take(
    step: &Step,
    device: Device,
    shape: [usize; 3],
    arrays: &mut Vec<Array>,
) -> Result<Option<Array>> {
    let count = arrays.len().max(1);
    let pick = |choice: usize| &arrays[choice % count];
    let made = match *step {
        Step::New { ref axes, seed, is_transposed } => {
            let mut shape =
                [0, 1, 2].map(|axis| if axes.contains(&axis) { shape[axis] } else { 1 });
            if is_transposed {
                shape.reverse();
                pattern(device, &shape, DType::I32, seed).transpose()
            } else {
                pattern(device, &shape, DType::I32, seed)
            }
        }
        Step::Binary(op, a, b) => binary(op, pick(a), pick(b))?,
        Step::AddScalar(a) => checked::add(pick(a), count as i32)?,
        Step::Reduce(reducer, of, ref axes) => {
            let (array, axes) = (pick(of), Axes::keep(&axes[..]));
            match reducer {
                Reducer::Sum => array.sum_as(axes, DType::I32)?,
                Reducer::Max => array.max(axes)?,
                Reducer::ArgMin => array.argmin(axes)?.astype(DType::I32),
                Reducer::Any => array.gt(3).any(axes)?.astype(DType::I32),
            }
        }
        Step::Roll(of) => pick(of).roll(1, 2)?,
        Step::Update { target, source, is_partial } => {
            let (target, source) = (pick(target), pick(source));
            if target.shape().iter().zip(source.shape()).all(|(to, from)| to >= from) {
                match is_partial {
                    true => target.at(s![..1]).add(source.index(s![..1])?)?,
                    false => target.at(s![...]).add(source)?,
                }
            }
            return Ok(None);
        }
        Step::Read(of) => return Ok(Some(pick(of).view())),
        Step::Drop(of) => {
            // The oldest stays, so that there is always an operand.
            if of + 1 < count {
                drop(arrays.remove(of));
            }
            return Ok(None);
        }
    };
    arrays.insert(0, made);
    Ok(None)
}

fn check(device: Device, cases: u32, shapes: &[[usize; 3]]) {
    let unfused = support::unfused_cpu();
    support::for_random(cases, 8, (select(shapes.to_vec()), program()), |(shape, steps)| {
        let (mut got, mut want) = (Vec::new(), Vec::new());
        for (number, step) in steps.iter().enumerate() {
            let read = take(step, device, shape, &mut got).unwrap();
            if let Some((got, want)) = read.zip(take(step, unfused, shape, &mut want).unwrap()) {
                assert_identical(&got, &want, &format!("step {number}"));
            }
        }
        got.into_iter().zip(want).for_each(|(got, want)| assert_identical(&got, &want, "the end"));
        assert_eq!(device.stats().bytes_in_use(), 0, "a buffer has leaked");
    });
}

const SHAPES: [[usize; 3]; 6] = [[5, 6, 3], [3, 7, 2], [2, 3, 4], [1, 5, 9], [4, 2, 37], [6, 6, 6]];

#[test]
fn reductions_fused_on_the_cpu_agree_with_unfused_ones() {
    check(support::cpu(), 600, &SHAPES);
    check(support::cpu(), 6, &[[30, 70, 3], [3, 5, 1100]]);
}

#[test]
fn reductions_fused_on_gpus_agree_with_unfused_ones() {
    for device in support::compiling_devices() {
        let cases = if support::is_slow_to_compile(&device) { 1 } else { 20 };
        check(device, cases, &SHAPES);
    }
}
