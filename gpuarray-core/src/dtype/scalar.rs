//! Single numbers on the host: weak ones from users, and typed ones for kernels.

use std::fmt;

use half::{bf16, f16};
use num_complex::Complex;

use super::{DType, Element, Kind, Native};
use crate::error::{Result, bail};
use crate::with_element;

/// A number with no dtype of its own, like a Python scalar.
///
/// Beside an array it takes the array's dtype, unless it is of a higher kind: `x + 1.5` is f32
/// for an f32 array and f64 for an integer one. The Rust type that it came from plays no part.
///
/// ```
/// use gpuarray::DType;
/// let bytes = gpuarray::device("cpu")?.from_slice(&[1u8, 2])?;
/// assert_eq!((&bytes + 1i64).dtype(), DType::U8);
/// assert_eq!((&bytes + 1.5f32).dtype(), DType::F64);
/// assert!(gpuarray::checked::add(&bytes, 256).is_err());
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scalar {
    /// A truth value.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// A real number.
    Float(f64),
    /// A complex number.
    Complex(Complex<f64>),
}

macro_rules! scalar_from {
    ($($($type:ty),+ => |$value:ident| $scalar:expr;)*) => {$($(
        impl From<$type> for Scalar {
            #[inline]
            fn from($value: $type) -> Self {
                $scalar
            }
        }
    )+)*};
}

scalar_from! {
    bool => |value| Scalar::Bool(value);
    i8, i16, i32, i64, u8, u16, u32, u64 => |value| Scalar::Int(value.into());
    isize, usize => |value| Scalar::Int(value as i128);
    f16, bf16, f32, f64 => |value| Scalar::Float(value.cast());
    Complex<f32>, Complex<f64> => |value| Scalar::Complex(value.cast());
}

impl Scalar {
    /// The dtype that NumPy gives this number when no array decides.
    pub(crate) fn default_dtype(self) -> DType {
        match self {
            Self::Bool(_) => DType::Bool,
            Self::Int(_) => DType::I64,
            Self::Float(_) => DType::F64,
            Self::Complex(_) => DType::ComplexF64,
        }
    }

    /// The dtype in which this number meets an array of `dtype`.
    pub(crate) fn promote(self, dtype: DType) -> DType {
        match (self, dtype.kind()) {
            (Self::Complex(_), Kind::Float) => dtype.promote(DType::ComplexF32),
            (Self::Int(_), Kind::Unsigned) => dtype,
            (_, kind) if self.default_dtype().kind() <= kind => dtype,
            _ => self.default_dtype(),
        }
    }

    /// This number as `astype` would convert it, which never fails.
    pub(crate) fn cast<T: Element>(self) -> T {
        match self {
            Self::Bool(value) => value.cast(),
            Self::Int(value) => match (i64::try_from(value), u64::try_from(value)) {
                (Ok(signed), _) => signed.cast(),
                (_, Ok(unsigned)) => unsigned.cast(),
                _ => (value as f64).cast(),
            },
            Self::Float(value) => value.cast(),
            Self::Complex(value) => value.cast(),
        }
    }

    /// This number as an element of `dtype`, refusing what NumPy refuses to store.
    pub(crate) fn to_constant(self, dtype: DType) -> Result<Constant> {
        let whole = match self {
            Self::Complex(_) if !dtype.is_complex() && dtype != DType::Bool => {
                bail!(DType, "the complex number {self} cannot become {dtype}; take its real part")
            }
            Self::Float(value) if value.is_nan() && dtype.is_integer() => {
                bail!(Value, "NaN cannot become {dtype}")
            }
            Self::Float(value) => value as i128,
            Self::Int(value) => value,
            _ => 0,
        };
        if dtype.is_integer() {
            let (min, max) = dtype.integer_range();
            if !(min..=max).contains(&whole) {
                bail!(Overflow, "{self} is out of range for {dtype}; use a wider dtype");
            }
        }
        Ok(Constant::cast(self, dtype))
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => fmt::Debug::fmt(value, f),
            Self::Complex(value) => value.fmt(f),
        }
    }
}

/// One element of a known dtype, compared by its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    /// The element's type.
    pub dtype: DType,
    words: [u64; 2],
    /// Its place among the scalars of a graph whose plan is kept, where it stands for them all.
    pub(crate) number: Option<u16>,
}

impl Constant {
    /// `value` converted to `dtype` as `astype` would.
    pub fn cast(value: impl Into<Scalar>, dtype: DType) -> Self {
        let value = value.into();
        with_element!(dtype, T => Self::of(value.cast::<T>()))
    }

    #[inline]
    pub(crate) fn of<T: Element>(element: T) -> Self {
        Self::from_bytes(T::as_bytes(&[element]), T::DTYPE)
    }

    /// The element that lies in memory as `bytes`.
    #[inline]
    pub fn from_bytes(bytes: &[u8], dtype: DType) -> Self {
        let mut words = [0; 2];
        bytemuck::bytes_of_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        Self { dtype, words, number: None }
    }

    /// The same element, as scalar `number` of a graph, if a graph may have so many.
    pub(crate) fn numbered(self, number: usize) -> Option<Self> {
        Some(Self { number: Some(number.try_into().ok()?), ..self })
    }

    /// The element as it lies in memory.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::bytes_of(&self.words)[..self.dtype.itemsize()]
    }

    /// The element, whose dtype is that of `T`.
    pub(crate) fn get<T: Element>(&self) -> T {
        T::from_stored(bytemuck::pod_read_unaligned(
            &bytemuck::bytes_of(&self.words)[..size_of::<T::Stored>()],
        ))
    }

    /// Its value, which loses nothing.
    pub fn scalar(&self) -> Scalar {
        with_element!(self.dtype, T => self.get::<T>().into())
    }

    /// The value of an integer or a `bool`.
    pub(crate) fn integer(&self) -> Option<i128> {
        match self.scalar() {
            Scalar::Bool(value) => Some(value.into()),
            Scalar::Int(value) => Some(value),
            _ => None,
        }
    }

    /// The same bytes, padded with zeros to whole 64-bit words.
    pub(crate) fn words(&self) -> &[u64] {
        &self.words[..self.dtype.itemsize().div_ceil(8)]
    }
}
