"""SciPy's rules for the lengths, axes and scaling of a transform."""

from __future__ import annotations

from typing import Literal, TypeAlias

from gpuarray._core import Array
from gpuarray._support.arguments import integers
from gpuarray._support.errors import check_choice
from gpuarray._support.types import Axes

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None


def scaling(name: str, norm: Norm) -> str:
    check_choice(name, "norm", norm, (None, "backward", "ortho", "forward"))
    return norm or "backward"


def _whole(name: str, what: str, values: Axes) -> list[int] | None:
    try:
        return None if values is None else list(integers(values))
    except TypeError as error:
        raise ValueError(f"{name}: {what} must be a scalar or iterable of integers") from error


def lengths_and_axes(name: str, x: Array, s: Axes, axes: Axes) -> tuple[list[int], list[int]]:
    """A length for each axis, and the axes counted from 0. Without axes, `s` is for the last."""
    lengths, chosen = _whole(name, "shape", s), _whole(name, "axes", axes)
    if chosen is None:
        if lengths is not None and len(lengths) > x.ndim:
            raise ValueError(f"{name}: shape requires more axes than are present")
        chosen = list(range(-(x.ndim if lengths is None else len(lengths)), 0))
    if not all(-x.ndim <= axis < x.ndim for axis in chosen):
        raise ValueError(f"{name}: axes exceeds dimensionality of input: {axes} of {x.ndim}")
    chosen = [axis % x.ndim for axis in chosen]
    if len(set(chosen)) < len(chosen):
        raise ValueError(f"{name}: all axes must be unique, but got {axes}")
    if lengths is None:
        lengths = [-1] * len(chosen)
    if len(lengths) != len(chosen):
        raise ValueError(
            f"{name}: when given, axes and shape arguments have to be of the same length"
        )
    lengths = [x.shape[axis] if n == -1 else n for n, axis in zip(lengths, chosen, strict=True)]
    if any(n < 1 for n in lengths):
        raise ValueError(f"{name}: invalid number of data points ({lengths}) specified")
    return lengths, chosen
