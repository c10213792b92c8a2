"""The ufuncs, under NumPy's names and the Array API's."""

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.dtypes import result_type
from gpuarray._numpy.elementwise.ufunc import BinaryUfunc, UnaryUfunc
from gpuarray._support.arguments import operand, operands, terms
from gpuarray._support.types import ArrayLike

__all__ = [
    "abs", "absolute", "acos", "acosh", "add", "arccos", "arccosh", "arcsin", "arcsinh", "arctan",
    "arctan2", "arctanh", "asin", "asinh", "atan", "atan2", "atanh", "bitwise_and",
    "bitwise_invert", "bitwise_left_shift", "bitwise_not", "bitwise_or", "bitwise_right_shift",
    "bitwise_xor", "cbrt", "ceil", "conj", "conjugate", "copysign", "cos", "cosh", "deg2rad",
    "degrees", "divide", "equal", "erf", "erfc", "exp", "exp2", "expm1", "fabs", "fix",
    "float_power", "floor", "floor_divide", "fmax", "fmin", "fmod", "greater", "greater_equal",
    "heaviside", "hypot", "invert", "isfinite", "isinf", "isnan", "left_shift", "less",
    "less_equal", "log", "log1p", "log2", "log10", "logaddexp", "logical_and", "logical_not",
    "logical_or", "logical_xor", "maximum", "minimum", "mod", "multiply", "negative", "nextafter",
    "not_equal", "positive", "pow", "power", "rad2deg", "radians", "reciprocal", "remainder",
    "right_shift", "rint", "sign", "signbit", "sin", "sinh", "sqrt", "square", "subtract", "tan",
    "tanh", "true_divide", "trunc",
]  # fmt: skip


def _unary(name: str, summary: str, row: str | None = None) -> UnaryUfunc:
    return UnaryUfunc(name, _core.UNARY[row or name], summary)


def _binary(name: str, summary: str, row: str | None = None) -> BinaryUfunc:
    return BinaryUfunc(name, _core.BINARY[row or name], summary)


absolute = abs = _unary("absolute", "The magnitude.", "abs")
arccos = acos = _unary("arccos", "The inverse cosine.", "acos")
arccosh = acosh = _unary("arccosh", "The inverse hyperbolic cosine.", "acosh")
arcsin = asin = _unary("arcsin", "The inverse sine.", "asin")
arcsinh = asinh = _unary("arcsinh", "The inverse hyperbolic sine.", "asinh")
arctan = atan = _unary("arctan", "The inverse tangent.", "atan")
arctanh = atanh = _unary("arctanh", "The inverse hyperbolic tangent.", "atanh")
cbrt = _unary("cbrt", "The cube root.")
ceil = _unary("ceil", "The least whole number that is no less.")
conjugate = conj = _unary("conjugate", "The complex conjugate.", "conj")
cos = _unary("cos", "The cosine.")
cosh = _unary("cosh", "The hyperbolic cosine.")
degrees = rad2deg = _unary("degrees", "An angle in radians, in degrees.")
erf = _unary("erf", "The error function.")
erfc = _unary("erfc", "`1 - erf(x)`, accurate for large `x`.")
exp = _unary("exp", "The exponential.")
exp2 = _unary("exp2", "`2 ** x`.")
expm1 = _unary("expm1", "`exp(x) - 1`, accurate near 0.")
floor = _unary("floor", "The greatest whole number that is no greater.")
invert = bitwise_invert = bitwise_not = _unary("invert", "`~x`.", "bitwise_invert")
isfinite = _unary("isfinite", "Whether it is neither infinite nor NaN.")
isinf = _unary("isinf", "Whether it is infinite.")
isnan = _unary("isnan", "Whether it is NaN.")
log = _unary("log", "The natural logarithm.")
log10 = _unary("log10", "The logarithm to base 10.")
log1p = _unary("log1p", "`log(1 + x)`, accurate near 0.")
log2 = _unary("log2", "The logarithm to base 2.")
logical_not = _unary("logical_not", "Whether it is zero.")
negative = _unary("negative", "`-x`.")
positive = _unary("positive", "`+x`.")
radians = deg2rad = _unary("radians", "An angle in degrees, in radians.")
reciprocal = _unary("reciprocal", "`1 / x`, in the dtype of `x`.")
sign = _unary("sign", "-1, 0 or 1, or `x / abs(x)` if complex.")
signbit = _unary("signbit", "Whether the sign bit is set.")
sin = _unary("sin", "The sine.")
sinh = _unary("sinh", "The hyperbolic sine.")
sqrt = _unary("sqrt", "The square root.")
square = _unary("square", "`x * x`.")
tan = _unary("tan", "The tangent.")
tanh = _unary("tanh", "The hyperbolic tangent.")
trunc = fix = _unary("trunc", "The nearest whole number towards zero.")

add = _binary("add", "`x1 + x2`.")
arctan2 = atan2 = _binary("arctan2", "The angle of the point `(x2, x1)`.", "atan2")
bitwise_and = _binary("bitwise_and", "`x1 & x2`.")
bitwise_or = _binary("bitwise_or", "`x1 | x2`.")
bitwise_xor = _binary("bitwise_xor", "`x1 ^ x2`.")
copysign = _binary("copysign", "The magnitude of `x1` with the sign of `x2`.")
divide = true_divide = _binary("divide", "`x1 / x2`.")
equal = _binary("equal", "`x1 == x2`.")
floor_divide = _binary("floor_divide", "`x1 // x2`. An integer divided by 0 gives 0.")
fmax = _binary("fmax", "The greater, or the other if one is NaN.")
fmin = _binary("fmin", "The lesser, or the other if one is NaN.")
fmod = _binary("fmod", "The remainder that has the sign of `x1`.")
greater = _binary("greater", "`x1 > x2`.")
greater_equal = _binary("greater_equal", "`x1 >= x2`.")
hypot = _binary("hypot", "`sqrt(x1**2 + x2**2)`, without needless overflow.")
left_shift = bitwise_left_shift = _binary("left_shift", "`x1 << x2`.", "bitwise_left_shift")
less = _binary("less", "`x1 < x2`.")
less_equal = _binary("less_equal", "`x1 <= x2`.")
logaddexp = _binary("logaddexp", "`log(exp(x1) + exp(x2))`, without needless overflow.")
logical_and = _binary("logical_and", "Whether both are nonzero.")
logical_or = _binary("logical_or", "Whether either is nonzero.")
logical_xor = _binary("logical_xor", "Whether just one is nonzero.")
maximum = _binary("maximum", "The greater, or NaN if either is.")
minimum = _binary("minimum", "The lesser, or NaN if either is.")
multiply = _binary("multiply", "`x1 * x2`.")
nextafter = _binary("nextafter", "The next number after `x1` towards `x2`.")
not_equal = _binary("not_equal", "`x1 != x2`.")
power = pow = _binary("power", "`x1 ** x2`.", "pow")
remainder = mod = _binary("remainder", "`x1 % x2`, which has the sign of `x2`.")
right_shift = bitwise_right_shift = _binary("right_shift", "`x1 >> x2`.", "bitwise_right_shift")
subtract = _binary("subtract", "`x1 - x2`.")


def _inexact(x: ArrayLike) -> Array:
    x = operand(x)
    return x if x.dtype.kind not in "biu" else _core.astype(x, result_type(x, "float16"))


def _float_power(x1: ArrayLike, x2: ArrayLike) -> Array:
    x1, x2 = operands(x1, x2)
    return power(_core.astype(x1, _core.inferred(result_type(x1, "float64"), x1.device)), x2)


def _heaviside(x1: ArrayLike, x2: ArrayLike) -> Array:
    x1, x2 = terms(x1, x2)
    # `copysign` has the same rule for dtypes, and is never computed.
    x1 = _core.astype(x1, copysign(x1, x2).dtype)
    return _core.select(x1 == 0, x2, maximum(sign(x1), 0))


rint = UnaryUfunc(
    "rint", lambda x: _core.UNARY["round"](_inexact(x)), "The nearest whole number, as a float."
)
fabs = UnaryUfunc("fabs", lambda x: copysign(_inexact(x), 1), "A real's magnitude, as a float.")
float_power = BinaryUfunc("float_power", _float_power, "`x1 ** x2`, in double precision.")
heaviside = BinaryUfunc("heaviside", _heaviside, "0 below zero, `x2` at zero and 1 above.")
