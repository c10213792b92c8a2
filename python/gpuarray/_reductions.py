"""Reductions and running totals.

`axis` is an axis, a tuple of them, or None for all. `keepdims` leaves those axes with length 1.
`where` picks the elements that count, and `initial` is one more element for each result.
"""

import builtins
from collections.abc import Callable

from . import _core
from ._arguments import axes_of, deliver, flattened_if_none, operand, operands
from ._conversion import asarray
from ._core import Array
from ._dtypes import kind_of
from ._types import ArrayLike, Axes, DTypeLike

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "count_nonzero", "cumprod", "cumsum",
    "cumulative_prod", "cumulative_sum", "max", "mean", "min", "nanargmax", "nanargmin",
    "nancumsum", "nanmax", "nanmean", "nanmin", "nanprod", "nansum", "prod", "std", "sum", "var",
]  # fmt: skip


def _masked(a: ArrayLike, where: ArrayLike, neutral: ArrayLike) -> ArrayLike:
    """`a` with `neutral` in place of the elements that do not count."""
    if where is True:
        return a
    a, where = operands(a, where)
    if where.dtype != bool:
        raise TypeError(f"where must be boolean, not {where.dtype}")
    return _core.select(_core.broadcast_to(where, a.shape), a, _beside(a, neutral))


def _beside(a: Array, value: ArrayLike) -> Array:
    return asarray(value, a.dtype, device=a.device)


def sum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The sum, added as a tree. Small integers sum in 64 bits, and 16-bit floats in 32."""
    if where is True and initial is None and out is None:
        return _core.sum(a, axis, keepdims, dtype)
    total = _core.sum(_masked(a, where, 0), axis, keepdims, dtype)
    return deliver("sum", total if initial is None else total + _beside(total, initial), out)


def prod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The product. Small integers multiply in 64 bits."""
    total = _core.prod(_masked(a, where, 1), axis, keepdims, dtype)
    return deliver("prod", total if initial is None else total * _beside(total, initial), out)


def mean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The arithmetic mean."""
    if where is True:
        return deliver("mean", _core.mean(a, axis, keepdims, dtype), out)
    a, where = operands(a, where)
    # Means of the masked elements and of the mask cannot overflow, as their sums could.
    diluted = _core.mean(_masked(a, where, 0), axis, keepdims, dtype)
    wide = _core.result_type([diluted.dtype, "float32"])
    share = _core.mean(_core.broadcast_to(where, a.shape), axis, keepdims, wide)
    return deliver("mean", (diluted / share).astype(diluted.dtype), out)


def _lost_degrees(ddof: float, correction: float | None) -> float:
    if correction is not None and ddof != 0:
        raise ValueError("give either ddof or correction, not both")
    return ddof if correction is None else correction


def var(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float | None = None,
) -> Array:
    """The variance, whose divisor is the count less `ddof`, also named `correction`."""
    ddof = _lost_degrees(ddof, correction)
    return deliver("var", _core.variance(a, axis, keepdims, dtype, ddof), out)


def std(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float | None = None,
) -> Array:
    """The standard deviation: the square root of `var`."""
    ddof = _lost_degrees(ddof, correction)
    return deliver("std", _core.deviation(a, axis, keepdims, dtype, ddof), out)


def _extreme_from(
    initial: ArrayLike | None,
    reduce: Callable[[ArrayLike, Axes, bool], Array],
    join: str,
    a: ArrayLike,
    axis: Axes,
    keepdims: bool,
    where: ArrayLike,
) -> Array:
    if initial is None:
        if where is not True:
            raise ValueError(f"{join} has no identity, so where needs an initial value")
        return reduce(a, axis, keepdims)
    a = operand(a)
    if builtins.all(a.shape[i] > 0 for i in axes_of(axis, a.ndim)):
        extreme = reduce(_masked(a, where, initial), axis, keepdims)
        return _core.BINARY[join](extreme, _beside(a, initial))
    return _core.sum(a, axis, keepdims, a.dtype) + _beside(a, initial)


def max(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The greatest element, or NaN if there is one."""
    greatest = _extreme_from(initial, _core.max, "maximum", a, axis, keepdims, where)
    return deliver("max", greatest, out)


def min(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The least element, or NaN if there is one."""
    least = _extreme_from(initial, _core.min, "minimum", a, axis, keepdims, where)
    return deliver("min", least, out)


amax = max
amin = min


def argmax(
    a: ArrayLike, axis: Axes = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The index of the first NaN, or else of the first greatest element."""
    return deliver("argmax", _core.argmax(a, axis, keepdims), out)


def argmin(
    a: ArrayLike, axis: Axes = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The index of the first NaN, or else of the first least element."""
    return deliver("argmin", _core.argmin(a, axis, keepdims), out)


def all(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether every element is nonzero."""
    return deliver("all", _core.all(_masked(a, where, 1), axis, keepdims), out)


def any(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether some element is nonzero."""
    return deliver("any", _core.any(_masked(a, where, 0), axis, keepdims), out)


def count_nonzero(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The number of nonzero elements."""
    return _core.count_nonzero(a, axis, keepdims)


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


def cumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None
) -> Array:
    """The running sum along an axis, or of the flattened array."""
    return deliver("cumsum", _core.cumulative_sum(*flattened_if_none(a, axis), dtype), out)


def cumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None
) -> Array:
    """The running product along an axis, or of the flattened array."""
    return deliver("cumprod", _core.cumulative_prod(*flattened_if_none(a, axis), dtype), out)


def nancumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None
) -> Array:
    """The running sum, in which NaN counts as 0."""
    return cumsum(_without_nan(a, 0), axis, dtype, out)


def _line(name: str, x: ArrayLike, axis: int | None) -> tuple[Array, int]:
    x = operand(x)
    if axis is None and x.ndim > 1:
        raise ValueError(f"{name}: an array of shape {x.shape} needs an axis")
    return x if x.ndim > 0 else x[None], axis or 0


def _starting_with(initial: int, totals: Array, axis: int) -> Array:
    widths = [(0, 0)] * totals.ndim
    widths[axis] = (1, 0)
    return _core.pad(totals, widths, "constant", initial)


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sum along an axis. `include_initial` puts a 0 first."""
    x, axis = _line("cumulative_sum", x, axis)
    totals = _core.cumulative_sum(x, axis, dtype)
    totals = _starting_with(0, totals, axis) if include_initial else totals
    return deliver("cumulative_sum", totals, out)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running product along an axis. `include_initial` puts a 1 first."""
    x, axis = _line("cumulative_prod", x, axis)
    totals = _core.cumulative_prod(x, axis, dtype)
    totals = _starting_with(1, totals, axis) if include_initial else totals
    return deliver("cumulative_prod", totals, out)
