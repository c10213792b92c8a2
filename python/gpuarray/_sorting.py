"""Sorting and searching. Every sort is stable, and puts NaN last."""

from collections.abc import Sequence
from typing import Literal

from . import _core
from ._arguments import axes_of, flattened_if_none, integers, operand, operands, terms
from ._core import Array
from ._types import ArrayLike, DTypeLike, Ints

__all__ = [
    "argpartition", "argsort", "bincount", "digitize", "lexsort", "partition", "searchsorted",
    "sort", "top_k",
]  # fmt: skip

Algorithm = Literal["quicksort", "mergesort", "heapsort", "stable"] | None


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: Algorithm = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """A copy sorted along an axis, or flattened and sorted. `kind` and `stable` change nothing."""
    return _core.sort(*flattened_if_none(a, axis), descending)


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: Algorithm = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """The indices that sort along an axis. `kind` and `stable` change nothing."""
    a, axis = flattened_if_none(a, axis)
    return _core.argsort(a if a.ndim > 0 else a[None], axis, descending)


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
    extent = a.shape[axes_of(axis, a.ndim)[0]]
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
    a: ArrayLike, k: int, axis: int = -1, index_dtype: DTypeLike = "int64"
) -> tuple[Array, Array]:
    """The `k` greatest elements along an axis, greatest first, and their indices.

    A negative `k` takes the least. NaN counts as greatest, and the lower index wins a tie.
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
    return _core.searchsorted(a if sorter is None else operand(a)[sorter], v, side)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The bin of each element, for edges that rise or fall. It waits to check them."""
    x, bins = operands(x, bins)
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
    if weights is not None:
        x, weights = operands(x, weights)
    return _core.bincount(x, weights, minlength)
