//! Reductions, running totals and updates by any elementwise function.

use gpuarray::{
    Array, Axes, BitOrder, DType, Device, ErrorKind, ReduceOptions, Result, Ufunc, checked, s,
};

use crate::sets::quick_devices;
use crate::support::{self, assert_identical, launches};

/// Numbers from 1 to 1000, times `scale`.
fn numbers(device: Device, count: usize, scale: i64) -> Result<(Vec<i64>, Array)> {
    let host = Vec::from_iter((0..count as i64).map(|k| (k * k * 7919 % 1000 + 1) * scale));
    device.from_slice(&host).map(|array| (host, array))
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

#[test]
fn a_formula_fuses_and_gives_all_its_results_in_one_launch() -> Result<()> {
    for device in support::devices() {
        let a = device.from_slice(&[0.75f32, -3.0, 20.0])?;
        let (fraction, exponent) = (&a * 2).frexp();
        let whole = fraction.ldexp(&exponent + 1).modf().1;
        assert_eq!(launches(device, || gpuarray::eval(&[&whole, &exponent])), 1);
        assert_eq!(whole.to_vec::<f32>()?, [3.0, -12.0, 80.0]);
        assert_eq!(exponent.to_vec::<i32>()?, [1, 3, 6]);
    }
    Ok(())
}

#[test]
fn a_formula_is_cast_and_broadcast_like_any_operation() -> Result<()> {
    let cpu = support::cpu();
    let (column, row) = (cpu.from_slice(&[7i8, -7])?.reshape((2, 1))?, cpu.from_slice(&[2u8, 4])?);
    let (quotient, remainder) = column.divmod(&row);
    assert_eq!(quotient.to_vec::<i16>()?, [3, 1, -4, -2]);
    assert_eq!(remainder.to_vec::<i16>()?, [1, 3, 1, 1]);
    assert_eq!(checked::lcm(3, &row)?.to_vec::<u8>()?, [6, 12]);
    assert_eq!(
        checked::gcd(&row, 1.5).unwrap_err().to_string(),
        "gcd: not defined for uint8 and float64"
    );
    assert_eq!(Ufunc::Gcd.call(&[(&row).into()]).unwrap_err().kind(), ErrorKind::Value);
    Ok(())
}

#[test]
fn a_fold_in_order_has_the_bits_of_a_loop() -> Result<()> {
    for device in support::devices() {
        let host = Vec::from_iter((0..150).map(|k| 0.9 + (k * k % 21) as f32 / 100.0));
        let step = |total: &mut Option<f32>, &x: &f32| {
            *total = Some(total.map_or(x, |total| total - x));
            *total
        };
        let running = Vec::from_iter(host.iter().scan(None, step));
        let a = device.from_slice(&host)?;
        assert_eq!(Ufunc::Subtract.accumulate(&a, 0)?.to_vec::<f32>()?, running);
        assert_eq!(Ufunc::Subtract.reduce(&a, 0)?.item::<f32>()?, running[149]);
        let segments = Ufunc::Subtract.reduceat(&a, [0, 100, 99], 0)?.to_vec::<f32>()?;
        assert_eq!(segments[..2], [running[99], host[100]]);
    }
    Ok(())
}

#[test]
fn a_function_with_a_loop_can_be_the_join_of_a_tree() -> Result<()> {
    for device in support::devices() {
        let (host, a) = numbers(device, 5000, -6)?;
        let rows = Ufunc::Gcd.reduce(&a.reshape((2, -1))?, Axes::keep(1))?;
        assert_eq!((rows.shape(), rows.to_vec::<i64>()?), (&[2, 1][..], vec![6, 6]));
        let mut running = host.clone();
        (1..host.len()).for_each(|k| running[k] = gcd(running[k - 1], host[k]));
        assert_eq!(Ufunc::Gcd.accumulate(&a, 0)?.to_vec::<i64>()?, running);
    }
    Ok(())
}

#[test]
fn segments_may_overlap_and_span_any_number_of_blocks() -> Result<()> {
    for device in support::devices_and_templates() {
        let (host, a) = numbers(device, 4000, 1)?;
        let starts = [0, 1, 33, 64, 64, 3999, 31, 3072, 1024, 2049, 5];
        let ends = starts[1..].iter().chain(&[4000]);
        let sum = |(&start, &end): (&usize, &usize)| host[start..end.max(start + 1)].iter().sum();
        let sums: Vec<i64> = starts.iter().zip(ends).map(sum).collect();
        assert_eq!(Ufunc::Add.reduceat(&a, starts, 0)?.to_vec::<i64>()?, sums);
    }
    Ok(())
}

#[test]
fn a_fold_reads_any_view_of_a_deferred_array() -> Result<()> {
    quick_devices().try_for_each(folds_read_any_view)
}

fn folds_read_any_view(device: Device) -> Result<()> {
    let (_, a) = numbers(device, 6 * 80, 1)?;
    let view = || (a.reshape((80, 6))? + 1).transpose().index(s![..;-2, 3..]);
    let dense = view()?.copy();
    dense.eval()?;
    for (ufunc, axis) in [(Ufunc::Subtract, 0), (Ufunc::Subtract, 1), (Ufunc::BitwiseXor, 1)] {
        let folds = |x: &Array| {
            Ok([
                ufunc.reduce(x, axis)?,
                ufunc.accumulate(x, axis)?,
                ufunc.reduceat(x, [0, 2], axis)?,
            ])
        };
        let (got, want): (Result<_>, Result<_>) = (folds(&view()?), folds(&dense));
        got?.iter().zip(&want?).for_each(|(got, want)| assert_identical(got, want, ufunc.name()));
    }
    Ok(())
}

#[test]
fn a_fold_of_no_elements_reads_none() -> Result<()> {
    for device in support::devices() {
        let (_, a) = numbers(device, 6, 1)?;
        let beyond = a.reshape((2, 3))?.index(s![..;-1, 3..])?;
        for empty in [beyond, device.empty((2, 0), DType::I64)?] {
            let from_seven = ReduceOptions::default().initial(7).mask(&empty);
            assert_eq!(
                Ufunc::Subtract.reduce_with(&empty, 1, from_seven)?.to_vec::<i64>()?,
                [7, 7]
            );
            assert_eq!(Ufunc::Subtract.accumulate(&empty, 1)?.shape(), [2, 0]);
        }
    }
    Ok(())
}

#[test]
fn an_update_casts_back_after_each_value() -> Result<()> {
    for device in support::devices() {
        let a = device.from_slice(&[1, 5, 9])?;
        let index = device.from_slice(&[2, 0, 2, 0, 2])?;
        a.at(s![index]).apply(Ufunc::Add, device.from_slice(&[0.75f32; 5])?)?;
        assert_eq!(a.to_vec::<i32>()?, [1, 5, 9]);
        a.at(s![index]).map(Ufunc::Negative)?;
        a.at(s![index]).apply(Ufunc::BitwiseXor, device.from_slice(&[1, 2, 4, 8, 1])?)?;
        assert_eq!(a.to_vec::<i32>()?, [1 ^ 2 ^ 8, 5, -9 ^ 4]);
        assert_eq!(a.at(s![index]).add(0.5).unwrap_err().kind(), ErrorKind::DType);
    }
    Ok(())
}

#[test]
fn bits_come_back_from_their_bytes() -> Result<()> {
    for device in support::devices() {
        let a = numbers(device, 33, 1)?.1.reshape((11, 3))?.gt(500);
        for order in [BitOrder::Big, BitOrder::Little] {
            let packed = a.packbits(0, order)?;
            assert_eq!(packed.shape(), [2, 3]);
            assert_identical(&packed.unpackbits(0, Some(11), order)?, &a.astype(DType::U8), "bits");
        }
    }
    Ok(())
}

#[test]
fn errors_name_the_function_and_its_method() -> Result<()> {
    let cpu = support::cpu();
    let (a, starts) = (cpu.ones((2, 3), DType::I32)?, cpu.from_slice(&[0, -1])?);
    let masked = ReduceOptions::default().mask(&a);
    let failures = [
        (Ufunc::Subtract.reduce(&a, ..), ErrorKind::Value, "subtract.reduce: the order matters"),
        (Ufunc::Sin.accumulate(&a, 0), ErrorKind::Value, "sin.accumulate: is for functions of two"),
        (Ufunc::DivMod.outer(&a, &a), ErrorKind::Value, "divmod.outer: is for functions of two"),
        (Ufunc::Less.reduce(&a, 0), ErrorKind::DType, "less.reduce: cannot keep a total in int32"),
        (Ufunc::Maximum.reduce_with(&a, 0, masked), ErrorKind::Value, "maximum.reduce: has no"),
        (Ufunc::Add.reduceat(&a, [2], 0), ErrorKind::Index, "add.reduceat: the start 2 is out"),
        (
            Ufunc::Add.reduceat(&a, &starts, 1),
            ErrorKind::Index,
            "add.reduceat: the start -1 is out",
        ),
        (Ufunc::Add.accumulate(&a, 2), ErrorKind::Axis, "add.accumulate: "),
    ];
    for (result, kind, message) in failures {
        let error = result.unwrap_err();
        assert!(error.kind() == kind && error.to_string().starts_with(message), "{error:?}");
    }
    Ok(())
}
