"""Reductions.

`axis` is an axis, a tuple of them, or None for all. `keepdims` leaves those axes with length 1.
`where` picks the elements that count, and `initial` is one more element for each result.
"""

import builtins
from collections.abc import Callable

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._support.arguments import (
    accumulator,
    axes_of,
    checked_mask,
    deliver,
    mean_accumulator,
    operand,
    operands,
)
from gpuarray._support.types import ArrayLike, Axes, DTypeLike

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "count_nonzero", "max", "mean", "min", "prod",
    "std", "sum", "var",
]  # fmt: skip


def _masked(a: ArrayLike, where: ArrayLike, neutral: ArrayLike) -> ArrayLike:
    """`a` with `neutral` in place of the elements that do not count."""
    if where is True:
        return a
    a = operands(a, where)[0] if isinstance(where, Array) else operand(a)
    mask = _core.broadcast_to(checked_mask("a reduction", a, where), a.shape)
    return _core.select(mask, a, _beside(a, neutral))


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
    """The sum, added as a tree. Small integers sum in 64 bits, and 16-bit floats in 32.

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
    """The product. Small integers multiply in 64 bits."""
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
    """The arithmetic mean."""
    if out is not None:
        a, dtype = mean_accumulator(a, dtype, out)
    if where is True:
        return deliver("mean", _core.mean(a, axis, keepdims, dtype), out)
    a = operands(a, where)[0] if isinstance(where, Array) else operand(a)
    where = checked_mask("mean", a, where)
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
    a = operand(a)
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
    """The greatest element, or NaN if there is one."""
    return extreme("max", _core.max, "maximum", a, axis, out, keepdims, initial, where)


def min(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The least element, or NaN if there is one."""
    return extreme("min", _core.min, "minimum", a, axis, out, keepdims, initial, where)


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
