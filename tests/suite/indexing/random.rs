//! Random index expressions on every dtype, read and written on each device and on the CPU.

use gpuarray::{Array, DType, Device, ErrorKind, Index, Result, s};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{self, assert_identical, pattern};

/// One item, whose arrays are made for the axes that it falls on.
#[derive(Clone, Debug)]
enum Item {
    Basic(Index),
    NewAxis,
    Integers { dtype: DType, seed: u64, is_column: bool },
    Mask { axes: usize, seed: u64 },
}

fn item() -> impl Strategy<Value = Item> {
    let basic = s![0, -1, .., 1.., ..;-1, ..;2].to_vec();
    let dtype = select(&[DType::I8, DType::I32, DType::I64, DType::I64][..]);
    prop_oneof![
        4 => select(basic).prop_map(Item::Basic),
        1 => Just(Item::NewAxis),
        4 => (dtype, 0..50u64, any::<bool>()).prop_map(|(dtype, seed, is_column)| Item::Integers { dtype, seed, is_column }),
        2 => (1..3usize, 0..50u64).prop_map(|(axes, seed)| Item::Mask { axes, seed }),
    ]
}

/// Reads through `items`, then writes through them. `pattern` lies in `-4..=4`, so an axis
/// shorter than 5 makes some indices invalid.
fn run(
    device: Device,
    shape: &[usize],
    dtype: DType,
    items: &[Item],
    update: u8,
) -> Result<[Array; 2]> {
    let reversed: Vec<_> = shape.iter().rev().copied().collect();
    let array = pattern(device, &reversed, dtype, 1).transpose().flip(0)?;
    let mut rest = shape;
    let mut take_axes = |count: usize| rest.split_off(..count.min(rest.len())).unwrap();
    let index = items.iter().map(|item| match *item {
        Item::Basic(ref index) => (take_axes(1), index.clone()).1,
        Item::NewAxis => Index::NEW_AXIS,
        Item::Integers { dtype, seed, is_column } => {
            take_axes(1);
            pattern(device, if is_column { &[3, 1] } else { &[6] }, dtype, seed).into()
        }
        Item::Mask { axes, seed } => pattern(device, take_axes(axes), DType::I8, seed).gt(0).into(),
    });
    let index: Vec<_> = index.collect();
    let read = array.index(&index)?.copy();
    // Small whole numbers, so that repeated indices give one answer in any order.
    let values = pattern(device, read.shape(), DType::I8, 2).sign().astype(dtype);
    match update {
        0 => array.at(&index).set(values),
        1 => array.at(&index).set(1),
        2 => array.at(&index).add(values),
        3 => array.at(&index).sub(values),
        _ => array.at(&index).mul(values),
    }?;
    Ok([read, array])
}

fn check(seed: u64) {
    let cpu = support::cpu();
    for device in support::compiling_devices() {
        let cases = if support::is_slow_to_compile(&device) { 2 } else { 40 };
        let shape = prop::collection::vec(select(&[4usize, 5, 5, 6, 7, 9][..]), 2..4);
        let inputs = (shape, select(DType::ALL), prop::collection::vec(item(), 1..4), 0..5u8);
        support::for_random(cases, seed, inputs, |(shape, dtype, items, update)| {
            match [device, cpu].map(|d| run(d, &shape, dtype, &items, update)) {
                [Ok(got), Ok(want)] => {
                    assert_identical(&got[0], &want[0], "what was read");
                    assert_identical(&got[1], &want[1], "what was written");
                }
                [got, want] => {
                    let kind = |result: Result<_>| result.err().map(|error| error.kind());
                    let got = kind(got);
                    assert_eq!(got, kind(want));
                    assert!(matches!(got, Some(ErrorKind::Index | ErrorKind::DType)), "{got:?}");
                }
            }
        });
    }
}

#[test]
fn gpus_agree_with_the_cpu() {
    check(1);
}

#[test]
fn gpus_agree_with_the_cpu_on_other_expressions() {
    check(2);
}
