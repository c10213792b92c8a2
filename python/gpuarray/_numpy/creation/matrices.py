"""Diagonal and triangular matrices."""

from __future__ import annotations

import operator

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asanyarray
from gpuarray._support.arguments import checked_length, device_like, operand, order_letter
from gpuarray._support.types import ArrayLike, DeviceLike, DTypeLike, Order

__all__ = ["diag", "diagflat", "eye", "identity", "tri", "tril", "triu", "vander"]


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike = None,
    like: object = None,
) -> Array:
    """An `N` by `M` matrix with ones on diagonal `k` and zeros elsewhere.

    `order` is "C" or "F".

    >>> gpuarray.eye(2, 3, k=1, dtype=int).tolist()
    [[0, 1, 0], [0, 0, 1]]
    """
    order = order_letter(order, "C", "CF")
    rows, columns = checked_length("eye", N), checked_length("eye", N if M is None else M)
    k = max(-rows, min(operator.index(k), columns))
    return asanyarray(_core.eye(rows, columns, k, dtype, device_like(like, device)), order=order)


def identity(
    n: int, dtype: DTypeLike = None, *, device: DeviceLike = None, like: object = None
) -> Array:
    """The identity matrix with `n` rows."""
    return eye(n, dtype=dtype, device=device, like=like)


def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    like: object = None,
) -> Array:
    """An `N` by `M` matrix with ones on and below diagonal `k`, and zeros above."""
    return _core.tri(max(N, 0), max(N if M is None else M, 0), k, dtype, device_like(like, device))


def tril(m: ArrayLike, k: int = 0) -> Array:
    """A copy with zeros above diagonal `k` of the last two axes."""
    return _core.tril(m, k)


def triu(m: ArrayLike, k: int = 0) -> Array:
    """A copy with zeros below diagonal `k` of the last two axes."""
    return _core.triu(m, k)


def diag(v: ArrayLike, k: int = 0) -> Array:
    """Diagonal `k` of a matrix, or the matrix that has a vector there."""
    return _core.diag(v, k)


def diagflat(v: ArrayLike, k: int = 0) -> Array:
    """The matrix that has the elements of `v` on diagonal `k`."""
    return _core.diag(_core.reshape(v, -1, "C"), k)


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """A row of `N` powers for each element of a vector, falling to the 0th unless `increasing`.

    >>> gpuarray.vander(gpuarray.asarray([2, 3]), 3).tolist()
    [[4, 2, 1], [9, 3, 1]]
    """
    x = operand(x)
    return _core.vander(x, x.size if N is None else checked_length("vander", N), bool(increasing))
