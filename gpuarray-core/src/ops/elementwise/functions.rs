//! A method and a checked twin for each row of the table. The twin has the Array API's name.

pub use super::formulas::*;
use super::{binary, unary};
use crate::array::{Array, Operand};
use crate::error::{Result, or_panic};
use crate::expr::{BinaryOp, UnaryOp};
use crate::{binary_ops, unary_ops};

/// Makes the method of a row that names one.
macro_rules! method {
    ([$($doc:tt)*] $name:ident () $($signature:tt)*) => {};
    ([$($doc:tt)*] $name:ident ($method:ident $($alias:literal)*) $($other:ident $lifetime:lifetime)?) => {
        $($doc)*
        ///
        /// # Panics
        #[doc = concat!("Where [`checked::", stringify!($name), "`](crate::checked::", stringify!($name), ") returns an error.")]
        $(#[doc(alias = $alias)])*
        #[track_caller]
        #[allow(clippy::should_implement_trait)]
        pub fn $method$(<$lifetime>)?(&self $(, $other: impl Into<Operand<$lifetime>>)?) -> Array {
            or_panic($name(self $(, $other)?))
        }
    };
}

macro_rules! unary_functions {
    ($($(#[$doc:meta])* $variant:ident $name:ident $method:tt $(as $names:tt)?:
        $takes:ident -> $gives:ident $loops:tt)*) => {
        $(
            $(#[$doc])*
            ///
            /// # Errors
            /// If the operation is not defined for the dtype.
            pub fn $name(x: &Array) -> Result<Array> {
                unary(UnaryOp::$variant, x)
            }
        )*
        /// # Elementwise
        impl Array {
            $(method!([$(#[$doc])*] $name $method);)*
        }
    };
}

macro_rules! binary_functions {
    ($($(#[$doc:meta])* $variant:ident $name:ident $method:tt $(as $names:tt)?:
        $takes:ident -> $gives:ident $(, $folds:ident $(($identity:expr))?)? { $($loops:tt)* })*) => {
        $(
            $(#[$doc])*
            ///
            /// # Errors
            /// If the shapes do not broadcast, the devices differ, the operation is not defined
            /// for the dtypes, an integer scalar does not fit, or neither operand is an array.
            pub fn $name<'a, 'b>(a: impl Into<Operand<'a>>, b: impl Into<Operand<'b>>) -> Result<Array> {
                binary(BinaryOp::$variant, a, b)
            }
        )*
        /// # Elementwise: of two operands
        impl Array {
            $(method!([$(#[$doc])*] $name $method other 'a);)*
        }
    };
}

unary_ops!(unary_functions);
binary_ops!(binary_functions);
