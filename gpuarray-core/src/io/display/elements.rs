//! The text of elements of any dtype.

use num_complex::Complex;

use super::float::{self, Sign};
use crate::dtype::{DType, Kind, Scalar};

/// The text of a 0-d array, which NumPy prints as it does a scalar.
pub(super) fn alone(value: Scalar, dtype: DType, precision: Option<usize>) -> String {
    let text = |part, sign| float::alone(part, dtype.real_part(), sign, precision);
    let complex_part = |part, sign| text(part, sign).trim_end_matches(".0").to_owned();
    match value {
        Scalar::Bool(value) => truth(value).to_owned(),
        Scalar::Int(value) => value.to_string(),
        Scalar::Float(value) => text(value, Sign::IfNegative),
        Scalar::Complex(Complex { re, im }) if re == 0.0 && re.is_sign_positive() => {
            format!("{}j", complex_part(im, Sign::IfNegative))
        }
        Scalar::Complex(Complex { re, im }) => {
            format!("({}{}j)", complex_part(re, Sign::IfNegative), complex_part(im, Sign::Always))
        }
    }
}

/// The texts of an array's elements, all of one width.
pub(super) fn aligned(values: &[Scalar], dtype: DType, precision: usize) -> Vec<String> {
    let floats = |part: fn(Complex<f64>) -> f64, sign| {
        let parts: Vec<_> = values.iter().map(|value| part(value.cast())).collect();
        align_right(float::in_common_notation(&parts, dtype.real_part(), sign, precision))
    };
    match dtype.kind() {
        Kind::Bool => values.iter().map(|value| format!("{:>5}", truth(value.cast()))).collect(),
        Kind::Signed | Kind::Unsigned => {
            align_right(values.iter().map(Scalar::to_string).collect())
        }
        Kind::Float => floats(|z| z.re, Sign::IfNegative),
        Kind::Complex => {
            let parts = floats(|z| z.re, Sign::IfNegative).into_iter();
            let join = |(re, im): (String, String)| {
                let (digits, padding) = im.split_at(im.trim_end().len());
                format!("{re}{digits}j{padding}")
            };
            parts.zip(floats(|z| z.im, Sign::Always)).map(join).collect()
        }
    }
}

fn truth(value: bool) -> &'static str {
    if value { "True" } else { "False" }
}

fn align_right(texts: Vec<String>) -> Vec<String> {
    let width = texts.iter().map(String::len).max().unwrap_or(0);
    texts.into_iter().map(|text| format!("{text:>width$}")).collect()
}
