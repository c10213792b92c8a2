"""BLAS-style products that update an array: `out = alpha * product + beta * out`.

Leading axes are batches, which broadcast to the output's. To transpose an operand pass `a.T`,
which is not copied. If `beta` is 0 the output's old contents are not read. The operands may
overlap the output.
"""

from __future__ import annotations

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import checked_out

__all__ = ["gemm", "gemv", "ger"]


def gemm(alpha: complex, a: Array, b: Array, beta: complex, c: Array) -> None:
    """`c = alpha * a @ b + beta * c`, for shapes (..., m, k), (..., k, n) and (..., m, n).

    >>> c = gpuarray.ones((2, 2))
    >>> gpuarray.blas.gemm(2, gpuarray.eye(2), gpuarray.eye(2), -1, c)
    >>> c.tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    _core.gemm(alpha, a, b, beta, checked_out("gemm", c))


def gemv(alpha: complex, a: Array, x: Array, beta: complex, y: Array) -> None:
    """`y = alpha * a @ x + beta * y`, for shapes (..., m, n), (..., n) and (..., m)."""
    _core.gemv(alpha, a, x, beta, checked_out("gemv", y))


def ger(alpha: complex, x: Array, y: Array, beta: complex, a: Array) -> None:
    """`a = alpha * outer(x, y) + beta * a`, for shapes (..., m), (..., n) and (..., m, n)."""
    _core.ger(alpha, x, y, beta, checked_out("ger", a))
