"""Joining arrays, and inserting and deleting along an axis."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray, asnumpy
from gpuarray._numpy.creation.ranges import arange
from gpuarray._numpy.dtypes import checked_common_dtype
from gpuarray._numpy.manipulation.shapes import size
from gpuarray._support.arguments import (
    axis_of,
    checked_out,
    deliver,
    flattened_if_none,
    operands,
    with_rank_at_least,
)
from gpuarray._support.types import ArrayLike, Casting, DTypeLike

__all__ = [
    "append", "column_stack", "concat", "concatenate", "delete", "dstack", "hstack", "insert",
    "stack", "vstack",
]  # fmt: skip


def _parts(
    name: str,
    arrays: Iterable[ArrayLike],
    dtype: DTypeLike,
    casting: Casting,
    out: Array | None = None,
) -> list[Array]:
    if out is not None and dtype is not None:
        raise TypeError(f"{name}: give either out or dtype, not both")
    parts = operands(*arrays)
    if not parts or (dtype is None and casting == "same_kind"):
        return parts
    wanted = dtype if out is None else checked_out(name, out).dtype
    dtype = checked_common_dtype(name, parts, wanted, casting)
    return [asanyarray(part, dtype) for part in parts]


def concatenate(
    arrays: Iterable[ArrayLike],
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike = None,
    casting: Casting = "same_kind",
) -> Array:
    """The arrays joined along an axis that they have. With None they are flattened first.

    >>> gpuarray.concatenate([gpuarray.eye(2, dtype=int), [[7], [8]]], axis=1).tolist()
    [[1, 0, 7], [0, 1, 8]]
    """
    parts = _parts("concatenate", arrays, dtype, casting, out)
    return deliver("concatenate", _core.concat(parts, axis), out, casting)


concat = concatenate


def stack(
    arrays: Iterable[ArrayLike],
    axis: int = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike = None,
    casting: Casting = "same_kind",
) -> Array:
    """Arrays of one shape, joined along a new axis."""
    parts = _parts("stack", arrays, dtype, casting, out)
    return deliver("stack", _core.stack(parts, axis), out, casting)


def hstack(
    tup: Iterable[ArrayLike], *, dtype: DTypeLike = None, casting: Casting = "same_kind"
) -> Array:
    """The arrays joined along their second axis, or end to end if they are vectors."""
    return _core.hstack(_parts("hstack", tup, dtype, casting))


def vstack(
    tup: Iterable[ArrayLike], *, dtype: DTypeLike = None, casting: Casting = "same_kind"
) -> Array:
    """The arrays joined along their first axis, with vectors as rows."""
    return _core.vstack(_parts("vstack", tup, dtype, casting))


def dstack(tup: Iterable[ArrayLike]) -> Array:
    """The arrays joined along their third axis."""
    return _core.dstack(operands(*tup))


def column_stack(tup: Iterable[ArrayLike]) -> Array:
    """The arrays joined along their second axis, with vectors as columns."""
    columns = [a if a.ndim > 1 else _core.reshape(a, (a.size, 1), "C") for a in operands(*tup)]
    return _core.concat(columns, 1)


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy of `arr` with `values` at its end. With no axis both are flattened."""
    return _core.concat(operands(arr, values), axis)


def insert(arr: ArrayLike, obj: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy with `values` before one index along an axis, or each before one of several."""
    arr, axis = flattened_if_none(arr, axis)
    axis, indices = axis_of(axis, arr.ndim), asnumpy(obj)
    values = with_rank_at_least(asanyarray(values, arr.dtype, device=arr.device), arr.ndim)
    extent = arr.shape[axis]
    if indices.ndim > 1 or (indices.size > 0 and indices.dtype.kind not in "iu"):
        raise ValueError("insert: needs an integer or a vector of them")
    if ((indices < -extent) | (indices > extent)).any():
        raise IndexError(f"insert: {indices} is out of range for axis {axis} of length {extent}")
    values = _core.moveaxis(values, 0, axis) if indices.ndim == 0 else values
    count = values.shape[axis] if indices.size == 1 else indices.size
    before = np.broadcast_to(np.where(indices < 0, indices + extent, indices), count)
    values = _core.broadcast_to(values, (*arr.shape[:axis], count, *arr.shape[axis + 1 :]))
    places = append(asanyarray(before, int, device=arr.device), arange(extent, device=arr.device))
    joined, order = _core.concat([values, arr], axis), _core.argsort(places, 0, False)
    return _taken(joined, order, axis, in_fortran_order=arr.flags.fnc)


def _taken(a: Array, indices: Array, axis: int, *, in_fortran_order: bool) -> Array:
    if in_fortran_order:
        return _core.take(a.T, indices, a.ndim - 1 - axis, "clip").T
    return _core.take(a, indices, axis, "clip")


def _is_one_boolean(value: Any) -> bool:
    return isinstance(value, bool) or (getattr(value, "shape", None) == () and value.dtype == bool)


def delete(arr: ArrayLike, obj: ArrayLike | slice, axis: int | None = None) -> Array:
    """A copy without what `obj` selects along an axis. It waits for the device."""
    arr, axis = flattened_if_none(arr, axis)
    is_kept = _core.full(arr.shape[axis:][:1], True, bool, "C", arr.device)
    axis = axis_of(axis, arr.ndim)
    if obj is None or _is_one_boolean(obj):
        raise ValueError(f"delete: needs a slice, integers or a vector of booleans, not {obj}")
    is_kept[(obj,)] = False
    keeps_order = arr.flags.fnc and (isinstance(obj, slice) or size(obj) == 1)
    return _taken(arr, _core.nonzero(is_kept)[0], axis, in_fortran_order=keeps_order)
