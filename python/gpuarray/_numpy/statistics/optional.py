"""Operands that may be left out."""

from __future__ import annotations

from gpuarray._core import Array
from gpuarray._support.arguments import operands
from gpuarray._support.types import ArrayLike, Axes


def with_optional(a: ArrayLike, *optional: ArrayLike | None) -> tuple[Array, list[Array | None]]:
    """As `operands`, where those after the first may be None."""
    first, *given = operands(a, *(value for value in optional if value is not None))
    return first, [None if value is None else given.pop(0) for value in optional]


def with_weights(
    name: str, a: ArrayLike, weights: ArrayLike | None, axis: Axes
) -> tuple[Array, Array | None]:
    """An operand and any weights, which may have another shape only along an axis."""
    a, [given] = with_optional(a, weights)
    if given is not None and axis is None and given.shape != a.shape:
        raise TypeError(f"{name}: weights of shape {given.shape} for {a.shape} need an axis")
    return a, given
