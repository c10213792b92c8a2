//! Chooses between positional and scientific notation, and how many digits floats get.

use super::decimal::{Decimal, round_to};
use crate::dtype::DType;

/// Magnitudes below this are scientific.
const LEAST_POSITIONAL: f64 = 1e-4;
/// An array is scientific when its magnitudes differ by more than this factor.
const GREATEST_POSITIONAL_RATIO: f64 = 1e3;
/// An f64 array is scientific from here, sooner than a lone f64 is.
const ARRAY_POSITIONAL_LIMIT: f64 = 1e8;
const LEAST_EXPONENT_DIGITS: usize = 2;
const ARRAY_PRECISION: usize = 8;

/// When a sign is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    IfNegative,
    Always,
}

/// What a format asks of a number.
#[derive(Clone, Copy)]
pub(super) struct Style {
    pub sign: Sign,
    pub precision: Option<usize>,
    /// Whether even a number of ordinary size gets an exponent.
    pub scientific: bool,
}

/// Magnitudes from this one up are scientific, so that no padding zero passes for a digit.
fn positional_limit(dtype: DType) -> f64 {
    match dtype {
        DType::BF16 => 256.0,
        DType::F16 => 1e3,
        DType::F32 => 1e6,
        _ => 1e16,
    }
}

/// A float by itself: `1.0`, `0.25`, `1e+20`.
pub(super) fn alone(value: f64, dtype: DType, style: Style) -> String {
    let precision = style.precision.unwrap_or(usize::MAX);
    signed(value, style.sign, |magnitude| {
        let ordinary = LEAST_POSITIONAL..positional_limit(dtype);
        if !style.scientific && (magnitude == 0.0 || ordinary.contains(&magnitude)) {
            let (whole, fraction) = positional(magnitude, dtype, precision);
            format!("{whole}.{fraction:0<1}")
        } else {
            let decimal = scientific(magnitude, dtype, precision);
            let (first, rest) = decimal.first_digit_and_rest();
            let point = if rest.is_empty() { "" } else { "." };
            format!("{first}{point}{rest}{}", exponent_text(decimal, LEAST_EXPONENT_DIGITS))
        }
    })
}

/// Floats in one notation, whose points line up once the texts are aligned to the right.
pub(super) fn in_common_notation(values: &[f64], dtype: DType, style: Style) -> Vec<String> {
    let (sign, precision) = (style.sign, style.precision.unwrap_or(ARRAY_PRECISION));
    let magnitudes = values.iter().filter(|value| value.is_finite()).map(|value| value.abs());
    if style.scientific || needs_scientific(magnitudes.clone(), dtype) {
        let (mut places, mut exponent_digits) = (0, LEAST_EXPONENT_DIGITS);
        for decimal in magnitudes.map(|magnitude| scientific(magnitude, dtype, precision)) {
            places = places.max(decimal.digit_count() - 1);
            exponent_digits = exponent_digits.max(decimal.exponent().abs().to_string().len());
        }
        // A short number is lengthened with its true digits, not with zeros.
        let text = |magnitude| {
            let decimal = Decimal::with_digits(magnitude, dtype, places + 1);
            let (first, rest) = decimal.first_digit_and_rest();
            format!("{first}.{rest:0<places$}{}", exponent_text(decimal, exponent_digits))
        };
        values.iter().map(|&value| signed(value, sign, text)).collect()
    } else {
        let parts = |magnitude| positional(magnitude, dtype, precision);
        let places = magnitudes.map(|magnitude| parts(magnitude).1.len()).max().unwrap_or(0);
        let text = |magnitude| {
            let (whole, fraction) = parts(magnitude);
            format!("{whole}.{fraction:places$}")
        };
        values.iter().map(|&value| signed(value, sign, text)).collect()
    }
}

/// NumPy makes these comparisons in the array's own dtype, which shows at the boundaries.
fn needs_scientific(magnitudes: impl Iterator<Item = f64> + Clone, dtype: DType) -> bool {
    let least = magnitudes.clone().filter(|&value| value > 0.0).fold(f64::INFINITY, f64::min);
    let greatest = magnitudes.fold(0.0, f64::max);
    greatest >= positional_limit(dtype).min(ARRAY_POSITIONAL_LIMIT)
        || least < round_to(dtype, LEAST_POSITIONAL)
        || round_to(dtype, greatest / least) > GREATEST_POSITIONAL_RATIO
}

/// Writes the sign, then `nan`, `inf` or what `finite` makes of the magnitude.
fn signed(value: f64, sign: Sign, finite: impl Fn(f64) -> String) -> String {
    let prefix = match sign {
        _ if value.is_sign_negative() && !value.is_nan() => "-",
        Sign::Always => "+",
        Sign::IfNegative => "",
    };
    match value.abs() {
        f64::INFINITY => format!("{prefix}inf"),
        magnitude if magnitude.is_nan() => format!("{prefix}nan"),
        magnitude => format!("{prefix}{}", finite(magnitude)),
    }
}

/// The digits before the point, and at most `precision` after it.
fn positional(magnitude: f64, dtype: DType, precision: usize) -> (String, String) {
    let shortest = Decimal::shortest(magnitude, dtype);
    // Rounding the shortest digits would round twice.
    let text = if shortest.places() > precision {
        format!("{magnitude:.precision$}")
    } else {
        shortest.to_positional()
    };
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    (whole.to_owned(), fraction.trim_end_matches('0').to_owned())
}

/// One digit, and at most `precision` more.
fn scientific(magnitude: f64, dtype: DType, precision: usize) -> Decimal {
    let shortest = Decimal::shortest(magnitude, dtype);
    if shortest.digit_count() - 1 > precision {
        Decimal::with_digits(magnitude, dtype, precision + 1)
    } else {
        shortest
    }
}

fn exponent_text(decimal: Decimal, digits: usize) -> String {
    format!("e{:+0width$}", decimal.exponent(), width = digits + 1)
}
