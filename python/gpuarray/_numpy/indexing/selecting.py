"""Reading and writing by indices and masks."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import get_args, overload

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.creation.ranges import arange
from gpuarray._numpy.dtypes import check_cast, result_type
from gpuarray._support.arguments import (
    READY,
    checked_mask,
    checked_out,
    deliver,
    flattened_if_none,
    operand,
    operand_beside,
    operands,
    terms,
    whole_numbers,
)
from gpuarray._support.errors import check_choice
from gpuarray._support.flattening import addressed, flat_view
from gpuarray._support.types import ArrayLike, Casting, IndexMode

__all__ = [
    "argwhere", "choose", "compress", "copyto", "extract", "fill_diagonal", "flatnonzero",
    "nonzero", "put", "put_along_axis", "select", "take", "take_along_axis", "where",
]  # fmt: skip


@overload
def where(condition: ArrayLike, /) -> tuple[Array, ...]: ...
@overload
def where(condition: ArrayLike, x: ArrayLike, y: ArrayLike, /) -> Array: ...
def where(
    condition: ArrayLike, x: ArrayLike | None = None, y: ArrayLike | None = None, /
) -> Array | tuple[Array, ...]:
    """`x` where the condition holds and `y` elsewhere. With neither, it is `nonzero`.

    >>> x = gpuarray.asarray([3, -1, 2])
    >>> gpuarray.where(x > 0, x, 0).tolist()
    [3, 0, 2]
    """
    if x is None and y is None:
        return _core.nonzero(condition)
    if x is None or y is None:
        raise ValueError("where: give both x and y, or neither")
    if type(condition) is Array and type(x) in READY and type(y) in READY:
        return _core.select(condition, x, y)
    condition, x, y = terms(condition, x, y)
    return _core.select(operand_beside(condition, x, y), x, y)


def select(
    condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0
) -> Array:
    """For each element, the choice of the first condition that holds, or else `default`.

    >>> x = gpuarray.arange(4)
    >>> gpuarray.select([x < 1, x < 3], [9, -x], default=7).tolist()
    [9, -1, -2, 7]
    """
    if len(condlist) != len(choicelist) or len(condlist) == 0:
        raise ValueError(f"select: got {len(condlist)} conditions for {len(choicelist)} choices")
    *given, default = terms(*condlist, *choicelist, default)
    conditions, choices = operands(*given[: len(condlist)]), given[len(condlist) :]
    dtype = result_type(*choices, default)
    result = asanyarray(default, dtype, device=conditions[0].device)
    for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
        check_cast("select", condition.dtype, result_type(bool), "safe")
        result = _core.select(condition, choice, result)
    return asanyarray(result, order="C") if result.ndim > 1 else result


def choose(
    a: ArrayLike,
    choices: Iterable[ArrayLike],
    out: Array | None = None,
    mode: IndexMode = "raise",
) -> Array:
    """For each element, that of the choice whose number `a` has there. All are broadcast.

    For a number out of range, `mode` is "raise", which waits for the device, "wrap" or "clip".

    >>> gpuarray.choose(gpuarray.asarray([1, 0, 1]), [[1, 2, 3], -1]).tolist()
    [-1, 2, -1]
    """
    check_choice("choose", "mode", mode, get_args(IndexMode))
    a, *given = terms(a, *choices)
    if not given:
        raise ValueError("choose: there must be at least one choice")
    a = operand_beside(a, *given)
    dtype = result_type(*given)
    if not any(isinstance(choice, Array) for choice in given):
        dtype = _core.inferred(dtype, a.device)
    arrays = [c if isinstance(c, Array) else _core.full((), c, dtype, "C", a.device) for c in given]
    return deliver("choose", _core.choose(a, arrays, mode), out)


def nonzero(a: ArrayLike) -> tuple[Array, ...]:
    """The indices of the nonzero elements, as a vector for each axis. It waits for the device.

    >>> rows, columns = gpuarray.nonzero(gpuarray.asarray([[0, 3], [4, 0]]))
    >>> rows.tolist(), columns.tolist()
    ([0, 1], [1, 0])
    """
    return _core.nonzero(a)


def flatnonzero(a: ArrayLike) -> Array:
    """The indices of the nonzero elements of the flattened array."""
    return _core.nonzero(_core.reshape(a, -1, "C"))[0]


def argwhere(a: ArrayLike) -> Array:
    """The indices of the nonzero elements, as a row for each element."""
    a = operand(a)
    return _core.stack(_core.nonzero(a), 0).T if a.ndim > 0 else argwhere(a[None])[:, :0]


def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: int | None = None,
    out: Array | None = None,
    mode: IndexMode = "raise",
) -> Array:
    """The elements at `indices` along an axis, or of the flattened array.

    For an index out of range, `mode` is "raise", which waits for the device, "wrap" or "clip".

    >>> gpuarray.take(gpuarray.asarray([10, 20, 30]), [2, 4], mode="wrap").tolist()
    [30, 20]
    """
    indices = whole_numbers(indices)
    if axis is not None:
        return deliver("take", _core.take(a, indices, axis, mode), out)
    if (vector := flat_view(a := operand(a))) is None:
        (vector, indices), mode = addressed(a, indices, mode), "clip"
    return deliver("take", _core.take(vector, indices, 0, mode), out)


def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> Array:
    """For each line along an axis, the elements at that line's own indices.

    >>> gpuarray.take_along_axis(gpuarray.asarray([[1, 2], [3, 4]]), [[1], [0]]).tolist()
    [[2], [3]]
    """
    arr, indices = operands(arr, indices)
    if axis is None and indices.ndim == 1:
        return take(arr, indices)
    arr, axis = flattened_if_none(arr, axis)
    return _core.take_along_axis(arr, indices, axis)


def put_along_axis(arr: Array, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Writes `values` where `take_along_axis` would read."""
    arr, indices, values = terms(checked_out("put_along_axis", arr), indices, values)
    if axis is None:
        indices, values = (
            operands(arr, indices)[1],
            asanyarray(values, arr.dtype, device=arr.device),
        )
        put(arr, indices, _core.broadcast_to(values, indices.shape))
    else:
        _core.put_along_axis(arr, indices, values, axis)


def put(a: Array, ind: ArrayLike, v: ArrayLike, mode: IndexMode = "raise") -> None:
    """Writes `v`, repeated if it is short, at indices of the flattened array.

    For an index out of range, `mode` is "raise", "wrap" or "clip".
    """
    check_choice("put", "mode", mode, get_args(IndexMode))
    a, ind = operands(checked_out("put", a), whole_numbers(ind))
    values = _core.reshape(asanyarray(v, a.dtype, device=a.device), -1, "C")
    if ind.size == 0 or values.size == 0:
        return
    if (vector := flat_view(a)) is None or mode != "raise":
        vector, ind = addressed(a, ind, mode)
    vector[_core.reshape(ind, -1, "C")] = take(
        values, arange(ind.size, device=a.device), mode="wrap"
    )


def compress(
    condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: Array | None = None
) -> Array:
    """The slices along an axis for which a vector of conditions holds."""
    condition, a = operands(condition, a)
    if condition.ndim != 1:
        raise ValueError(f"compress: the condition must be a vector, not shape {condition.shape}")
    return take(a, flatnonzero(condition), axis, out)


def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    """The elements for which the condition holds, as a vector."""
    condition, arr = operands(condition, arr)
    return take(arr, flatnonzero(condition))


def copyto(
    dst: Array, src: ArrayLike, casting: Casting = "same_kind", where: ArrayLike = True
) -> None:
    """Writes `src`, broadcast, to the elements of `dst` that `where` picks.

    `casting` is "no", "equiv", "safe", "same_kind" or "unsafe".
    """
    dst, source = terms(checked_out("copyto", dst), src)
    given = source.dtype if isinstance(source, Array) else result_type(dst, source)
    check_cast("copyto", given, dst.dtype, casting)
    if where is not True:
        source = _core.select(
            checked_mask("copyto", dst, where),
            asanyarray(source, dst.dtype, device=dst.device),
            dst,
        )
    dst[...] = source


def fill_diagonal(a: Array, val: ArrayLike, wrap: bool = False) -> None:
    """Writes `val` to the main diagonal. With `wrap` it starts again below, in a tall matrix."""
    shape = checked_out("fill_diagonal", a).shape
    if len(shape) < 2 or (len(shape) > 2 and len(set(shape)) > 1):
        raise ValueError(f"fill_diagonal: needs a matrix or equal extents, but got shape {shape}")
    step = sum(math.prod(shape[axis + 1 :]) for axis in range(a.ndim))
    stop = a.size if wrap else min(a.size, min(shape) * step)
    put(a, arange(0, stop, step, device=a.device), val)
