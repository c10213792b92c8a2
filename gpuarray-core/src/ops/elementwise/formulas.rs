//! The methods and checked twins of the rows in `expr/formulas/table.rs`.

use crate::array::{Array, Operand};
use crate::error::{Result, or_panic};
use crate::expr::Ufunc;
use crate::formula_ops;

/// `$what`, once for each `$_each`.
macro_rules! once_for {
    ($_each:tt, $($what:tt)*) => { $($what)* };
}

/// Makes one row's `function` or `method`. An only operand is an array, and any of several may be a scalar.
macro_rules! function {
    ($form:ident $docs:tt $variant:ident $name:ident ($only:ident) $gives:tt) => {
        function!($form $docs $variant $name [] ($only: &Array) $gives
            "If the operation is not defined for the dtype.");
    };
    ($form:ident $docs:tt $variant:ident $name:ident ($first:ident $($other:ident)+) $gives:tt) => {
        function!($form $docs $variant $name ['a] ($first: impl Into<Operand<'a>> $(, $other: impl Into<Operand<'a>>)+) $gives
            "If the shapes do not broadcast, the devices differ, the operation is not defined for \
             the dtypes, an integer scalar does not fit, or no operand is an array.");
    };
    (
        function [$($doc:tt)*] $variant:ident $name:ident [$($lifetime:lifetime)?]
        ($first:ident: $First:ty $(, $other:ident: $Other:ty)*) [$($gives:ident)+] $errors:literal
    ) => {
        $($doc)*
        ///
        /// # Errors
        #[doc = $errors]
        #[allow(unused_parens, clippy::double_parens, reason = "one result is no tuple")]
        pub fn $name$(<$lifetime>)?($first: $First $(, $other: $Other)*) -> Result<($(once_for!($gives, Array)),+)> {
            let mut results = Ufunc::$variant.results(&[$first.into() $(, $other.into())*])?.into_iter();
            Ok(($(once_for!($gives, results.next().expect("the row lists it"))),+))
        }
    };
    (
        method [$($doc:tt)*] $variant:ident $name:ident [$($lifetime:lifetime)?]
        ($first:ident: $First:ty $(, $other:ident: $Other:ty)*) [$($gives:ident)+] $errors:literal
    ) => {
        $($doc)*
        ///
        /// # Panics
        #[doc = concat!("Where [`checked::", stringify!($name), "`](crate::checked::", stringify!($name), ") returns an error.")]
        #[track_caller]
        #[allow(unused_parens, reason = "one result is no tuple")]
        pub fn $name$(<$lifetime>)?(&self $(, $other: $Other)*) -> ($(once_for!($gives, Array)),+) {
            or_panic($name(self $(, Into::<Operand>::into($other))*))
        }
    };
}

macro_rules! functions {
    ($(
        $(#[$doc:meta])* $variant:ident $name:ident($($operand:ident $(: $role:ident)?),+) $(as $names:tt)?:
        $takes:ident -> [$($gives:ident),+] $(, $folds:ident $(($identity:expr))?)? { $($body:tt)* }
    )*) => {
        $(function!(function [$(#[$doc])*] $variant $name ($($operand)+) [$($gives)+]);)*

        /// # Elementwise: rarer functions
        impl Array {
            $(function!(method [$(#[$doc])*] $variant $name ($($operand)+) [$($gives)+]);)*
        }
    };
}
formula_ops!(functions);
