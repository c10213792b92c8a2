"""Differences, derivatives and integrals along axes."""

from __future__ import annotations

import math
import operator
from typing import Any

from gpuarray import _core
from gpuarray._core import Array
from gpuarray._numpy.dtypes import check_cast
from gpuarray._support.arguments import axes_of, axis_of, operand, operands, terms
from gpuarray._support.errors import check_choice
from gpuarray._support.types import ArrayLike, Axes

__all__ = ["diff", "ediff1d", "gradient", "trapezoid", "unwrap"]


def diff(
    a: ArrayLike,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """The differences of neighbours along an axis, taken `n` times, once the ends are added.

    `prepend` and `append` are those ends. A number stands for one layer.

    >>> gpuarray.diff(gpuarray.asarray([1, 4, 9]), prepend=0).tolist()
    [1, 3, 5]
    """
    if n < 0:
        raise ValueError(f"diff: the order cannot be negative, but got {n}")
    if n > 0 and (prepend is not None or append is not None):
        parts = operands(*(part for part in (prepend, a, append) if part is not None))
        edge = list(parts[prepend is not None].shape)
        edge[axis_of(axis, len(edge))] = 1
        a = _core.concat([p if p.ndim > 0 else _core.broadcast_to(p, edge) for p in parts], axis)
    return _core.diff(a, n, axis)


def ediff1d(
    ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None
) -> Array:
    """The differences of neighbours in the flattened array, between `to_begin` and `to_end`."""
    given = operands(*(part for part in (to_begin, ary, to_end) if part is not None))
    parts, middle = [_core.reshape(part, -1, "C") for part in given], int(to_begin is not None)
    flat = parts[middle]
    parts[middle] = flat[1:] - flat[:-1]
    if len(parts) == 1:
        return parts[0]
    for part in parts:
        check_cast("ediff1d", part.dtype, flat.dtype, "same_kind")
    return _core.concat(
        [part if part.dtype == flat.dtype else _core.astype(part, flat.dtype) for part in parts], 0
    )


def trapezoid(
    y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: int = -1
) -> Array:
    """The integral along an axis by the trapezoidal rule, at the points `x` or `dx` apart.

    >>> gpuarray.trapezoid([2, 4, 6], x=[0, 1, 3]).item()
    13.0
    """
    if x is not None:
        y, x = operands(y, x)
        return _core.trapezoid(y, 1.0, x, operator.index(axis))
    y, step = terms(y, dx)
    return _core.trapezoid(y, step, None, operator.index(axis))


def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axes = None, edge_order: int = 1) -> Any:
    """The derivative along each axis, by central differences and one-sided ones at the ends.

    Each axis may be given a spacing or a vector of coordinates. Several axes give a tuple.
    `edge_order`, 1 or 2, is the order of accuracy at the ends.

    >>> gpuarray.gradient([0, 1, 4, 9], 0.5, edge_order=2).tolist()
    [0.0, 4.0, 8.0, 12.0]
    """
    check_choice("gradient", "edge_order", edge_order, (1, 2))
    samples, *spacings = terms(f, *varargs or [1.0])
    samples = operand(samples)
    axes = axes_of(axis, samples.ndim)
    if len(spacings) == 1 and getattr(spacings[0], "ndim", 0) == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: got {len(spacings)} spacings for {len(axes)} axes")

    def derivative(axis: int, spacing: Any) -> Array:
        step, x = (1.0, spacing) if getattr(spacing, "ndim", 0) else (spacing, None)
        return _core.gradient(samples, step, x, axis, edge_order == 2)

    derivatives = tuple(map(derivative, axes, spacings))
    return derivatives[0] if len(axes) == 1 else derivatives


def unwrap(
    p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi
) -> Array:
    """The signal along an axis, shifted by whole periods so that no step exceeds half a `period`.

    Steps below `discont` are left as they are.

    >>> gpuarray.unwrap([340, 350, 0, 10], period=360).tolist()
    [340, 350, 360, 370]
    """
    signal, turn = terms(p, period)
    if getattr(signal, "ndim", 0) == 0:
        raise ValueError("unwrap: a 0-d array has no neighbours")
    return _core.unwrap_phase(signal, turn, discont, operator.index(axis))
