"""Functions that give complex results where real ones do not exist, like `numpy.emath`.

The result's dtype depends on the elements, so each waits for the device if they are real.
"""

from __future__ import annotations

from collections.abc import Callable

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.elementwise import table
from gpuarray._support.arguments import operand, operands
from gpuarray._support.types import ArrayLike

__all__ = ["arccos", "arcsin", "arctanh", "log", "log2", "log10", "logn", "power", "sqrt"]


def _is_real_and_has(x: Array, test: Callable[[Array], Array]) -> bool:
    return x.dtype.kind != "c" and bool(test(x).any())


def _complex_if_any(x: ArrayLike, is_outside: Callable[[Array], Array]) -> Array:
    x = operand(x)
    if not _is_real_and_has(x, is_outside):
        return x
    # NumPy takes every other dtype to double precision, float16 too.
    is_single = x.dtype.char in "bBhHf" or x.dtype.name == "bfloat16"
    return x.astype("complex64" if is_single else _core.inferred("complex128", x.device))


def _is_negative(x: Array) -> Array:
    return x < 0


def _is_beyond_one(x: Array) -> Array:
    return abs(x) > 1


def sqrt(x: ArrayLike) -> Array:
    """The square root, which is complex if any element is negative.

    >>> gpuarray.emath.sqrt([4, -4]).tolist()
    [(2+0j), 2j]
    """
    return table.sqrt(_complex_if_any(x, _is_negative))


def log(x: ArrayLike) -> Array:
    """The natural logarithm, which is complex if any element is negative."""
    return table.log(_complex_if_any(x, _is_negative))


def log2(x: ArrayLike) -> Array:
    """The logarithm to base 2, which is complex if any element is negative."""
    return table.log2(_complex_if_any(x, _is_negative))


def log10(x: ArrayLike) -> Array:
    """The logarithm to base 10, which is complex if any element is negative."""
    return table.log10(_complex_if_any(x, _is_negative))


def logn(n: ArrayLike, x: ArrayLike) -> Array:
    """The logarithm of `x` to base `n`, which is complex if any element of either is negative."""
    n, x = operands(n, x)
    return log(x) / log(n)


def power(x: ArrayLike, p: ArrayLike) -> Array:
    """`x ** p`, which is complex if any base is negative, and a float if any exponent is."""
    x, p = operands(x, p)
    is_fractional = p.dtype.kind == "i" and _is_real_and_has(p, _is_negative)
    return table.power(_complex_if_any(x, _is_negative), p * 1.0 if is_fractional else p)


def arccos(x: ArrayLike) -> Array:
    """The inverse cosine, which is complex if any magnitude is above 1."""
    return table.arccos(_complex_if_any(x, _is_beyond_one))


def arcsin(x: ArrayLike) -> Array:
    """The inverse sine, which is complex if any magnitude is above 1."""
    return table.arcsin(_complex_if_any(x, _is_beyond_one))


def arctanh(x: ArrayLike) -> Array:
    """The inverse hyperbolic tangent, which is complex if any magnitude is above 1."""
    return table.arctanh(_complex_if_any(x, _is_beyond_one))
