//! The text of elements of any dtype.

use num_complex::Complex;

use super::float::{self, Sign, Style};
use crate::dtype::{DType, Kind, Scalar};

/// The text of a 0-d array, which NumPy prints as it does a scalar.
pub(super) fn alone(value: Scalar, dtype: DType, style: Style) -> String {
    let text = |part, sign| float::alone(part, dtype.real_part(), Style { sign, ..style });
    let complex_part = |part, sign| text(part, sign).trim_end_matches(".0").to_owned();
    match value {
        Scalar::Bool(value) => truth(value).to_owned(),
        Scalar::Int(value) => integer(value, style.sign),
        Scalar::Float(value) => text(value, style.sign),
        Scalar::Complex(Complex { re, im }) if re == 0.0 && re.is_sign_positive() => {
            format!("{}j", complex_part(im, style.sign))
        }
        Scalar::Complex(Complex { re, im }) => {
            format!("({}{}j)", complex_part(re, style.sign), complex_part(im, Sign::Always))
        }
    }
}

/// The texts of an array's elements, all of one width.
pub(super) fn aligned(values: &[Scalar], dtype: DType, style: Style) -> Vec<String> {
    let floats = |part: fn(Complex<f64>) -> f64, sign| {
        let parts: Vec<_> = values.iter().map(|value| part(value.cast())).collect();
        align_right(float::in_common_notation(&parts, dtype.real_part(), Style { sign, ..style }))
    };
    match dtype.kind() {
        Kind::Bool => values.iter().map(|value| format!("{:>5}", truth(value.cast()))).collect(),
        Kind::Signed | Kind::Unsigned => {
            align_right(values.iter().map(|value| alone(*value, dtype, style)).collect())
        }
        Kind::Float => floats(|z| z.re, style.sign),
        Kind::Complex => {
            let parts = floats(|z| z.re, style.sign).into_iter();
            let join = |(re, im): (String, String)| {
                let (digits, padding) = im.split_at(im.trim_end().len());
                format!("{re}{digits}j{padding}")
            };
            parts.zip(floats(|z| z.im, Sign::Always)).map(join).collect()
        }
    }
}

fn integer(value: i128, sign: Sign) -> String {
    if sign == Sign::Always { format!("{value:+}") } else { value.to_string() }
}

fn truth(value: bool) -> &'static str {
    if value { "True" } else { "False" }
}

fn align_right(texts: Vec<String>) -> Vec<String> {
    let width = texts.iter().map(String::len).max().unwrap_or(0);
    texts.into_iter().map(|text| format!("{text:>width$}")).collect()
}
