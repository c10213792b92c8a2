//! Deferred work keeps alive at most twice the memory that eager code would, and 64 MiB more.

use gpuarray::{Array, DType, Device, Result, s};

use crate::support;

const MIB: usize = 1 << 20;

/// An array that has a buffer of this size, full of `value`.
fn stored(device: Device, bytes: usize, value: i64) -> Result<Array> {
    device.from_slice(&vec![value; bytes / 8])
}

#[track_caller]
fn assert_bounded(device: Device, eager_bytes: usize) {
    assert!(device.stats().peak_bytes() <= 2 * eager_bytes + 64 * MIB, "{:?}", device.stats());
}

fn last(array: &Array) -> Result<i64> {
    array.index(s![-1])?.item()
}

#[test]
fn many_small_sums_do_not_keep_their_terms() -> Result<()> {
    let device = support::cpu();
    let sum = |k| {
        (1..14)
            .try_fold(stored(device, MIB / 4, k)?, |sum, _| Ok(sum + stored(device, MIB / 4, k)?))
    };
    let sums: Vec<Array> = (0..100).map(sum).collect::<Result<_>>()?;
    assert_bounded(device, 102 * MIB / 4);
    (0..).zip(&sums).try_for_each(|(k, sum)| last(sum).map(|got| assert_eq!(got, 14 * k)))
}

#[test]
fn small_parts_do_not_keep_their_large_arrays() -> Result<()> {
    let parts: [fn(&Array) -> Result<Array>; 4] = [
        |a| Ok(a.index(s![..8])?.copy()),
        |a| a.max(..)?.reshape(1),
        |a| a.index(s![..;100])?.sort(0),
        |a| a.index(s![a.device().from_slice(&[1, 2])?]),
    ];
    for part in parts {
        let device = support::cpu();
        let kept: Vec<_> =
            (0..24).map(|k| part(&stored(device, 8 * MIB, k)?)).collect::<Result<_>>()?;
        assert_bounded(device, 8 * MIB);
        (0..).zip(&kept).try_for_each(|(k, part)| last(part).map(|got| assert_eq!(got, k)))?;
    }
    Ok(())
}

#[test]
fn a_running_total_does_not_keep_every_term() -> Result<()> {
    let updates: [fn(&mut Array, Array) -> Result<()>; 3] = [
        |total, term| total.at(s![...]).add(term),
        |total, term| gpuarray::checked::add(&*total, term).map(|sum| *total = sum),
        |total, term| total.at(s![-9..]).add(term.index(s![..9])?),
    ];
    for update in updates {
        let device = support::cpu();
        let mut total = device.zeros(MIB, DType::I64)?;
        (1..=24).try_for_each(|k| update(&mut total, stored(device, 8 * MIB, k)?))?;
        assert_eq!(last(&total)?, 300);
        assert_bounded(device, 16 * MIB);
    }
    Ok(())
}
