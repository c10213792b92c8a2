"""The weights, footprints and options of filters, in the form that the binding takes."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from gpuarray._core import Array
from gpuarray._support.arguments import operand_beside
from gpuarray._support.errors import warn
from gpuarray._support.host import download
from gpuarray._support.types import ArrayLike, Ints

from ._arguments import Modes, Output, checked_mode, output_dtype, per_axis


class Footprint(NamedTuple):
    """A box has no mask, and a flat footprint no heights."""

    shape: Sequence[int]
    mask: list[bool] | None = None
    heights: list[float] | None = None


def on_host(value: ArrayLike, dtype: npt.DTypeLike) -> npt.NDArray[Any]:
    """A footprint shapes the kernel, so one on the device must be read."""
    return np.asarray(download(value) if isinstance(value, Array) else value, dtype)


def real_image(name: str, input: ArrayLike, *others: object) -> Array:
    x = operand_beside(input, *others)
    if x.dtype.kind == "c":
        raise TypeError(f"{name}: Complex type not supported; filter the parts or magnitudes")
    return x


def options(
    name: str,
    x: Array,
    output: Output,
    mode: Modes,
    cval: complex,
    axes: Sequence[int],
    origin: Ints = 0,
    is_complex: bool = False,
) -> tuple[Any, ...]:
    """The binding's `Options`."""
    dtype = output_dtype(name, output, x.dtype, x.shape, is_complex or x.dtype.kind == "c")
    if output is None and is_complex and not x.device.info["has_f64"]:
        dtype = np.dtype(np.complex64)
    modes = [checked_mode(name, each) for each in per_axis(name, "mode", mode, len(axes))]
    return modes, cval, per_axis(name, "origin", origin, len(axes)), axes, dtype


def one_mode(name: str, mode: Modes) -> str:
    if not isinstance(mode, str) and np.iterable(mode):
        raise RuntimeError(f"{name}: A sequence of modes is not supported, unless it is separable")
    return checked_mode(name, mode)


def in_image_order(
    name: str, axes: Sequence[int], origin: Ints, ndim: int
) -> tuple[list[int], list[int]]:
    """The axes of weights or of a footprint, which SciPy takes in the image's order, and their
    origins. Those follow `axes` only if some axis is left out."""
    origins = per_axis(name, "origin", origin, len(axes))
    if len(axes) < ndim:
        origins = [origins[axes.index(axis)] for axis in sorted(axes)]
    return sorted(axes), origins


def box(name: str, size: Ints, origin: Ints, count: int) -> tuple[list[int], list[int]]:
    """The sizes and origins of a separable filter, which skips any axis whose size is below 2."""
    sizes = [max(int(each), 1) for each in per_axis(name, "size", size, count)]
    origins = per_axis(name, "origin", origin, count)
    return sizes, [origins[k] if sizes[k] > 1 else 0 for k in range(count)]


def line_size(name: str, size: int) -> int:
    if size < 1:
        raise RuntimeError(f"{name}: incorrect filter size {size}; it must be 1 or more")
    return operator.index(size)


def check_rank(name: str, option: str, shape: Sequence[int], count: int) -> None:
    if len(shape) != count:
        raise RuntimeError(f"{name}: {option}.ndim ({len(shape)}) must match len(axes) ({count})")
    if 0 in shape:
        raise RuntimeError(f"{name}: {option} must not be empty, but has shape {shape}")


def check_one_given(name: str, size: Ints | None, footprint: ArrayLike | None) -> None:
    if size is None and footprint is None:
        raise RuntimeError(f"{name}: no footprint or filter size provided")
    if size is not None and footprint is not None:
        warn(f"{name}: ignoring size because footprint is set", UserWarning)


def masked(name: str, option: str, mask: npt.NDArray[np.bool_], count: int) -> Footprint:
    check_rank(name, option, mask.shape, count)
    return Footprint(mask.shape, mask.ravel().tolist())
