"""The discrete harmonic transform: between the modes of a harmonic oscillator and a grid.

This is Reikna's DHT, not the Hartley transform. The modes are the orthonormal Hermite functions.
"""

from __future__ import annotations

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.types import ArrayLike, DeviceLike, DTypeLike, Ints

__all__ = ["Dht", "harmonic"]


class Dht:
    """The transform for so many modes, along any axes.

    On its grid, `forward` is exact for the `order`-th power of a function of those modes. The grid
    has `(modes - 1) * (order + 1) // 2 + 1 + add_points` points, and at most 32768.

    >>> dht = gpuarray.dht.Dht(3)
    >>> samples = gpuarray.dht.harmonic(1, dht.grid())
    >>> abs(dht.forward(samples)).round(9).tolist()
    [0.0, 1.0, 0.0]
    """

    def __init__(self, modes: int, order: int = 1, add_points: int = 0) -> None:
        self._handle = _core.Dht(modes, order, add_points)

    @property
    def modes(self) -> int:
        """The number of modes."""
        return self._handle.modes

    @property
    def points(self) -> int:
        """The number of points in the grid."""
        return self._handle.points

    def grid(self, *, dtype: DTypeLike = None, device: DeviceLike = None) -> Array:
        """The positions of the points, in ascending order."""
        return self._handle.grid(dtype, device)

    def weights(self, *, dtype: DTypeLike = None, device: DeviceLike = None) -> Array:
        """The weights of the points, with which a sum over the grid stands for an integral."""
        return self._handle.weights(dtype, device)

    def forward(self, samples: ArrayLike, axis: Ints | None = -1) -> Array:
        """The modes of `samples` on the grid. Each transformed axis has the length `points`."""
        return self._handle.forward(samples, axis)

    def inverse(self, modes: ArrayLike, axis: Ints | None = -1) -> Array:
        """The samples of `modes` on the grid. Each transformed axis has the length `modes`."""
        return self._handle.inverse(modes, axis)


def harmonic(mode: int, x: ArrayLike) -> Array:
    """The function of this mode at each element of the real `x`."""
    return _core.harmonic(mode, x)
