"""Truth values packed eight to a byte."""

from __future__ import annotations

import operator
from typing import Literal

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._support.arguments import axis_of, operand
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike

__all__ = ["packbits", "unpackbits"]

BitOrder = Literal["big", "little"]


def _lines(name: str, a: ArrayLike, axis: int | None, bitorder: BitOrder) -> tuple[Array, int]:
    check_choice(name, "bitorder", bitorder, ["big", "little"])
    a = operand(a)
    a = a.reshape(-1) if axis is None or a.ndim == 0 else a
    return a, 0 if axis is None else axis_of(axis, a.ndim)


def packbits(a: ArrayLike, /, axis: int | None = None, bitorder: BitOrder = "big") -> Array:
    """Whether each integer is nonzero, as the bits of uint8 along an axis or of the flat array.

    The first of each eight is the highest bit if `bitorder` is "big", and the lowest if "little".

    >>> gpuarray.packbits([1, 0, 1], bitorder="little").tolist()
    [5]
    """
    return _core.packbits(*_lines("packbits", a, axis, bitorder), bitorder)


def unpackbits(
    a: ArrayLike, /, axis: int | None = None, count: int | None = None, bitorder: BitOrder = "big"
) -> Array:
    """The bits of uint8 as zeros and ones, along an axis or of the flat array.

    `count` is how many to give, with zeros past the end, or if negative how many to leave off.
    `bitorder` is "big" for the highest bit of each byte first, or "little" for the lowest.
    """
    a, axis = _lines("unpackbits", a, axis, bitorder)
    if count is not None and (count := operator.index(count)) < 0:
        if -count > (bits := 8 * a.shape[axis]):
            raise ValueError(f"unpackbits: cannot leave off {-count} of {bits} bits")
        count += bits
    return _core.unpackbits(a, axis, count, bitorder)
