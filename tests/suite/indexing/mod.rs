//! Reading and writing through index arrays.

mod numpy;
mod random;
mod scatter;

use gpuarray::{Array, DType, Device, IndexMode, Result, Stats, s};

use crate::outcome::{Mismatches, refusals};
use crate::support::{self, pattern};
use crate::templates::agree;

fn counting(device: Device, shape: &[usize], dtype: DType) -> Array {
    let size: usize = shape.iter().product();
    let array = device.arange(1, size + 1, 1, dtype).unwrap().reshape(shape).unwrap();
    array.eval().unwrap();
    array
}

/// The launches and the downloaded bytes that `work` takes.
fn cost(device: Device, work: impl FnOnce() -> Result<()>) -> (u64, u64) {
    let counters = |stats: Stats| (stats.launches(), stats.bytes_downloaded());
    let before = counters(device.stats());
    work().unwrap();
    let after = counters(device.stats());
    (after.0 - before.0, after.1 - before.1)
}

#[test]
fn a_bad_index_is_named_writes_nothing_and_leaves_the_device_working() {
    let mut mismatches = Mismatches::default();
    for device in support::devices() {
        let a = counting(device, &[2, 4], DType::I32);
        let [beyond, before, far] =
            [4, -5, (1 << 32) + 1].map(|bad: i64| device.from_slice(&[0, bad]).unwrap());
        let unsigned = device.from_slice(&[u64::MAX]).unwrap();
        refusals! { mismatches;
            a.index(s![0, beyond]) => Index ["index", "index 4 ", "axis 1", "extent is 4"];
            a.index(s![.., before]) => Index ["index", "index -5 "];
            a.index(s![[0, 1], far]) => Index ["index", "index 4294967297 "];
            a.index(s![0, unsigned]) => Index ["index", "index 18446744073709551615 "];
            a.index(s![[2]]) => Index ["index", "index 2 ", "axis 0", "extent is 2"];
            a.index(s![[true; 3]]) => Index ["index", "(3,)", "(2,)"];
            a.index(s![[0, 1], [0, 1, 2]]) => Index ["index", "(2,)", "(3,)"];
            a.at(s![.., beyond]).set(0) => Index ["set", "index 4 "];
            a.at(s![.., beyond]).add(1) => Index ["add", "index 4 "];
            a.at(s![[0]]).div(2) => DType ["divide", "float64", "int32"];
            a.broadcast_to((2, 4)).unwrap().at(s![[0]]).set(0) => ReadOnly ["set", "read-only"];
            a.take(&far, 0, IndexMode::Raise) => Index ["take", "axis 0"];
            a.index(s![support::cpu().from_slice(&[0]).unwrap()]) => Device ["index", "to_device"];
        }
        assert_eq!(a.to_vec::<i32>().unwrap(), [1, 2, 3, 4, 5, 6, 7, 8]);
    }
    mismatches.assert_none();
}

#[test]
fn narrow_index_dtypes_reach_along_a_long_axis() {
    for device in support::devices() {
        let a = counting(device, &[1024], DType::I32);
        let signed = device.from_slice(&[-128i8, -1, 127]).unwrap();
        assert_eq!(a.take1(&signed).unwrap().to_vec::<i32>().unwrap(), [897, 1024, 128]);
        let unsigned = device.from_slice(&[131u8, 255]).unwrap();
        assert_eq!(a.take1(&unsigned).unwrap().to_vec::<i32>().unwrap(), [132, 256]);
    }
}

#[test]
fn only_unchecked_device_indices_wait_and_they_read_one_flag() {
    for device in support::devices() {
        let a = counting(device, &[8, 8], DType::F32);
        let i = device.from_slice(&[3i64, 0, 3]).unwrap();
        assert_eq!(cost(device, || (a.index(s![[3, 0, 3]])? * 2).sum(..)?.eval()), (1, 0));
        assert_eq!(cost(device, || a.at(s![[3, 0]]).set(1).and(a.eval())), (1, 0));
        assert_eq!(cost(device, || a.take(&i, 1, IndexMode::Clip)?.eval()).1, 0);
        assert_eq!(cost(device, || a.index(s![i, i])?.eval()), (1, 8));
        let j = device.from_slice(&[3i64, 0, 3]).unwrap();
        assert_eq!(cost(device, || (a.index(s![j])? + 1).eval()), (2, 8));
    }
}

#[test]
fn writing_a_scalar_through_a_mask_is_one_select_in_place() {
    for device in support::devices() {
        let a = counting(device, &[2, 3], DType::F32);
        let peak = device.stats().peak_bytes();
        let write = || {
            a.at(s![a.gt(4)]).set(0)?;
            a.at(s![a.lt(2)]).add(10)?;
            a.eval()
        };
        assert_eq!(cost(device, write), (1, 0));
        assert_eq!(device.stats().peak_bytes(), peak);
        assert_eq!(a.to_vec::<f32>().unwrap(), [11.0, 2.0, 3.0, 4.0, 10.0, 10.0]);
    }
}

#[test]
fn threads_that_write_through_disjoint_masks_lose_nothing() {
    let device = support::cpu();
    let a = device.zeros(2, DType::I32).unwrap();
    std::thread::scope(|scope| {
        for mask in [[true, false], [false, true]] {
            let (a, mask) = (&a, device.from_slice(&mask).unwrap());
            scope.spawn(move || (0..3000).for_each(|_| a.at(s![mask]).add(1).unwrap()));
        }
    });
    assert_eq!(a.to_vec::<i32>().unwrap(), [3000, 3000]);
}

#[test]
fn an_array_can_index_and_be_written_from_itself() -> Result<()> {
    for device in support::devices() {
        let a = device.from_slice(&[2i64, 0, 3, 1])?;
        let before = a.index(s![[1, 2]])?;
        a.at(s![a]).set(a.flip(0)?)?;
        assert_eq!(a.to_vec::<i64>()?, [3, 2, 1, 0]);
        a.at(s![[1, 1, 0]]).add(a.index(s![..3])?)?;
        assert_eq!(a.to_vec::<i64>()?, [4, 7, 1, 0]);
        a.at(s![1..]).set(a.index(s![[2, 1, 0]])?)?;
        assert_eq!(a.to_vec::<i64>()?, [4, 1, 7, 4]);
        a.at(s![...]).set(a.index(s![[1, 2, 3, 0]])?)?;
        assert_eq!(before.to_vec::<i64>()?, [0, 3]);
        assert_eq!(a.to_vec::<i64>()?, [1, 7, 4, 4]);
    }
    Ok(())
}

#[test]
fn gathers_of_many_rows_and_elements() {
    for device in support::compiling_devices() {
        let rows = if support::is_simulator(&device) { 70 } else { 70_001 };
        agree(device, "gathers", |d| {
            let a = pattern(d, &[rows, 67], DType::U8, 1);
            let i = d.arange(0, rows, 1, DType::I64)? * 7919 % rows - rows / 2;
            Ok(vec![a.index(s![i])?, a.index(s![i, &i % 67])?])
        });
    }
}

#[test]
fn the_generated_cuda_compiles() {
    crate::nvrtc::compiles(8, |device| {
        let i = device.empty(5000, DType::I32)?;
        for dtype in [DType::I32, DType::F32, DType::U64, DType::ComplexF64] {
            let a = device.empty((10, 3), dtype)?;
            a.at(s![i]).add(a.index(s![i])?)?;
            a.at(s![i]).set(1)?;
            a.eval()?;
        }
        Ok(())
    });
}

#[test]
fn indices_are_checked_again_only_after_a_write_or_for_another_axis() {
    for device in support::devices().into_iter().filter(|d| !support::is_slow_to_compile(d)) {
        let a = device.from_slice(&[10, 20, 30, 40]).unwrap();
        let all = device.from_slice(&[3i64, -4, 9]).unwrap();
        let i = all.index(s![..2]).unwrap();
        let take = |a: &Array, i: &Array| a.index(s![i]);
        let downloads = || support::count(device, Stats::bytes_downloaded, || take(&a, &i)?.eval());
        assert_eq!([downloads(), downloads()], [8, 0]);
        assert_eq!(take(&a, &i).unwrap().to_vec::<i32>().unwrap(), [40, 10]);
        assert!(take(&a, &all).is_err() && take(&a, &all).is_err());
        assert!(take(&a.index(s![..3]).unwrap(), &i).is_err());

        i.at(s![0]).set(4).unwrap();
        assert!(take(&a, &i).is_err());
        i.at(s![0]).set(1).unwrap();
        assert_eq!(take(&a, &i).unwrap().to_vec::<i32>().unwrap(), [20, 10]);
        i.at(s![1]).set(-5).unwrap();
        assert!(take(&a, &i).is_err());
    }
}

#[test]
fn indices_that_cannot_be_out_of_range_wait_for_no_check() -> Result<()> {
    for device in support::devices() {
        let (a, raw) =
            (device.arange(0, 256, 1, DType::I32)?, device.from_slice(&[-300i16, 7, 999])?);
        let proven = [
            (&raw % 256, [212, 7, 231]),
            (raw.maximum(-256).minimum(255), [0, 7, 255]),
            (&raw & 15, [4, 7, 7]),
            (raw.astype(DType::U8), [212, 7, 231]),
            (device.arange(1, 256, 127, DType::I64)?, [1, 128, 255]),
        ];
        for (indices, want) in proven {
            let take = || a.index(s![&indices]);
            assert_eq!(support::count(device, Stats::bytes_downloaded, || take()?.eval()), 0);
            assert_eq!(take()?.to_vec::<i32>()?, want);
        }
        let beyond = [
            (&raw - 7 - 1) % 257,
            raw.maximum(-257).minimum(255),
            raw.minimum(255),
            (&raw % 256) * 256,
            device.arange(2, 257, 127, DType::I64)?,
        ];
        for indices in beyond {
            assert_eq!(a.index(s![indices]).unwrap_err().kind(), gpuarray::ErrorKind::Index);
        }
    }
    Ok(())
}
