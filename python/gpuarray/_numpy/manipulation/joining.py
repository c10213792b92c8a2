"""Joining arrays."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.dtypes import checked_common_dtype, result_type
from gpuarray._support.arguments import checked_out, deliver, operands, terms, with_rank_at_least
from gpuarray._support.errors import warn
from gpuarray._support.host import first_device
from gpuarray._support.types import ArrayLike, Casting, DTypeLike

__all__ = [
    "append", "block", "column_stack", "concat", "concatenate", "dstack", "hstack", "row_stack",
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


def _with_weak_numbers(parts: list[Any]) -> list[Any]:
    """Beside an array, Python's numbers take the dtype that arithmetic would give them."""
    if (device := first_device(parts)) is None:
        return parts
    dtype = result_type(*parts)
    return [x if isinstance(x, Array) else asanyarray(x, dtype, device=device) for x in parts]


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

    They are cast to `dtype` or to that of `out`, under the rule `casting`: "no", "equiv", "safe",
    "same_kind" or "unsafe".

    >>> gpuarray.concatenate([gpuarray.eye(2, dtype=int), [[7], [8]]], axis=1).tolist()
    [[1, 0, 7], [0, 1, 8]]
    """
    if axis is None and dtype is None and out is None:
        arrays = _with_weak_numbers(terms(*arrays))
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
    """Arrays of one shape, joined along a new axis, with `concatenate`'s `dtype` and `casting`.

    >>> gpuarray.stack([gpuarray.arange(2), [7, 8]], axis=1).tolist()
    [[0, 7], [1, 8]]
    """
    parts = _parts("stack", arrays, dtype, casting, out)
    return deliver("stack", _core.stack(parts, axis), out, casting)


def hstack(
    tup: Iterable[ArrayLike], *, dtype: DTypeLike = None, casting: Casting = "same_kind"
) -> Array:
    """The arrays joined along their second axis, or end to end if they are vectors.

    `dtype` and `casting` are as for `concatenate`.
    """
    return _core.hstack(_parts("hstack", tup, dtype, casting))


def vstack(
    tup: Iterable[ArrayLike], *, dtype: DTypeLike = None, casting: Casting = "same_kind"
) -> Array:
    """The arrays joined along their first axis, with vectors as rows.

    `dtype` and `casting` are as for `concatenate`.
    """
    return _core.vstack(_parts("vstack", tup, dtype, casting))


def row_stack(
    tup: Iterable[ArrayLike], *, dtype: DTypeLike = None, casting: Casting = "same_kind"
) -> Array:
    """An old name for `vstack`, which warns as NumPy's does."""
    warn("row_stack is deprecated; use vstack", DeprecationWarning)
    return vstack(tup, dtype=dtype, casting=casting)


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


def block(arrays: ArrayLike) -> Array:
    """An array put together from nested lists of blocks.

    The innermost lists are joined along the last axis, those round them along the one before, and
    so on. Blocks get leading axes of length 1 as they need.

    >>> gpuarray.block([[gpuarray.eye(2, dtype=int), gpuarray.full((2, 1), 5)], [7, 8, 9]]).tolist()
    [[1, 0, 5], [0, 1, 5], [7, 8, 9]]
    """
    depths, leaves = zip(*_leaves(arrays, 0), strict=True)
    if len(set(depths)) > 1:
        raise ValueError(f"block: the blocks lie at different depths, {sorted(set(depths))}")
    blocks = operands(*leaves)
    ndim = max(depths[0], *(part.ndim for part in blocks))
    remaining = iter(blocks)

    def joined(item: Any, axis: int) -> Array:
        if axis == 0:
            return with_rank_at_least(next(remaining), ndim)
        return _core.concat([joined(part, axis + 1) for part in item], axis)

    return joined(arrays, -depths[0]) if depths[0] else _core.copy(blocks[0], "C")


def _leaves(item: Any, depth: int) -> list[tuple[int, ArrayLike]]:
    """The blocks in order, each with the number of lists round it."""
    if isinstance(item, tuple):
        raise TypeError("block: only lists can arrange the blocks, and a tuple is no block either")
    if not isinstance(item, list):
        return [(depth, item)]
    if not item:
        raise ValueError("block: a list of blocks cannot be empty")
    return [leaf for part in item for leaf in _leaves(part, depth + 1)]
