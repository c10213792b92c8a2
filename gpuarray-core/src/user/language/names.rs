//! The words that the language gives a meaning: keywords, types and constants.

use std::f64::consts;

use num_complex::Complex;

use super::lexer::is_in_word;
use crate::dtype::{Constant, DType, Kind, Scalar};
use crate::error::{Result, bail};

const KEYWORDS: &[&str] = &[
    "if", "else", "for", "return", "break", "continue", "while", "do", "switch", "case", "default",
    "goto", "sizeof", "struct", "union", "enum", "typedef", "static", "volatile", "void",
];

pub(super) fn is_reserved(word: &str) -> bool {
    KEYWORDS.contains(&word) || is_in_type(word)
}

/// Checks that a user's text can refer to something by `name`.
pub(in crate::user) fn check_name(name: &str) -> Result<()> {
    let starts_well = name.starts_with(|c: char| !c.is_ascii_digit());
    if !starts_well || !name.chars().all(is_in_word) || is_reserved(name) {
        bail!(Value, "the name {name:?} must be a C identifier, and no keyword or type");
    }
    Ok(())
}

pub(super) fn is_in_type(word: &str) -> bool {
    word == "const" || dtype_of(&[word]).is_some()
}

/// The type that `words` spell, in any order.
pub(super) fn dtype_of(words: &[&str]) -> Option<DType> {
    let is_sign = |word: &&str| ["signed", "unsigned"].contains(word);
    let (signs, mut rest): (Vec<&str>, Vec<&str>) = words.iter().partition(|word| is_sign(word));
    rest.sort_unstable();
    let signed = match rest[..] {
        ["char"] => DType::I8,
        ["short"] | ["int", "short"] => DType::I16,
        ["int"] => DType::I32,
        [] if !signs.is_empty() => DType::I32,
        ["long"] | ["int", "long"] | ["long", "long"] | ["int", "long", "long"] => DType::I64,
        [word] if signs.is_empty() => return named_dtype(word),
        _ => return None,
    };
    match signs[..] {
        [] | ["signed"] => Some(signed),
        ["unsigned"] => Some(DType::unsigned_of_size(signed.itemsize())),
        _ => None,
    }
}

fn named_dtype(word: &str) -> Option<DType> {
    Some(match word {
        "bool" => DType::Bool,
        "float" => DType::F32,
        "double" => DType::F64,
        "size_t" | "ga_size" => DType::U64,
        "ptrdiff_t" | "ssize_t" | "ga_ssize" => DType::I64,
        _ => *DType::ALL.iter().find(|dtype| {
            let is_integer = matches!(dtype.kind(), Kind::Signed | Kind::Unsigned);
            word == dtype.c_name() || is_integer && word.strip_suffix("_t") == Some(dtype.name())
        })?,
    })
}

pub(super) fn constant(name: &str) -> Option<Constant> {
    let (value, dtype): (Scalar, _) = match name {
        "true" | "false" => ((name == "true").into(), DType::Bool),
        "I" => (Complex::new(0.0, 1.0).into(), DType::ComplexF32),
        "NAN" => (f32::NAN.into(), DType::F32),
        "INFINITY" | "HUGE_VALF" => (f32::INFINITY.into(), DType::F32),
        "HUGE_VAL" => (f64::INFINITY.into(), DType::F64),
        "FLT_MAX" | "MAXFLOAT" => (f32::MAX.into(), DType::F32),
        "FLT_MIN" => (f32::MIN_POSITIVE.into(), DType::F32),
        "FLT_EPSILON" => (f32::EPSILON.into(), DType::F32),
        "DBL_MAX" => (f64::MAX.into(), DType::F64),
        "DBL_MIN" => (f64::MIN_POSITIVE.into(), DType::F64),
        "DBL_EPSILON" => (f64::EPSILON.into(), DType::F64),
        "INT_MAX" => (i32::MAX.into(), DType::I32),
        "INT_MIN" => (i32::MIN.into(), DType::I32),
        "UINT_MAX" => (u32::MAX.into(), DType::U32),
        "LONG_MAX" => (i64::MAX.into(), DType::I64),
        "LONG_MIN" => (i64::MIN.into(), DType::I64),
        "ULONG_MAX" => (u64::MAX.into(), DType::U64),
        _ => match name.strip_suffix("_F") {
            Some(name) => (mathematical(name)?.into(), DType::F32),
            None => (mathematical(name)?.into(), DType::F64),
        },
    };
    Some(Constant::cast(value, dtype))
}

fn mathematical(name: &str) -> Option<f64> {
    Some(match name.strip_prefix("M_")? {
        "E" => consts::E,
        "LOG2E" => consts::LOG2_E,
        "LOG10E" => consts::LOG10_E,
        "LN2" => consts::LN_2,
        "LN10" => consts::LN_10,
        "PI" => consts::PI,
        "PI_2" => consts::FRAC_PI_2,
        "PI_4" => consts::FRAC_PI_4,
        "1_PI" => consts::FRAC_1_PI,
        "2_PI" => consts::FRAC_2_PI,
        "2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "SQRT2" => consts::SQRT_2,
        "SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return None,
    })
}
