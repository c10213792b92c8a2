"""The products that are generalised ufuncs in NumPy, with the keywords that those share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._numpy.dtypes import checked_common_dtype
from gpuarray._numpy.elementwise.calls import Out, outputs
from gpuarray._support.arguments import deliver, integers, operands, order_for, order_letter
from gpuarray._support.types import AnyOrder, ArrayLike, Casting, DTypeLike, Ints

__all__ = ["matmul", "matvec", "vecdot", "vecmat"]

CoreAxes: TypeAlias = Sequence[Ints] | None


def _product(
    name: str,
    multiply: Callable[[Array, Array], Array],
    ranks: tuple[int, int, int],
    factors: list[Array],
    out: Out,
    axes: CoreAxes,
    casting: Casting,
    order: AnyOrder,
    dtype: DTypeLike,
) -> Array:
    """Multiplies factors whose last axes, as many as `ranks` says, are what `axes` names."""
    if any(x.ndim < rank for x, rank in zip(factors, ranks, strict=False)):
        shapes = " and ".join(str(x.shape) for x in factors)
        raise ValueError(f"{name}: shapes {shapes} need at least {ranks[0]} and {ranks[1]} axes")
    if dtype is not None or casting != "same_kind":
        dtype = checked_common_dtype(name, factors, dtype, casting)
        factors = [x if x.dtype == dtype else _core.astype(x, dtype) for x in factors]
    if axes is None:
        result = multiply(*factors)
    else:
        places = [*map(integers, axes), *[()] * (len(axes) == 2)]
        if tuple(map(len, places)) != ranks:
            raise ValueError(f"{name}: axes must name {ranks} axes of the operands and the result")
        last = [range(-rank, 0) for rank in ranks]
        result = multiply(*map(_core.moveaxis, factors, places, last))
        result = _core.moveaxis(result, last[2], places[2]) if ranks[2] else result
    if order != "K" and result.ndim > 0 and order_letter(order, "K") != "K":
        is_fortran = all(order_for(x, order) == "F" for x in factors)
        result = asanyarray(result, order="F" if is_fortran else "C")
    (target,) = outputs(name, out, 1)
    if target is None:
        return asanyarray(result) if out is ... else result
    if target.ndim > result.ndim and axes is None:
        result = _core.broadcast_to(
            result, target.shape[: target.ndim - result.ndim] + result.shape
        )
    return deliver(name, result, target, casting)


def matmul(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: Array | None = None,
    *,
    axes: CoreAxes = None,
    casting: Casting = "same_kind",
    order: AnyOrder = "K",
    dtype: DTypeLike = None,
    subok: bool = True,
    tf32: bool = False,
) -> Array:
    """`x1 @ x2`. `tf32` lets a GPU round float32 inputs to 10 bits of mantissa, for speed.

    `axes` lists the axes of the matrices in `x1`, `x2` and the result, if they are not the last.
    `dtype`, `casting` and `order` are as for a ufunc.

    >>> gpuarray.matmul(gpuarray.asarray([[1, 2], [3, 4]]), [1, -1]).tolist()
    [-1, -1]
    """
    factors = operands(x1, x2)
    left, right = (1 if x.ndim < 2 else 2 for x in factors)

    def multiply(a: Array, b: Array) -> Array:
        return _core.matmul(a, b, tf32)

    ranks = left, right, left + right - 2
    return _product("matmul", multiply, ranks, factors, out, axes, casting, order, dtype)


def matvec(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: Array | None = None,
    *,
    axes: CoreAxes = None,
    casting: Casting = "same_kind",
    order: AnyOrder = "K",
    dtype: DTypeLike = None,
    subok: bool = True,
) -> Array:
    """Each matrix of `x1` times each vector of `x2`. The keywords are as for `matmul`.

    >>> gpuarray.matvec([[1, 2], [3, 4]], [[1, 0], [1, -1]]).tolist()
    [[1, 3], [-1, -1]]
    """

    def multiply(matrices: Array, vectors: Array) -> Array:
        return _core.matmul(matrices, vectors[..., None], False)[..., 0]

    factors = operands(x1, x2)
    return _product("matvec", multiply, (2, 1, 1), factors, out, axes, casting, order, dtype)


def vecmat(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: Array | None = None,
    *,
    axes: CoreAxes = None,
    casting: Casting = "same_kind",
    order: AnyOrder = "K",
    dtype: DTypeLike = None,
    subok: bool = True,
) -> Array:
    """Each vector of `x1`, conjugated, times each matrix of `x2`, with `matmul`'s keywords."""

    def multiply(vectors: Array, matrices: Array) -> Array:
        rows = vectors.conj() if vectors.dtype.kind == "c" else vectors
        return _core.matmul(rows[..., None, :], matrices, False)[..., 0, :]

    factors = operands(x1, x2)
    return _product("vecmat", multiply, (1, 2, 1), factors, out, axes, casting, order, dtype)


def vecdot(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: Array | None = None,
    *,
    axis: int = -1,
    axes: CoreAxes = None,
    keepdims: bool = False,
    casting: Casting = "same_kind",
    order: AnyOrder = "K",
    dtype: DTypeLike = None,
    subok: bool = True,
) -> Array:
    """The dot products of vectors along an axis, with those of `x1` conjugated.

    `keepdims` leaves that axis, 1 long. The other keywords are as for `matmul`.
    """
    if axes is not None and axis != -1:
        raise TypeError("vecdot: axis and axes cannot both be given")

    def multiply(a: Array, b: Array) -> Array:
        products = _core.vecdot(a, b, axis)
        return _core.moveaxis(products[..., None], -1, axis) if keepdims else products

    if axes is not None and keepdims and len(axes) == 2:
        axes = [*axes, -1]
    factors, ranks = operands(x1, x2), (1, 1, int(keepdims))
    return _product("vecdot", multiply, ranks, factors, out, axes, casting, order, dtype)
