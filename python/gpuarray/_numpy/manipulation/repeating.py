"""Repeating and rolling."""

from __future__ import annotations

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import terms, whole_numbers
from gpuarray._support.types import ArrayLike, Axes, Ints

__all__ = ["repeat", "roll", "tile"]


def tile(A: ArrayLike, reps: Ints) -> Array:
    """The whole array, repeated along each axis.

    >>> gpuarray.tile(gpuarray.asarray([1, 2]), (2, 2)).tolist()
    [[1, 2, 1, 2], [1, 2, 1, 2]]
    """
    return _core.tile(A, reps)


def repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> Array:
    """Each element repeated along an axis. An array of counts waits for the device.

    >>> gpuarray.repeat(gpuarray.asarray([7, 8]), [1, 3]).tolist()
    [7, 8, 8, 8]
    """
    a, repeats = terms(
        a, int(repeats) if isinstance(repeats, np.integer) else whole_numbers(repeats)
    )
    return _core.repeat(a, repeats, axis)


def roll(a: ArrayLike, shift: Ints, axis: Axes = None) -> Array:
    """The elements shifted along axes, with those that leave one end entering at the other.

    >>> gpuarray.roll(gpuarray.arange(4), 1).tolist()
    [3, 0, 1, 2]
    """
    return _core.roll(a, whole_numbers(shift), axis)
