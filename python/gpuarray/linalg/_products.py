"""Products, powers and diagonals."""

from __future__ import annotations

import operator
from collections.abc import Iterable

from numpy.linalg import LinAlgError

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.products import tensors
from gpuarray._support.arguments import deliver, operand, operands
from gpuarray._support.types import ArrayLike, DTypeLike


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A read-only view of the diagonal that is `offset` above the main one, in each matrix."""
    return _core.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike = None) -> Array:
    """The sum along the diagonal that is `offset` above the main one, in each matrix."""
    return tensors.trace(x, offset, -2, -1, dtype)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The outer product of two vectors."""
    x1, x2 = operands(x1, x2)
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"outer: needs two vectors, but got shapes {x1.shape} and {x2.shape}")
    return _core.outer(x1, x2)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross products of the 3-vectors along an axis."""
    x1, x2 = operands(x1, x2)
    return _core.cross(x1, x2, axis)


def matrix_power(a: ArrayLike, n: int) -> Array:
    """Each square matrix in the last two axes, to the power `n`, which may be negative."""
    a = operand(a)
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise LinAlgError(f"matrix_power: needs square matrices, but got shape {a.shape}")
    if operator.index(n) < 0:
        a, n = _core.inv(a), -int(n)
    return a if n == 1 else _core.matrix_power(a, n)


def multi_dot(arrays: Iterable[ArrayLike], *, out: Array | None = None) -> Array:
    """The product of two or more matrices, in the cheapest order. The ends may be vectors."""
    product = _core.multi_dot(operands(*arrays))
    return deliver("multi_dot", product, out, "no")
