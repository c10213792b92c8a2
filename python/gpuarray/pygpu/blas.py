"""BLAS's products. A given output is copied first, unless its `overwrite_` flag is set."""

from __future__ import annotations

from collections.abc import Callable

from gpuarray import _core
from gpuarray._core import Array

from ._errors import GpuArrayException, translated
from ._gpu_array import GpuArray
from .gpuarray import zeros

__all__ = ["dot", "gemm", "gemmBatch_3d", "gemv", "ger"]


def _matrices(name: str, array: GpuArray, ndim: int, transposed: bool) -> Array:
    if array.ndim != ndim:
        raise TypeError(f"{name} must have {ndim} axes, but its shape is {array.shape}")
    return _core.swapaxes(array.native, -1, -2) if transposed else array.native


def _vector(name: str, array: GpuArray) -> Array:
    if array.ndim != 1:
        raise GpuArrayException(f"{name} must be a vector, but its shape is {array.shape}")
    return array.native


def _output(
    given: GpuArray | None,
    overwrite: bool,
    shape: tuple[int, ...],
    beta: float,
    *operands: GpuArray,
) -> GpuArray:
    """The array that takes the product of `operands`, once it and they are checked."""
    first = operands[0]
    if given is None and beta != 0:
        raise ValueError(f"beta is {beta}, so an output must be given")
    dtypes = sorted({array.dtype.name for array in (*operands, given) if array is not None})
    if dtypes not in (["float16"], ["float32"], ["float64"]):
        raise GpuArrayException(f"the arrays need one floating-point dtype, but have {dtypes}")
    if given is None:
        return zeros(shape, first.dtype, context=first.context, cls=type(first))
    if given.shape != shape:
        raise GpuArrayException(f"the product's shape is {shape}, but the output's {given.shape}")
    return given if overwrite else given.astype(given.dtype)


def _update(
    product: Callable[..., None], alpha: float, a: Array, b: Array, beta: float, out: GpuArray
) -> GpuArray:
    with translated(ValueError):
        product(alpha, a, b, beta, out.native)
    return out


def dot(X: GpuArray, Y: GpuArray, Z: GpuArray | None = None, overwrite_z: bool = False) -> GpuArray:
    """The inner product of two vectors, as an array with no axes."""
    x, y = _vector("X", X), _vector("Y", Y)
    out = _output(Z, overwrite_z, (), 0, X, Y)
    _update(_core.gemv, 1, x[None], y, 0, out[None])
    return out


def gemv(
    alpha: float,
    A: GpuArray,
    X: GpuArray,
    beta: float = 0.0,
    Y: GpuArray | None = None,
    trans_a: bool = False,
    overwrite_y: bool = False,
) -> GpuArray:
    """`alpha * A @ X + beta * Y`."""
    a, x = _matrices("A", A, 2, trans_a), _vector("X", X)
    return _update(_core.gemv, alpha, a, x, beta, _output(Y, overwrite_y, a.shape[:1], beta, A, X))


def gemm(
    alpha: float,
    A: GpuArray,
    B: GpuArray,
    beta: float,
    C: GpuArray | None = None,
    trans_a: bool = False,
    trans_b: bool = False,
    overwrite_c: bool = False,
) -> GpuArray:
    """`alpha * A @ B + beta * C`."""
    a, b = _matrices("A", A, 2, trans_a), _matrices("B", B, 2, trans_b)
    out = _output(C, overwrite_c, (a.shape[0], b.shape[1]), beta, A, B)
    return _update(_core.gemm, alpha, a, b, beta, out)


def gemmBatch_3d(
    alpha: float,
    A: GpuArray,
    B: GpuArray,
    beta: float,
    C: GpuArray | None = None,
    trans_a: bool = False,
    trans_b: bool = False,
    overwrite_c: bool = False,
) -> GpuArray:
    """`gemm` for each matrix along the first axis."""
    a, b = _matrices("A", A, 3, trans_a), _matrices("B", B, 3, trans_b)
    if len(a) != len(b):
        raise GpuArrayException(f"A has {len(a)} matrices, but B has {len(b)}")
    out = _output(C, overwrite_c, (*a.shape[:2], b.shape[2]), beta, A, B)
    return _update(_core.gemm, alpha, a, b, beta, out)


def ger(
    alpha: float, X: GpuArray, Y: GpuArray, A: GpuArray | None = None, overwrite_a: bool = False
) -> GpuArray:
    """`alpha * outer(X, Y) + A`."""
    x, y = _vector("X", X), _vector("Y", Y)
    out = _output(A, overwrite_a, x.shape + y.shape, 0, X, Y)
    return _update(_core.ger, alpha, x, y, A is not None, out)
