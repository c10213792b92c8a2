"""The symmetric windows that taper a signal."""

from __future__ import annotations

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.types import DeviceLike

__all__ = ["bartlett", "blackman", "hamming", "hanning", "kaiser"]


def _length(name: str, count: float) -> int:
    if count >= 1 and count != int(count):
        raise ValueError(f"{name}: the length must be a whole number, not {count}")
    return max(int(count), 0)


def _window(name: str, count: float, device: DeviceLike) -> Array:
    return _core.window(name, _length(name, count), None, device)


def bartlett(M: int, *, device: DeviceLike = None) -> Array:
    """`M` samples of a triangle.

    >>> gpuarray.bartlett(5).tolist()
    [0.0, 0.5, 1.0, 0.5, 0.0]
    """
    return _window("bartlett", M, device)


def blackman(M: int, *, device: DeviceLike = None) -> Array:
    """`M` samples of the Blackman window, which has three cosine terms."""
    return _window("blackman", M, device)


def hamming(M: int, *, device: DeviceLike = None) -> Array:
    """`M` samples of a raised cosine that ends at 0.08."""
    return _window("hamming", M, device)


def hanning(M: int, *, device: DeviceLike = None) -> Array:
    """`M` samples of a raised cosine that ends at 0."""
    return _window("hanning", M, device)


def kaiser(M: int, beta: float, *, device: DeviceLike = None) -> Array:
    """`M` samples of the Kaiser window. It is flat for a `beta` of 0, and narrows as that grows."""
    return _core.kaiser(beta, _length("kaiser", M), None, device)
