//! A header's name for its element type, such as `<f4`: byte order, kind and size.

use std::ffi::c_long;
use std::fmt;

use crate::dtype::{DType, Kind};
use crate::error::{Error, Result, bail, error};

const NATIVE_ORDER: char = if cfg!(target_endian = "big") { '>' } else { '<' };
const FOREIGN_ORDER: char = if cfg!(target_endian = "big") { '<' } else { '>' };

/// A dtype that the format has, and its byte order.
#[derive(Clone, Copy)]
pub(super) struct Descr {
    pub dtype: DType,
    is_swapped: bool,
}

impl Descr {
    pub fn native(dtype: DType) -> Result<Self> {
        if dtype == DType::BF16 {
            bail!(DType, "the .npy format has no {dtype}; cast it to float32, which is exact");
        }
        Ok(Self { dtype, is_swapped: false })
    }

    pub fn parse(text: &str) -> Result<Self> {
        let code = text.strip_prefix(['<', '>', '|', '=']).unwrap_or(text);
        let dtype = by_name(text).or_else(|| by_letter(code)).or_else(|| by_kind_and_size(code));
        let dtype = dtype.ok_or_else(|| unsupported(text, code))?;
        Ok(Self { dtype, is_swapped: text.starts_with(FOREIGN_ORDER) })
    }

    /// Puts whole elements, as they lay in the file, into this machine's byte order.
    pub fn to_native_order(self, elements: &mut [u8]) {
        if self.is_swapped {
            elements.chunks_exact_mut(self.dtype.real_part().itemsize()).for_each(<[u8]>::reverse);
        }
    }
}

impl fmt::Display for Descr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = match self.dtype.itemsize() {
            1 => '|',
            _ if self.is_swapped => FOREIGN_ORDER,
            _ => NATIVE_ORDER,
        };
        write!(f, "{order}{}{}", kind_letter(self.dtype), self.dtype.itemsize())
    }
}

fn kind_letter(dtype: DType) -> char {
    match dtype.kind() {
        Kind::Bool => 'b',
        Kind::Unsigned => 'u',
        Kind::Signed => 'i',
        Kind::Float => 'f',
        Kind::Complex => 'c',
    }
}

fn storable() -> impl Iterator<Item = DType> {
    DType::ALL.iter().copied().filter(|&dtype| dtype != DType::BF16)
}

/// As NumPy writes it: `f4`.
fn by_kind_and_size(code: &str) -> Option<DType> {
    storable().find(|&dtype| {
        code.strip_prefix(kind_letter(dtype)).map(str::parse) == Some(Ok(dtype.itemsize()))
    })
}

/// By the letter of a C type, whose size is this machine's, as it is for NumPy: `f`.
fn by_letter(code: &str) -> Option<DType> {
    let integer = |kind: char, bytes: usize| by_kind_and_size(&format!("{kind}{bytes}"));
    let kind = if code.starts_with(char::is_uppercase) { 'u' } else { 'i' };
    match code {
        "?" => Some(DType::Bool),
        "b" | "B" => integer(kind, 1),
        "h" | "H" => integer(kind, 2),
        "i" | "I" => integer(kind, 4),
        "l" | "L" => integer(kind, size_of::<c_long>()),
        "q" | "Q" => integer(kind, 8),
        "n" | "N" | "p" | "P" => integer(kind, size_of::<usize>()),
        "e" => Some(DType::F16),
        "f" => Some(DType::F32),
        "d" => Some(DType::F64),
        "F" => Some(DType::ComplexF32),
        "D" => Some(DType::ComplexF64),
        _ => None,
    }
}

/// By a name, which takes no byte order: `float32` or `single`.
fn by_name(name: &str) -> Option<DType> {
    by_letter(match name {
        "bool_" => "?",
        "byte" => "b",
        "ubyte" => "B",
        "short" => "h",
        "ushort" => "H",
        "intc" => "i",
        "uintc" => "I",
        "long" => "l",
        "ulong" => "L",
        "longlong" => "q",
        "ulonglong" => "Q",
        "int" | "int_" | "intp" => "n",
        "uint" | "uintp" => "N",
        "half" => "e",
        "single" => "f",
        "float" | "double" => "d",
        "csingle" => "F",
        "complex" | "cdouble" => "D",
        _ => return storable().find(|dtype| dtype.to_string() == name),
    })
}

fn unsupported(text: &str, code: &str) -> Error {
    let (contents, remedy) = match code.as_bytes() {
        [b'O', ..] | b"object" => ("pickled Python objects", "save an array of numbers"),
        [b'S' | b'U', ..] => ("strings", "save an array of numbers"),
        [b'M' | b'm', ..] => ("dates or times", "save them as int64"),
        [b'V', ..] => ("raw bytes", "if they are bfloat16, save them as float32"),
        b"g" | b"G" | b"f12" | b"f16" | b"c24" | b"c32" => {
            ("long doubles", "save them in double precision")
        }
        _ => ("elements of an unknown type", "save an array of numbers"),
    };
    let start: String = text.chars().take(20).collect();
    error!(DType, "it holds {contents} ({start:?}), which gpuarray does not load; {remedy}")
}
