"""Fourier transforms, like `numpy.fft`. Single precision stays single.

`n` and `s` are the lengths of the transforms, to which the input is cut or padded with zeros.
`norm` says which direction is scaled by 1/n: "backward", "forward", or "ortho" to share it.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asnumpy
from gpuarray._support.arguments import axis_of, checked_length, deliver, integers, operand
from gpuarray._support.missing import reporter
from gpuarray._support.types import ArrayLike, Axes, DeviceLike, DTypeLike

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift",
    "ihfft", "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip

_Norm = Literal["backward", "ortho", "forward"] | None
_Many = Sequence[int] | None


def _scaling(norm: _Norm) -> str:
    return "backward" if norm is None else norm


def _along(
    kind: str, a: ArrayLike, n: int | None, axis: int, norm: _Norm, out: Array | None
) -> Array:
    # The core would take None for every axis.
    spectrum = _core.fourier(kind, a, n, operator.index(axis), _scaling(norm))
    return deliver(kind, spectrum, out, "same_kind")


def _over(kind: str, a: ArrayLike, s: _Many, axes: _Many, norm: _Norm, out: Array | None) -> Array:
    a = operand(a)
    if axes is None:
        axes = range(-(a.ndim if s is None else len(s)), 0)
    axes = [axis_of(axis, a.ndim) for axis in integers(axes)]
    if s is not None and len(s) != len(axes):
        raise ValueError(f"{kind}n: got {len(s)} lengths for {len(axes)} axes")
    if not axes:
        if "r" in kind:
            raise IndexError(f"{kind}n: a real transform needs at least one axis")
        return a
    usual = [a.shape[axis] for axis in axes]
    if kind == "irfft":
        usual[-1] = 2 * (usual[-1] - 1)
    given = zip(usual if s is None else s, usual, axes, strict=True)
    s = [default if n is None else a.shape[axis] if n == -1 else n for n, default, axis in given]
    if len(set(axes)) == len(axes):
        return deliver(kind, _core.fourier(kind, a, s, axes, _scaling(norm)), out, "same_kind")
    # An axis that repeats is transformed again. The real step is the nearest to the real numbers.
    steps = [(kind.replace("r", ""), n, axis) for n, axis in zip(s, axes, strict=True)]
    steps[-1] = kind, s[-1], axes[-1]
    for step, n, axis in steps if kind == "irfft" else reversed(steps):
        a = _along(step, a, n, axis, norm, None)
    return deliver(kind, a, out, "same_kind")


def fft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Array | None = None
) -> Array:
    """The discrete Fourier transform along an axis, which is cut or padded to `n`.

    `norm` is the direction that is scaled by 1/n: "backward", "forward", or "ortho" to share it.

    >>> abs(gpuarray.fft.fft(gpuarray.asarray([1.0, -1.0, 1.0, -1.0]))).tolist()
    [0.0, 0.0, 4.0, 0.0]
    """
    return _along("fft", a, n, axis, norm, out)


def ifft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Array | None = None
) -> Array:
    """The inverse of `fft`.

    `n` is the signal's length, and `norm` is "backward", "ortho" or "forward", as for `fft`.
    """
    return _along("ifft", a, n, axis, norm, out)


def rfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Array | None = None
) -> Array:
    """The transform of real numbers, without its redundant negative frequencies.

    `n` is the signal's length, and `norm` is "backward", "ortho" or "forward", as for `fft`.
    """
    return _along("rfft", a, n, axis, norm, out)


def irfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Array | None = None
) -> Array:
    """The inverse of `rfft`. An odd length must be given as `n`.

    `n` is the signal's length, and `norm` is "backward", "ortho" or "forward", as for `fft`.
    """
    return _along("irfft", a, n, axis, norm, out)


def hfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Array | None = None
) -> Array:
    """The real transform of a Hermitian signal, given its first half.

    `n` is the signal's length, and `norm` is "backward", "ortho" or "forward", as for `fft`.
    """
    return _along("hfft", a, n, axis, norm, out)


def ihfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Array | None = None
) -> Array:
    """The inverse of `hfft`.

    `n` is the signal's length, and `norm` is "backward", "ortho" or "forward", as for `fft`.
    """
    return _along("ihfft", a, n, axis, norm, out)


def fft2(
    a: ArrayLike,
    s: _Many = None,
    axes: _Many = (-2, -1),
    norm: _Norm = None,
    out: Array | None = None,
) -> Array:
    """`fft` over two axes.

    `s` has the signal's lengths, and `norm` is "backward", "ortho" or "forward", as for `fft`.
    """
    return _over("fft", a, s, axes, norm, out)


def ifft2(
    a: ArrayLike,
    s: _Many = None,
    axes: _Many = (-2, -1),
    norm: _Norm = None,
    out: Array | None = None,
) -> Array:
    """The inverse of `fft2`.

    `s` has the signal's lengths, and `norm` is "backward", "ortho" or "forward", as for `fft`.
    """
    return _over("ifft", a, s, axes, norm, out)


def rfft2(
    a: ArrayLike,
    s: _Many = None,
    axes: _Many = (-2, -1),
    norm: _Norm = None,
    out: Array | None = None,
) -> Array:
    """The transform of real numbers over two axes. The last is halved.

    `s` has the signal's lengths, and `norm` is "backward", "ortho" or "forward", as for `fft`.
    """
    return _over("rfft", a, s, axes, norm, out)


def irfft2(
    a: ArrayLike,
    s: _Many = None,
    axes: _Many = (-2, -1),
    norm: _Norm = None,
    out: Array | None = None,
) -> Array:
    """The inverse of `rfft2`.

    `s` has the signal's lengths, and `norm` is "backward", "ortho" or "forward", as for `fft`.
    """
    return _over("irfft", a, s, axes, norm, out)


def fftn(
    a: ArrayLike, s: _Many = None, axes: _Many = None, norm: _Norm = None, out: Array | None = None
) -> Array:
    """`fft` over several axes, or all.

    `s` has the signal's lengths, and `norm` is "backward", "ortho" or "forward", as for `fft`.
    """
    return _over("fft", a, s, axes, norm, out)


def ifftn(
    a: ArrayLike, s: _Many = None, axes: _Many = None, norm: _Norm = None, out: Array | None = None
) -> Array:
    """The inverse of `fftn`.

    `s` has the signal's lengths, and `norm` is "backward", "ortho" or "forward", as for `fft`.
    """
    return _over("ifft", a, s, axes, norm, out)


def rfftn(
    a: ArrayLike, s: _Many = None, axes: _Many = None, norm: _Norm = None, out: Array | None = None
) -> Array:
    """The transform of real numbers over several axes, or all. The last is halved.

    `s` has the signal's lengths, and `norm` is "backward", "ortho" or "forward", as for `fft`.
    """
    return _over("rfft", a, s, axes, norm, out)


def irfftn(
    a: ArrayLike, s: _Many = None, axes: _Many = None, norm: _Norm = None, out: Array | None = None
) -> Array:
    """The inverse of `rfftn`.

    `s` has the signal's lengths, and `norm` is "backward", "ortho" or "forward", as for `fft`.
    """
    return _over("irfft", a, s, axes, norm, out)


def _spacing(n: int, d: Any) -> Any:
    """`d`, after the rounding that NumPy gives `1 / (n * d)` in a narrow float's own dtype."""
    if n == 0 or getattr(d, "dtype", None) not in ("float16", "float32"):
        return d
    unit = float(1.0 / (n * asnumpy(d)))
    return 1 / (n * unit) if unit else d


def fftfreq(n: int, d: float = 1.0, device: DeviceLike = None, *, dtype: DTypeLike = None) -> Array:
    """The frequency of each element of `fft`, for `n` samples that are `d` apart."""
    return _core.fftfreq(checked_length("fftfreq", n), _spacing(n, d), dtype, device)


def rfftfreq(
    n: int, d: float = 1.0, device: DeviceLike = None, *, dtype: DTypeLike = None
) -> Array:
    """The frequency of each element of `rfft`, for `n` samples that are `d` apart."""
    return _core.rfftfreq(checked_length("rfftfreq", n), _spacing(n, d), dtype, device)


def fftshift(x: ArrayLike, axes: Axes = None) -> Array:
    """A spectrum with its zero frequency moved to the centre."""
    return _core.fftshift(x, axes)


def ifftshift(x: ArrayLike, axes: Axes = None) -> Array:
    """The inverse of `fftshift`."""
    return _core.ifftshift(x, axes)


if not TYPE_CHECKING:
    __getattr__ = reporter(__name__)
