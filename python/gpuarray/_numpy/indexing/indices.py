"""Making indices, and converting between flat ones and those along each axis."""

from __future__ import annotations

import functools
import math
import operator
import sys
from collections.abc import Callable, Sequence
from typing import get_args

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.creation.filled import ones
from gpuarray._numpy.creation.grids import meshgrid
from gpuarray._numpy.creation.matrices import tri
from gpuarray._numpy.creation.ranges import arange
from gpuarray._numpy.dtypes import check_cast, result_type
from gpuarray._numpy.indexing.selecting import flatnonzero, nonzero
from gpuarray._support.arguments import (
    integers,
    operand,
    operands,
    order_letter,
)
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike, DeviceLike, IndexMode, Ints, Order

__all__ = [
    "diag_indices", "diag_indices_from", "ix_", "mask_indices", "ravel_multi_index", "tril_indices",
    "tril_indices_from", "triu_indices", "triu_indices_from", "unravel_index",
]  # fmt: skip


def _check_range(name: str, indices: Array, extent: int) -> None:
    if indices.dtype.kind not in "iub":
        raise TypeError(f"{name}: indices must be integers, not {indices.dtype}")
    if _core.any((indices < 0) | (indices >= extent), None, False):
        raise ValueError(f"{name}: an index is outside the range from 0 to {extent - 1}")


def _checked_size(name: str, extents: tuple[int, ...]) -> int:
    if min(extents, default=0) < 0 or math.prod(extents) > sys.maxsize:
        raise ValueError(f"{name}: no array has the shape {extents}")
    return math.prod(extents)


def unravel_index(indices: ArrayLike, shape: Ints, order: Order = "C") -> tuple[Array, ...]:
    """The index along each axis of `shape`, for indices of an array flattened in `order`.

    That is "C" or "F".

    >>> [int(index) for index in gpuarray.unravel_index(5, (3, 4))]
    [1, 1]
    """
    order = order_letter(order, "C", "CF")
    extents, rest = integers(shape), operand(indices)
    _check_range("unravel_index", rest, _checked_size("unravel_index", extents))
    rest, coordinates = asanyarray(rest, "int64"), []
    for extent in extents if order == "F" else extents[::-1]:
        rest, coordinate = _core.divmod(rest, extent)
        coordinates.append(coordinate)
    return tuple(coordinates if order == "F" else coordinates[::-1])


def ravel_multi_index(
    multi_index: Sequence[ArrayLike] | Array,
    dims: Ints,
    mode: IndexMode | Sequence[IndexMode] = "raise",
    order: Order = "C",
) -> Array:
    """The indices of the flattened array, for an index along each axis of `dims`.

    `mode` is "raise", "wrap" or "clip", for all axes or for each. `order` is "C" or "F".
    """
    name, extents, indices = "ravel_multi_index", integers(dims), operands(*multi_index)
    modes = [mode] * len(extents) if isinstance(mode, str) else mode
    order = order_letter(order, "C", "CF")
    if not len(indices) == len(modes) == len(extents):
        raise ValueError(f"{name}: got {len(indices)} indices and {len(modes)} modes for {extents}")
    if _checked_size(name, extents) == 0 and all(index.size > 0 for index in indices):
        raise ValueError(f"{name}: the shape {extents} has no element to index")
    offsets = []
    for axis, (index, extent, mode) in enumerate(zip(indices, extents, modes, strict=True)):
        check_choice(name, "mode", mode, get_args(IndexMode))
        check_cast(name, index.dtype, result_type(int), "same_kind")
        index = asanyarray(index, "int64")
        if mode == "raise":
            _check_range(name, index, extent)
        else:
            index = index % extent if mode == "wrap" else _core.clip(index, 0, extent - 1)
        offsets.append(index * math.prod(extents[:axis] if order == "F" else extents[axis + 1 :]))
    return functools.reduce(operator.add, offsets)


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """Indices that select every combination of the given ones, each along its own axis."""
    vectors = operands(*args)
    if any(vector.ndim != 1 for vector in vectors):
        raise ValueError("ix_: each index must be a vector")
    vectors = [flatnonzero(v) if v.dtype == bool or v.size == 0 else v for v in vectors]
    return meshgrid(*vectors, copy=False, sparse=True, indexing="ij")


def diag_indices(n: int, ndim: int = 2, *, device: DeviceLike = None) -> tuple[Array, ...]:
    """The indices of the main diagonal of an array with `ndim` axes, each `n` long."""
    return (arange(n, device=device),) * ndim


def tril_indices(
    n: int, k: int = 0, m: int | None = None, *, device: DeviceLike = None
) -> tuple[Array, ...]:
    """The indices on and below diagonal `k` of an `n` by `m` matrix."""
    return nonzero(tri(n, m, k, bool, device=device))


def triu_indices(
    n: int, k: int = 0, m: int | None = None, *, device: DeviceLike = None
) -> tuple[Array, ...]:
    """The indices on and above diagonal `k` of an `n` by `m` matrix."""
    return nonzero(~tri(n, m, operator.index(k) - 1, bool, device=device))


def mask_indices(
    n: int, mask_func: Callable[[Array, int], ArrayLike], k: int = 0, *, device: DeviceLike = None
) -> tuple[Array, ...]:
    """The indices at which `mask_func(ones, k)`, such as `triu`, keeps an `n` by `n` matrix."""
    return nonzero(asanyarray(mask_func(ones((n, n), int, device=device), k), device=device))


def diag_indices_from(arr: ArrayLike) -> tuple[Array, ...]:
    """`diag_indices` for an array whose axes, two or more, all have one length."""
    arr = operand(arr)
    if arr.ndim < 2 or len(set(arr.shape)) > 1:
        raise ValueError(f"diag_indices_from: needs two or more equal extents, but got {arr.shape}")
    return diag_indices(len(arr), arr.ndim, device=arr.device)


def _matrix(name: str, arr: ArrayLike) -> Array:
    if (arr := operand(arr)).ndim != 2:
        raise ValueError(f"{name}: needs a matrix, but got shape {arr.shape}")
    return arr


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """The indices on and below diagonal `k` of a matrix of the shape of `arr`."""
    arr = _matrix("tril_indices_from", arr)
    return tril_indices(arr.shape[0], k, arr.shape[1], device=arr.device)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """The indices on and above diagonal `k` of a matrix of the shape of `arr`."""
    arr = _matrix("triu_indices_from", arr)
    return triu_indices(arr.shape[0], k, arr.shape[1], device=arr.device)
