"""Norms and condition numbers."""

from __future__ import annotations

import math
from typing import Literal

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.manipulation.shapes import expand_dims, moveaxis
from gpuarray._support.arguments import axes_of, operand
from gpuarray._support.types import ArrayLike, Axes

_Ord = float | Literal["fro", "nuc"] | None
_MATRIX_NORMS: dict[object, str] = {
    "fro": "fro", "f": "fro", "nuc": "nuc", 1: "1", -1: "-1", 2: "2", -2: "-2",
    math.inf: "inf", -math.inf: "-inf",
}  # fmt: skip


def _matrix_norm_name(function: str, ord: _Ord) -> str:
    if ord not in _MATRIX_NORMS:
        raise ValueError(f"{function}: there is no order {ord!r} over 2 axes")
    return _MATRIX_NORMS[ord]


def vector_norm(
    x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """`sum(abs(x) ** ord) ** (1 / ord)` over axes, with its limits for 0 and infinities."""
    return _core.vector_norm(x, axis, keepdims, ord)


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: _Ord = "fro") -> Array:
    """The norm of each matrix in the last two axes.

    `ord` is "fro", "nuc", 1, -1, 2, -2, inf or -inf.
    """
    return norm(x, ord, (-2, -1), keepdims)


def norm(x: ArrayLike, ord: _Ord = None, axis: Axes = None, keepdims: bool = False) -> Array:
    """`vector_norm` over one axis or `matrix_norm` over two. By default, the 2-norm of all.

    `ord` is any number for vectors, and "fro", "nuc", 1, -1, 2, -2, inf or -inf for matrices.

    >>> gpuarray.linalg.norm(gpuarray.asarray([[3.0, 4.0], [0.0, 2.0]]), axis=1).tolist()
    [5.0, 2.0]
    """
    x = operand(x)
    axes = axes_of(axis, x.ndim)
    if len(axes) not in (1, 2) and (ord is not None or axis is not None):
        raise ValueError(f"norm: needs one axis or two, but got {len(axes)}")
    if ord is None:
        return _core.vector_norm(x, axes, keepdims, 2)
    if len(axes) == 2:
        norms = _core.matrix_norm(moveaxis(x, axes, (-2, -1)), _matrix_norm_name("norm", ord))
        return expand_dims(norms, axes) if keepdims else norms
    if isinstance(ord, str):
        raise ValueError(f"norm: there is no order {ord!r} over 1 axis")
    return _core.vector_norm(x, axes, keepdims, ord)


def cond(x: ArrayLike, p: _Ord = None) -> Array:
    """The condition number of each matrix. Singular ones give inf.

    The norm `p` is 2 by default, or "fro", "nuc", 1, -1, -2, inf or -inf.
    """
    return _core.cond(x, _matrix_norm_name("cond", 2 if p is None else p))
