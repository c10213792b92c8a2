//! Sums of segments, and sparse products, against a loop on the host.

use gpuarray::{Array, DType, Device, Result, Ufunc, s};
use gpuarray_core::internal::SegmentSums;

use crate::rigged::rigged;
use crate::support::{self, pattern};

const TABLE_ROWS: usize = 13;

/// With a `width` of 0 there is no table.
fn sums(device: Device, pointers: &[i32], dtype: DType, width: usize) -> Result<Array> {
    let terms = pointers.iter().max().map_or(0, |&most| most.min(100_000) as usize + 3);
    let rows =
        device.from_slice(&Vec::from_iter((0..terms).map(|k| (k * 5 % TABLE_ROWS) as i32)))?;
    let table = pattern(device, &[TABLE_ROWS + 1, width], dtype, 2).index(s![1..])?;
    let (pointers, values) = (&device.from_slice(pointers)?, &pattern(device, &[terms], dtype, 1));
    let factors = (width > 0).then_some((&rows, &table));
    SegmentSums { pointers, values, factors, keeps_zeros_signed: false }.of(dtype)
}

fn check(device: Device, lengths: &[usize], dtype: DType, width: usize) -> Result<()> {
    let mut pointers = vec![2];
    lengths.iter().for_each(|&length| pointers.push(pointers[pointers.len() - 1] + length as i32));
    let on_host = |shape: &[usize], seed| {
        pattern(support::shared_cpu(), shape, DType::I32, seed).to_vec::<i32>()
    };
    let values = on_host(&[lengths.iter().sum::<usize>() + 2], 1)?;
    let table = on_host(&[TABLE_ROWS + 1, width], 2)?;
    let sum = |bounds: &[i32], column: usize| -> i32 {
        let factor =
            |k| if width == 0 { 1 } else { table[(k * 5 % TABLE_ROWS + 1) * width + column] };
        (bounds[0] as usize..bounds[1] as usize).map(|k| values[k] * factor(k)).sum()
    };
    let want = pointers
        .windows(2)
        .flat_map(|bounds| (0..width.max(1)).map(move |column| (bounds, column)));
    let want = Vec::from_iter(want.map(|(bounds, column)| sum(bounds, column)));
    let got = sums(device, &pointers, dtype, width)?.real().to_vec_as::<i32>()?;
    assert!(got == want, "{} segments of {dtype}, {width} wide, on {device}", lengths.len());
    Ok(())
}

/// Runs of empty, short and middling segments, and a `long` one.
fn uneven(long: usize) -> Vec<usize> {
    [vec![0; long / 2], vec![3; 50], vec![long, 0, 1, 14, 15, 63, 64, 300], vec![0; 9]].concat()
}

#[test]
fn tiles_cover_segments_of_any_lengths() -> Result<()> {
    for device in support::devices() {
        let long = if support::is_simulator(&device) { 4000 } else { 70_000 };
        check(device, &[5], DType::F32, 0)?;
        check(device, &uneven(long), DType::F32, 0)?;
        check(device, &uneven(long), device.info().default_float(), 1)?;
        check(device, &uneven(long / 4), DType::I32, 3)?;
        check(device, &uneven(long / 8), DType::ComplexF32, 9)?;
        check(device, &[0, 7, 1], DType::F32, 300)?;
    }
    Ok(())
}

#[test]
fn small_groups_with_little_local_memory_suffice() -> Result<()> {
    for id in support::device_ids().iter().filter(|id| *id != "cpu") {
        let (device, _) = rigged(id, |info| (info.max_group_size, info.local_memory) = (16, 256));
        check(device, &uneven(400), DType::F32, 1)?;
        check(device, &uneven(40), DType::F32, 20)?;
    }
    Ok(())
}

/// The simulator, the sanitizer and the CPU's own checks would each report a stray access.
#[test]
fn pointers_that_fall_or_overshoot_stay_within_the_buffers() -> Result<()> {
    for device in support::devices() {
        let wild = (0..3000).map(|k: i32| [k * 7919 % 9000, -k, 9000 - k][k as usize % 3]);
        for width in [1, 8] {
            let sums = sums(device, &Vec::from_iter(wild.clone()), DType::F32, width)?;
            assert_eq!(sums.to_vec::<f32>()?.len(), 2999 * width);
        }
    }
    Ok(())
}

#[test]
fn reduceat_keeps_the_sign_of_a_zero() -> Result<()> {
    for device in support::devices() {
        let x = device.from_slice(&[-0f32, -0.0, 0.0, 1.0, -1.0])?;
        let sums = Ufunc::Add.reduceat(&x, [0, 2, 3], 0)?;
        assert_eq!(sums.signbit().to_vec::<bool>()?, [true, false, false]);
    }
    Ok(())
}

#[test]
fn the_templates_compile_with_nvrtc() {
    crate::nvrtc::compiles(6, |device| {
        for (dtype, width) in
            [(DType::F32, 0), (DType::F64, 1), (DType::ComplexF64, 9), (DType::I8, 9)]
        {
            sums(device, &[0, 3, 5000], dtype, width)?.eval()?;
        }
        Ok(())
    });
}
