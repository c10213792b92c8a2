"""Repeating, rolling and padding."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asnumpy
from gpuarray._support.arguments import (
    operand,
    terms,
)
from gpuarray._support.types import ArrayLike, Axes, Ints

__all__ = ["pad", "repeat", "roll", "tile"]


def tile(A: ArrayLike, reps: Ints) -> Array:
    """The whole array, repeated along each axis."""
    return _core.tile(A, reps)


def repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> Array:
    """Each element repeated along an axis. An array of counts waits for the device."""
    a, repeats = terms(a, int(repeats) if isinstance(repeats, np.integer) else repeats)
    return _core.repeat(a, repeats, axis)


def roll(a: ArrayLike, shift: Ints, axis: Axes = None) -> Array:
    """The elements shifted along axes, with those that leave one end entering at the other."""
    return _core.roll(a, shift, axis)


def _pairs(name: str, given: NDArray[Any], ndim: int) -> NDArray[Any]:
    try:
        return np.broadcast_to(given, (ndim, 2))
    except ValueError:
        problem = f"{name} of shape {given.shape} do not give a pair for each of {ndim} axes"
        raise ValueError(f"pad: {problem}") from None


def pad(
    array: ArrayLike,
    pad_width: ArrayLike,
    mode: Literal["constant", "edge", "wrap", "reflect", "symmetric"] = "constant",
    *,
    constant_values: ArrayLike | None = None,
) -> Array:
    """A copy with elements added before and after each axis. The constant is 0 by default."""
    array, given = operand(array), asnumpy(pad_width)
    if constant_values is not None and mode != "constant":
        raise ValueError(f"pad: the mode {mode!r} takes no constant_values")
    if given.dtype.kind not in "iu":
        raise TypeError(f"pad: the widths must be integers, not {given.dtype}")
    if (given < 0).any():
        raise ValueError(f"pad: the widths cannot be negative, but got {given.tolist()}")
    widths = [(before, after) for before, after in _pairs("widths", given, array.ndim).tolist()]
    values = asnumpy(0 if constant_values is None else constant_values)
    if values.size == 1 or (array.ndim == 0 and values.size > 0):
        return _core.pad(array, widths, mode, values.item(0))
    values = _pairs("constant_values", values, array.ndim)
    for axis, (before, after) in enumerate(widths):
        for width, value in zip([(before, 0), (0, after)], values[axis], strict=True):
            one_side = [width if i == axis else (0, 0) for i in range(array.ndim)]
            array = _core.pad(array, one_side, mode, value)
    return array
