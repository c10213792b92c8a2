//! Makes the compiler say what to write for an expression that cannot be made to work.
//!
//! As in `hints.rs`, each `impl` needs a trait that nothing has. So inference passes over it.

#![allow(non_camel_case_types, reason = "the traits' names are read as advice")]

use std::ops;

use super::Array;
use crate::dtype::Scalar;
use crate::error::Result;

#[diagnostic::on_unimplemented(
    message = "a number on the left of an array must be `f64` or `i64`, not `{Self}`",
    label = "convert it, as in `x as f64 * &a`, or put it on the right",
    note = "the array's dtype stays as it is, whatever the number's type"
)]
pub trait convert_to_f64_or_i64 {}

#[diagnostic::on_unimplemented(
    message = "this is a `Result`, where an array or a number is needed",
    label = "add `?`"
)]
pub trait add_a_question_mark {}

#[diagnostic::on_unimplemented(
    message = "an array cannot be subscripted, since its elements are on a device",
    label = "use `a.item_at::<f32>([0, 1])?`, `a.index(s![0])?` or `a.at(s![0, 1]).set(7)?`"
)]
pub trait use_item_at_or_index {}

macro_rules! left_operands {
    ([$($number:ty),*] $operators:tt) => { $(left_operands!($number, Array, $operators); left_operands!($number, &Array, $operators);)* };
    ($number:ty, $array:ty, [$($Trait:ident $method:ident),*]) => {$(
        #[doc(hidden)]
        impl ops::$Trait<$array> for $number where for<'a> Self: convert_to_f64_or_i64 {
            type Output = Array;

            fn $method(self, _: $array) -> Array {
                unreachable!("its bound never holds")
            }
        }
    )*};
}
left_operands!([f32, i32, u8, u32, usize] [Add add, Sub sub, Mul mul, Div div]);

#[doc(hidden)]
impl From<Result<Array>> for Scalar
where
    for<'a> Array: add_a_question_mark,
{
    fn from(_: Result<Array>) -> Self {
        unreachable!("its bound never holds")
    }
}

// With a second `impl`, rustc would report the index's type instead of this advice.
#[doc(hidden)]
impl<const N: usize> ops::Index<[usize; N]> for Array
where
    for<'a> Self: use_item_at_or_index,
{
    type Output = Self;

    fn index(&self, _: [usize; N]) -> &Self {
        unreachable!("its bound never holds")
    }
}
