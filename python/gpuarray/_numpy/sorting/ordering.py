"""Sorting and searching. Every sort is stable, and puts NaN last."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import (
    axis_of,
    flattened_if_none,
    integers,
    operands,
    terms,
)
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike, DTypeLike, Ints

__all__ = [
    "argpartition", "argsort", "bincount", "digitize", "lexsort", "partition", "searchsorted",
    "sort", "sort_complex", "top_k",
]  # fmt: skip

Algorithm = Literal["quicksort", "mergesort", "heapsort", "stable"] | None


def _check_no_fields(name: str, order: object) -> None:
    if order is not None:
        raise ValueError(f"{name}: order names fields, which no array has; see lexsort")


def _check_algorithm(name: str, kind: Algorithm, order: None, stable: bool | None) -> None:
    _check_no_fields(name, order)
    if kind is None:
        return
    if stable is not None:
        raise ValueError(f"{name}: give either kind or stable, not both")
    # NumPy goes by the first letter, so "quick" and "merge" are common.
    if not isinstance(kind, str) or not kind.lower().startswith(("q", "m", "h", "s")):
        raise ValueError(f"{name}: there is no kind {kind!r}, and every sort is stable")


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: Algorithm = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """A copy sorted along an axis, or flattened and sorted, and greatest first if `descending`.

    Every sort is stable, whatever `stable` is, and whether `kind` is "quicksort", "mergesort",
    "heapsort" or "stable". No array has fields for an `order`.

    >>> gpuarray.sort(gpuarray.asarray([2.0, gpuarray.nan, -1.0])).tolist()
    [-1.0, 2.0, nan]
    """
    _check_algorithm("sort", kind, order, stable)
    return _core.sort(*flattened_if_none(a, axis), bool(descending))


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: Algorithm = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """The indices that `sort` along an axis, with its `kind`, `stable` and `descending`.

    >>> gpuarray.argsort(gpuarray.asarray([30, 10, 20])).tolist()
    [1, 2, 0]
    """
    _check_algorithm("argsort", kind, order, stable)
    a, axis = flattened_if_none(a, axis)
    return _core.argsort(a if a.ndim > 0 else a[None], axis, bool(descending))


def sort_complex(a: ArrayLike) -> Array:
    """A complex copy, sorted along the last axis by real part and then by imaginary part."""
    ordered = sort(a)
    if ordered.dtype.kind == "c":
        return ordered
    dtype = np.dtype("c8" if ordered.dtype.kind in "iu" and ordered.itemsize <= 2 else "c16")
    return _core.astype(ordered, _core.inferred(dtype, ordered.device))


def lexsort(keys: Sequence[ArrayLike] | Array, axis: int = -1) -> Array:
    """The indices that sort along an axis by the last key, then by the one before it, and so on.

    >>> gpuarray.lexsort(([9, 30, 2], [5, 1, 5])).tolist()
    [1, 2, 0]
    """
    if len(keys) == 0:
        raise TypeError("lexsort: at least one key is required")
    arrays = operands(*keys)
    if all(key.ndim == 0 for key in arrays):
        return _core.lexsort([arrays[0][None]], axis)[0]
    return _core.lexsort(arrays, axis)


def _partitioned(
    name: str, a: ArrayLike, kth: Ints, axis: int | None, kind: str, order: None
) -> tuple[Array, list[int], int]:
    check_choice(name, "kind", kind, ["introselect"])
    _check_no_fields(name, order)
    a, axis = flattened_if_none(a, axis)
    extent = a.shape[axis_of(axis, a.ndim)]
    places = integers(kth) if a.size > 0 else ()
    if not all(-extent <= k < extent for k in places):
        raise ValueError(f"{name}: kth {kth} is out of range for an axis of length {extent}")
    return a, sorted({k % extent for k in places}), axis


def partition(
    a: ArrayLike,
    kth: Ints,
    axis: int | None = -1,
    kind: Literal["introselect"] = "introselect",
    order: None = None,
) -> Array:
    """A copy with the elements `kth` in their sorted places, and no greater one before each.

    The only `kind` is "introselect", and no array has fields for an `order`.
    """
    return _core.partition(*_partitioned("partition", a, kth, axis, kind, order))


def argpartition(
    a: ArrayLike,
    kth: Ints,
    axis: int | None = -1,
    kind: Literal["introselect"] = "introselect",
    order: None = None,
) -> Array:
    """The indices that would `partition` the array, with its `kth` and `kind`."""
    return _core.argpartition(*_partitioned("argpartition", a, kth, axis, kind, order))


def top_k(
    a: ArrayLike, k: int, /, axis: int = -1, *, index_dtype: DTypeLike = "int64"
) -> tuple[Array, Array]:
    """The `k` greatest elements along an axis, greatest first, and their indices.

    A negative `k` takes the least. NaN counts as greatest, and the lower index wins a tie.

    >>> values, indices = gpuarray.top_k(gpuarray.asarray([5, 9, 1, 9]), 3)
    >>> values.tolist(), indices.tolist()
    ([9, 9, 5], [1, 3, 0])
    """
    return _core.top_k(a, k, axis, index_dtype)


def searchsorted(
    a: ArrayLike,
    v: ArrayLike,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
) -> Array:
    """Where each of `v` would go in the sorted vector `a`, or in `a[sorter]`.

    `side` puts it to the "left" or "right" of its equals.

    >>> gpuarray.searchsorted(gpuarray.asarray([1, 2, 2, 5]), [2, 9], side="right").tolist()
    [3, 4]
    """
    a, v = terms(a, v)
    if sorter is not None:
        a, sorter = operands(a, sorter)
        if sorter.dtype.kind not in "iu":
            raise TypeError(f"searchsorted: the sorter must hold integers, not {sorter.dtype}")
        if sorter.shape != a.shape:
            raise ValueError(f"searchsorted: the sorter has shape {sorter.shape}, not {a.shape}")
        a = _core.take(a, sorter, 0, "raise")
    return _core.searchsorted(a, v, side)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The bin of each element, for edges that rise or fall. It waits to check them.

    A bin includes its lesser edge, or with `right` its greater one.
    """
    x, bins = operands(x, bins)
    return _core.digitize(x, bins, bool(right))


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    """How often each non-negative integer occurs, or the sum of its `weights`.

    The result is at least `minlength` long. Finding its length waits for the device.

    >>> gpuarray.bincount(gpuarray.asarray([3, 0, 3])).tolist()
    [1, 0, 0, 2]
    """
    if minlength < 0:
        raise ValueError(f"bincount: minlength cannot be negative, but got {minlength}")
    if isinstance(x, list | tuple) and not x:
        x = np.zeros(0, int)
    if weights is not None:
        x, weights = operands(x, weights)
        if x.shape == weights.shape == (0,):
            # NumPy then gives integers.
            weights = None
    return _core.bincount(x, weights, minlength)
