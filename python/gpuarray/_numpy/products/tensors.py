"""Products of vectors, matrices and tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._support.arguments import accumulator, checked_out, deliver, operands
from gpuarray._support.errors import warn
from gpuarray._support.types import ArrayLike, DTypeLike, Ints

__all__ = ["cross", "dot", "inner", "kron", "outer", "tensordot", "trace", "vdot"]


def dot(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The sum of products over the last axis of `a` and the last but one, or only, of `b`.

    `out` must have the dtype of the result.

    >>> gpuarray.dot([[1, 2], [3, 4]], [10, 1]).tolist()
    [12, 34]
    """
    product = _core.dot(*operands(a, b))
    if out is not None and checked_out("dot", out).dtype != product.dtype:
        raise ValueError(f"dot: out has dtype {out.dtype}, but the result has {product.dtype}")
    return deliver("dot", product, out)


def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The dot product of the flattened arrays, with `a` conjugated."""
    a, b = (_core.reshape(x, -1, "C") for x in operands(a, b))
    return _core.vecdot(a, b, 0)


def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The sum of products over the last axis of each."""
    a, b = operands(a, b)
    return _core.dot(a, b) if 0 in (a.ndim, b.ndim) else _core.tensordot(a, b, -1, -1)


def outer(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The matrix of each element of `a` times each of `b`."""
    return deliver("outer", _core.outer(*operands(a, b)), out, "same_kind")


def _paired(axes: Any) -> Any:
    """The axes of each operand, which may be given as a count."""
    is_count = not isinstance(axes, Sequence) and getattr(axes, "ndim", 0) == 0
    return (range(-axes, 0), range(axes)) if is_count else axes


def tensordot(a: ArrayLike, b: ArrayLike, axes: int | Sequence[Ints] = 2) -> Array:
    """The sum of products over pairs of axes, or the last `axes` of `a` and the first of `b`.

    >>> gpuarray.tensordot(gpuarray.ones((2, 3, 4)), gpuarray.ones((3, 5)), axes=(1, 0)).shape
    (2, 4, 5)
    """
    a, b = operands(a, b)
    of_a, of_b = _paired(axes)
    return _core.view(_core.tensordot(a, b, of_a, of_b))


def trace(
    a: ArrayLike,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike = None,
    out: Array | None = None,
) -> Array:
    """The sum along the diagonal of `axis1` and `axis2` that is `offset` above the main one."""
    diagonal, dtype = accumulator(_core.diagonal(a, offset, axis1, axis2), dtype, out)
    total = _core.sum(diagonal, -1, False, dtype)
    return deliver("trace", total, out)


def cross(
    a: ArrayLike,
    b: ArrayLike,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Array:
    """The cross products of vectors that lie along `axisa` and `axisb`, along the result's `axisc`.

    `axis` stands for all three. A 2-vector, which NumPy deprecates, has a third element of 0, and
    two of them give only the third element of their product.

    >>> gpuarray.cross([2, 0, 0], [0, 3, 0]).tolist()
    [0, 0, 6]
    """
    a, b = operands(a, b)
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = _core.moveaxis(a, axisa, -1), _core.moveaxis(b, axisb, -1)
    lengths = {a.shape[-1], b.shape[-1]}
    if not lengths <= {2, 3}:
        raise ValueError(f"cross: needs 2- or 3-vectors, not {a.shape[-1]} and {b.shape[-1]} long")
    if 2 in lengths:
        warn("cross: 2-vectors are deprecated in NumPy; add a third element", DeprecationWarning)
    if lengths == {2}:
        return asanyarray(a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0], order="C")
    a, b = (
        _core.concat([x, _core.full_like(x[..., :1], 0)], -1) if x.shape[-1] == 2 else x
        for x in (a, b)
    )
    return _core.moveaxis(_core.cross(a, b, -1), -1, axisc)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a block of `b` times each element of `a`."""
    return _core.kron(*operands(a, b))
