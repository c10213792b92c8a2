"""Distinct elements, and arrays as sets. All but `isin` wait for the device."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import axis_of, operand, operand_beside, operands, terms
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike

__all__ = [
    "intersect1d", "isin", "setdiff1d", "setxor1d", "union1d", "unique", "unique_all",
    "unique_counts", "unique_inverse", "unique_values",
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


def unique_values(x: ArrayLike) -> Array:
    """The distinct elements, sorted. Every NaN is distinct."""
    return _core.unique_values(x, False)


def unique_counts(x: ArrayLike) -> UniqueCountsResult:
    """`unique_values`, and how often each occurs."""
    return UniqueCountsResult(*_core.unique_counts(x, False))


def unique_inverse(x: ArrayLike) -> UniqueInverseResult:
    """`unique_values`, and the indices that rebuild `x` from them."""
    values, _, inverse_indices, _ = _core.unique_all(x, False)
    return UniqueInverseResult(values, inverse_indices)


def unique_all(x: ArrayLike) -> UniqueAllResult:
    """`unique_values`, with their first indices, the inverse indices and their counts."""
    return UniqueAllResult(*_core.unique_all(x, False))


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
    """The distinct elements, or slices along an `axis`. They are sorted, whatever `sorted` is.

    `return_index`, `return_inverse` and `return_counts` make a tuple with their first indices, the
    indices that rebuild `ar`, and their counts. With `equal_nan`, at most one element is NaN.

    >>> values, counts = gpuarray.unique(gpuarray.asarray([3, 1, 3]), return_counts=True)
    >>> values.tolist(), counts.tolist()
    ([1, 3], [1, 2])
    """
    ar, equal_nan = operand(ar), bool(equal_nan)
    if axis is not None:
        axis = axis_of(axis, ar.ndim)
    # The parts that are dropped are never computed.
    if axis is not None and ar.ndim > 1:
        found = _core.unique_along(ar, axis)
    elif return_index or return_inverse:
        found = _core.unique_all(ar, equal_nan)
    elif return_counts:
        return _core.unique_counts(ar, equal_nan)
    else:
        return _core.unique_values(ar, equal_nan)
    wanted = (True, return_index, return_inverse, return_counts)
    parts = tuple(part for part, is_wanted in zip(found, wanted, strict=True) if is_wanted)
    return parts if len(parts) > 1 else parts[0]


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: Literal["sort", "table"] | None = None,
) -> Array:
    """Whether each element is among `test_elements`, or with `invert` whether it is not.

    It sorts them, whether `kind` is "sort" or "table", and whatever `assume_unique` is.

    >>> gpuarray.isin(gpuarray.asarray([0, 2, 4]), [4, 1, 2]).tolist()
    [False, True, True]
    """
    check_choice("isin", "kind", kind, [None, "sort", "table"])
    if kind == "table" and any(x.dtype.kind not in "biu" for x in operands(element, test_elements)):
        raise ValueError("isin: the kind 'table' is only for integers and booleans")
    element, test_elements = terms(element, test_elements)
    found = _core.isin(operand_beside(element, test_elements), test_elements)
    return ~found if invert else found


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The sorted values that are in either array."""
    return _core.union1d(*operands(ar1, ar2))


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The sorted values that are in both arrays. `assume_unique` would save nothing.

    `return_indices` makes a tuple with the flat index at which each first occurs in either array.

    >>> gpuarray.intersect1d(gpuarray.asarray([3, 1, 3, 2]), [2, 4, 3]).tolist()
    [2, 3]
    """
    return (_core.intersect1d_indices if return_indices else _core.intersect1d)(*operands(ar1, ar2))


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The values of `ar1` that are not in `ar2`, sorted unless `assume_unique`."""
    ar1, ar2 = operands(ar1, ar2)
    if not assume_unique:
        return _core.setdiff1d(ar1, ar2)
    values = _core.reshape(ar1, -1, "C")
    return values[isin(values, ar2, invert=True)]


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The sorted values that are in just one of the arrays. `assume_unique` saves two sorts."""
    ar1, ar2 = operands(ar1, ar2)
    if not assume_unique:
        return _core.setxor1d(ar1, ar2)
    values, counts = unique_counts(_core.concat([ar1, ar2], None))
    return values[counts == 1]
