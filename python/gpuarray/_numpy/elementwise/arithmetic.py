"""Functions of elements and their neighbours that are not ufuncs."""

import cmath
import math
from typing import Any, cast

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, ScalarArray
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.dtypes import dtype_of, result_type
from gpuarray._numpy.elementwise.table import (
    arctan2,
    isfinite,
    isinf,
    maximum,
    minimum,
    signbit,
    sin,
)
from gpuarray._support.arguments import deliver, operand, operands, scalar_if_0d, terms
from gpuarray._support.types import ArrayLike

__all__ = [
    "allclose", "angle", "around", "array_equal", "clip", "divmod", "imag", "isclose", "iscomplex",
    "iscomplexobj", "isneginf", "isposinf", "isreal", "isrealobj", "nan_to_num", "polyval", "real",
    "round", "sinc",
]  # fmt: skip


def real(val: ArrayLike) -> Array:
    """A view of the real parts."""
    return _core.UNARY["real"](val) if isinstance(val, ScalarArray) else _core.real(val)


def imag(val: ArrayLike) -> Array:
    """A view of the imaginary parts, or read-only zeros if the dtype is real."""
    return _core.UNARY["imag"](val) if isinstance(val, ScalarArray) else _core.imag(val)


def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The argument of each complex number, in radians or degrees."""
    z = operand(z)
    radians = arctan2(imag(z), real(z))
    return radians * (180 / math.pi) if deg else radians


def iscomplex(x: ArrayLike) -> Array:
    """Whether each element has an imaginary part other than zero."""
    return imag(x) != 0


def isreal(x: ArrayLike) -> Array:
    """Whether each element's imaginary part is zero."""
    return imag(x) == 0


def iscomplexobj(x: ArrayLike) -> bool:
    """Whether the dtype is complex."""
    return dtype_of(operand(x)).kind == "c"


def isrealobj(x: ArrayLike) -> bool:
    """Whether the dtype is not complex."""
    return not iscomplexobj(x)


def isposinf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether each element is positive infinity."""
    return deliver("isposinf", isinf(x) & ~signbit(x), out)


def isneginf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether each element is negative infinity."""
    return deliver("isneginf", isinf(x) & signbit(x), out)


def clip(
    a: ArrayLike,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: Array | None = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
) -> Array:
    """Each element limited to the range from `min` to `max`. None is no limit. NaN stays."""
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise ValueError("clip: give each bound under one name only")
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    if low is not None and high is not None:
        a, low, high = terms(a, low, high)
        result = _core.clip(a, low, high)
    elif low is not None:
        result = _one_sided(a, low, is_lower=True)
    elif high is not None:
        result = _one_sided(a, high, is_lower=False)
    else:
        result = scalar_if_0d(_core.astype(a, operand(a).dtype))
    return deliver("clip", result, out, "same_kind")


def _one_sided(a: ArrayLike, bound: ArrayLike, *, is_lower: bool) -> Array:
    if type(bound) is int and (a := operand(a)).dtype.kind in "iu":
        # `clip` ignores an integer bound that is beyond the dtype, where `maximum` would refuse it.
        return _core.clip(a, bound, 2**64) if is_lower else _core.clip(a, -(2**64), bound)
    return maximum(a, bound) if is_lower else minimum(a, bound)


def round(a: ArrayLike, decimals: int = 0, out: Array | None = None) -> Array:
    """Each element rounded to a number of decimals, with halves going to even."""
    return deliver("round", _core.round_to(a, decimals), out, "same_kind")


around = round


def divmod(x1: ArrayLike, x2: ArrayLike, /) -> tuple[Array, Array]:
    """`x1 // x2` and `x1 % x2`."""
    x1, x2 = terms(x1, x2)
    return _core.divmod(x1 if isinstance(x2, Array) else operand(x1), x2)


def _compared(a: ArrayLike, b: ArrayLike) -> tuple[Any, Any]:
    """The operands of `isclose`, of which only the second may stay a number."""
    a, b = terms(a, b)
    if not isinstance(a, Array) and isinstance(b, Array):
        a = _core.full((), a, result_type(b, 1.0, a), "C", b.device)
    return a, b


def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> Array:
    """Whether `abs(a - b) <= atol + rtol * abs(b)` for each pair of elements."""
    if {type(rtol), type(atol)} <= {int, float}:
        return _core.isclose(
            *_compared(a, b), cast(float, rtol), cast(float, atol), bool(equal_nan)
        )
    x, y, relative, absolute = terms(a, b, rtol, atol)
    if not isinstance(x, Array) and not isinstance(y, Array):
        x = operands(x, relative, absolute)[0]
    x, y = _compared(x, y)
    y = y * 1.0
    is_near = abs(x - y) <= absolute + relative * abs(y)
    is_finite = isfinite(y) if isinstance(y, Array) else cmath.isfinite(y)
    is_close: Array = (is_near & is_finite) | _core.isclose(x, y, 0, 0, bool(equal_nan))
    return is_close


def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> bool:
    """Whether `isclose` holds for every pair of elements."""
    return bool(_core.all(isclose(a, b, rtol, atol, equal_nan), None, False))


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether the shapes and all the elements are equal."""
    if isinstance(a1, str | None) != isinstance(a2, str | None):
        return False
    a1, a2 = operands(a1, a2)
    return _core.array_equal(a1, a2, bool(equal_nan))


def _is_foreign_array(x: object) -> bool:
    return hasattr(x, "__array__") and not isinstance(x, Array | np.generic)


def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Array:
    """`x` with NaN replaced, and infinities too: by default with the largest finite numbers."""
    # A host array that cannot be shared is refused, since it would stay as it is.
    x = asanyarray(x, copy=False) if not copy and _is_foreign_array(x) else operand(x)
    out = None if copy or isinstance(x, ScalarArray) else x
    return scalar_if_0d(deliver("nan_to_num", _core.nan_to_num(x, nan, posinf, neginf), out))


def sinc(x: ArrayLike) -> Array:
    """`sin(pi x) / (pi x)`, which is 1 at 0."""
    turned = math.pi * operand(x)
    return _core.select(turned == 0, 1, sin(turned) / turned)


def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    """The polynomial with the coefficients `p`, highest power first, at each `x`."""
    p, x = operands(p, x)
    total = _core.full_like(x, 0)
    for coefficient in p:
        total = total * x + coefficient
    return total
