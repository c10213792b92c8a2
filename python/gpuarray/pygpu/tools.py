"""Helpers for code that generates kernels."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ._gpu_array import GpuArray
from ._typecodes import TypeLike, as_dtype
from .dtypes import get_np_obj

__all__ = ["Argument", "ArrayArg", "ScalarArg", "as_argument", "check_args", "lru_cache", "prod"]

Result = TypeVar("Result")


@dataclass(init=False, unsafe_hash=True)
class Argument:
    """The dtype and the name of a `ReductionKernel`'s parameter."""

    dtype: np.dtype[Any]
    name: str

    def __init__(self, dtype: TypeLike, name: str) -> None:
        self.dtype, self.name = as_dtype(dtype), name


class ArrayArg(Argument):
    """A parameter that is an array."""


class ScalarArg(Argument):
    """A parameter that is a number."""


def as_argument(obj: Any, name: str) -> Argument:
    """The parameter that `obj` can be given for."""
    return (ArrayArg if isinstance(obj, GpuArray) else ScalarArg)(get_np_obj(obj).dtype, name)


def common_shape(arrays: Sequence[GpuArray], broadcast: bool | None) -> tuple[int, ...]:
    """The shape of arrays of one rank, whose axes of length 1 stretch if they `broadcast`."""
    shapes = [array.shape for array in arrays]
    if not shapes:
        raise TypeError("no argument is a GpuArray")
    if len({len(shape) if broadcast else shape for shape in shapes}) > 1:
        raise ValueError(f"the shapes {shapes} differ{' in rank' if broadcast else ''}")
    return np.broadcast_shapes(*shapes)


def check_args(
    args: Sequence[Any], collapse: bool = False, broadcast: bool = False
) -> tuple[int, int, tuple[int, ...], tuple[tuple[int, ...] | None, ...], tuple[int | None, ...]]:
    """The size, rank and shape of a loop over `args`, and the strides and offset of each.

    A scalar has None for both. `collapse` merges the axes that every array can step through as one.
    """
    arrays = [arg for arg in args if isinstance(arg, GpuArray)]
    shape = common_shape(arrays, broadcast)
    axes = [
        (extent, [a.strides[axis] if a.shape[axis] == extent else 0 for a in arrays])
        for axis, extent in enumerate(shape)
    ]
    if collapse:
        axes = _merged([axis for axis in axes if axis[0] != 1] or axes[-1:])
    of_arrays = (tuple(steps[k] for _, steps in axes) for k in range(len(arrays)))
    strides = tuple(next(of_arrays) if isinstance(arg, GpuArray) else None for arg in args)
    offsets = tuple(arg.offset if isinstance(arg, GpuArray) else None for arg in args)
    return math.prod(shape), len(axes), tuple(extent for extent, _ in axes), strides, offsets


def _merged(axes: list[tuple[int, list[int]]]) -> list[tuple[int, list[int]]]:
    merged = axes[:1]
    for extent, steps in axes[1:]:
        if merged[-1][1] == [extent * step for step in steps]:
            merged[-1] = (merged[-1][0] * extent, steps)
        else:
            merged.append((extent, steps))
    return merged


def lru_cache(maxsize: int = 20) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """A decorator that remembers so many results."""
    return functools.lru_cache(maxsize)


def prod(iterable: Iterable[int]) -> int:
    """The product, which is 1 for nothing."""
    return math.prod(iterable)
