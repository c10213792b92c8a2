"""Products of vectors, matrices and tensors."""

from collections.abc import Sequence
from typing import Any

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.dtypes import checked_common_dtype
from gpuarray._support.arguments import accumulator, deliver, operands
from gpuarray._support.types import ArrayLike, DTypeLike, Ints

__all__ = [
    "cross", "dot", "inner", "kron", "matmul", "outer", "tensordot", "trace", "vdot", "vecdot",
]  # fmt: skip


def matmul(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: Array | None = None,
    *,
    dtype: DTypeLike = None,
    tf32: bool = False,
) -> Array:
    """`x1 @ x2`. `tf32` lets a GPU round float32 inputs to 10 bits of mantissa, for speed.

    >>> gpuarray.matmul(gpuarray.asarray([[1, 2], [3, 4]]), [1, -1]).tolist()
    [-1, -1]
    """
    x1, x2 = operands(x1, x2)
    if dtype is not None:
        dtype = checked_common_dtype("matmul", (x1, x2), dtype, "same_kind")
        x1, x2 = asanyarray(x1, dtype), asanyarray(x2, dtype)
    return deliver("matmul", _core.matmul(x1, x2, tf32), out, "same_kind")


def dot(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The sum of products over the last axis of `a` and the last but one, or only, of `b`."""
    return deliver("dot", _core.dot(*operands(a, b)), out, "no")


def vecdot(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, *, axis: int = -1) -> Array:
    """The dot products of vectors along an axis, with those of `x1` conjugated."""
    x1, x2 = operands(x1, x2)
    return deliver("vecdot", _core.vecdot(x1, x2, axis), out, "same_kind")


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
    """The sum of products over pairs of axes, or the last `axes` of `a` and the first of `b`."""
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
    """The sum along a diagonal."""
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
    """The cross products of 3-vectors that lie on the given axes in `a`, `b` and the result."""
    a, b = operands(a, b)
    if axis is not None:
        return _core.cross(a, b, axis)
    product = _core.cross(_core.moveaxis(a, axisa, -1), _core.moveaxis(b, axisb, -1), -1)
    return _core.moveaxis(product, -1, axisc)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a block of `b` times each element of `a`."""
    return _core.kron(*operands(a, b))
