"""Borders round an array."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.creation.conversion import asnumpy
from gpuarray._support.arguments import operand
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike

__all__ = ["pad"]

PadMode: TypeAlias = Literal[
    "constant", "edge", "wrap", "reflect", "symmetric", "linear_ramp", "maximum", "minimum", "mean",
    "median", "empty",
]  # fmt: skip
_OPTION_OF = {
    "constant": "constant_values", "edge": None, "wrap": None, "reflect": "reflect_type",
    "symmetric": "reflect_type", "linear_ramp": "end_values", "maximum": "stat_length",
    "minimum": "stat_length", "mean": "stat_length", "median": "stat_length", "empty": None,
}  # fmt: skip


def _pairs(name: str, given: ArrayLike, ndim: int) -> list[tuple[Any, Any]]:
    """What goes before and after each axis."""
    values = asnumpy(given)
    if values.size == 1 and values.ndim < 3:
        return [(values.item(), values.item())] * ndim
    try:
        return [(before, after) for before, after in np.broadcast_to(values, (ndim, 2)).tolist()]
    except ValueError:
        problem = f"{name} of shape {values.shape} do not give a pair for each of {ndim} axes"
        raise ValueError(f"pad: {problem}") from None


def _counts(name: str, given: ArrayLike, ndim: int) -> list[tuple[int, int]]:
    counts = asnumpy(given)
    if counts.dtype.kind not in "iu":
        raise TypeError(f"pad: the {name} must be integers, not {counts.dtype}")
    if (counts < 0).any():
        raise ValueError(f"pad: the {name} cannot be negative, but got {counts.tolist()}")
    return _pairs(name, counts, ndim)


def _widths(given: ArrayLike | Mapping[int, Any], ndim: int) -> list[tuple[int, int]]:
    if not isinstance(given, Mapping):
        return _counts("widths", given, ndim)
    widths = [(0, 0)] * ndim
    for axis, width in given.items():
        if not -ndim <= operator.index(axis) < ndim:
            raise np.exceptions.AxisError(axis, ndim, "pad")
        (widths[axis],) = _counts("widths", width, 1)
    return widths


def pad(
    array: ArrayLike,
    pad_width: ArrayLike | Mapping[int, int | tuple[int, int]],
    mode: PadMode | Callable[..., object] = "constant",
    **kwargs: Any,
) -> Array:
    """A copy with elements added before and after each axis.

    `pad_width` is one number, a pair `(before, after)`, a pair for each axis, or a dict from some
    axes to either. `constant_values`, `end_values` and `stat_length` take the first three forms.

    mode                   the border
    "constant"             `constant_values`, which is 0 by default
    "edge"                 the nearest element
    "wrap"                 the other end
    "reflect"              the mirror image about the edge; `reflect_type="odd"` also turns it over
    "symmetric"            the same, with the edge repeated
    "linear_ramp"          even steps from the edge to `end_values`, which is 0 by default
    "maximum", "minimum",  that of the nearest `stat_length` elements, or of the whole line
    "mean", "median"
    "empty"                unspecified numbers

    A function `mode(line, widths, axis, kwargs)` is called to fill in each line along each axis,
    which is slow.

    >>> a = gpuarray.asarray([1, 2, 4])
    >>> gpuarray.pad(a, (1, 2), constant_values=9).tolist()
    [9, 1, 2, 4, 9, 9]
    >>> gpuarray.pad(a, 2, "reflect", reflect_type="odd").tolist()
    [-2, 0, 1, 2, 4, 6, 7]
    """
    array = operand(array)
    widths = _widths(pad_width, array.ndim)
    if callable(mode):
        return _by_function(array, widths, mode, kwargs)
    check_choice("pad", "mode", mode, list(_OPTION_OF))
    option = _OPTION_OF[mode]
    if others := [
        key for key, value in kwargs.items() if key != option and not _is_unset(key, value)
    ]:
        raise ValueError(f"pad: the mode {mode!r} takes no {others[0]}")
    given = None if option is None else kwargs.get(option)
    if given is None and "constant_values" in kwargs and option == "constant_values":
        # NumPy's floats take None for NaN.
        given = None if array.dtype.kind in "biu" else np.nan
    if given is None:
        # For the statistics, -1 is the whole line.
        default = -1 if option == "stat_length" else 0
        return _core.pad(array, widths, "constant" if mode == "empty" else mode, default)
    if option == "reflect_type":
        check_choice("pad", option, given, ("even", "odd"))
        return _core.pad(array, widths, f"odd {mode}" if given == "odd" else mode, 0)
    if option == "stat_length":
        lengths = np.round(asnumpy(given)).astype(np.int64)
        return _core.pad_sides(array, widths, mode, _counts("lengths", lengths, array.ndim))
    return _core.pad_sides(array, widths, mode, _pairs("values", given, array.ndim))


def _is_unset(key: str, value: object) -> bool:
    return key == "constant_values" and value is None


def _by_function(
    array: Array, widths: list[tuple[int, int]], fill: Callable[..., object], kwargs: dict[str, Any]
) -> Array:
    padded = _core.pad(array, widths, "constant", 0)
    for axis, pair in enumerate(widths):
        lines = _core.moveaxis(padded, axis, -1)
        for index in np.ndindex(lines.shape[:-1]):
            fill(lines[index], pair, axis, kwargs)
    return padded
