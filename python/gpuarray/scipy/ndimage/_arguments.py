"""The arguments that ndimage's functions share, with SciPy's types of error."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from gpuarray._core import Array
from gpuarray._support.arguments import checked_out
from gpuarray._support.bfloat16 import named_dtype
from gpuarray._support.errors import warn
from gpuarray._support.types import Axes, DTypeLike

Output: TypeAlias = Array | DTypeLike
Modes: TypeAlias = str | Sequence[str]

MODES = (
    "reflect", "constant", "nearest", "mirror", "wrap", "grid-mirror", "grid-constant", "grid-wrap",
)  # fmt: skip


def checked_mode(name: str, mode: object) -> str:
    """One of `MODES`, which the binding's `Boundary` takes."""
    if not isinstance(mode, str) or mode not in MODES:
        raise RuntimeError(f"{name}: boundary mode not supported: {mode!r}; choose from {MODES}")
    return mode


def per_axis(name: str, option: str, value: Any, count: int) -> list[Any]:
    """A value for each of `count` axes, from one for all or from a sequence."""
    if isinstance(value, Array | np.ndarray):
        value = value.tolist()
    if isinstance(value, str) or not np.iterable(value):
        return [value] * count
    values = list(value)
    if len(values) != count:
        raise RuntimeError(
            f"{name}: a sequence argument must have length equal to input rank, but {option} has"
            f" {len(values)} items for {count} axes"
        )
    return values


def checked_axes(name: str, axes: Axes, ndim: int) -> tuple[int, ...]:
    """Distinct axes counted from 0, in the order given. None is all of them."""
    if axes is None:
        return tuple(range(ndim))
    listed: Any = axes if np.iterable(axes) else [axes]
    given = [operator.index(axis) for axis in listed]
    for axis in given:
        if not -ndim <= axis < ndim:
            raise ValueError(f"{name}: specified axis: {axis} is out of range for {ndim} axes")
    if len({axis % ndim for axis in given}) != len(given):
        raise ValueError(f"{name}: axes must be unique, but got {given}")
    return tuple(axis % ndim for axis in given)


def output_dtype(
    name: str,
    output: Output,
    default: DTypeLike,
    shape: tuple[int, ...],
    is_complex: bool = False,
) -> np.dtype[Any]:
    """The dtype of a result of `shape`, where `output` is None, a dtype or an array to write to."""
    if output is None or isinstance(output, type | np.dtype):
        dtype = named_dtype(default if output is None else output)
        if is_complex and dtype.kind != "c":
            if output is not None:
                warn(f"{name}: promoting specified output dtype to complex", UserWarning)
            return np.promote_types(dtype, np.complex64)
        return dtype
    if isinstance(output, str):
        dtype = named_dtype(output)
    else:
        array = checked_out(name, output)
        if array.shape != shape:
            raise RuntimeError(f"{name}: output shape not correct: {array.shape} is not {shape}")
        dtype = array.dtype
    if is_complex and dtype.kind != "c":
        raise RuntimeError(f"{name}: output must have complex dtype, not {dtype}")
    return dtype


def delivered(result: Array, output: Output) -> Array:
    """The result, or `output` with the result in it if that is an array. It may be an input."""
    if not isinstance(output, Array):
        return result
    output[...] = result
    return output
