//! The operation enums, made from the rows of `table.rs`.

use std::cmp::Ordering;

use libm::Libm;
use num_complex::Complex;
use num_traits::FloatConst;

use super::Takes;
use super::math::{complex, integer, real};
use super::row::{Gives, Row, row};
use crate::dtype::{DType, Element, Kind};
use crate::{binary_ops, unary_ops};

/// Receives the host function of a [`UnaryOp`] at its real types, so that it can be inlined.
pub trait UnaryVisitor {
    type Output;
    fn visit<A: Element, R: Element>(
        self,
        function: impl Fn(A) -> R + Send + Sync + 'static,
    ) -> Self::Output;
}

/// Receives the host function of a [`BinaryOp`].
pub trait BinaryVisitor {
    type Output;
    fn visit<A: Element, R: Element>(
        self,
        function: impl Fn(A, A) -> R + Send + Sync + 'static,
    ) -> Self::Output;
}

#[rustfmt::skip]
macro_rules! kind {
    (bool) => { Kind::Bool };
    (signed) => { Kind::Signed };
    (unsigned) => { Kind::Unsigned };
    (float) => { Kind::Float };
    (complex) => { Kind::Complex };
}
pub(super) use kind;

/// Returns `$visitor.visit($host)` if `$dtype` is of the given family.
#[rustfmt::skip]
macro_rules! visit_family {
    (bool $($call:tt)*) => { visit_family!([bool] $($call)*) };
    (signed $($call:tt)*) => { visit_family!([i8, i16, i32, i64] $($call)*) };
    (unsigned $($call:tt)*) => { visit_family!([u8, u16, u32, u64] $($call)*) };
    (float $($call:tt)*) => { visit_family!([f32, f64] $($call)*) };
    (complex $($call:tt)*) => { visit_family!([Complex<f32>, Complex<f64>] $($call)*) };
    ([$($type:ty),*] $dtype:ident $visitor:ident $host:expr) => {$({
        type T = $type;
        if $dtype == T::DTYPE {
            return Some($visitor.visit::<T, _>($host));
        }
    })*};
}

macro_rules! op_enum {
    ($Op:ident $Visitor:ident $operands:tt $(
        $(#[doc = $doc:literal])* $variant:ident $name:ident $method:tt $(as $names:tt)?:
        $takes:ident -> $gives:ident $(, $folds:ident $(($identity:expr))?)? {
            $($($family:ident)+: $device:literal => $host:expr;)+
        }
    )*) => {
        /// An elementwise operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $Op {
            $($variant,)*
        }

        impl $Op {
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The name in the Array API standard.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($name),)* }
            }

            pub(crate) fn takes(self) -> Takes {
                match self { $(Self::$variant => Takes::$takes,)* }
            }

            /// The result's dtype when computing in `dtype`.
            pub(crate) fn gives(self, dtype: DType) -> DType {
                match self { $(Self::$variant => Gives::$gives,)* }.dtype(dtype)
            }

            pub(crate) fn row(self) -> &'static Row {
                match self {
                    $(Self::$variant => row!(
                        [$($doc)*] $name $operands [$($names)?]
                        $takes [$gives] [$($folds $($identity)?)?]
                    ),)*
                }
            }

            /// The C expression for `dtype`, or `None` if the operation does not take it.
            pub(crate) fn device_text(self, dtype: DType) -> Option<&'static str> {
                match (self, dtype.kind()) {
                    $($((Self::$variant, $(kind!($family))|+) => Some($device),)+)*
                    _ => None,
                }
            }

            /// Hands `visitor` the host function for `dtype`, if there is one.
            pub fn visit_host<V: $Visitor>(self, dtype: DType, visitor: V) -> Option<V::Output> {
                match self {
                    $(Self::$variant => { $($(visit_family!($family dtype visitor $host);)+)+ })*
                }
                None
            }
        }
    };
}

macro_rules! unary_enum {
    ($($rows:tt)*) => { op_enum!(UnaryOp UnaryVisitor (x) $($rows)*); };
}
macro_rules! binary_enum {
    ($($rows:tt)*) => { op_enum!(BinaryOp BinaryVisitor (a, b) $($rows)*); };
}
unary_ops!(unary_enum);
binary_ops!(binary_enum);

impl BinaryOp {
    /// What a comparison gives for operands so ordered, or `None` if this is no comparison.
    pub(crate) fn holds_for(self, ordering: Ordering) -> Option<bool> {
        Some(match self {
            Self::Equal => ordering.is_eq(),
            Self::NotEqual => ordering.is_ne(),
            Self::Less => ordering.is_lt(),
            Self::LessEqual => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::GreaterEqual => ordering.is_ge(),
            _ => return None,
        })
    }
}
