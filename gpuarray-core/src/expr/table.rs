//! The elementwise operations that backends implement, one row each. `formulas/table.rs` has those
//! that are made of these.
//!
//! A row gives the Array API name, the method's name unless an operator serves, the dtype rule,
//! and for each family of dtypes the device text and the host function. The enums, the methods,
//! their `checked` twins and the tests' list of operations are all made from these rows, as
//! are Python's ufuncs. `as [...]` gives a row's names among those, if it has others or none. After
//! the dtype rule, a row that may join many elements in any order says so: see `Folds`. Strings
//! after the method's name are its doc aliases.
//!
//! Device text calls its operands `$a` and `$b`; `kernels/library.rs` lists the other
//! placeholders. Host functions see the operands' type as `T`. f16 and bf16 compute in f32.

/// Calls `$consumer!` with the rows of the one-operand operations.
#[doc(hidden)]
#[macro_export]
macro_rules! unary_ops {
    ($consumer:ident) => { $consumer! {
        /// Absolute value of each element, like `numpy.abs`. Complex input gives a real result.
        Abs abs (abs "absolute") as [absolute, abs]: Promote -> Real {
            bool unsigned: "$a" => |a| a;
            signed: "$a < 0 ? ($T)(0 - ($U)$a) : $a" => T::wrapping_abs;
            float: "fabs($a)" => T::abs;
            complex: "ga_hypot_$r($a.x, $a.y)" => T::norm;
        }
        /// Inverse cosine of each element, like `numpy.arccos`.
        Acos acos (acos "arccos") as [arccos, acos]: Inexact -> Same {
            float: "acos($a)" => T::acos;
            complex: "ga_acos_$t($a)" => complex::acos;
        }
        /// Inverse hyperbolic cosine of each element, like `numpy.arccosh`.
        Acosh acosh (acosh "arccosh") as [arccosh, acosh]: Inexact -> Same {
            // libm's `acoshf` gives numbers for some negative arguments.
            float: "acosh($a)" => |a| if a < 1.0 { T::NAN } else { Libm::<T>::acosh(a) };
            complex: "ga_acosh_$t($a)" => complex::acosh;
        }
        /// Inverse sine of each element, like `numpy.arcsin`.
        Asin asin (asin "arcsin") as [arcsin, asin]: Inexact -> Same {
            float: "asin($a)" => T::asin;
            complex: "ga_asin_$t($a)" => complex::asin;
        }
        /// Inverse hyperbolic sine of each element, like `numpy.arcsinh`.
        Asinh asinh (asinh "arcsinh") as [arcsinh, asinh]: Inexact -> Same {
            float: "asinh($a)" => Libm::<T>::asinh;
            complex: "ga_asinh_$t($a)" => complex::asinh;
        }
        /// Inverse tangent of each element, like `numpy.arctan`.
        Atan atan (atan "arctan") as [arctan, atan]: Inexact -> Same {
            float: "atan($a)" => T::atan;
            complex: "ga_atan_$t($a)" => complex::atan;
        }
        /// Inverse hyperbolic tangent of each element, like `numpy.arctanh`.
        Atanh atanh (atanh "arctanh") as [arctanh, atanh]: Inexact -> Same {
            float: "atanh($a)" => Libm::<T>::atanh;
            complex: "ga_atanh_$t($a)" => complex::atanh;
        }
        /// `!x`: each bit flipped, like `numpy.invert`.
        BitwiseInvert bitwise_invert () as [invert, bitwise_invert, bitwise_not]: Promote -> Same {
            bool: "!$a" => |a| !a;
            signed unsigned: "~$a" => |a| !a;
        }
        /// Cube root of each element, like `numpy.cbrt`.
        Cbrt cbrt (cbrt): Inexact -> Same {
            float: "cbrt($a)" => Libm::<T>::cbrt;
        }
        /// Each element rounded up, like `numpy.ceil`.
        Ceil ceil (ceil): Promote -> Same {
            bool signed unsigned: "$a" => |a| a;
            float: "ceil($a)" => T::ceil;
        }
        /// Complex conjugate of each element, like `numpy.conj`.
        Conj conj (conj "conjugate") as [conjugate, conj]: Numeric -> Same {
            signed unsigned float: "$a" => |a| a;
            complex: "ga_make_$t($a.x, -$a.y)" => |a| a.conj();
        }
        /// Cosine of each element, like `numpy.cos`.
        Cos cos (cos): Inexact -> Same {
            float: "cos($a)" => T::cos;
            complex: "ga_cos_$t($a)" => complex::cos;
        }
        /// Hyperbolic cosine of each element, like `numpy.cosh`.
        Cosh cosh (cosh): Inexact -> Same {
            float: "cosh($a)" => T::cosh;
            complex: "ga_cosh_$t($a)" => complex::cosh;
        }
        /// Each angle converted from radians to degrees, like `numpy.degrees`.
        Degrees degrees (degrees "to_degrees" "rad2deg") as [degrees, rad2deg]: Inexact -> Same {
            float: "$a * (180 / 3.14159265358979323846$f)" => |a| a * (180.0 / T::PI());
        }
        /// Error function of each element, like `scipy.special.erf`.
        Erf erf (erf): Inexact -> Same {
            float: "erf($a)" => Libm::<T>::erf;
        }
        /// `1 - erf(x)` without the cancellation, like `scipy.special.erfc`.
        Erfc erfc (erfc): Inexact -> Same {
            float: "erfc($a)" => Libm::<T>::erfc;
        }
        /// Exponential of each element, like `numpy.exp`.
        Exp exp (exp): Inexact -> Same {
            float: "exp($a)" => T::exp;
            complex: "ga_exp_$t($a)" => complex::exp;
        }
        /// Two to the power of each element, like `numpy.exp2`.
        Exp2 exp2 (exp2): Inexact -> Same {
            float: "exp2($a)" => T::exp2;
            complex: "ga_exp2_$t($a)" => complex::exp2;
        }
        /// `exp(x) - 1`, accurate near zero, like `numpy.expm1`.
        Expm1 expm1 (expm1 "exp_m1"): Inexact -> Same {
            float: "expm1($a)" => T::exp_m1;
            complex: "ga_expm1_$t($a)" => complex::expm1;
        }
        /// Each element rounded down, like `numpy.floor`.
        Floor floor (floor): Promote -> Same {
            bool signed unsigned: "$a" => |a| a;
            float: "floor($a)" => T::floor;
        }
        /// A copy of the imaginary parts, like `numpy.imag`. `Array::imag` gives a view.
        Imag imag () as []: Promote -> Real {
            bool signed unsigned float: "0" => |_| T::default();
            complex: "$a.y" => |a| a.im;
        }
        /// Whether each element is neither infinite nor NaN, like `numpy.isfinite`.
        IsFinite isfinite (isfinite "is_finite"): Promote -> Bool {
            bool signed unsigned: "1" => |_| true;
            float: "isfinite($a) != 0" => T::is_finite;
            complex: "isfinite($a.x) && isfinite($a.y)" => T::is_finite;
        }
        /// Whether each element is infinite, like `numpy.isinf`.
        IsInf isinf (isinf "is_infinite"): Promote -> Bool {
            bool signed unsigned: "0" => |_| false;
            float: "isinf($a) != 0" => T::is_infinite;
            complex: "isinf($a.x) || isinf($a.y)" => |a| a.re.is_infinite() | a.im.is_infinite();
        }
        /// Whether each element is NaN, like `numpy.isnan`.
        IsNan isnan (isnan "is_nan"): Promote -> Bool {
            bool signed unsigned: "0" => |_| false;
            float: "$a != $a" => T::is_nan;
            complex: "$a.x != $a.x || $a.y != $a.y" => T::is_nan;
        }
        /// Natural logarithm of each element, like `numpy.log`.
        Log log (log "ln"): Inexact -> Same {
            float: "log($a)" => T::ln;
            complex: "ga_log_$t($a)" => complex::log;
        }
        /// Base-10 logarithm of each element, like `numpy.log10`.
        Log10 log10 (log10): Inexact -> Same {
            float: "log10($a)" => T::log10;
            complex: "ga_log10_$t($a)" => complex::log10;
        }
        /// `log(1 + x)`, accurate near zero, like `numpy.log1p`.
        Log1p log1p (log1p "ln_1p"): Inexact -> Same {
            float: "log1p($a)" => T::ln_1p;
            complex: "ga_log1p_$t($a)" => complex::log1p;
        }
        /// Base-2 logarithm of each element, like `numpy.log2`.
        Log2 log2 (log2): Inexact -> Same {
            float: "log2($a)" => T::log2;
            complex: "ga_log2_$t($a)" => complex::log2;
        }
        /// Whether each element is zero, like `numpy.logical_not`.
        LogicalNot logical_not (logical_not): Truth -> Same {
            bool: "!$a" => |a| !a;
        }
        /// `-x`, like `numpy.negative`.
        Negative negative (): Promote -> Same {
            signed unsigned: "0 - ($U)$a" => T::wrapping_neg;
            float: "-$a" => |a| -a;
            complex: "ga_make_$t(-$a.x, -$a.y)" => |a| -a;
        }
        /// A copy of a numeric array, like `numpy.positive`.
        Positive positive (positive): Promote -> Same {
            signed unsigned float complex: "$a" => |a| a;
        }
        /// Each angle converted from degrees to radians, like `numpy.radians`.
        Radians radians (radians "to_radians" "deg2rad") as [radians, deg2rad]: Inexact -> Same {
            float: "$a * (3.14159265358979323846$f / 180)" => |a| a * (T::PI() / 180.0);
        }
        /// A copy of the real parts, like `numpy.real`. `Array::real` gives a view.
        Real real () as []: Promote -> Real {
            bool signed unsigned float: "$a" => |a| a;
            complex: "$a.x" => |a| a.re;
        }
        /// `1 / x`, like `numpy.reciprocal`. Integers truncate, and 0 gives 0.
        Reciprocal reciprocal (reciprocal "recip"): Numeric -> Same {
            signed: "$a == 1 || $a == -1 ? $a : 0" => |a| if a == 1 || a == -1 { a } else { 0 };
            unsigned: "$a == 1" => |a| T::from(a == 1);
            float: "1 / $a" => T::recip;
            complex: "ga_reciprocal_$t($a)" => complex::reciprocal;
        }
        /// Each element rounded to the nearest integer, ties to even, like `numpy.round`.
        Round round (round "round_ties_even" "around") as []: Promote -> Same {
            bool signed unsigned: "$a" => |a| a;
            float: "rint($a)" => T::round_ties_even;
            complex: "ga_make_$t(rint($a.x), rint($a.y))"
                => |a| T::new(a.re.round_ties_even(), a.im.round_ties_even());
        }
        /// -1, 0 or 1 for each real element and `z / |z|` for a complex one, like `numpy.sign`.
        Sign sign (sign "signum"): Promote -> Same {
            signed: "($a > 0) - ($a < 0)" => T::signum;
            unsigned: "$a != 0" => |a| T::from(a != 0);
            float: "$a > 0 ? 1 : $a < 0 ? -1 : $a == 0 ? 0 : $a"
                => |a| if a == 0.0 { 0.0 } else { a.signum() };
            complex: "ga_sign_$t($a)" => complex::sign;
        }
        /// Whether each element's sign bit is set, like `numpy.signbit`.
        SignBit signbit (signbit "is_sign_negative"): Inexact -> Bool {
            float: "signbit($a) != 0" => T::is_sign_negative;
        }
        /// Sine of each element, like `numpy.sin`.
        Sin sin (sin): Inexact -> Same {
            float: "sin($a)" => T::sin;
            complex: "ga_sin_$t($a)" => complex::sin;
        }
        /// Hyperbolic sine of each element, like `numpy.sinh`.
        Sinh sinh (sinh): Inexact -> Same {
            float: "sinh($a)" => T::sinh;
            complex: "ga_sinh_$t($a)" => complex::sinh;
        }
        /// Square root of each element, like `numpy.sqrt`.
        Sqrt sqrt (sqrt): Inexact -> Same {
            float: "sqrt($a)" => T::sqrt;
            complex: "ga_sqrt_$t($a)" => complex::sqrt;
        }
        /// Square of each element, like `numpy.square`.
        Square square (square "pow2" "sqr"): Numeric -> Same {
            signed unsigned: "($U)$a * ($U)$a" => |a| a.wrapping_mul(a);
            float: "$a * $a" => |a| a * a;
            complex: "ga_multiply_$t($a, $a)" => |a| a * a;
        }
        /// Tangent of each element, like `numpy.tan`.
        Tan tan (tan): Inexact -> Same {
            float: "tan($a)" => T::tan;
            complex: "ga_tan_$t($a)" => complex::tan;
        }
        /// Hyperbolic tangent of each element, like `numpy.tanh`.
        Tanh tanh (tanh): Inexact -> Same {
            float: "tanh($a)" => T::tanh;
            complex: "ga_tanh_$t($a)" => complex::tanh;
        }
        /// Each element rounded toward zero, like `numpy.trunc`.
        Trunc trunc (trunc): Promote -> Same {
            bool signed unsigned: "$a" => |a| a;
            float: "trunc($a)" => T::trunc;
        }
    }};
}

/// Calls `$consumer!` with the rows of the two-operand operations.
#[doc(hidden)]
#[macro_export]
macro_rules! binary_ops {
    ($consumer:ident) => {
        $consumer! {
            /// `a + b`, like `numpy.add`.
            Add add (): Promote -> Same, Identity(0) {
                bool: "$a | $b" => |a, b| a | b;
                signed unsigned: "($U)$a + ($U)$b" => T::wrapping_add;
                float: "$a + $b" => |a, b| a + b;
                complex: "ga_make_$t($a.x + $b.x, $a.y + $b.y)" => |a, b| a + b;
            }
            /// The angle of each point whose y is the first operand, like `numpy.arctan2`.
            Atan2 atan2 (atan2 "arctan2") as [arctan2, atan2]: Inexact -> Same {
                float: "atan2($a, $b)" => T::atan2;
            }
            /// `a & b`, like `numpy.bitwise_and`.
            BitwiseAnd bitwise_and (): Promote -> Same, Identity(-1) {
                bool signed unsigned: "$a & $b" => |a, b| a & b;
            }
            /// `a << b`, like `numpy.left_shift`. A shift by the width or more gives 0.
            BitwiseLeftShift bitwise_left_shift () as [left_shift, bitwise_left_shift]: Numeric -> Same {
                signed unsigned: "($U)$b < $BITS ? ($U)$a << $b : 0" => integer::left_shift;
            }
            /// `a | b`, like `numpy.bitwise_or`.
            BitwiseOr bitwise_or (): Promote -> Same, Identity(0) {
                bool signed unsigned: "$a | $b" => |a, b| a | b;
            }
            /// `a >> b`, like `numpy.right_shift`. A shift by the width or more leaves the sign.
            BitwiseRightShift bitwise_right_shift () as [right_shift, bitwise_right_shift]: Numeric -> Same {
                signed: "$a >> (($U)$b < $BITS ? $b : $BITS - 1)" => integer::right_shift;
                unsigned: "$b < $BITS ? $a >> $b : 0" => integer::right_shift;
            }
            /// `a ^ b`, like `numpy.bitwise_xor`.
            BitwiseXor bitwise_xor (): Promote -> Same, Identity(0) {
                bool signed unsigned: "$a ^ $b" => |a, b| a ^ b;
            }
            /// The first operand's magnitude with the second's sign, like `numpy.copysign`.
            CopySign copysign (copysign): Inexact -> Same {
                float: "copysign($a, $b)" => T::copysign;
            }
            /// `a / b`, like `numpy.divide`. Integers give f64.
            Divide divide () as [divide, true_divide]: Quotient -> Same {
                float: "$a / $b" => |a, b| a / b;
                complex: "ga_divide_$t($a, $b)" => complex::divide;
            }
            /// Whether the operands are equal, like `numpy.equal`.
            Equal equal (eq "equal"): Promote -> Bool {
                bool signed unsigned float: "$a == $b" => |a, b| a == b;
                complex: "$a.x == $b.x && $a.y == $b.y" => |a, b| a == b;
            }
            /// The quotient rounded down, like `numpy.floor_divide`. An integer over 0 gives 0.
            FloorDivide floor_divide (floor_divide): Numeric -> Same {
                signed: "ga_floor_divide_$t($a, $b)" => integer::floor_divide;
                unsigned: "$b == 0 ? 0 : $a / $b" => integer::floor_divide;
                float: "ga_floor_divide_$t($a, $b)" => real::floor_divide;
            }
            /// The greater operand, or the other if one is NaN, like `numpy.fmax`.
            FMax fmax (fmax): Promote -> Same, Reorderable {
                bool signed unsigned: "$a > $b ? $a : $b" => T::max;
                float: "$b != $b ? $a : $a != $a ? $b : ga_maximum_$t($a, $b)"
                    => |a, b| if b.is_nan() { a } else if a.is_nan() { b } else { real::maximum(a, b) };
                complex: "$b.x != $b.x || $b.y != $b.y ? $a : $a.x != $a.x || $a.y != $a.y ? $b : ga_maximum_$t($a, $b)"
                    => |a, b| if b.is_nan() { a } else if a.is_nan() { b } else { complex::maximum(a, b) };
            }
            /// The lesser operand, or the other if one is NaN, like `numpy.fmin`.
            FMin fmin (fmin): Promote -> Same, Reorderable {
                bool signed unsigned: "$a < $b ? $a : $b" => T::min;
                float: "$b != $b ? $a : $a != $a ? $b : ga_minimum_$t($a, $b)"
                    => |a, b| if b.is_nan() { a } else if a.is_nan() { b } else { real::minimum(a, b) };
                complex: "$b.x != $b.x || $b.y != $b.y ? $a : $a.x != $a.x || $a.y != $a.y ? $b : ga_minimum_$t($a, $b)"
                    => |a, b| if b.is_nan() { a } else if a.is_nan() { b } else { complex::minimum(a, b) };
            }
            /// The remainder with the sign of `a`, like `numpy.fmod`. An integer modulo 0 gives 0.
            FMod fmod (fmod): Numeric -> Same {
                signed: "$b == 0 || $b == -1 ? 0 : $a % $b" => |a, b| a.checked_rem(b).unwrap_or(0);
                unsigned: "$b == 0 ? 0 : $a % $b" => integer::remainder;
                float: "fmod($a, $b)" => |a, b| a % b;
            }
            /// Whether the first operand is greater, like `numpy.greater`.
            Greater greater (gt "greater"): Promote -> Bool {
                bool: "$a > $b" => |a, b| a & !b;
                signed unsigned float: "$a > $b" => |a, b| a > b;
                complex: "ga_less_$t($b, $a)" => |a, b| complex::less(b, a);
            }
            /// Whether the first operand is greater or equal, like `numpy.greater_equal`.
            GreaterEqual greater_equal (ge "greater_equal"): Promote -> Bool {
                bool signed unsigned float: "$a >= $b" => |a, b| a >= b;
                complex: "ga_less_equal_$t($b, $a)" => |a, b| complex::less_equal(b, a);
            }
            /// `sqrt(a² + b²)` without needless overflow, like `numpy.hypot`.
            Hypot hypot (hypot): Inexact -> Same, Identity(0) {
                float: "ga_hypot_$t($a, $b)" => T::hypot;
            }
            /// Whether the first operand is less, like `numpy.less`.
            Less less (lt "less"): Promote -> Bool {
                bool: "$a < $b" => |a, b| !a & b;
                signed unsigned float: "$a < $b" => |a, b| a < b;
                complex: "ga_less_$t($a, $b)" => complex::less;
            }
            /// Whether the first operand is less or equal, like `numpy.less_equal`.
            LessEqual less_equal (le "less_equal"): Promote -> Bool {
                bool signed unsigned float: "$a <= $b" => |a, b| a <= b;
                complex: "ga_less_equal_$t($a, $b)" => complex::less_equal;
            }
            /// `log(exp(a) + exp(b))` without needless overflow, like `numpy.logaddexp`.
            LogAddExp logaddexp (logaddexp): Inexact -> Same, Identity(f64::NEG_INFINITY) {
                float: "ga_logaddexp_$t($a, $b)" => real::logaddexp;
            }
            /// Whether both operands are nonzero, like `numpy.logical_and`.
            LogicalAnd logical_and (logical_and): Truth -> Same, Identity(true) {
                bool: "$a & $b" => |a, b| a & b;
            }
            /// Whether either operand is nonzero, like `numpy.logical_or`.
            LogicalOr logical_or (logical_or): Truth -> Same, Identity(false) {
                bool: "$a | $b" => |a, b| a | b;
            }
            /// Whether exactly one operand is nonzero, like `numpy.logical_xor`.
            LogicalXor logical_xor (logical_xor): Truth -> Same, Identity(false) {
                bool: "$a ^ $b" => |a, b| a ^ b;
            }
            /// The greater operand, or NaN if either is NaN, like `numpy.maximum`.
            Maximum maximum (maximum "relu"): Promote -> Same, Reorderable {
                bool signed unsigned: "$a > $b ? $a : $b" => T::max;
                float: "ga_maximum_$t($a, $b)" => real::maximum;
                complex: "ga_maximum_$t($a, $b)" => complex::maximum;
            }
            /// The lesser operand, or NaN if either is NaN, like `numpy.minimum`.
            Minimum minimum (minimum): Promote -> Same, Reorderable {
                bool signed unsigned: "$a < $b ? $a : $b" => T::min;
                float: "ga_minimum_$t($a, $b)" => real::minimum;
                complex: "ga_minimum_$t($a, $b)" => complex::minimum;
            }
            /// `a * b`, like `numpy.multiply`.
            Multiply multiply (): Promote -> Same, Identity(1) {
                bool: "$a & $b" => |a, b| a & b;
                signed unsigned: "($U)$a * ($U)$b" => T::wrapping_mul;
                float: "$a * $b" => |a, b| a * b;
                complex: "ga_multiply_$t($a, $b)" => |a, b| a * b;
            }
            /// The next number after the first operand toward the second, like `numpy.nextafter`.
            NextAfter nextafter (nextafter): Inexact -> Same {
                float: "nextafter($a, $b)" => Libm::<T>::nextafter;
            }
            /// Whether the operands differ, like `numpy.not_equal`.
            NotEqual not_equal (ne "not_equal"): Promote -> Bool {
                bool signed unsigned float: "$a != $b" => |a, b| a != b;
                complex: "$a.x != $b.x || $a.y != $b.y" => |a, b| a != b;
            }
            /// The first operand to the power of the second, like `numpy.power`.
            ///
            /// For integers, a negative scalar exponent is an error, and a negative element of an
            /// exponent array gives the truncated result.
            Pow pow (pow "powi" "powf" "power") as [power, pow]: Numeric -> Same {
                signed unsigned: "ga_pow_$t($a, $b)" => integer::pow;
                float: "pow($a, $b)" => T::powf;
                complex: "ga_pow_$t($a, $b)" => complex::pow;
            }
            /// `a % b` with the sign of `b`, like `numpy.remainder`. An integer modulo 0 gives 0.
            Remainder remainder () as [remainder, mod]: Numeric -> Same {
                signed: "ga_remainder_$t($a, $b)" => integer::remainder;
                unsigned: "$b == 0 ? 0 : $a % $b" => integer::remainder;
                float: "ga_remainder_$t($a, $b)" => real::remainder;
            }
            /// `a - b`, like `numpy.subtract`.
            Subtract subtract (): Promote -> Same {
                signed unsigned: "($U)$a - ($U)$b" => T::wrapping_sub;
                float: "$a - $b" => |a, b| a - b;
                complex: "ga_make_$t($a.x - $b.x, $a.y - $b.y)" => |a, b| a - b;
            }
        }
    };
}
