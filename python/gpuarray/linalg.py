"""The linear algebra that needs no factorisation, like `numpy.linalg`."""

import math
import operator
from typing import TYPE_CHECKING, Literal

from numpy.linalg import LinAlgError

from . import _core, _products
from ._arguments import axes_of, operand, operands
from ._core import Array
from ._missing import reporter
from ._products import matmul, tensordot, vecdot
from ._shapes import matrix_transpose
from ._types import ArrayLike, Axes, DTypeLike

__all__ = [
    "LinAlgError", "cross", "diagonal", "matmul", "matrix_norm", "matrix_power", "matrix_transpose",
    "norm", "outer", "tensordot", "trace", "vecdot", "vector_norm",
]  # fmt: skip

_Ord = float | Literal["fro", "nuc"] | None


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A read-only view of a diagonal of each matrix in the last two axes."""
    return _core.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike = None) -> Array:
    """The sum along a diagonal of each matrix in the last two axes."""
    return _products.trace(x, offset, -2, -1, dtype)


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
    """Each square matrix in the last two axes, multiplied by itself `n` times."""
    a = operand(a)
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise LinAlgError(f"matrix_power: needs square matrices, but got shape {a.shape}")
    if operator.index(n) < 0:
        raise NotImplementedError(f"matrix_power: power {n} needs an inverse, which gpuarray lacks")
    return a if n == 1 else _core.matrix_power(a, n)


def vector_norm(
    x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """`sum(abs(x) ** ord) ** (1 / ord)` over axes, with its limits for 0 and infinities."""
    return _core.vector_norm(x, axis, keepdims, ord)


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: _Ord = "fro") -> Array:
    """The norm of each matrix in the last two axes: "fro", 1, -1, inf or -inf."""
    return norm(x, ord, (-2, -1), keepdims)


def norm(x: ArrayLike, ord: _Ord = None, axis: Axes = None, keepdims: bool = False) -> Array:
    """`vector_norm` over one axis or `matrix_norm` over two. By default, the 2-norm of all.

    >>> gpuarray.linalg.norm(gpuarray.asarray([[3.0, 4.0], [0.0, 2.0]]), axis=1).tolist()
    [5.0, 2.0]
    """
    x = operand(x)
    axes = axes_of(axis, x.ndim)
    if len(axes) not in (1, 2) and (ord is not None or axis is not None):
        raise ValueError(f"norm: needs one axis or two, but got {len(axes)}")
    if ord is None or (ord == "fro" and len(axes) == 2):
        return _core.vector_norm(x, axes, keepdims, 2)
    if len(axes) == 1 and not isinstance(ord, str):
        return _core.vector_norm(x, axes, keepdims, ord)
    if len(axes) == 2 and ord in (2, -2, "nuc"):
        raise NotImplementedError(f"norm: order {ord!r} needs an SVD, which gpuarray lacks")
    if isinstance(ord, str) or abs(ord) not in (1, math.inf):
        raise ValueError(f"norm: there is no order {ord!r} over {len(axes)} axes")
    sums = _core.vector_norm(x, axes[0] if abs(ord) == 1 else axes[1], True, 1)
    return _core.vector_norm(sums, axes, keepdims, math.copysign(math.inf, ord))


if not TYPE_CHECKING:
    __getattr__ = reporter(__name__)
