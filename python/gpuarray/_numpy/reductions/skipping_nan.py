"""Reductions and running totals that pass over NaN."""

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.dtypes import kind_of
from gpuarray._numpy.reductions.scans import cumsum
from gpuarray._numpy.reductions.totals import all, any, argmax, argmin, prod
from gpuarray._support.arguments import (
    accumulator,
    deliver,
    in_precision,
    mean_accumulator,
    operand,
)
from gpuarray._support.types import ArrayLike, Axes, DTypeLike

__all__ = [
    "nanargmax", "nanargmin", "nancumsum", "nanmax", "nanmean", "nanmin", "nanprod", "nanstd",
    "nansum", "nanvar",
]  # fmt: skip


def _without_nan(a: ArrayLike, replacement: float) -> Array:
    a = operand(a)
    is_inexact = kind_of(a.dtype) in "fc"
    return _core.select(_core.UNARY["isnan"](a), replacement, a) if is_inexact else a


def nansum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The sum of the elements that are not NaN."""
    a, dtype = accumulator(a, dtype, out)
    return deliver("nansum", _core.nansum(a, axis, keepdims, dtype), out)


def nanprod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The product of the elements that are not NaN."""
    return prod(_without_nan(a, 1), axis, dtype, out, keepdims)


def nanmean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The mean of the elements that are not NaN."""
    a, dtype = mean_accumulator(a, dtype, out)
    return deliver("nanmean", _core.nanmean(a, axis, keepdims, dtype), out)


def nanmax(
    a: ArrayLike, axis: Axes = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The greatest element that is not NaN, or NaN if all are."""
    return deliver("nanmax", _core.nanmax(a, axis, keepdims), out)


def nanmin(
    a: ArrayLike, axis: Axes = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The least element that is not NaN, or NaN if all are."""
    return deliver("nanmin", _core.nanmin(a, axis, keepdims), out)


def _with_a_number(name: str, a: ArrayLike, axis: Axes) -> Array:
    a = operand(a)
    if a.size > 0 and any(all(_core.UNARY["isnan"](a), axis)):
        raise ValueError(f"{name}: a slice holds only NaN")
    return a


def nanargmax(
    a: ArrayLike, axis: Axes = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The index of the greatest element that is not NaN. It waits to check that there is one."""
    a = _without_nan(_with_a_number("nanargmax", a, axis), float("-inf"))
    return argmax(a, axis, out, keepdims=keepdims)


def nanargmin(
    a: ArrayLike, axis: Axes = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The index of the least element that is not NaN. It waits to check that there is one."""
    a = _without_nan(_with_a_number("nanargmin", a, axis), float("inf"))
    return argmin(a, axis, out, keepdims=keepdims)


def nanvar(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """The variance of the elements that are not NaN."""
    return deliver("nanvar", _core.nanvar(in_precision(a, dtype), axis, keepdims, ddof), out)


def nanstd(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """The standard deviation of the elements that are not NaN."""
    return deliver("nanstd", _core.nanstd(in_precision(a, dtype), axis, keepdims, ddof), out)


def nancumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None
) -> Array:
    """The running sum, in which NaN counts as 0."""
    return cumsum(_without_nan(a, 0), axis, dtype, out)
