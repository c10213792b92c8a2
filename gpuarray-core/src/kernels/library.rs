//! The device functions in `c/`, and how a kernel gets just those that it calls.
//!
//! In those files a line `//: name` starts the function `ga_name_$t`, written once for a family
//! of dtypes. Source that mentions `ga_name_f32` gets it, with its placeholders filled in:
//!
//! | Placeholder | Meaning |
//! |---|---|
//! | `$T`, `$t` | the C type and its suffix, such as `ga_cfloat` and `c64` |
//! | `$R`, `$r` | the same for a complex type's parts |
//! | `$f` | the suffix of a floating-point literal: `f` or nothing |
//! | `$MAX`, `$MIN`, `$EPS` | the greatest finite number, the least normal one, and epsilon |
//! | `$U`, `$BITS` | the unsigned type in which an integer type wraps, and its own width |

use crate::dtype::{DType, Kind};

/// The type that holds `dtype` in generated code, where 16-bit floats are their bits.
pub(super) fn c_type(dtype: DType) -> &'static str {
    if dtype.is_half() { DType::U16.c_name() } else { dtype.c_name() }
}

/// Fills in the placeholders of `text` for `dtype`.
pub(super) fn instantiate(text: &str, dtype: DType) -> String {
    let real = dtype.real_part();
    let (literal, max, min, epsilon) = match real {
        DType::F64 => ("", f64::MAX, f64::MIN_POSITIVE, f64::EPSILON),
        _ => ("f", f32::MAX.into(), f32::MIN_POSITIVE.into(), f32::EPSILON.into()),
    };
    text.replace("$T", c_type(dtype))
        .replace("$t", dtype.suffix())
        .replace("$R", c_type(real))
        .replace("$r", real.suffix())
        .replace("$f", literal)
        .replace("$MAX", &format!("{max:e}{literal}"))
        .replace("$MIN", &format!("{min:e}{literal}"))
        .replace("$EPS", &format!("{epsilon:e}{literal}"))
        .replace("$U", if dtype.itemsize() == 8 { "ga_ulong" } else { "ga_uint" })
        .replace("$BITS", &(8 * dtype.itemsize()).to_string())
}

/// The definitions of the library functions that `source` calls, callees first.
pub(super) fn definitions_for(source: &str) -> String {
    let mut definitions = String::new();
    define_callees(source, &mut Vec::new(), &mut definitions);
    definitions
}

fn define_callees(source: &str, seen: &mut Vec<String>, definitions: &mut String) {
    for word in source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
        if !seen.iter().any(|name| name == word)
            && let Some(definition) = definition_of(word)
        {
            seen.push(word.to_owned());
            define_callees(&definition, seen, definitions);
            definitions.push_str(&definition);
        }
    }
}

fn definition_of(function: &str) -> Option<String> {
    let (name, suffix) = function.strip_prefix("ga_")?.rsplit_once('_')?;
    let dtype = *DType::ALL.iter().find(|dtype| dtype.suffix() == suffix)?;
    let file = match dtype.kind() {
        Kind::Complex => include_str!("c/complex.c"),
        Kind::Float => include_str!("c/real.c"),
        _ => include_str!("c/integer.c"),
    };
    let mut sections = file.split("//: ").filter_map(|section| section.split_once('\n'));
    let (_, text) = sections.find(|(heading, _)| heading.trim_end() == name)?;
    Some(instantiate(text, dtype))
}
