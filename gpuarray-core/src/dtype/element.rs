//! The Rust types of elements, and casts between them on the host.

use bytemuck::Pod;
use half::{bf16, f16};
use num_complex::Complex;

use super::{DType, Scalar};

/// A Rust type that arrays can hold: `bool`, the integers to 64 bits, `f16`, `bf16`, `f32`,
/// `f64`, `Complex<f32>` and `Complex<f64>`.
///
/// `usize` and `isize` stand for the integers of their width, such as uint64 and int64.
pub trait Element: Native + Into<Scalar> {
    /// The dtype of arrays that hold this type.
    const DTYPE: DType;
}

/// How an [`Element`] is stored and cast. Users cannot name it, which seals `Element`.
#[allow(missing_docs)]
pub trait Native: Copy + Send + Sync + 'static {
    /// The type in memory. It differs for `bool`, whose byte may hold any value.
    type Stored: Pod + Send + Sync;

    fn from_stored(stored: Self::Stored) -> Self;
    fn to_stored(self) -> Self::Stored;
    fn as_bytes(elements: &[Self]) -> &[u8];

    /// This value as `astype` converts it.
    fn cast<To: Native>(self) -> To;

    fn cast_from_i64(value: i64) -> Self;
    fn cast_from_u64(value: u64) -> Self;
    fn cast_from_f32(value: f32) -> Self;
    fn cast_from_f64(value: f64) -> Self;

    #[inline]
    fn cast_from_complex<F: Native>(value: Complex<F>) -> Self {
        value.re.cast()
    }
}

/// Evaluates `$body` with `$T` naming the Rust type of `$dtype`.
#[doc(hidden)]
#[macro_export]
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_element!(@ $dtype, $T, $body,
            Bool bool, I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32, I64 i64, U64 u64,
            F16 $crate::f16, BF16 $crate::bf16, F32 f32, F64 f64,
            ComplexF32 $crate::Complex<f32>, ComplexF64 $crate::Complex<f64>)
    };
    (@ $dtype:expr, $T:ident, $body:expr, $($variant:ident $type:ty),*) => {
        match $dtype {
            $($crate::DType::$variant => { type $T = $type; $body })*
            #[allow(unreachable_patterns)]
            other => unreachable!("{other} has no Rust type"),
        }
    };
}

/// Narrows to f32 so that rounding on to 16 bits gives what one rounding would: an inexact
/// result keeps an odd last bit, and so never looks like a tie.
#[inline]
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || value.is_nan() {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

macro_rules! elements {
    ($($type:ty: $dtype:expr, |$this:ident| $cast:expr, |$value:ident| $from:expr
        $(, from_f64 $from_f64:expr)? $(, from_complex $from_complex:expr)?;)*) => {$(
        impl Element for $type {
            const DTYPE: DType = { use DType::*; $dtype };
        }

        #[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
        impl Native for $type {
            type Stored = Self;

            #[inline(always)] fn from_stored(stored: Self) -> Self { stored }
            #[inline(always)] fn to_stored(self) -> Self { self }
            fn as_bytes(elements: &[Self]) -> &[u8] { bytemuck::cast_slice(elements) }

            #[inline(always)] fn cast<To: Native>(self) -> To { let $this = self; $cast }
            #[inline(always)] fn cast_from_i64($value: i64) -> Self { $from }
            #[inline(always)] fn cast_from_u64($value: u64) -> Self { $from }
            #[inline(always)] fn cast_from_f32($value: f32) -> Self { $from }
            #[inline(always)] fn cast_from_f64($value: f64) -> Self { $(let $value = $from_f64;)? $from }
            $(#[inline(always)] fn cast_from_complex<F: Native>($value: Complex<F>) -> Self { $from_complex })?
        }
    )*};
}

// `as` is the rule: floats saturate to integers, NaN gives 0, and integers wrap.
elements! {
    i8: I8, |x| To::cast_from_i64(x.into()), |v| v as i8;
    i16: I16, |x| To::cast_from_i64(x.into()), |v| v as i16;
    i32: I32, |x| To::cast_from_i64(x.into()), |v| v as i32;
    i64: I64, |x| To::cast_from_i64(x), |v| v as i64;
    u8: U8, |x| To::cast_from_i64(x.into()), |v| v as u8;
    u16: U16, |x| To::cast_from_i64(x.into()), |v| v as u16;
    u32: U32, |x| To::cast_from_i64(x.into()), |v| v as u32;
    u64: U64, |x| To::cast_from_u64(x), |v| v as u64;
    isize: if isize::BITS == 64 { I64 } else { I32 }, |x| To::cast_from_i64(x as i64), |v| v as isize;
    usize: if usize::BITS == 64 { U64 } else { U32 }, |x| To::cast_from_u64(x as u64), |v| v as usize;
    f16: F16, |x| To::cast_from_f32(x.into()), |v| f16::from_f32(v as f32), from_f64 round_to_odd(v);
    bf16: BF16, |x| To::cast_from_f32(x.into()), |v| bf16::from_f32(v as f32), from_f64 round_to_odd(v);
    f32: F32, |x| To::cast_from_f32(x), |v| v as f32;
    f64: F64, |x| To::cast_from_f64(x), |v| v as f64;
    Complex<f32>: ComplexF32, |x| To::cast_from_complex(x), |v| Complex::new(v as f32, 0.0),
        from_complex Complex::new(v.re.cast(), v.im.cast());
    Complex<f64>: ComplexF64, |x| To::cast_from_complex(x), |v| Complex::new(v as f64, 0.0),
        from_complex Complex::new(v.re.cast(), v.im.cast());
}

impl Element for bool {
    const DTYPE: DType = DType::Bool;
}

impl Native for bool {
    type Stored = u8;

    #[inline(always)]
    fn from_stored(stored: u8) -> Self {
        stored != 0
    }
    #[inline(always)]
    fn to_stored(self) -> u8 {
        self as u8
    }
    fn as_bytes(elements: &[Self]) -> &[u8] {
        bytemuck::cast_slice(elements)
    }
    #[inline]
    fn cast<To: Native>(self) -> To {
        To::cast_from_i64(self.into())
    }
    #[inline]
    fn cast_from_i64(value: i64) -> Self {
        value != 0
    }
    #[inline]
    fn cast_from_u64(value: u64) -> Self {
        value != 0
    }
    #[inline]
    fn cast_from_f32(value: f32) -> Self {
        value != 0.0
    }
    #[inline]
    fn cast_from_f64(value: f64) -> Self {
        value != 0.0
    }
    #[inline]
    fn cast_from_complex<F: Native>(value: Complex<F>) -> Self {
        value.re.cast::<bool>() | value.im.cast::<bool>()
    }
}
