"""The Fourier transforms under SciPy's signatures."""

from __future__ import annotations

import operator

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import checked_length, operand
from gpuarray._support.types import ArrayLike, Axes

from ._arguments import Norm, lengths_and_axes, scaling


def next_fast_len(target: int, real: bool = False) -> int:
    """The least length from `target` up with no prime factor above 11, or above 5 if `real`."""
    return _core.fft_next_fast_len(checked_length("next_fast_len", target), bool(real))


def _input(name: str, x: ArrayLike, plan: object) -> Array:
    if plan is not None:
        raise NotImplementedError(f"{name}: plans are made and kept for you; pass plan=None")
    x = operand(x)
    return x.astype("float32") if x.dtype.name in ("float16", "bfloat16") else x


def _along(kind: str, x: ArrayLike, n: int | None, axis: int, norm: Norm, plan: object) -> Array:
    x = _input(kind, x, plan)
    return _core.fourier(kind, x, n, operator.index(axis), scaling(kind, norm))


def _over(kind: str, x: ArrayLike, s: Axes, axes: Axes, norm: Norm, plan: object) -> Array:
    name = f"{kind}n"
    x = _input(name, x, plan)
    lengths, axes = lengths_and_axes(name, x, s, axes)
    if s is None and axes and kind in ("irfft", "hfft"):
        lengths[-1] = 2 * (lengths[-1] - 1)
    return _core.fourier(kind, x, lengths, axes, scaling(name, norm))


def fft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The discrete Fourier transform along an axis."""
    return _along("fft", x, n, axis, norm, plan)


def ifft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse of `fft`."""
    return _along("ifft", x, n, axis, norm, plan)


def rfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The transform of real numbers, without its redundant negative frequencies."""
    return _along("rfft", x, n, axis, norm, plan)


def irfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse of `rfft`. An odd length must be given as `n`."""
    return _along("irfft", x, n, axis, norm, plan)


def hfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The real transform of a Hermitian signal, given its first half."""
    return _along("hfft", x, n, axis, norm, plan)


def ihfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse of `hfft`."""
    return _along("ihfft", x, n, axis, norm, plan)


def fft2(
    x: ArrayLike,
    s: Axes = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`fft` over two axes."""
    return _over("fft", x, s, axes, norm, plan)


def ifft2(
    x: ArrayLike,
    s: Axes = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse of `fft2`."""
    return _over("ifft", x, s, axes, norm, plan)


def rfft2(
    x: ArrayLike,
    s: Axes = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`rfft` over two axes. The last is halved."""
    return _over("rfft", x, s, axes, norm, plan)


def irfft2(
    x: ArrayLike,
    s: Axes = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse of `rfft2`."""
    return _over("irfft", x, s, axes, norm, plan)


def hfft2(
    x: ArrayLike,
    s: Axes = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`hfft` over two axes. The signal has half of the last."""
    return _over("hfft", x, s, axes, norm, plan)


def ihfft2(
    x: ArrayLike,
    s: Axes = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse of `hfft2`."""
    return _over("ihfft", x, s, axes, norm, plan)


def fftn(
    x: ArrayLike,
    s: Axes = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`fft` over several axes, or all."""
    return _over("fft", x, s, axes, norm, plan)


def ifftn(
    x: ArrayLike,
    s: Axes = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse of `fftn`."""
    return _over("ifft", x, s, axes, norm, plan)


def rfftn(
    x: ArrayLike,
    s: Axes = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`rfft` over several axes, or all. The last is halved."""
    return _over("rfft", x, s, axes, norm, plan)


def irfftn(
    x: ArrayLike,
    s: Axes = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse of `rfftn`."""
    return _over("irfft", x, s, axes, norm, plan)


def hfftn(
    x: ArrayLike,
    s: Axes = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`hfft` over several axes, or all. The signal has half of the last."""
    return _over("hfft", x, s, axes, norm, plan)


def ihfftn(
    x: ArrayLike,
    s: Axes = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse of `hfftn`."""
    return _over("ihfft", x, s, axes, norm, plan)
