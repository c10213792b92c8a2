//! Rust's operators on arrays. Each panics where its twin in `checked` returns an error.

use std::ops;

use num_complex::Complex;

use super::{binary, in_place, unary};
use crate::array::{Array, Operand};
use crate::dtype::Scalar;
use crate::error::or_panic;
use crate::expr::{BinaryOp, UnaryOp};

/// Implements an operator for owned and borrowed arrays.
macro_rules! for_both_arrays {
    ($implement:ident $($arguments:tt)*) => {
        $implement!(Array, $($arguments)*);
        $implement!(&Array, $($arguments)*);
    };
}

macro_rules! unary_operator {
    ($array:ty, $Trait:ident $method:ident $op:ident) => {
        impl ops::$Trait for $array {
            type Output = Array;

            #[track_caller]
            fn $method(self) -> Array {
                or_panic(unary(UnaryOp::$op, &self))
            }
        }
    };
}
for_both_arrays!(unary_operator Neg neg Negative);
for_both_arrays!(unary_operator Not not BitwiseInvert);

/// The left scalars are only these: with two float types, `(2.0 * &a).sqrt()` would not infer.
macro_rules! binary_operator {
    ($array:ty, $Trait:ident $method:ident $op:ident) => {
        binary_operator!(@impl ['a, R: Into<Operand<'a>>] $array, R, $Trait $method $op []);
        binary_operator!(@impl [] f64, $array, $Trait $method $op []);
        binary_operator!(@impl [] i64, $array, $Trait $method $op []);
        binary_operator!(@impl [] Scalar, $array, $Trait $method $op []);
        binary_operator!(@impl [F] Complex<F>, $array, $Trait $method $op [where Complex<F>: Into<Scalar>]);
    };
    (@impl [$($generics:tt)*] $left:ty, $right:ty, $Trait:ident $method:ident $op:ident [$($bounds:tt)*]) => {
        impl<$($generics)*> ops::$Trait<$right> for $left $($bounds)* {
            type Output = Array;

            #[track_caller]
            fn $method(self, right: $right) -> Array {
                or_panic(binary(BinaryOp::$op, self, right))
            }
        }
    };
}

macro_rules! binary_operators {
    ($($Trait:ident $method:ident $Assign:ident $assign:ident $op:ident;)*) => {$(
        for_both_arrays!(binary_operator $Trait $method $op);

        impl<'a, R: Into<Operand<'a>>> ops::$Assign<R> for Array {
            #[track_caller]
            fn $assign(&mut self, right: R) {
                or_panic(in_place(BinaryOp::$op, self, right.into()));
            }
        }
    )*};
}

binary_operators! {
    Add add AddAssign add_assign Add;
    Sub sub SubAssign sub_assign Subtract;
    Mul mul MulAssign mul_assign Multiply;
    Div div DivAssign div_assign Divide;
    Rem rem RemAssign rem_assign Remainder;
    BitAnd bitand BitAndAssign bitand_assign BitwiseAnd;
    BitOr bitor BitOrAssign bitor_assign BitwiseOr;
    BitXor bitxor BitXorAssign bitxor_assign BitwiseXor;
    Shl shl ShlAssign shl_assign BitwiseLeftShift;
    Shr shr ShrAssign shr_assign BitwiseRightShift;
}
