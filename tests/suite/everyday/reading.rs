use gpuarray::{Complex, DType, ErrorKind, Kind, Result, array, bf16, f16, s};
use gpuarray_core::with_element;

use super::assert_refused;
use crate::{rigged, support};

#[test]
fn floats_widen_and_never_narrow() -> Result<()> {
    for device in support::devices() {
        let a = array![device => 0.1f32, f32::INFINITY]?;
        assert_eq!(a.to_vec::<f64>()?, [f64::from(0.1f32), f64::INFINITY]);
        assert_eq!(a.item_at::<Complex<f32>>(0)?, Complex::new(0.1, 0.0));
        assert!(array![device => bf16::NAN]?.item::<f32>()?.is_nan());

        let one = array![device => 1f32]?;
        assert_refused(one.item::<f16>(), ErrorKind::DType, "cast with `item_as`");
        assert_refused(one.to_vec::<i64>(), ErrorKind::DType, "cast with `to_vec_as`");
        assert_refused(array![device => f16::ONE]?.item::<bf16>(), ErrorKind::DType, "float16");
        assert_refused(a.item::<f64>(), ErrorKind::Value, "item: an array of shape (2,)");
    }
    Ok(())
}

#[test]
fn integers_become_any_number_that_holds_them() -> Result<()> {
    for device in support::devices() {
        assert_eq!(array![device => 1f32, 5.0, 2.0]?.argmax(..)?.item::<usize>()?, 1);
        assert_eq!(array![device => true, true]?.sum(..)?.item::<f32>()?, 2.0);
        assert_eq!(array![device => i64::MIN]?.item::<f64>()?, -(2f64.powi(63)));
        let lost = ErrorKind::Overflow;
        assert_refused(array![device => 3i64, -1]?.to_vec::<usize>(), lost, "element -1; read");
        assert_refused(array![device => 1i64 << 31]?.item::<i32>(), lost, "`item_as`");
        assert_refused(array![device => (1i64 << 53) + 1]?.item::<f64>(), lost, "float64");
        // These round to a float that saturates back to them.
        assert_refused(array![device => i64::MAX]?.item::<f64>(), lost, "float64");
        assert_refused(array![device => u64::MAX]?.item::<Complex<f32>>(), lost, "complex64");
        assert_refused(array![device => u64::MAX]?.item::<i64>(), lost, "int64");
        assert_refused(array![device => 70_000]?.item::<f16>(), lost, "float16");
        assert_refused(array![device => 1]?.item::<bool>(), ErrorKind::DType, "bool");
    }
    Ok(())
}

#[test]
fn every_cast_is_astypes_and_every_lossless_read_can_be_undone() -> Result<()> {
    let cpu = support::cpu();
    let values = array![cpu => 0.0, 1.0, -1.0, 0.1, 257.0, -129.5, 65_537.0, 1e10, 1e-30, 1e300]?;
    for (&from, &to) in DType::ALL.iter().flat_map(|a| DType::ALL.iter().map(move |b| (a, b))) {
        let source = values.astype(from);
        let (cast, read) = with_element!(to, T => (
            cpu.from_slice(&source.to_vec_as::<T>()?)?,
            source.to_vec::<T>().and_then(|read| cpu.from_slice(&read)),
        ));
        support::assert_identical(&cast, &source.astype(to), "to_vec_as");
        match read {
            Ok(read) => support::assert_identical(&read.astype(from), &source, "to_vec"),
            Err(error) => assert!(from != to && from.kind() != Kind::Bool, "{error}"),
        }
    }
    Ok(())
}

#[test]
fn conversions_need_no_f64_of_the_device_and_span_chunks() -> Result<()> {
    let device = rigged::without_f64("cpu");
    assert_eq!(array![device => 0.5f32]?.item::<f64>()?, 0.5);
    let long = device.arange(0, 600_000, 1, DType::I64)?;
    assert!(long.to_vec::<u32>()?.into_iter().eq(0..600_000));
    Ok(())
}

#[test]
fn converting_a_ready_element_launches_nothing() -> Result<()> {
    for device in support::devices() {
        let middle = array![device => 1f32, 2.0, 3.0]?.index(s![1])?;
        let read = || Ok((middle.item::<f64>()?, middle.is_true()?));
        let launches = support::launches(device, || read().map(|got| assert_eq!(got, (2.0, true))));
        assert_eq!(launches, 0);
    }
    Ok(())
}

#[test]
fn one_element_is_read_by_its_position() -> Result<()> {
    for device in support::devices() {
        let a = array![device => [1, 2, 3], [4, 5, 6]]?.transpose();
        assert_eq!(a.item_at::<i32>([2usize, 0])?, 3);
        assert_eq!(a.item_at::<f64>([-3, -1])?, 4.0);
        assert_refused(a.item_at::<i32>([0, 2]), ErrorKind::Index, "item_at: index 2");
        assert_refused(a.item_at::<i32>(0), ErrorKind::Index, "each axis of the shape (3, 2)");
    }
    Ok(())
}

#[test]
fn bytes_are_in_c_order_and_come_back() -> Result<()> {
    for device in support::devices() {
        let a = array![device => [1u16, 2], [3, 0x0504]]?;
        assert_eq!(a.transpose().index(s![..;-1])?.to_bytes()?, [2, 0, 4, 5, 1, 0, 3, 0]);
        for dtype in DType::ALL.iter().map(|&dtype| device.info().inferred(dtype)) {
            let a = support::pattern(device, &[2, 3], dtype, 1);
            let back = device.from_bytes(&a.to_bytes()?, a.shape(), dtype)?;
            support::assert_identical(&back, &a, "bytes");
        }
    }
    Ok(())
}
