//! Runs the fixture's cases, and reports every one that fails.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gpuarray::{Array, DType, Device, Operand, Result, Scalar, Tolerance, Ufunc, checked};

use super::cases::{self, Case, Expected, Input, Outcome, show};
use crate::support;

const MISMATCHES_SHOWN: usize = 4;
const SAMPLE_STEP: usize = 19;

/// Checks a group of cases on every device. One that compiles slowly evaluates only a sample.
pub fn check(group: &str) {
    let cases = cases::group(group);
    // Each dtype samples other operations.
    let first = group.parse::<DType>().map_or(0, |dtype| dtype as usize);
    let mut failures = Vec::new();
    for device in support::devices() {
        let step = if support::is_slow_to_compile(&device) { SAMPLE_STEP } else { 1 };
        for case in cases.iter().skip(first % step).step_by(step) {
            let checked = catch_unwind(AssertUnwindSafe(|| check_case(case, &device)));
            if let Err(why) = checked.unwrap_or_else(|_| Err("panicked".to_owned())) {
                failures.push(format!("{device}: {}: {why}", case.describe(None)));
            }
        }
    }
    assert!(failures.is_empty(), "{} cases fail:\n{}", failures.len(), failures.join("\n"));
}

fn check_case(case: &Case, device: &Device) -> Result<(), String> {
    let (got, want) = match (call(case, device), &case.outcome) {
        (Err(error), Outcome::Error(kind)) if format!("{:?}", error.kind()) == *kind => {
            return Ok(());
        }
        (Err(error), _) => return Err(format!("unexpected error: {error:?}")),
        (Ok(got), Outcome::Error(kind)) => {
            return Err(format!("{}, not a {kind} error", got.dtype()));
        }
        (Ok(got), Outcome::DType(want)) => (got, *want),
        (Ok(got), Outcome::Values(expected)) => (got, expected.values.dtype),
    };
    match &case.outcome {
        _ if got.dtype() != want => Err(format!("{}, not {want}", got.dtype())),
        Outcome::Values(expected) => check_values(case, &got, expected),
        _ => Ok(()),
    }
}

fn check_values(case: &Case, got: &Array, expected: &Expected) -> Result<(), String> {
    let want = known_fault(case, got).unwrap_or_else(|| expected.values.scalars());
    let got = support::host(got);
    assert_eq!(got.len(), want.len());
    let wrong: Vec<_> = (0..got.len()).filter(|&i| !expected.accepts(i, got[i], want[i])).collect();
    if wrong.is_empty() {
        return Ok(());
    }
    let (dtype, ulps) = (expected.values.dtype, expected.ulps);
    let mut report =
        format!("{} of {} {dtype} results are beyond {ulps} ULP", wrong.len(), got.len());
    for &i in wrong.iter().step_by(wrong.len().div_ceil(MISMATCHES_SHOWN)) {
        let call = case.describe(Some(i));
        report += &format!("\n    {call} is {}, not {}", show(got[i]), show(want[i]));
    }
    Err(report)
}

/// What a faulty driver gives instead: Oclgrind converts i64 to f32 by way of f64.
fn known_fault(case: &Case, got: &Array) -> Option<Vec<Scalar>> {
    let ("astype", [Input::Array(source)]) = (case.op.as_str(), case.inputs.as_slice()) else {
        return None;
    };
    let is_affected = support::is_simulator(&got.device())
        && matches!((source.dtype, got.dtype()), (DType::I64, DType::F32 | DType::ComplexF32));
    is_affected.then(|| {
        let wide = source.upload(&support::cpu()).unwrap().astype(DType::F64);
        support::host(&wide.astype(got.dtype()))
    })
}

fn call(case: &Case, device: &Device) -> Result<Array> {
    let array = |position: usize| match case.inputs[position] {
        Input::Array(column) => column.upload(device),
        Input::Scalar(scalar) => panic!("{scalar} is not an array"),
    };
    let operand = |position: usize| match case.inputs[position] {
        Input::Array(_) => array(position).map(Operand::from),
        Input::Scalar(scalar) => Ok(scalar.into()),
    };
    let option = |name: &str| case.options[name].as_f64();
    if let Ok(ufunc) = case.row().0.parse::<Ufunc>() {
        let operands: Vec<_> = (0..case.inputs.len()).map(operand).collect::<Result<_>>()?;
        return Ok(ufunc.call(&operands)?.swap_remove(case.row().1));
    }
    match (case.op.as_str(), &case.outcome) {
        ("astype", Outcome::Values(expected)) => checked::astype(&array(0)?, expected.values.dtype),
        ("clip", _) => checked::clip(&array(0)?, operand(1)?, operand(2)?),
        ("isclose", _) => {
            let tolerance = option("rtol").zip(option("atol"));
            let mut tolerance = tolerance.map(|(r, a)| Tolerance::new(r, a)).unwrap_or_default();
            if case.options["equal_nan"] == true {
                tolerance = tolerance.equal_nan();
            }
            checked::isclose(&array(0)?, operand(1)?, tolerance)
        }
        ("nan_to_num", _) => {
            let nan = option("nan").unwrap_or(0.0);
            checked::nan_to_num(&array(0)?, nan, option("posinf"), option("neginf"))
        }
        ("select", _) => checked::select(&array(0)?, operand(1)?, operand(2)?),
        (unknown, _) => panic!("the fixture has an unknown operation, {unknown}"),
    }
}
