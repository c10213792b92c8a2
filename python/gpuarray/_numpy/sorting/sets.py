"""Distinct elements, and arrays as sets. All but `isin` wait for the device."""

import math
from typing import Any, NamedTuple

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.dtypes import result_type
from gpuarray._numpy.sorting.ordering import lexsort
from gpuarray._support.arguments import axis_of, operand, operands, terms
from gpuarray._support.types import ArrayLike

__all__ = [
    "intersect1d", "isin", "setdiff1d", "union1d", "unique", "unique_all", "unique_counts",
    "unique_inverse", "unique_values",
]  # fmt: skip


class UniqueAllResult(NamedTuple):
    """The distinct values, where each first occurs, which each element is, and their counts."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    """The distinct values, and how often each occurs."""

    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    """The distinct values, and which of them each element is."""

    values: Array
    inverse_indices: Array


def unique_values(x: ArrayLike, /) -> Array:
    """The distinct elements, sorted. Every NaN is distinct."""
    return _core.unique_values(x)


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    """`unique_values`, and how often each occurs."""
    return UniqueCountsResult(*_core.unique_counts(x))


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    """`unique_values`, and the indices that rebuild `x` from them."""
    return UniqueInverseResult(*_core.unique_inverse(x))


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    """`unique_values`, with their first indices, the inverse indices and their counts."""
    return UniqueAllResult(*_core.unique_all(x))


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along an axis, always sorted.

    If asked, a tuple with their first indices, the inverse indices and their counts too.

    >>> values, counts = gpuarray.unique(gpuarray.asarray([3, 1, 3]), return_counts=True)
    >>> values.tolist(), counts.tolist()
    ([1, 3], [1, 2])
    """
    ar, wanted = operand(ar), (True, return_index, return_inverse, return_counts)
    if axis is not None:
        axis = axis_of(axis, ar.ndim)
    if axis is not None and ar.ndim > 1:
        found = _unique_slices(ar, axis)
    elif not any(wanted[1:]):
        values = unique_values(ar)
        return values[: _first_nan(values) + 1] if equal_nan else values
    else:
        found = _with_one_nan(unique_all(ar)) if equal_nan else unique_all(ar)
    parts = tuple(part for part, is_wanted in zip(found, wanted, strict=True) if is_wanted)
    return parts if len(parts) > 1 else parts[0]


def _first_nan(values: Array) -> int:
    """Where NaN starts among sorted values, or their count."""
    if values.dtype.kind in "biu":
        return values.size
    return int(_core.count_nonzero(values == values, None, False))


def _with_one_nan(found: UniqueAllResult) -> UniqueAllResult:
    values, indices, inverse, counts = found
    nan = _first_nan(values)
    if nan + 1 >= values.size:
        return found
    counts[nan] = values.size - nan
    kept = slice(nan + 1)
    return UniqueAllResult(values[kept], indices[kept], _core.clip(inverse, 0, nan), counts[kept])


def _unique_slices(ar: Array, axis: int) -> UniqueAllResult:
    moved = _core.moveaxis(ar, axis, 0)
    rows = _core.reshape(moved, (len(moved), math.prod(moved.shape[1:])), "C")
    labels = _core.full(len(rows), 0, "int64", "C", ar.device)
    if rows.size > 0:
        order = lexsort(_core.transpose(rows)[::-1])
        ordered = rows[order]
        is_new = _core.any(ordered[1:] != ordered[:-1], 1, False)
        labels[order[1:]] = _core.cumulative_sum(is_new, 0, None)
    _, indices, inverse, counts = unique_all(labels)
    return UniqueAllResult(_core.take(ar, indices, axis, "clip"), indices, inverse, counts)


def isin(
    element: ArrayLike, test_elements: ArrayLike, assume_unique: bool = False, invert: bool = False
) -> Array:
    """Whether each element is among `test_elements`, or with `invert` whether it is not."""
    element, test_elements = terms(element, test_elements)
    if not isinstance(element, Array):
        element = operands(element, test_elements)[0]
    found = _core.isin(element, test_elements)
    return ~found if invert else found


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The sorted values that are in either array."""
    values: Array = unique(_core.concat(operands(ar1, ar2), None))
    return values


def intersect1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The sorted values that are in both arrays."""
    ar1, ar2 = operands(ar1, ar2)
    values = _core.astype(unique_values(ar1), result_type(ar1, ar2))
    return values[isin(values, ar2)]


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The values of `ar1` that are not in `ar2`, sorted unless `assume_unique`."""
    ar1, ar2 = operands(ar1, ar2)
    values = _core.reshape(ar1, -1, "C") if assume_unique else unique(ar1)
    return values[isin(values, ar2, invert=True)]
