"""Functions of elements and their neighbours that are not ufuncs."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array, ScalarArray
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.dtypes import check_cast, finfo, kind_of, result_type
from gpuarray._numpy.elementwise.table import (
    arctan2,
    isinf,
    isnan,
    logical_and,
    maximum,
    minimum,
    rint,
    signbit,
    trunc,
)
from gpuarray._numpy.elementwise.table import divmod as divmod
from gpuarray._support.arguments import (
    deliver,
    operand,
    operand_beside,
    operands,
    order_for,
    scalar_if_0d,
    terms,
)
from gpuarray._support.host import as_dtype
from gpuarray._support.types import ArrayLike, Casting, DTypeLike

__all__ = [
    "allclose", "angle", "around", "array_equal", "clip", "fix", "i0", "imag", "isclose",
    "iscomplex", "iscomplexobj", "isneginf", "isposinf", "isreal", "isrealobj", "nan_to_num",
    "real", "real_if_close", "round", "sinc",
]  # fmt: skip


def real(val: ArrayLike) -> Array:
    """A view of the real parts. A real array is its own."""
    if isinstance(val, ScalarArray):
        return _core.UNARY["real"](val)
    return val if isinstance(val, Array) and val.dtype.kind != "c" else _core.real(val)


def imag(val: ArrayLike) -> Array:
    """A view of the imaginary parts, or read-only zeros if the dtype is real."""
    if isinstance(val, ScalarArray):
        return _core.UNARY["imag"](val)
    if (val := operand(val)).dtype.kind == "c":
        return _core.imag(val)
    zeros = _core.full(val.shape, 0, val.dtype, order_for(val, "A"), val.device)
    return _core.broadcast_to(zeros, val.shape)


def real_if_close(a: ArrayLike, tol: float = 100) -> Array:
    """A view of the real parts if every imaginary part is below `tol`, and else `a` itself.

    A `tol` above 1 counts in epsilons of the dtype. For a complex array this waits for the device.
    """
    a = asanyarray(a)
    if a.dtype.kind != "c":
        return a
    bound = finfo(a).eps * tol if tol > 1 else tol
    return real(a) if (abs(imag(a)) < bound).all() else a


def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The argument of each complex number, in radians, or in degrees if `deg`."""
    z = operand(z)
    radians = arctan2(imag(z), real(z)) if z.dtype.kind == "c" else arctan2(0, z)
    return radians * (180 / math.pi) if deg else radians


def iscomplex(x: ArrayLike) -> Array:
    """Whether each element has an imaginary part other than zero."""
    return _core.imag(x) != 0


def isreal(x: ArrayLike) -> Array:
    """Whether each element's imaginary part is zero."""
    return imag(x) == 0


def iscomplexobj(x: ArrayLike) -> bool:
    """Whether the dtype is complex."""
    if isinstance(x, np.ndarray | str | None):
        return np.iscomplexobj(x)
    return operand(x).dtype.kind == "c"


def isrealobj(x: ArrayLike) -> bool:
    """Whether the dtype is not complex."""
    return not iscomplexobj(x)


def isposinf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether each element is positive infinity."""
    return logical_and(isinf(x), ~signbit(x), out)


def isneginf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether each element is negative infinity."""
    return logical_and(isinf(x), signbit(x), out)


def clip(
    a: ArrayLike,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: Array | None = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    **options: Any,
) -> Array:
    """Each element limited to the range from `min` to `max`. None is no limit. NaN stays.

    `a_min` and `a_max` are other names for the bounds. It also takes a ufunc's `where`, `dtype`,
    `casting` and `order`.

    >>> gpuarray.clip([-1, 2, 9], 0, 5).tolist()
    [0, 2, 5]
    """
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise ValueError("clip: give each bound under one name only")
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    if options.get("dtype") is not None:
        a, low, high = _cast_first(
            options["dtype"], options.get("casting", "same_kind"), a, low, high
        )
    if low is not None and high is not None:
        a, low, high = terms(a, low, high)
        result = _core.clip(a, low, high)
    elif low is not None:
        result = _one_sided(a, low, is_lower=True)
    elif high is not None:
        result = _one_sided(a, high, is_lower=False)
    else:
        result = scalar_if_0d(_core.astype(a, operand(a).dtype))
    if options or (out is not None and getattr(out, "shape", None) != result.shape):
        # The greater of two equals is a copy, of any dtype, to which the keywords can apply.
        return maximum(result, result, out=out, **options)
    return deliver("clip", result, out, "same_kind")


def _cast_first(dtype: DTypeLike, casting: Casting, a: Any, *bounds: Any) -> list[Any]:
    """The operands of `clip` in `dtype`, so that no bound is rounded to the dtype of `a`."""
    a, dtype = operand_beside(a, *bounds), as_dtype(dtype)

    def cast(given: ArrayLike) -> ArrayLike:
        _, term = terms(a, given)
        source = term.dtype if isinstance(term, Array) else result_type(dtype, term)
        check_cast("clip", source, dtype, casting)
        is_weak = not isinstance(term, Array) and source == dtype
        return term if is_weak else asanyarray(term, dtype, device=a.device)

    return [None if given is None else cast(given) for given in (a, *bounds)]


def _one_sided(a: ArrayLike, bound: ArrayLike, *, is_lower: bool) -> Array:
    if type(bound) is int and (a := operand(a)).dtype.kind in "iu":
        # `clip` ignores an integer bound that is beyond the dtype, where `maximum` would refuse it.
        return _core.clip(a, bound, 2**64) if is_lower else _core.clip(a, -(2**64), bound)
    return maximum(a, bound) if is_lower else minimum(a, bound)


def round(a: ArrayLike, decimals: int = 0, out: Array | None = None) -> Array:
    """Each element rounded to `decimals` places, with halves going to even.

    A negative number counts places before the point.

    >>> gpuarray.round([0.25, 14.0], 1).tolist(), gpuarray.round(125, -1).item()
    ([0.2, 14.0], 120)
    """
    rounded = _core.round_to(a, decimals)
    return deliver("round", rint(rounded) if rounded.dtype == bool else rounded, out, "same_kind")


around = round


def fix(x: ArrayLike, out: Array | None = None, **options: Any) -> Array:
    """Each element rounded towards zero. It takes the keywords of `trunc`."""
    return trunc(x, out, **options)


def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> Array:
    """Whether `abs(a - b) <= atol + rtol * abs(b)` for each pair of elements.

    NaN is close to NaN only if `equal_nan`.

    >>> gpuarray.isclose([1.0, 1.1], 1 + 1e-7).tolist()
    [True, False]
    """
    x, y, relative, absolute = terms(a, b, rtol, atol)
    if isinstance(y, Array) and not isinstance(x, Array):
        x = _core.full((), x, result_type(y, 1.0, x), "C", y.device)
    elif not isinstance(x, Array):
        x = operand_beside(x, relative, absolute)
    return _core.isclose(x, y, relative, absolute, bool(equal_nan))


def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> bool:
    """Whether `isclose` holds everywhere, with its `rtol`, `atol` and `equal_nan`."""
    return bool(_core.all(isclose(a, b, rtol, atol, equal_nan), None, False))


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether the shapes and all the elements are equal. NaN equals NaN only if `equal_nan`."""
    if isinstance(a1, str | None) or isinstance(a2, str | None):
        return isinstance(a1, str | None) and isinstance(a2, str | None) and a1 == a2
    a1, a2 = operands(a1, a2)
    return _core.array_equal(a1, a2, bool(equal_nan))


def _is_foreign_array(x: object) -> bool:
    return hasattr(x, "__array__") and not isinstance(x, Array | np.generic)


def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> Array:
    """`x` with NaN replaced by `nan`, and the infinities by `posinf` and `neginf`.

    Those are by default the largest finite numbers, and may be arrays that broadcast to `x`.
    Without `copy` it changes `x` itself.

    >>> gpuarray.nan_to_num([1, gpuarray.nan, gpuarray.inf], posinf=9).tolist()
    [1.0, 0.0, 9.0]
    """
    # A host array that cannot be shared is refused, since it would stay as it is.
    x = asanyarray(x, copy=False) if not copy and _is_foreign_array(x) else operand(x)
    given: dict[Callable[[Array], Array], Any] = {isnan: nan, isposinf: posinf, isneginf: neginf}
    arrays = {test: it for test, it in given.items() if not (it is None or np.isscalar(it))}
    numbers: list[Any] = [0.0 if test in arrays else it for test, it in given.items()]
    result = asanyarray(_core.nan_to_num(x, *numbers))
    parts = {"c": [real, imag], "f": [real]}.get(kind_of(x.dtype), [])
    for (test, value), part in itertools.product(arrays.items(), parts):
        values = _core.broadcast_to(operands(x, value)[1], x.shape)
        part(result)[...] = _core.select(test(part(x)), values, part(result))
    out = None if copy or isinstance(x, ScalarArray) else x
    return scalar_if_0d(deliver("nan_to_num", result, out))


def sinc(x: ArrayLike) -> Array:
    """`sin(pi x) / (pi x)`, which is 1 at 0."""
    return _core.UNARY["sinc"](x)


def i0(x: ArrayLike) -> Array:
    """The modified Bessel function of the first kind and order 0, of real numbers.

    >>> gpuarray.i0([0, 1]).round(4).tolist()
    [1.0, 1.2661]
    """
    return asanyarray(_core.UNARY["i0"](x))
