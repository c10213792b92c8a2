"""Einstein summation."""

from __future__ import annotations

import operator
import string
from collections.abc import Iterable
from typing import Any

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.dtypes import checked_common_dtype, result_type
from gpuarray._support.arguments import checked_out, deliver, operands, order_for, order_letter
from gpuarray._support.types import AnyOrder, Casting, DTypeLike

__all__ = ["einsum", "einsum_path"]

# In ASCII order, so that an implicit output has the numbers in order.
_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _spelled(labels: Iterable[Any]) -> str:
    """The subscripts for a list of numbers and `...`."""

    def letter(number: int) -> str:
        if not 0 <= number < len(_LETTERS):
            raise ValueError(f"einsum: the label {number} is not from 0 to {len(_LETTERS) - 1}")
        return _LETTERS[number]

    return "".join("..." if label is ... else letter(operator.index(label)) for label in labels)


def _only_rearranges(subscripts: str, array: Array, result: Array) -> bool:
    """Whether nothing of the one operand was summed."""
    letters = [letter for letter in subscripts.partition("->")[0] if letter.isalpha()]
    return result.ndim == array.ndim - len(letters) + len(set(letters))


def einsum(
    *arguments: Any,
    out: Array | None = None,
    dtype: DTypeLike = None,
    order: AnyOrder = "K",
    casting: Casting = "safe",
    optimize: object = False,
) -> Array:
    """The sum of products that subscripts describe, as in `einsum("ij,jk->ik", a, b)`.

    Each operand may instead be followed by a list of numbers, and the last by one for the output.
    The order of the products is always optimised, whatever `optimize` says. `dtype`, `casting` and
    `order` are as for a ufunc. As in NumPy, one operand that is only rearranged gives a view, and
    they then have no effect.

    >>> a = gpuarray.asarray([[1, 2], [3, 4]])
    >>> gpuarray.einsum("ij,ij->i", a, a).tolist()
    [5, 25]
    """
    if arguments and isinstance(arguments[0], str):
        subscripts, arrays = arguments[0], operands(*arguments[1:])
    else:
        subscripts = ",".join(map(_spelled, arguments[1::2]))
        subscripts += f"->{_spelled(arguments[-1])}" if len(arguments) % 2 else ""
        arrays = operands(*arguments[:-1:2])
    if len(arrays) == 1 and out is None:
        view = _core.einsum(subscripts, arrays)
        if _only_rearranges(subscripts, arrays[0], view):
            return view
    if dtype is None and out is not None:
        dtype = result_type(*arrays, checked_out("einsum", out))
    if arrays and (dtype is not None or casting != "safe"):
        dtype = checked_common_dtype("einsum", arrays, dtype, casting)
        arrays = [array if array.dtype == dtype else _core.astype(array, dtype) for array in arrays]
    result = _core.einsum(subscripts, arrays)
    if order_letter(order, "K") != "K":
        result = _core.copy(result, order_for(result, order))
    return deliver("einsum", result, out, casting)


def einsum_path(*operands: Any, optimize: Any = "greedy") -> tuple[list[Any], str]:
    """NumPy's order for the products of an `einsum`, and its report of their cost.

    `optimize` is "greedy", "optimal", False, a path, or a method and a limit on memory. Only shapes
    are read. `einsum` accepts the path, but chooses its own.
    """
    shapes = (np.broadcast_to(0, x.shape) if isinstance(x, Array) else x for x in operands)
    return np.einsum_path(*shapes, optimize=optimize)
