//! The elementwise functions, one row each: its operands, the dtypes that give f32, and its formula.

use std::sync::OnceLock;

use gpuarray_core::{Array, Result};

use super::row::{Argument, Row, Single};

macro_rules! table {
    ($($(#[$doc:meta])* $name:ident($($operand:ident),+): $single:ident => $module:ident;)*) => {
        enum Place {
            $(#[allow(non_camel_case_types, reason = "it is the function's name")] $name,)*
        }

        /// The rows, for the Python module.
        #[doc(hidden)]
        pub static ROWS: [Row; [$(Place::$name),*].len()] = [$(Row {
            name: stringify!($name),
            operands: [$(stringify!($operand)),+].len(),
            single: Single::$single,
            formula: |operands| match *operands {
                [$($operand),+] => super::$module::$name($($operand),+),
                _ => unreachable!("a call counts its operands"),
            },
            functions: [OnceLock::new(), OnceLock::new()],
        }),*];

        $(
            $(#[$doc])*
            ///
            /// # Errors
            /// As [the module](crate::special#errors) describes.
            pub fn $name($($operand: impl Into<Argument>),+) -> Result<Array> {
                ROWS[Place::$name as usize].call(&[$($operand.into()),+])
            }
        )*
    };
}

table! {
    /// The error function.
    erf(x): Only => normal;
    /// `1 - erf(x)`, without the cancellation.
    erfc(x): Only => normal;
    /// `exp(x²) erfc(x)`, which does not underflow.
    erfcx(x): Only => normal;
    /// The inverse of [`erf`], from -1 to 1.
    erfinv(y): AndNarrower => normal;
    /// The inverse of [`erfc`], from 0 to 2.
    erfcinv(y): AndNarrower => normal;
    /// The probability that a standard normal variable is below `x`.
    ndtr(x): Only => normal;
    /// The logarithm of [`ndtr`], accurate in both tails.
    log_ndtr(x): Only => normal;
    /// The inverse of [`ndtr`].
    ndtri(p): AndNarrower => normal;
    /// The logistic function, `1 / (1 + exp(-x))`.
    #[doc(alias = "sigmoid")]
    expit(x): Only => logistic;
    /// `log(p / (1 - p))`, the inverse of [`expit`].
    logit(p): Only => logistic;
    /// `x log(y)`, which is 0 where `x` is, unless `y` is NaN.
    xlogy(x, y): Only => logistic;
    /// `x log(1 + y)`, which is 0 where `x` is, unless `y` is NaN.
    xlog1py(x, y): Only => logistic;
    /// `-x log(x)`, which is 0 at 0 and -inf below.
    entr(x): AndNarrower => logistic;
    /// The gamma function. It is NaN at negative integers.
    #[doc(alias = "tgamma")]
    gamma(x): Only => gamma;
    /// The logarithm of the magnitude of [`gamma`](fn@gamma).
    #[doc(alias = "lgamma")]
    gammaln(x): Only => gamma;
    /// The derivative of [`gammaln`].
    #[doc(alias = "psi")]
    digamma(x): Only => gamma;
    /// `gamma(a) gamma(b) / gamma(a + b)`, without needless overflow.
    beta(a, b): Only => gamma;
    /// The logarithm of the magnitude of [`beta`].
    betaln(a, b): Only => gamma;
    /// The regularised lower incomplete gamma function.
    gammainc(a, x): Only => incomplete;
    /// `1 - gammainc(a, x)`, without the cancellation.
    gammaincc(a, x): Only => incomplete;
    /// The regularised incomplete beta function.
    betainc(a, b, x): AndNarrower => incomplete;
    /// The Bessel function of the first kind, of order 0.
    j0(x): Only => bessel;
    /// The Bessel function of the first kind, of order 1.
    j1(x): Only => bessel;
    /// The Bessel function of the second kind, of order 0.
    y0(x): Only => bessel;
    /// The Bessel function of the second kind, of order 1.
    y1(x): Only => bessel;
    /// The modified Bessel function of the first kind, of order 0.
    i0(x): Only => bessel;
    /// The modified Bessel function of the first kind, of order 1.
    i1(x): Only => bessel;
    /// `exp(-|x|) i0(x)`, which does not overflow.
    i0e(x): Only => bessel;
    /// `exp(-|x|) i1(x)`, which does not overflow.
    i1e(x): Only => bessel;
    /// The modified Bessel function of the second kind, of order 0.
    k0(x): Only => bessel;
    /// The modified Bessel function of the second kind, of order 1.
    k1(x): Only => bessel;
}
