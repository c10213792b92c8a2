//! Element types: the one table of their names, codes and sizes.

mod bytes;
mod element;
mod promotion;
mod scalar;

use std::{fmt, str::FromStr};

pub(crate) use bytes::Conversion;
pub use element::{Element, Native};
pub use promotion::{Casting, Loss, derive_out_dtype, result_type};
pub use scalar::{Constant, Scalar};

use crate::error::{Error, Result, bail, error};

/// A family of dtypes, in the order in which `same_kind` casting may climb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// `bool`.
    Bool,
    /// Unsigned integers.
    Unsigned,
    /// Signed integers.
    Signed,
    /// Real floating-point numbers.
    Float,
    /// Complex floating-point numbers.
    Complex,
}

struct Row {
    name: &'static str,
    c_name: &'static str,
    suffix: &'static str,
    typecode: i32,
    kind: Kind,
    itemsize: usize,
}

macro_rules! dtypes {
    ($($variant:ident $name:literal $c_name:literal $suffix:literal $code:literal $kind:ident $size:literal;)*) => {
        /// The type of an array's elements.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DType {
            $(#[doc = concat!("NumPy's `", $name, "`.")] $variant,)*
        }

        impl DType {
            /// Every dtype.
            pub const ALL: &'static [DType] = &[$(DType::$variant),*];
        }

        const ROWS: &[Row] = &[$(Row {
            name: $name, c_name: $c_name, suffix: $suffix,
            typecode: $code, kind: Kind::$kind, itemsize: $size,
        }),*];
    };
}

// The typecodes are libgpuarray's; bfloat16 takes one that it left unused.
// Promotion picks the first row that holds both sides, so the order matters.
dtypes! {
    Bool       "bool"       "ga_bool"     "bool" 0  Bool     1;
    I8         "int8"       "ga_byte"     "i8"   1  Signed   1;
    U8         "uint8"      "ga_ubyte"    "u8"   2  Unsigned 1;
    I16        "int16"      "ga_short"    "i16"  3  Signed   2;
    U16        "uint16"     "ga_ushort"   "u16"  4  Unsigned 2;
    I32        "int32"      "ga_int"      "i32"  5  Signed   4;
    U32        "uint32"     "ga_uint"     "u32"  6  Unsigned 4;
    I64        "int64"      "ga_long"     "i64"  7  Signed   8;
    U64        "uint64"     "ga_ulong"    "u64"  8  Unsigned 8;
    F16        "float16"    "ga_half"     "f16"  23 Float    2;
    BF16       "bfloat16"   "ga_bfloat16" "bf16" 22 Float    2;
    F32        "float32"    "ga_float"    "f32"  11 Float    4;
    F64        "float64"    "ga_double"   "f64"  12 Float    8;
    ComplexF32 "complex64"  "ga_cfloat"   "c64"  14 Complex  8;
    ComplexF64 "complex128" "ga_cdouble"  "c128" 15 Complex  16;
}

impl DType {
    const fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// NumPy's name, such as `"float32"`. [`str::parse`] is the inverse.
    pub const fn name(self) -> &'static str {
        self.row().name
    }

    /// The type's name in kernel source, such as `"ga_float"`.
    pub const fn c_name(self) -> &'static str {
        self.row().c_name
    }

    /// The short name, such as `"f32"`, that ends the names of device functions.
    pub(crate) const fn suffix(self) -> &'static str {
        self.row().suffix
    }

    /// libgpuarray's code for this dtype.
    pub const fn typecode(self) -> i32 {
        self.row().typecode
    }

    /// The dtype that has a libgpuarray typecode.
    ///
    /// # Errors
    /// [`ErrorKind::DType`](crate::ErrorKind::DType) if no dtype has that code.
    pub fn from_typecode(typecode: i32) -> Result<Self> {
        let found = Self::ALL.iter().find(|dtype| dtype.typecode() == typecode);
        found.copied().ok_or_else(|| error!(DType, "no dtype has the typecode {typecode}"))
    }

    /// The family that this dtype belongs to.
    #[inline]
    pub const fn kind(self) -> Kind {
        self.row().kind
    }

    /// Bytes per element.
    #[inline]
    pub const fn itemsize(self) -> usize {
        self.row().itemsize
    }

    /// The narrowest complex dtype that holds this floating-point one.
    ///
    /// # Errors
    /// [`ErrorKind::DType`](crate::ErrorKind::DType) for integers and `bool`.
    pub fn complex_for(self) -> Result<Self> {
        if !self.is_inexact() {
            bail!(DType, "complex_for: {self} is not a floating-point dtype");
        }
        Ok(self.promote(Self::ComplexF32))
    }

    /// The dtype of a complex number's parts. A real floating-point dtype gives itself.
    ///
    /// # Errors
    /// [`ErrorKind::DType`](crate::ErrorKind::DType) for integers and `bool`.
    pub fn real_for(self) -> Result<Self> {
        if !self.is_inexact() {
            bail!(DType, "real_for: {self} is not a floating-point dtype");
        }
        Ok(self.real_part())
    }

    pub(crate) const fn real_part(self) -> Self {
        match self {
            Self::ComplexF32 => Self::F32,
            Self::ComplexF64 => Self::F64,
            real => real,
        }
    }

    /// The unsigned integer dtype of 1, 2, 4 or 8 bytes.
    pub(crate) const fn unsigned_of_size(bytes: usize) -> Self {
        [Self::U8, Self::U16, Self::U32, Self::U64][bytes.ilog2() as usize]
    }

    pub(crate) const fn is_integer(self) -> bool {
        matches!(self.kind(), Kind::Signed | Kind::Unsigned)
    }

    pub(crate) const fn is_inexact(self) -> bool {
        matches!(self.kind(), Kind::Float | Kind::Complex)
    }

    pub(crate) const fn is_complex(self) -> bool {
        matches!(self.kind(), Kind::Complex)
    }

    /// Whether this is a 16-bit float, which is stored as bits and computed in f32.
    pub(crate) const fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::BF16)
    }

    /// The dtype in which arithmetic on this one is carried out.
    pub(crate) const fn widened(self) -> Self {
        if self.is_half() { Self::F32 } else { self }
    }

    /// The least and greatest integers that this dtype takes. A floating-point one takes any.
    pub(crate) const fn integer_range(self) -> (i128, i128) {
        let bits = 8 * self.itemsize();
        match self.kind() {
            Kind::Bool => (0, 1),
            Kind::Signed => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
            Kind::Unsigned => (0, (1 << bits) - 1),
            Kind::Float | Kind::Complex => (i128::MIN, i128::MAX),
        }
    }

    /// The greatest finite value of a floating-point dtype, or of its parts.
    pub(crate) fn max_finite(self) -> f64 {
        match self.real_part() {
            Self::F16 => half::f16::MAX.into(),
            Self::BF16 => half::bf16::MAX.into(),
            Self::F32 => f32::MAX.into(),
            _ => f64::MAX,
        }
    }

    /// The gap between 1 and the next number of it, or of its parts. Integers count as f64.
    pub(crate) fn epsilon(self) -> f64 {
        match self.real_part() {
            Self::F16 => half::f16::EPSILON.into(),
            Self::BF16 => half::bf16::EPSILON.into(),
            Self::F32 => f32::EPSILON.into(),
            _ => f64::EPSILON,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|dtype| dtype.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|dtype| dtype.name()).collect();
            error!(DType, "unknown dtype {name:?}; the dtypes are {}", names.join(", "))
        })
    }
}
