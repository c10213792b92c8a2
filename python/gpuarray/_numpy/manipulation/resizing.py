"""Arrays with more elements or fewer: inserting, deleting, repeating and trimming."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray, asnumpy
from gpuarray._numpy.creation.ranges import arange
from gpuarray._support.arguments import (
    axes_of,
    axis_of,
    checked_length,
    flattened_if_none,
    integers,
    operand,
    with_rank_at_least,
)
from gpuarray._support.errors import check_choice
from gpuarray._support.host import first_device
from gpuarray._support.types import ArrayLike, Axes, Ints

__all__ = ["delete", "insert", "resize", "trim_zeros"]


def _positions(obj: ArrayLike) -> Any:
    """An array on whichever side `obj` is. An empty list has no dtype of its own."""
    if first_device([obj]) is not None:
        return operand(obj)
    positions = asnumpy(obj)
    return positions if positions.size or isinstance(obj, np.ndarray) else positions.astype(int)


def insert(
    arr: ArrayLike, obj: ArrayLike | slice, values: ArrayLike, axis: int | None = None
) -> Array:
    """A copy with `values` before one index along an axis, or each before one of several.

    `obj` is an integer, a vector of them, a slice or a mask. Several indices wait for the device.

    >>> gpuarray.insert(gpuarray.asarray([1, 2, 3]), [0, 2], [8, 9]).tolist()
    [8, 1, 2, 9, 3]
    """
    arr, axis = flattened_if_none(arr, axis)
    axis, device = axis_of(axis, arr.ndim), arr.device
    values = with_rank_at_least(asanyarray(values, arr.dtype, device=device), arr.ndim)
    if isinstance(obj, slice):
        obj = arange(*obj.indices(arr.shape[axis]), device=device)
    at = _positions(obj)
    if at.ndim > 1 or (at.dtype == bool and at.ndim == 0):
        raise ValueError("insert: needs a slice, an integer, or a vector of integers or booleans")
    if at.dtype == bool:
        (at,) = at.nonzero()
    if at.dtype.kind not in "iu":
        raise TypeError(f"insert: the indices must be integers, not {at.dtype}")
    values = _core.moveaxis(values, 0, axis) if at.ndim == 0 else values
    at = at.item() if at.size == 1 else asanyarray(at, device=device)
    return _core.insert(arr, at, values, axis)


def delete(arr: ArrayLike, obj: ArrayLike | slice, axis: int | None = None) -> Array:
    """A copy without what `obj` selects along an axis: an integer, a slice, integers or a mask.

    All but one integer or a slice with a step of 1 wait for the device.

    >>> gpuarray.delete(gpuarray.asarray([1, 2, 3, 4]), [0, -1]).tolist()
    [2, 3]
    """
    arr, axis = flattened_if_none(arr, axis)
    if isinstance(obj, slice):
        return _core.delete(arr, obj, axis)
    at, extent = _positions(obj), arr.shape[axis_of(axis, arr.ndim)]
    if at.dtype == bool and at.shape != (extent,):
        raise ValueError(f"delete: a mask of shape {at.shape} does not fit an axis of {extent}")
    return _core.delete(arr, at.item() if at.size == 1 and at.dtype.kind in "iu" else at, axis)


def resize(a: ArrayLike, new_shape: Ints) -> Array:
    """A new array of `new_shape`, filled with the elements of `a` over and over, or else zeros.

    >>> gpuarray.resize(gpuarray.asarray([1, 2]), (2, 3)).tolist()
    [[1, 2, 1], [2, 1, 2]]
    """
    extents = [checked_length("resize", extent) for extent in integers(new_shape)]
    flat, size = _core.reshape(a, -1, "C"), math.prod(extents)
    if flat.size == 0 or size == 0:
        return _core.full(extents, 0, flat.dtype, "C", flat.device)
    if size > flat.size:
        flat = _core.tile(flat, -(-size // flat.size))
    return _core.copy(_core.reshape(flat[:size], extents, "C"), "C")


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Axes = None) -> Any:
    """A view without the zeros at the ends of the given axes, or of all. It waits for the device.

    `trim` is "f" for the front, "b" for the back, or "fb". A list gives a list, as in NumPy.

    >>> gpuarray.trim_zeros(gpuarray.asarray([0, 1, 0, 2, 0])).tolist()
    [1, 0, 2]
    """
    if isinstance(filt, list | tuple) and first_device(filt) is None:
        return np.trim_zeros(filt, trim, axis)  # type: ignore[arg-type]
    a, trim = operand(filt), trim.lower()
    check_choice("trim_zeros", "trim", trim, ("fb", "bf", "f", "b"))
    if not (axes := axes_of(axis, a.ndim)):
        return a
    key = [slice(0) if each in axes else slice(None) for each in range(a.ndim)]
    if a.size > 0:
        margins = asnumpy(asanyarray([_margins(a, each) for each in axes])).tolist()
        for each, (front, back) in zip(axes, margins, strict=True):
            if front < a.shape[each]:
                key[each] = slice(front * ("f" in trim), a.shape[each] - back * ("b" in trim))
    return a[tuple(key)]


def _margins(a: Array, axis: int) -> list[Array]:
    """How many positions along the axis have only zeros, at its front and at its back."""
    extent, others = a.shape[axis], [other for other in range(a.ndim) if other != axis]
    is_used, steps = (a != 0).any(others) if others else a != 0, arange(extent, device=a.device)
    return [_core.select(is_used, each, extent).min() for each in (steps, extent - 1 - steps)]
