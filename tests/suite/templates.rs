//! Each template against the CPU, on both sides of each of its thresholds.

use gpuarray::{Along, Array, DType, Device, Order, Result, s};

use crate::families::FAMILIES;
use crate::rigged::rigged;
use crate::support::{self, assert_identical, pattern};

/// Runs `program` on `device` and on the CPU, and compares every result.
#[track_caller]
pub fn agree(device: Device, what: &str, program: impl Fn(Device) -> Result<Vec<Array>>) {
    let want = program(gpuarray::device("cpu").unwrap()).unwrap();
    for (number, (got, want)) in program(device).unwrap().iter().zip(want).enumerate() {
        assert_identical(got, &want, &format!("{what}, result {number}"));
    }
}

/// The sizes that `device` can run in good time.
pub fn affordable<const N: usize>(
    device: Device,
    shapes: &[[usize; N]],
) -> impl Iterator<Item = [usize; N]> {
    let most = if support::is_simulator(&device) { 40_000 } else { usize::MAX };
    shapes.iter().copied().filter(move |shape| shape.iter().product::<usize>() <= most)
}

#[test]
fn map_covers_whole_tiles_and_the_rest() {
    for device in support::compiling_devices() {
        for [n] in affordable(device, &[[1], [255], [1023], [1024], [1025], [2049], [3_000_001]]) {
            agree(device, &format!("{n} elements"), |d| {
                let (a, b) = (pattern(d, &[n + 1], DType::F32, 1), pattern(d, &[n], DType::F32, 2));
                Ok(vec![
                    a.index(s![1..])? * &b + 1,
                    a.flip(0)?.astype(device.info().default_float()),
                ])
            });
        }
    }
}

#[test]
fn map_packs_narrow_elements_only_where_they_are_aligned() {
    for device in support::compiling_devices() {
        for dtype in [DType::U8, DType::F16] {
            for [n] in affordable(device, &[[16_383], [16_384], [16_384 + 4096 + 7], [1_000_003]]) {
                agree(device, &format!("{n} {dtype}"), |d| {
                    let (a, b) = (pattern(d, &[n + 8], dtype, 1), pattern(d, &[n], dtype, 2));
                    let (aligned, shifted) = (a.index(s![8..])?, a.index(s![3..-5])?);
                    Ok(vec![&aligned + &b, &shifted + &b, aligned.lt(&b)])
                });
            }
            for width in [136, 135] {
                agree(device, &format!("rows of {width} {dtype}"), |d| {
                    let a = pattern(d, &[131, 144], dtype, 1).index(s![.., ..width])?;
                    Ok(vec![a * pattern(d, &[131, 1], dtype, 2)])
                });
            }
        }
    }
}

#[test]
fn narrow_rows_may_start_anywhere_in_a_word() {
    for device in support::compiling_devices() {
        for dtype in [DType::U8, DType::F16] {
            for [rows, width] in affordable(device, &[[77, 215], [77, 216], [75, 223], [999, 1001]])
            {
                agree(device, &format!("{rows} rows of {width} {dtype}"), |d| {
                    let a = pattern(d, &[rows + 2, width + 9], dtype, 1);
                    let crop = |top, left| a.index(s![top..top + rows, left..left + width]);
                    let sums = crop(0, 0)? + crop(2, 9)? * pattern(d, &[rows, 1], dtype, 2);
                    let (flipped, written) = (crop(1, 3)?.flip(0)?.lt(crop(1, 4)?), a.copy());
                    written.eval()?;
                    written.at(s![1..-1, 5..5 + width]).add(crop(0, 2)?)?;
                    Ok(vec![sums, flipped, written])
                });
            }
        }
    }
}

#[test]
fn large_sweeps_give_the_same_bits_in_either_direction() -> Result<()> {
    let programs: [fn(&Array) -> Result<Array>; 7] = [
        |a| Ok(a + 1),
        |a| Ok(a.index(s![1.., 1..])? - a.index(s![..-1, ..-1])?),
        |a| Ok(a.reinterpret(DType::U8)?.index(s![.., 3..])? + 1),
        |a| a.sum(0),
        |a| a.sum(1),
        |a| a.reshape((-1, 3))?.sum(1),
        |a| Ok(a - a.mean(gpuarray::Axes::keep(1))?),
    ];
    for device in support::compiling_devices() {
        if !device.info().is_gpu || support::is_simulator(&device) {
            continue;
        }
        let a = pattern(device, &[9003, 1001], DType::F32, 1) / 7;
        a.eval()?;
        for program in programs {
            let first = program(&a)?.to_device(support::cpu())?;
            for _ in 0..2 {
                assert!(program(&a)?.to_bytes()? == first.to_bytes()?, "on {device}");
            }
        }
    }
    Ok(())
}

#[test]
fn casts_round_and_saturate_where_a_compiler_might_drop_them() {
    for device in support::compiling_devices() {
        let float = device.info().default_float();
        agree(device, "casts", |d| {
            let x = pattern(d, &[70, 40], DType::F32, 1).index(s![.., ..37])? * 41.5;
            let near_a_tie = d.from_slice(&[1.003_906_2f32])?.astype(float) + 1e-12;
            let zeros = d.from_slice(&[-0f32; 3])?.cumulative_sum(Along::exclusive(0))?;
            Ok(vec![x.astype(DType::I8), near_a_tie.astype(DType::BF16), zeros])
        });
    }
}

#[test]
fn map_splits_indices_over_many_axes() {
    for device in support::compiling_devices() {
        agree(device, "rank 5", |d| {
            let a = pattern(d, &[5, 7, 6, 9, 8], DType::I32, 1)
                .index(s![1.., ..;-2, 1..5, ..;3, 7..0;-1])?;
            Ok(vec![a - pattern(d, &[4, 1, 4, 1, 7], DType::I16, 2)])
        });
    }
}

#[test]
fn a_gather_lets_only_inputs_beyond_the_cache_pass() -> Result<()> {
    for device in support::compiling_devices().into_iter().filter(|d| d.info().is_gpu) {
        for n in [(1 << 24) - 1, 1 << 24] {
            let counts = device.arange(0, n, 1, DType::I64)?;
            counts.eval()?;
            let steps = &counts - counts.roll(1, 0)?;
            steps.eval()?;
            assert_eq!(steps.eq(1).sum(..)?.item::<i64>()?, n - 1);
        }
    }
    Ok(())
}

/// The halves of each input lie 2^31 elements apart, so small arrays need 64-bit indices.
#[test]
fn every_family_takes_wide_indices() -> Result<()> {
    let has_room = |device: &Device| device.info().is_gpu && device.info().largest_buffer > 5 << 30;
    let never_waiting = support::device_ids().iter().filter(|id| id.starts_with("cuda"));
    let never_waiting = never_waiting.map(|id| rigged(id, |info| info.groups_may_wait = false).0);
    for device in support::template_devices().chain(never_waiting).filter(has_room) {
        let halves = device.empty((2, 1usize << 31), DType::I8)?;
        for family in FAMILIES {
            let (shape, half) = (family.shape(), family.half.iter().product::<usize>());
            let input = halves.index(s![.., ..half])?.reshape(&shape[..])?;
            input.at(s![...]).set(pattern(device, &shape, DType::I8, 1))?;
            assert_eq!(input.strides()[0], 1 << 31);
            family.check(|| input.view())?;
        }
    }
    Ok(())
}

#[test]
fn every_family_takes_a_program_too_costly_to_unroll() -> Result<()> {
    for device in support::template_devices().filter(|device| device.info().is_gpu) {
        for family in FAMILIES {
            let input = pattern(device, &family.shape(), DType::I32, 1);
            family.check(|| (5..17).rev().fold(input.view(), |x, n| x % n))?;
        }
    }
    Ok(())
}

fn every_family_takes(dtype: DType) -> Result<()> {
    for device in support::template_devices().filter(|device| !support::is_simulator(device)) {
        for family in FAMILIES {
            let input = pattern(device, &family.shape(), device.info().inferred(dtype), 1);
            family.check(|| input.view())?;
        }
    }
    Ok(())
}

/// A complex number is a vector to OpenCL, which some compilers lose across a barrier.
#[test]
fn every_family_takes_complex_numbers() -> Result<()> {
    every_family_takes(DType::ComplexF64)
}

#[test]
fn every_family_takes_bytes() -> Result<()> {
    every_family_takes(DType::I8)
}

#[test]
fn transposes_use_every_size_of_square() {
    let shapes =
        [[15, 40], [16, 16], [17, 33], [32, 70], [33, 65], [64, 64], [130, 127], [1031, 2050]];
    for device in support::compiling_devices() {
        for [rows, columns] in affordable(device, &shapes) {
            agree(device, &format!("{rows} x {columns}"), |d| {
                let a = pattern(d, &[rows, columns], DType::F32, 1);
                let b = pattern(d, &[columns, rows], DType::F32, 2);
                Ok(vec![b.transpose().copy(), a - b.transpose()])
            });
        }
        let [real, complex] = [DType::F64, DType::ComplexF64].map(|d| device.info().inferred(d));
        agree(device, "batches of several staged dtypes", |d| {
            let turned =
                |dtype, seed| pattern(d, &[2, 35, 3, 70], dtype, seed).permute_dims([0, 3, 2, 1]);
            let sum = turned(DType::U8, 1)? + turned(complex, 2)?;
            let in_place = pattern(d, &[2, 70, 3, 35], complex, 3);
            in_place.at(s![...]).add(turned(real, 4)?.flip(1)?)?;
            Ok(vec![
                pattern(d, &[2, 70, 3, 35], DType::I16, 5) - turned(DType::U8, 1)? * 2,
                sum.copy_in(Order::C),
                in_place,
            ])
        });
    }
}

fn sum_and_argmax(device: Device, shape: &[usize], axes: &[usize]) {
    agree(device, &format!("{shape:?} over {axes:?}"), |d| {
        let a = pattern(d, shape, DType::F32, 1);
        // One peak near the end shows whether the last stretch is read.
        a.reshape(-1)?.at(s![a.size() - a.size() / 7 - 1]).set(5)?;
        Ok(vec![a.sum(axes)?, a.argmax(axes)?])
    });
}

#[test]
fn row_reductions_cross_each_threshold() {
    let shapes = [
        [1100, 3],
        [1030, 4],
        [1030, 5],
        [300, 8],
        [300, 9],
        [70, 17],
        [9, 100],
        [3, 2048],
        [3, 2049],
        [2, 16_384],
        [2, 16_385],
        [1, 32_769],
        [70_001, 5],
        [40_000, 70],
        [220_001, 20],
        [17_000, 252],
        [3, 1_000_001],
        [257, 20_001],
        [1, 9_000_001],
    ];
    for device in support::compiling_devices() {
        affordable(device, &shapes).for_each(|shape| sum_and_argmax(device, &shape, &[1]));
    }
}

#[test]
fn column_reductions_cross_each_threshold() {
    let shapes = [
        [4, 1025],
        [5, 1025],
        [33, 257],
        [100, 3],
        [50, 63],
        [256, 65],
        [257, 65],
        [11_000, 3],
        [1100, 33],
        [1_000_003, 3],
        [4099, 1000],
        [40, 70_001],
    ];
    for device in support::compiling_devices() {
        affordable(device, &shapes).for_each(|shape| sum_and_argmax(device, &shape, &[0]));
    }
}

#[test]
fn reductions_over_scattered_axes() {
    for device in support::compiling_devices() {
        for shape in affordable(device, &[[3, 4, 5, 6], [11, 3, 40, 29], [64, 9, 50, 130]]) {
            for axes in [&[0, 2, 3][..], &[0, 2], &[1, 3], &[2]] {
                sum_and_argmax(device, &shape, axes);
            }
        }
    }
}
