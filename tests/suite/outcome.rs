//! Compares results with what `tests/fixtures/outcomes.py` recorded, and gathers the mismatches.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use gpuarray::{Array, Axes, Complex, Device, ErrorKind, Result, Scalar};
use gpuarray_core::internal::Native;
use gpuarray_core::with_element;
use serde_json::{Value, json};

use crate::fixture::{dtype, list, text};
use crate::support::{self, host, identical};

/// What differs from the expected, if anything.
pub type Verdict = Result<(), String>;

/// Lets a test go on after a mismatch, so that one run on a GPU shows them all.
#[derive(Default)]
pub struct Mismatches {
    checks: usize,
    found: Vec<String>,
}

impl Mismatches {
    pub fn check(&mut self, what: impl Display, check: impl FnOnce() -> Verdict) {
        self.checks += 1;
        let verdict = catch_unwind(AssertUnwindSafe(check));
        if let Err(difference) = verdict.unwrap_or_else(|_| Err("panicked".into())) {
            self.found.push(format!("{what}: {difference}"));
        }
    }

    #[track_caller]
    pub fn assert_none(self) {
        let Self { checks, found } = self;
        assert!(found.is_empty(), "{} of {checks} differ:\n{}", found.len(), found.join("\n"));
    }
}

/// The share of `cases` that `device` can compile in good time: all on the CPU, else about `most`.
pub fn sample<T>(device: Device, cases: &[T], most: usize) -> impl Iterator<Item = &T> {
    let count = match device.info().id.as_str() {
        "cpu" => cases.len(),
        _ if support::is_slow_to_compile(&device) => 2,
        _ => most,
    };
    let count = count.min(cases.len());
    // A prime step does not fall in with the loops that made the cases.
    (0..count).map(move |turn| &cases[turn * 7919 % cases.len()])
}

pub fn integer(value: &Value) -> isize {
    value.as_i64().unwrap() as isize
}

pub fn integers(value: &Value) -> Vec<isize> {
    list(value).iter().map(integer).collect()
}

/// A list of axes, or null for all.
pub fn axes(value: &Value) -> Axes {
    if value.is_null() { (..).into() } else { integers(value).into() }
}

fn real(value: &Value) -> f64 {
    text(value).parse().unwrap()
}

pub fn scalar(value: &Value) -> Scalar {
    match value {
        Value::Bool(truth) => Scalar::Bool(*truth),
        Value::Number(whole) => Scalar::Int(whole.as_i128().unwrap()),
        Value::Array(parts) => Complex::new(real(&parts[0]), real(&parts[1])).into(),
        _ => real(value).into(),
    }
}

fn cast<T: Native>(number: Scalar) -> T {
    match number {
        Scalar::Bool(truth) => truth.cast(),
        Scalar::Int(whole) if whole < 0 => (whole as i64).cast(),
        Scalar::Int(whole) => (whole as u64).cast(),
        Scalar::Float(real) => real.cast(),
        Scalar::Complex(complex) => complex.cast(),
        other => unreachable!("no fixture holds {other}"),
    }
}

pub fn upload(device: Device, array: &Value) -> Array {
    let numbers = list(&array["values"]).iter().map(scalar);
    let flat = with_element!(dtype(&array["dtype"]), T => {
        device.from_slice(&numbers.map(cast).collect::<Vec<T>>())
    });
    flat.unwrap().reshape(integers(&array["shape"])).unwrap()
}

pub fn same<T: PartialEq + std::fmt::Debug>(what: &str, got: T, want: T) -> Verdict {
    if got == want { Ok(()) } else { Err(format!("{what} {got:?}, not {want:?}")) }
}

/// Checks the kind of error, or all that `want` records of an array.
pub fn compare(got: Result<Array>, want: &Value) -> Verdict {
    let got = match (got, want["error"].as_str()) {
        (Ok(got), None) => got,
        (Err(error), Some(kind)) if format!("{:?}", error.kind()) == kind => return Ok(()),
        (got, kind) => return Err(format!("{got:?}, not {}", kind.unwrap_or("an array"))),
    };
    same("dtype", got.dtype(), dtype(&want["dtype"]))?;
    same("shape", &json!(got.shape()), &want["shape"])?;
    if let Some(strides) = want["strides"].as_array() {
        if got.strides().iter().zip(strides).any(|(got, want)| !want.is_null() && want != got) {
            return Err(format!("strides {:?}, not {}", got.strides(), want["strides"]));
        }
        let flags = got.flags();
        let flags = json!([flags.is_c_contiguous(), flags.is_f_contiguous(), flags.is_writable()]);
        same("flags", &flags, &want["flags"])?;
    }
    let pairs = host(&got).into_iter().zip(list(&want["values"])).enumerate();
    let wrong: Vec<_> = pairs
        .filter(|&(i, (got, value))| !agrees(got, value, &want["tolerances"][i]))
        .map(|(i, (got, value))| format!("[{i}] is {got}, not {value}"))
        .collect();
    if wrong.is_empty() { Ok(()) } else { Err(wrong.join("; ")) }
}

/// A null `want` stands for any number that is not finite, and a null `tolerance` for the same bits.
fn agrees(got: Scalar, want: &Value, tolerance: &Value) -> bool {
    if want.is_null() {
        return !cast::<Complex<f64>>(got).is_finite();
    }
    let gap = cast::<Complex<f64>>(got) - cast::<Complex<f64>>(scalar(want));
    identical(got, scalar(want)) || !tolerance.is_null() && gap.norm() <= real(tolerance)
}

/// Checks that `result` is an error of `kind` whose message opens with the first of `words`, the
/// operation, and holds the others.
pub fn refused<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) -> Verdict {
    let Err(error) = result else { return Err(format!("no error about {words:?}")) };
    let message = error.to_string();
    let is_named = message.starts_with(&format!("{}: ", words[0]));
    if error.kind() == kind && is_named && words.iter().all(|word| message.contains(word)) {
        return Ok(());
    }
    Err(format!("{error:?}, not a {kind:?} error about {words:?}"))
}

/// Checks `refused` for each `call => Kind [words];`.
macro_rules! refusals {
    ($mismatches:ident; $($call:expr => $kind:ident $words:expr;)*) => {$(
        $mismatches.check(stringify!($call), || {
            $crate::outcome::refused($call, gpuarray::ErrorKind::$kind, &$words)
        });
    )*};
}
pub(crate) use refusals;
