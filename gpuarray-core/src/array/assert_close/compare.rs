//! Compares the two sides of `assert_close!` on the host, and words a failure.

use std::fmt;

use num_complex::Complex;

use super::Compared;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::layout::Tuple;

/// The options of `assert_close!`.
#[derive(Clone, Copy, Default)]
pub struct Closeness {
    rtol: Option<f64>,
    atol: Option<f64>,
    refuses_nan: bool,
}

impl Closeness {
    /// Sets the relative tolerance.
    pub fn rtol(self, rtol: impl Into<f64>) -> Self {
        Self { rtol: Some(rtol.into()), ..self }
    }

    /// Sets the absolute tolerance.
    pub fn atol(self, atol: impl Into<f64>) -> Self {
        Self { atol: Some(atol.into()), ..self }
    }

    /// Sets whether NaN matches NaN.
    pub fn equal_nan(self, equal_nan: bool) -> Self {
        Self { refuses_nan: !equal_nan, ..self }
    }
}

/// `(rtol, atol)`.
fn default_tolerances(dtype: DType) -> (f64, f64) {
    match dtype.real_part() {
        DType::BF16 => (2e-2, 2e-3),
        DType::F16 => (2e-3, 2e-4),
        DType::F32 => (1e-5, 1e-6),
        DType::F64 => (1e-10, 1e-11),
        _ => (0.0, 0.0),
    }
}

/// How far an element is from passing.
#[derive(Clone, Copy)]
enum Miss {
    By { distance: f64, allowed: f64 },
    NotFinite,
}

impl Miss {
    /// Greater for a worse miss. The distance decides where nothing is allowed.
    fn rank(self) -> (f64, f64) {
        match self {
            Self::By { distance, allowed } => (distance / allowed, distance),
            Self::NotFinite => (f64::INFINITY, f64::INFINITY),
        }
    }
}

fn miss(actual: Scalar, expected: Scalar, rtol: f64, atol: f64, refuses_nan: bool) -> Option<Miss> {
    let (a, b): (Complex<f64>, Complex<f64>) = (actual.cast(), expected.cast());
    if !a.is_finite() || !b.is_finite() {
        let matches = a == b || a.is_nan() && b.is_nan() && !refuses_nan;
        return (!matches).then_some(Miss::NotFinite);
    }
    let distance = match (actual, expected) {
        // f64 cannot tell large neighbours apart.
        (Scalar::Int(a), Scalar::Int(b)) => a.abs_diff(b) as f64,
        _ => (a - b).norm(),
    };
    let allowed = atol + (b * rtol).norm();
    (distance > allowed).then_some(Miss::By { distance, allowed })
}

/// The report of a failure, if the sides are not close.
pub fn assert_close(
    actual: Result<Compared>,
    expected: Result<Compared>,
    options: Closeness,
) -> Result<(), String> {
    let actual = actual.map_err(|error| format!("the actual value is an error: {error}"))?;
    let expected = expected.map_err(|error| format!("the expected value is an error: {error}"))?;
    let sides = format!("\n  actual: {actual}\nexpected: {expected}");
    let (a, b) = (&actual.host, &expected.host);

    let [of_a, of_b] = [a.dtype, b.dtype].map(default_tolerances);
    let rtol = options.rtol.unwrap_or(of_a.0.max(of_b.0));
    let atol = options.atol.unwrap_or(of_a.1.max(of_b.1));
    let tolerances = format!("rtol = {rtol:e}, atol = {atol:e}").replace("0e0", "0");
    if ![rtol, atol].iter().all(|tolerance| (0.0..f64::INFINITY).contains(tolerance)) {
        return Err(format!("tolerances must be finite and not negative ({tolerances})"));
    }

    let size: usize = a.shape.iter().product();
    let is_number = expected.is_number;
    if a.shape != b.shape && !(is_number && size > 0) {
        return Err(format!("the shapes differ{sides}"));
    }

    let mut wanted = b.dtype.scalars(&b.bytes);
    let number = if is_number { wanted.next() } else { None };
    let wanted = std::iter::from_fn(|| number.or_else(|| wanted.next()));
    let (mut count, mut worst) = (0, None::<(Miss, usize, Scalar, Scalar)>);
    for (place, (got, want)) in a.dtype.scalars(&a.bytes).zip(wanted).enumerate() {
        if let Some(miss) = miss(got, want, rtol, atol, options.refuses_nan) {
            count += 1;
            if worst.is_none_or(|(other, ..)| miss.rank() > other.rank()) {
                worst = Some((miss, place, got, want));
            }
        }
    }
    let Some((miss, place, got, want)) = worst else { return Ok(()) };

    let (at, got, want) = (position(place, &a.shape), shown(got, a.dtype), shown(want, b.dtype));
    let margin = match miss {
        Miss::By { distance, allowed } => {
            format!(" (off by {distance:.2e}, with {allowed:.2e} allowed)")
        }
        Miss::NotFinite => String::new(),
    };
    Err(format!(
        "{count} of {size} elements differ ({tolerances}){sides}\n   \
         worst: at {at:?}, {got} where {want} is expected{margin}"
    ))
}

fn position(mut place: usize, shape: &[usize]) -> Vec<usize> {
    let mut position = shape.to_vec();
    for index in position.iter_mut().rev() {
        (place, *index) = (place / *index, place % *index);
    }
    position
}

/// With no more digits than `dtype` needs.
fn shown(value: Scalar, dtype: DType) -> String {
    match dtype {
        DType::F16 | DType::BF16 | DType::F32 => format!("{:?}", value.cast::<f32>()),
        DType::ComplexF32 => value.cast::<Complex<f32>>().to_string(),
        _ => value.to_string(),
    }
}

impl fmt::Display for Compared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shape {}, {}", Tuple(&self.host.shape), self.host.dtype)?;
        self.device.map_or(Ok(()), |device| write!(f, ", on {device}"))
    }
}
