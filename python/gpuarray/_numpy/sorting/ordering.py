"""Sorting and searching. Every sort is stable, and puts NaN last."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import axis_of, flattened_if_none, integers, operands, terms
from gpuarray._support.types import ArrayLike, DTypeLike, Ints

__all__ = [
    "argpartition", "argsort", "bincount", "digitize", "lexsort", "partition", "searchsorted",
    "sort", "top_k",
]  # fmt: skip

Algorithm = Literal["quicksort", "mergesort", "heapsort", "stable"] | None


def _check_algorithm(name: str, kind: Algorithm, stable: bool | None) -> None:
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
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """A copy sorted along an axis, or flattened and sorted. `kind` and `stable` change nothing.

    >>> gpuarray.sort(gpuarray.asarray([2.0, gpuarray.nan, -1.0])).tolist()
    [-1.0, 2.0, nan]
    """
    _check_algorithm("sort", kind, stable)
    return _core.sort(*flattened_if_none(a, axis), bool(descending))


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: Algorithm = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """The indices that sort along an axis. `kind` and `stable` change nothing."""
    _check_algorithm("argsort", kind, stable)
    a, axis = flattened_if_none(a, axis)
    return _core.argsort(a if a.ndim > 0 else a[None], axis, bool(descending))


def lexsort(keys: Sequence[ArrayLike] | Array, axis: int = -1) -> Array:
    """The indices that sort by the last key, then by the one before it, and so on."""
    if len(keys) == 0:
        raise TypeError("lexsort: at least one key is required")
    first, *others = operands(*keys)
    order = argsort(first, axis)
    for key in others:
        if key.shape != first.shape:
            raise ValueError(f"lexsort: the keys have shapes {first.shape} and {key.shape}")
        reorder = argsort(_core.take_along_axis(key, order, axis), axis)
        order = _core.take_along_axis(order, reorder, axis)
    return order


def _partitioned(a: ArrayLike, kth: Ints, axis: int | None) -> tuple[Array, int]:
    a, axis = flattened_if_none(a, axis)
    extent = a.shape[axis_of(axis, a.ndim)]
    if a.size > 0 and not all(-extent <= k < extent for k in integers(kth)):
        raise ValueError(f"partition: kth {kth} is out of range for an axis of length {extent}")
    return a, axis


def partition(a: ArrayLike, kth: Ints, axis: int | None = -1) -> Array:
    """A copy with element `kth` in its sorted place. This sorts all; `top_k` is quicker."""
    return sort(*_partitioned(a, kth, axis))


def argpartition(a: ArrayLike, kth: Ints, axis: int | None = -1) -> Array:
    """The indices that `partition` takes its elements from."""
    return argsort(*_partitioned(a, kth, axis))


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
    """Where each of `v` would go in the sorted vector `a`, or in `a[sorter]`."""
    a, v = terms(a, v)
    if sorter is not None:
        a, sorter = operands(a, sorter)
        if sorter.shape != a.shape:
            raise ValueError(f"searchsorted: the sorter has shape {sorter.shape}, not {a.shape}")
        a = _core.take(a, sorter, 0, "raise")
    return _core.searchsorted(a, v, side)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The bin of each element, for edges that rise or fall. It waits to check them."""
    x, bins = operands(x, bins)
    if "c" in (x.dtype.kind, bins.dtype.kind):
        raise TypeError(f"digitize: needs real numbers, not {x.dtype} and {bins.dtype}")
    if bins.ndim != 1:
        raise ValueError(f"digitize: the bins must be a vector, not shape {bins.shape}")
    side: Literal["left", "right"] = "left" if right else "right"
    if not _core.any(bins[1:] < bins[:-1], None, False):
        return searchsorted(bins, x, side)
    if _core.any(bins[1:] > bins[:-1], None, False):
        raise ValueError("digitize: the bins must only rise or only fall")
    return len(bins) - searchsorted(bins[::-1], x, side)


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    """How often each non-negative integer occurs, or the sum of its weights."""
    if minlength < 0:
        raise ValueError(f"bincount: minlength cannot be negative, but got {minlength}")
    if isinstance(x, list | tuple) and not x:
        x = np.zeros(0, int)
    if weights is not None:
        x, weights = operands(x, weights)
    return _core.bincount(x, weights, minlength)
