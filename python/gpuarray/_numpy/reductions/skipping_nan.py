"""Reductions and running totals that pass over NaN.

A slice of NaN alone gives no warning, since finding one would wait for the device.
"""

from __future__ import annotations

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.dtypes import kind_of
from gpuarray._numpy.reductions import totals
from gpuarray._numpy.reductions.scans import cumprod, cumsum
from gpuarray._numpy.reductions.too_few import warn_of_no_elements, warn_of_no_freedom
from gpuarray._support.arguments import (
    accumulator,
    deliver,
    in_precision,
    mean_accumulator,
    operand,
    operand_beside,
)
from gpuarray._support.bfloat16 import named_dtype
from gpuarray._support.types import ArrayLike, Axes, DTypeLike

__all__ = [
    "nanargmax", "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean", "nanmin", "nanprod",
    "nanstd", "nansum", "nanvar",
]  # fmt: skip


def _filled(a: ArrayLike, value: float, *beside: object) -> Array:
    """`a` with `value` for NaN, on the device of any array `beside` it."""
    return _core.with_nan_as(operand_beside(a, *beside), value)


def nansum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The sum of `initial` and the elements that `where` picks, in which NaN counts as 0.

    >>> gpuarray.nansum(gpuarray.asarray([1, gpuarray.nan, 2]), initial=10).item()
    13.0
    """
    if initial is not None or where is not True:
        return totals.sum(_filled(a, 0, where, out), axis, dtype, out, keepdims, initial, where)
    a, dtype = accumulator(a, dtype, out)
    return deliver("nansum", _core.nansum(a, axis, keepdims, dtype), out)


def nanprod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The product of `initial` and the elements that `where` picks, in which NaN counts as 1."""
    return totals.prod(_filled(a, 1, where, out), axis, dtype, out, keepdims, initial, where)


def _can_hold_nan(name: str, a: Array, dtype: DTypeLike, out: Array | None) -> bool:
    """Whether `a` can. Then the result must too."""
    if kind_of(a.dtype) not in "fc":
        return False
    for given in (dtype, out.dtype if isinstance(out, Array) else None):
        if given is not None and named_dtype(given).kind in "biu":
            raise TypeError(f"{name}: the result for {a.dtype} cannot be {named_dtype(given)}")
    return True


def nanmean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The mean of the elements that `where` picks and that are not NaN, or NaN if there are none.

    >>> gpuarray.nanmean(gpuarray.asarray([[1, gpuarray.nan], [3, 4]]), axis=0).tolist()
    [2.0, 4.0]
    """
    a, dtype = mean_accumulator(a, dtype, out)
    a, mask = (operand(a), None) if where is True else totals.with_mask("nanmean", a, where)
    if not _can_hold_nan("nanmean", a, dtype, out):
        return totals.mean(a, axis, dtype, out, keepdims, where=where)
    if mask is None:
        result = _core.nanmean(a, axis, keepdims, dtype)
    else:
        result = _core.mean_where(a, axis, keepdims, dtype, mask, True)
    if a.size < result.size:
        warn_of_no_elements()
    return deliver("nanmean", result, out)


def nanmax(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The greatest element that is not NaN, or NaN if all are. A `where` needs an `initial` one."""
    return totals.extreme("nanmax", _core.nanmax, "fmax", a, axis, out, keepdims, initial, where)


def nanmin(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The least element that is not NaN, or NaN if all are. A `where` needs an `initial` one."""
    return totals.extreme("nanmin", _core.nanmin, "fmin", a, axis, out, keepdims, initial, where)


def nanargmax(
    a: ArrayLike, axis: Axes = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The index of the greatest element that is not NaN. It waits to check that there is one."""
    return deliver("nanargmax", _core.nanargmax(a, axis, keepdims), out)


def nanargmin(
    a: ArrayLike, axis: Axes = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The index of the least element that is not NaN. It waits to check that there is one."""
    return deliver("nanargmin", _core.nanargmin(a, axis, keepdims), out)


def _spread(
    name: str,
    a: ArrayLike,
    axis: Axes,
    dtype: DTypeLike,
    out: Array | None,
    ddof: float,
    keepdims: bool,
    where: ArrayLike,
    mean: ArrayLike | None,
) -> Array:
    a = operand_beside(a, where, mean)
    if not _can_hold_nan(name, a, dtype, out):
        plain = totals.var if name == "nanvar" else totals.std
        return plain(a, axis, dtype, out, ddof, keepdims, where=where, mean=mean)
    if where is True and mean is None:
        result: Array = getattr(_core, name)(in_precision(a, dtype), axis, keepdims, ddof)
    else:
        result = totals.spread(name, a, axis, dtype, ddof, keepdims, where, mean)
    if result.size > 0 and a.size / result.size <= ddof:
        warn_of_no_freedom()
    return deliver(name, result, out)


def nanvar(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Array:
    """The `var` of the elements that are not NaN, with its options.

    They are `ddof` or `correction`, `where` and `mean`.
    """
    ddof = totals.lost_degrees("nanvar", ddof, correction)
    return _spread("nanvar", a, axis, dtype, out, ddof, keepdims, where, mean)


def nanstd(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Array:
    """The square root of `nanvar`, with its `ddof` or `correction`, `where` and `mean`."""
    ddof = totals.lost_degrees("nanstd", ddof, correction)
    return _spread("nanstd", a, axis, dtype, out, ddof, keepdims, where, mean)


def nancumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None
) -> Array:
    """The running sum along an axis or of the flattened array, in which NaN counts as 0."""
    return cumsum(_filled(a, 0, out), axis, dtype, out)


def nancumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None
) -> Array:
    """The running product along an axis or of the flattened array, in which NaN counts as 1."""
    return cumprod(_filled(a, 1, out), axis, dtype, out)
