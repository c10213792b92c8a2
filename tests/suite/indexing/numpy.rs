//! The cases that `tests/fixtures/indexing.py` recorded, invalid ones included.

use gpuarray::{Array, DType, Device, Index, IndexMode, Order, Result, s};
use serde_json::Value;

use super::counting;
use crate::fixture::{self, list, text};
use crate::outcome::{Mismatches, compare, integer, integers, same, sample, upload};
use crate::support;

fn item(device: Device, item: &Value) -> Index {
    let bound = |bound: &Value| bound.as_i64().map(|bound| bound as isize);
    match item {
        Value::Null => Index::NEW_AXIS,
        Value::String(_) => Index::ELLIPSIS,
        Value::Number(_) => integer(item).into(),
        Value::Array(slice) => Index::slice(bound(&slice[0]), bound(&slice[1]), integer(&slice[2])),
        array if array["on_host"] != true => upload(device, array).into(),
        mask if mask["dtype"] == "bool" => {
            let truths: Vec<_> = list(&mask["values"]).iter().map(|truth| truth == true).collect();
            Index::array(&truths, integers(&mask["shape"])).unwrap()
        }
        array => Index::array(&integers(&array["values"]), integers(&array["shape"])).unwrap(),
    }
}

/// The case's array, in one of three memory layouts.
fn subject(device: Device, case: &Value, dtype: DType, number: usize) -> Result<Array> {
    let shape: Vec<_> =
        integers(&case["shape"]).into_iter().map(|extent| extent as usize).collect();
    let array = counting(device, &shape, dtype);
    match number % 3 {
        0 => Ok(array),
        1 => Ok(array.copy_in(Order::F)),
        _ => array.flip(..)?.copy().flip(..),
    }
}

/// Runs `check` on the cases named `topic`: all on the CPU, and about `most` elsewhere.
fn for_cases(
    topic: &str,
    most: usize,
    check: impl Fn(Device, &Value, usize) -> Result<(), String>,
) {
    let (fixture, mut mismatches) = (fixture::load("indexing"), Mismatches::default());
    for device in support::devices() {
        for (number, case) in sample(device, list(&fixture[topic]), most).enumerate() {
            mismatches.check(format_args!("{device}: {case}"), || check(device, case, number));
        }
    }
    mismatches.assert_none();
}

fn index(device: Device, case: &Value) -> Vec<Index> {
    list(&case["index"]).iter().map(|value| item(device, value)).collect()
}

#[test]
fn reading() {
    for_cases("index", 250, |device, case, number| {
        compare(
            subject(device, case, DType::I32, number).unwrap().index(index(device, case)),
            &case["read"],
        )
    });
}

#[test]
fn writing() {
    for_cases("index", 200, |device, case, number| {
        let array = subject(device, case, DType::F64, number).unwrap();
        let (before, value) = (array.to_vec::<f64>().unwrap(), upload(device, &case["value"]));
        let at = array.at(index(device, case));
        let written = match text(&case["update"]) {
            "set" => at.set(value),
            "add" => at.add(value),
            "sub" => at.sub(value),
            "mul" => at.mul(value),
            _ => at.div(value),
        };
        if written.is_err() {
            same("after the error", array.to_vec::<f64>().unwrap(), before)?;
        }
        // Where both the index and the value are bad, either may be reported.
        let is_ambiguous =
            case["read"]["error"].is_string() && !list(&case["value"]["shape"]).is_empty();
        if is_ambiguous && written.is_err() {
            return Ok(());
        }
        compare(written.and_then(|()| array.index(s![...])), &case["written"])
    });
}

#[test]
fn take() {
    for_cases("take", 50, |device, case, number| {
        let mode = match text(&case["mode"]) {
            "wrap" => IndexMode::Wrap,
            "clip" => IndexMode::Clip,
            _ => IndexMode::Raise,
        };
        let array = subject(device, case, DType::I32, number).unwrap();
        compare(
            array.take(item(device, &case["indices"]), integer(&case["axis"]), mode),
            &case["want"],
        )
    });
}

#[test]
fn along_an_axis() {
    for_cases("along", 30, |device, case, number| {
        let array = subject(device, case, DType::I32, number).unwrap();
        let (indices, axis) = (upload(device, &case["indices"]), integer(&case["axis"]));
        compare(array.take_along_axis(&indices, axis), &case["taken"])?;
        let put =
            array.put_along_axis(&indices, -counting(device, indices.shape(), DType::I32), axis);
        compare(put.map(|()| array), &case["put"])
    });
}
