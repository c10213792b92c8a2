"""Cosine and sine transforms."""

from __future__ import annotations

import operator

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import axis_of, operand
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike, Axes

from ._arguments import Norm, lengths_and_axes, scaling


def _over(
    name: str, x: ArrayLike, type: int, s: Axes, axes: Axes, norm: Norm, orthogonalize: bool | None
) -> Array:
    x = operand(x)
    check_choice(name, "type", type, (1, 2, 3, 4))
    lengths, axes = lengths_and_axes(name, x, s, axes)
    if not axes:
        return x
    weighs = None if orthogonalize is None else bool(orthogonalize)
    return _core.fft_real_to_real(
        name, x, str(int(type)), lengths, axes, scaling(name, norm), weighs
    )


def _along(
    name: str,
    x: ArrayLike,
    type: int,
    n: int | None,
    axis: int,
    norm: Norm,
    orthogonalize: bool | None,
) -> Array:
    x = operand(x)
    if n is not None and operator.index(n) < 1:
        raise ValueError(f"{name}: invalid number of data points ({n}) specified")
    return _over(name, x, type, n, axis_of(axis, x.ndim), norm, orthogonalize)


def dct(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The discrete cosine transform of `type` 1 to 4 along an axis.

    `orthogonalize` weighs the ends to make the matrix orthogonal. It is the default for "ortho".
    """
    return _along("dct", x, type, n, axis, norm, orthogonalize)


def idct(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The inverse of `dct` with the same `type` and `norm`."""
    return _along("idct", x, type, n, axis, norm, orthogonalize)


def dst(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The discrete sine transform of `type` 1 to 4 along an axis.

    `orthogonalize` weighs the ends to make the matrix orthogonal. It is the default for "ortho".
    """
    return _along("dst", x, type, n, axis, norm, orthogonalize)


def idst(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The inverse of `dst` with the same `type` and `norm`."""
    return _along("idst", x, type, n, axis, norm, orthogonalize)


def dctn(
    x: ArrayLike,
    type: int = 2,
    s: Axes = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """`dct` over several axes, or all."""
    return _over("dct", x, type, s, axes, norm, orthogonalize)


def idctn(
    x: ArrayLike,
    type: int = 2,
    s: Axes = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """`idct` over several axes, or all."""
    return _over("idct", x, type, s, axes, norm, orthogonalize)


def dstn(
    x: ArrayLike,
    type: int = 2,
    s: Axes = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """`dst` over several axes, or all."""
    return _over("dst", x, type, s, axes, norm, orthogonalize)


def idstn(
    x: ArrayLike,
    type: int = 2,
    s: Axes = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """`idst` over several axes, or all."""
    return _over("idst", x, type, s, axes, norm, orthogonalize)
