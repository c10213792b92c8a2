//! The elementwise operations that are written once, as a [`Formula`](crate::expr::Formula).
//!
//! A row starts as those of `expr/table.rs` do, but lists its operands, and a dtype for each of its
//! results. Then come the families of dtypes that it computes in, and the function that writes it.
//! That takes an array of the operands and gives one of the results.
//!
//! f16 and bf16 operands arrive as f32, and each result is rounded once. An operand's
//! [`Role`](crate::expr::Role) can ask for something else.

/// Calls `$consumer!` with the rows.
#[doc(hidden)]
#[macro_export]
macro_rules! formula_ops {
    ($consumer:ident) => { $consumer! {
        /// The number of bits set in each magnitude, as a u8, like `numpy.bitwise_count`.
        BitwiseCount bitwise_count(x): Numeric -> [U8] {
            signed unsigned => integers::bitwise_count
        }
        /// `floor_divide` and `remainder` together, like `numpy.divmod`.
        DivMod divmod(a, b): Numeric -> [Same, Same] {
            signed unsigned float => floats::divmod
        }
        /// The magnitude of each real element, as a float, like `numpy.fabs`.
        FAbs fabs(x: Stored): Inexact -> [Same] {
            float => |[x]| [x.unary(Abs)]
        }
        /// `pow` in double precision, like `numpy.float_power`.
        FloatPower float_power(base, exponent): Double -> [Same] {
            float complex => |[base, exponent]| [base.binary(Pow, exponent)]
        }
        /// Each element as a fraction and an i32 power of two, like `numpy.frexp`.
        ///
        /// The fraction's magnitude is at least 0.5 and below 1. Zeros, infinities and NaN are
        /// their own fractions, with the power 0.
        Frexp frexp(x): Inexact -> [Same, I32] {
            float => floats::frexp
        }
        /// The greatest common divisor of the magnitudes, like `numpy.gcd`.
        Gcd gcd(a, b): Promote -> [Same], Identity(0) {
            signed unsigned => integers::gcd
        }
        /// 0 below zero, the second operand at zero and 1 above, like `numpy.heaviside`.
        Heaviside heaviside(x, at_zero): Inexact -> [Same] {
            float => |[x, at_zero]| [x.equals(0).select(at_zero, x.unary(Sign).binary(Maximum, 0))]
        }
        /// The modified Bessel function of the first kind and order 0, like `numpy.i0`.
        I0 i0(x) as []: Quotient -> [Same] {
            float => bessel::i0
        }
        /// The least common multiple of the magnitudes, like `numpy.lcm`. It wraps on overflow.
        Lcm lcm(a, b): Promote -> [Same] {
            signed unsigned => integers::lcm
        }
        /// The first operand times 2 to an integer power, rounded once, like `numpy.ldexp`.
        Ldexp ldexp(x, exponent: Integer): Inexact -> [Same] {
            float => floats::ldexp
        }
        /// `log2(exp2(a) + exp2(b))` without needless overflow, like `numpy.logaddexp2`.
        LogAddExp2 logaddexp2(a, b): Inexact -> [Same], Identity(f64::NEG_INFINITY) {
            float => floats::logaddexp2
        }
        /// Each element's fractional and whole parts, which have its sign, like `numpy.modf`.
        Modf modf(x): Inexact -> [Same, Same] {
            float => floats::modf
        }
        /// Each element rounded to a whole float, ties to even, like `numpy.rint`.
        Rint rint(x): Inexact -> [Same] {
            float complex => |[x]| [x.unary(Round)]
        }
        /// `sin(pi x) / (pi x)`, which is 1 at 0, like `numpy.sinc`.
        Sinc sinc(x) as []: Quotient -> [Same] {
            float complex => floats::sinc
        }
        /// The step from each element to the next number away from zero, like `numpy.spacing`.
        ///
        /// As in NumPy, an f16 steps upwards whatever its sign.
        Spacing spacing(x: Stored): Inexact -> [Same] {
            float => floats::spacing
        }
    }};
}
