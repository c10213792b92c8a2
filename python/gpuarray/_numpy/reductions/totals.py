"""Reductions.

`axis` is an axis, a tuple of them, or None for all. `keepdims` leaves those axes with length 1.
`where` picks the elements that count, and `initial` is one more element for each result.
"""

from __future__ import annotations

import builtins
from collections.abc import Callable

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.dtypes import result_type
from gpuarray._support.arguments import (
    accumulator,
    axes_of,
    checked_mask,
    deliver,
    mean_accumulator,
    operand,
    operand_beside,
    terms,
)
from gpuarray._support.types import ArrayLike, Axes, DTypeLike

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "count_nonzero", "max", "mean", "min", "prod",
    "std", "sum", "var",
]  # fmt: skip


def with_mask(name: str, a: ArrayLike, where: ArrayLike) -> tuple[Array, Array]:
    """`a`, and the argument `where` as booleans on its device."""
    a = operand_beside(a, where)
    return a, checked_mask(name, a, where)


def _masked(a: ArrayLike, where: ArrayLike, neutral: ArrayLike) -> ArrayLike:
    """`a` with `neutral` in place of the elements that do not count."""
    if where is True:
        return a
    a, mask = with_mask("a reduction", a, where)
    return _core.select(_core.broadcast_to(mask, a.shape), a, _beside(a, neutral))


def _beside(a: Array, value: ArrayLike) -> Array:
    number = asanyarray(value, a.dtype, device=a.device)
    if number.ndim > 0:
        raise ValueError(f"a reduction: initial must be a number, not of shape {number.shape}")
    return number


def sum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The sum of `initial` and the elements that `where` picks, added as a tree.

    Unless a `dtype` is given, small integers sum in 64 bits, and 16-bit floats in 32.

    >>> a = gpuarray.asarray([[1, 2], [3, 4]])
    >>> gpuarray.sum(a, axis=0).tolist(), a.sum(where=a > 2).item()
    ([4, 6], 7)
    """
    if where is True and initial is None and out is None:
        return _core.sum(a, axis, keepdims, dtype)
    a, dtype = accumulator(a, dtype, out)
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
    """The product of `initial` and the elements that `where` picks. Integers widen to 64 bits."""
    a, dtype = accumulator(a, dtype, out)
    a = operand(_masked(a, where, 1))
    if initial is None:
        return deliver("prod", _core.prod(a, axis, keepdims, dtype), out)
    # This product is never computed, and only names the dtype.
    first = _beside(_core.prod(a if dtype is None else _core.real(a), (), False, dtype), initial)
    return deliver("prod", _core.prod_from(first, a, axis, keepdims, dtype), out)


def mean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The arithmetic mean of the elements that `where` picks. An integer `dtype` cuts it off.

    >>> a = gpuarray.asarray([[1, 2], [3, 8]])
    >>> gpuarray.mean(a, axis=0).tolist(), a.mean(where=a < 8).item()
    ([2.0, 5.0], 2.0)
    """
    if out is not None:
        a, dtype = mean_accumulator(a, dtype, out)
    if where is True:
        return deliver("mean", _core.mean(a, axis, keepdims, dtype), out)
    a, mask = with_mask("mean", a, where)
    return deliver("mean", _core.mean_where(a, axis, keepdims, dtype, mask, False), out)


def lost_degrees(name: str, ddof: float, correction: float | None) -> float:
    """The one of the two that is given."""
    if correction is not None and ddof != 0:
        raise ValueError(f"{name}: give either ddof or correction, not both")
    return ddof if correction is None else correction


def spread(
    name: str,
    a: ArrayLike,
    axis: Axes,
    dtype: DTypeLike,
    ddof: float,
    keepdims: bool,
    where: ArrayLike,
    mean: ArrayLike | None,
) -> Array:
    """`var`, `std`, `nanvar` or `nanstd`, with a mask or a known mean."""
    if mean is not None:
        a, mean = terms(operand_beside(a, mean, where), mean)
        if not isinstance(mean, Array):
            mean = asanyarray(mean, result_type(a, mean), device=a.device)
    a, mask = (a, None) if where is True else with_mask(name, a, where)
    skips_nan, root = name.startswith("nan"), name.endswith("std")
    return _core.spread(a, axis, keepdims, dtype, mask, skips_nan, mean, ddof, root)


def var(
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
    """The variance of the elements that `where` picks, about their `mean` if that is known.

    The divisor is their count less `ddof`, also named `correction`.

    >>> gpuarray.var(gpuarray.asarray([1, 3, 50]), ddof=1, where=[True, True, False]).item()
    2.0
    """
    ddof = lost_degrees("var", ddof, correction)
    if where is True and mean is None:
        return deliver("var", _core.variance(a, axis, keepdims, dtype, ddof), out)
    return deliver("var", spread("var", a, axis, dtype, ddof, keepdims, where, mean), out)


def std(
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
    """The square root of `var`, with its `ddof` or `correction`, `where` and `mean`."""
    ddof = lost_degrees("std", ddof, correction)
    if where is True and mean is None:
        return deliver("std", _core.deviation(a, axis, keepdims, dtype, ddof), out)
    return deliver("std", spread("std", a, axis, dtype, ddof, keepdims, where, mean), out)


def extreme(
    name: str,
    reduce: Callable[[ArrayLike, Axes, bool], Array],
    join: str,
    a: ArrayLike,
    axis: Axes,
    out: Array | None,
    keepdims: bool,
    initial: ArrayLike | None,
    where: ArrayLike,
) -> Array:
    """The reduction by the ufunc `join`, which has no identity and so masks with `initial`."""
    if initial is None:
        if where is not True:
            raise ValueError(f"{name}: has no identity, so where needs an initial value")
        return deliver(name, reduce(a, axis, keepdims), out)
    a, dtype = accumulator(operand_beside(a, out, where), None, out)
    a = asanyarray(a, dtype)
    first = _beside(a, initial)
    if builtins.all(a.shape[i] > 0 for i in axes_of(axis, a.ndim)):
        total = _core.BINARY[join](reduce(_masked(a, where, first), axis, keepdims), first)
    else:
        total = _core.sum(a, axis, keepdims, a.dtype) + first
    return deliver(name, total, out)


def max(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The greatest element, or NaN if there is one. A `where` needs an `initial` element.

    >>> gpuarray.max(gpuarray.asarray([[1, 5], [3, 2]]), axis=1, initial=4).tolist()
    [5, 4]
    """
    return extreme("max", _core.max, "maximum", a, axis, out, keepdims, initial, where)


def min(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The least element, or NaN if there is one. A `where` needs an `initial` element."""
    return extreme("min", _core.min, "minimum", a, axis, out, keepdims, initial, where)


amax = max
amin = min


def argmax(
    a: ArrayLike, axis: Axes = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The index of the first NaN, or else of the first greatest element.

    >>> gpuarray.argmax(gpuarray.asarray([[1, 5, 5], [3, 2, 0]]), axis=1).tolist()
    [1, 0]
    """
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
    """Whether every element that `where` picks is nonzero."""
    return deliver("all", _core.all(_masked(a, where, 1), axis, keepdims), out)


def any(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether some element that `where` picks is nonzero."""
    return deliver("any", _core.any(_masked(a, where, 0), axis, keepdims), out)


def count_nonzero(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The number of nonzero elements."""
    return _core.count_nonzero(a, axis, keepdims)
