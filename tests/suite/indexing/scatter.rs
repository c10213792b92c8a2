//! Writes whose indices repeat.

use gpuarray::{Array, DType, Device, Result, s};

use crate::outcome::{Mismatches, refusals};
use crate::rigged::rigged;
use crate::support::{self, assert_identical};

/// `0, 1, .., bins - 1` over and over, `times` times.
fn cycle(device: Device, bins: usize, times: usize) -> Result<Array> {
    Ok(device.arange(0, bins * times, 1, DType::I64)? % bins)
}

#[test]
fn the_last_duplicate_wins() -> Result<()> {
    for device in support::devices() {
        let times = if support::is_simulator(&device) { 300 } else { 20_000 };
        let a = device.zeros(8, DType::I32)?;
        a.at(s![cycle(device, 7, times)?]).set(device.arange(0, 7 * times, 1, DType::I32)?)?;
        let want: Vec<_> = (7 * times as i32 - 7..7 * times as i32).chain([0]).collect();
        assert_eq!(a.to_vec::<i32>()?, want, "on {device}");
    }
    Ok(())
}

#[test]
fn every_duplicate_is_added_in_every_dtype() -> Result<()> {
    for device in support::devices() {
        let dtypes = if support::is_slow_to_compile(&device) { &[DType::F32] } else { DType::ALL };
        for &dtype in dtypes {
            let a = device.zeros(4, dtype)?;
            a.at(s![cycle(device, 3, 320)?]).add(true)?;
            assert_identical(&a, &device.from_slice(&[320, 320, 320, 0])?.astype(dtype), "counts");
        }
    }
    Ok(())
}

#[test]
fn sums_are_right_whether_or_not_the_bins_fit_local_memory() -> Result<()> {
    for device in support::devices() {
        let count = if support::is_simulator(&device) { 10_000 } else { 3_000_000 };
        for bins in [1, 5, 2000, 5000, count] {
            let a = device.ones((bins, 2), DType::F64)?;
            a.at(s![cycle(device, bins, count / bins)?, 1]).sub(0.5)?;
            let want = [1.0, 1.0 - 0.5 * (count / bins) as f64].repeat(bins);
            assert!(a.to_vec::<f64>()? == want, "{bins} bins on {device}");
        }
    }
    Ok(())
}

#[test]
fn wide_sums_carry_between_their_halves() -> Result<()> {
    for device in support::devices() {
        for (bins, value) in [(3, -1), (3, 0xffff_fff0), (2049, -0x1_8000_0001_i64)] {
            let a = device.zeros(bins, DType::I64)?;
            a.at(s![cycle(device, 3, 700)? * (bins / 2)]).add(value)?;
            let want = (0..bins).map(|bin| if bin % (bins / 2) == 0 { 700 * value } else { 0 });
            assert!(a.to_vec::<i64>()?.into_iter().eq(want), "{value} on {device}");
        }
    }
    Ok(())
}

#[test]
fn sums_keep_subnormals_and_signed_zeros() -> Result<()> {
    for device in support::devices() {
        let tiny = f32::from_bits(3);
        let a = device.from_slice(&[tiny, -0.0, -0.0, tiny, f32::NAN])?;
        let at = device.from_slice(&[0, 0, 1, 2, 3, 4])?;
        a.at(s![at]).add(device.from_slice(&[tiny, tiny, -0.0, 0.0, 0.0, 1.0])?)?;
        assert_identical(&a, &device.from_slice(&[3.0 * tiny, -0.0, 0.0, tiny, f32::NAN])?, "sums");
    }
    Ok(())
}

#[test]
fn repeated_factors_do_not_overflow_on_the_way() -> Result<()> {
    for device in support::devices().into_iter().filter(|d| !support::is_slow_to_compile(d)) {
        let (large, a) = (2f32.powi(70), device.from_slice(&[2f32.powi(100), 2f32.powi(-100)])?);
        a.at(s![[0, 0]]).div(large)?;
        a.at(s![[1, 1]]).mul(large)?;
        assert_eq!(a.to_vec::<f32>()?, [2f32.powi(-40), 2f32.powi(40)]);
    }
    Ok(())
}

#[test]
fn wide_sums_need_no_wide_atomics() -> Result<()> {
    let (device, _) = rigged("cpu", |info| info.has_64_bit_atomics = false);
    assert_eq!(cycle(device, 3, 5)?.bincount(None, 4)?.to_vec::<i64>()?, [5, 5, 5, 0]);
    Ok(())
}

#[test]
fn bincount() -> Result<()> {
    let mut mismatches = Mismatches::default();
    for device in support::devices() {
        let bins = device.from_slice(&[3u8, 0, 3, 1])?;
        assert_eq!(bins.bincount(None, 2)?.to_vec::<i64>()?, [1, 1, 0, 2]);
        let weights = device.from_slice(&[0.5f32, 2.0, 0.25, -1.0])?;
        assert_eq!(bins.bincount(Some(&weights), 5)?.to_vec::<f64>()?, [2.0, -1.0, 0.0, 0.75, 0.0]);
        assert_eq!(bins.index(s![..0])?.bincount(None, 2)?.to_vec::<i64>()?, [0, 0]);
        refusals! { mismatches;
            device.from_slice(&[1, -1]).unwrap().bincount(None, 0) => Value ["bincount", "negative"];
            weights.bincount(None, 0) => DType ["bincount", "float32"];
            bins.bincount(Some(&weights.index(s![1..]).unwrap()), 0) => Shape ["bincount", "(4,)", "(3,)"];
            device.from_slice(&[1i64 << 50]).unwrap().bincount(None, 0) => OutOfMemory ["bincount"];
        }
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn many_gathered_values_are_each_added_once() -> gpuarray::Result<()> {
    const COUNT: usize = 3_000_001;
    let is_quick =
        |it: &gpuarray::Device| !support::is_slow_to_compile(it) && !support::is_simulator(it);
    for device in support::devices().into_iter().filter(is_quick) {
        let from = Vec::from_iter((0..COUNT).map(|k| (k % 3) as i32));
        let to = Vec::from_iter((0..COUNT).map(|k| (k % 7) as i32));
        let (weights, totals) = (device.from_slice(&[1, 10, 100])?, device.zeros(7, DType::I32)?);
        let (mut want, picks) = ([0; 7], [device.from_slice(&from)?, device.from_slice(&to)?]);
        // The second time the indices have passed their check, and a GPU fuses the gather.
        for _ in 0..2 {
            totals.at(s![&picks[1]]).add(weights.index(s![&picks[0]])?)?;
            (0..COUNT).for_each(|k| want[k % 7] += [1, 10, 100][k % 3]);
            assert_eq!(totals.to_vec::<i32>()?, want);
        }
    }
    Ok(())
}

#[test]
fn extremes_of_integers_need_no_sort() -> Result<()> {
    for device in support::devices() {
        for (dtype, bins) in
            [(DType::I32, 5), (DType::I64, 5), (DType::I32, 3000), (DType::I64, 3000)]
        {
            let values = device.arange(-4000, 5000, 1, dtype)?;
            let (least, greatest) =
                (device.full(bins + 1, 7, dtype)?, device.full(bins + 1, 7, dtype)?);
            least.at(s![cycle(device, bins, 9000 / bins)?]).minimum(&values)?;
            greatest.at(s![cycle(device, bins, 9000 / bins)?]).maximum(-&values)?;
            // One launch may fill the target.
            assert!(support::launches(device, || least.eval()) <= 2);
            let firsts = || (-4000..).take(bins);
            assert!(least.to_vec::<i64>()?.into_iter().eq(firsts().chain([7])), "on {device}");
            assert!(greatest.to_vec::<i64>()?.into_iter().eq(firsts().map(|x| -x).chain([7])));
        }
    }
    Ok(())
}
