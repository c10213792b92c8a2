//! Views, copies and writes through them, against `tests/fixtures/views.py`.

use gpuarray::{Array, DType, Index, Operand, Order, Result, Shape, s};
use serde_json::Value;

use crate::fixture::{self, dtype, list, text};
use crate::outcome::{
    Mismatches, axes, compare, integer, integers, refusals, same, sample, scalar, upload,
};
use crate::support;

fn index(items: &Value) -> Vec<Index> {
    let bound = |bound: &Value| (!bound.is_null()).then(|| integer(bound));
    let item = |item: &Value| match item {
        Value::Null => Index::NEW_AXIS,
        Value::String(_) => Index::ELLIPSIS,
        Value::Array(parts) => Index::slice(bound(&parts[0]), bound(&parts[1]), integer(&parts[2])),
        _ => Index::from(integer(item)),
    };
    list(items).iter().map(item).collect()
}

fn order(name: &Value) -> Order {
    if name == "F" { Order::F } else { Order::C }
}

fn shape(extents: &Value, order: &Value) -> Shape {
    if order == "F" { Shape::fortran(integers(extents)) } else { integers(extents).into() }
}

fn apply(a: Array, step: &Value) -> Result<Array> {
    let (x, y, z) = (&step[1], &step[2], &step[3]);
    match text(&step[0]) {
        "index" => a.index(index(x)),
        "reshape" => a.reshape(shape(x, y)),
        "transpose" => Ok(a.transpose()),
        "permute_dims" => a.permute_dims(axes(x)),
        "swapaxes" => a.swapaxes(integer(x), integer(y)),
        "moveaxis" => a.moveaxis(axes(x), axes(y)),
        "flip" => a.flip(axes(x)),
        "squeeze" => a.squeeze(axes(x)),
        "expand_dims" => a.expand_dims(integer(x)),
        "broadcast_to" => a.broadcast_to(integers(x)),
        "diagonal" => a.diagonal(integer(x), integer(y), integer(z)),
        "real" => Ok(a.real()),
        "imag" => Ok(a.imag()),
        "reinterpret" => a.reinterpret(dtype(x)),
        "copy" => Ok(a.copy()),
        "copy_in" => Ok(a.copy_in(order(x))),
        "contiguous" => Ok(a.contiguous(order(x))),
        "astype" => Ok(a.astype(dtype(x))),
        "ones_like" => a.ones_like(),
        "negative" => Ok(-a),
        "add_ones" => gpuarray::checked::add(&a, a.device().ones(shape(x, y), a.dtype())?),
        "sum" => a.sum(if y == true { gpuarray::Axes::keep(axes(x)) } else { axes(x) }),
        other => panic!("unknown step {other}"),
    }
}

fn run(base: &Array, steps: &Value) -> Result<Array> {
    list(steps).iter().try_fold(base.view(), apply)
}

#[test]
fn chains_match_numpy() {
    let (fixture, mut mismatches) = (fixture::load("views"), Mismatches::default());
    for device in support::devices() {
        for case in sample(device, list(&fixture["chains"]), 30) {
            let (base, steps, want) =
                (upload(device, &case["base"]), &case["steps"], &case["want"]);
            mismatches.check(format_args!("{base:?} {steps}"), || {
                let got = run(&base, steps);
                let aliases = got.as_ref().ok().map(|got| got.may_share_memory(&base));
                compare(got, want)?;
                same("aliases", aliases, want["aliases"].as_bool())
            });
        }
    }
    mismatches.assert_none();
}

fn write(base: &Array, case: &Value) -> Result<()> {
    let value: Operand = match (&case["scalar"], &case["alias"]) {
        (Value::Null, Value::Null) => upload(base.device(), &case["array"]).into(),
        (Value::Null, steps) => run(base, steps)?.into(),
        (number, _) => scalar(number).into(),
    };
    let part = run(base, &case["steps"])?.at(index(&case["index"]));
    match text(&case["op"]) {
        "set" => part.set(value),
        "add" => part.add(value),
        "sub" => part.sub(value),
        "mul" => part.mul(value),
        "div" => part.div(value),
        other => panic!("unknown write {other}"),
    }
}

#[test]
fn writes_match_numpy_and_failed_ones_change_nothing() {
    let (fixture, mut mismatches) = (fixture::load("views"), Mismatches::default());
    for device in support::devices() {
        for case in sample(device, list(&fixture["writes"]), 25) {
            mismatches.check(format_args!("{device} {case}"), || {
                let base = upload(device, &case["base"]);
                let written = write(&base, case);
                if written.is_err() {
                    compare(Ok(base.view()), &case["base"])?;
                }
                compare(written.map(|()| base), &case["want"])
            });
        }
    }
    mismatches.assert_none();
}

#[test]
fn any_nonzero_byte_reinterprets_as_true() -> Result<()> {
    for device in support::devices().into_iter().filter(|d| !support::is_slow_to_compile(d)) {
        let truths = device.from_slice(&[0u8, 1, 2, 255])?.reinterpret(DType::Bool)?;
        assert_eq!(truths.to_vec::<bool>()?, [false, true, true, true], "{device}");
        assert_eq!((!&truths).to_vec::<bool>()?, [true, false, false, false], "{device}");
        assert_eq!(truths.sum(..)?.item::<i64>()?, 3, "{device}");
    }
    Ok(())
}

#[test]
fn errors_name_the_operation_and_the_values() -> Result<()> {
    let (cpu, mut mismatches) = (support::cpu(), Mismatches::default());
    let (a, pair) = (cpu.zeros((3, 5), DType::I16)?, cpu.zeros(2, DType::I16)?);
    let vast = cpu.zeros((), DType::U8)?.broadcast_to([1u64 << 62])?;
    refusals! { mismatches;
        a.index(s![.., -6]) => Index ["index", "-6", "axis 1", "5"];
        a.index(s![0, 0, 0]) => Index ["index", "3 indices", "2 axes"];
        a.index(s![..., ...]) => Index ["index", "`...`"];
        a.index(s![..;0]) => Value ["index", "step", "0"];
        a.reshape((4, -1)) => Shape ["reshape", "15", "(4, -1)"];
        a.reshape((-1, -1)) => Shape ["reshape", "(-1, -1)"];
        a.reshape((-1, -3)) => Shape ["reshape", "(-1, -3)"];
        a.permute_dims([1]) => Value ["permute_dims", "(1,)", "2 axes"];
        a.swapaxes(0, isize::MIN) => Axis ["swapaxes", "-9223372036854775808", "2 axes"];
        a.moveaxis([0, 1], 0) => Value ["moveaxis", "(0, 1)", "(0,)"];
        a.flip([1, -1]) => Value ["flip", "(1, -1)"];
        a.squeeze(1) => Shape ["squeeze", "axis 1", "(3, 5)"];
        a.expand_dims(3) => Axis ["expand_dims", "axis 3"];
        a.broadcast_to((3, 4)) => Shape ["broadcast_to", "(3, 5)", "(3, 4)"];
        a.broadcast_to((1u64 << 60, 3, 5)) => Shape ["broadcast_to", "1152921504606846976"];
        pair.diagonal(0, 0, 1) => Shape ["diagonal", "(2,)"];
        a.diagonal(0, 1, 1) => Value ["diagonal", "(1, 1)"];
        a.reinterpret(DType::I32) => Value ["reinterpret", "5 int16", "int32"];
        a.transpose().reinterpret(DType::U8) => Value ["reinterpret", "uint8", "`copy`"];
        gpuarray::checked::astype(&vast, DType::F64) => Shape ["astype", "float64", "too large"];
        a.at(s![0]).set(&pair) => Shape ["set", "(2,)", "(5,)"];
        a.at(s![0]).set(40_000) => Overflow ["set", "40000", "int16"];
        a.at(s![0]).div(2) => DType ["divide", "float64", "int16", "same_kind"];
        vast.at(s![0]).add(1) => ReadOnly ["add", "`copy`"];
    }
    for k in [isize::MIN, isize::MAX] {
        assert_eq!(a.diagonal(k, 0, 1)?.shape(), [0]);
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn windows_overlap_and_reduce_in_one_kernel() -> Result<()> {
    for device in support::devices() {
        let a = device.arange(0, 40 * 30, 1, DType::I32)?.reshape((40, 30))?;
        a.eval()?;
        let windows = (&a * 2).transpose().sliding_window_view((3, 4), ..)?;
        assert_eq!(windows.shape(), [28, 37, 3, 4]);
        assert!(!windows.flags().is_writable());
        let greatest = windows.max([2, 3])?;
        assert_eq!(support::launches(device, || greatest.eval()), 1, "{device}");
        let corner = |i: i32| 2 * ((i % 37 + 3) * 30 + i / 37 + 2);
        assert_eq!(greatest.to_vec::<i32>()?, (0..28 * 37).map(corner).collect::<Vec<_>>());
    }
    Ok(())
}

#[test]
fn any_strides_stay_within_the_storage() -> Result<()> {
    let (cpu, mut mismatches) = (support::cpu(), Mismatches::default());
    let a = cpu.from_slice(&[0, 1, 2, 3, 4, 5])?;
    let tail = a.index(s![3..])?;
    assert_eq!(tail.as_strided((2, 2), &[-3, 2])?.to_vec::<i32>()?, [3, 5, 0, 2]);
    tail.as_strided(2, &[-2])?.at(s![...]).set(9)?;
    assert_eq!(a.to_vec::<i32>()?, [0, 9, 2, 9, 4, 5]);
    assert_eq!(a.as_strided(1, &[isize::MIN])?.flip(0)?.to_vec::<i32>()?, [0]);
    assert_eq!(a.flip(0)?.sliding_window_view(0, 0)?.index(s![-1])?.shape(), [0]);
    refusals! { mismatches;
        tail.as_strided(4, &[1]) => Value ["as_strided", "(4,)", "24 bytes"];
        tail.as_strided(3, &[-2]) => Value ["as_strided", "(3,)"];
        tail.as_strided(2, &[isize::MAX]) => Value ["as_strided", "leaves"];
        tail.as_strided(2, &[1, 1]) => Shape ["as_strided", "(2,)", "(1, 1)"];
        a.as_strided((2, 2), &[1, 1]).unwrap().at(s![0]).set(1) => ReadOnly ["set", "`copy`"];
        a.sliding_window_view(7, 0) => Shape ["sliding_window_view", "(7,)", "axis 0", "(6,)"];
        a.sliding_window_view((2, 2), ..) => Shape ["sliding_window_view", "(2, 2)", "(0,)"];
        a.sliding_window_view(2, 1) => Axis ["sliding_window_view", "axis 1"];
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn sharing_is_exact_where_the_quick_test_gives_up() -> Result<()> {
    let a = support::cpu().zeros((600, 600), DType::U8)?;
    let (left, right) = (a.index(s![..;2, ..300])?, a.index(s![..;3, 300..])?);
    assert!(left.may_share_memory(&right));
    assert!(!left.shares_memory(&right, None)?);
    assert!(left.shares_memory(&right, Some(10)).is_err());
    assert!(left.shares_memory(&a.index(s![..;3, 299..])?, None)?);
    Ok(())
}
